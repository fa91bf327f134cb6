"""Find the handwriting in a picture."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cnnviz.inputs.close_up import THUMBNAIL_SIDE, close_up_ink
from cnnviz.inputs.marks import Handwriting, find_handwriting
from cnnviz.inputs.paper import lift_off_paper
from cnnviz.inputs.raster import Grey, bounding_box, rescale

PATCH_SIDE = 240
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class Writing:
    """Every digit in a picture, where it lies."""

    page: Grey  # ink 1 on paper 0
    heights: list[int]  # of the marks that could be digits


@dataclass(frozen=True, eq=False)
class Ink:
    """A digit cut out of its picture. Sizes and places are (x, y), in the units of `page`."""

    patch: Grey
    """The box round the digit, with ink 1 on paper 0, at a resolution of its own."""
    size: NDArray[np.float64]
    middle: NDArray[np.float64]
    page: NDArray[np.float64]
    """The size of the whole picture."""
    is_alone: bool
    """Nothing else in the picture could be a digit."""
    writing: Writing | None = None
    """All of the digits, if there are others and they were found on the way."""


def find_writing(pixels: NDArray[np.uint8]) -> Writing | None:
    grey = _grey(pixels)
    if (ink := close_up_ink(grey)) is not None:
        return Writing(ink, [len(ink[bounding_box(ink > 0.25)])])
    found = find_handwriting(*lift_off_paper(grey))
    return _writing(found) if found else None


def find_ink(pixels: NDArray[np.uint8]) -> Ink | None:
    grey = _without_blocks(_grey(pixels))
    if (close_up := close_up_ink(grey)) is not None:
        return _cut_out(close_up, is_alone=True)
    if (found := find_handwriting(*lift_off_paper(grey))) is None:
        return None
    digit = found.near([found.first])
    ink = _cut_out(found.page_of(digit), is_alone=set(found.digits) <= set(digit))
    return ink if ink.is_alone or grey.shape != pixels.shape[:2] else replace(ink, writing=_writing(found))


def _writing(found: Handwriting) -> Writing:
    return Writing(found.page_of(found.near(found.digits)), [len(mark.strength) for mark in found.digits])


def _cut_out(ink: Grey, is_alone: bool) -> Ink:
    rows, columns = bounding_box(ink > 0.25 * (strongest := ink.max()))
    patch = ink[rows, columns] / strongest
    size = np.array(patch.shape[::-1], float)
    if size.max() > PATCH_SIDE:
        patch = rescale(patch, PATCH_SIDE / size.max()).clip(0, 1)
    middle = np.array([columns.start, rows.start]) + size / 2
    return Ink(patch, size, middle, np.array(ink.shape[::-1], float), is_alone)


def _grey(pixels: NDArray[np.uint8]) -> Grey:
    """Brightness from 0 to 1, or one colour channel if that shows far more, as blue does for yellow ink."""
    planes = np.ascontiguousarray(pixels.transpose(2, 0, 1))
    if (planes[:2] == planes[2]).all():
        return np.asarray(np.divide(planes[0], 255, dtype=np.float32))
    colours: list[Grey] = [np.divide(plane, 255, dtype=np.float32) for plane in planes]
    brightness = LUMA[0] * colours[0] + LUMA[1] * colours[1] + LUMA[2] * colours[2]
    spreads = [colour.std() for colour in colours]
    return colours[np.argmax(spreads)] if max(spreads) > 2 * brightness.std() else brightness


def _without_blocks(grey: Grey) -> Grey:
    """A tiny scan that was enlarged by repeating its pixels, back at its own size. Others are unchanged."""
    rows, columns = _unrepeated(grey), _unrepeated(grey.T)
    is_tiny_scan = 8 <= min(len(rows), len(columns)) <= max(len(rows), len(columns)) <= THUMBNAIL_SIDE
    return grey[rows][:, columns] if is_tiny_scan and len(rows) * len(columns) < grey.size else grey


def _unrepeated(grey: Grey) -> NDArray[np.int_]:
    """The number of one row from each block. The shortest runs of equal rows give the blocks' height."""
    changes = (grey[1:] != grey[:-1]).any(axis=1)
    if (changes[1:] & changes[:-1]).any():  # a row is unlike both of its neighbours
        return np.arange(len(grey))
    runs = np.diff([0, *np.flatnonzero(changes) + 1, len(grey)])
    block = runs[runs <= runs.min() + 1].mean() if runs.min() > 1 else 1
    return np.repeat(np.cumsum(runs) - 1, np.rint(runs / block).astype(int))
