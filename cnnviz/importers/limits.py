"""How large an imported model may be. A small file can claim any size, so these come before the memory."""

import math
from typing import NamedTuple

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture
from cnnviz.network.architecture import MAX_VALUES
from cnnviz.network.layers.base import Layer, Shapes


class Limits(NamedTuple):
    file_bytes: int
    weights: int
    values: int  # in all the layers' outputs, for one picture
    multiply_adds: int
    seconds: int  # for reading a file

    def check(self, architecture: Architecture) -> None:
        check_count(sum(map(math.prod, architecture.weight_shapes.values())), self.weights, "weights")
        check_count(architecture.values, self.values, "values in its layers")
        check_count(architecture.multiply_adds, self.multiply_adds, "multiplications a picture")
        for layer in architecture.layers:
            self.check_scratch(layer, architecture.shapes_into(layer))

    def check_scratch(self, layer: Layer, shapes: Shapes) -> None:
        check_count(layer.scratch_values(shapes), 2 * self.values, "values in use within one layer")


OWNER = Limits(2 * 10**9, 250_000_000, MAX_VALUES, 10**12, 600)
VISITOR = Limits(150 * 10**6, 26_000_000, 40_000_000, 20 * 10**9, 60)  # room for ResNet-50


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise CnnvizError(f"This model is too large: it has more than the limit of {limit:,} {what}.")


class Budget:
    """A running total, for what is read a piece at a time."""

    def __init__(self, limit: int, what: str) -> None:
        self.limit, self.what, self.spent = limit, what, 0

    def spend(self, count: int) -> None:
        self.spent += max(count, 0)
        check_count(self.spent, self.limit, self.what)
