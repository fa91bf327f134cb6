"""Teaching with the camera: recordings, their splits, and the model that is made from them."""

import base64
import io
import itertools
import random

import pytest
import torch

import cnnviz
from cnnviz import zoo
from cnnviz.cli.predict import classify
from cnnviz.datasets import library, photos, recordings
from cnnviz.datasets.dataset import SPLITS, as_input
from cnnviz.errors import CnnvizError
from cnnviz.inputs import prepare, read_picture
from cnnviz.server import teaching
from cnnviz.server.access import limits
from cnnviz.server.api import data as data_api
from cnnviz.server.api import teach as api
from cnnviz.server.messages import Shot
from cnnviz.storage import files, workspace
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.training import last_layer
from cnnviz.work import finish
from cnnviz.zoo import attached, saved

pytestmark = pytest.mark.usefixtures("empty_home")
NUMBERS = itertools.count(1)


def frame(photo, shift=0):
    file, picture = io.BytesIO(), photos.picture(photo).preview().resize((360, 360))
    picture.crop((shift, shift, shift + 320, shift + 320)).save(file, "JPEG")
    return file.getvalue()


def shots(photo, shifts):
    return [Shot(jpeg=base64.b64encode(frame(photo, shift))) for shift in shifts]


class Teacher:
    def __init__(self, classes=("cat", "coffee"), who=OWNER):
        self.who = who
        self.data = api.start_teaching(api.NewCollection(classes=list(classes), start="objects"), who)["key"]

    def send(self, number, frames, first=0):
        summary = library.summary(self.data, self.who)
        finish(teaching.record(frames, first, number, summary, "objects", self.who))

    def record(self, name, split="train", photo=None, shifts=(0, 4, 8), number=None):
        number, frames = number or next(NUMBERS), shots(photo or name, shifts)
        self.send(number, frames[:2])
        if frames[2:]:
            self.send(number, frames[2:], 2)
        teaching.keep_recording(self.data, name, split, number, self.who)
        return number

    def teach(self):
        return finish(teaching.teach(self.data, "objects", self.who))

    def taught_both(self):
        self.record("cat")
        self.record("coffee")
        return self.teach()

    @property
    def dataset(self):
        return library.load(self.data, self.who)


def test_it_answers_new_frames_in_the_users_classes_and_only_the_last_layer_has_changed():
    teacher = Teacher()
    teacher.record("cat")
    assert teacher.teach() is None and not zoo.saved_in(OWNER)
    teacher.record("coffee", shifts=range(12))
    taught = teacher.teach()
    assert (taught["frames"], taught["scores"]) == (15, [])  # with nothing held out, no accuracy is claimed

    network, start = cnnviz.load(taught["model"], "cpu"), cnnviz.load("objects", "cpu")
    for name in ("cat", "coffee"):
        assert classify(network, read_picture(io.BytesIO(frame(name, 25))))["label"] == name
    changed = [key for key, x in start.weights.items() if not torch.equal(x, network.weights[key])]
    assert changed == ["scores.weight", "scores.bias"]
    assert attached.data_of(taught["model"], OWNER) == teacher.data
    assert attached.unseen_part(taught["model"], teacher.data, OWNER) == "test"


def test_a_frame_is_prepared_alike_when_it_is_recorded_and_when_it_is_answered():
    teacher = Teacher()
    spec = cnnviz.load(teacher.taught_both()["model"], "cpu").architecture.input
    live = prepare(shots("cat", [0])[0].picture, spec)
    torch.testing.assert_close(as_input(teacher.dataset.examples.images[:1], spec)[0], live)


def test_held_out_recordings_are_scored_and_change_no_weight():
    teacher = Teacher()
    first = teacher.taught_both()
    good = teacher.record("cat", "test", shifts=(20, 30))
    bad = teacher.record("cat", "validation", photo="coffee", shifts=(20, 25, 30))
    taught = teacher.teach()
    assert (taught["stamp"], taught["frames"]) == (first["stamp"], 6)
    scores = [(x["recording"], x["split"], x["right"], x["count"]) for x in taught["scores"]]
    assert scores == [(good, "test", 2, 2), (bad, "validation", 0, 3)]

    saved.delete(taught["model"], OWNER)  # so that it is fitted again, with the held-out frames there
    other = Teacher()
    again, without = (cnnviz.load(x["model"], "cpu") for x in (teacher.teach(), other.taught_both()))
    assert torch.equal(again.weights["scores.weight"], without.weights["scores.weight"])


def test_no_frame_goes_through_the_network_after_the_release(monkeypatch):
    teacher = Teacher()
    teacher.record("cat")
    teacher.record("coffee")
    with monkeypatch.context() as patched:
        patched.delattr(last_layer, "features")
        weights = cnnviz.load(teacher.teach()["model"], "cpu").weights
    teaching._features.drop_idle(float("inf"))  # as after a restart
    saved.delete("My classes", OWNER)
    torch.testing.assert_close(
        dict(cnnviz.load(teacher.teach()["model"], "cpu").weights), dict(weights), atol=1e-3, rtol=1e-3
    )


def test_a_recording_never_lies_on_both_sides_of_a_split():
    """Whatever is recorded, shot in bursts on the Train page, or deleted."""
    chance, picture = random.Random(0), photos.picture("cat")
    dataset = library.with_classes(
        library.empty_collection("", (), cnnviz.network.InputSpec((3, 4, 4), "photo")), "ab"
    )
    first_split = {}
    for _ in range(300):
        label, number, action = chance.randrange(2), chance.randrange(1, 60), chance.random()
        if action < 0.6:
            dataset = library.with_example(dataset, picture, label, number)
        elif action < 0.75:
            frames = torch.zeros(5, 3, 4, 4, dtype=torch.uint8)
            dataset = recordings.with_recording(dataset, frames, label, chance.choice(SPLITS), number)
        elif action < 0.9 and len(dataset.examples):
            dataset = library.without_example(dataset, chance.randrange(len(dataset.examples)))
        else:
            dataset = recordings.without_recording(dataset, number)
        now = set(zip(library.recordings_of(dataset).tolist(), dataset.splits.tolist(), strict=True))
        assert len(now) == len(dict(now))
        assert all(first_split.get(number, split) == split for number, split in now)
        first_split = dict(now)
    assert min(dataset.summary.sizes) > 0


def test_a_burst_of_shots_counts_once_towards_a_splits_share():
    dataset = recordings.empty("", ["a", "b"])
    for number in (1, 1, 1, 1, 2, 2, 3, 4):
        dataset = library.with_example(dataset, photos.picture("cat"), 0, number)
    assert dataset.splits.tolist() == [0, 0, 0, 0, 1, 1, 2, 0]


def test_teaching_again_replaces_its_own_model_and_no_other():
    digits = cnnviz.load("digits", "cpu")
    saved.keep(digits, "My classes", OWNER)
    teacher = Teacher()
    assert teacher.taught_both()["model"] == "My classes (2)"
    teacher.record("cat", shifts=[30])
    assert teacher.teach()["model"] == "My classes (2)" and len(zoo.saved_in(OWNER)) == 2

    saved.rename("My classes (2)", "Keep this", OWNER)
    saved.keep(digits, "My classes (2)", OWNER)
    theirs = {name: files.stamp(path) for name, path in zoo.saved_in(OWNER).items()}
    teacher.record("coffee", shifts=[30])
    assert teacher.teach()["model"] == "My classes (3)"
    api.delete_teaching(data_api.Data(data=teacher.data), OWNER)
    assert {name: files.stamp(path) for name, path in zoo.saved_in(OWNER).items()} == theirs
    assert list(OWNER.data.iterdir()) == []


def test_the_model_follows_the_classes_and_goes_with_the_frames_that_it_learnt_from():
    teacher = Teacher()
    teacher.record("cat")
    number = teacher.record("coffee")
    data_api.add_class(data_api.OneClass(data=teacher.data, name="empty"), OWNER)
    data_api.rename_class(data_api.Renaming(data=teacher.data, name="cat", to="<b>Tom</b>"), OWNER)
    network = cnnviz.load(teacher.teach()["model"], "cpu")
    assert network.classes == ("<b>Tom</b>", "coffee", "empty")
    assert all(classify(network, photos.picture(name))["label"] != "empty" for name in photos.NAMES)
    api.remove_recording(api.RecordingRemoval(data=teacher.data, recording=number), OWNER)
    assert teacher.teach() is None and not zoo.saved_in(OWNER)


def test_a_class_without_training_frames_changes_no_answer_and_its_data_still_fits():
    plain = cnnviz.load(Teacher().taught_both()["model"], "cpu")
    teacher = Teacher(("cat", "horse", "coffee"))
    teacher.record("horse", "test")
    model = teacher.taught_both()["model"]
    network = cnnviz.load(model, "cpu")
    x = torch.stack([prepare(photos.picture(name), plain.architecture.input) for name in photos.NAMES])
    three, two = (each.forward(x)[each.layers[-1].name] for each in (network, plain))
    torch.testing.assert_close(three[:, [0, 2]], two)
    assert three[:, 1].max() < 1e-8
    assert attached.data_of(model, OWNER) == teacher.data


@pytest.mark.parametrize("absent", [["resnet18"], ["resnet18", "objects"]])
def test_a_model_does_not_outlast_its_frames_while_a_download_is_awaited(absent, monkeypatch):
    teacher = Teacher()
    teacher.record("cat")
    number = teacher.record("coffee")
    teacher.teach()
    monkeypatch.setattr(zoo, "is_to_download", absent.__contains__)
    finish(teaching.teach(teacher.data, "resnet18", OWNER))
    assert len(zoo.saved_in(OWNER)) == 1
    api.remove_recording(api.RecordingRemoval(data=teacher.data, recording=number), OWNER)
    assert finish(teaching.teach(teacher.data, "resnet18", OWNER)) is None and not zoo.saved_in(OWNER)


def test_a_repeated_recording_is_kept_once_and_a_broken_one_not_at_all():
    teacher = Teacher()
    number = teacher.record("cat")
    teacher.record("cat", number=number)
    with pytest.raises(CnnvizError, match="lost the start"):
        teacher.send(next(NUMBERS), shots("cat", [0]), first=3)
    with pytest.raises(CnnvizError):
        teacher.send(number + 100, [Shot(jpeg=base64.b64encode(b"not a picture"))])
    with pytest.raises(CnnvizError, match="lost that recording"):
        teaching.keep_recording(teacher.data, "cat", "train", number + 100, OWNER)
    assert len(teacher.dataset.examples) == 3


def test_a_visitor_has_limits_and_sees_nothing_of_another(monkeypatch):
    ann, bob = Teacher(who=Workspace("ann")), Teacher(who=Workspace("bob"))
    ann.send(7, shots("cat", [0]))
    with pytest.raises(CnnvizError, match="lost that recording"):
        teaching.keep_recording(bob.data, "cat", "train", 7, bob.who)
    seen = api.teachable(api.OpenCollection(data=ann.data), bob.who)
    assert "classes" not in seen and [x["key"] for x in seen["collections"]] == [bob.data]

    monkeypatch.setattr(recordings, "MAX_FRAMES_A_TAKE", 3)
    monkeypatch.setattr(recordings, "MAX_FRAMES", 5)
    with pytest.raises(CnnvizError, match="recording can have up to 3"):
        bob.record("cat", shifts=range(4))
    bob.record("cat")
    with pytest.raises(CnnvizError, match="up to 5 frames in all"):
        bob.record("coffee")
    monkeypatch.setattr(workspace, "VISITOR_BYTES", 600_000)
    with pytest.raises(CnnvizError, match="no room"):
        bob.record("coffee", shifts=range(2))
    monkeypatch.setattr(limits, "RECORDING_RATE", limits.Rate(0.001, burst=2))
    more = api.MoreFrames(data=bob.data, start="objects", recording=8, first=0, frames=shots("cat", range(3)))
    with pytest.raises(CnnvizError, match="too many frames"):
        api.record(more, bob.who)
    assert len(bob.dataset.examples) == 3
