"""Tiny networks with typed-in weights, which get the answers that a person gets by hand.

Binary numbers cannot hold 0.3, so to a computer 0.3 + 0.6 − 0.9 is not quite 0, and a threshold can fire on
it. These networks run the usual layers in 64 bits, and round that error out of every sum.
"""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from cnnviz.lessons.kit.caching import cached
from cnnviz.network import INPUT, Architecture, InputSpec, Trace
from cnnviz.network.explanation import Index, WeightedSum
from cnnviz.network.layers import Add, AvgPool, Conv, Dense, Layer, MedianPool, TransposedConv, Upsample

SUMS = (Conv, Dense, AvgPool, MedianPool, Add, TransposedConv, Upsample)
TRUE_DIGITS = 14  # of the 16 that 64 bits hold


def tensor(values: Any) -> Tensor:
    return torch.as_tensor(values, dtype=torch.float64)


def true_decimals(size: Tensor) -> Tensor:
    """How many decimals of a sum can be trusted, if its terms without their signs add up to `size`."""
    return (TRUE_DIGITS - 1 - size.detach().log10().floor()).clamp(0, 22)


def cleaned(total: Tensor, size: Tensor) -> Tensor:
    """A sum without its binary error. Gradients pass through unchanged."""
    scale = 10 ** true_decimals(size)
    return total + ((total * scale).round() / scale - total).detach()


@dataclass(frozen=True)
class TinyNetwork:
    architecture: Architecture
    weights: Mapping[str, Tensor]

    def weights_of(self, layer: Layer) -> dict[str, Tensor]:
        names = layer.weight_shapes(self.architecture.shape_into(layer))
        return {name: self.weights[f"{layer.name}.{name}"] for name in names}

    def forward(self, batch: Any, training: Container[str] = ()) -> dict[str, Tensor]:
        outputs = {INPUT: tensor(batch)}
        for layer in self.architecture.layers:
            inputs, weights = [outputs[name] for name in layer.inputs], self.weights_of(layer)
            y = layer.forward(inputs, weights, layer.name in training)
            if isinstance(layer, SUMS):
                unsigned = {name: weight.abs() for name, weight in weights.items()}
                y = cleaned(y, layer.forward([x.abs() for x in inputs], unsigned, False))
            outputs[layer.name] = y
        return outputs

    def trace(self, values: Any) -> Trace:
        outputs = self.forward(tensor(values).reshape(1, *self.architecture.input.shape))
        return Trace(self.architecture, self.weights_of, {name: y[0] for name, y in outputs.items()})


def tiny(
    shape: tuple[int, ...], layers: Sequence[Layer], weights: Mapping[str, Any] | None = None
) -> TinyNetwork:
    """Each weight may come in any shape that holds the right numbers in order."""
    channels, height, width = (1, 1, *shape)[-3:]
    architecture = Architecture(InputSpec((channels, height, width)), layers, task="image")
    given = weights or {}
    return TinyNetwork(
        architecture,
        {key: tensor(given[key]).reshape(size) for key, size in architecture.weight_shapes.items()},
    )


@cached
def run(values: Any, layers: Sequence[Layer], weights: Mapping[str, Any] | None = None) -> Trace:
    """The trace of a tiny network on a vector, a matrix or a stack of maps."""
    x = tensor(values)
    return tiny(tuple(x.shape), layers, weights).trace(x)


def products_in(trace: Trace, layer: str, index: Index) -> Tensor:
    """Each input times its weight, for one cell of a convolution."""
    explanation = trace.explain(layer, index)
    assert isinstance(explanation, WeightedSum)
    return explanation.products


def partial_sums(products: Tensor) -> Tensor:
    """One for each channel."""
    return cleaned(products.sum((1, 2)), products.abs().sum((1, 2)))
