"""Normalization: rescaling a cell by the statistics of the data, or of the picture itself."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import torch
import torch.nn.functional as F
from pydantic import Field, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Formula, Index, Line, Shape
from cnnviz.network.layers.base import (
    STRICT,
    Cell,
    Layer,
    Reads,
    Shapes,
    Sweep,
    Weights,
    across_maps,
    one_cell,
    source_of,
    sweep_across_maps,
    whole,
)


def standardized(given: dict[str, float], output: float | None = None) -> list[Line]:
    """The two lines that most kinds of normalization share. The second is z, or else the cell's `output`."""
    deviation = math.sqrt(given["variance"] + given["ε"])
    name, value = ("z", (given["x"] - given["mean"]) / deviation) if output is None else ("output", output)
    return [
        Line("deviation", "√({variance} + {ε})", deviation),
        Line(name, "({x} − {mean}) ÷ {deviation}", value),
    ]


@dataclass(frozen=True, config=STRICT)
class BatchNorm(Layer):
    eps: PositiveFloat = 1e-5
    momentum: Annotated[float, Field(ge=0, le=1)] = 0.1

    kind = "batch_norm"
    title = "Batch norm"
    sentence = "Standardize by the mean and variance met in training, then scale by γ and shift by β."
    statistics = ("running_mean", "running_var")
    offered = {}

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return dict.fromkeys(("weight", "bias", *self.statistics), shape[:1])

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        start = {"weight": 1.0, "bias": 0.0, "running_mean": 0.0, "running_var": 1.0}
        return {name: torch.full(shape[:1], value) for name, value in start.items()}

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        """In training this also updates the running statistics, in place."""
        mean, variance = weights["running_mean"], weights["running_var"]
        scale, shift = weights["weight"], weights["bias"]
        return F.batch_norm(inputs[0], mean, variance, scale, shift, training, self.momentum, self.eps)

    def explain(self, cell: Cell) -> Formula:
        symbols = {"mean": "running_mean", "variance": "running_var", "γ": "weight", "β": "bias"}
        given = {symbol: float(cell.weights[name][cell.index[0]]) for symbol, name in symbols.items()}
        given |= {"x": float(cell.read), "ε": self.eps}
        lines = [*standardized(given), Line("output", "{γ} × {z} + {β}", cell.value)]
        return Formula(cell.value, cell.read, given, lines)

    def module(self, shapes: Shapes) -> str:
        name = "nn.BatchNorm2d" if len(shapes[0]) == 3 else "nn.BatchNorm1d"
        return source_of(name, shapes[0][0], eps=(self.eps, 1e-5), momentum=(self.momentum, 0.1))


@dataclass(frozen=True, config=STRICT)
class OwnStatistics(Layer):
    """Standardizes by the cells that it reads in this very picture. The kinds differ in which those are."""

    eps: PositiveFloat = Field(default=1e-5, kw_only=True)
    affine: bool = Field(default=True, kw_only=True)  # it has γ and β

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return dict.fromkeys(("weight", "bias"), shape[:1]) if self.affine else {}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        shapes = self.weight_shapes(shape)
        return {name: torch.full(size, 1.0 if name == "weight" else 0.0) for name, size in shapes.items()}

    def explain(self, cell: Cell) -> Formula:
        values = cell.read.double()
        mean, variance = float(values.mean()), float(values.var(correction=0))
        given = {"x": float(cell.inputs[0][cell.index]), "n": values.numel(), "ε": self.eps}
        given |= {"sum": float(values.sum()), "squared distances": variance * values.numel()}
        lines = [
            Line("mean", "{sum} ÷ {n}", mean),
            Line("variance", "{squared distances} ÷ {n}", variance),
            *standardized(given | {"mean": mean, "variance": variance}, None if self.affine else cell.value),
        ]
        if self.affine:
            own = cell.index[: cell.weights["weight"].ndim]
            given |= {"γ": float(cell.weights["weight"][own]), "β": float(cell.weights["bias"][own])}
            lines.append(Line("output", "{γ} × {z} + {β}", cell.value))
        return Formula(cell.value, cell.read, given, lines)


@dataclass(frozen=True, config=STRICT)
class LayerNorm(OwnStatistics):
    over: Literal["channels", "all"] = "channels"  # "all" has a γ and a β for every cell

    kind = "layer_norm"
    title = "Layer norm"
    sentence = "Standardize each value by the mean and variance of all the channels at its place."
    offered = {}
    helper = """
        class ChannelNorm(nn.LayerNorm):
            def forward(self, x):
                return super().forward(x.movedim(1, -1)).movedim(-1, 1)
        """

    @property
    def own_sentence(self) -> str:
        over_all = "Standardize each value by the mean and variance of the whole layer."
        return over_all if self.over == "all" else self.sentence

    def _shape_taken(self, shape: Shape) -> Shape:
        return shape if self.over == "all" else shape[:1]

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return dict.fromkeys(super().weight_shapes(shape), self._shape_taken(shape))

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x, scale, shift = inputs[0], weights.get("weight"), weights.get("bias")
        if self.over == "all":
            return F.layer_norm(x, x.shape[1:], scale, shift, self.eps)
        return F.layer_norm(x.movedim(1, -1), x.shape[1:2], scale, shift, self.eps).movedim(-1, 1)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return [whole(shapes[0]) if self.over == "all" else across_maps(index, shapes[0])]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return Sweep(span=math.inf) if self.over == "all" else sweep_across_maps(shapes[0])

    def module(self, shapes: Shapes) -> str:
        taken = self._shape_taken(shapes[0])
        name = "nn.LayerNorm" if taken == shapes[0] else "ChannelNorm"
        return source_of(name, list(taken), eps=(self.eps, 1e-5), elementwise_affine=(self.affine, True))


@dataclass(frozen=True, config=STRICT)
class GroupNorm(OwnStatistics):
    groups: PositiveInt = 1

    kind = "group_norm"
    title = "Group norm"
    sentence = "Divide the maps into groups, and standardize each group by its own mean and variance."
    offered = {"groups": 2}

    def output_shape(self, shapes: Shapes) -> Shape:
        if shapes[0][0] % self.groups:
            raise CnnvizError(f"{shapes[0][0]} channels do not divide into {self.groups} groups")
        return shapes[0]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        # F.group_norm would refuse a single picture with one value in a group.
        return torch.group_norm(inputs[0], self.groups, weights.get("weight"), weights.get("bias"), self.eps)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        count = shapes[0][0] // self.groups
        first = index[0] // count * count
        return [(range(first, first + count), *whole(shapes[0][1:]))]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return Sweep(span=math.inf)

    def module(self, shapes: Shapes) -> str:
        return source_of(
            "nn.GroupNorm", self.groups, shapes[0][0], eps=(self.eps, 1e-5), affine=(self.affine, True)
        )


class InstanceNorm(OwnStatistics):
    kind = "instance_norm"
    title = "Instance norm"
    sentence = "Standardize each map by its own mean and variance."
    needs_maps = True
    offered = {}

    def output_shape(self, shapes: Shapes) -> Shape:
        if shapes[0][1:] == (1, 1):
            raise CnnvizError("a map of one cell has no variance")
        return shapes[0]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.instance_norm(
            inputs[0], weight=weights.get("weight"), bias=weights.get("bias"), eps=self.eps
        )

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return [(*one_cell(index[:1]), *whole(shapes[0][1:]))]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return Sweep(span=math.inf)

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.InstanceNorm2d", shapes[0][0], eps=(self.eps, 1e-5), affine=(self.affine, False))
