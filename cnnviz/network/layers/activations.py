"""Activation functions, and softmax."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.network.explanation import Curve, Index, Line, Region, Shape, Share
from cnnviz.network.layers.base import STRICT, Cell, Layer, Weights, expect_vector


class Activation(Layer):
    """One function, applied to each cell by itself."""

    formula: ClassVar[str]
    reach: ClassVar[float] = 4.0  # its graph runs at least this far each way

    @abstractmethod
    def function(self, x: Tensor) -> Tensor: ...

    def constants(self) -> dict[str, float]:
        return {}

    def lines(self, x: float, output: float) -> list[Line]:
        return [Line("output", self.formula, output)]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return self.function(inputs[0])

    def explain(self, cell: Cell) -> Curve:
        given = {"x": float(cell.read), **self.constants()}
        reach = self.reach
        while reach < max(map(abs, given.values())):  # doubling keeps the axis still as x moves
            reach *= 2
        xs = torch.arange(-80, 81) * (reach / 80)
        return Curve(cell.value, cell.read, given, self.lines(given["x"], cell.value), xs, self.function(xs))


@dataclass(frozen=True, config=STRICT)
class Threshold(Activation):
    level: float = 0.0

    kind = "threshold"
    title = "Threshold"
    sentence = "A cell fires, with a 1, if its input is above the level. Otherwise it gives 0."
    formula = "1 if {x} > {level} else 0"
    signed = False

    def function(self, x: Tensor) -> Tensor:
        # A comparison would cut the gradient's path. This keeps it, with the step's true slope of 0.
        return (x - self.level).relu().sign()

    def constants(self) -> dict[str, float]:
        return {"level": self.level}


class ReLU(Activation):
    kind = "relu"
    title = "ReLU"
    sentence = "Keep what is positive, and turn what is negative into zero."
    formula = "max(0, {x})"
    signed = False
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return x.relu()


@dataclass(frozen=True, config=STRICT)
class LeakyReLU(Activation):
    slope: float = 0.01

    kind = "leaky_relu"
    title = "Leaky ReLU"
    sentence = "Keep what is positive, and let a small share of what is negative through."
    formula = "max(0, {x}) + {slope} × min(0, {x})"
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.slope)

    def constants(self) -> dict[str, float]:
        return {"slope": self.slope}


class ReLU6(Activation):
    kind = "relu6"
    title = "ReLU6"
    sentence = "Turn what is negative into zero, and let nothing rise above 6."
    formula = "min(max(0, {x}), 6)"
    signed = False
    keeps_scale = True
    reach = 8.0

    def function(self, x: Tensor) -> Tensor:
        return F.relu6(x)


@dataclass(frozen=True, config=STRICT)
class ELU(Activation):
    alpha: float = 1.0

    kind = "elu"
    title = "ELU"
    sentence = "Keep what is positive, and bend what is negative smoothly towards −α."
    formula = "{α} × (exp({x}) − 1)"  # below 0
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.elu(x, self.alpha)

    def constants(self) -> dict[str, float]:
        return {"α": self.alpha}

    def lines(self, x: float, output: float) -> list[Line]:
        return [Line("output", "{x}" if x > 0 else self.formula, output)]


@dataclass(frozen=True, config=STRICT)
class GELU(Activation):
    approximate: Literal["none", "tanh"] = "none"

    kind = "gelu"
    title = "GELU"
    sentence = "A smooth ReLU: multiply each value by the share of a bell curve that lies below it."
    formula = "{x} × {share}"
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.gelu(x, approximate=self.approximate)

    def lines(self, x: float, output: float) -> list[Line]:
        if self.approximate == "none":
            steps = [Line("share", "(1 + erf({x} ÷ √(2))) ÷ 2", (1 + math.erf(x / math.sqrt(2))) / 2)]
        else:
            u = math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)
            steps = [
                Line("u", "√(2 ÷ π) × ({x} + 0.044715 × ({x}) ^ 3)", u),
                Line("share", "(1 + tanh({u})) ÷ 2", (1 + math.tanh(u)) / 2),
            ]
        return [*steps, *super().lines(x, output)]


class SiLU(Activation):
    kind = "silu"
    title = "SiLU"
    sentence = "A smooth ReLU, also called swish: multiply each value by its own sigmoid."
    formula = "{x} ÷ (1 + exp(−{x}))"
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.silu(x)


class Sigmoid(Activation):
    kind = "sigmoid"
    title = "Sigmoid"
    sentence = "Squash each value smoothly into the range from 0 to 1."
    formula = "1 ÷ (1 + exp(−{x}))"
    signed = False

    def function(self, x: Tensor) -> Tensor:
        return x.sigmoid()


class Tanh(Activation):
    kind = "tanh"
    title = "Tanh"
    sentence = "Squash each value smoothly into the range from −1 to 1."
    formula = "tanh({x})"

    def function(self, x: Tensor) -> Tensor:
        return x.tanh()


class Softmax(Layer):
    kind = "softmax"
    title = "Softmax"
    sentence = "Raise e to the power of each score, then divide by the total, so that they sum to 1."
    signed = False

    def output_shape(self, shape: Shape) -> Shape:
        return expect_vector(shape)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return inputs[0].softmax(dim=1)

    def reads(self, index: Index, shape: Shape) -> Region:
        return (range(shape[0]),)

    def explain(self, cell: Cell) -> Share:
        scores = cell.read
        # Taking one number from every score leaves the quotients as they are.
        top = float(scores.max())
        shift = 0.0 if 0 <= top <= 16 else top
        return Share(cell.value, scores, shift, (scores.double() - shift).exp())
