"""Activation functions, and softmax."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal

import torch
import torch.nn.functional as F
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.network.explanation import Curve, Index, Line, Shape, Share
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


class Activation(Layer):
    """One function, applied to each cell by itself."""

    formula: ClassVar[str]
    reach: ClassVar[float] = 4.0  # its graph runs at least this far each way
    offered = {}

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

    def module(self, shapes: Shapes) -> str:
        """Most have PyTorch's name, and no settings."""
        return f"nn.{type(self).__name__}()"


@dataclass(frozen=True, config=STRICT)
class Threshold(Activation):
    level: float = 0.0

    kind = "threshold"
    title = "Threshold"
    sentence = "A cell fires, with a 1, if its input is above the level. Otherwise it gives 0."
    formula = "1 if {x} > {level} else 0"
    signed = False
    offered = {"level": 0.0}
    helper = """
        class Step(nn.Module):
            def __init__(self, level):
                super().__init__()
                self.level = level

            def forward(self, x):
                return (x - self.level).relu().sign()
        """

    def function(self, x: Tensor) -> Tensor:
        # A comparison would cut the gradient's path. This keeps it, with the step's true slope of 0.
        return (x - self.level).relu().sign()

    def constants(self) -> dict[str, float]:
        return {"level": self.level}

    def module(self, shapes: Shapes) -> str:
        return source_of("Step", self.level)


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
    offered = {"slope": 0.01}

    def function(self, x: Tensor) -> Tensor:
        return F.leaky_relu(x, self.slope)

    def constants(self) -> dict[str, float]:
        return {"slope": self.slope}

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.LeakyReLU", self.slope)


@dataclass(frozen=True, config=STRICT)
class PReLU(Layer):
    shared: bool = False  # one slope for the whole layer, not one for each map

    kind = "prelu"
    title = "PReLU"
    sentence = "A leaky ReLU that learns how much of what is negative to let through."
    keeps_scale = True
    offered = {"shared": False}

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return {"weight": (1,) if self.shared else shape[:1]}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {"weight": torch.full(self.weight_shapes(shape)["weight"], 0.25)}

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.prelu(inputs[0], weights["weight"])

    def explain(self, cell: Cell) -> Curve:
        slope = cell.weights["weight"][0 if self.shared else cell.index[0]]
        return LeakyReLU(self.name, float(slope)).explain(cell)

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.PReLU", *self.weight_shapes(shapes[0])["weight"])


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
    offered = {"alpha": 1.0}

    def function(self, x: Tensor) -> Tensor:
        return F.elu(x, self.alpha)

    def constants(self) -> dict[str, float]:
        return {"α": self.alpha}

    def lines(self, x: float, output: float) -> list[Line]:
        return [Line("output", "{x}" if x > 0 else self.formula, output)]

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.ELU", self.alpha)


@dataclass(frozen=True, config=STRICT)
class GELU(Activation):
    approximate: Literal["none", "tanh"] = "none"

    kind = "gelu"
    title = "GELU"
    sentence = "A smooth ReLU: multiply each value by the share of a bell curve that lies below it."
    formula = "{x} × {share}"
    keeps_scale = True
    offered = {"approximate": "none"}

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

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.GELU", approximate=(self.approximate, "none"))


class SiLU(Activation):
    kind = "silu"
    title = "SiLU"
    sentence = "A smooth ReLU, also called swish: multiply each value by its own sigmoid."
    formula = "{x} ÷ (1 + exp(−{x}))"
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.silu(x)


class Mish(Activation):
    kind = "mish"
    title = "Mish"
    sentence = "A smooth ReLU with a small dip below zero, much like SiLU."
    formula = "{x} × tanh(ln(1 + exp({x})))"
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.mish(x)


class Hardswish(Activation):
    kind = "hard_swish"
    title = "Hard swish"
    sentence = "SiLU made cheap for phones: multiply each value by its own hard sigmoid."
    formula = "{x} × min(max(0, {x} + 3), 6) ÷ 6"
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return F.hardswish(x)


class Hardsigmoid(Activation):
    kind = "hard_sigmoid"
    title = "Hard sigmoid"
    sentence = "A sigmoid made of straight lines: 0 below −3, 1 above 3, and a ramp between them."
    formula = "min(max(0, {x} + 3), 6) ÷ 6"
    signed = False

    def function(self, x: Tensor) -> Tensor:
        return F.hardsigmoid(x)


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
    """Over a vector or, at each pixel, over the maps."""

    kind = "softmax"
    title = "Softmax"
    sentence = "Raise e to the power of each score, then divide by the total, so that they sum to 1."
    signed = False

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return inputs[0].softmax(dim=1)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return [across_maps(index, shapes[0])]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        return sweep_across_maps(shapes[0])

    def module(self, shapes: Shapes) -> str:
        return "nn.Softmax(dim=1)"

    def explain(self, cell: Cell) -> Share:
        scores = cell.read.flatten()
        # Taking one number from every score leaves the quotients as they are.
        top = float(scores.max())
        shift = 0.0 if 0 <= top <= 16 else top
        return Share(cell.value, scores, cell.index[0], shift, (scores.double() - shift).exp())
