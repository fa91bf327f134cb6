"""Tensors in the forms that the browser takes: exact numbers, and colour levels of one byte."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.figures.scales import limit_of

FULL = 127  # the level of a value at its scale's limit
HEAT_SIDE = 112
TOP_CLASSES = 10


def shown_of(classes: int) -> int:
    """Of as many as ImageNet has, the top five are what is quoted."""
    return 5 if classes >= 1000 else min(classes, TOP_CLASSES)


def numbers(values: Tensor) -> list[float]:
    """A flat list, with no more digits than its kind of float can vouch for."""
    digits = 14 if values.dtype == torch.float64 else 7
    return [float(f"{value:.{digits}g}") for value in values.flatten().tolist()]


def levels(values: Tensor, limit: float) -> NDArray[np.int8]:
    return (values * (FULL / limit)).clamp_(-FULL, FULL).round_().char().numpy()


def heat(maps: Tensor, limit: float | None = None) -> dict[str, Any]:
    """A few maps as JSON. With no limit given, they get a colour scale of their own."""
    _, height, width = maps.shape
    if (shrink := HEAT_SIDE / min(height, width)) < 1:
        maps = adaptive_avg_pool2d(maps, (round(height * shrink), round(width * shrink)))
    limit = limit or limit_of(maps)
    return {"cells": levels(maps.flatten(1), limit).tolist(), "width": maps.shape[2], "limit": limit}
