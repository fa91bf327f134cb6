"""Tensors of cell numbers, which say where each of a layer's cells has been moved to."""

import math
from functools import lru_cache

import torch
from torch import Tensor

from cnnviz.network.explanation import Region, Shape


@lru_cache(maxsize=16)
def counting_to(count: int) -> Tensor:
    """Shared, since a deep network has many layers of one size. Nothing may change it."""
    return torch.arange(count, dtype=torch.int32)


def numbered(shape: Shape) -> Tensor:
    """A layer's cells in reading order, as a batch of one."""
    return counting_to(math.prod(shape)).view(1, *shape)


def is_in_order(cells: Tensor) -> bool:
    return torch.equal(cells, counting_to(cells.numel()).view(cells.shape))


def used(cells: Tensor, shape: Shape) -> Tensor:
    """Which of a layer's cells are among them."""
    found = torch.zeros(math.prod(shape), dtype=torch.bool)
    found[cells.flatten()] = True
    return found.view(shape)


def as_slices(found: Tensor) -> Region | None:
    """The ranges that pick out exactly these cells, if there are any."""
    region = []
    for axis in range(found.ndim):
        places = found.movedim(axis, 0).reshape(found.shape[axis], -1).any(1).nonzero().flatten().tolist()
        region.append(range(places[0], places[-1] + 1, places[1] - places[0] if len(places) > 1 else 1))
        if list(region[-1]) != places:
            return None
    return tuple(region) if math.prod(map(len, region)) == int(found.sum()) else None


def as_strides(cells: Tensor) -> tuple[Shape, Shape] | None:
    """The sizes and strides of nested loops that count through these numbers, if there are any."""
    sizes: list[int] = []
    strides: list[int] = []
    starts = cells.flatten()
    while len(starts) > 1:
        steps = starts.diff()
        other_steps = (steps != steps[0]).nonzero()
        size = int(other_steps[0]) + 1 if len(other_steps) else len(starts)
        if steps[0] < 0 or len(starts) % size or not (starts.view(-1, size).diff() == steps[0]).all():
            return None
        sizes.insert(0, size)
        strides.insert(0, int(steps[0]))
        starts = starts[::size].contiguous()
    return tuple(sizes or [1]), tuple(strides or [0])


def shuffle_groups(cells: Tensor, shape: Shape) -> int | None:
    """The number of groups, if these are a layer's maps after a channel shuffle."""
    if len(shape) != 3 or cells.shape != (1, *shape) or shape[0] < 4:
        return None
    group_size = int(cells[0, 1, 0, 0]) // (shape[1] * shape[2])  # the second group's first map comes second
    if group_size < 2 or shape[0] % group_size:
        return None
    shuffled = numbered(shape).view(-1, group_size, *shape[1:]).transpose(0, 1)
    return shape[0] // group_size if torch.equal(shuffled.flatten(), cells.flatten()) else None


def has_channels_on(cells: Tensor, axis: int, shape: Shape) -> bool:
    """Whether going along this axis is going through a layer's maps in order, at one place."""
    if cells.shape[axis] != shape[0]:
        return False
    lines = cells.movedim(axis, -1)
    return bool((lines.diff() == math.prod(shape[1:])).all())


def squeezed(values: Tensor) -> Tensor:
    """With length 1 on each axis along which nothing changes, so that it broadcasts back."""
    for axis in range(values.ndim):
        if (values == (first := values.narrow(axis, 0, 1))).all():
            values = first
    return values


def as_layer_shape(shape: Shape) -> Shape:
    """A layer gives a vector or maps, so a tensor with more axes has its leading ones run together."""
    shape = tuple(shape[1:] if shape[:1] == (1,) else shape)
    if len(shape) < 2:
        return (math.prod(shape),)
    return (math.prod(shape[:-2]), *shape[-2:])


def as_map_size(shape: Shape) -> tuple[int, int]:
    """Rows and columns for places that a tensor has on any number of axes. A square number makes a square."""
    *leading, last = [length for length in shape if length > 1] or [1]
    side = math.isqrt(last)
    return (side, side) if not leading and side * side == last else (math.prod(leading), last)
