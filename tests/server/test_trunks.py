"""Colour scales that are shared between models are those that each would have by itself."""

import pytest
import torch

import cnnviz
from cnnviz.figures.scales import activation_limits
from cnnviz.server import trunks


@pytest.mark.parametrize(("changed", "brightness"), [("scores.weight", 1), ("conv1.weight", 1), (None, 3)])
def test_a_model_gets_its_own_limits_after_one_like_it(changed, brightness):
    network = cnnviz.load("objects", "cpu")
    x = torch.rand(network.architecture.input.shape, generator=torch.Generator().manual_seed(0))
    first = trunks.limits_of(network, [x])
    other = network.with_weights({changed: 3 * network.weights[changed]} if changed else {})
    assert trunks.limits_of(other, [brightness * x]) == activation_limits(other, [brightness * x]) != first
