"""ONNX's operators that only move cells. They are done to the cells' numbers, and mostly make no layer.

A method has the operator's name, inputs and attributes.
"""

import math
from typing import Any

import torch
from torch import Tensor

from cnnviz.importers import arithmetic
from cnnviz.importers.graph import Graph
from cnnviz.importers.limits import check_count
from cnnviz.importers.nodes import UNNAMED, Unsupported, Value
from cnnviz.importers.onnx.tensors import numbers
from cnnviz.network.layers import Upsample
from cnnviz.network.layers.window import brief


class Moves:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def _check_size(self, count: int) -> None:
        """For a move that repeats cells, before their numbers are made."""
        check_count(count, self.graph.limits.values, "values in its layers")

    def Transpose(self, x: Value, perm: Any = None) -> Value:
        return arithmetic.transposed(x, numbers(perm) or range(x.cells.ndim)[::-1])

    def Reshape(self, x: Value, shape: Tensor, allowzero: int = 0) -> Value:
        sizes = [size or x.cells.shape[axis] for axis, size in enumerate(numbers(shape))]
        if -1 not in sizes and math.prod(sizes) != x.cells.numel():
            raise Unsupported(f"because {x.cells.numel():,} values do not make the shape {sizes}")
        return self.graph.reshape(x, sizes)

    def Flatten(self, x: Value, axis: int = 1) -> Value:
        return self.graph.reshape(x, (math.prod(x.cells.shape[:axis]), -1))

    def Squeeze(self, x: Value, axes: Any = None) -> Value:
        squeezed = torch.squeeze(x.cells, numbers(axes) or list(range(x.cells.ndim)))
        return self.graph.reshape(x, squeezed.shape or (1,))

    def Unsqueeze(self, x: Value, axes: Any) -> Value:
        sizes, places = list(x.cells.shape), numbers(axes)
        for axis in sorted(place % (len(sizes) + len(places)) for place in places):
            sizes.insert(axis, 1)
        return self.graph.reshape(x, sizes)

    def Slice(self, x: Value, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Value:
        cells, count = x.cells, len(numbers(starts))
        axes, steps = numbers(axes) or range(count), numbers(steps) or [1] * count
        for axis, *bounds in zip(axes, numbers(starts), numbers(ends), steps, strict=True):
            kept = range(cells.shape[axis])[slice(*bounds)]  # a tensor's own slices cannot run backwards
            if not kept:
                raise Unsupported("when it leaves no cells")
            cells = cells.index_select(axis, torch.arange(len(kept)) * kept.step + kept.start)
        return self.graph.moved(x, cells)

    def Split(self, x: Value, split: Any = None, axis: int = 0, num_outputs: int = 1) -> list[Value]:
        sizes = numbers(split, num_outputs) or math.ceil(x.cells.shape[axis] / num_outputs)
        return [self.graph.moved(x, part) for part in torch.split(x.cells, sizes, axis)]

    def Gather(self, x: Value, indices: Tensor, axis: int = 0) -> Value:
        self._check_size(x.cells.numel() // x.cells.shape[axis] * indices.numel())
        return self.graph.moved(x, torch.as_tensor(x.cells.numpy().take(indices.numpy(), axis)))

    def Expand(self, x: Value, shape: Tensor) -> Value:
        return self.graph.expand(x, torch.broadcast_shapes(x.cells.shape, numbers(shape)))

    def Tile(self, x: Value, repeats: Tensor) -> Value:
        self._check_size(x.cells.numel() * math.prod(numbers(repeats)))
        return self._upsampled(x, numbers(repeats)) or self.graph.moved(x, x.cells.tile(numbers(repeats)))

    def _upsampled(self, x: Value, repeats: list[int]) -> Value | None:
        """Keras upsamples by tiling a new axis after the rows, and then one after the columns."""
        tiled = [axis for axis, count in enumerate(repeats) if count != 1]
        if len(tiled) != 1 or len(repeats) != 5 or x.cells.ndim != 5 or len(x.node.shape) != 3:
            return None
        axis, count, node = tiled[0], repeats[tiled[0]], self.graph.plain(x).node
        steps, width = x.cells.diff(dim=axis - 1), node.shape[2]
        if x.cells.shape[axis] != 1 or not ((steps == width).all() or (steps == 1).all()):
            return None
        copies = torch.arange(count, dtype=torch.int32).view(-1, *[1] * (4 - axis))
        if (steps == width).all():
            cells = (x.cells // width * count + copies) * width + x.cells % width
            return Value(self.graph.node(Upsample(UNNAMED, (count, 1)), [node]), cells)
        rows = 1
        if isinstance(node.layer, Upsample) and node.layer == Upsample(UNNAMED, (count, 1)):  # its first half
            rows, node = count, node.inputs[0]
        layer = Upsample(UNNAMED, brief((rows, count)))
        return Value(self.graph.node(layer, [node]), x.cells * count + copies)

    def DepthToSpace(self, x: Value, blocksize: int, mode: str = "DCR") -> Value:
        """PyTorch's pixel shuffle is the mode CRD, in which each map's block of channels lies together."""
        cells = x.cells
        if mode == "DCR":
            cells = torch.unflatten(cells, 1, (blocksize**2, -1)).transpose(1, 2).flatten(1, 2)
        return self.graph.as_layer(self.graph.moved(x, torch.pixel_shuffle(cells, blocksize)))

    def SpaceToDepth(self, x: Value, blocksize: int) -> Value:
        by_map = torch.unflatten(torch.pixel_unshuffle(x.cells, blocksize), 1, (-1, blocksize**2))
        return self.graph.moved(x, by_map.transpose(1, 2).flatten(1, 2))
