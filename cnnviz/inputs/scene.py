"""Lay out handwriting that a network is to find as well as read. It keeps its place on the page."""

import math
from typing import NamedTuple

import numpy as np

from cnnviz.inputs.drawing import PEN_WIDTH, Drawing
from cnnviz.inputs.filters import dilation
from cnnviz.inputs.handwriting import paste
from cnnviz.inputs.ink import Writing
from cnnviz.inputs.raster import (
    Grey,
    block_means,
    bounding_box,
    disc,
    percentile,
    rescale,
    resize,
    stroke_width,
    with_margin,
)
from cnnviz.network import InputSpec

PEN = 2.4  # in the network's pixels, like the sizes below
FINE = 3  # strokes are drawn this many times larger and averaged, which gives them soft edges
SHORTEST, USUAL_HEIGHT, TALLEST = 14, 30, 52
MARGIN = 6
LARGEST = 1024  # a frame grows no further


class FittedPage(NamedTuple):
    """A point at (x, y) on the page, from 0 to 1, is at (x, y) × size + corner in the pixels."""

    pixels: Grey
    size: tuple[float, float]
    corner: tuple[float, float]


def pen_for(spec: InputSpec) -> float:
    """The width of the line that the pad should show, as a share of the pad's width."""
    return PEN / spec.shape[2] if spec.preparation == "scene" else PEN_WIDTH


def from_drawing(drawing: Drawing, height: int, width: int) -> Grey:
    """The whole pad, which has the frame's shape."""
    patch = drawing.draw(FINE * width, FINE * PEN)
    corner = drawing.corners[0] * FINE * width - len(disc(FINE * PEN)) / 2
    return block_means(paste(patch, corner, FINE * height, FINE * width), FINE)


def _largest_scale(ink: Grey, frame: tuple[int, int]) -> float:
    return float((np.subtract(frame, 2 * MARGIN) / ink[bounding_box(ink > 0.25)].shape).min())


def _usual_height(writing: Writing) -> float:
    """Tall marks count for more, so that the bar of a 5 or a scrap of a broken line does not decide it."""
    return float(np.median(np.repeat(writing.heights, writing.heights)))


def is_crowded(writing: Writing, height: int, width: int) -> bool:
    """To fit this frame, its digits must be smaller than any that the networks learnt from."""
    return _usual_height(writing) * _largest_scale(writing.page, (height, width)) < SHORTEST


def from_writing(writing: Writing, height: int, width: int, grow: int = 0) -> FittedPage:
    """Digits of the size that networks learn from. Given `grow`, a crowded frame grows in steps of that."""
    scale = min(USUAL_HEIGHT / _usual_height(writing), TALLEST / max(writing.heights))
    return at_scale(writing.page, scale, grow, (height, width))


def at_scale(page: Grey, scale: float, grow: int, shape: tuple[int, int] = (0, 0)) -> FittedPage:
    """A page's ink in a frame of this shape, or one grown to hold it. Ink that does not fit shrinks."""
    rows, columns = bounding_box(page > 0.25)
    ink, frame = page[rows, columns], np.array(shape[::-1])
    extent = np.array(ink.shape[::-1])
    scale = min(scale, _largest_scale(ink, (LARGEST, LARGEST) if grow else shape))
    if grow:
        needed = [min(grow * math.ceil((x * scale + 2 * MARGIN) / grow), LARGEST) for x in extent]
        frame = np.maximum(frame, needed)

    fine = rescale(ink, FINE * scale).clip(0, 1)
    tip = disc(max(FINE * PEN - stroke_width(ink) * FINE * scale, 0) + 1)  # a ballpoint's line is too thin
    thick = dilation(with_margin(fine, len(tip) // 2), tip)
    thick = (thick / percentile(thick[thick > 0.3 * thick.max()], 60)).clip(0, 1)

    # The whole page if it fits, so that a digit in a corner stays there. If not, the middle of the ink.
    size, start = np.array(page.shape[::-1]) * scale, np.array([columns.start, rows.start]) * scale
    corner = np.where(size <= frame, (frame - size) / 2, (frame - extent * scale) / 2 - start)
    placed = paste(thick, (corner + start) * FINE - len(tip) // 2, FINE * frame[1], FINE * frame[0])
    return FittedPage(resize(placed, frame[1], frame[0]), tuple(size), tuple(corner))
