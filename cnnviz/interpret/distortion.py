"""Shifting, turning, scaling or adding noise to a prepared input."""

import math
from typing import Annotated

import torch
import torch.nn.functional as F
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


def distorted(x: Tensor, spec: InputSpec, distortion: Distortion) -> Tensor:
    """Turn and scale about the middle, shift, and then add noise. What comes into the frame is empty."""
    _, height, width = x.shape
    # Each pixel of the result asks where it came from, so the motion is undone here, last part first.
    rows = torch.arange(height).double()[:, None] - (height - 1) / 2 - distortion.down
    columns = torch.arange(width).double()[None, :] - (width - 1) / 2 - distortion.right
    cos, sin = (f(math.radians(distortion.turn)) / distortion.scale for f in (math.cos, math.sin))
    grid = torch.stack(
        [(cos * columns + sin * rows) * 2 / width, (cos * rows - sin * columns) * 2 / height], -1
    )
    upright = spec.arranged(spec.denormalize(x.double()))
    pixels = spec.arranged(F.grid_sample(upright[None], grid[None], align_corners=False)[0])
    # Always the same noise, so that it holds still while the pen moves.
    noise = torch.randn(x.shape, generator=torch.Generator().manual_seed(0))
    return spec.normalize((pixels + distortion.noise * noise).clamp(0, 1).round(decimals=9)).float()


def changes(before: Trace, after: Trace) -> dict[str, float]:
    """For each layer, ‖after − before‖ ÷ (‖after‖ + ‖before‖): 0 if it is the same, and at most 1."""
    return {
        name: float((after[name] - before[name]).norm() / (after[name].norm() + before[name].norm() + 1e-12))
        for name in before
    }
