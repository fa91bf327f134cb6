"""Explore's use of attached data, checked against a plain PyTorch network."""

from collections import OrderedDict
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from torch import nn

import cnnviz
from cnnviz.datasets import data_file, library, mnist
from cnnviz.datasets.dataset import TEST, Dataset, Examples, hold_out
from cnnviz.errors import CnnvizError
from cnnviz.interpret.distortion import Distortion
from cnnviz.interpret.edits import Edit
from cnnviz.network import Architecture
from cnnviz.server import analyses, models, scenes
from cnnviz.server.api import data_map, explore, mistakes
from cnnviz.server.messages import FrameRequest, Scene, Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.training import Settings
from cnnviz.training.plan import Plan
from cnnviz.training.record import Record
from cnnviz.work import finish
from cnnviz.zoo import attached
from tests.kept import keep_data

ADA, BEN = Workspace("ada"), Workspace("ben")
DIGITS = Subject(model="digits")
NUMBERS = torch.tensor([9, 4, 7])  # the data's classes: a few of the model's, in another order
OFF = [Edit("conv1", index, off=True) for index in range(4)]


@pytest.fixture
def dataset():
    """Upside down, so that there are plenty of mistakes."""
    images, labels = mnist.load("test")
    rows = torch.isin(labels, NUMBERS).nonzero().flatten()[:120]
    own = (labels[rows, None] == NUMBERS).long().argmax(1)
    examples = Examples(images[rows, None].flip(2), own)
    return Dataset("Three", ("9", "4", "7"), "handwriting", examples, hold_out(own))


@pytest.fixture
def key(empty_home, dataset):
    key = library.keep(dataset, ADA, "collected")
    attached.attach("digits", key, ADA)
    return key


def module(switched_off=0):
    """The digits model, up to its scores."""
    weights = cnnviz.load("digits", "cpu").weights
    layers = OrderedDict()
    for i in (1, 2):
        filters, channels, side, _ = weights[f"conv{i}.weight"].shape
        layers |= {
            f"conv{i}": nn.Conv2d(channels, filters, side),
            f"relu{i}": nn.ReLU(),
            f"pool{i}": nn.MaxPool2d(2),
        }
    dense, scores = (nn.Linear(*weights[f"{name}.weight"].shape[::-1]) for name in ("dense1", "scores"))
    made = nn.Sequential(
        layers | {"flat": nn.Flatten(), "dense1": dense, "relu3": nn.ReLU(), "scores": scores}
    )
    made.load_state_dict(dict(weights))
    made.conv1.weight.data[:switched_off] = made.conv1.bias.data[:switched_off] = 0
    return made


def answers(dataset, switched_off=0):
    with torch.no_grad():
        return module(switched_off)(dataset.examples.images / 255).softmax(1).max(1)


def run(work, asked, workspace=ADA):
    return finish(work(asked, models.get(asked, workspace), workspace))


def picture_at(key, row, model="digits"):
    return mistakes.picture_at(mistakes.OneRow(model=model, data=key, row=row), ADA)


@pytest.mark.parametrize("edits", [[], OFF])
def test_the_accuracy_is_over_the_attached_data(key, dataset, edits):
    right = answers(dataset, len(edits)).indices == NUMBERS[dataset.examples.labels]
    found = run(analyses.accuracy, Subject(model="digits", edits=edits))
    assert found == {"share": int(right.sum()) / 120, "scored": 120, "total": 120}


def test_a_slow_network_is_scored_on_a_sample_and_says_so(key, monkeypatch):
    monkeypatch.setattr(analyses, "MULTIPLICATIONS", 1)
    found = run(analyses.accuracy, DIGITS)
    assert (found["scored"], found["total"]) == (50, 120)


def test_a_model_is_not_scored_on_what_it_learnt_from(key, dataset):
    replace(cnnviz.load("digits", "cpu"), dataset=key).save(ADA.models / "mine.safetensors")
    assert run(analyses.accuracy, Subject(model="mine"))["total"] == len(dataset["test"]) < 120
    samples = explore.describe(Subject(model="mine"), ADA)["data"]["samples"]
    assert {int(dataset.splits[each["row"]]) for each in samples} == {TEST}

    library.edit(key, ADA, lambda data: replace(data, splits=torch.zeros_like(data.splits)))
    with pytest.raises(CnnvizError, match="no test pictures"):
        run(analyses.accuracy, Subject(model="mine"))
    assert len(explore.describe(Subject(model="mine"), ADA)["data"]["samples"]) == 10
    assert data_map.plan(Subject(model="mine"), ADA)["withTraining"]


def test_samples_maps_and_probes_go_by_the_datas_classes(key, dataset):
    samples = explore.describe(DIGITS, ADA)["data"]["samples"]
    assert [(each["label"], each["trueClass"]) for each in samples[:3]] == [("9", 9), ("4", 4), ("7", 7)]
    plan = data_map.plan(DIGITS, ADA)
    assert (plan["classes"], plan["labels"]) == (["9", "4", "7"], dataset.examples.labels.tolist())
    assert len(run(data_map.layer_map, data_map.OneLayer(model="digits", layer="input"))["clusters"]) == 3
    assert run(data_map.probes, DIGITS)["accuracies"]["pool2"] > 0.7

    # Someone else has the same model open, with its own data.
    assert data_map.plan(DIGITS, BEN)["title"] == "MNIST digits"
    model, scene = models.get(DIGITS, ADA), Scene(model="digits", picture=samples[1]["id"])
    asked, trace = FrameRequest(scene=scene, mapLayers=["input"]), scenes.trace_of(scene, model.network, ADA)
    own, others = (data_map.on_map(asked, model, trace, who) for who in (ADA, BEN))
    assert own["places"]["input"]["nearest"][0] == samples[1]["row"]
    assert own["version"] == plan["version"] != others["version"]
    with pytest.raises(CnnvizError, match="no longer there"):
        scenes.trace_of(scene, model.network, BEN)


def test_mistakes_come_most_confident_first_and_can_keep_to_a_cell(key, dataset):
    (confidences, predictions), labels = answers(dataset), NUMBERS[dataset.examples.labels]
    wrong = [row for row in confidences.argsort(descending=True).tolist() if predictions[row] != labels[row]]
    rows = run(mistakes.mistakes, mistakes.Among(model="digits", data=key))["rows"]
    assert sorted(rows) == sorted(wrong) and len(wrong) > 10
    assert confidences[rows].tolist() == pytest.approx(confidences[wrong].tolist(), abs=1e-5)
    cell = {"true": int(labels[rows[0]]), "predicted": int(predictions[rows[0]])}
    in_cell = run(mistakes.mistakes, mistakes.Among(model="digits", data=key, **cell))["rows"]
    assert in_cell == [row for row in rows if [labels[row], predictions[row]] == list(cell.values())]
    of_fours = run(mistakes.mistakes, mistakes.Among(model="digits", data=key, true=4))["rows"]
    assert of_fours == [row for row in rows if labels[row] == 4] != []


@pytest.mark.parametrize(("is_right", "edits", "shift"), [(False, [], 0), (True, [], 0), (False, OFF, 2)])
def test_both_grad_cams_are_autograds(key, dataset, is_right, edits, shift):
    labels = NUMBERS[dataset.examples.labels]
    row = int(((answers(dataset).indices == labels) == is_right).nonzero()[0])
    x = nn.functional.pad(dataset.examples.images[row][None] / 255, (shift, -shift))
    plain = module(len(edits))
    maps = plain[:5](x)
    scores = plain[5:](maps)[0]
    others = scores.detach().index_fill(0, labels[row], -torch.inf)

    scene = {"picture": picture_at(key, row)["id"], "edits": edits, "distortion": Distortion(right=shift)}
    found = run(mistakes.two_classes, mistakes.Contrast(model="digits", layer="relu2", **scene))
    assert found["isRight"] == (scores.argmax() == labels[row])
    for claim, index in ((found["truth"], labels[row]), (found["rival"], others.argmax())):
        (gradient,) = torch.autograd.grad(scores[index], maps, retain_graph=True)
        cam = (gradient.mean((2, 3), keepdim=True) * maps).sum(1).relu().flatten().detach()
        evidence = claim["cam"]["evidence"]
        assert claim["index"] == index
        assert claim["probability"] == pytest.approx(scores.softmax(0)[index].item(), abs=1e-5)
        shown = torch.tensor(evidence["cells"][0]) / 127 * evidence["limit"]
        assert shown.tolist() == pytest.approx(cam.tolist(), abs=float(cam.max()) / 200 + 1e-9)


def test_a_picture_follows_its_data_and_each_models_own_numbers(key):
    digits, before = cnnviz.load("digits", "cpu"), picture_at(key, 5)
    for name, classes in {"backwards": "9876543210", "plain": "0123456789"}.items():
        architecture = Architecture(digits.architecture.input, digits.layers, tuple(classes))
        replace(digits, architecture=architecture).save(ADA.models / f"{name}.safetensors")
    library.edit(key, ADA, lambda data: library.without_example(data, 0))
    now = [
        mistakes.picture_now(mistakes.OnePicture(model=name, picture=before["id"]), ADA)
        for name in ("backwards", "plain")
    ]
    assert [(x["row"], x["label"]) for x in now] == [(4, before["label"])] * 2
    assert [x["trueClass"] for x in now] == [9 - before["trueClass"], before["trueClass"]]
    digit = picture_at("mnist", 60_000, "objects")
    assert (digit["label"], digit["trueClass"]) == ("7", None)  # and not the eighth class, a horse
    with pytest.raises(CnnvizError, match="no such picture"):
        picture_at(key, 119)


def test_a_runs_mistake_opens_in_its_data_or_else_from_its_copy(key, dataset):
    facts = {"data": dataset.summary, "network": "", "parameters": 0, "examples": 0, "settings": Settings()}
    rows = (dataset.splits == TEST).nonzero().flatten()[[3, 1]]
    with Record.preparing(ADA) as record:
        replace(cnnviz.load("digits", "cpu"), dataset=None).save(record.model_file)
        copies = replace(dataset, examples=dataset.examples[rows], splits=torch.zeros_like(rows))
        data_file.write(record.gallery_file("mistakes"), copies)
        name = record.publish(ADA, plan=Plan(data=key), **facts).key
    asked = mistakes.OnePicture(model=name, picture=f"{name}/mistakes/1")
    found = mistakes.picture_now(asked, ADA)
    assert (found["data"], found["row"]) == (key, rows[1])
    library.delete(key, ADA)
    copy = mistakes.picture_now(asked, ADA)
    assert (copy["data"], copy["label"], copy["preview"]) == (
        f"{name}/mistakes",
        found["label"],
        found["preview"],
    )
    assert run(mistakes.mistakes, mistakes.Among(model=name, data=copy["data"]))["part"] is None


def test_an_open_page_hears_of_each_change_to_the_data(key):
    def words_after(change):
        described = explore.describe(DIGITS, ADA)
        version = described["data"]["version"] if described["data"] else ""
        asked = explore.OpenModel(model="digits", stamp=described["stamp"], data=version)
        assert explore.model_change(asked, ADA) is None
        change()
        return explore.model_change(asked, ADA).words

    assert words_after(lambda: library.edit(key, ADA, lambda data: library.without_example(data, 0))) == ""
    assert "no data set" in words_after(lambda: attached.attach("digits", None, ADA))
    assert "“Three” is now" in words_after(lambda: attached.attach("digits", key, ADA))
    renamed = words_after(
        lambda: library.edit(key, ADA, lambda x: library.with_classes(x, ["9", "4", "cow"]))
    )
    assert "no longer fits" in renamed and "“cow”" in renamed


def test_a_file_with_no_ink_moves_no_other_pictures_point(empty_home, tmp_path):
    images, labels = mnist.load("test")
    for row in range(40):
        (folder := tmp_path / "files" / str(int(labels[row]) % 2)).mkdir(parents=True, exist_ok=True)
        Image.fromarray((255 - images[row] * (row != 0)).numpy()).resize((300, 200)).save(
            folder / f"{row:02}.png"
        )
    key = finish(keep_data(tmp_path / "files", ADA))[0]
    attached.attach("digits", key, ADA)
    plan, model = data_map.plan(DIGITS, ADA), models.get(DIGITS, ADA)
    assert len(run(data_map.layer_map, data_map.OneLayer(model="digits", layer="input"))["points"]) == 40
    assert run(analyses.accuracy, DIGITS)["scored"] == 39
    last = data_map.picture(data_map.OnePoint(model="digits", version=plan["version"], point=39), ADA)
    scene = Scene(model="digits", picture=last["id"])
    asked, trace = FrameRequest(scene=scene, mapLayers=["input"]), scenes.trace_of(scene, model.network, ADA)
    assert data_map.on_map(asked, model, trace, ADA)["places"]["input"]["nearest"][0] == 39


def test_a_model_without_class_names_takes_those_of_numbered_data(empty_home, tmp_path):
    images, labels = mnist.load("test")
    names = np.array(list("abcdefghij"))
    np.savez(
        tmp_path / "letters.npz", images=images[:200].numpy(), labels=labels[:200].numpy(), classes=names
    )
    key = finish(keep_data(tmp_path / "letters.npz", ADA))[0]
    attached.attach("digits", key, ADA)
    assert (picture_at(key, 0)["label"], picture_at(key, 0)["trueClass"]) == ("h", 7)
    assert data_map.plan(DIGITS, ADA)["classes"] == list(names)
