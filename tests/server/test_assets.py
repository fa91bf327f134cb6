"""The scripts and styles that a page asks for."""

import re
from pathlib import Path

import pytest
import requests
from streamlit.file_util import get_static_dir

from cnnviz.ui import assets
from cnnviz.ui.page import WEB


@pytest.fixture(scope="module")
def addresses(server):
    page = requests.get(server.url, headers={"Accept": "text/html"})
    assert "Content-Encoding" not in page.headers
    return re.findall(r'(?:src|href)="\./([^"]+\.(?:js|css))"', page.text)


def test_each_is_the_file_itself_compressed_and_may_be_kept(server, addresses):
    assert {address.split("/")[0] for address in addresses} == {"static", "cnnviz"}
    for address in addresses:
        is_ours = address.startswith("cnnviz/")
        path = WEB / address.split("/", 2)[2] if is_ours else Path(get_static_dir(), address)
        answer = requests.get(f"{server.url}/{address}")
        assert answer.content == path.read_bytes()
        assert answer.headers["Content-Encoding"] == "gzip" and "immutable" in answer.headers["Cache-Control"]
        plain = requests.get(f"{server.url}/{address}", headers={"Accept-Encoding": "identity"})
        assert plain.content == answer.content and "Content-Encoding" not in plain.headers
        assert {".js": "javascript", ".css": "css"}[path.suffix] in answer.headers["Content-Type"]


def test_a_page_of_another_version_still_gets_scripts_but_may_not_keep_them(server):
    answer = requests.get(f"{server.url}/cnnviz/web-0123456789/explore/main.js")
    assert answer.content == (WEB / "explore" / "main.js").read_bytes()
    assert answer.headers["Cache-Control"] == "no-cache"


def test_the_folders_name_changes_with_any_script(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "WEB", tmp_path)
    names = []
    for source in ("one", "two", "one"):
        (tmp_path / "main.js").write_text(source)
        names.append(assets.web_folder.__wrapped__())
    assert names[0] == names[2] != names[1]
