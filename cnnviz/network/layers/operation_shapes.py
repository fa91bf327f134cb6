"""For each family of operations, the shape of the result, found without taking any memory.

A rule has its operations' parameters, with shapes in place of tensors. A file's arguments are checked against
the annotations, and whatever else is wrong raises ValueError.
"""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from cnnviz.network.explanation import Shape
from cnnviz.network.layers.window import Natural, Positive, Window

MAX_AXES = 8
EXACT_IN_32_BITS = 2**24  # places are stored as floats, like every other tensor
Axis = Annotated[int, Field(ge=0, lt=MAX_AXES)]
Axes = Annotated[tuple[Axis, ...], Field(min_length=1, max_length=MAX_AXES)]
Count = Annotated[int, Field(ge=0, le=2**31)]
Length = Annotated[int, Field(ge=1, le=2**31)]
Lengths = Annotated[tuple[Length, ...], Field(min_length=1, max_length=MAX_AXES)]
Float32 = Annotated[float, Field(ge=-3.4e38, le=3.4e38)]


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _check_axes(x: Shape, *axes: int) -> None:
    _require(max(axes) < len(x) and len(set(axes)) == len(axes), "an axis is missing or given twice")


def of_one(x: Shape) -> Shape:
    return x


def of_two(x: Shape, y: Shape) -> Shape:
    return np.broadcast_shapes(x, y)


def of_three(x: Shape, y: Shape, z: Shape) -> Shape:
    return np.broadcast_shapes(x, y, z)


def power(x: Shape, *, exponent: Float32) -> Shape:
    return x


def reduced(x: Shape, *, axes: Axes) -> Shape:
    _check_axes(x, *axes)
    return tuple(1 if axis in axes else length for axis, length in enumerate(x))


def variance(x: Shape, *, axes: Axes, correction: Annotated[int, Field(ge=0, le=1)]) -> Shape:
    return reduced(x, axes=axes)


def along(x: Shape, *, axis: Axis) -> Shape:
    _check_axes(x, axis)
    return x


def join(*parts: Shape, axis: Axis) -> Shape:
    _require(len({reduced(x, axes=(axis,)) for x in parts}) == 1, "the parts differ along another axis")
    return (*parts[0][:axis], sum(x[axis] for x in parts), *parts[0][axis + 1 :])


def pad(x: Shape, *, before: tuple[Count, ...], after: tuple[Count, ...], value: Float32) -> Shape:
    _require(len(before) == len(after) == len(x), "each axis needs its padding")
    return tuple(map(sum, zip(before, x, after, strict=True)))


def resize(
    x: Shape, *, size: tuple[Length, Length], mode: Literal["bicubic", "nearest-exact"], corners: bool
) -> Shape:
    _require(len(x) == 4, "it takes a batch of maps")
    return (*x[:2], *size)


def rearrange(x: Shape, *, start: Count, sizes: Lengths, strides: tuple[Count, ...]) -> Shape:
    _require(len(sizes) == len(strides), "each size needs a stride")
    last = start + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
    _require(last < math.prod(x), "it reaches past the end of its input")
    return sizes


def pick(x: Shape, places: Shape) -> Shape:
    return places


def matrix_product(x: Shape, y: Shape) -> Shape:
    _require(min(len(x), len(y)) >= 2 and x[-1] == y[-2], "the matrices do not fit together")
    return (*np.broadcast_shapes(x[:-2], y[:-2]), x[-2], y[-1])


def convolve(
    x: Shape,
    filters: Shape,
    *,
    stride: tuple[Positive, Positive],
    padding: tuple[Natural, Natural],
    dilation: tuple[Positive, Positive],
    groups: Length,
) -> Shape:
    _require(len(x) == len(filters) == 4, "it takes a batch of maps, and filters")
    _require(x[1] == filters[1] * groups and filters[0] % groups == 0, "the filters do not fit the maps")
    window = Window((filters[2], filters[3]), stride, padding, dilation)
    return (x[0], filters[0], *window.output_size(x[2], x[3]))


def place_of_largest(
    x: Shape,
    *,
    size: tuple[Positive, Positive],
    stride: tuple[Positive, Positive],
    padding: tuple[Natural, Natural],
    ceil: bool,
) -> Shape:
    _require(len(x) == 4 and x[2] * x[3] <= EXACT_IN_32_BITS, "it takes a batch of maps that are not huge")
    _require(
        2 * padding[0] <= size[0] and 2 * padding[1] <= size[1], "its padding is more than half its window"
    )
    return (*x[:2], *Window(size, stride, padding, ceil=ceil).output_size(x[2], x[3]))


def unpool(x: Shape, places: Shape, *, size: tuple[Length, Length]) -> Shape:
    _require(len(x) == 4 and x == places, "it takes a batch of maps, and a place for each value")
    return (*x[:2], *size)


def sample(
    x: Shape, grid: Shape, *, outside: Literal["zeros", "border", "reflection"], corners: bool
) -> Shape:
    _require(
        len(x) == len(grid) == 4 and (x[0], 2) == (grid[0], grid[3]), "it takes maps, and a grid of points"
    )
    return (*x[:2], *grid[1:3])
