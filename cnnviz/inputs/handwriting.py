"""Lay handwriting out as MNIST does: 20 pixels large in a frame of 28, with its mass in the middle."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cnnviz.inputs.drawing import PEN_WIDTH, Drawing
from cnnviz.inputs.ink import Ink
from cnnviz.inputs.pen import with_pen_width
from cnnviz.inputs.raster import Grey, block_means, rescale, resize

DIGIT_SHARE = 20 / 28
PEN_SHARE = 2.5 / 28
"""MNIST's usual stroke width, as a share of its frame."""

FINE_SIDE = 84
"""Ink is laid out on a grid at least this fine and then averaged, which gives it soft edges."""

Pair = NDArray[np.float64]
"""An (x, y) place or size."""


@dataclass(frozen=True)
class Steps:
    """The steps of the preparation. With all of them off, the whole pad or picture is simply shrunk."""

    crop: bool = True
    """Scale the box round the ink to 20/28 of the frame."""
    centre: bool = True
    """Move the ink's centre of mass to the middle of the frame."""
    even_width: bool = True
    """Redraw the strokes at one standard width."""


def lay_out(source: Drawing | Ink, height: int, width: int, steps: Steps) -> Grey:
    fineness = math.ceil(FINE_SIDE / max(height, width))
    frame = np.array([width * fineness, height * fineness], float)
    if isinstance(source, Drawing):
        patch, middle = _from_drawing(source, frame, steps)
    else:
        patch, middle = _from_ink(source, frame, steps)
    corner = frame / 2 - _centre_of_mass(patch) if steps.centre else middle - np.divide(patch.shape[::-1], 2)
    fine = paste(patch, corner, height * fineness, width * fineness)
    return block_means(fine, fineness)


def _from_drawing(drawing: Drawing, frame: Pair, steps: Steps) -> tuple[Grey, Pair]:
    """The ink at its final size, and where its middle falls if it is not moved."""
    # In plain floats, since this runs at every move of every pen, and NumPy is slow for two numbers.
    axes = [*zip(frame.tolist(), *(corner.tolist() for corner in drawing.corners), strict=True)]
    scale = min(side for side, _, _ in axes)
    pen = PEN_SHARE * scale
    middle = np.array([side / 2 + ((low + high) / 2 - 0.5) * scale for side, low, high in axes])
    if steps.crop and steps.even_width:
        scale = min((DIGIT_SHARE * side - pen) / max(high - low, PEN_WIDTH / 2) for side, low, high in axes)
    elif steps.crop:
        scale = min(DIGIT_SHARE * side / (high - low + PEN_WIDTH) for side, low, high in axes)
    return drawing.draw(scale, pen if steps.even_width else PEN_WIDTH * scale), middle


def _from_ink(ink: Ink, frame: Pair, steps: Steps) -> tuple[Grey, Pair]:
    scale = (frame / ink.page).min()
    middle = frame / 2 + (ink.middle - ink.page / 2) * scale
    if steps.crop:
        scale = (DIGIT_SHARE * frame / ink.size).min()
    patch = resize(ink.patch, ink.size[1] * scale, ink.size[0] * scale).clip(0, 1)
    if steps.even_width:
        patch = with_pen_width(patch, PEN_SHARE * frame.min())
        if steps.crop:  # The new width changed the box a little.
            patch = rescale(patch, (DIGIT_SHARE * frame / patch.shape[::-1]).min()).clip(0, 1)
    return patch, middle


def _centre_of_mass(ink: Grey) -> Pair:
    columns, rows = ink.sum(axis=0), ink.sum(axis=1)
    mass = float(rows.sum())
    return np.array([sums.dot(np.arange(len(sums))) / mass + 0.5 for sums in (columns, rows)])


def paste(patch: Grey, corner: Pair, height: int, width: int) -> Grey:
    """An empty frame with the patch on it. Whatever sticks out is cut off."""
    left, top = (round(float(at)) for at in corner)
    frame = np.zeros((height, width), np.float32)
    inside = patch[max(0, -top) : max(0, height - top), max(0, -left) : max(0, width - left)]
    frame[max(0, top) :, max(0, left) :][: inside.shape[0], : inside.shape[1]] = inside
    return frame
