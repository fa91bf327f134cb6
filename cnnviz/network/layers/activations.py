"""Activation functions, and softmax."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import torch
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.network.explanation import Curve, Index, Line, Region, Shape, Share
from cnnviz.network.layers.base import STRICT, Cell, Layer, Weights, expect_vector


class Activation(Layer):
    """One function, applied to each cell by itself."""

    formula: ClassVar[str]

    @abstractmethod
    def function(self, x: Tensor) -> Tensor: ...

    def constants(self) -> dict[str, float]:
        return {}

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return self.function(inputs[0])

    def explain(self, cell: Cell) -> Curve:
        given = {"x": float(cell.read), **self.constants()}
        reach = 4.0
        while reach < max(map(abs, given.values())):  # doubling keeps the axis still as x moves
            reach *= 2
        xs = torch.arange(-80, 81) * (reach / 80)
        lines = [Line("output", self.formula, cell.value)]
        return Curve(cell.value, cell.read, given, lines, xs, self.function(xs))


@dataclass(frozen=True, config=STRICT)
class Threshold(Activation):
    level: float = 0.0

    kind = "threshold"
    title = "Threshold"
    sentence = "A cell fires, with a 1, if its input is above the level. Otherwise it gives 0."
    formula = "1 if {x} > {level} else 0"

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
    keeps_scale = True

    def function(self, x: Tensor) -> Tensor:
        return x.relu()


class Sigmoid(Activation):
    kind = "sigmoid"
    title = "Sigmoid"
    sentence = "Squash each value smoothly into the range from 0 to 1."
    formula = "1 ÷ (1 + exp(−{x}))"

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
