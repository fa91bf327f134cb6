"""A network under construction, which the PyTorch and ONNX readers both build.

A reshape or a transpose makes no layer. It is done to a tensor of cell numbers instead, so we always know
where each of a layer's cells has gone. That is how a channels-last model becomes an ordinary one.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers.limits import Budget, Limits
from cnnviz.network import layers as kinds
from cnnviz.network.explanation import Shape
from cnnviz.network.layers import Layer
from cnnviz.network.layers.base import shape_text

UNNAMED = "?"  # layers are named last, when it is known which of them the output needs


class Unsupported(CnnvizError):
    """Its text continues the sentence "cnnviz cannot show conv2d …"."""


@dataclass(frozen=True, eq=False)
class Node:
    order: int
    shape: Shape
    layer: Layer | None = None  # the input has none
    inputs: tuple["Node", ...] = ()
    weights: Mapping[str, Tensor] = field(default_factory=dict)
    name: str | None = None  # the original's


@dataclass(frozen=True, eq=False)
class Value:
    """One of the original's tensors, for a batch of one."""

    node: Node
    cells: Tensor  # shaped like the tensor: which of the node's cells is in each place
    logged: bool = False  # it is the logarithm of the node's softmax
    recipe: tuple[Callable[..., Tensor], Sequence[Any]] | None = None  # if it was made cell by cell

    @property
    def in_order(self) -> bool:
        return torch.equal(self.cells.flatten(), numbered(self.node.shape).flatten())


def numbered(shape: Shape) -> Tensor:
    return torch.arange(math.prod(shape), dtype=torch.int32).view(1, *shape)


class Graph:
    """Nothing here changes a node. A layer that is merged into another is just left unread."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.name: str | None = None  # for the next layer
        self._values = Budget(3 * limits.values, "values in its steps")
        self._work = Budget(2 * limits.multiply_adds, "multiplications in its steps")
        self._weights = Budget(2 * limits.weights, "weights in its steps")
        self._count = 0
        self._flattened: dict[Node, Node] = {}

    def start(self, shape: Shape) -> Value:
        """From one example's shape: C×H×W, H×W×C, H×W, or a square picture as one row."""
        last = len(shape) == 3 and shape[2] <= 4 < shape[0]
        picture = (shape[2], *shape[:2]) if last else (1, *shape) if len(shape) == 2 else shape
        if len(shape) == 1:
            squares = ((channels, *[math.isqrt(shape[0] // channels)] * 2) for channels in (1, 3))
            picture = next((each for each in squares if math.prod(each) == shape[0]), shape)
        if len(picture) != 3 or min(picture) < 1:
            raise CnnvizError(
                f"cnnviz shows networks that take a picture, and {shape_text(shape)} is not one."
            )
        self._values.spend(math.prod(picture))
        cells = numbered(picture)
        return Value(Node(0, picture), cells.permute(0, 2, 3, 1) if last else cells.view(1, *shape))

    def _node(
        self, layer: Layer, inputs: Sequence[Node], weights: Mapping[str, Tensor] | None = None
    ) -> Node:
        try:
            shape = layer.fit([node.shape for node in inputs])
        except CnnvizError as error:
            raise Unsupported(f"because {error}") from None
        weights = weights or {}
        for key, needed in layer.weight_shapes(inputs[0].shape).items():
            if weights[key].shape != needed:
                found = shape_text(weights[key].shape)
                raise Unsupported(f"because its {key} is {found}, where its input needs {shape_text(needed)}")
            self._weights.spend(math.prod(needed))
            self._work.spend(math.prod((*needed, *shape[1:])) if key == "weight" else 0)
        self.limits.check_scratch(layer, [node.shape for node in inputs])
        self._values.spend(math.prod(shape))
        self._count += 1
        return Node(self._count, shape, layer, tuple(inputs), weights, self.name)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        self._values.spend(0 if x.cells.is_contiguous() else x.cells.numel())
        return Value(x.node, x.cells.reshape(*shape), x.logged)

    def permute(self, x: Value, axes: Sequence[int]) -> Value:
        return Value(x.node, x.cells.permute(*axes), x.logged)

    def _settled(self, x: Value, flat: bool = False) -> Value:
        """With a flatten layer, if maps are now used as a vector."""
        if x.logged:
            raise Unsupported("after a log-softmax, which must come last")
        if len(x.node.shape) == 1 or not (flat or x.cells.ndim <= 2):
            return x
        if x.node not in self._flattened:
            self._flattened[x.node] = replace(self._node(kinds.Flatten(UNNAMED), [x.node]), name=None)
        return Value(self._flattened[x.node], x.cells)

    def on_cells(self, layer: Layer, x: Value) -> Value:
        x = self._settled(x)
        return Value(self._node(layer, [x.node]), x.cells)

    def on_maps(self, layer: Layer, x: Value, weights: Mapping[str, Tensor] | None = None) -> Value:
        if x.cells.shape != (1, *x.node.shape) or x.logged or not x.in_order:
            raise Unsupported(f"on {shape_text(x.node.shape)} values that were rearranged")
        node = self._node(layer, [x.node], weights)
        return Value(node, numbered(node.shape))

    def conv(self, x: Value, weight: Tensor, bias: Tensor | None, **settings: Any) -> Value:
        if weight.ndim != 4:
            raise Unsupported("unless it is two-dimensional")
        size = (weight.shape[2], weight.shape[3])
        layer = kinds.Conv(UNNAMED, len(weight), size, bias=bias is not None, **settings)
        return self.on_maps(layer, x, _weight_and_bias(weight, bias))

    def dense(self, x: Value, weight: Tensor, bias: Tensor | None) -> Value:
        if x.cells.numel() != x.cells.shape[-1] or weight.ndim != 2:
            raise Unsupported("on anything but a flattened input")
        x = self._settled(x, flat=True)
        layer = kinds.Dense(UNNAMED, len(weight), bias=bias is not None)
        node = self._node(layer, [x.node], _weight_and_bias(weight, bias))
        if not x.in_order:
            node = replace(node, weights=_weight_and_bias(weight[:, x.cells.flatten().argsort()], bias))
        return Value(node, numbered(node.shape).view(*x.cells.shape[:-1], -1))

    def _spread(self, x: Value, constant: Tensor) -> Tensor:
        """A constant that is broadcast over the tensor, as one number for each of the node's cells."""
        if (
            constant.ndim > x.cells.ndim
            or torch.broadcast_shapes(constant.shape, x.cells.shape) != x.cells.shape
        ):
            raise Unsupported(f"with a constant of shape {shape_text(constant.shape)}")
        spread = torch.empty(x.node.shape)
        spread.view(-1)[x.cells.flatten()] = constant.float().expand(x.cells.shape).flatten()
        return spread

    def _by_map(self, x: Value, constant: Tensor) -> Tensor:
        if not _is_by_map(spread := self._spread(x, constant)):
            raise Unsupported("with a constant that differs from place to place in a map")
        return _first_of_each_map(spread)

    def batch_norm(self, x: Value, weights: Mapping[str, Tensor], eps: float) -> Value:
        x = self._settled(x)
        along_channels = (-1, *[1] * (x.cells.ndim - 2))
        ours = {key: self._by_map(x, tensor.view(along_channels)) for key, tensor in weights.items()}
        return Value(self._node(kinds.BatchNorm(UNNAMED, eps), [x.node], ours), x.cells)

    def rescale(self, x: Value, factor: Tensor, shift: Tensor) -> Value:
        if x.logged or (x.node.layer and factor.numel() + shift.numel() > 2):
            x = self._settled(x)
        node, factor, shift = x.node, self._spread(x, factor), self._spread(x, shift)
        if isinstance(node.layer, kinds.Rescale) and node.layer.by_cell:  # as in (x − mean picture) ÷ std
            factor, shift = node.weights["factors"] * factor, node.weights["shifts"] * factor + shift
            node = node.inputs[0]
        if not (_is_by_map(factor) and _is_by_map(shift)):
            layer = kinds.Rescale(UNNAMED, by_cell=True)
            return Value(self._node(layer, [node], {"factors": factor, "shifts": shift}), x.cells)
        factor, shift = _first_of_each_map(factor), _first_of_each_map(shift)
        if isinstance(node.layer, kinds.Conv | kinds.Dense) and not node.layer.bias and (factor == 1).all():
            weights = {**node.weights, "bias": shift}
            merged = self._node(replace(node.layer, bias=True), node.inputs, weights)
            return Value(replace(merged, name=node.name), x.cells)
        if isinstance(node.layer, kinds.Rescale) and not node.layer.by_cell:  # as in (x − mean) ÷ std
            shift = torch.tensor(node.layer.shift) * factor + shift
            factor, node = torch.tensor(node.layer.factor) * factor, node.inputs[0]
        factors, shifts = (
            float(each[0]) if len(each.unique()) == 1 else tuple(each.tolist()) for each in (factor, shift)
        )
        return Value(self._node(kinds.Rescale(UNNAMED, factors, shifts), [node]), x.cells)

    def add(self, terms: Sequence[Value]) -> Value:
        terms = [self._settled(x) for x in terms]
        node = self._node(kinds.Add(UNNAMED), [x.node for x in terms])
        if not all(torch.equal(x.cells, terms[0].cells) for x in terms):
            raise Unsupported("on inputs that are arranged differently")
        return Value(node, terms[0].cells)

    def concat(self, parts: Sequence[Value], axis: int) -> Value:
        if len(parts) == 1:
            return parts[0]
        parts = [self._settled(x) for x in parts]
        for x in parts:
            first_map = x.cells.select(axis, 0) < math.prod(x.node.shape[1:])
            if x.cells.shape[axis] != x.node.shape[0] or axis % x.cells.ndim == 0 or not first_map.all():
                raise Unsupported("along any axis but the channels'")
        node = self._node(kinds.Concat(UNNAMED), [x.node for x in parts])
        starts = accumulate((x.cells.numel() for x in parts), initial=0)
        return Value(
            node, torch.cat([x.cells + start for x, start in zip(parts, starts, strict=False)], axis)
        )

    def reduce(self, x: Value, rule: Any, axes: Sequence[int], keep: bool) -> Value:
        """A mean or a maximum over whole maps, or over their rows or columns."""
        if len(x.node.shape) == 3 and axes and 0 not in [axis % x.cells.ndim for axis in axes]:
            _, height, width = x.node.shape
            pool = kinds.MaxPool if rule == "max" else kinds.AvgPool
            count, channel = math.prod(x.cells.shape[axis] for axis in axes), x.cells // (height * width)
            for layer, size, targets in (
                (kinds.GlobalPool(UNNAMED, rule), height * width, channel),
                (pool(UNNAMED, (1, width)), width, x.cells // width),
                (pool(UNNAMED, (height, 1)), height, channel * width + x.cells % width),
            ):
                cells = targets.amin(tuple(axes), keep)
                if count == size and torch.equal(cells, targets.amax(tuple(axes), keep)):
                    return Value(self._node(layer, [x.node]), cells)
        raise Unsupported("over anything but a map's rows and columns")

    def softmax(self, x: Value, axis: int, logged: bool = False) -> Value:
        if x.cells.shape[axis] != x.cells.numel() or (x.cells.ndim > 1 and axis % x.cells.ndim == 0):
            raise Unsupported("over anything but a picture's class scores")
        if x.logged:  # the softmax of a log-softmax is that softmax
            return Value(x.node, x.cells, logged)
        x = self._settled(x, flat=True)
        return Value(self._node(kinds.Softmax(UNNAMED), [x.node]), x.cells, logged)


def _is_by_map(spread: Tensor) -> bool:
    by_map = spread.view(len(spread), -1)
    return bool((by_map == by_map[:, :1]).all())


def _first_of_each_map(spread: Tensor) -> Tensor:
    return spread.view(len(spread), -1)[:, 0].clone()


def _weight_and_bias(weight: Tensor, bias: Tensor | None) -> dict[str, Tensor]:
    return {"weight": weight} if bias is None else {"weight": weight, "bias": bias}
