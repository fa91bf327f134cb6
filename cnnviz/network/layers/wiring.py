"""Layers that only pass values on: flatten, pad, slice, shuffle and dropout."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeInt, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Formula, Index, Line, Region, Shape
from cnnviz.network.layers.base import STRICT, Cell, Layer, Reads, Shapes, Sweep, Weights, one_cell, source_of
from cnnviz.network.layers.window import Margin, Window, Windowed, pair

Axis = Literal["channels", "rows", "columns"]
AXES: tuple[Axis, ...] = ("channels", "rows", "columns")


def copied(cell: Cell) -> Formula:
    return Formula(cell.value, cell.read, {"x": float(cell.read)}, [Line("output", "{x}", cell.value)])


class Copying(Layer):
    """Each output is one of the inputs, unchanged."""

    keeps_scale = True

    def explain(self, cell: Cell) -> Formula:
        return copied(cell)


class Flatten(Copying):
    kind = "flatten"
    title = "Flatten"
    sentence = "Read the maps out into one long list: map by map, row by row."
    offered = {}

    def output_shape(self, shapes: Shapes) -> Shape:
        return (math.prod(shapes[0]),)

    def shape_arithmetic(self, shapes: Shapes) -> str:
        return " × ".join(map(str, shapes[0])) if len(shapes[0]) > 1 else ""

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return inputs[0].flatten(1)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return [one_cell(tuple(map(int, np.unravel_index(index[0], shapes[0]))))]

    def box_reads(self, box: Region, shapes: Shapes) -> Reads:
        """A run that goes on into the next row touches both ends of a row, and likewise for maps."""
        first, last = (np.unravel_index(box[0][end], shapes[0]) for end in (0, -1))
        region: list[range] = []
        for start, end, length in zip(first, last, shapes[0], strict=True):
            region.append(range(length) if any(len(axis) > 1 for axis in region) else range(start, end + 1))
        return [tuple(region)]

    def module(self, shapes: Shapes) -> str:
        return "nn.Flatten()"


@dataclass(frozen=True, config=STRICT)
class Pad(Copying, Windowed):
    padding: Margin = 1
    padding_after: Margin | None = None
    mode: Literal["zeros", "reflect", "replicate"] = "zeros"

    kind = "pad"
    title = "Pad"
    sentence = "Put a border of zeros round each map."
    offered = {"padding": 1, "mode": "zeros"}

    @property
    def own_sentence(self) -> str:
        return {
            "zeros": self.sentence,
            "reflect": "Put a border round each map that mirrors the cells inside its edge.",
            "replicate": "Put a border round each map that repeats the cells on its edge.",
        }[self.mode]

    @property
    def window(self) -> Window:
        return Window((1, 1), padding=pair(self.padding), padding_after=self.padding_after)

    def output_shape(self, shapes: Shapes) -> Shape:
        window = self.window
        too_wide = any(
            max(window.padding[axis], window.after[axis]) >= shapes[0][1 + axis] for axis in (0, 1)
        )
        if self.mode == "reflect" and too_wide:
            raise CnnvizError("a reflected border must be narrower than the map")
        return super().output_shape(shapes)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.pad(inputs[0], self.window.sides, "constant" if self.mode == "zeros" else self.mode)

    def _source(self, axis: int, position: int, length: int) -> int:
        """The row or column that one of the output's copies. Off the map, it is zeros."""
        position, last = position - pair(self.padding)[axis], length - 1
        if self.mode == "reflect":
            return last - abs(last - abs(position))
        return min(max(position, 0), last) if self.mode == "replicate" else position

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return self.box_reads(one_cell(index), shapes)

    def box_reads(self, box: Region, shapes: Shapes) -> Reads:
        rows, columns = (
            [self._source(axis, i, shapes[0][1 + axis]) for i in box[1 + axis]] for axis in (0, 1)
        )
        return [(box[0], range(min(rows), max(rows) + 1), range(min(columns), max(columns) + 1))]

    def module(self, shapes: Shapes) -> str:
        name = {"zeros": "Zero", "reflect": "Reflection", "replicate": "Replication"}[self.mode]
        return source_of(f"nn.{name}Pad2d", self.window.sides)


@dataclass(frozen=True, config=STRICT)
class Slice(Copying):
    """As a Python slice, along one axis. A split is a slice for each part."""

    start: NonNegativeInt = 0
    stop: PositiveInt | None = None  # None means the end
    step: Annotated[int, Field(ge=1, le=2**30)] = 1
    axis: Axis = "channels"

    kind = "slice"
    title = "Slice"
    sentence = "Keep some of the channels, rows or columns, and leave the others out."
    keeps_maps = False
    offered = {"axis": "channels", "start": 0, "stop": None, "step": 2}

    @property
    def _dimension(self) -> int:
        return AXES.index(self.axis)

    def _kept(self, shape: Sequence[int]) -> range:
        return range(shape[self._dimension])[self.start : self.stop : self.step]

    def output_shape(self, shapes: Shapes) -> Shape:
        shape, at = shapes[0], self._dimension
        if at >= len(shape):
            raise CnnvizError(f"its input is a vector, which has no {self.axis}")
        if not self._kept(shape):
            raise CnnvizError(f"it keeps none of the {shape[at]} {self.axis}")
        return (*shape[:at], len(self._kept(shape)), *shape[at + 1 :])

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        kept, all_of_an_axis = self._kept(inputs[0].shape[1:]), [slice(None)]
        return inputs[0][*all_of_an_axis * (1 + self._dimension), kept.start : kept.stop : kept.step]

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        at = self._dimension
        return [one_cell((*index[:at], self._kept(shapes[0])[index[at]], *index[at + 1 :]))]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return Sweep(self.start, self.step) if self._dimension == 1 + axis else Sweep()

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        kept = f"{self.start or ''}:{self.stop or ''}" + (f":{self.step}" if self.step > 1 else "")
        return f"{inputs[0]}[{':, ' * (1 + self._dimension)}{kept}]"


@dataclass(frozen=True, config=STRICT)
class ChannelShuffle(Copying):
    groups: PositiveInt = 2

    kind = "channel_shuffle"
    title = "Shuffle"
    sentence = "Deal the maps out again, one from each group in turn, so that the groups get mixed."
    keeps_maps = False
    needs_maps = True
    offered = {"groups": 2}

    def output_shape(self, shapes: Shapes) -> Shape:
        if shapes[0][0] % self.groups:
            raise CnnvizError(f"{shapes[0][0]} channels do not divide into {self.groups} groups")
        return shapes[0]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return torch.unflatten(inputs[0], 1, (self.groups, -1)).transpose(1, 2).flatten(1, 2)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return self.box_reads(one_cell(index), shapes)

    def box_reads(self, box: Region, shapes: Shapes) -> Reads:
        group_size = shapes[0][0] // self.groups
        sources = [channel % self.groups * group_size + channel // self.groups for channel in box[0]]
        return [(range(min(sources), max(sources) + 1), *box[1:])]

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.ChannelShuffle", self.groups)


@dataclass(frozen=True, config=STRICT)
class Dropout(Copying):
    rate: Annotated[float, Field(ge=0, lt=1)] = 0.5

    kind = "dropout"
    title = "Dropout"
    sentence = "In training, switch cells off at random. Afterwards, as here, let every value through."
    offered = {"rate": 0.25}

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.dropout(inputs[0], self.rate, training)

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.Dropout", self.rate)
