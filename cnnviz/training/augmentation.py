"""Random changes to a batch that leave its labels true."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.network.devices import send

Augment = Callable[[Tensor, torch.Generator], Tensor]
"""It takes pixels from 0 to 1, on any device, and a generator on the CPU."""


@dataclass(frozen=True)
class Warp:
    """Turn, stretch, shift and bend each picture. Each setting is a standard deviation."""

    degrees: float = 6.0
    stretch: float = 0.06
    shift: float = 0.03
    """As a share of the picture's side, like `bend`."""
    bend: float = 0.025

    def __call__(self, batch: Tensor, generator: torch.Generator) -> Tensor:
        count, _, height, width = batch.shape

        def normal(deviation: float, *shape: int) -> Tensor:
            return deviation * send(torch.randn(count, *shape, generator=generator), batch.device)

        angle = normal(math.radians(self.degrees))
        turn = torch.stack([angle.cos(), -angle.sin(), angle.sin(), angle.cos()], dim=1).view(count, 2, 2)
        linear = turn + normal(self.stretch, 2, 2)

        # Say where a 4×4 lattice of points reads from, and interpolate the rest. A side runs from -1 to 1.
        ticks = torch.linspace(-1, 1, 4, device=batch.device)
        lattice = torch.stack(torch.meshgrid(ticks, ticks, indexing="xy")).view(2, 16)
        moved = linear @ lattice + normal(2 * self.shift, 2, 1) + normal(2 * self.bend, 2, 16)
        grid = F.interpolate(moved.view(count, 2, 4, 4), (height, width), mode="bilinear", align_corners=True)
        # The edge's own colour fills in, which suits photos as well as ink on an empty ground.
        # Clamping does what padding_mode="border" does, which MPS lacks in older versions of PyTorch.
        return F.grid_sample(batch, grid.clamp_(-1, 1).permute(0, 2, 3, 1), align_corners=True)


def vary_ink(batch: Tensor, generator: torch.Generator) -> Tensor:
    """Make strokes a little fatter or thinner, by moving the level at which their soft edges become ink."""
    fade, gain = send(torch.rand(2, len(batch), 1, 1, 1, generator=generator), batch.device)
    cut = 0.4 * (2 * fade - 1).clamp(min=0)
    return torch.clamp((batch - cut) / (1 - cut) * (1 + 1.5 * gain**2), 0, 1)


def shift(batch: Tensor, generator: torch.Generator) -> Tensor:
    """Move each picture by whole pixels, up to a tenth of its side."""
    count, _, height, width = batch.shape

    def moved(length: int) -> Tensor:
        by = torch.randint(-(length // 10), length // 10 + 1, (count, 1), generator=generator)
        return send((torch.arange(length) + by).clamp(0, length - 1), batch.device)

    places = (moved(height)[:, :, None] * width + moved(width)[:, None]).view(count, 1, -1)
    return batch.flatten(2).gather(2, places.expand(-1, batch.shape[1], -1)).view(batch.shape)


def flip(batch: Tensor, generator: torch.Generator) -> Tensor:
    mirrored = send(torch.rand(len(batch), 1, 1, 1, generator=generator) < 0.5, batch.device)
    return torch.where(mirrored, batch.flip(3), batch)


AUGMENTATIONS: dict[str, Augment] = {
    "none": lambda batch, generator: batch,
    "warp": Warp(degrees=8, stretch=0.09, shift=0.03, bend=0.03),
    "shift": shift,
    "shift-flip": lambda batch, generator: flip(shift(batch, generator), generator),
}
