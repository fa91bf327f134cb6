"""PyTorch's functions that work on each cell alone: activations, dropout and plain arithmetic."""

import math
from collections.abc import Sequence
from typing import Any

from torch import Tensor

from cnnviz.importers import arithmetic
from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import UNNAMED, Unsupported, Value
from cnnviz.network import layers as kinds


class CellCalls:
    """A method for each one that has settings of its own. The parameters have PyTorch's names."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def dropout(self, input: Value, p: float = 0.5, *_: Any, **__: Any) -> Value:
        return self.graph.on_cells(kinds.Dropout(UNNAMED, p), input)

    dropout1d = dropout2d = alpha_dropout = dropout

    def leaky_relu(self, input: Value, negative_slope: float = 0.01, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.LeakyReLU(UNNAMED, negative_slope), input)

    def relu6(self, input: Value, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.ReLU6(UNNAMED), input)

    def elu(self, input: Value, alpha: float = 1.0, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.ELU(UNNAMED, alpha), input)

    def gelu(self, input: Value, approximate: Any = "none") -> Value:
        return self.graph.on_cells(kinds.GELU(UNNAMED, approximate), input)

    def silu(self, input: Value, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.SiLU(UNNAMED), input)

    def mish(self, input: Value, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.Mish(UNNAMED), input)

    def hardswish(self, input: Value, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.Hardswish(UNNAMED), input)

    def hardsigmoid(self, input: Value, inplace: bool = False) -> Value:
        return self.graph.on_cells(kinds.Hardsigmoid(UNNAMED), input)

    def prelu(self, input: Value, weight: Tensor) -> Value:
        return self.graph.prelu(input, weight)

    def softplus(self, input: Value, beta: float = 1.0, threshold: float = 20.0) -> Value:
        def scaled(x: Value, factor: float) -> Value:
            return x if factor == 1 else arithmetic.apply(self.graph, "mul", [x, factor])

        return scaled(arithmetic.apply(self.graph, "softplus", [scaled(input, beta)]), 1 / beta)

    def hardtanh(
        self, input: Value, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False
    ) -> Value:
        return self.clamp(input, min_val, max_val)

    def clamp(self, input: Value, min: Any = None, max: Any = None) -> Value:
        for name, limit in (("maximum", min), ("minimum", max)):
            if limit is not None and limit not in (math.inf, -math.inf):
                input = arithmetic.apply(self.graph, name, [input, limit])
        return input

    clip = clamp_min = clamp

    def clamp_max(self, input: Value, max: Any) -> Value:
        return self.clamp(input, None, max)


def cell_by_cell(graph: Graph, name: str, args: Sequence[Any], kwargs: dict[str, Any]) -> Value | None:
    """None if the call is not plain arithmetic."""
    if name in ("rsub", "rdiv", "rpow"):
        name, args = name[1:], args[::-1]
    if name in ("max", "min") and len(args) == 2 and not isinstance(args[1], int):
        name += "imum"
    if name not in arithmetic.FUNCTIONS or name == "softplus":
        return None
    operands = ("input", "other", "exponent")
    if unknown := {key for key, x in kwargs.items() if x is not None} - {*operands, "inplace", "alpha"}:
        raise Unsupported(f"with {min(unknown)}=")
    terms = [*args, *(kwargs[key] for key in operands if key in kwargs)]
    if (alpha := kwargs.get("alpha", 1)) != 1:
        other = terms[1]
        terms[1] = (
            arithmetic.apply(graph, "mul", [other, alpha]) if isinstance(other, Value) else other * alpha
        )
    return arithmetic.apply(graph, name, terms)
