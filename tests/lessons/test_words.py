"""What a lesson says follows from what happened."""

import copy
import io
import itertools
import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from cnnviz.datasets import photos
from cnnviz.inputs import read_picture
from cnnviz.lessons import COURSE
from cnnviz.lessons.kit.experiment import STORED
from cnnviz.lessons.kit.settings import Own
from tests.lessons.shown import Shown
from tests.lessons.test_course import check_code

DROPOUT = json.loads((STORED / "dropout" / "result.json").read_text())


def with_result(path, folder, facts):
    (folder / "result.json").write_text(json.dumps(facts))
    return Shown(path, own=Own(trained=folder))


@pytest.mark.parametrize(
    ("times", "words"), [(0.7, "holds it back"), (1.01, "little difference"), (1.5, "did harm")]
)
def test_dropouts_verdict_is_its_runs(times, words, tmp_path):
    facts = copy.deepcopy(DROPOUT)
    plain, dropped = (points[-1]["validation"] for points in facts["runs"].values())
    dropped["loss"] = times * plain["loss"]
    text = with_result("dropout", tmp_path, facts).text
    assert words in text and ("holds it back" in text) == (times < 1) and "stopped" not in text


@pytest.mark.parametrize(
    ("path", "asked", "steps", "words"),
    [
        ("dropout", {}, 5, "stopped before it had a result. A stored run"),
        ("dropout", {}, 45, "cannot be compared"),
        ("ensembles", {"members": "9", "images": "50"}, 610, "stopped early: 2 of 9 members"),
    ],
)
def test_a_stopped_run_says_so(path, asked, steps, words, tmp_path):
    lesson = COURSE[path]
    list(itertools.islice(lesson.retrain(lesson.settings.read(asked), tmp_path), steps))
    text = Shown(path, own=Own(trained=tmp_path)).text
    assert words in text and "stopped" in text


@pytest.mark.parametrize(
    ("path", "file"),
    [("dropout", "result.json"), ("ensembles", "result.json"), ("ensembles", "member2.safetensors")],
)
def test_a_damaged_run_gives_way_to_the_stored_one(path, file, tmp_path):
    folder = shutil.copytree(STORED / path, tmp_path / path)
    (folder / file).write_bytes((folder / file).read_bytes()[:50])
    assert "damaged. A stored run" in Shown(path, own=Own(trained=folder)).text


def test_the_vote_corrects_a_member():
    shown = Shown("ensembles", "The vote corrects a member")
    *members, vote = (row[3] for row in shown.named["votes"]["rows"])
    assert len(set(members)) > 1 and members.count(vote) > len(members) / 2
    assert f"This is a leaning {vote}. The vote says **{vote}**, and overrules member" in shown.text


def test_a_vote_that_does_not_help_is_not_praised(tmp_path):
    folder = shutil.copytree(STORED / "ensembles", tmp_path / "run")
    facts = json.loads((folder / "result.json").read_text())
    assert "beats every member" in with_result("ensembles", folder, facts).text
    assert "did not help" in with_result("ensembles", folder, facts | {"together": 0.5}).text


def test_a_step_that_kills_the_filter_is_not_called_learning():
    shown = Shown("backpropagation", weights="-2,-2;2,2", rate=0.5)
    assert shown["new_loss"] == pytest.approx(np.log(2)) and shown["new_loss"] < shown["loss"]
    assert "killed the filter" in shown.text and "has learnt" not in shown.text


def test_normalization_claims_a_match_only_where_there_is_one():
    assert "almost the same" in Shown("normalization").text
    shadowed = Shown("normalization", "A deep shadow")
    assert shadowed["after"] > 0.05 and "almost the same" not in shadowed.text


@pytest.mark.parametrize("path", ["super-resolution", "pixels", "normalization", "convolution", "pooling"])
def test_the_code_reads_a_large_sideways_photo_as_the_page_does(path, tmp_path, monkeypatch):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    photos.picture("cat").preview().resize((3000, 2000)).save(file, "JPEG", exif=exif)
    (tmp_path / "your-picture.jpg").write_bytes(file.getvalue())
    monkeypatch.chdir(tmp_path)
    shown = Shown(path, own=Own(read_picture(file).turned(1)), photo="own", turn=1, step=6)
    assert {"sharp", "red", "dim_norm", "filtered", "max_photo"} & set(check_code(shown))
