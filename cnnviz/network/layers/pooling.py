"""Pooling: one value stands for a window of a map."""

from collections.abc import Sequence
from typing import ClassVar, Literal

import torch.nn.functional as F
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Index, Pooled, Region, Shape, on_map
from cnnviz.network.layers.base import STRICT, Cell, Layer, Weights, expect_maps
from cnnviz.network.layers.window import Margin, Size, Window, pair

Rule = Literal["max", "average", "median"]


def middle(count: int) -> slice:
    """The middle one of `count` sorted values, or the middle two."""
    return slice((count - 1) // 2, count // 2 + 1)


def explain_pooling(cell: Cell, rule: Rule) -> Pooled:
    window = cell.read
    order = window.flatten().argsort(stable=True).tolist()
    if rule == "max":  # padding never wins; for the other rules it counts as 0
        real = window.masked_fill(~on_map(cell.inputs[0], cell.region), float("-inf"))
        chosen = [int(real.argmax())]
    else:
        chosen = order[middle(len(order))] if rule == "median" else sorted(order)
    return Pooled(cell.value, window, rule, chosen, order)


@dataclass(frozen=True, config=STRICT)
class Pool(Layer):
    size: Size = 2
    stride: Size | None = None  # None means the size, so that windows do not overlap
    padding: Margin = 0

    rule: ClassVar[Rule]
    keeps_scale = True

    @property
    def window(self) -> Window:
        return Window(pair(self.size), pair(self.stride or self.size), pair(self.padding))

    def output_shape(self, shape: Shape) -> Shape:
        channels, height, width = expect_maps(shape)
        window = self.window
        if any(2 * padding > size for padding, size in zip(window.padding, window.size, strict=True)):
            raise CnnvizError("its padding is more than half its window")
        return (channels, *window.output_size(height, width))

    def reads(self, index: Index, shape: Shape) -> Region:
        channel, row, column = index
        return (range(channel, channel + 1), *self.window.covers(row, column))

    def explain(self, cell: Cell) -> Pooled:
        return explain_pooling(cell, self.rule)


class MaxPool(Pool):
    kind = "max_pool"
    title = "Max pool"
    sentence = "Keep the largest value in each window, so that a small shift matters less."
    rule = "max"

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        size, stride, padding, _ = self.window
        return F.max_pool2d(inputs[0], size, stride, padding)


class AvgPool(Pool):
    kind = "avg_pool"
    title = "Avg pool"
    sentence = "Replace each window by the mean of its values."
    rule = "average"

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        size, stride, padding, _ = self.window
        return F.avg_pool2d(inputs[0], size, stride, padding)


class MedianPool(Pool):
    kind = "median_pool"
    title = "Median pool"
    sentence = "Sort each window and keep the middle value, or the mean of the middle two."
    rule = "median"

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        # torch.median would give the lower of the middle two.
        ordered = self.window.patches(inputs[0]).sort().values
        return ordered[..., middle(ordered.shape[-1])].mean(-1)


@dataclass(frozen=True, config=STRICT)
class GlobalPool(Layer):
    rule: Literal["average", "max"] = "average"

    kind = "global_pool"
    title = "Global pool"
    sentence = "Sum up each whole map in one value: how much of its feature there is, anywhere."
    keeps_scale = True

    def output_shape(self, shape: Shape) -> Shape:
        return (expect_maps(shape)[0], 1, 1)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0]
        return x.amax((2, 3), keepdim=True) if self.rule == "max" else x.mean((2, 3), keepdim=True)

    def reads(self, index: Index, shape: Shape) -> Region:
        return (range(index[0], index[0] + 1), range(shape[1]), range(shape[2]))

    def explain(self, cell: Cell) -> Pooled:
        return explain_pooling(cell, self.rule)
