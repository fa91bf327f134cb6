"""What a network takes, and how a drawing or a picture becomes that."""

from typing import Annotated, Literal

import torch
import torch.nn.functional as F
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.devices import send
from cnnviz.network.layers.base import STRICT

Preparation = Literal["handwriting", "photo", "scene"]  # one thing drawn, any picture, several things drawn
Resampling = Literal["bilinear", "bicubic", "nearest"]
Unknown = Literal["preparation", "scaling", "crop", "size", "transposed", "activations"]
KeptSide = Annotated[int, Field(ge=1, le=1024)]


@dataclass(frozen=True, config=STRICT)
class InputSpec:
    shape: tuple[PositiveInt, PositiveInt, PositiveInt]
    preparation: Preparation = "handwriting"
    mean: Annotated[tuple[float, ...], Field(min_length=1)] = (0.0,)
    std: Annotated[tuple[PositiveFloat, ...], Field(min_length=1)] = (1.0,)

    # For photos only.
    crop: Annotated[float, Field(ge=0.25, le=1)] = 1.0  # the share of the shorter side that is kept
    resampling: Resampling = "bilinear"
    enlarged: Annotated[int, Field(ge=1, le=8)] = 1  # it is made this many times smaller, and enlarged again
    stretched: bool = False  # the whole picture is squeezed to the input's shape, and nothing is cropped
    levels: tuple[float, float] | None = None  # the 16-bit or float values that stand for black and white

    # The shape at which its training pictures were kept, if it was another. New ones pass through it too.
    kept_at: tuple[Annotated[int, Field(ge=1, le=3)], KeptSide, KeptSide] | None = None

    # As an imported model's training pictures were.
    border: NonNegativeInt = 0  # empty pixels on each side, as when MNIST is padded to 32×32
    inverted: bool = False  # dark ink on white, or a photo's negative
    transposed: bool = False  # rows and columns are swapped, as in EMNIST
    on_black: bool = False  # its photos were of things on black, so one on white is inverted to match
    bgr: bool = False  # blue comes first, as in OpenCV
    as_is: bool = False  # a picture that already has the input's size and form is not prepared again
    one_size: bool = False  # its layers were worked out for this size, and would be wrong at another
    unknown: tuple[Unknown, ...] = ()  # what there was no evidence for. Those settings only hold a place

    def __post_init__(self) -> None:
        channels, height, width = self.shape
        if not {len(self.mean), len(self.std)} <= {1, channels}:
            raise CnnvizError("The input's mean and std need one value, or one for each channel.")
        if 2 * self.border >= min(height, width):
            raise CnnvizError("The input's border leaves no room for a picture.")
        if self.transposed and height != width:
            raise CnnvizError("Only a square input can be transposed.")
        if self.levels and self.levels[0] >= self.levels[1]:
            raise CnnvizError("The input's black level must be below its white level.")

    def check_known(self) -> None:
        if self.unknown:
            keywords = {"scaling": "mean= and std=", "preparation": 'preparation="photo" or "handwriting"'}
            missing = ", and ".join(keywords[name] for name in keywords if name in self.unknown)
            raise CnnvizError(
                f"It is not known how this model takes its pictures ({', '.join(self.unknown)}). Settle that "
                "on the Models page or with `cnnviz import`."
                + f" from_torch needs {missing}."
                * bool(missing)
            )

    @property
    def picture_shape(self) -> tuple[int, int, int]:
        """The input's shape inside its border."""
        channels, height, width = self.shape
        return channels, height - 2 * self.border, width - 2 * self.border

    @property
    def blank(self) -> float:
        """A pixel with nothing on it: paper, or mid-grey."""
        return 0.5 if self.preparation == "photo" else float(self.inverted)

    def from_pixels(self, pixels: Tensor) -> Tensor:
        """From upright pictures of `picture_shape`, between 0 and 1, to what the network takes."""
        return self.normalize(self.arranged(F.pad(pixels, [self.border] * 4) if self.border else pixels))

    def arranged(self, pixels: Tensor) -> Tensor:
        """Inverted, transposed and in the network's order of colours. Doing it twice undoes it."""
        pixels = 1 - pixels if self.inverted else pixels
        pixels = pixels.mT if self.transposed else pixels
        return pixels.flip(-3) if self.bgr else pixels

    def normalize(self, pixels: Tensor) -> Tensor:
        """From pixels between 0 and 1 to the values that the network takes."""
        return (pixels - _by_channel(self.mean, pixels)) / _by_channel(self.std, pixels)

    def denormalize(self, x: Tensor) -> Tensor:
        return x * _by_channel(self.std, x) + _by_channel(self.mean, x)


def _by_channel(values: tuple[float, ...], like: Tensor) -> Tensor | float:
    if len(values) == 1:
        return values[0]
    return send(torch.tensor(values, dtype=like.dtype), like.device).view(-1, 1, 1)
