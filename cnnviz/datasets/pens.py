"""Whether colour is what tells some drawings' classes apart. Prepared as handwriting, they would lose it."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from PIL import ImageFilter

from cnnviz.inputs import Picture

DIFFERENT = 0.15  # between two colours. A blue ballpoint is 0.4 from a black one
MOST = 0.8  # of two classes' drawings


def colours_of(picture: Picture) -> NDArray[np.float64]:
    """The pen's colour and the paper's, as red, green and blue with the brightness taken out."""
    small = picture.preview()
    small.thumbnail((128, 128))
    # JPEG blurs a line's colour, so blur its darkness too.
    small = small.filter(ImageFilter.GaussianBlur(1.5))
    pixels = np.asarray(small, float).reshape(-1, 3) / 255
    paper = np.median(pixels, axis=0)
    marks = (pixels - paper) / max(np.abs(pixels - paper).max(), 0.02)  # a thin line is pale in a thumbnail
    tints = marks - marks.mean(axis=1, keepdims=True)
    strengths = np.linalg.norm(tints, axis=1)
    pen = tints[strengths >= 0.6 * strengths.max()].mean(axis=0)
    return np.concatenate([pen, paper - paper.mean()])


def tell_apart(classes: Iterable[NDArray[np.float64]]) -> bool:
    """Given the colours of some drawings from each class, whether any two classes keep to their own."""
    return any(np.mean([*_kept_from(a, b), *_kept_from(b, a)]) >= MOST for a, b in combinations(classes, 2))


def _kept_from(own: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For each drawing, whether its colour is unlike the other class's, and nearer to one in its own."""
    to_own, to_other = (np.linalg.norm(own[:, None] - each, axis=2) for each in (own, other))
    nearest_own = np.sort(to_own, axis=1)[:, min(1, len(own) - 1)]
    return np.asarray(to_other.min(axis=1) > np.maximum(DIFFERENT, 1.5 * nearest_own))
