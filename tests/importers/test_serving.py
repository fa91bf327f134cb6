"""The Models page's requests, as a visitor in a class makes them."""

import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest
import torch

import cnnviz
from cnnviz import children
from cnnviz.building.presets import PRESETS
from cnnviz.errors import CnnvizError, Question
from cnnviz.figures.explanation import explanation_of
from cnnviz.importers import limits, reading
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import MedianPool
from cnnviz.server import reader, staging
from cnnviz.server.api import importing
from cnnviz.server.api.importing import Choice, Chosen, Finishing, KeepingWithData, Part, Staged, Weights
from cnnviz.server.messages import Message, Subject
from cnnviz.storage.workspace import SHOWN_VARIABLE, Workspace
from tests.harness import ROOT, awaited
from tests.importers.files import saved
from tests.importers.students import assert_same_answers

pytestmark = pytest.mark.usefixtures("empty_home")
VISITOR, NEIGHBOUR = Workspace("a" * 32), Workspace("b" * 32)


def staged(content):
    key = importing.begin(Chosen(names=["model"]), VISITOR)["key"]
    importing.receive(Part(key=key), io.BytesIO(content), VISITOR)
    awaited(staging.read(key, "", VISITOR))
    return key


def last_line(response):
    async def lines():
        return [line async for line in response.body_iterator]

    return json.loads(awaited(lines())[-1])


def test_weights_for_the_design_in_build():
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 3))
    key, design = staged(saved({"net": model.state_dict()})), PRESETS["linear"].design
    choices = importing.architectures(Weights(key=key, design=design), VISITOR)["choices"]
    assert [name for name, _, fits in choices if fits] == ["proposed", "design"]
    tried = last_line(importing.attempt(Choice(key=key, architecture="lenet5", answers={}), VISITOR))
    assert "“conv1” needs" in tried["error"]
    for other, workspace in ((key, NEIGHBOUR), ("..", VISITOR), ("", VISITOR)):
        with pytest.raises(CnnvizError, match="no longer has"):
            importing.drop(Staged(key=other), workspace)

    asked = {"key": key, "architecture": "design", "design": design, "name": "mine"}
    asked["answers"] = {"preparation": "photo", "size": "28", "crop": "1", "mean": "0.2", "std": "(0.5,)"}
    assert "3 classes" in last_line(importing.finish(Finishing(**asked, classes="a, b"), VISITOR))["error"]
    assert last_line(importing.finish(Finishing(**asked, classes="a, b, c"), VISITOR)) == {"result": True}
    assert not VISITOR.models.exists()  # until the last step, Cancel leaves nothing
    importing.keep(KeepingWithData(key=key, name="mine"), VISITOR)
    network = cnnviz.load(VISITOR.models / "mine.safetensors", "cpu")
    assert network.architecture.input == InputSpec((1, 28, 28), "photo", (0.2,), (0.5,), as_is=True)
    assert_same_answers(network, model, (1, 28, 28))
    assert not any(VISITOR.folder.glob("importing/*"))


def test_settling_does_not_overwrite_a_model_that_was_replaced_meanwhile():
    old, new = (cnnviz.from_torch(torch.nn.Conv2d(1, 1, 1), torch.rand(1, 1, 4, 4)) for _ in range(2))
    old.save(path := VISITOR.models / "mine.safetensors")
    begun = importing.reopen(Subject(model="mine"), VISITOR)
    awaited(staging.read(begun["key"], "", VISITOR))
    place = {"key": begun["key"], "name": "mine", "settles": Subject(model="mine", stamp=begun["stamp"])}
    last_line(
        importing.finish(Finishing(**place, answers={"preparation": "handwriting", "std": "2"}), VISITOR)
    )
    new.save(path)
    with pytest.raises(Question, match="changed meanwhile"):
        importing.keep(KeepingWithData(**place), VISITOR)
    assert path.read_bytes() == new.encoded()
    importing.keep(KeepingWithData(**place, overwrite=True), VISITOR)
    assert cnnviz.load(path, "cpu").architecture.input == InputSpec((1, 4, 4), std=(2,), as_is=True)


def as_the_dialog_saves(content, **answers):
    asked = {"key": staged(content)}
    shown = last_line(importing.attempt(Choice(**asked, answers=answers), VISITOR))["result"]
    final = {"answers": shown["answers"], "classes": shown["classes"]}
    assert last_line(importing.finish(Finishing(**asked, **final, name="kept"), VISITOR)) == {"result": True}
    importing.keep(KeepingWithData(**asked, name="kept", overwrite=True), VISITOR)
    return cnnviz.load(VISITOR.models / "kept.safetensors", "cpu")


@pytest.mark.parametrize("name", ["digits", "objects", "digit-detector", "super-resolution"])
def test_the_dialog_keeps_all_that_a_cnnviz_file_says(name):
    theirs = cnnviz.load(name, "cpu")
    ours = as_the_dialog_saves(theirs.encoded())
    assert ours.encoded() == replace(theirs, title="kept").encoded()


def test_answers_given_one_at_a_time_add_up():
    network = cnnviz.from_torch(torch.nn.Conv2d(1, 1, 1), torch.rand(1, 1, 4, 4))
    network = as_the_dialog_saves(network.encoded(), std="2")
    network = as_the_dialog_saves(network.encoded(), preparation="photo")
    assert network.architecture.input == InputSpec((1, 4, 4), "photo", std=(2,), as_is=True)


@pytest.fixture
def started(monkeypatch):
    """The children of a reader that has none yet."""
    processes, start = [], children.start

    def note(*arguments, **options):
        processes.append(start(*arguments, **options))
        return processes[-1]

    monkeypatch.setattr(staging, "CHILD", reader.Reader())
    monkeypatch.setattr(children, "start", note)
    yield processes
    for process in processes:
        process.kill()


def stand_in(monkeypatch, script, then=lambda: None):
    """The child runs this instead."""
    start = subprocess.Popen

    def start_it(command, **options):
        child = start([sys.executable, "-c", script], **options)
        then()
        return child

    monkeypatch.setattr(subprocess, "Popen", start_it)


def test_cancel_stops_the_child_that_reads(monkeypatch, started):
    key = importing.begin(Chosen(names=["model"]), VISITOR)["key"]
    importing.receive(Part(key=key), io.BytesIO(saved({})), VISITOR)
    stand_in(monkeypatch, "import time; time.sleep(50)", lambda: importing.drop(Staged(key=key), VISITOR))
    with pytest.raises(CnnvizError, match="no longer has"):
        awaited(staging.read(key, "", VISITOR))
    assert started[0].returncode not in (None, 0)


@pytest.mark.parametrize(
    ("script", "seconds", "problem"),
    [
        ("import time; time.sleep(50)", 0, "more than the limit"),
        ("input()", 50, "could not be read"),
        ("""input(); print('{"error": "It is bad."}', flush=True); input()""", 50, "It is bad"),
    ],
)
def test_a_child_that_hangs_dies_or_refuses_gets_no_other_file(
    monkeypatch, started, script, seconds, problem
):
    stand_in(monkeypatch, script)
    monkeypatch.setattr(limits, "VISITOR", limits.VISITOR._replace(seconds=seconds))
    for _ in range(2):
        with pytest.raises(CnnvizError, match=problem):
            staged(saved({}))
    assert len(started) == 2 and None not in [child.returncode for child in started]


def test_the_child_that_was_warmed_up_reads_each_file_within_a_visitors_memory(started):
    importing.warm_up(Message(), VISITOR)
    for classes in (3, 4):
        key = staged(saved(torch.nn.Linear(784, classes).state_dict()))
        answer = json.loads((staging.find(key, VISITOR) / staging.ANSWER).read_text())
        assert answer["sets"][0]["shapes"]["bias"] == [classes]
    (child,) = started
    if sys.platform == "linux":
        assert psutil.Process(child.pid).rlimit(psutil.RLIMIT_DATA) == (reading.VISITOR_MEMORY,) * 2


def test_the_owners_child_is_not_a_visitors_and_an_idle_one_ends(monkeypatch, started):
    stand_in(monkeypatch, "input()")
    importing.warm_up(Message(), Workspace())
    monkeypatch.setattr(reader, "IDLE_SECONDS", 0.2)
    importing.warm_up(Message(), VISITOR)
    owners, visitors = started
    assert owners.returncode and visitors.wait(50)


@pytest.mark.parametrize(("side", "window"), [(5000, 1), (600, 300)])
def test_a_visitor_cannot_keep_a_small_file_that_takes_much_memory_to_run(side, window):
    architecture = Architecture(InputSpec((1, side, side)), [MedianPool("m", window, 1)], task="image")
    with pytest.raises(CnnvizError, match="too large"):
        staged(Network.untrained(architecture).encoded())


def test_abandoned_uploads_make_way():
    *_, last = (staging.begin(VISITOR) for _ in range(5))
    assert len(list(VISITOR.folder.glob("importing/*"))) == staging.KEPT and last.is_dir()


def test_the_inspector_is_told_which_cells_an_average_leaves_out():
    model = torch.nn.AvgPool2d(3, 2, 1, ceil_mode=True)  # the last window has padding, and overhangs that too
    trace = cnnviz.from_torch(model, torch.ones(1, 1, 4, 4)).trace(torch.ones(1, 4, 4))
    explanation = explanation_of(trace, "pool1", (0, 2, 2))
    assert (explanation["sum"], explanation["count"], explanation["value"]) == (1, 4, 0.25)
    assert explanation["leftOut"] == [2, 5, 6, 7, 8]


def test_shows_server_tidies_up_and_ends_when_its_caller_is_gone(tmp_path):
    (folder := tmp_path / "shown").mkdir()
    script = "import time, cnnviz; cnnviz.zoo.shown.end_with_caller(); print(flush=True); time.sleep(120)"
    (tmp_path / "waiting.py").write_text(script)
    env = {SHOWN_VARIABLE: str(folder), "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    with children.start("waiting", env=env, stdout=subprocess.PIPE) as server:
        assert server.stdout.readline() and folder.is_dir()
        server.stdin.close()
        assert server.wait(60) == 0 and not folder.exists()
