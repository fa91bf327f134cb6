"""The layers of a network under construction, and how its tensors' cells are followed.

A reshape or a transpose makes no layer. It is done to a tensor of cell numbers instead, so we always know
where each of a layer's cells has gone. That is how a channels-last model becomes an ordinary one. The cells
are really moved only when a layer needs them in another order.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers import numbering
from cnnviz.importers.limits import Budget, Limits
from cnnviz.importers.numbering import numbered
from cnnviz.network import layers as kinds
from cnnviz.network.explanation import Region, Shape
from cnnviz.network.layers import Layer, Operand
from cnnviz.network.layers.base import shape_text
from cnnviz.network.layers.operation import result_shape
from cnnviz.network.layers.operation_shapes import EXACT_IN_32_BITS, MAX_AXES
from cnnviz.network.layers.wiring import AXES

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
    cells: Tensor  # shaped like the tensor: which of the node's cells is in each place. Each is there once
    logged: bool = False  # it is the logarithm of the node's softmax
    recipe: tuple[Callable[..., Tensor], Sequence[Any]] | None = None  # if it was made cell by cell
    unexpanded: "Value | None" = None  # if it only repeats another, as broadcasting would

    @property
    def in_order(self) -> bool:
        return numbering.is_in_order(self.cells)


def value_of(node: Node, shape: Sequence[int] | None = None) -> Value:
    """The node's cells in their own order."""
    cells = numbered(node.shape)
    return Value(node, cells if shape is None else cells.view(tuple(shape)))


class Nodes:
    """Nothing here changes a node. A layer that is merged into another is just left unread."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.name: str | None = None  # for the next layer
        self._values = Budget(4 * limits.values, "values in its steps")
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

    def node(self, layer: Layer, inputs: Sequence[Node], weights: Mapping[str, Tensor] | None = None) -> Node:
        """A new layer, which is checked against the limits before its cells are numbered."""
        shapes, weights = [node.shape for node in inputs], weights or {}
        try:
            shape = layer.fit(shapes)
        except CnnvizError as error:
            raise Unsupported(f"because {error}") from None
        for key, needed in layer.weight_shapes(shapes[0]).items():
            if weights[key].shape != needed:
                found = shape_text(weights[key].shape)
                raise Unsupported(f"because its {key} is {found}, where its input needs {shape_text(needed)}")
            self._weights.spend(math.prod(needed))
        self._work.spend(layer.multiply_adds(shapes))
        self.limits.check_scratch(layer, shapes)
        self._values.spend(math.prod(shape))
        self._count += 1
        return Node(self._count, shape, layer, tuple(inputs), weights, self.name)

    def operation_node(
        self, name: str, operands: Sequence[tuple[Node, Shape] | Tensor], output: Shape, **arguments: Any
    ) -> Node:
        """Each operand is a constant, or a node with the shape in which the operation takes it."""
        described = tuple(
            Operand(tuple(x.shape), constant=True) if isinstance(x, Tensor) else Operand(tuple(x[1]))
            for x in operands
        )
        constants = {f"constant{i}": x.float() for i, x in enumerate(operands) if isinstance(x, Tensor)}
        inputs = [x[0] for x in operands if not isinstance(x, Tensor)]
        shape: Any = output
        return self.node(kinds.Operation(UNNAMED, name, described, shape, arguments), inputs, constants)

    def operation(self, name: str, operands: Sequence[Value | Tensor], **arguments: Any) -> Value:
        """One of `OPERATIONS`, on tensors as the original has them. A plain tensor is a constant."""
        taken = [
            torch.atleast_1d(x) if isinstance(x, Tensor) else (self.ordered(x), tuple(x.cells.shape) or (1,))
            for x in operands
        ]
        try:
            shape = result_shape(name, [x.shape if isinstance(x, Tensor) else x[1] for x in taken], arguments)
        except CnnvizError as error:
            raise Unsupported(f"because {error}") from None
        return value_of(self.operation_node(name, taken, numbering.as_layer_shape(shape), **arguments), shape)

    # Moves, which mostly make no layer

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        self._values.spend(0 if x.cells.is_contiguous() else x.cells.numel())
        return self._shuffled(Value(x.node, x.cells.reshape(tuple(shape)), x.logged))

    def permute(self, x: Value, axes: Sequence[int]) -> Value:
        return Value(x.node, x.cells.permute(*axes), x.logged)

    def expand(self, x: Value, shape: Sequence[int]) -> Value:
        cells = x.cells.expand(tuple(shape))
        if cells.numel() == x.cells.numel():
            return self.reshape(x, cells.shape)
        return replace(self.moved(x, cells), unexpanded=x)

    def moved(self, x: Value, cells: Tensor) -> Value:
        """After any slicing, repeating or rearranging. `cells` is what that makes of `x.cells`."""
        if not cells.numel():
            raise Unsupported("when it leaves no cells")
        self._values.spend(cells.numel())
        found = numbering.used(cells, x.node.shape)
        has_no_repeats = int(found.sum()) == cells.numel()
        if has_no_repeats and cells.numel() == x.cells.numel():
            return self._shuffled(Value(x.node, cells, x.logged))
        if has_no_repeats and (region := numbering.as_slices(found)):
            new_numbers = found.flatten().cumsum(0, dtype=torch.int32) - 1
            return Value(self._sliced(self.plain(x).node, region), new_numbers[cells])
        node = self.rearranged(self.plain(x).node, cells, numbering.as_layer_shape(cells.shape))
        return value_of(replace(node, name=self.name), cells.shape)

    def _shuffled(self, x: Value) -> Value:
        groups = None if x.logged else numbering.shuffle_groups(x.cells, x.node.shape)
        return value_of(self.node(kinds.ChannelShuffle(UNNAMED, groups), [x.node])) if groups else x

    def _sliced(self, node: Node, region: Region) -> Node:
        for axis, kept, length in zip(AXES, region, node.shape, strict=False):
            if len(kept) < length:
                stop = None if kept[-1] + kept.step >= length else kept.stop
                node = self.node(kinds.Slice(UNNAMED, kept.start, stop, kept.step, axis), [node])
        return node

    # Getting cells into the order that a layer needs

    def plain(self, x: Value) -> Value:
        """At a model's end a log-softmax is shown as the softmax. Anywhere else it is a step of its own."""
        if not x.logged:
            return x
        scores = x.node.inputs[0]
        return Value(
            self.operation_node("log_softmax", [(scores, scores.shape)], scores.shape, axis=0), x.cells
        )

    def rearranged(self, node: Node, cells: Tensor, shape: Shape) -> Node:
        """A node of this shape that holds these of another's cells, in reading order."""
        count = math.prod(node.shape)
        if cells.numel() == count and numbering.is_in_order(cells):
            if node.shape == shape:
                return node
            if isinstance(node.layer, kinds.Flatten) and node.inputs[0].shape == shape:
                return node.inputs[0]
        source, loops = (node, (count,)), numbering.as_strides(cells)
        if loops and len(loops[0]) <= MAX_AXES:
            start = int(cells.flatten()[0])
            moved = self.operation_node(
                "rearrange", [source], shape, start=start, sizes=loops[0], strides=loops[1]
            )
        elif count <= EXACT_IN_32_BITS:
            moved = self.operation_node("pick", [source, cells.flatten()], shape)
        else:
            raise Unsupported("on so many cells in no regular order")
        return replace(moved, name=None)

    def ordered(self, x: Value) -> Node:
        """A node whose reading order is the tensor's."""
        if (x := self.plain(x)).in_order:
            return x.node
        return self.rearranged(x.node, x.cells, numbering.as_layer_shape(x.cells.shape))

    def flattened_if_row(self, x: Value, always: bool = False) -> Value:
        """With a flatten layer, if maps are now used as a vector."""
        x = self.plain(x)
        is_row = x.cells.ndim <= 2 and x.cells.shape[-1:] in ((), (x.cells.numel(),))
        if len(x.node.shape) == 1 or not (always or is_row):
            return x
        if x.node not in self._flattened:
            self._flattened[x.node] = replace(self.node(kinds.Flatten(UNNAMED), [x.node]), name=None)
        return Value(self._flattened[x.node], x.cells)

    def as_maps(self, x: Value) -> Node:
        """A node that holds the tensor's maps, just as they lie in it."""
        if x.cells.ndim < 3 or math.prod(x.cells.shape[:-3]) > 1:
            raise Unsupported(f"on {shape_text(x.cells.shape)} values, which are not one picture's maps")
        return self.rearranged(self.plain(x).node, x.cells, tuple(x.cells.shape[-3:]))

    def as_layer(self, x: Value) -> Value:
        """Maps whose cells are really moved now, and not when a later layer needs them."""
        node = self.as_maps(x)
        return x if node is x.node else value_of(replace(node, name=self.name), x.cells.shape)

    def with_channels_on(self, x: Value, axis: int) -> Value:
        """The same tensor, in a node that has a map for each step along this axis."""
        x = self.plain(x)
        if numbering.has_channels_on(x.cells, axis, x.node.shape):
            return x
        cells = x.cells.movedim(axis, 0)
        shape = (len(cells), *numbering.as_map_size(cells.shape[1:]))
        node = self.rearranged(x.node, cells, shape[:1] if shape[1:] == (1, 1) else shape)
        return Value(node, numbered(node.shape).view(cells.shape).movedim(0, axis))

    def spread(self, x: Value, values: Tensor) -> Tensor:
        """What is broadcast over the tensor, as one value for each of the node's cells."""
        spread = values.new_empty(x.node.shape)
        spread.view(-1)[x.cells.flatten()] = values.expand(x.cells.shape).flatten()
        return spread

    def beside(self, x: Value, other: Value) -> tuple[Node, Shape]:
        """A node that holds `other`, and the shape in which it broadcasts over the cells of `x`'s node."""
        other = self.plain(other)
        if other.node.shape == x.node.shape and torch.equal(x.cells, other.cells):
            return other.node, x.node.shape
        cells = numbering.squeezed(self.spread(x, other.cells))
        if other.node.shape == (len(cells),) == (cells.numel(),) and numbering.is_in_order(cells):
            return other.node, tuple(cells.shape)
        return self.rearranged(other.node, cells, tuple(cells.shape)), tuple(cells.shape)
