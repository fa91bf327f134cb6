"""Tensors in the forms that the browser takes: exact numbers, and colour levels of one byte."""

from typing import TypedDict

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.figures.scales import limit_of

FULL = 127  # the level of a value at its scale's limit
HEAT_SIDE = 112
TOP_CLASSES = 10
MANY_CLASSES = 1000
FLOAT_DIGITS = 7  # that 32 bits can vouch for


class Heat(TypedDict):
    cells: list[list[int]]  # for each map, its levels row by row
    width: int
    limit: float


def shown_of(classes: int) -> int:
    """Of as many as ImageNet has, the top five are what is quoted."""
    return 5 if classes >= MANY_CLASSES else min(classes, TOP_CLASSES)


def numbers(values: Tensor) -> list[float]:
    """A flat list, with no more digits than its kind of float can vouch for."""
    digits = 14 if values.dtype == torch.float64 else FLOAT_DIGITS
    return [float(f"{value:.{digits}g}") for value in values.flatten().tolist()]


def levels(values: Tensor, limit: float | Tensor) -> NDArray[np.int8]:
    return (values * (FULL / limit)).clamp_(-FULL, FULL).round_().char().numpy()


def heat(maps: Tensor, limit: float | None = None) -> Heat:
    """A few maps as JSON. With no limit given, they get a colour scale of their own."""
    _, height, width = maps.shape
    if (shrink := HEAT_SIDE / min(height, width)) < 1:
        maps = adaptive_avg_pool2d(maps, (round(height * shrink), round(width * shrink)))
    limit = limit or limit_of(maps)
    return {"cells": levels(maps.flatten(1), limit).tolist(), "width": maps.shape[2], "limit": limit}
