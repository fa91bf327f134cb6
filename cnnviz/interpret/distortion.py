"""Shifting, turning, scaling or adding noise to a prepared input."""

import math
from functools import lru_cache
from typing import Annotated

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from pydantic import Field
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.network import InputSpec, Trace
from cnnviz.network.layers.base import STRICT

Shift = Annotated[float, Field(ge=-4096, le=4096)]


@dataclass(frozen=True, config=STRICT)
class Distortion:
    right: Shift = 0  # pixels
    down: Shift = 0
    turn: Annotated[float, Field(ge=-180, le=180)] = 0  # degrees, clockwise
    scale: Annotated[float, Field(ge=0.1, le=10)] = 1
    noise: Annotated[float, Field(ge=0, le=1)] = 0  # its standard deviation, where pixels run from 0 to 1


NONE = Distortion()


@lru_cache(maxsize=4)
def _noise(shape: torch.Size) -> Tensor:
    """Always the same, so that it holds still while the pen moves."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(0))


def _origins(height: int, width: int, distortion: Distortion) -> Tensor:
    """Where each pixel came from, as x and y from −1 to 1. So the motion is undone here, last part first."""
    rows = np.arange(height) - ((height - 1) / 2 + distortion.down)
    columns = np.arange(width) - ((width - 1) / 2 + distortion.right)
    cos, sin = (f(math.radians(distortion.turn)) / distortion.scale for f in (math.cos, math.sin))
    grid = np.empty((1, height, width, 2))
    grid[..., 0] = np.add.outer(rows * (2 * sin / width), columns * (2 * cos / width))
    grid[..., 1] = np.add.outer(rows * (2 * cos / height), columns * (-2 * sin / height))
    return torch.from_numpy(grid)


def distorted(x: Tensor, spec: InputSpec, distortion: Distortion) -> Tensor:
    """Turn and scale about the middle, shift, and then add noise. What comes into the frame is empty."""
    upright, grid = spec.arranged(spec.denormalize(x.double())), _origins(x.shape[1], x.shape[2], distortion)
    pixels = spec.arranged(F.grid_sample(upright[None], grid, align_corners=False)[0])
    if distortion.noise:
        pixels = pixels + distortion.noise * _noise(x.shape)
    return spec.normalize(pixels.clamp(0, 1).round(decimals=9)).float()


def changes(before: Trace, after: Trace) -> dict[str, float]:
    """For each layer, ‖after − before‖ ÷ (‖after‖ + ‖before‖): 0 if it is the same, and at most 1."""

    def length(values: NDArray[np.float32]) -> float:
        return math.sqrt(np.vdot(values, values))

    pairs = ((name, before[name].numpy(), after[name].numpy()) for name in before)
    return {name: length(new - old) / (length(new) + length(old) + 1e-12) for name, old, new in pairs}
