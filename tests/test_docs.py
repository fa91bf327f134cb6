import importlib.util
import re

import pytest

from tests.harness import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def test_the_references_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CNNVIZ_HOME", str(tmp_path))
    for example in re.findall(r"```python\n(.*?)```", (ROOT / "docs/reference.md").read_text("utf-8"), re.S):
        exec(example, {})
    assert capsys.readouterr().out.startswith("7 torch.Size([8, 24, 24])")
    assert (tmp_path / "models" / "mine.safetensors").is_file()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


# What the docs and the lessons' code showed before a module moved. Programs were copied from them.
EARLIER = """
python -m cnnviz.zoo.digits
from cnnviz.tasks.super_resolution import as_tensor, enlarged, shrunk
"""


def test_every_import_that_the_docs_and_lessons_show_works():
    docs = "\n".join([EARLIER, *(page.read_text("utf-8") for page in PAGES)])
    lessons = "\n".join(path.read_text("utf-8") for path in ROOT.glob("cnnviz/lessons/**/*.py"))
    statement = r"from cnnviz[\w.]* import \w+(?:, \w+)*"
    imports = {*re.findall(statement, docs), *re.findall(statement, lessons)}
    commands = set(re.findall(r"python -m ((?:cnnviz|benchmarks)[\w.]*\w)", docs))
    assert "from cnnviz.zoo import models_folder" in imports
    assert "cnnviz.recipes.digits" in commands
    for line in imports:
        exec(line, {})
    assert [module for module in commands if importlib.util.find_spec(module) is None] == []
