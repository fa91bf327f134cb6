"""Putting together a norm that an exporter wrote as several steps.

Before opset 17 a layer norm is nine steps, and a group norm has its scale and shift as two more. The last of
them makes the whole layer, and the others are left unread.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from cnnviz.importers import numbering
from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import UNNAMED, Value
from cnnviz.importers.onnx.tensors import numbers
from cnnviz.network.layers import LayerNorm
from cnnviz.network.layers.normalization import OwnStatistics


class Step(NamedTuple):
    kind: str
    terms: list[Any]
    settings: dict[str, Any]


class Norms:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.steps: dict[Value, Step] = {}  # the one that made each value

    def completed_by(self, step: Step) -> Value | None:
        match step.kind, *step.terms:
            case "Div", Value() as centred, Value() as deviation:
                return self._layer_norm(centred, deviation)
            case ("Mul" | "Add", Value() as x, Tensor() as c) | ("Mul" | "Add", Tensor() as c, Value() as x):
                return self._with_weight(x, "weight" if step.kind == "Mul" else "bias", c)
        return None

    def _mean_in(self, mean: Value) -> tuple[Value, list[int]] | None:
        """What it is the mean of, and along which axes."""
        match self.steps.get(mean):
            case Step("ReduceMean", [x, *axes], settings) if settings.get("keepdims", 1):
                given = numbers(axes[0] if axes else settings.get("axes"))
                return x, sorted(axis % x.cells.ndim for axis in given)
        return None

    def _centred_in(self, centred: Value) -> tuple[Value, list[int]] | None:
        """x and the axes, if it is x − mean(x)."""
        match self.steps.get(centred):
            case Step("Sub", [x, Value() as mean]) if (found := self._mean_in(mean)) and found[0] is x:
                return found
        return None

    def _variance_in(self, variance: Value) -> tuple[Value, list[int]] | None:
        """x and the axes, if it is mean((x − mean(x))²)."""
        if not (mean := self._mean_in(variance)):
            return None
        match self.steps.get(mean[0]):
            case Step("Pow", [Value() as centred, Tensor() as power]) if (power == 2).all():
                found = self._centred_in(centred)
            case Step("Mul", [Value() as centred, other]) if other is centred:
                found = self._centred_in(centred)
            case _:
                return None
        return found if found and found[1] == mean[1] else None

    def _layer_norm(self, centred: Value, deviation: Value) -> Value | None:
        root, found = self.steps.get(deviation), self._centred_in(centred)
        if not (found and root and root.kind == "Sqrt"):
            return None
        x, axes = found
        match self.steps.get(root.terms[0]):
            case Step("Add", [Value() as variance, Tensor() as eps]) if eps.numel() == 1 and eps > 0:
                if self._variance_in(variance) != found:
                    return None
                rounded = float(f"{float(eps):.7g}")
                if len(axes) == 1:
                    return self.graph.on_channels(
                        LayerNorm(UNNAMED, eps=rounded, affine=False), x, axes[0], {}
                    )
                if axes == list(range(1, x.cells.ndim)):
                    return self.graph.layer_norm(x, len(axes), None, None, rounded)
        return None

    def _with_weight(self, x: Value, part: str, constant: Tensor) -> Value | None:
        """The constant as the γ of a norm that has none, or as the β of one that has none."""
        node, layer = x.node, x.node.layer
        if not isinstance(layer, OwnStatistics) or constant.numel() == 1:
            return None
        is_taken = layer.affine and (part == "weight" or node.weights["bias"].any())
        if is_taken or torch.broadcast_shapes(x.cells.shape, constant.shape) != x.cells.shape:
            return None
        layer, spread = replace(layer, affine=True), self.graph.spread(x, constant.float())
        weights = layer.initial_weights(node.shape, torch.Generator()) | dict(node.weights)
        if weights[part].shape != spread.shape:  # it has one for each map
            if (by_map := numbering.squeezed(spread)).numel() != len(by_map):
                return None
            spread = by_map.flatten().expand(node.shape[0]).clone()
        merged = self.graph.node(layer, node.inputs, weights | {part: spread})
        return Value(replace(merged, name=node.name or merged.name), x.cells)
