"""A class on one server: who gets in, what each visitor sees, and what one cannot do to the others."""

import json
import os
import shutil
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import numpy as np
import pytest
import requests
from websockets.exceptions import ConnectionClosed, InvalidStatus

from cnnviz.errors import CnnvizError
from cnnviz.server.access import limits
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import saved
from tests.browser.explore import eventually
from tests.harness import CLASSROOM, CNNVIZ, Server
from tests.server.client import join, live, look, post, unpack
from tests.server.test_runs import SHORT, children, is_alive
from tests.sketches import FOUR, SEVEN, png, trace_of

# Runs in the server and its workers. While a file named "full" is in the home, nothing can be saved.
SMALL_MACHINE = """
import errno, os
os.cpu_count = lambda: 2  # so that runs take turns
fsync = os.fsync
def unless_full(descriptor):
    if os.path.exists(os.path.join(os.environ["CNNVIZ_HOME"], "full")):
        raise OSError(errno.ENOSPC, "No space left on device")
    fsync(descriptor)
os.fsync = unless_full
"""
EVERY_MAP = [{"layer": name} for name in ("conv1", "relu1", "conv2")]


@pytest.fixture(scope="module")
def shared_home(home, tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    (folder / "models").mkdir()
    shutil.copy(home / "models" / "every-kind.safetensors", folder / "models" / "private.safetensors")
    (folder / "sitecustomize.py").write_text(SMALL_MACHINE)
    return folder


@pytest.fixture(scope="module")
def classroom(shared_home):
    with Server(shared_home, CLASSROOM, env={"PYTHONPATH": str(shared_home)}) as running:
        yield running
        assert "Traceback" not in running.output, running.output


class Visitor:
    def __init__(self, server, link=None):
        self.server, self.cookies = server, join(server, link)

    def __call__(self, route, **body):
        return post(self.server, route, body, headers=self.cookies).json()

    def live(self, **options):
        return live(self.server, additional_headers=self.cookies, **options)

    def can_draw(self):
        with self.live() as own:
            return [look(own, strokes=x)[0]["prediction"]["best"] for x in (SEVEN, FOUR)] == [7, 4]

    @property
    def workspace(self):
        return Workspace(self.cookies["Cookie"].split("cnnviz-workspace=")[1][:32])

    @property
    def models(self):
        return [model["name"] for model in self("menu")]

    def until(self, run, status):
        def check():
            state = self("run", run=run)
            assert state["status"] == status, state["status"]
            return state

        return eventually(check, seconds=90)


@pytest.fixture
def ann(classroom):
    return Visitor(classroom)


@pytest.fixture
def bob(classroom):
    return Visitor(classroom)


@pytest.fixture
def lecturer(classroom):
    return Visitor(classroom, classroom.other_links[0])


def test_without_the_code_even_this_machine_gets_nothing(classroom):
    assert "█" in classroom.output and "?code=" in classroom.link
    for route in ("/", "/class", "/cnnviz/web/icon.svg", "/?code=wrong", "/?key=wrong"):
        assert requests.get(classroom.url + route, timeout=10).status_code == 403
    assert post(classroom, "picture", png(SEVEN)).status_code == 403
    with pytest.raises(InvalidStatus), live(classroom):
        pass


def test_the_code_can_be_typed_as_it_is_shown(classroom):
    code = classroom.link.rpartition("=")[2]
    assert join(classroom, f"{classroom.url}/?code={code[:4].upper()}+{code[4:]}+")


def test_the_lecturers_key_works_only_directly_from_this_machine(classroom, lecturer, ann):
    assert "private" in lecturer.models and "private" not in ann.models
    for headers in (
        {"Host": f"classroom.test:{classroom.port}"},
        {"X-Forwarded-For": "10.0.0.7"},
        {"Via": "1.1 proxy"},
    ):
        assert requests.get(classroom.other_links[0], headers=headers, timeout=10).status_code == 403
        assert post(classroom, "menu", {}, headers=lecturer.cookies | headers).status_code == 403


def test_a_proxy_in_front_of_the_owners_own_server_is_refused(server):
    assert post(server, "menu", {}, headers={"X-Real-IP": "10.0.0.7"}).status_code == 403


def test_nobody_reaches_anothers_things_or_a_path(shared_home, ann, bob, monkeypatch):
    monkeypatch.setenv("CNNVIZ_HOME", str(shared_home))
    ann("save-model", model="digits", name="mine")
    data = ann("collect", title="Shapes", classes=["a", "b"], preparation="handwriting")["key"]
    run = ann("train", **SHORT)["run"]
    ann.until(run, "finished")
    paths = [
        str(shared_home / "models" / "private.safetensors"),
        "../../../models/private",
        f"../../{ann.workspace.visitor}/models/mine",
        "class/../models/private",
    ]
    for model in ("mine", "private", run, *paths):
        for route in ("describe", "design-of"):
            assert "error" in bob(route, model=model)
        with pytest.raises(CnnvizError):
            saved.delete(model, bob.workspace)
        assert "error" in bob("save-model", model=model, name="copy")
        assert not requests.get(
            f"{bob.server.url}/cnnviz/model-file", {"model": model}, headers=bob.cookies, timeout=10
        ).ok
    assert all("error" in bob(route, run=run) for route in ("run", "delete-run"))
    assert "error" in bob("examples", data=data) and "error" in bob("train", data=str(shared_home))
    bob("delete-data", data=data)
    assert (bob("runs"), "mine" in ann.models, ann("examples", data=data)["total"]) == ([], True, 0)


def test_an_offered_model_is_everyones_to_read_and_nobodys_to_change(lecturer, ann, shared_home, monkeypatch):
    monkeypatch.setenv("CNNVIZ_HOME", str(shared_home))
    saved.offer(shared_home / "models" / "private.safetensors")
    assert ann("describe", model="class/private")["public"]
    with pytest.raises(CnnvizError, match="cannot be changed"):
        saved.delete("class/private", ann.workspace)
    with pytest.raises(CnnvizError, match="cannot be changed"):
        saved.rename("class/private", "x", ann.workspace)
    saved.withdraw("class/private")
    assert "class/private" not in ann.models and "private" in lecturer.models


def test_in_one_batch_each_gets_their_own_numbers_and_a_bad_request_fails_alone(classroom):
    drawings = [
        [[x + 7 * i * (n == 0) for n, x in enumerate(stroke)] for stroke in (SEVEN, FOUR)[i % 2]]
        for i in range(12)
    ]
    visitors, together = [Visitor(classroom) for _ in drawings], threading.Barrier(len(drawings))

    def draw(number):
        with visitors[number].live() as own:
            look(own, strokes=[[1, 2]])
            together.wait()
            return look(own, [{"layer": "nowhere"}] if number == 5 else EVERY_MAP, strokes=drawings[number])

    with ThreadPoolExecutor(len(drawings)) as pool:
        frames = list(pool.map(draw, range(len(drawings))))
    limit = visitors[0]("describe", model="digits")["layers"][0]["limit"]
    assert "nowhere" in frames.pop(5)[0]["error"]
    for (header, cells), strokes in zip(frames, drawings[:5] + drawings[6:], strict=True):
        trace = trace_of(strokes)
        assert header["prediction"]["scores"] == pytest.approx(trace["scores"].tolist(), abs=1e-4)
        assert (
            np.abs(cells[: 8 * 24 * 24] - (trace["conv1"] / limit).clamp(-1, 1).flatten().numpy() * 127).max()
            <= 0.51
        )


def test_a_client_that_stops_reading_or_sending_holds_nobody_up(classroom, ann, bob):
    request = json.dumps({"scene": {"model": "digits", "strokes": SEVEN}, "views": EVERY_MAP * 100})
    with (
        ann.live(max_queue=1, close_timeout=0) as stalled,
        socket.create_connection(("localhost", classroom.port)) as upload,
    ):
        for _ in range(60):
            stalled.send(request)
        headers = f"Host: localhost\r\nCookie: {ann.cookies['Cookie']}\r\nContent-Length: 9999"
        upload.sendall(f"POST /cnnviz/picture HTTP/1.1\r\n{headers}\r\n\r\nhalf".encode())
        assert bob.can_draw() and "id" in post(classroom, "picture", png(SEVEN), headers=bob.cookies).json()


def test_a_flood_is_held_to_the_visitors_own_limits(classroom, ann, bob):
    with requests.Session() as flood:
        answers = (
            flood.post(f"{classroom.url}/cnnviz/palette", "{}", headers=ann.cookies) for _ in range(5000)
        )
        assert any("too many requests" in answer.text for answer in answers)
    with ExitStack() as stack:
        sockets = [stack.enter_context(ann.live(max_queue=None)) for _ in range(limits.SOCKETS.each)]
        for own in sockets * 20:
            own.send(json.dumps({"scene": {"model": "digits", "strokes": SEVEN}}))
        with ann.live() as one_more, pytest.raises(ConnectionClosed, match="too many pages"):
            one_more.recv(20)
        assert bob.can_draw() and "digits" in bob.models


def test_malformed_and_oversized_messages_hurt_only_themselves(classroom, ann, bob):
    with ann.live() as own:
        for message in (
            "",
            "{",
            b"\xff\x00",
            "[" * 100_000,
            '{"scene": {"model": "digits", "strokes": [[1e999]]}}',
        ):
            own.send(message)
            assert "error" in unpack(own.recv(20))[0]
        with pytest.raises(ConnectionClosed):
            own.send("x" * 2_000_000)
            own.recv(20)
    with suppress(requests.ConnectionError):  # it may be refused before all of it has been sent
        assert (
            "at most 1 MB"
            in post(classroom, "describe", bytes(2_000_000), headers=ann.cookies).json()["error"]
        )
    assert ann.can_draw() and bob.can_draw()


def test_the_queue_is_fair_and_outlives_a_killed_worker(classroom, ann, bob):
    first, second = (ann("train", data="mnist", settings={"epochs": 2000, "seed": x})["run"] for x in (1, 2))
    assert bob.until(bob("train", **SHORT | {"examples": 600})["run"], "finished")
    assert ann("run", run=second)["place"] == 1
    ann("order", run=second, order="stop")
    for worker in (killed := children(classroom)):
        os.kill(worker, signal.SIGKILL)
    while any(map(is_alive, killed)):  # on a busy machine, the idle one may outlast the busy one
        time.sleep(0.05)
    assert "ended the run's process" in ann.until(first, "failed")["message"]
    assert bob.can_draw() and bob.until(bob("train", **SHORT | {"examples": 500})["run"], "finished")


def test_a_full_disk_loses_nothing_that_was_saved(shared_home, ann, bob):
    ann("save-model", model="digits", name="kept")
    (shared_home / "full").touch()
    try:
        assert "No space left" in ann("save-model", model="lenet5", name="kept", overwrite=True)["error"]
        assert "No space left" in ann("train", **SHORT)["error"]
        assert bob.can_draw()
    finally:
        (shared_home / "full").unlink()
    assert ann("describe", model="kept")["input"]["shape"] == [1, 28, 28]
    assert list(shared_home.rglob("*.partial")) == [] and ann("runs") == []


def test_an_open_demo_needs_no_code_and_keeps_workspaces_apart(shared_home):
    with Server(
        shared_home, [*CNNVIZ, "--host=0.0.0.0", "--no-code", "--port={port}", "--no-browser"]
    ) as demo:
        assert "code" not in demo.link
        first, second = Visitor(demo), Visitor(demo)
        first("save-model", model="digits", name="mine")
        assert "mine" in first.models and not {"mine", "private"} & set(second.models)
