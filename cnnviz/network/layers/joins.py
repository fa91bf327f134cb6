"""Layers that take several inputs: add, multiply and concatenate."""

import math
import operator
from collections.abc import Sequence
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Formula, Index, Line, Region, Shape
from cnnviz.network.layers.base import Cell, Layer, Reads, Shapes, Weights, one_cell, shape_text
from cnnviz.network.layers.wiring import copied


class Join(Layer):
    joins = True
    offered = {}

    def scratch_values(self, shapes: Shapes) -> int:
        """Each input after the first makes a new result."""
        return (len(shapes) - 1) * math.prod(self.output_shape(shapes))


def _listed(shapes: Shapes) -> str:
    return " and ".join(map(shape_text, dict.fromkeys(shapes)))


def _combined(cell: Cell, sign: str) -> Formula:
    terms = torch.cat([term.flatten() for term in cell.terms])
    given = {f"x{number}": term for number, term in enumerate(terms.tolist(), 1)}
    formula = f" {sign} ".join(f"{{{name}}}" for name in given)
    return Formula(cell.value, terms, given, [Line("output", formula, cell.value)])


def broadcast_reads(index: Index, shapes: Shapes) -> Reads:
    """An axis of length 1 serves every place along that axis."""
    return [
        one_cell(tuple(min(i, length - 1) for i, length in zip(index, shape, strict=False)))
        for shape in shapes
    ]


class Add(Join):
    kind = "add"
    title = "Add"
    sentence = "Add the inputs cell by cell. This is how a skip connection rejoins."

    def output_shape(self, shapes: Shapes) -> Shape:
        if len(set(shapes)) > 1:
            raise CnnvizError(f"its inputs differ in shape ({_listed(shapes)})")
        return shapes[0]

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return reduce(torch.add, inputs)

    def explain(self, cell: Cell) -> Formula:
        return _combined(cell, "+")

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        return " + ".join(inputs)


class Multiply(Join):
    """With broadcasting. Beside maps, a vector has one number for each map."""

    kind = "multiply"
    title = "Multiply"
    sentence = "Multiply the inputs cell by cell. One number can turn a whole map up or down, as a gate."

    def output_shape(self, shapes: Shapes) -> Shape:
        rank = max(map(len, shapes))
        try:
            return np.broadcast_shapes(*((*shape, 1, 1)[:rank] for shape in shapes))
        except ValueError:
            raise CnnvizError(f"its inputs' shapes do not go together ({_listed(shapes)})") from None

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        rank = max(x.ndim for x in inputs)
        product: Tensor = reduce(operator.mul, [x if x.ndim == rank else x[:, :, None, None] for x in inputs])
        return product

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return broadcast_reads(index, shapes)

    def explain(self, cell: Cell) -> Formula:
        return _combined(cell, "×")

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        rank = max(map(len, shapes))
        return " * ".join(
            x if len(shape) == rank else f"{x}[:, :, None, None]"
            for x, shape in zip(inputs, shapes, strict=True)
        )


class Concat(Join):
    kind = "concat"
    title = "Concat"
    sentence = "Stack the inputs one after another, changing nothing. This is how branches rejoin."
    keeps_maps = False
    skip_first = True  # older maps come first, as in DenseNet

    def output_shape(self, shapes: Shapes) -> Shape:
        if len({shape[1:] for shape in shapes}) > 1:
            raise CnnvizError(f"its inputs' maps differ in size ({_listed(shapes)})")
        return (sum(shape[0] for shape in shapes), *shapes[0][1:])

    def shape_arithmetic(self, shapes: Shapes) -> str:
        channels = " + ".join(str(shape[0]) for shape in shapes)
        return " × ".join([f"({channels})", *map(str, shapes[0][1:])])

    def scratch_values(self, shapes: Shapes) -> int:
        return 0

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        return torch.cat(list(inputs), 1)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return self.box_reads(one_cell(index), shapes)

    def box_reads(self, box: Region, shapes: Shapes) -> Reads:
        regions: Reads = []
        start = 0
        for shape in shapes:
            channels = range(max(box[0].start - start, 0), min(box[0].stop - start, shape[0]))
            regions.append((channels, *box[1:]) if channels else None)
            start += shape[0]
        return regions

    def explain(self, cell: Cell) -> Formula:
        return copied(cell)

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        return f"torch.cat([{', '.join(inputs)}], dim=1)"
