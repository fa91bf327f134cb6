"""Normalization: rescaling a cell by the statistics of the data or of its neighbours."""

import math
from collections.abc import Sequence
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeFloat, PositiveFloat
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Formula, Index, Line, Region, Shape, on_map
from cnnviz.network.layers.base import STRICT, Cell, Layer, Weights, expect_maps
from cnnviz.network.layers.window import Positive, Window, pair


def standardized(given: dict[str, float], name: str) -> list[Line]:
    """The two lines that batch norm and local contrast normalization have in common."""
    deviation = math.sqrt(given["variance"] + given["ε"])
    return [
        Line("deviation", "√({variance} + {ε})", deviation),
        Line(name, "({x} − {mean}) ÷ {deviation}", (given["x"] - given["mean"]) / deviation),
    ]


@dataclass(frozen=True, config=STRICT)
class Rescale(Layer):
    """Arithmetic with constants, such as a model's own (x − mean) ÷ std. Each is one number, or one a map."""

    factor: float | tuple[float, ...] = 1.0
    shift: float | tuple[float, ...] = 0.0
    by_cell: bool = False  # each cell has its own, stored like weights, as where a mean picture is subtracted

    kind = "rescale"
    title = "Rescale"
    sentence = "Multiply by a fixed number, and add another."
    statistics = ("factors", "shifts")

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return dict.fromkeys(self.statistics, shape) if self.by_cell else {}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {"factors": torch.ones(shape), "shifts": torch.zeros(shape)} if self.by_cell else {}

    def output_shape(self, shape: Shape) -> Shape:
        if any(isinstance(each, tuple) and len(each) != shape[0] for each in (self.factor, self.shift)):
            raise CnnvizError(f"its factor and shift need one number, or {shape[0]}")
        return shape

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0]
        if self.by_cell:
            return x * weights["factors"] + weights["shifts"]
        factor, shift = (
            x.new_tensor(each).view(-1, *[1] * (x.ndim - 2)) for each in (self.factor, self.shift)
        )
        return x * factor + shift

    def explain(self, cell: Cell) -> Formula:
        given = {"x": float(cell.read)}
        for name, each in (("factor", self.factor), ("shift", self.shift)):
            by_map = each[cell.index[0]] if isinstance(each, tuple) else each
            given[name] = float(cell.weights[f"{name}s"][cell.index]) if self.by_cell else by_map
        return Formula(cell.value, cell.read, given, [Line("output", "{x} × {factor} + {shift}", cell.value)])


@dataclass(frozen=True, config=STRICT)
class BatchNorm(Layer):
    eps: PositiveFloat = 1e-5
    momentum: Annotated[float, Field(ge=0, le=1)] = 0.1

    kind = "batch_norm"
    title = "Batch norm"
    sentence = "Standardize by the mean and variance met in training, then scale by γ and shift by β."
    statistics = ("running_mean", "running_var")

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
        lines = [*standardized(given, "z"), Line("output", "{γ} × {z} + {β}", cell.value)]
        return Formula(cell.value, cell.read, given, lines)


@dataclass(frozen=True, config=STRICT)
class LocalContrastNorm(Layer):
    """Each map by itself, over a square window that is cut short at the borders."""

    size: Positive = 5
    eps: PositiveFloat = 1e-5

    kind = "local_contrast_norm"
    title = "Contrast norm"
    sentence = "Subtract the mean of the cells nearby and divide by their deviation."

    @property
    def window(self) -> Window:
        return Window(pair(self.size), padding=pair(self.size // 2))

    def output_shape(self, shape: Shape) -> Shape:
        if self.size % 2 == 0:
            raise CnnvizError("its window needs a middle cell, so its size must be odd")
        return expect_maps(shape)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0]
        nearby, real = self.window.patches(x), self.window.patches(torch.ones_like(x[:1, :1]))
        # Measured from the cell itself, so that a flat patch gives exactly 0 and not rounding noise.
        offsets = (nearby - x[..., None]) * real
        mean = offsets.sum(-1) / real.sum(-1)
        variance = ((offsets - mean[..., None]).square() * real).sum(-1) / real.sum(-1)
        return -mean / (variance + self.eps).sqrt()

    def reads(self, index: Index, shape: Shape) -> Region:
        channel, row, column = index
        return (range(channel, channel + 1), *self.window.covers(row, column))

    def explain(self, cell: Cell) -> Formula:
        nearby = cell.read[on_map(cell.inputs[0], cell.region)].double()
        given = {
            "x": float(cell.inputs[0][cell.index]),
            "mean": float(nearby.mean()),
            "variance": float(nearby.var(correction=0)),
            "ε": self.eps,
        }
        return Formula(cell.value, cell.read, given, standardized(given, "output"))


@dataclass(frozen=True, config=STRICT)
class LocalResponseNorm(Layer):
    """AlexNet's, with PyTorch's meaning of α: it multiplies the mean square, not the sum."""

    size: Positive = 5
    alpha: NonNegativeFloat = 1e-4
    beta: NonNegativeFloat = 0.75
    k: PositiveFloat = 1.0

    kind = "local_response_norm"
    title = "Response norm"
    sentence = "Damp a cell when the neighbouring maps are strong at the same place."

    def output_shape(self, shape: Shape) -> Shape:
        return expect_maps(shape)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.local_response_norm(inputs[0], self.size, self.alpha, self.beta, self.k)

    def reads(self, index: Index, shape: Shape) -> Region:
        first = index[0] - self.size // 2
        return (range(first, first + self.size), *super().reads(index, shape)[1:])

    def explain(self, cell: Cell) -> Formula:
        squares = float(cell.read.double().square().sum())
        given = {"x": float(cell.inputs[0][cell.index]), "sum of squares": squares, "n": self.size}
        given |= {"k": self.k, "α": self.alpha, "β": self.beta}
        damping = (self.k + self.alpha * squares / self.size) ** self.beta
        lines = [
            Line("damping", "({k} + {α} × {sum of squares} ÷ {n}) ^ {β}", damping),
            Line("output", "{x} ÷ {damping}", cell.value),
        ]
        return Formula(cell.value, cell.read, given, lines)
