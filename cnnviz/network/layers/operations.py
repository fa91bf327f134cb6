"""The fixed list of pure tensor operations. Their names and arguments are part of the model file's format.

Each takes one picture's tensors, and then constant arguments. operation_shapes.py says which they may be.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.network.explanation import Shape
from cnnviz.network.layers import operation_shapes as shapes

Axes = tuple[int, ...]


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


def variance(x: Tensor, *, axes: Axes, correction: int) -> Tensor:
    return x.var(axes, correction=correction, keepdim=True)


def deviation(x: Tensor, *, axes: Axes, correction: int) -> Tensor:
    """Unlike the square root of the variance, it has a finite slope where all the values are equal."""
    return x.std(axes, correction=correction, keepdim=True)


def length(x: Tensor, *, axes: Axes) -> Tensor:
    result: Tensor = torch.linalg.vector_norm(x, dim=axes, keepdim=True)
    return result


def softmax(x: Tensor, *, axis: int) -> Tensor:
    return x.softmax(axis)


def log_softmax(x: Tensor, *, axis: int) -> Tensor:
    return x.log_softmax(axis)


def running_sum(x: Tensor, *, axis: int) -> Tensor:
    return x.cumsum(axis)


def join(*parts: Tensor, axis: int) -> Tensor:
    return torch.cat(parts, axis)


def pad(x: Tensor, *, before: Shape, after: Shape, value: float) -> Tensor:
    last_axis_first = zip(reversed(before), reversed(after), strict=True)
    return F.pad(x, [amount for both in last_axis_first for amount in both], value=value)


def resize(x: Tensor, *, size: Shape, mode: str, corners: bool) -> Tensor:
    return F.interpolate(x, size, mode=mode, align_corners=corners if mode == "bicubic" else None)


def rearrange(x: Tensor, *, start: int, sizes: Shape, strides: Shape) -> Tensor:
    """Place (i, j) gets the cell numbered start + i × strides[0] + j × strides[1], in reading order."""
    return x.contiguous().view(-1)[start:].as_strided(sizes, strides).contiguous()


def pick(x: Tensor, places: Tensor) -> Tensor:
    """`places` are numbers of the input's cells, in reading order."""
    return x.flatten()[places.long().clamp(0, x.numel() - 1)]


def convolve(x: Tensor, filters: Tensor, **window: Any) -> Tensor:
    return F.conv2d(x, filters, **window)


def place_of_largest(x: Tensor, *, size: Shape, stride: Shape, padding: Shape, ceil: bool) -> Tensor:
    """Numbered in reading order within each map. Adding 0 × the values keeps the gradient's path."""
    values, places = F.max_pool2d(x, size, stride, padding, ceil_mode=ceil, return_indices=True)
    result: Tensor = places + 0 * values
    return result


def unpool(x: Tensor, places: Tensor, *, size: Shape) -> Tensor:
    empty = x.new_zeros(*x.shape[:2], math.prod(size))
    on_map = places.flatten(2).long().clamp(0, math.prod(size) - 1)
    return empty.scatter(2, on_map, x.flatten(2)).view(*x.shape[:2], *size)


def sample(x: Tensor, grid: Tensor, *, outside: str, corners: bool) -> Tensor:
    return F.grid_sample(x, grid.nan_to_num(), padding_mode=outside, align_corners=corners)


class Costs(NamedTuple):
    multiply_adds: int = 0
    scratch_values: int = 0


def _product_costs(result: Shape, x: Shape, y: Shape, **_: Any) -> Costs:
    """A matrix that is broadcast is copied."""
    return Costs(math.prod(result) * x[-1], math.prod(result[:-2]) * (math.prod(x[-2:]) + math.prod(y[-2:])))


def _convolution_costs(result: Shape, x: Shape, filters: Shape, *, padding: Shape, **_: Any) -> Costs:
    padded = (x[2] + 2 * padding[0]) * (x[3] + 2 * padding[1])
    windows = math.prod((*result[2:], *filters[2:]))
    return Costs(math.prod((*result, *filters[1:])), x[0] * x[1] * max(padded, windows))


def _pooling_costs(result: Shape, x: Shape, *, size: Shape, **_: Any) -> Costs:
    return Costs(scratch_values=math.prod((*result, *size)))


class Listed(NamedTuple):
    function: Callable[..., Tensor]
    shape: Callable[..., Shape]
    sentence: str
    costs: Callable[..., Costs] = lambda *shapes, **arguments: Costs()

    @property
    def is_cell_by_cell(self) -> bool:
        return self.shape in (shapes.of_one, shapes.of_two, shapes.of_three, shapes.power)


OPERATIONS = {
    "absolute": Listed(torch.abs, shapes.of_one, "Drop each value's sign."),
    "square_root": Listed(torch.sqrt, shapes.of_one, "Take each value's square root."),
    "exponential": Listed(torch.exp, shapes.of_one, "Raise e to the power of each value."),
    "logarithm": Listed(torch.log, shapes.of_one, "Take each value's natural logarithm."),
    "softplus": Listed(F.softplus, shapes.of_one, "A smooth ReLU: ln(1 + exp(x))."),
    "error_function": Listed(torch.erf, shapes.of_one, "Take the error function, erf, of each value."),
    "sine": Listed(torch.sin, shapes.of_one, "Take each value's sine."),
    "cosine": Listed(torch.cos, shapes.of_one, "Take each value's cosine."),
    "sign": Listed(torch.sign, shapes.of_one, "Give 1 for what is positive, and −1 for what is negative."),
    "round": Listed(torch.round, shapes.of_one, "Round each value to the nearest whole number."),
    "round_down": Listed(torch.floor, shapes.of_one, "Round each value down to a whole number."),
    "power": Listed(power, shapes.power, "Raise each value to a fixed power."),
    "add": Listed(torch.add, shapes.of_two, "Add two tensors, repeating the smaller one to fit."),
    "subtract": Listed(torch.sub, shapes.of_two, "Subtract one tensor from another."),
    "multiply": Listed(torch.mul, shapes.of_two, "Multiply two tensors cell by cell."),
    "divide": Listed(torch.div, shapes.of_two, "Divide one tensor by another, cell by cell."),
    "maximum": Listed(torch.maximum, shapes.of_two, "Keep the larger of two values."),
    "minimum": Listed(torch.minimum, shapes.of_two, "Keep the smaller of two values."),
    "greater": Listed(greater, shapes.of_two, "Give 1 where the first value is the larger, and otherwise 0."),
    "choose": Listed(choose, shapes.of_three, "Take each cell from one tensor or another, by a condition."),
    "sum": Listed(total, shapes.reduced, "Add up along some axes."),
    "mean": Listed(mean, shapes.reduced, "Take the mean along some axes."),
    "largest": Listed(largest, shapes.reduced, "Keep the largest value along some axes."),
    "smallest": Listed(smallest, shapes.reduced, "Keep the smallest value along some axes."),
    "variance": Listed(variance, shapes.variance, "Take the variance along some axes."),
    "deviation": Listed(deviation, shapes.variance, "Take the standard deviation along some axes."),
    "length": Listed(length, shapes.reduced, "Take the square root of the sum of squares along some axes."),
    "softmax": Listed(softmax, shapes.along, "Take a softmax along one axis, as attention does."),
    "log_softmax": Listed(log_softmax, shapes.along, "Take the logarithm of a softmax along one axis."),
    "running_sum": Listed(running_sum, shapes.along, "Keep a running total along one axis."),
    "join": Listed(join, shapes.join, "Put tensors end to end along one axis."),
    "pad": Listed(pad, shapes.pad, "Put a border of one value round a tensor."),
    "resize": Listed(resize, shapes.resize, "Resize each map."),
    "rearrange": Listed(rearrange, shapes.rearrange, "Move values in a regular pattern, changing none."),
    "pick": Listed(pick, shapes.pick, "Copy values from a fixed list of places, changing none."),
    "matrix_product": Listed(torch.matmul, shapes.matrix_product, "Multiply two matrices.", _product_costs),
    "place_of_largest": Listed(
        place_of_largest,
        shapes.place_of_largest,
        "Note where each window's largest value is.",
        _pooling_costs,
    ),
    "unpool": Listed(
        unpool, shapes.unpool, "Put each value back where pooling found it, with zeros between."
    ),
    "sample": Listed(sample, shapes.sample, "Read each map at a grid of points, blending the nearest cells."),
    "convolve": Listed(
        convolve,
        shapes.convolve,
        "Convolve parts of a picture, or with filters made from it.",
        _convolution_costs,
    ),
}
