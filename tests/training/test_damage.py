"""A run with a damaged file is listed as damaged, can be deleted, and harms nothing else."""

import json
import shutil

import pytest
from pydantic_core import to_jsonable_python

from cnnviz import zoo
from cnnviz.datasets import library
from cnnviz.server.api import train
from cnnviz.server.messages import Message
from cnnviz.storage.workspace import OWNER
from cnnviz.training.plan import Plan
from tests.training.test_ownership import BRIEF, finished, photos
from tests.training.test_recording import queued

KEY = "run:0123456789ab"
FILES = ["run.json", "result.json", "points.jsonl"] + [
    f"{name}.safetensors" for name in ("model", "0", "samples", "mistakes")
]
HARMS = {
    "half": lambda path: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "empty": lambda path: path.write_bytes(b""),
    "garbled": lambda path: path.write_bytes(b"\xff\0\n" * 50),
    "other JSON": lambda path: path.write_bytes(b"[]\n"),
    "dangling link": lambda path: path.unlink() or path.symlink_to("nowhere"),
    "folder": lambda path: path.unlink() or path.mkdir(),
}


@pytest.fixture
def sound(empty_home):
    return finished(queued(Plan(data=library.keep(photos(), OWNER), settings=BRIEF)))


def copy_of(record):
    return shutil.copytree(record.folder, OWNER.runs / KEY.removeprefix("run:"))


def statuses():
    listed = train.runs(Message(), OWNER)
    json.dumps(to_jsonable_python(listed), allow_nan=False)
    return {state["key"]: state["status"] for state in listed}


@pytest.mark.parametrize("harm", HARMS)
def test_any_damaged_file(sound, harm):
    for name in FILES:
        folder = copy_of(sound)
        assert statuses()[KEY] == "finished"
        HARMS[harm](folder / name)
        assert statuses() == {KEY: "damaged", sound.key: "finished"}, name
        state = train.run(train.OneRun(run=KEY), OWNER)
        assert state["message"] == f"This run's {name} is damaged or missing."
        assert state["rescue"] == (f"{KEY}:2" if name == "model.safetensors" else KEY)
        assert zoo.open_model(state["rescue"], OWNER).classes == ("a", "b")
        train.delete(train.OneRun(run=KEY), OWNER)
        assert statuses() == {sound.key: "finished"}


def test_a_cut_heading_keeps_its_number(sound):
    plan = sound.heading.plan
    HARMS["half"](sound.heading_file)
    assert queued(plan).heading.number == 2
    assert [state["number"] for state in train.runs(Message(), OWNER)] == [2, 1]


def test_a_run_cut_off_in_mid_line_is_only_interrupted(sound):
    for path in (sound.result_file, sound.model_file, sound.gallery_file("mistakes")):
        path.unlink()
    sound.points_file.write_bytes(sound.points_file.read_bytes()[:-9])
    (sound.folder / "1 copy.safetensors").touch()
    state = train.run(train.OneRun(run=sound.key), OWNER)
    assert (state["status"], len(state["points"]), state["snapshots"]) == ("interrupted", 1, [0, 1, 2])
