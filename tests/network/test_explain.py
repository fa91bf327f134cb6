"""The terms of an explanation, recombined here, give what PyTorch gives."""

import math
import random
import re
import statistics

import pytest
import torch
import torch.nn.functional as F

from cnnviz.errors import CnnvizError
from cnnviz.interpret.path import cell_on_path
from cnnviz.network.explanation import Curve, Formula, Pooled, Share, WeightedSum
from cnnviz.network.layers import (
    KINDS,
    AdaptivePool,
    Concat,
    Conv,
    Flatten,
    MaxPool,
    Pad,
    Softmax,
    Tanh,
    TransposedConv,
    Upsample,
)
from cnnviz.network.layers.activations import Activation
from tests.network.cases import KINDS_WITH_ARITHMETIC, NAME, corners_and_others, network_of, random_case

AS_PYTHON = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "√": "sqrt", "π": "pi"})


def evaluate(formula, values):
    """The formula exactly as a student reads it."""
    text = re.sub(r"\{(.+?)\}", lambda name: f"({values[name[1]]!r})", formula).translate(AS_PYTHON)
    functions = {name: getattr(math, name) for name in ("sqrt", "exp", "tanh", "erf", "pi")}
    return eval(text, functions | {"ln": math.log})


def recombine(explanation, index):
    match explanation:
        case WeightedSum():
            assert explanation.inputs.shape == explanation.weights.shape
            return float((explanation.inputs * explanation.weights).sum()) + explanation.bias
        case Pooled():
            window = explanation.inputs.flatten().tolist()
            assert [window[i] for i in explanation.order] == sorted(window)
            return statistics.mean(window[i] for i in explanation.chosen)
        case Share():
            assert torch.allclose(
                explanation.exponentials.float(), (explanation.inputs - explanation.shift).exp()
            )
            return float(explanation.exponentials[index[0]] / explanation.exponentials.sum())
        case Formula():
            values = dict(explanation.given)
            for line in explanation.lines:
                values[line.name] = evaluate(line.formula, values)
                assert line.value == pytest.approx(values[line.name], abs=1e-4)
            return values["output"]


@pytest.mark.parametrize("kind", KINDS_WITH_ARITHMETIC)
def test_terms_recombine_to_the_reference_value(kind):
    for seed in range(25):
        network, reference, batch = random_case(kind, seed)
        trace, expected = network.trace(batch[0]), reference(batch)[0]
        for index in corners_and_others(expected.shape, random.Random(seed)):
            explanation = trace.explain(NAME, index)
            assert explanation.value == pytest.approx(float(expected[index]), abs=1e-4)
            assert recombine(explanation, index) == pytest.approx(float(expected[index]), abs=1e-4)
            assert f"{explanation.value + 0:.4g}" in repr(explanation) and "tensor" not in repr(explanation)


ACTIVATIONS = [kind for kind, layer in KINDS.items() if issubclass(layer, Activation)]


@pytest.mark.parametrize("kind", ACTIVATIONS)
def test_an_activations_curve_is_its_formula(kind):
    network, _, batch = random_case(kind, 0)
    curve = network.trace(batch[0] * 0 + 11).explain(NAME, (0, 0, 0))
    assert isinstance(curve, Curve)
    assert curve.xs[0] <= 11 <= curve.xs[-1]
    at_each_x = (network.trace(batch[0] * 0 + x).explain(NAME, (0, 0, 0)) for x in curve.xs[::4])
    expected = [recombine(explanation, None) for explanation in at_each_x]
    assert curve.ys[::4].tolist() == pytest.approx(expected, abs=2e-6, rel=1e-6)


def test_a_transposed_convolution_says_which_part_of_the_kernel_each_input_meets():
    kernel = torch.arange(9.0).view(1, 1, 3, 3)
    network = network_of((1, 2, 2), TransposedConv("t", 1, 3, 2, bias=False), weights={"t.weight": kernel})
    overlap = network.trace(torch.tensor([[[1.0, 2], [3, 4]]])).explain("t", (0, 2, 2))
    assert (overlap.kernel_rows, overlap.kernel_columns) == ([2, 0], [2, 0])
    assert (overlap.weights.tolist(), overlap.value) == ([[[8, 6], [2, 0]]], 1 * 8 + 2 * 6 + 3 * 2)


def test_padding_never_wins_a_max_pool():
    pooled = (
        network_of((1, 3, 3), MaxPool("p", 3, padding=1)).trace(-torch.ones(1, 3, 3)).explain("p", (0, 0, 0))
    )
    assert (pooled.value, pooled.chosen) == (-1, [4])


@pytest.mark.parametrize("scores", [[2, 1, 0.1], [900, -900, 899], [-2000, -2001, -2002]])
def test_softmax_and_cross_entropy_stay_finite(scores):
    x = torch.tensor([[scores]]).float()
    share = network_of((1, 1, 3), Flatten("f"), Softmax("s")).trace(x).explain("s", (0,))
    assert recombine(share, (0,)) == pytest.approx(float(x[0, 0].softmax(0)[0]))
    assert share.cross_entropy(1) == pytest.approx(float(F.cross_entropy(x[0], torch.tensor([1]))))


@pytest.mark.parametrize(("name", "index"), [("c", (0, 0)), ("c", (0, 0, 2)), ("c", (-1, 0, 0)), ("x", (0,))])
def test_a_cell_that_does_not_exist_is_named(name, index):
    with pytest.raises(CnnvizError, match=f"“{name}”"):
        network_of((1, 4, 4), Conv("c", 1, 3)).trace(torch.ones(1, 4, 4)).explain(name, index)


def test_changing_an_explanation_leaves_the_network_alone():
    network = network_of((1, 4, 4), Conv("c", 1, 3))
    network.trace(torch.ones(1, 4, 4)).explain("c", (0, 0, 0)).weights.zero_()
    assert network.weights["c.weight"].all()


def test_the_strongest_path_follows_a_value_through_a_concatenation_and_a_pad():
    network = network_of(
        (2, 4, 4), Pad("p", (1, 2)), Tanh("t"), Concat("c", inputs=("t", "p")), AdaptivePool("a", 2, "max")
    )
    x = torch.zeros(2, 4, 4)
    x[1, 2, 3], x[0, 0, 0] = 5, 4
    cells = [cell_on_path(network.trace(x), name) for name in ("c", "p", "input")]
    assert cells == [(3, 3, 5), (1, 3, 5), (1, 2, 3)]


@pytest.mark.parametrize("kind", KINDS)
def test_the_strongest_path_reaches_a_pixel_through_any_kind(kind):
    for seed in range(10):
        network, _, batch = random_case(kind, seed)
        network.architecture.check_cell("input", cell_on_path(network.trace(batch[0]), "input"))


def test_bilinear_upsampling_by_hand():
    trace = network_of((1, 2, 2), Upsample("u", 2, "bilinear")).trace(torch.tensor([[[0.0, 4], [8, 12]]]))
    assert repr(trace.explain("u", (0, 1, 1))).splitlines() == [
        "top = a × (1 − across) + b × across ≈ 0 × (1 − 0.25) + 4 × 0.25 ≈ 1",
        "bottom = c × (1 − across) + d × across ≈ 8 × (1 − 0.25) + 12 × 0.25 ≈ 9",
        "output = top × (1 − down) + bottom × down ≈ 1 × (1 − 0.25) + 9 × 0.25 ≈ 3",
    ]
