"""Local normalization: rescaling a cell by its neighbours."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from pydantic import NonNegativeFloat, PositiveFloat
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Formula, Index, Line, Shape, on_map
from cnnviz.network.layers.base import (
    STRICT,
    Cell,
    Layer,
    Reads,
    Shapes,
    Weights,
    one_cell,
    source_of,
)
from cnnviz.network.layers.normalization import standardized
from cnnviz.network.layers.window import Positive, Window, Windowed, pair


@dataclass(frozen=True, config=STRICT)
class LocalContrastNorm(Windowed):
    """Each map by itself, over a square window that is cut short at the borders."""

    size: Positive = 5
    eps: PositiveFloat = 1e-5

    kind = "local_contrast_norm"
    title = "Contrast norm"
    sentence = "Subtract the mean of the cells nearby and divide by their deviation."
    ignores_padding = True
    offered = {"size": 5}
    helper = """
        class LocalContrastNorm(nn.Module):
            def __init__(self, size, eps):
                super().__init__()
                self.mean = nn.AvgPool2d(size, 1, size // 2, count_include_pad=False)
                self.eps = eps

            def forward(self, x):
                variance = (self.mean(x * x) - self.mean(x) ** 2).clamp(min=0)
                return (x - self.mean(x)) / (variance + self.eps).sqrt()
        """

    @property
    def window(self) -> Window:
        return Window(pair(self.size), padding=pair(self.size // 2))

    def output_shape(self, shapes: Shapes) -> Shape:
        if self.size % 2 == 0:
            raise CnnvizError("its window needs a middle cell, so its size must be odd")
        return shapes[0]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0]
        nearby, real = self.window.patches(x), self.window.patches(torch.ones_like(x[:1, :1]))
        # Measured from the cell itself, so that a flat patch gives exactly 0 and not rounding noise.
        offsets = (nearby - x[..., None]) * real
        mean = offsets.sum(-1) / real.sum(-1)
        variance = ((offsets - mean[..., None]).square() * real).sum(-1) / real.sum(-1)
        return -mean / (variance + self.eps).sqrt()

    def module(self, shapes: Shapes) -> str:
        return source_of("LocalContrastNorm", self.size, self.eps)

    def explain(self, cell: Cell) -> Formula:
        nearby = cell.read[on_map(cell.inputs[0], cell.region)].double()
        given = {
            "x": float(cell.inputs[0][cell.index]),
            "mean": float(nearby.mean()),
            "variance": float(nearby.var(correction=0)),
            "ε": self.eps,
        }
        return Formula(cell.value, cell.read, given, standardized(given, cell.value))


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
    needs_maps = True
    offered = {"size": 5}

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return F.local_response_norm(inputs[0], self.size, self.alpha, self.beta, self.k)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        first = index[0] - self.size // 2
        return [(range(first, first + self.size), *one_cell(index[1:]))]

    def scratch_values(self, shapes: Shapes) -> int:
        return math.prod(shapes[0]) * self.size

    def module(self, shapes: Shapes) -> str:
        return source_of("nn.LocalResponseNorm", self.size, self.alpha, self.beta, self.k)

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
