"""Multiplying by numbers that do not depend on the picture: fixed ones, or learnt ones."""

from collections.abc import Sequence

import torch
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Formula, Line, Shape
from cnnviz.network.layers.base import STRICT, Cell, Layer, Shapes, Weights, source_of


def by_map(numbers: Tensor, batch: Tensor) -> Tensor:
    """One number for each map, shaped so that it broadcasts over a batch."""
    return numbers.view(-1, *[1] * (batch.ndim - 2))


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
    offered = {"factor": 1.0, "shift": 0.0}
    helper = """
        class Rescale(nn.Module):
            def __init__(self, factor, shift):
                super().__init__()
                self.factor, self.shift = factor, shift

            def forward(self, x):
                by_map = [-1] + [1] * (x.ndim - 2)
                return x * x.new_tensor(self.factor).view(by_map) + x.new_tensor(self.shift).view(by_map)


        class RescaleByCell(nn.Module):
            def __init__(self, *shape):
                super().__init__()
                self.register_buffer("factors", torch.ones(shape))
                self.register_buffer("shifts", torch.zeros(shape))

            def forward(self, x):
                return x * self.factors + self.shifts
        """

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return dict.fromkeys(self.statistics, shape) if self.by_cell else {}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {"factors": torch.ones(shape), "shifts": torch.zeros(shape)} if self.by_cell else {}

    def output_shape(self, shapes: Shapes) -> Shape:
        maps = shapes[0][0]
        if any(isinstance(each, tuple) and len(each) != maps for each in (self.factor, self.shift)):
            raise CnnvizError(f"its factor and shift need one number, or {maps}")
        return shapes[0]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        x = inputs[0]
        if self.by_cell:
            return (x * weights["factors"]).add_(weights["shifts"])
        scaled = x * by_map(x.new_tensor(self.factor), x)
        return scaled.add_(by_map(x.new_tensor(self.shift), x)) if self.shift else scaled

    def explain(self, cell: Cell) -> Formula:
        given = {"x": float(cell.read)}
        for name, each in (("factor", self.factor), ("shift", self.shift)):
            own = each[cell.index[0]] if isinstance(each, tuple) else each
            given[name] = float(cell.weights[f"{name}s"][cell.index]) if self.by_cell else own
        return Formula(cell.value, cell.read, given, [Line("output", "{x} × {factor} + {shift}", cell.value)])

    def module(self, shapes: Shapes) -> str:
        if self.by_cell:
            return source_of("RescaleByCell", *shapes[0])
        return source_of("Rescale", self.factor, self.shift)


class LayerScale(Layer):
    kind = "layer_scale"
    title = "Layer scale"
    sentence = "Multiply each map by a number of its own, which the network learns."
    helper = """
        class LayerScale(nn.Module):
            def __init__(self, channels):
                super().__init__()
                self.weight = nn.Parameter(torch.ones(channels))

            def forward(self, x):
                return x * self.weight.view([-1] + [1] * (x.ndim - 2))
        """

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return {"weight": shape[:1]}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {"weight": torch.ones(shape[0])}

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return inputs[0] * by_map(weights["weight"], inputs[0])

    def explain(self, cell: Cell) -> Formula:
        given = {"x": float(cell.read), "γ": float(cell.weights["weight"][cell.index[0]])}
        return Formula(cell.value, cell.read, given, [Line("output", "{γ} × {x}", cell.value)])

    def module(self, shapes: Shapes) -> str:
        return source_of("LayerScale", shapes[0][0])
