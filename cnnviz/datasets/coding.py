"""What the numbers in an array of pictures stand for, and how they become a network's input."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.inputs.pixels import opaque
from cnnviz.inputs.preparation import PAPER, PLAIN, at_input_size, edges_of, resized
from cnnviz.network import InputSpec
from cnnviz.network.input_spec import Preparation

SLACK = 1e-3  # for rounding
NORMALIZED = 16  # normalized values stay below this, and pixels that go up to 255 do not


class Coding(NamedTuple):
    """It is decided once for all of the data."""

    white: Literal[1, 255] | None  # None if the values are normalized already
    is_float: bool
    ground: float  # how bright the pictures' edges are, from 0 to 1

    @classmethod
    def of(cls, samples: Sequence[Tensor], is_file: bool = False) -> "Coding":
        """From some batches. A program's floats may be just what its model takes. A file's are pixels."""
        lows, highs = zip(*map(_bounds, samples), strict=True)
        low, high, is_float = min(lows), max(highs), samples[0].is_floating_point()
        is_whole = not is_float or all(torch.equal(x, x.round()) for x in samples)
        if (not is_float or (is_file and is_whole and high > NORMALIZED)) and (low < 0 or high > 255):
            raise CnnvizError(
                f"Its pixels are whole numbers from {low:,.0f} to {high:,.0f}. Scale them to 0–255 or 0–1, "
                "or mend any that were mistyped."
            )
        is_dark = high <= NORMALIZED and not is_whole
        if low < -SLACK or high > 255 + SLACK or (is_dark and high > 1 + SLACK):
            return cls(None, is_float, 0.5)
        white: Literal[1, 255] = 1 if high <= 1 + SLACK and (is_float or high > 0) else 255
        edges = torch.cat([edges_of(x[:256, :3]).flatten() for x in samples])
        return cls(white, is_float and not is_file, float(edges.median()) / white)

    def check(self, images: Tensor) -> None:
        """Later pictures must bear out what the first ones showed."""
        if self.white == 255 and images.dtype == torch.uint8:
            return
        low, high = _bounds(images)
        if self.white and (low < -SLACK or high > self.white + SLACK):
            raise CnnvizError(
                f"Its first pictures have values from 0 to {self.white}, but later ones from {low:g} to "
                f"{high:g}. Scale them all in one way, or shuffle them."
            )

    def pixels(self, images: Tensor) -> Tensor:
        """From 0 to 1, and opaque."""
        pixels = images / (self.white or 1)
        if pixels.shape[1] != 4 or pixels[:, 3].min() == 1 or not self.white:
            return pixels[:, :3]
        rgba = (255 * pixels).round().byte().permute(0, 2, 3, 1).numpy()
        return (
            torch.tensor(np.stack([np.asarray(opaque(Image.fromarray(x))) for x in rgba])).permute(0, 3, 1, 2)
            / 255
        )

    def is_kept_inverted(self, preparation: Preparation) -> bool:
        """A data set holds ink light on dark, as MNIST does."""
        return preparation == "handwriting" and self.ground > PAPER

    def restored(self, images: Tensor, preparation: Preparation) -> Tensor:
        """From a data set's bytes back to the numbers that they came as."""
        images = 255 - images if self.is_kept_inverted(preparation) else images
        return images / 255 if self.white == 1 else images.float() if self.is_float else images

    def inputs(self, images: Tensor, spec: InputSpec) -> Tensor:
        """The pictures are taken to be upright and prepared, so they are resized only if they must be."""
        self.check(images)
        channels = images.shape[1]
        if channels != spec.shape[0] and not (channels in (1, 3, 4) and spec.shape[0] in (1, 3)):
            raise CnnvizError(f"The pictures have {channels} channels, and the model takes {spec.shape[0]}.")
        is_scaled = self.white is None or (self.is_float and "scaling" in spec.unknown)
        if "activations" in spec.unknown or ("scaling" in spec.unknown and not is_scaled):
            spec.check_known()
        if is_scaled:
            return _as_they_are(images if channels == spec.shape[0] else images[:, :3], spec)

        white = self.white or 1
        if channels == 4 != spec.shape[0]:
            images, white = self.pixels(images), 1
        pixels = (white - images if self._is_negative_for(spec) else images) / white
        # A model that was trained here learnt from pictures that were resized, and then kept as bytes.
        kept_at = spec.kept_at or (spec.picture_shape if spec.stretched and not spec.as_is else None)
        if kept_at and pixels.shape[1:] not in (kept_at, spec.shape):
            pixels = (255 * resized(pixels, kept_at)).round() / 255
        if not spec.kept_at and pixels.shape[2:] == spec.shape[1:]:  # with its border, if there is one
            return spec.normalize(spec.arranged(resized(pixels, spec.shape)))
        return spec.from_pixels(at_input_size(pixels, spec))

    def _is_negative_for(self, spec: InputSpec) -> bool:
        """`from_pixels` starts from light ink, and from a photo's positive."""
        if "preparation" in spec.unknown:
            return False
        if spec.preparation != "photo" or (spec.on_black and not spec.inverted):
            return self.ground > PAPER
        return spec.as_is and spec.inverted and self.ground < PLAIN


def _bounds(images: Tensor) -> tuple[float, float]:
    low, high = images.amin(), images.amax()
    if not (low.isfinite() and high.isfinite()):
        raise CnnvizError("Some of its pixels are NaN or infinite.")
    return float(low), float(high)


def _as_they_are(x: Tensor, spec: InputSpec) -> Tensor:
    if spec.resampling == "bicubic" and x.shape[1:] == spec.kept_at and not spec.border:
        return spec.normalize(at_input_size(spec.denormalize(x), spec))
    if not spec.border or x.shape[2:] == spec.shape[1:]:
        return resized(x, spec.shape).clone()  # or a layer that works in place would change its owner's
    return spec.normalize(F.pad(spec.denormalize(resized(x, spec.picture_shape)), [spec.border] * 4))
