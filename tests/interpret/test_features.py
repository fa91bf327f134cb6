from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F

import cnnviz
from cnnviz.datasets import mnist, photos
from cnnviz.interpret import ideal_input as optimising
from cnnviz.interpret.channels import before_activation
from cnnviz.interpret.edits import Edit, edited
from cnnviz.interpret.ideal_input import ideal_input, picture_size
from cnnviz.interpret.top_patches import find_peaks, from_data, listed, side_to_show, top_patches
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import (
    BatchNorm,
    Conv,
    Dense,
    Flatten,
    GlobalPool,
    InstanceNorm,
    MaxPool,
    Multiply,
    ReLU,
    Sigmoid,
    TransposedConv,
)
from cnnviz.work import finish
from tests import models
from tests.kept import mnist_test


@pytest.fixture(scope="module")
def digits():
    return cnnviz.load("digits", "cpu")


def by_hand(digits, x):
    """Both convolutions' maps, without the network's own forward pass."""
    weights = digits.weights
    first = F.conv2d(x, weights["conv1.weight"], weights["conv1.bias"])
    second = F.conv2d(F.max_pool2d(first.relu(), 2), weights["conv2.weight"], weights["conv2.bias"])
    return {"conv1": first, "conv2": second}


@pytest.fixture(scope="module")
def real_peaks(digits):
    """Each filter's strongest cell on each test picture."""
    batches = (by_hand(digits, x[:, None] / 255) for x in mnist.load("test")[0].split(500))
    peaks = [{layer: maps.amax((2, 3)) for layer, maps in batch.items()} for batch in batches]
    return {layer: torch.cat([batch[layer] for batch in peaks]) for layer in peaks[0]}


def value_alone(digits, layer, channel, crop):
    """A whole receptive field gives a map of one cell."""
    if layer == "conv2":
        return by_hand(digits, crop[None])[layer][0, channel].item()
    return float(
        (crop * digits.weights["conv1.weight"][channel]).sum() + digits.weights["conv1.bias"][channel]
    )


def patches_of(network, layer, channel, pictures):
    searches = [(pictures, finish(find_peaks(network, layer, pictures)))]
    return top_patches(network.architecture, layer, channel, searches, finish(side_to_show(network, layer)))


def network_of(spec, *layers):
    return Network.untrained(Architecture(spec, layers, task="image"))


@pytest.mark.parametrize("layer", ["conv1", "conv2"])
def test_top_patches_are_the_strongest_and_give_their_value(digits, real_peaks, layer):
    patches = [patch for _, patch in patches_of(digits, layer, 3, from_data(digits, mnist_test()))]
    expected = real_peaks[layer][:, 3].topk(9).values.tolist()
    assert [patch.value for patch in patches] == pytest.approx(expected, abs=1e-4)
    assert [value_alone(digits, layer, 3, patch.crop) for patch in patches] == pytest.approx(
        expected, abs=1e-4
    )
    assert all(patch.complete for patch in patches)


@pytest.mark.parametrize("layer", ["conv1", "conv2"])
def test_every_filter_of_digits_likes_its_ideal_input_best(digits, real_peaks, layer):
    for channel, best in enumerate(real_peaks[layer].amax(0).tolist()):
        ideal = finish(ideal_input(digits, layer, channel))
        assert ideal.value == pytest.approx(value_alone(digits, layer, channel, ideal.crop), abs=1e-4)
        assert torch.equal(ideal.x, ideal.x.clamp(0, 1))
        if layer == "conv1":  # ink on its positive weights is the most that any picture can give
            most = (
                digits.weights["conv1.weight"][channel].relu().sum() + digits.weights["conv1.bias"][channel]
            )
            assert ideal.value == pytest.approx(float(most), abs=1e-4)
        # One real patch is that very picture, for the fourth filter.
        assert ideal.value > best + (-1e-4 if (layer, channel) == ("conv1", 3) else 0.01)


@pytest.mark.parametrize("name", ["digits", "objects"])
def test_a_classs_ideal_input_is_taken_for_that_class(name):
    network = cnnviz.load(name, "cpu")
    for channel in (0, 3, 7):
        ideal = finish(ideal_input(network, "scores", channel))
        scores = network.trace(ideal.x)["scores"]
        assert (int(scores.argmax()), float(scores.max())) == (channel, pytest.approx(ideal.value, abs=1e-3))


def test_a_photos_filters_like_their_ideal_inputs_more_than_real_photos():
    network = cnnviz.load("objects", "cpu")
    real = torch.stack([network.architecture.input.from_pixels(photos.load(x, 32)) for x in photos.NAMES])
    for layer in ("conv1", "conv2", "conv4"):
        for channel, best in enumerate(network.forward(real)[layer].amax((0, 2, 3))[:3]):
            assert finish(ideal_input(network, layer, channel)).value > best


def test_it_grows_and_is_the_same_every_time(digits):
    steps = [progress.result.x for progress in ideal_input(digits, "conv2", 5)]
    torch.manual_seed(1)
    assert torch.equal(steps[-1], finish(ideal_input(digits, "conv2", 5)).x)
    assert steps[0].std() < 0.01 < 0.2 < steps[-1].std()


def test_a_channel_is_measured_after_its_batch_norm_and_before_its_relu():
    layers = Conv("conv", 2, 3), BatchNorm("norm"), ReLU("relu"), MaxPool("pool", 2), Conv("last", 2, 1)
    architecture = network_of(InputSpec((1, 8, 8)), *layers).architecture
    assert [before_activation(architecture, layer.name) for layer in layers] == [*["norm"] * 4, "last"]


def test_the_picture_is_smaller_only_where_the_layers_allow_it():
    spec = InputSpec((3, 80, 200), "photo")
    layers = Conv("conv", 2, 21, stride=16), Flatten("flat"), Dense("dense", 2)
    architecture = Architecture(spec, layers, task="image")
    assert picture_size(architecture, "conv") == (80, 96)
    assert picture_size(architecture, "dense") == (80, 200)
    assert picture_size(Architecture(replace(spec, one_size=True), layers, task="image"), "conv") == (80, 200)


ODD_LAYERS = (
    Conv("conv", 4, 3, padding=1),
    InstanceNorm("norm"),
    ReLU("relu"),
    GlobalPool("squeeze"),
    Conv("excite", 4, 1),
    Sigmoid("gate"),
    Multiply("gated", inputs=("relu", "gate")),
    TransposedConv("up", 2, 1, stride=2),
)


@pytest.mark.parametrize(
    "spec",
    [
        InputSpec((3, 20, 72), "photo", (0.5, 0.4, 0.3), (0.2,), bgr=True),
        InputSpec((1, 21, 15), "photo", one_size=True),
        InputSpec((3, 18, 18), "handwriting", inverted=True, border=2, transposed=True),
        InputSpec((1, 16, 40), "scene"),
    ],
)
def test_other_inputs_and_layers_get_a_picture_that_beats_its_start(spec):
    network = network_of(spec, *ODD_LAYERS)
    for layer in ("norm", "excite", "gated", "up"):
        first = next(ideal_input(network, layer, 1)).result.x
        ideal = finish(ideal_input(network, layer, 1))
        before, after = (network.forward(x[None])[layer][0, 1] for x in (first, ideal.x))
        assert (after - ideal.value).abs().min() < 1e-4
        pixels = spec.denormalize(ideal.x)
        assert -1e-6 < pixels.min() < pixels.max() < 1 + 1e-6
        if layer == "gated":
            assert ideal.value > before.flatten().median()


def test_every_kind_of_layer_can_be_asked_about(monkeypatch):
    monkeypatch.setattr(optimising, "STEPS", 2)
    network = models.of_all_kinds(0)
    pictures = listed([("noise", torch.rand(network.input_shape))])
    for name in network.architecture.outputs:
        layer = before_activation(network.architecture, name)
        assert finish(ideal_input(network, layer, 0)).crop.isfinite().all()
        ((_, patch),) = patches_of(network, layer, 0, pictures)
        assert patch.crop.numel() > 0


def test_a_filter_that_is_off_gives_zero_and_no_nan(digits):
    network = edited(digits, [Edit("conv2", 1, off=True)])
    ideal = finish(ideal_input(network, "conv2", 1))
    assert ideal.value == 0 and ideal.x.isfinite().all()


def test_a_wide_field_is_cut_to_the_part_that_counts():
    """The filter reads 41×41 pixels, but nearly all its weight is in the middle 31×31."""
    kernel = F.pad(torch.ones(1, 1, 31, 31), [5] * 4, value=0.01)
    network = network_of(InputSpec((1, 90, 120), "photo"), Conv("conv", 1, 41, stride=2, bias=False))
    x = torch.zeros(1, 90, 120)
    x[:, 25:56, 65:96] = 1
    ((_, patch),) = patches_of(network.with_weights({"conv.weight": kernel}), "conv", 0, listed([("", x)]))
    assert (patch.value, patch.complete) == (31 * 31, False)
    assert (patch.rows, patch.columns) == (range(26, 55), range(66, 95))  # 29² is the first over 80% of 31²


def test_a_large_network_searches_all_through_a_data_set(digits, monkeypatch):
    monkeypatch.setattr("cnnviz.interpret.top_patches.MULTIPLY_ADDS", 1)
    images = mnist.load("test")[0][:, None]
    pictures = from_data(digits, mnist_test())
    assert (pictures.total, pictures.name(99)) == (100, "no. 9901")
    assert torch.equal(pictures.inputs(torch.tensor([99]))[0], images[9900] / 255)
