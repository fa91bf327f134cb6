import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

import cnnviz
from cnnviz.datasets import mnist
from cnnviz.datasets.dataset import Examples
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, prepare
from cnnviz.interpret.data_map import cluster_of, make_map, mapped_layers, middle_of, stages_of
from cnnviz.interpret.edits import Edit, edited
from cnnviz.network import Network
from cnnviz.work import finish
from cnnviz.zoo import FAMOUS
from tests.kept import mnist_test
from tests.sketches import SEVEN, trace_of

SCRIBBLE = [[100, 100, 900, 200, 150, 400, 850, 600, 100, 800, 500, 100, 600, 900, 900, 300]]


@pytest.fixture(scope="module")
def digits():
    return cnnviz.load("digits", "cpu")


@pytest.fixture(scope="module")
def examples():
    images, labels = mnist.load("test")
    return Examples(images[:600, None], labels[:600])


@pytest.fixture(scope="module")
def maps(digits, examples):
    made, start = {}, None
    for layer in stages_of(digits):
        made[layer] = finish(make_map(digits, mnist_test(600), layer, start))
        start = made[layer].points
    return made


def test_classes_come_apart_and_keep_their_places(maps, examples):
    labels = examples.labels.numpy()

    def purity(points):
        return (labels[cdist(points, points).argsort(1)[:, 1:6]] == labels[:, None]).mean()

    purities = [purity(made.points) for made in maps.values()]
    assert list(maps) == ["input", "pool1", "pool2", "relu3"]
    assert purities == sorted(purities) and purities[0] < 0.85 and purities[-1] > 0.95
    before, after = ([cluster_of(maps[x].points, labels == i) for i in range(10)] for x in ("pool2", "relu3"))
    assert cdist(before, after).argmin(1).tolist() == list(range(10))


@pytest.mark.parametrize("layer", ["input", "pool1", "relu3"])
def test_the_nearest_pictures_and_how_far_out_are_those_of_a_full_search(digits, examples, maps, layer):
    real = digits.forward(examples.images / 255)[layer].flatten(1).numpy()
    output = trace_of(SEVEN)[layer]
    distances = cdist(output.flatten()[None].numpy(), real)[0]
    gaps = np.sort(cdist(real, real), 1)[:, 1]
    found = maps[layer].locate(output)
    assert found.nearest[:4] == distances.argsort()[:4].tolist()
    assert found.distances[:4] == pytest.approx(np.sort(distances)[:4], rel=1e-3)
    assert found.further_than == pytest.approx((gaps < distances.min()).mean(), abs=0.005)


def test_a_real_picture_lands_on_its_own_point_and_a_scribble_is_near_nothing(digits, examples, maps):
    own = digits.trace(examples.images[17] / 255)
    scribble = digits.trace(prepare(Drawing.from_pad_units(SCRIBBLE), digits.architecture.input))
    for layer, made in maps.items():
        assert made.locate(own[layer]).point == pytest.approx(made.points[17], abs=1e-4)
        assert made.locate(scribble[layer]).further_than >= 0.95 > made.locate(own[layer]).further_than


def test_a_dot_torn_between_two_clusters_is_not_put_between_them():
    points = np.array([[0.1, 0.5], [0.12, 0.5], [0.9, 0.5]], np.float32)
    assert middle_of(points, np.array([1, 1, 1.5], np.float32)) == pytest.approx([0.11, 0.5], abs=0.002)


def test_a_class_that_is_scattered_among_others_gets_no_name():
    points = np.random.default_rng(0).random((1000, 2), np.float32)
    assert cluster_of(points, np.arange(1000) % 20 == 0) is None
    assert cluster_of(points, (points < 0.2).all(1)) == pytest.approx((0.1, 0.1), abs=0.07)


def test_a_layer_that_is_switched_off_or_overflows(digits, examples):
    off = edited(digits, [Edit("conv1", index, off=True) for index in range(8)])
    made = finish(make_map(off, mnist_test(12), "pool1"))
    assert made.locate(torch.zeros(8, 12, 12)).point == (0.5, 0.5)
    huge = digits.with_weights({"conv1.weight": torch.full((8, 1, 5, 5), 3e38)})
    with pytest.raises(CnnvizError, match="infinity"):
        finish(make_map(huge, mnist_test(12), "conv1"))


def test_a_deep_network_is_mapped_at_its_blocks():
    network = Network.untrained(FAMOUS["resnet18"].architecture)
    layers, shapes = mapped_layers(network), network.architecture.shapes
    assert {shapes[name][0] for name in layers} == {3, 64, 128, 256, 512, 1000} and len(layers) <= 12
    assert len(stages_of(network)) == 4 and stages_of(network)[::3] == ["input", layers[-2]]
