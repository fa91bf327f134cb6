"""Which data a map shows, who may see it, and that it follows edits."""

import pytest
import torch

import cnnviz
from cnnviz.datasets import library, mnist
from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, hold_out
from cnnviz.errors import CnnvizError
from cnnviz.interpret.edits import Edit, edited
from cnnviz.network import Architecture, Network
from cnnviz.server import models, scenes
from cnnviz.server.api import data_map
from cnnviz.server.messages import FrameRequest, Scene, Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.training import Settings
from cnnviz.training.plan import Plan
from cnnviz.training.record import Record
from cnnviz.work import finish
from cnnviz.zoo import attached

ADA, BEN = Workspace("ada"), Workspace("ben")
MINE = Subject(model="mine")
CLASSES = tuple("abcdefghij")


def own_data(title, count):
    images, labels = mnist.load("test")
    examples = Examples(images[:count, None], labels[:count])
    return Dataset(title, CLASSES, "handwriting", examples, hold_out(examples.labels))


def attach(data):
    attached.attach("mine", library.keep(data, ADA), ADA)


@pytest.fixture
def network(empty_home):
    digits = cnnviz.load("digits", "cpu")
    network = Network(Architecture(digits.architecture.input, digits.layers, CLASSES), digits.weights)
    for workspace in (ADA, BEN):
        network.save(workspace.models / "mine.safetensors")
    return network


def placed(scene, layer, network):
    request = FrameRequest(scene=scene, mapLayers=[layer])
    return data_map.on_map(request, models.get(scene, ADA), scenes.trace_of(scene, network, ADA), ADA)


def mapped(layer, edits=()):
    asked = data_map.OneLayer(model="mine", layer=layer, edits=edits)
    return finish(data_map.layer_map(asked, models.get(MINE, ADA), ADA))


def scene_of(point, **more):
    asked = data_map.OnePoint(model="mine", version=data_map.plan(MINE, ADA)["version"], point=point)
    return Scene(model="mine", picture=data_map.picture(asked, ADA)["id"], **more)


def test_own_data_is_mapped_for_its_owner_alone(network):
    data = own_data("Letters", 60)
    attach(data)
    plan = data_map.plan(MINE, ADA)
    assert (plan["title"], plan["onlyTest"], plan["labels"]) == (
        "Letters",
        False,
        data.examples.labels.tolist(),
    )
    scene, points = scene_of(5), mapped("relu3")["points"]
    assert torch.equal(scenes.input_of(scene, network.architecture, ADA), data.examples.images[5] / 255)
    place = placed(scene, "relu3", network)["places"]["relu3"]
    assert place["nearest"][0] == 5 and place["point"] == pytest.approx(points[5], abs=2e-4)

    assert "no data set" in data_map.plan(MINE, BEN)["whyNot"]
    with pytest.raises(CnnvizError, match="no longer there"):
        scenes.input_of(scene, network.architecture, BEN)


def test_a_run_is_mapped_with_the_data_that_it_learnt_from(network):
    data = own_data("First", 40)
    key = library.keep(data, ADA)
    library.keep(own_data("Second", 50), ADA)
    facts = {"data": data.summary, "network": "", "parameters": 0, "examples": 0, "settings": Settings()}
    with Record.preparing(ADA) as prepared:
        network.save(prepared.model_file)
        run = prepared.publish(ADA, plan=Plan(data=key), **facts)
    assert data_map.plan(Subject(model=run.key), ADA)["title"] == "First"


def test_a_frame_has_no_answer_from_a_probe_that_learnt_its_picture(network):
    data = own_data("Letters", 60)
    attach(data)
    mapped("input")
    finish(data_map.probes(MINE, models.get(MINE, ADA), ADA))
    frames = [placed(scene_of(point), "input", network) for point in range(60)]
    assert [x["learnt"] for x in frames] == ["others answer" if x == TRAIN else None for x in data.splits]
    right = torch.tensor([x["probes"]["input"]["best"] for x in frames]) == data.examples.labels
    assert right[data.splits == TRAIN].float().mean() < 0.8  # by heart, it would get them all


def test_changed_data_gets_new_maps_and_a_picture_keeps_its_id(network):
    data = own_data("Letters", 40)
    key = library.keep(data, ADA, "collected")
    kept, deleted, before = scene_of(5), scene_of(0), mapped("input")
    library.edit(key, ADA, lambda dataset: library.without_example(dataset, 0))
    after = mapped("input")
    assert len(after["points"]) == 39 and after["version"] != before["version"]
    assert placed(kept, "input", network)["places"]["input"]["nearest"][0] == 4
    with pytest.raises(CnnvizError, match="no longer in its data set"):
        scenes.input_of(deleted, network.architecture, ADA)


def test_an_edit_changes_the_maps_from_its_layer_on(network):
    data = own_data("Letters", 40)
    attach(data)
    edits = [Edit("conv2", index, off=True) for index in range(12)]
    scene, changed = scene_of(5, edits=edits), edited(network, edits)
    assert mapped("pool1") == mapped("pool1", edits)
    plain = mapped("pool2")
    assert placed(scene, "pool2", changed)["version"] is None  # the plain map is not passed off as its own
    assert mapped("pool2", edits)["points"] != plain["points"]
    place = placed(scene, "pool2", changed)["places"]["pool2"]
    values = changed.forward(data.examples.images / 255)["pool2"].flatten(1)
    assert place["nearest"] == (values - values[5]).norm(dim=1).argsort()[:8].tolist()


def test_too_few_pictures_are_refused(network):
    attach(own_data("Letters", 6))
    with pytest.raises(CnnvizError, match="too few"):
        data_map.plan(MINE, ADA)
