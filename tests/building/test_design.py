import math
import random
import re

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

import cnnviz
from cnnviz.building.costs import costs
from cnnviz.building.design import Design, architecture_of, design_of, place
from cnnviz.building.editor import describe_kinds
from cnnviz.building.export import pytorch_module
from cnnviz.building.presets import FLATTEN, POOL, PRESETS, RELU, conv, dense
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import KINDS, Softmax
from tests.network.cases import KINDS_WITH_ARITHMETIC, random_case

SPEC, CLASSES = InputSpec((3, 32, 32), "photo"), ("a", "b", "c")
PALETTE = {kind: about["start"] for kind, about in describe_kinds().items() if about["start"] is not None}


def as_module(network):
    """The exported code, run, with the network's weights."""
    names = {}
    exec(pytorch_module(network.architecture), names)
    module = names["Net"]()
    module.load_state_dict(dict(network.weights))
    return module.eval()


def random_design(seed):
    rng, layers = random.Random(seed), []
    while len(layers) < 7:
        kind = rng.choice(list(PALETTE))
        varied = {
            key: rng.randint(0 if key == "padding" else 1, 3)
            for key in sorted(PALETTE[kind].keys() & {"size", "stride", "padding", "dilation", "output"})
        }
        if kind in ("conv", "max_pool", "avg_pool") and rng.random() < 0.5:
            varied["padding_after"] = rng.randint(0, 1)
        varied |= {"ceil": rng.random() < 0.5} if "ceil" in PALETTE[kind] else {}
        varied |= {"count_padding": rng.random() < 0.5} if kind == "avg_pool" else {}
        varied |= {"factor": 1.5, "shift": -0.5} if kind == "rescale" else {}
        varied |= {"back": rng.randint(2, 4)} if KINDS[kind].joins else {}
        for setting in describe_kinds()[kind]["settings"]:
            varied |= {setting["key"]: rng.choice(setting["choices"])} if setting["choices"] else {}
        layer = {"kind": kind, **PALETTE[kind], **varied}
        if not place(Design(layers=[*layers, layer]), SPEC.shape, 3)[len(layers)].problem:
            layers.append(layer)
    return Design(layers=[*layers, FLATTEN])


DESIGNS = [preset.design for preset in PRESETS.values()] + [random_design(seed) for seed in range(45)]


def test_these_designs_use_every_kind():
    assert {layer["kind"] for design in DESIGNS for layer in design.layers} == PALETTE.keys()
    assert KINDS.keys() - PALETTE.keys() == {"softmax", "layer_scale", "operation"}


@pytest.mark.parametrize("kind", KINDS_WITH_ARITHMETIC)
def test_every_kinds_source_gives_the_reference_values(kind):
    for seed in range(8):
        network, reference, batch = random_case(kind, seed)
        old = network.architecture
        ended = Architecture(old.input, [*old.layers, Softmax("left out")], task="image")
        module = as_module(Network(ended, network.weights))
        torch.testing.assert_close(module(batch), reference(batch), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("design", DESIGNS)
def test_the_exported_module_gives_the_same_scores_and_costs(design):
    architecture = architecture_of(design, SPEC, CLASSES)
    network = Network.untrained(architecture)
    x = torch.randn(4, *SPEC.shape, generator=torch.Generator().manual_seed(0))
    network.forward(x, training=[layer.name for layer in network.layers])  # gives batch norm statistics
    module = as_module(network)
    with FlopCounterMode(display=False) as counter:
        theirs = module(x)
    torch.testing.assert_close(theirs, network.forward(x)["scores"], atol=2e-3, rtol=1e-3)
    assert sum(weight.numel() for weight in module.parameters()) == architecture.parameters
    assert counter.get_total_flops() == 2 * len(x) * architecture.multiply_adds
    assert "cnnviz" not in pytorch_module(architecture)


def calculate(text):
    text = re.sub(r",| weights| places", "", text).replace("⌊", "int(").replace("⌋", ")")
    text = text.replace("⌈", "math.ceil(").replace("⌉", ")")
    return eval(text.translate(str.maketrans("×÷−", "*/-")), {"math": math})


@pytest.mark.parametrize("design", DESIGNS)
def test_the_arithmetic_on_the_page_holds(design):
    for layer in costs(architecture_of(design, SPEC, CLASSES)).values():
        for result, working in filter(lambda sum: sum.arithmetic, layer):
            left, _, right = working.partition(" = ")
            assert calculate(left) == calculate(right or result)
            assert not right or result.endswith(f"{right}×{right}")


def test_a_receptive_field_is_where_the_gradient_reaches():
    average = {"kind": "avg_pool", "size": 3, "stride": 2}
    layers = [
        conv(2, 4, stride=2),
        average,
        conv(2, 3, dilation=2, padding=2),
        {"kind": "add", "back": 2},
        FLATTEN,
    ]
    network = Network.untrained(architecture_of(Design(layers=layers), InputSpec((1, 80, 80)), CLASSES))
    for name in ("conv1", "pool1", "conv2", "add1"):
        x = torch.zeros(1, 1, 80, 80, requires_grad=True)
        network.forward(x)[name][0, 0, 8, 8].backward()
        rows = x.grad[0, 0].any(1).nonzero()
        side = int(rows.max() - rows.min()) + 1
        assert costs(network.architecture)[name].field.result == f"{side}×{side}"


@pytest.mark.parametrize(
    ("layer", "reason"),
    [
        (conv(4, 40), "40×40 window does not fit in its 28×28 input"),
        (dense(5), "put a flatten layer before it"),
        (conv(0, 3), "filters should be greater than 0"),
        ({"kind": "dropout", "rate": 1}, "rate should be less than 1"),
        ({"kind": "add", "back": 2}, "differ in shape (4×28×28 and 3×32×32)"),
        ({"kind": "add", "back": 9}, "skip connection"),
        ({"kind": "import os"}, "no such kind"),
    ],
)
def test_a_layer_that_cannot_fit_is_marked_and_the_rest_carry_on(layer, reason):
    design = Design(layers=[conv(4, 5), layer, POOL, FLATTEN])
    problems = [problem for _, _, problem in place(design, SPEC.shape, 3)]
    assert reason in problems[1] and problems.count(None) == 5
    with pytest.raises(CnnvizError, match=re.escape(reason)):
        architecture_of(design, SPEC, CLASSES)


@pytest.mark.parametrize(
    ("layers", "reason"),
    [
        ([FLATTEN, dense(10**6)], "“dense1” has 3,073,000,000"),
        ([conv(20_000, 1), RELU, {"kind": "global_pool"}, FLATTEN], "values"),
    ],
)
def test_a_network_too_large_is_refused(layers, reason):
    with pytest.raises(CnnvizError, match=reason):
        architecture_of(Design(layers=layers), SPEC, CLASSES)


def test_a_models_layers_come_back_as_a_design():
    residual = architecture_of(PRESETS["residual"].design, SPEC, CLASSES)
    assert architecture_of(design_of(residual), SPEC, CLASSES).layers == residual.layers
    digits = cnnviz.load("digits").architecture
    assert architecture_of(design_of(digits), digits.input, digits.classes).parameters == digits.parameters


def test_a_u_net_fits_and_its_fields_are_where_the_gradient_reaches():
    layers = [
        *(conv(4, 3, padding=1), {"kind": "avg_pool"}, conv(8, 3, padding=1, groups=2)),
        *({"kind": "transposed_conv", "filters": 4, "size": 2, "stride": 2}, {"kind": "concat", "back": 4}),
        *({"kind": "upsample", "mode": "bilinear"}, FLATTEN),
    ]
    network = Network.untrained(architecture_of(Design(layers=layers), SPEC, CLASSES))
    found = costs(network.architecture)
    assert found["transposed_conv1"].shape == ("4×32×32", "(16 − 1) × 2 + 2 = 32")
    x = torch.zeros(1, *SPEC.shape, requires_grad=True)
    network.forward(x)["transposed_conv1"][0, 2, 16, 16].backward()
    assert int(x.grad[0, 0].any(1).sum()) == 8 and found["transposed_conv1"].field.result == "about 8×8"


@pytest.mark.parametrize("maps", [2, 12])
def test_a_concats_field_is_that_of_all_its_maps(maps):
    layers = [conv(4, 3, padding=1), {"kind": "avg_pool"}, conv(maps, 3, padding=1), {"kind": "upsample"}]
    design = Design(layers=[*layers, {"kind": "concat", "back": 4}, FLATTEN])
    network = Network.untrained(architecture_of(design, SPEC, CLASSES))
    x = torch.zeros(1, *SPEC.shape, requires_grad=True)
    network.forward(x)["concat1"][0, :, 16, 16].sum().backward()
    side = int(x.grad[0, 0].any(1).sum())
    assert costs(network.architecture)["concat1"].field.result == f"about {side}×{side}"
