"""Which maps a frame holds, and what their legends may say."""

import pytest

from cnnviz.figures.description import describe_layers
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import Conv, MaxPool, ReLU, Sigmoid, Tanh
from cnnviz.server.live.frames import including, keeping


@pytest.mark.parametrize(
    ("wanted", "shown"),
    [([], [7, 3, 5]), ([3], [7, 3, 5]), ([9], [7, 3, 9]), ([9, 5], [7, 9, 5]), ([1, 1, 2], [7, 2, 1])],
)
def test_a_wanted_map_replaces_the_last(wanted, shown):
    assert including([7, 3, 5], wanted) == shown


def test_maps_on_screen_keep_their_places_while_they_are_ranked():
    assert keeping([7, 3, 5, 9, 1, 2], shown=[2, 4, 7]) == [2, 3, 7]


def test_only_a_scale_that_can_be_negative_is_signed():
    layers = [Conv("conv", 2, 3), ReLU("relu"), Sigmoid("sigmoid"), MaxPool("pool", 2), Tanh("tanh")]
    architecture = Architecture(InputSpec((1, 8, 8)), layers, task="image")
    described = describe_layers(architecture, dict.fromkeys(architecture.shapes, 1.0), {})
    assert [layer["signed"] for layer in described] == [True, True, False, False, True]
