"""What a crash, a cut file, a full disk or an unwritable home leads to."""

import hashlib
import os
import subprocess
import sys
import time

import pytest
import safetensors.torch
from starlette.requests import Request

import cnnviz
from cnnviz import zoo
from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.server.handlers import uploading
from cnnviz.server.messages import Message
from cnnviz.storage import downloads, files, leftovers, workspace
from cnnviz.zoo import published
from tests.file_server import serving
from tests.harness import CLASSROOM, awaited, free_port

VISITOR = workspace.Workspace("a" * 32)
WRITER = """
import sys, pathlib
from cnnviz.storage import files
with files.writing(pathlib.Path(sys.argv[1])) as file:
    print(flush=True)
    input()
"""


def made(path, seconds_ago):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    os.utime(path, (time.time() - seconds_ago,) * 2)
    return path


def test_a_file_being_written_is_left_until_its_process_dies(empty_home):
    command = [sys.executable, "-c", WRITER, VISITOR.models / "m.safetensors"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        (partial,) = VISITOR.models.iterdir()
        made(partial, leftovers.DAY)  # however long it has taken
        leftovers.clear()
        assert (partial / files.CONTENT).exists()
        writer.kill()
        writer.wait()
    os.utime(partial)
    leftovers.clear()
    assert not partial.exists()


def test_only_what_is_abandoned_is_cleared(empty_home):
    days = 2 * leftovers.DAY
    places = ("", "models", "runs/0a", "offered", "downloads", "visitors/0a/data")
    old = [made(empty_home / place / ".0a.partial", 100) for place in places]
    old += [made(empty_home / x, days) for x in ("downloads/.old.part", "visitors/0a/importing/0a")]
    kept = [made(empty_home / x, 1) for x in ("models/.new.partial", "downloads/.new.part", "importing/0a")]
    others = ("downloads/.locked.part", "models/a.partial", "thesis/.0a.partial", "data/.keep")
    kept += [made(empty_home / x, days) for x in others]
    with downloads.lock_for("locked"):
        leftovers.clear()
    assert [path for path in old + kept if path.exists()] == kept


@pytest.mark.parametrize("cut", ["model", "original"])
def test_cut_published_weights_are_fetched_again(empty_home, monkeypatch, cut):
    network = Network.untrained(zoo.FAMOUS["tiny-cifar"].architecture)
    body = safetensors.torch.save(dict(network.weights))
    remote = downloads.Remote("theirs.safetensors", "unused", len(body), hashlib.sha256(body).hexdigest())
    monkeypatch.setitem(published.PUBLISHED, "tiny-cifar", published.Published(remote, list))
    files.write(published.path_of("tiny-cifar") if cut == "model" else remote.path, network.encoded()[:-9])
    with serving({remote.name: body}) as mirror:
        monkeypatch.setenv("CNNVIZ_MIRROR", mirror.url)
        loaded = cnnviz.load("tiny-cifar", "cpu")
    assert all(loaded.weights[key].equal(value) for key, value in network.weights.items())


@pytest.mark.parametrize("headers", [[(b"content-length", b"2000")], []], ids=["declared", "streamed"])
@pytest.mark.parametrize(
    ("limit", "value", "words"),
    [("LEFT_FREE", 10**18, "disk is nearly full"), ("VISITOR_BYTES", 1000, "Delete some")],
)
def test_an_upload_with_no_room_says_why(empty_home, monkeypatch, headers, limit, value, words):
    async def receive():
        return {"type": "http.request", "body": bytes(2000)}

    monkeypatch.setattr(workspace, limit, value)
    request = Request(
        {"type": "http", "headers": headers, "query_string": b"", "workspace": VISITOR}, receive
    )
    with pytest.raises(CnnvizError, match=words):
        awaited(uploading(Message, print, 10**6)(request))
    with pytest.raises(CnnvizError, match=words):
        VISITOR.check_room(2000)


def test_a_classroom_with_an_unwritable_home_says_why_and_exits(tmp_path):
    home = made(tmp_path / "file", 0) / "home"  # which stops even root
    command = [part.format(port=free_port()) for part in CLASSROOM]
    ended = subprocess.run(
        command, env=os.environ | {"CNNVIZ_HOME": str(home)}, capture_output=True, text=True, timeout=120
    )
    assert ended.returncode == 1 and "Traceback" not in ended.stderr
    assert f"Cannot save in {home}" in ended.stderr and "CNNVIZ_HOME" in ended.stderr
