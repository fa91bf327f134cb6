"""The fixed list of pure tensor operations. Their names and arguments are part of the model file's format.

Each takes one picture's tensors, and then constant arguments, which are checked against its annotations.
"""

import math
from collections.abc import Callable
from typing import Annotated, Literal, NamedTuple

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

MAX_AXES = 8
Axis = Annotated[int, Field(ge=0, lt=MAX_AXES)]
Axes = Annotated[tuple[Axis, ...], Field(min_length=1, max_length=MAX_AXES)]
Count = Annotated[int, Field(ge=0, le=2**31)]
Counts = Annotated[tuple[Count, ...], Field(max_length=2 * MAX_AXES)]


def power(x: Tensor, *, exponent: float) -> Tensor:
    return x**exponent


def greater(x: Tensor, y: Tensor) -> Tensor:
    """1 or 0. A comparison would cut the gradient's path, and this keeps it, with a slope of 0."""
    return (x - y).relu().sign()


def choose(condition: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return torch.where(condition != 0, x, y)


def total(x: Tensor, *, axes: Axes) -> Tensor:
    return x.sum(axes, keepdim=True)


def mean(x: Tensor, *, axes: Axes) -> Tensor:
    return x.mean(axes, keepdim=True)


def largest(x: Tensor, *, axes: Axes) -> Tensor:
    return x.amax(axes, keepdim=True)


def smallest(x: Tensor, *, axes: Axes) -> Tensor:
    return x.amin(axes, keepdim=True)


def variance(x: Tensor, *, axes: Axes, correction: Literal[0, 1]) -> Tensor:
    return x.var(axes, correction=correction, keepdim=True)


def length(x: Tensor, *, axes: Axes) -> Tensor:
    result: Tensor = torch.linalg.vector_norm(x, dim=axes, keepdim=True)
    return result


def softmax(x: Tensor, *, axis: Axis) -> Tensor:
    return x.softmax(axis)


def running_sum(x: Tensor, *, axis: Axis) -> Tensor:
    return x.cumsum(axis)


def join(*parts: Tensor, axis: Axis) -> Tensor:
    return torch.cat(parts, axis)


def pad(x: Tensor, *, sides: Counts, value: Annotated[float, Field(ge=-3.41e38, le=3.41e38)]) -> Tensor:
    return F.pad(x, sides, value=value)


def resize(
    x: Tensor, *, size: tuple[Count, Count], mode: Literal["bicubic", "nearest-exact"], corners: bool
) -> Tensor:
    return F.interpolate(x, size, mode=mode, align_corners=corners if mode == "bicubic" else None)


def rearrange(x: Tensor, *, start: Count, sizes: Counts, strides: Counts) -> Tensor:
    """Place (i, j) gets the cell numbered start + i × strides[0] + j × strides[1], in reading order."""
    if start + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True)) >= x.numel():
        raise ValueError("it reaches past the end of its input")
    return x.contiguous().view(-1)[start:].as_strided(sizes, strides).contiguous()


def pick(x: Tensor, places: Tensor) -> Tensor:
    """`places` are numbers of the input's cells, in reading order."""
    return x.flatten()[places.long().clamp(0, x.numel() - 1)]


def matrix_product(x: Tensor, y: Tensor) -> Tensor:
    if min(x.ndim, y.ndim) < 2:
        raise ValueError("it takes matrices")
    return x @ y


def _product_costs(x: tuple[int, ...], y: tuple[int, ...]) -> tuple[int, int]:
    matrices = math.prod(torch.broadcast_shapes(x[:-2], y[:-2]))
    return matrices * x[-2] * x[-1] * y[-1], matrices * (math.prod(x[-2:]) + math.prod(y[-2:]))


class Known(NamedTuple):
    function: Callable[..., Tensor]
    sentence: str
    cell_by_cell: bool = False  # with broadcasting
    costs: Callable[..., tuple[int, int]] = lambda *shapes: (0, 0)  # multiply-adds, and scratch values


def _of_one(function: Callable[[Tensor], Tensor], sentence: str) -> Known:
    """Wrapped, so that a file cannot pass PyTorch's own keywords."""
    return Known(lambda x: function(x), sentence, cell_by_cell=True)


def _of_two(function: Callable[[Tensor, Tensor], Tensor], sentence: str) -> Known:
    return Known(lambda x, y: function(x, y), sentence, cell_by_cell=True)


OPERATIONS = {
    "absolute": _of_one(torch.abs, "Drop each value's sign."),
    "square_root": _of_one(torch.sqrt, "Take each value's square root."),
    "exponential": _of_one(torch.exp, "Raise e to the power of each value."),
    "logarithm": _of_one(torch.log, "Take each value's natural logarithm."),
    "softplus": _of_one(F.softplus, "A smooth ReLU: ln(1 + exp(x))."),
    "error_function": _of_one(torch.erf, "Take the error function, erf, of each value."),
    "sine": _of_one(torch.sin, "Take each value's sine."),
    "cosine": _of_one(torch.cos, "Take each value's cosine."),
    "sign": _of_one(torch.sign, "Give 1 for what is positive, and −1 for what is negative."),
    "round": _of_one(torch.round, "Round each value to the nearest whole number."),
    "round_down": _of_one(torch.floor, "Round each value down to a whole number."),
    "power": Known(power, "Raise each value to a fixed power.", cell_by_cell=True),
    "add": _of_two(torch.add, "Add two tensors, repeating the smaller one to fit."),
    "subtract": _of_two(torch.sub, "Subtract one tensor from another."),
    "multiply": _of_two(torch.mul, "Multiply two tensors cell by cell."),
    "divide": _of_two(torch.div, "Divide one tensor by another, cell by cell."),
    "maximum": _of_two(torch.maximum, "Keep the larger of two values."),
    "minimum": _of_two(torch.minimum, "Keep the smaller of two values."),
    "greater": _of_two(greater, "Give 1 where the first value is the larger, and otherwise 0."),
    "choose": Known(choose, "Take each cell from one tensor or another, by a condition.", cell_by_cell=True),
    "sum": Known(total, "Add up along some axes."),
    "mean": Known(mean, "Take the mean along some axes."),
    "largest": Known(largest, "Keep the largest value along some axes."),
    "smallest": Known(smallest, "Keep the smallest value along some axes."),
    "variance": Known(variance, "Take the variance along some axes."),
    "length": Known(length, "Take the square root of the sum of squares along some axes."),
    "softmax": Known(softmax, "Take a softmax along one axis, as attention does."),
    "running_sum": Known(running_sum, "Keep a running total along one axis."),
    "join": Known(join, "Put tensors end to end along one axis."),
    "pad": Known(pad, "Put a border of one value round a tensor."),
    "resize": Known(resize, "Resize each map."),
    "rearrange": Known(rearrange, "Move values to other places in a regular pattern, changing none."),
    "pick": Known(pick, "Copy values from a fixed list of places, changing none."),
    "matrix_product": Known(matrix_product, "Multiply two matrices.", costs=_product_costs),
}
