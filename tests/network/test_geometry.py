"""What each kind says that it reads is what autograd finds."""

import itertools
import math
import random

import pytest
import torch

from cnnviz.network.geometry import footprint, layouts_of, receptive_field
from cnnviz.network.layers import (
    AdaptivePool,
    Add,
    AvgPool,
    ChannelShuffle,
    Concat,
    Conv,
    Dense,
    Flatten,
    GlobalPool,
    LayerNorm,
    Multiply,
    Operand,
    Operation,
    Pad,
    PixelDense,
    Slice,
    Tanh,
    TransposedConv,
    Upsample,
)
from cnnviz.network.layers.activations import Activation
from cnnviz.network.layers.base import one_cell
from tests.network.cases import KINDS_WITH_ARITHMETIC, NAME, corners_and_others, network_of, random_case


def felt_by(network, box):
    """For each of the last layer's inputs, the cells that a box of its outputs has a slope for."""
    layer, weights = network.layers[-1], network.weights_of(network.layers[-1])
    # At any one input, some of what is read has no slope: a max pool's losers, or a ReLU below zero.
    draws = 1500 if hasattr(layer, "rule") else 150 if isinstance(layer, Activation) else 3
    generator = torch.Generator().manual_seed(0)
    inputs = [
        torch.randn(draws, *shape, generator=generator, requires_grad=True)
        for shape in network.architecture.shapes_into(layer)
    ]
    outputs = layer.forward(inputs, weights, False)[:, *(slice(axis.start, axis.stop) for axis in box)]
    gradients = torch.autograd.grad(outputs, inputs, 1 + torch.rand(outputs.shape, generator=generator))
    least = 1e-5 if layer.kind == "upsample" else 0  # a share of 0 may be rounded to nearly 0
    return [set(map(tuple, (gradient.abs() > least).any(0).nonzero().tolist())) for gradient in gradients]


def on_the_map(region, shape):
    axes = ([i for i in axis if 0 <= i < length] for axis, length in zip(region, shape, strict=True))
    return set(itertools.product(*axes))


def box_round(cells):
    return tuple(range(min(axis), max(axis) + 1) for axis in zip(*cells, strict=True)) or None


@pytest.mark.parametrize("kind", KINDS_WITH_ARITHMETIC)
def test_a_cell_reads_what_it_has_a_slope_for(kind):
    for seed in range(8):
        network, _, _ = random_case(kind, seed)
        architecture, layer = network.architecture, network.layers[-1]
        shapes = architecture.shapes_into(layer)
        for index in corners_and_others(architecture.shapes[NAME], random.Random(seed))[::2]:
            regions, felt = layer.reads(index, shapes), felt_by(network, one_cell(index))
            read = [on_the_map(x, shape) if x else set() for x, shape in zip(regions, shapes, strict=True)]
            if kind == "threshold" or (kind == "softmax" and shapes[0][0] == 1):  # these are flat
                assert (read, felt) == ([{index}], [set()])
            elif kind == "median_pool":  # beside much padding, the middle value is always a 0
                assert felt[0] <= read[0] and (felt == read or len(read[0]) < math.prod(map(len, regions[0])))
            else:
                assert felt == read


@pytest.mark.parametrize("kind", KINDS_WITH_ARITHMETIC)
def test_the_receptive_field_of_a_box_is_what_it_has_a_slope_for(kind):
    """A whole network's fields are found by handing such boxes back from layer to layer."""
    for seed in range(8):
        network, _, _ = random_case(kind, seed)
        architecture, layer, rng = network.architecture, network.layers[-1], random.Random(seed)
        shapes = architecture.shapes_into(layer)
        ends = [sorted(rng.randrange(length) for _ in "ab") for length in architecture.shapes[NAME]]
        box = tuple(range(first, last + 1) for first, last in ends)
        # A dilated window at the edge can stop short of it, so the box may then be a little too large.
        gaps = layer.kind == "conv" and layer.dilation != (1, 1)
        for region, shape, felt in zip(
            layer.box_reads(box, shapes), shapes, felt_by(network, box), strict=True
        ):
            claimed = on_the_map([range(x[0], x[-1] + 1) for x in region], shape) if region else set()
            assert felt <= claimed
            if felt and not gaps and kind != "median_pool":
                assert box_round(claimed) == box_round(felt)


@pytest.mark.parametrize("kind", KINDS_WITH_ARITHMETIC)
def test_a_sweep_agrees_with_the_cells_read(kind):
    for seed in range(12):
        architecture = random_case(kind, seed)[0].architecture
        layer, shape = architecture.layers[-1], architecture.shapes[NAME]
        shapes = architecture.shapes_into(layer)
        if len(shape) == 1 or layer.kind == "pad":  # a reflected border folds back
            continue
        for axis in (0, 1):
            sweep, length = layer.sweep(axis, shapes), shapes[0][1 + axis]
            for i in range(shape[1 + axis]):
                regions = layer.reads((0, i, 0) if axis == 0 else (0, 0, i), shapes)
                if (region := regions[0]) is None:
                    continue
                cells, place = region[1 + axis], sweep.first + i * sweep.stride
                if math.isinf(sweep.span):
                    assert cells == range(length)
                elif sweep.even and kind != "transposed_conv":
                    assert ((cells[0] + cells[-1]) / 2, cells[-1] - cells[0] + 1) == (place, sweep.span)
                else:
                    assert cells[0] - sweep.span - 1 <= place <= cells[-1] + sweep.span + 1


def test_a_whole_networks_receptive_fields_are_the_boxes_that_autograd_finds():
    network = network_of(
        (2, 21, 19),
        Conv("a", 4, (3, 2), stride=(2, 1), padding=1, groups=2),
        AvgPool("b", 2, stride=1),
        Conv("c", 4, 3, padding=1),
        Tanh("d"),
        Add("e", inputs=("b", "d")),
        Conv("wide", 3, 7, padding=(3, 4), padding_after=(5, 4)),
        Conv("branch", 3, 3),
        Concat("joined", inputs=("b", "branch")),
        AdaptivePool("adapted", (7, 11)),
        PixelDense("mixed", 6),
        ChannelShuffle("shuffled", 2),
        Pad("mirrored", 2, mode="reflect"),
        TransposedConv("stamped", 4, 3, 2, 1),
        LayerNorm("norm", eps=0.1),
        Slice("cropped", 3, 15, 2, "rows"),
        Upsample("blended", 2, "bilinear"),
        GlobalPool("squeezed"),
        Multiply("gated", inputs=("blended", "squeezed")),
        Conv("f", 2, 2, dilation=3),
        Flatten("g"),
        Dense("h", 2),
    )
    x = torch.rand(1, 2, 21, 19, generator=torch.Generator().manual_seed(0)).requires_grad_()
    for name, output in network.forward(x).items():
        for index in corners_and_others(output.shape[1:], random.Random(0)):
            felt = torch.autograd.grad(output[0][index], x, retain_graph=True)[0][0].nonzero()
            assert receptive_field(network.architecture, name, index) == box_round(felt.tolist())


def test_a_cell_that_sees_only_padding_has_no_receptive_field():
    architecture = network_of((1, 4, 4), Conv("c", 1, 1, padding=1)).architecture
    assert receptive_field(architecture, "c", (0, 0, 0)) is None


def test_no_field_is_claimed_through_an_operation_unless_it_works_cell_by_cell():
    operand = Operand((1, 4, 4))
    architecture = network_of(
        (1, 4, 4),
        Operation("each", "sine", (operand,), (1, 4, 4)),
        Operation("along", "running_sum", (operand,), (1, 4, 4), {"axis": 2}),
    ).architecture
    assert receptive_field(architecture, "each", (0, 1, 2)) == one_cell((0, 1, 2))
    assert receptive_field(architecture, "along", (0, 1, 2)) is None
    assert math.isinf(layouts_of(architecture)["along"].rows.span)


def test_where_maps_lie_on_the_input():
    padded = network_of((1, 10, 10), Pad("p", (1, 2), padding_after=0), AdaptivePool("a", (4, 5)))
    for name in "pa":
        assert footprint(padded.architecture, name) == pytest.approx((-1, -2, 11, 12))
    u_net = network_of(
        (1, 16, 16),
        AvgPool("down", 4),
        TransposedConv("stamped", 1, 4, 2, 1),
        Upsample("up", 2, "bilinear"),
        GlobalPool("gate"),
        Multiply("gated", inputs=("gate", "up")),
        Slice("cropped", 2, 12, axis="columns"),
    )
    for name in ("stamped", "up", "gated"):
        assert footprint(u_net.architecture, name) == pytest.approx((0, 0, 16, 16))
    assert footprint(u_net.architecture, "cropped") == pytest.approx((0, 2, 16, 10))
