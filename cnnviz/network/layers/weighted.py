"""Convolution and dense layers. Each output is a weighted sum plus a bias."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Index, Shape, WeightedSum
from cnnviz.network.layers.base import (
    STRICT,
    Cell,
    Layer,
    Reads,
    Shapes,
    Sweep,
    Weights,
    across_maps,
    source_of,
    sweep_across_maps,
)
from cnnviz.network.layers.window import Margin, Size, Window, Windowed, pair


@dataclass(frozen=True, config=STRICT)
class Weighted(Layer):
    bias: bool = Field(default=True, kw_only=True)

    keeps_maps = False

    @abstractmethod
    def weight_shapes(self, shape: Shape) -> dict[str, Shape]: ...

    def _with_bias(self, weight: Shape, units: int) -> dict[str, Shape]:
        return {"weight": weight, "bias": (units,)} if self.bias else {"weight": weight}

    def _bias_of(self, cell: Cell) -> float:
        return float(cell.weights["bias"][cell.index[0]]) if self.bias else 0.0

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        """Uniform within ±1/√(inputs a cell), as PyTorch's own layers start."""
        shapes = self.weight_shapes(shape)
        bound = 1 / math.sqrt(math.prod(shapes["weight"][1:]))
        return {
            name: torch.empty(size).uniform_(-bound, bound, generator=generator)
            for name, size in shapes.items()
        }

    def explain(self, cell: Cell) -> WeightedSum:
        inputs = cell.read
        weights = cell.weights["weight"][cell.index[0]].reshape(inputs.shape).to("cpu", copy=True)
        return WeightedSum(cell.value, inputs, weights, self._bias_of(cell))

    def places(self, shapes: Shapes) -> Shape:
        """The rows and columns of places in which each weight is used."""
        return self.output_shape(shapes)[1:]

    def multiply_adds(self, shapes: Shapes) -> int:
        return math.prod(self.weight_shapes(shapes[0])["weight"]) * math.prod(self.places(shapes))


def check_groups(channels: int, filters: int, groups: int) -> None:
    if channels % groups or filters % groups:
        raise CnnvizError(f"{channels} channels and {filters} filters do not divide into {groups} groups")


def channels_of_group(unit: int, channels: int, filters: int, groups: int) -> range:
    """The input maps that the filter numbered `unit` reads."""
    group, count = unit // (filters // groups), channels // groups
    return range(group * count, (group + 1) * count)


class Filtering(Weighted):
    """Each of its maps is made by a filter, which can be shown and edited."""

    unit = "filter"

    @abstractmethod
    def channels_read(self, unit: int, channels: int) -> range: ...

    @abstractmethod
    def kernels(self, weight: Tensor, unit: int) -> Tensor:
        """A view of one filter: a kernel for each map that it reads."""


@dataclass(frozen=True, config=STRICT)
class Conv(Filtering, Windowed):
    filters: PositiveInt
    size: Size
    stride: Size = 1
    padding: Margin = 0
    dilation: Size = 1
    groups: PositiveInt = 1
    padding_after: Margin | None = None

    kind = "conv"
    title = "Conv"
    sentence = "Lay a filter on the input, multiply cell by cell, add up, and add the bias."
    offered = {"filters": 16, "size": 3, "stride": 1, "padding": 0, "dilation": 1, "groups": 1}

    @property
    def own_sentence(self) -> str:
        without_bias = "Lay a filter on the input, multiply cell by cell, and add up."
        return self.sentence if self.bias else without_bias

    @cached_property
    def window(self) -> Window:
        size, stride, padding, dilation = map(pair, (self.size, self.stride, self.padding, self.dilation))
        return Window(size, stride, padding, dilation, self.padding_after)

    def output_shape(self, shapes: Shapes) -> Shape:
        channels, height, width = shapes[0]
        check_groups(channels, self.filters, self.groups)
        return (self.filters, *self.window.output_size(height, width))

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return self._with_bias((self.filters, shape[0] // self.groups, *self.window.size), self.filters)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        window, weight, bias = self.window, weights["weight"], weights.get("bias")
        x, padding = (window.padded(inputs[0]), (0, 0)) if window.lopsided else (inputs[0], window.padding)
        return F.conv2d(x, weight, bias, window.stride, padding, window.dilation, self.groups)

    def channels_read(self, unit: int, channels: int) -> range:
        return channels_of_group(unit, channels, self.filters, self.groups)

    def kernels(self, weight: Tensor, unit: int) -> Tensor:
        return weight[unit]

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        unit, row, column = index
        return [(self.channels_read(unit, shapes[0][0]), *self.window.covers(row, column))]

    def module(self, shapes: Shapes) -> str:
        return source_of(
            "nn.Conv2d",
            shapes[0][0],
            self.filters,
            kernel_size=(self.size, None),
            stride=(self.stride, 1),
            padding=(0 if self.window.lopsided else self.padding, 0),
            dilation=(self.dilation, 1),
            groups=(self.groups, 1),
            bias=(self.bias, True),
        )

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        """PyTorch's module pads both sides alike, so any other padding is done by hand."""
        x = f"F.pad({inputs[0]}, {self.window.sides})" if self.window.lopsided else inputs[0]
        return f"{module}({x})"


@dataclass(frozen=True, config=STRICT)
class Linear(Weighted):
    """What `Dense` and `PixelDense` share."""

    units: PositiveInt

    unit = "neuron"

    def output_shape(self, shapes: Shapes) -> Shape:
        return (self.units, *shapes[0][1:])

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return self._with_bias((self.units, shape[0]), self.units)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return [across_maps(index, shapes[0])]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return sweep_across_maps(shapes[0])


class Dense(Linear):
    kind = "dense"
    title = "Dense"
    sentence = "Each neuron multiplies every input by a weight of its own, adds up, and adds the bias."
    offered = {"units": 64}

    def output_shape(self, shapes: Shapes) -> Shape:
        if len(shapes[0]) != 1:
            raise CnnvizError("it needs a vector, so put a flatten layer before it")
        return super().output_shape(shapes)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.linear(inputs[0], weights["weight"], weights.get("bias"))

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.Linear", shapes[0][0], self.units, bias=(self.bias, True))


class PixelDense(Linear):
    kind = "pixel_dense"
    title = "Pixel dense"
    sentence = "Run one dense layer at every pixel, over that pixel's channels. It is a 1×1 convolution."
    needs_maps = True
    offered = {"units": 32}
    helper = """
        class PixelLinear(nn.Linear):
            def forward(self, x):
                return super().forward(x.movedim(1, -1)).movedim(-1, 1)
        """

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.linear(inputs[0].movedim(1, -1), weights["weight"], weights.get("bias")).movedim(-1, 1)

    def module(self, shapes: Shapes) -> str:
        return source_of("PixelLinear", shapes[0][0], self.units, bias=(self.bias, True))
