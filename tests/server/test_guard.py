import os
import socket
import sys

import pytest
import requests
from websockets.exceptions import InvalidStatus

from cnnviz.ui.assets import web_folder
from cnnviz.zoo import BUNDLED, PUBLISHED
from tests.harness import CNNVIZ, ROOT, Server
from tests.server.client import join, live, look, post
from tests.sketches import SEVEN, png

SCRIPT = f"/cnnviz/{web_folder()}/explore/main.js"
ROUTES = [
    "/",
    "/build",
    "/cnnviz/web/icon.svg",
    SCRIPT,
    "/cnnviz/menu",
    "/_stcore/host-config",
    "/_stcore/metrics",
]
SOCKETS = ["/cnnviz/live", "/_stcore/stream"]

# Runs in the server's process, and reports any attempt to reach or look up another machine.
WATCH_THE_NETWORK = """
import sys
def hook(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("OUTSIDE", event, arguments, flush=True)
        raise OSError("blocked by the test")
sys.addaudithook(hook)
print("WATCHING", flush=True)
"""


def watched(home, folder, command):
    (folder / "sitecustomize.py").write_text(WATCH_THE_NETWORK)
    with Server(home, command, cwd=folder, env={"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}"}) as running:
        yield running
        assert "WATCHING" in running.output
        assert "OUTSIDE" not in running.output and "Traceback" not in running.output, running.output


@pytest.fixture(scope="module")
def by_streamlit(home, tmp_path_factory):
    command = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py"), "--server.port={port}"]
    yield from watched(home, tmp_path_factory.mktemp("elsewhere"), command)


@pytest.fixture(scope="module")
def wide(home, tmp_path_factory):
    command = [*CNNVIZ, "serve", "--host=0.0.0.0", "--port={port}", "--no-browser"]
    yield from watched(home, tmp_path_factory.mktemp("elsewhere"), command)


@pytest.fixture(params=["server", "by_streamlit"])
def local(request):
    return request.getfixturevalue(request.param)


def status(server, route, **headers):
    return requests.get(server.url + route, headers=headers, timeout=10).status_code


def test_it_listens_on_one_loopback_address(local):
    assert local.link == f"http://127.0.0.1:{local.port}/"
    with pytest.raises(OSError):
        socket.create_connection(("127.0.0.2", local.port), timeout=1)


def test_a_foreign_host_or_origin_is_refused_on_every_route(local):
    for route in ROUTES:
        assert status(local, route, Origin=local.url) in (200, 405)
        for host in ("elsewhere.test", "localhost.elsewhere.test", "elsewhere.test@localhost", ""):
            assert status(local, route, Host=host) in (400, 403)
        for origin in ("http://elsewhere.test", "null", "http://localhost:1"):
            assert status(local, route, Origin=origin) == 403
    for path in SOCKETS:
        with live(local, path, origin=local.url):
            pass
        with pytest.raises(InvalidStatus), live(local, path, origin="http://elsewhere.test"):
            pass


def test_listening_widely_needs_the_code_everywhere_but_the_health_check(wide):
    assert status(wide, "/_stcore/health") == 200
    cookies = join(wide)
    for route in ROUTES:
        assert status(wide, route) == status(wide, f"{route}?code=é") == 403
        assert status(wide, route, **cookies) in (200, 405)
        assert status(wide, route, Origin="http://elsewhere.test", **cookies) == 403
    for path in SOCKETS:
        with pytest.raises(InvalidStatus), live(wide, path):
            pass


def test_visitors_see_neither_the_owners_models_nor_each_others_pictures(wide):
    first, second = join(wide), join(wide)
    posing = {"Cookie": f"{first['Cookie']}; cnnviz-workspace=owner"}
    models = post(wide, "menu", {}, headers=posing).json()
    assert [model["name"] for model in models] == [*BUNDLED, *PUBLISHED]
    assert "no model" in post(wide, "describe", {"model": "wide"}, headers=first).json()["error"]

    picture = post(wide, "picture", png(SEVEN), headers=first).json()["id"]
    with live(wide, additional_headers=first) as own, live(wide, additional_headers=second) as other:
        assert look(own, picture=picture)[0]["prediction"]["best"] == 7
        assert "error" in look(other, picture=picture)[0]
