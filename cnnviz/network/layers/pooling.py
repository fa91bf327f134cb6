"""Pooling: one value stands for a window of a map."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal

import torch
import torch.nn.functional as F
from pydantic import Field
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Index, Pooled, Shape, on_map
from cnnviz.network.layers.base import STRICT, Cell, Layer, Reads, Shapes, Sweep, Weights, source_of
from cnnviz.network.layers.window import Margin, Size, Window, Windowed, pair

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
class Pool(Windowed):
    size: Size = 2
    stride: Size | None = None  # None means the size, so that windows do not overlap
    padding: Margin = 0

    rule: ClassVar[Rule]
    keeps_scale = True

    @property
    def own_settings(self) -> dict[str, Any]:
        is_usual = self.window.stride == self.window.size
        return super().own_settings | {"stride": None if is_usual else self.stride}

    @property
    def window(self) -> Window:
        return Window(pair(self.size), pair(self.stride or self.size), pair(self.padding))

    def output_shape(self, shapes: Shapes) -> Shape:
        window = self.window
        if any(2 * max(window.padding[axis], window.after[axis]) > window.size[axis] for axis in (0, 1)):
            raise CnnvizError("its padding is more than half its window")
        return super().output_shape(shapes)

    def explain(self, cell: Cell) -> Pooled:
        return explain_pooling(cell, self.rule)


@dataclass(frozen=True, config=STRICT)
class UsualPool(Pool):
    """Max and average pooling, with the settings that PyTorch and Keras give them."""

    ceil: Annotated[bool, Field(title="round up")] = False
    padding_after: Margin | None = None

    offered = {"size": 2, "stride": None, "padding": 0, "ceil": False}

    @cached_property
    def window(self) -> Window:
        return super().window._replace(padding_after=self.padding_after, ceil=self.ceil)

    def trimmed(self, output: Tensor, x: Tensor) -> Tensor:
        """Padded by hand, a map can gain a last window that lies wholly on the padding."""
        rows, columns = self.window.output_size(*x.shape[2:])
        return output[:, :, :rows, :columns]

    def trimmed_source(self, source: str, shapes: Shapes) -> str:
        _, rows, columns = self.output_shape(shapes)
        return f"{source}[:, :, :{rows}, :{columns}]" if self.ceil else source

    def keywords(self) -> dict[str, tuple[object, object]]:
        """PyTorch's modules pad both sides alike, so any other padding is left to `call`."""
        padding = 0 if self.window.lopsided else self.padding
        return {"stride": (self.stride, None), "padding": (padding, 0), "ceil_mode": (self.ceil, False)}


class MaxPool(UsualPool):
    kind = "max_pool"
    title = "Max pool"
    sentence = "Keep the largest value in each window, so that a small shift matters less."
    rule = "max"
    ignores_padding = True

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x, window = inputs[0], self.window
        if not window.lopsided:
            return F.max_pool2d(x, window.size, window.stride, window.padding, ceil_mode=self.ceil)
        padded = window.padded(x, -math.inf)
        return self.trimmed(F.max_pool2d(padded, window.size, window.stride, ceil_mode=self.ceil), x)

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.MaxPool2d", self.size, **self.keywords())

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        if not self.window.lopsided:
            return super().call(module, inputs, shapes)
        padded = f"F.pad({inputs[0]}, {self.window.sides}, value=-torch.inf)"
        return self.trimmed_source(f"{module}({padded})", shapes)


@dataclass(frozen=True, config=STRICT)
class AvgPool(UsualPool):
    count_padding: bool = True

    kind = "avg_pool"
    title = "Avg pool"
    sentence = "Replace each window by the mean of its values."
    rule = "average"

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x, window = inputs[0], self.window
        if not window.lopsided:
            return F.avg_pool2d(x, window.size, window.stride, window.padding, self.ceil, self.count_padding)
        means, share_counted = (
            self.trimmed(F.avg_pool2d(each, window.size, window.stride, ceil_mode=self.ceil), x)
            for each in (window.padded(x), window.padded(torch.ones_like(x[:1, :1]), self.count_padding))
        )
        return means / share_counted

    def explain(self, cell: Cell) -> Pooled:
        """What overhangs even the padding is never counted."""
        x, after = cell.inputs[0], self.window.after
        if self.count_padding:
            _, rows, columns = map(torch.tensor, cell.region)
            counted = (rows < x.shape[1] + after[0])[:, None] & (columns < x.shape[2] + after[1])
        else:
            counted = on_map(x, cell.region)
        return replace(super().explain(cell), chosen=counted.flatten().nonzero().flatten().tolist())

    def module(self, shapes: Shapes) -> str:
        counting = (self.count_padding, True)
        return source_of("nn.AvgPool2d", self.size, **self.keywords(), count_include_pad=counting)

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        if not self.window.lopsided:
            return super().call(module, inputs, shapes)
        means = f"{module}(F.pad({inputs[0]}, {self.window.sides}))"
        if not self.count_padding:
            means = f"({means} / {module}(F.pad(torch.ones_like({inputs[0]}), {self.window.sides})))"
        return self.trimmed_source(means, shapes)


class MedianPool(Pool):
    kind = "median_pool"
    title = "Median pool"
    sentence = "Sort each window and keep the middle value, or the mean of the middle two."
    rule = "median"
    offered = {"size": 2, "stride": None, "padding": 0}
    helper = """
        class MedianPool2d(nn.Module):
            def __init__(self, size, stride, padding):
                super().__init__()
                self.size, self.stride, self.padding = size, stride, padding

            def forward(self, x):
                x = F.pad(x, [self.padding[1]] * 2 + [self.padding[0]] * 2)
                windows = x.unfold(2, self.size[0], self.stride[0]).unfold(3, self.size[1], self.stride[1])
                return windows.flatten(4).quantile(0.5, dim=4)
        """

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        # torch.median would give the lower of the middle two.
        ordered = self.window.patches(inputs[0]).sort().values
        return ordered[..., middle(ordered.shape[-1])].mean(-1)

    def module(self, shapes: Shapes) -> str:
        return source_of("MedianPool2d", self.window.size, self.window.stride, self.window.padding)


@dataclass(frozen=True, config=STRICT)
class GlobalPool(Layer):
    rule: Literal["average", "max"] = "average"

    kind = "global_pool"
    title = "Global pool"
    sentence = "Sum up each whole map in one value: how much of its feature there is, anywhere."
    keeps_scale = needs_maps = True
    offered = {"rule": "average"}

    def output_shape(self, shapes: Shapes) -> Shape:
        return (shapes[0][0], 1, 1)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0]
        return x.amax((2, 3), keepdim=True) if self.rule == "max" else x.mean((2, 3), keepdim=True)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        _, height, width = shapes[0]
        return [(range(index[0], index[0] + 1), range(height), range(width))]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return Sweep.shared_out(shapes[0][1 + axis], 1, span=math.inf)

    def module(self, shapes: Shapes) -> str:
        return "nn.AdaptiveMaxPool2d(1)" if self.rule == "max" else "nn.AdaptiveAvgPool2d(1)"

    def explain(self, cell: Cell) -> Pooled:
        return explain_pooling(cell, self.rule)


@dataclass(frozen=True, config=STRICT)
class AdaptivePool(Layer):
    output: Size = 2
    rule: Literal["average", "max"] = "average"

    kind = "adaptive_pool"
    title = "Adaptive pool"
    sentence = "Cut each map into a fixed number of windows, whatever its size, and pool each one."
    keeps_scale = needs_maps = True
    offered = {"output": 2, "rule": "average"}

    def output_shape(self, shapes: Shapes) -> Shape:
        return (shapes[0][0], *pair(self.output))

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0].cpu() if inputs[0].is_mps else inputs[0]  # MPS takes only sizes that divide evenly
        size = pair(self.output)
        pooled: Tensor = (
            F.adaptive_max_pool2d(x, size) if self.rule == "max" else F.adaptive_avg_pool2d(x, size)
        )
        return pooled.to(inputs[0].device)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        """Where the sizes do not divide, neighbouring windows overlap."""
        windows = (
            range(i * length // count, math.ceil((i + 1) * length / count))
            for i, length, count in zip(index[1:], shapes[0][1:], pair(self.output), strict=True)
        )
        return [(range(index[0], index[0] + 1), *windows)]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        length, count = shapes[0][1 + axis], pair(self.output)[axis]
        return Sweep.shared_out(length, count, span=math.ceil(length / count), even=length % count == 0)

    def module(self, shapes: Shapes) -> str:
        return source_of(
            "nn.AdaptiveMaxPool2d" if self.rule == "max" else "nn.AdaptiveAvgPool2d", self.output
        )

    def explain(self, cell: Cell) -> Pooled:
        return explain_pooling(cell, self.rule)
