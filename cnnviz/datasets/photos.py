"""A few sample photos. CREDITS.md says whose they are."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor


@cache
def _open(name: str) -> Image.Image:
    return Image.open(Path(__file__).with_name("photo_files") / f"{name}.jpg").convert("RGB")


def square(image: Image.Image, side: int) -> Tensor:
    """The middle of an RGB picture, as 3×side×side values from 0 to 1."""
    return torch.tensor(np.asarray(ImageOps.fit(image, (side, side)))).permute(2, 0, 1) / 255


def load(name: str, side: int) -> Tensor:
    """The photo named astronaut, cat or coffee."""
    return square(_open(name), side)
