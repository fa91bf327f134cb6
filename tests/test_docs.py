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
