"""The Plotly charts hold the right numbers, for any network."""

import math
from itertools import combinations

import numpy as np
import pytest
import torch

import cnnviz
from cnnviz.figures import words
from cnnviz.figures.charts import weights_and_work
from cnnviz.figures.curves import Curve, accuracy_curves, loss_curves
from cnnviz.figures.filters import BORDER, SIDE, filter_strip
from cnnviz.figures.volumes import drawn_layers, volumes
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv
from cnnviz.zoo import FAMOUS

STEPS = [1, 50, 100]
DIVERGED = Curve(2, "Run 2", "diverged", [1, 2], [2.3, 1.93e14])


def test_the_bars_are_lenets_published_counts_at_one_scale():
    figure = weights_and_work(FAMOUS["lenet5"].architecture, 1000, "light")
    weights, work, _ = figure.data
    assert weights.x == (156, 2416, 48120, 10164, 850)
    assert work.x == (150 * 28 * 28, 2400 * 10 * 10, 48000, 10080, 840)
    assert (weights.text[2], work.text[1]) == ("78.0%", "57.6%")
    lengths = weights.x[2] / figure.layout.xaxis.range[0], work.x[1] / figure.layout.xaxis2.range[1]
    assert lengths[0] / lengths[1] == pytest.approx(78.0 / 57.6, rel=0.01)


def test_resnets_skips_join_the_volumes_that_stand_for_their_layers():
    drawn = drawn_layers(FAMOUS["resnet18"].architecture)
    assert drawn["layer1.0.add"] == ["layer1.0.conv2", "pool1"]
    assert drawn["layer2.0.add"] == ["layer2.0.conv2", "layer2.0.downsample.0"]
    assert "bn1" not in drawn and len(drawn) == 1 + 21 + 8 + 3  # the input, weights, adds and reshapes


@pytest.mark.parametrize("width", [310, 1370])
@pytest.mark.parametrize("name", FAMOUS)
def test_every_volume_is_on_the_chart_and_clear_of_the_others(name, width):
    architecture = FAMOUS[name].architecture
    figure = volumes(architecture, [], width, "dark")
    boxes = []
    for fronts in (figure.data[0], figure.data[3]):
        corners = np.array([fronts.x, fronts.y], float).reshape(2, -1, 6)[:, :, :4]
        boxes += zip(corners.min(2).T, corners.max(2).T, strict=True)
    assert len(boxes) == len(drawn_layers(architecture))
    assert all((low >= 0).all() and (high <= (width, figure.layout.height)).all() for low, high in boxes)
    assert not any((a[0] < b[1]).all() and (b[0] < a[1]).all() for a, b in combinations(boxes, 2))


def test_names_stay_text_in_every_chart():
    name = '<a href="x">y</a>'
    architecture = Architecture(InputSpec((1, 8, 8)), [Conv(name, 2, 3)], task="image")
    for figure in (
        volumes(architecture, [], 800, "light"),
        loss_curves([Curve(1, name, "finished", STEPS, [2, 1, 0.5])], 10, "light"),
    ):
        assert "<a " not in str(figure.to_dict()) and "&lt;a href" in str(figure.to_dict())
    assert "<a " not in str(weights_and_work(architecture, 800, "light").to_dict())


def test_a_diverged_run_leaves_the_scale_to_the_others_and_is_marked_at_the_edge():
    sound = Curve(1, "Run 1", "stopped", STEPS, [0.4, 0.2, 0.1])
    figure = loss_curves([sound, DIVERGED], 10, "light")
    assert figure.layout.yaxis.range == loss_curves([sound], 10, "light").layout.yaxis.range
    assert [line.name for line in figure.data[::2]] == [
        "Run 1 (stopped)",
        "Run 2 (diverged, above the chart)",
    ]
    assert figure.data[2].y == (2.3, 1.93e14) and figure.data[3].y == figure.layout.yaxis.range[1:]
    assert figure.data[3].hovertemplate.endswith("1.93e+14, diverged")
    assert loss_curves([DIVERGED], 10, "light").layout.yaxis.range[1] < 3 * math.log(10)

    good, bad = sound._replace(values=[0.1, 0.97, 0.99]), DIVERGED._replace(values=[0.1, 0.1])
    assert accuracy_curves([good, bad], "light").layout.yaxis.range == pytest.approx((0.965, 0.995))


def test_a_run_keeps_its_look_whichever_are_beside_it_and_no_two_look_alike():
    def looks(*numbers):
        figure = loss_curves([DIVERGED._replace(number=number) for number in numbers], 10, "light")
        return [(trace.line.color, trace.line.dash) for trace in figure.data[::2]]

    assert looks(1, 2, 3, 7)[2:] == looks(3, 7)
    assert len(set(looks(1, 2, 7, 31, 32, 61))) == 6


def test_a_filters_cells_have_the_weight_ramps_colours():
    network = Network.untrained(Architecture(InputSpec((1, 8, 8)), [Conv("conv", 1, (1, 3))], task="image"))
    network = network.with_weights({"conv.weight": torch.tensor([-1.0, 0, 1]).view(1, 1, 1, 3)})
    strip = filter_strip(network, "light")
    cells = [strip.getpixel((BORDER + SIDE * i // 6, 10))[:3] for i in (1, 3, 5)]
    assert [bytes(cell).hex() for cell in cells] == ["7c4a0a", "f3f5f8", "04675f"]
    assert filter_strip(cnnviz.load("objects", "cpu"), "dark").size == strip.size


def test_numbers_in_words():
    assert [words.share(x) for x in (0, 0.0004, 0.25, 0.9996, 1)] == [
        "0.0%",
        "<0.1%",
        "25.0%",
        ">99.9%",
        "100.0%",
    ]
    assert [words.file_size(x) for x in (1, 246_824, 553_430_176)] == ["1 kB", "247 kB", "553 MB"]
    assert [words.duration(x) for x in (0.0612, 45.2, 150, 9000)] == ["0.061 s", "45 s", "2 min", "2.5 h"]
