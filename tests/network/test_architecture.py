import pytest
import torch

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import (
    Add,
    Conv,
    Dense,
    Flatten,
    GlobalPool,
    LocalContrastNorm,
    MaxPool,
    ReLU,
    Softmax,
)
from tests.network.cases import network_of


@pytest.mark.parametrize(
    ("layers", "reason"),
    [
        ([Conv("x", 1, 9)], "9×9 window does not fit in its 8×8 input"),
        ([Conv("x", 1, 5, dilation=2)], "9×9 window does not fit"),
        ([Conv("x", 4, 3, groups=2)], "do not divide into 2 groups"),
        ([Dense("x", 4)], "put a flatten layer before it"),
        ([Flatten("f"), MaxPool("x")], "needs feature maps"),
        ([MaxPool("x", 2, padding=2)], "more than half its window"),
        ([LocalContrastNorm("x", 4)], "must be odd"),
        ([ReLU("x"), ReLU("x")], "already taken"),
        ([ReLU("x", inputs=("later",)), ReLU("later")], "does not come before it"),
        ([Add("x")], "two inputs or more"),
        ([MaxPool("p"), Add("x", inputs=("input", "p"))], "differ in shape"),
    ],
)
def test_a_layer_that_cannot_fit_says_why(layers, reason):
    with pytest.raises(CnnvizError, match=f"“x”.*{reason}"):
        network_of((3, 8, 8), *layers)


def test_a_classifier_ends_in_one_probability_a_class():
    with pytest.raises(CnnvizError, match="softmax or sigmoids for its 2 class names"):
        Architecture(InputSpec((1, 2, 2)), [Flatten("f"), Softmax("s")], ["cat", "dog"])


def test_a_huge_network_is_refused_before_memory_is_taken():
    with pytest.raises(CnnvizError, match="limit"):
        network_of((3, 100_000, 100_000), ReLU("r"))


def test_only_a_fully_convolutional_network_takes_other_sizes():
    flexible = network_of((1, 8, 8), Conv("c", 2, 3), GlobalPool("g"), Flatten("f"), Dense("d", 3))
    trace = flexible.trace(torch.ones(1, 12, 20))
    assert trace["c"].shape == trace.architecture.shapes["c"] == (2, 10, 18)
    fixed = network_of((1, 8, 8), Flatten("f"), Dense("d", 3))
    for wrong in [(1, 9, 9), (8, 8), (1, 1, 8, 8), (3, 8, 8)]:
        with pytest.raises(CnnvizError, match="takes a 1×8×8 input"):
            fixed.trace(torch.ones(wrong))


def test_an_edit_makes_a_copy():
    network = network_of((1, 4, 4), Conv("c", 1, 3))
    edited = network.with_weights({"c.weight": torch.zeros(1, 1, 3, 3)})
    assert network.weights["c.weight"].all() and not edited.weights["c.weight"].any()
    with pytest.raises(TypeError):
        network.weights["c.bias"] = torch.zeros(1)


def test_a_trace_keeps_its_own_input():
    x = torch.ones(1, 4, 4)
    trace = network_of((1, 4, 4), ReLU("r")).trace(x)
    x.zero_()
    assert trace["input"].all()
