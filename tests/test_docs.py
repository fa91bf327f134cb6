import importlib.util
import re

import pytest

from cnnviz.network.layers import KINDS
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


def test_the_architecture_page_names_only_files_and_folders_that_exist():
    text = (ROOT / "docs/architecture.md").read_text("utf-8")
    named = set(re.findall(r"`([\w./-]+(?:/|\.(?:py|js|ts|css)))`", text))
    assert {"app.py", "server/live/tracer.py", "web/train/feed.js", "cnnviz/zoo/"} <= named
    folders = ("cnnviz", "pages", "tests", "benchmarks")
    paths = [*ROOT.iterdir(), *(path for folder in folders for path in (ROOT / folder).rglob("*"))]
    # A name may leave out the folders above it, as `kit/blocks.py` does.
    assert [name for name in named if not any(path.match(name) for path in paths)] == []


def test_every_layer_kind_has_a_row_in_the_reference():
    rows = (ROOT / "docs/reference.md").read_text("utf-8").split("## Layer kinds")[1]
    for kind, layer in KINDS.items():
        assert f"`{kind}`" in rows and f"`{layer.__name__}`" in rows
