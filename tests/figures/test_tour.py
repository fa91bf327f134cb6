"""The tour's numbers are the picture's own, and it suits any network."""

import pytest
import torch
from torch.nn.functional import conv2d

import cnnviz
from cnnviz.figures.tour import NO_PICTURE, tour_of
from cnnviz.network import Network
from cnnviz.zoo import BUNDLED, FAMOUS
from tests.sketches import SEVEN, trace_of


def test_its_numbers_are_those_that_pytorch_gives():
    trace, weights = trace_of(SEVEN), cnnviz.load("digits", "cpu").weights
    said = {stop["layers"][0]: stop["changed"] for stop in tour_of(trace.architecture, trace, False)[:-1]}
    maps = conv2d(trace["input"], weights["conv1.weight"], weights["conv1.bias"])
    assert f"There is ink in {trace['input'].count_nonzero()} of the pixels" in said["input"]
    assert said["conv1"] == (
        f"From 1 map of 28×28 to 8 maps of 24×24. Filter {maps.argmax() // (24 * 24) + 1} responds most "
        f"strongly, with {maps.max():.1f}. Each square depends on a patch of at most 5×5 pixels."
    )
    assert said["relu1"] == f"Of 4,608 numbers, {(maps < 0).sum():,} were below zero and are now 0."
    assert "at most 16×16 pixels" in said["conv2"]  # 5, then 6 after pooling, then 14 and 16
    assert said["flatten"].endswith("The numbers themselves are the same.")
    assert said["scores"].startswith(f"In the lead is “7” with {trace['scores'][7]:.1f}, ahead of")


@pytest.mark.parametrize("name", [*BUNDLED, "resnet18", "mobilenetv3-small"])
def test_it_is_short_and_passes_every_layer_once(name):
    network = cnnviz.load(name, "cpu") if name in BUNDLED else Network.untrained(FAMOUS[name].architecture)
    architecture = network.architecture
    stops = tour_of(
        architecture, network.trace(torch.rand(architecture.input.shape)), by_block=name not in BUNDLED
    )
    assert [layer for stop in stops for layer in stop["layers"]] == list(architecture.shapes)
    assert len(stops) <= 18 and all(stop["why"] and stop["changed"] for stop in stops)
    assert tour_of(architecture, None, False)[1]["changed"] == NO_PICTURE
