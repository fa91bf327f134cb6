"""Small operations on grey images held as arrays of rows by columns."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

Grey = NDArray[np.float32]
Mask = NDArray[np.bool_]
Box = tuple[slice, slice]

TOUCHING = np.ones((3, 3), bool)  # pixels that meet at a corner are neighbours


def resize(grey: Grey, height: float, width: float) -> Grey:
    """Resample, averaging when shrinking so that no thin line falls between the samples."""
    size = max(1, round(width)), max(1, round(height))
    method = Image.Resampling.BOX if size[0] * 2 <= grey.shape[1] else Image.Resampling.BICUBIC
    return np.array(Image.fromarray(grey).resize(size, method))


def block_means(grey: Grey, side: int) -> Grey:
    """Shrink by a whole factor. It gives what `resize` does, in a quarter of the time."""
    rows = grey.reshape(len(grey) // side, side, -1).sum(axis=1)
    return np.asarray(rows.reshape(len(rows), -1, side) @ np.ones(side, np.float32) / side**2)


def rescale(grey: Grey, scale: float) -> Grey:
    return resize(grey, grey.shape[0] * scale, grey.shape[1] * scale)


def bounding_box(mask: Mask) -> Box:
    """The smallest box round a mask that is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def largest(mask: Mask) -> Mask:
    """The largest connected part of a mask that is not empty."""
    labels = ndimage.label(mask, TOUCHING)[0]
    return np.asarray(labels == np.bincount(labels[mask]).argmax())


@lru_cache(maxsize=16)
def disc(diameter: float) -> Mask:
    """A round pen tip, an odd number of pixels across."""
    reach = int(diameter / 2)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    return np.asarray(x * x + y * y <= (diameter / 2) ** 2)


def closing(grey: Grey, width: float) -> Grey:
    """Fill in whatever is dark and narrower than this share of the longer side. Wide edges stay sharp."""
    reach = round(width * max(grey.shape) / 2) + 1
    # Repeating the border outwards makes a sliver of table along it as wide as a table.
    closed = ndimage.grey_closing(np.pad(grey, reach, mode="edge"), size=2 * reach + 1)
    return np.asarray(closed[reach:-reach, reach:-reach])


def edges(grey: Grey) -> Grey:
    """How much the tone changes across each pixel and its neighbours."""

    def extreme(of_two: np.ufunc) -> Grey:  # SciPy's morphological gradient is the same, and ten times slower
        rows = of_two(of_two(padded[:-2], padded[1:-1]), padded[2:])
        return np.asarray(of_two(of_two(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:]))

    padded = np.pad(grey, 1, mode="edge")
    return extreme(np.maximum) - extreme(np.minimum)


def outline_length(ink: Grey) -> float:
    """The sum of the gradient's size, which for solid ink is the length of its outline."""
    padded = np.pad(ink, 1)
    return float(np.hypot(np.diff(padded, axis=0)[:, 1:], np.diff(padded, axis=1)[1:]).sum())


def stroke_width(ink: Grey) -> float:
    """A stroke's area is its length times its width, and its outline is twice its length."""
    return 2 * float(ink.sum()) / outline_length(ink)
