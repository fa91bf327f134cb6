"""Small operations on grey images held as arrays of rows by columns."""

import math
from functools import lru_cache
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Grey = NDArray[np.float32]
Mask = NDArray[np.bool_]
Box = tuple[slice, slice]
Value = TypeVar("Value", bound=np.generic)

TOUCHING = np.ones((3, 3), bool)  # pixels that meet at a corner are neighbours
BESIDE = ndimage.generate_binary_structure(2, 1)  # only those that share a side are


def resize(grey: Grey, height: float, width: float) -> Grey:
    """Resample, averaging when shrinking so that no thin line falls between the samples."""
    size = max(1, round(width)), max(1, round(height))
    method = Image.Resampling.BOX if size[0] * 2 <= grey.shape[1] else Image.Resampling.BICUBIC
    return np.array(Image.fromarray(grey).resize(size, method))


def block_means(grey: Grey, side: int) -> Grey:
    """Shrink by a whole factor. It gives what `resize` does, in a quarter of the time."""
    rows = grey.reshape(len(grey) // side, side, -1).sum(axis=1)
    return np.asarray(rows.reshape(-1, side).dot(np.ones(side, np.float32)) / side**2).reshape(len(rows), -1)


def rescale(grey: Grey, scale: float) -> Grey:
    return resize(grey, grey.shape[0] * scale, grey.shape[1] * scale)


def bounding_box(mask: Mask) -> Box:
    """The smallest box round a mask that is not empty."""
    rows, columns = np.nonzero(mask.any(axis=1))[0], np.nonzero(mask.any(axis=0))[0]
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def with_margin(ink: Grey, margin: int) -> Grey:
    """With blank paper all round. This is `np.pad`, without the time that takes to read its options."""
    padded = np.zeros((len(ink) + 2 * margin, ink.shape[1] + 2 * margin), ink.dtype)
    padded[margin : margin + len(ink), margin : margin + ink.shape[1]] = ink
    return padded


def percentile(values: Grey, percent: float) -> np.float32:
    """As `np.percentile`, which takes ten times as long for the few values of a small picture."""
    ordered, place = np.sort(values, axis=None), (values.size - 1) * percent / 100
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return np.float32(below + (above - below) * (place % 1))


def parts(
    mask: Mask, neighbours: Mask = BESIDE, bridges: Mask | None = None
) -> tuple[NDArray[np.int32], list[Box]]:
    """The connected parts, numbered from 1, and the box round each. A wider mask may bridge their gaps."""
    labels = np.zeros(mask.shape, np.int32)
    if not mask.any():
        return labels, []
    joined = mask if bridges is None else bridges
    box = rows, columns = bounding_box(joined)  # most of a page is blank margin
    found, count = ndimage.label(joined[box], neighbours)
    if count == 1:
        labels[box] = mask[box]
        return labels, [bounding_box(mask)]
    labels[box] = found if bridges is None else found * mask[box]
    top, left = int(rows.start), int(columns.start)
    return labels, [
        (slice(top + down.start, top + down.stop), slice(left + across.start, left + across.stop))
        for down, across in ndimage.find_objects(labels[box], count)
    ]


def border(values: NDArray[Value]) -> NDArray[Value]:
    """The outermost pixels, in a row."""
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def largest(mask: Mask) -> Mask:
    """The largest connected part of a mask that is not empty."""
    labels, count = ndimage.label(mask, TOUCHING)
    return mask if count == 1 else np.asarray(labels == np.bincount(labels[mask]).argmax())


@lru_cache(maxsize=16)
def disc(diameter: float) -> Mask:
    """A round pen tip, an odd number of pixels across."""
    reach = int(diameter / 2)
    squares = np.arange(-reach, reach + 1) ** 2
    return np.asarray(squares[:, None] + squares <= (diameter / 2) ** 2)


def outline_length(ink: Grey) -> float:
    """The sum of the gradient's size, which for solid ink is the length of its outline."""
    padded = with_margin(ink, 1)
    down, across = padded[1:, 1:] - padded[:-1, 1:], padded[1:, 1:] - padded[1:, :-1]
    return float(np.sqrt(down * down + across * across).sum())


def stroke_width(ink: Grey) -> float:
    """A stroke's area is its length times its width, and its outline is twice its length."""
    return 2 * float(ink.sum()) / outline_length(ink)
