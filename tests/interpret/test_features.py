import pytest
import torch
import torch.nn.functional as F

import cnnviz
from cnnviz.datasets import mnist
from cnnviz.interpret.ideal_input import ideal_input
from cnnviz.interpret.top_patches import top_patches
from cnnviz.work import finish


@pytest.fixture(scope="module")
def digits():
    return cnnviz.load("digits", "cpu")


def test_top_patches_are_the_strongest_and_give_their_value(digits):
    kernel, bias = digits.weights["conv1.weight"][3:4], digits.weights["conv1.bias"][3:4]
    peaks = F.conv2d(mnist.load("test")[0][:, None] / 255, kernel, bias).flatten(1).amax(1)
    patches = finish(top_patches(digits, "conv1", 3))
    assert [patch.value for patch in patches] == pytest.approx(peaks.topk(9).values.tolist(), abs=1e-4)
    for value, x, (_, rows, columns) in patches:
        window = x[:, rows.start : rows.stop, columns.start : columns.stop]
        assert float((window * kernel).sum() + bias) == pytest.approx(value, abs=1e-4)


def test_a_first_filters_ideal_input_is_ink_on_its_positive_weights(digits):
    best = digits.weights["conv1.weight"][3].relu().sum() + digits.weights["conv1.bias"][3]
    assert finish(ideal_input(digits, "conv1", 3)).value == pytest.approx(float(best), abs=1e-3)


def test_a_deep_filters_ideal_input_rivals_the_best_real_digit(digits):
    ideal = finish(ideal_input(digits, "conv2", 5))
    assert ideal.value == pytest.approx(float(digits.trace(ideal.x)["conv2"][5, 4, 4]), abs=1e-4)
    assert ideal.value > 0.8 * finish(top_patches(digits, "conv2", 5))[0].value
    assert torch.equal(ideal.x, ideal.x.clamp(0, 1))
