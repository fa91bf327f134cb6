import json
from unittest import mock

import pytest
import torch

import cnnviz
from cnnviz import zoo
from cnnviz.datasets import data_file, library, public
from cnnviz.datasets.dataset import Dataset
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing
from cnnviz.server import worker
from cnnviz.server.api import train
from cnnviz.storage.workspace import OWNER
from cnnviz.training import scores
from cnnviz.training.plan import Plan, outline, set_up
from cnnviz.training.record import Record
from tests.datasets.pictures import sketch, two_classes, zipped
from tests.datasets.test_own import from_zip
from tests.server.test_limits import BOB

MNIST, CPU = public.SOURCES["mnist"].summary, torch.device("cpu")


def queued(plan):
    with mock.patch.object(train.SCHEDULER, "submit"):
        return Record.find(train.train(plan, OWNER)["run"], OWNER)


def recorded(should_continue=lambda: True, **asked):
    plan = Plan(**{"data": "mnist", "examples": 640, "settings": {"epochs": 2}} | asked)
    worker.train(record := queued(plan), should_continue)
    return record


def test_a_record_holds_what_its_model_does_on_the_test_set(empty_home):
    record = recorded()
    test, network = public.load("mnist")["test"], zoo.open_model(record.key, OWNER)
    answers = network.forward(test.images / 255)["softmax"].argmax(1)
    expected = [[int(((test.labels == i) & (answers == j)).sum()) for j in range(10)] for i in range(10)]
    assert record.result["confusion"] == expected
    assert record.result["test"]["accuracy"] == int((answers == test.labels).sum()) / 10_000 > 0.8
    kept = data_file.read(record.gallery_file("mistakes")).examples
    assert (10 * kept.labels + scores(network, kept.images).argmax(1)).tolist() == record.result["mistakes"]
    assert record.snapshots == [0, *(point["step"] for point in record.points)]


def test_the_test_set_is_read_once_and_last(empty_home, monkeypatch):
    events, part = [], Dataset.__getitem__
    monkeypatch.setattr(Dataset, "__getitem__", lambda self, split: events.append(split) or part(self, split))
    recorded(lambda: events.append("step") or True)
    assert events.index("test") == len(events) - 1


def test_a_stopped_run_keeps_the_weights_of_its_last_step(empty_home):
    steps = iter(range(33, 0, -1))
    record = recorded(lambda: next(steps) > 1)
    assert (record.result["status"], record.result["step"], record.snapshots[-1]) == ("stopped", 33, 33)


def test_mixed_in_drawings_are_learnt_and_the_old_digits_are_not_forgotten(empty_home):
    key = library.start_collection("Mine", MNIST.classes, "handwriting", OWNER)
    for seed in range(4):
        triangle = Drawing.from_pad_units(sketch("triangle", seed))
        library.edit(key, OWNER, lambda x, triangle=triangle: library.with_example(x, triangle, 7))
    result = recorded(start="digits", extra=key, examples=3000, settings={"rate": 0.001}).result
    assert result["extra"] == {"count": 4, "before": 0, "after": 4} and result["test"]["accuracy"] > 0.98


def test_fine_tuning_on_new_classes_replaces_only_the_last_layer():
    dataset, start = from_zip(zipped(two_classes()))[0], cnnviz.load("objects", "cpu")
    setup = set_up(Plan(data="", freeze="pool3"), dataset, start, None, CPU)
    assert setup.start.classes == ("cats", "dogs") and setup.start.dataset is None
    kept = {key for key, x in setup.start.weights.items() if torch.equal(x, start.weights[key])}
    assert start.weights.keys() - kept == {"scores.weight", "scores.bias"}
    assert "conv3" in setup.frozen and "conv4" not in setup.frozen


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        ({"settings": {"rate": 0}}, "Learning rate should be greater than 0"),
        ({"settings": {"epochs": 1.5}}, "Epochs should be a valid integer"),
        ({"settings": {"speed": 1}}, "no setting speed"),
        ({"freeze": "scores"}, "nothing would be left to learn"),
        ({"freeze": "conv9"}, "no layer named"),
    ],
)
def test_a_plan_that_cannot_work_says_why(asked, reason):
    with pytest.raises(CnnvizError, match=reason):
        outline(Plan(data="mnist", **asked), MNIST, cnnviz.load("digits").architecture)


def test_a_visitor_does_not_train_what_they_could_not_open(empty_home):
    layers = [{"kind": "flatten"}, {"kind": "dense", "units": 35_000}]
    plan = Plan(data="mnist", design={"layers": layers})
    assert train.preview_plan(plan, OWNER)["parameters"] == 27_825_010
    for ask in (train.preview_plan, train.train):
        with pytest.raises(CnnvizError, match="limit of 26,000,000 weights"):
            ask(plan, BOB)


def test_batches_too_large_for_memory_are_refused_with_a_size_that_works():
    design = {
        "side": 200,
        "layers": [{"kind": "conv", "filters": 64, "size": 1}, {"kind": "global_pool"}, {"kind": "flatten"}],
    }
    with pytest.raises(CnnvizError, match="batch size to 61 or less"):
        outline(Plan(data="mnist", design=design, settings={"batch_size": 200}), MNIST, None)
    assert outline(Plan(data="mnist", design=design), MNIST, None).settings.batch_size == 61
    assert outline(Plan(data="mnist", design=design, settings={"batch_size": 61}), MNIST, None)


def test_version_1_of_a_runs_heading_opens(empty_home):
    """Folders like this one are in users' hands."""
    settings = {"optimizer": "sgd", "rate": 0.1, "schedule": "steps", "epochs": 2, "batch_size": 8, "seed": 3}
    settings |= {
        "augmentation": "shift-flip",
        "momentum": 0.9,
        "weight_decay": 0,
        "smoothing": 0,
        "replay": 0,
        "warm_up": 0.3,
    }
    design = {"version": 1, "side": None, "layers": [{"kind": "flatten"}]}
    plan = {
        "data": "mnist",
        "extra": None,
        "examples": 9,
        "design": design,
        "start": None,
        "freeze": None,
        "settings": {},
    }
    data = {
        "title": "T",
        "classes": ["a", "b"],
        "preparation": "photo",
        "shape": [1, 4, 4],
        "sizes": [9, 1, 1],
        "name": None,
    }
    heading = {
        "version": 1,
        "number": 7,
        "plan": plan,
        "data": data,
        "network": "N",
        "parameters": 34,
        "examples": 9,
    }
    (folder := OWNER.runs / "0123456789ab").mkdir(parents=True)
    (folder / "run.json").write_text(json.dumps(heading | {"settings": settings}))
    opened = Record.find("run:0123456789ab", OWNER).heading.model_dump(mode="json")
    assert opened["plan"].pop("unfreeze") is False
    assert opened.items() >= heading.items() and opened["settings"].items() >= settings.items()
