"""Every view handles every layer kind, without knowing it by name."""

import itertools
import random
import re

import pytest
import torch

from cnnviz import from_torch
from cnnviz.figures.description import describe_layers
from cnnviz.figures.explanation import explanation_of
from cnnviz.figures.preview import first_filters
from cnnviz.figures.ranking import rankers
from cnnviz.interpret.edits import Edit, edited
from cnnviz.interpret.gradcam import cam_layers, usual_layer
from cnnviz.interpret.path import cell_on_path
from cnnviz.network import Architecture, InputSpec, Network, layers
from cnnviz.network.layers import KINDS
from cnnviz.server.scenes import why_not_finite
from tests.harness import ROOT
from tests.network.cases import NAME, corners_and_others, network_of, random_case

ANY_KIND = "|".join(KINDS)
KNOWS_A_KIND = re.compile(
    rf"""\bkind\b[^;]*?[=!]== ["'`]({ANY_KIND})["'`]"""
    rf"""|["'`]({ANY_KIND})["'`][^;]*?(includes\(|has\(|[=!]== )[\w.]*\bkind\b"""
    r"|\bkind\.(startsWith|endsWith|includes|match)\(|(\.test\(|switch \()[\w.]*\bkind\)"
)


@pytest.mark.parametrize(
    "line",
    [
        'layer.kind === "conv"',
        '["add", "concat"].includes(x.kind)',
        "/pool/.test(kind)",
        'kind.endsWith("pool")',
    ],
)
def test_a_comparison_with_a_kinds_name_is_noticed(line):
    assert KNOWS_A_KIND.search(line)


def test_no_script_knows_a_kind_by_name():
    scripts = list((ROOT / "cnnviz/ui/web").rglob("*.js"))
    assert scripts and [x.name for x in scripts if KNOWS_A_KIND.search(x.read_text("utf-8"))] == []


def values_in(x, region):
    """With None for padding."""
    indices = torch.cartesian_prod(*(start + step * torch.arange(count) for start, count, step in region))
    return [
        float(x[tuple(index)]) if all(0 <= i < n for i, n in zip(index, x.shape, strict=True)) else None
        for index in indices.view(-1, x.ndim).tolist()
    ]


def agree(shown, true):
    return len(shown) == len(true) and all(
        y is None or x == pytest.approx(y, rel=1e-5) for x, y in zip(shown, true, strict=True)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_the_numbers_shown_are_those_in_the_cells_that_are_marked(kind):
    for seed in range(6):
        network, reference, batch = random_case(kind, seed)
        trace, expected = network.trace(batch[0]), reference(batch)[0]
        for index in corners_and_others(expected.shape, random.Random(seed)):
            cell = explanation_of(trace, NAME, index)
            assert cell["value"] == pytest.approx(float(expected[index]), abs=1e-4)
            if cell["form"] == "unworked":
                assert cell["reads"] == [] and cell["field"] is None
                continue
            regions = zip(cell["sources"], cell["reads"], strict=True)
            read = [value for name, region in regions for value in values_in(trace[name], region)]
            if cell["form"] == "convolution":
                assert agree([x for channel in cell["channels"] for x in channel["inputs"]], read)
                for channel in cell["channels"] if cell["taps"] else []:
                    assert [channel["whole"][tap] for tap in cell["taps"]] == channel["weights"]
            elif cell["form"] == "dense":
                assert agree([x["input"] for x in cell["terms"]], [read[x["index"]] for x in cell["terms"]])
            elif cell["form"] == "softmax":
                assert agree(cell["scores"], [read[i] for i in cell["classes"]])
            else:
                assert agree(cell["inputs"], read)
            if cell["form"] == "formula" and read:
                named = {name: x for name, x in zip(cell["names"], cell["inputs"], strict=True) if name}
                assert named and named == pytest.approx({name: cell["given"][name] for name in named})


@pytest.mark.parametrize("kind", KINDS)
def test_the_filters_that_are_offered_can_be_switched_off_one_by_one(kind):
    for seed in range(4):
        network, _, batch = random_case(kind, seed)
        *_, layer = describe_layers(network.architecture, dict.fromkeys(network.architecture.shapes, 1), {})
        shown = first_filters(network)
        assert (layer["filterShape"] is not None) == bool(shown and not shown["dense"])
        for unit in range(layer["shape"][0] if layer["filterShape"] else 0):
            expected = network.trace(batch[0]).output.index_fill(0, torch.tensor(unit), 0)
            off = edited(network, [Edit(NAME, unit, off=True)])
            assert torch.allclose(off.trace(batch[0]).output, expected, atol=1e-6)


def test_maps_are_followed_only_through_layers_that_keep_their_order():
    architecture = network_of(
        (1, 8, 8),
        layers.Conv("conv", 4, 3),
        layers.GroupNorm("norm", 2),
        layers.ChannelShuffle("shuffle", 2),
        layers.GlobalPool("pool"),
        layers.Conv("gate", 4, 1),
        layers.Multiply("gated", inputs=("gate", "shuffle")),
    ).architecture
    described = describe_layers(architecture, dict.fromkeys(architecture.shapes, 1), {})
    assert [layer["madeBy"] for layer in described] == ["conv", "conv", None, None, "gate", None]
    assert list(rankers(architecture).values()) == [
        "input",
        "norm",
        "norm",
        "gated",
        "gated",
        "gated",
        "gated",
    ]


def test_a_dense_layers_weights_are_not_folded_into_maps_that_it_reads_part_of():
    network = network_of(
        (2, 3, 3), layers.Flatten("flat"), layers.Slice("half", step=2), layers.Dense("dense", 2)
    )
    assert explanation_of(network.trace(torch.ones(2, 3, 3)), "dense", (0,))["folded"]["source"] is None


def test_grad_cam_takes_maps_that_lie_over_the_picture_and_lead_to_the_scores():
    chain = [
        layers.Conv("conv", 2, 3),
        layers.ReLU("relu"),
        layers.MaxPool("pool", 2),
        layers.Conv("auxiliary", 2, 1),
        layers.Operation(
            "table", "running_sum", (layers.Operand((32,)),), (1, 2, 16), {"axis": 0}, inputs=("pool",)
        ),
        layers.Tanh("tanh"),
        layers.Flatten("flat"),
        layers.Dense("scores", 2),
        layers.Softmax("softmax"),
    ]
    architecture = Architecture(InputSpec((1, 10, 10)), chain, ["a", "b"])
    assert cam_layers(architecture) == ["conv", "relu", "pool"] and usual_layer(architecture) == "relu"


def test_the_thread_through_a_segmentation_starts_off_the_background():
    architecture = Architecture(InputSpec((3, 1, 3)), [layers.Softmax("softmax")], "abc", "segmentation")
    scores = torch.tensor([[[9.0, 9, 0]], [[0, 0, 0]], [[0, 0, 1]]])
    assert cell_on_path(Network.untrained(architecture).trace(scores), "softmax") == (2, 0, 2)


def test_a_branch_that_the_thread_goes_round_is_one_thread_too():
    torch.manual_seed(0)
    branch = [layers.MaxPool("pool", 2), layers.Conv("conv", 2, 3, padding=1), layers.Upsample("up")]
    network = network_of((1, 16, 16), layers.Tanh("skip"), *branch, layers.Concat("c", inputs=("up", "skip")))
    network = network.with_weights({"conv.weight": -torch.rand(2, 1, 3, 3), "conv.bias": torch.zeros(2)})
    trace = network.trace(torch.rand(1, 16, 16))
    cells = {name: cell_on_path(trace, name) for name in trace}
    assert cells["c"] == (2, *cells["skip"][1:]) and cells["skip"] == cells["input"]
    assert trace["up"][cells["up"]] == trace["up"].max()
    for name in ("up", "conv"):
        [(source, region)] = network.architecture.reads(network.architecture.layer(name), cells[name])
        assert cells[source] in itertools.product(*region)


class OverItsMean(torch.nn.Module):
    def forward(self, x):
        return torch.relu(x / x.mean((2, 3), keepdim=True)) * x


@pytest.mark.parametrize(
    ("pixels", "words"),
    [
        ([0, 0], "“Divide” gives NaN"),
        ([1, -1], "“Divide” gives infinity"),
        ([3e38, 0], "“Multiply” gives infinity"),
    ],
)
def test_the_first_layer_that_is_not_finite_is_named(pixels, words):
    network = from_torch(OverItsMean(), torch.ones(1, 1, 1, 2), mean=0, std=1, preparation="photo", crop=1)
    assert why_not_finite(network.trace(torch.ones(1, 1, 2))) is None
    assert words in why_not_finite(network.trace(torch.tensor([[pixels]]).float()))
