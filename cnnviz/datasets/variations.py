"""Make more kinds of handwriting from the kinds there are: other hands, other pens, coarse scans."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from cnnviz.inputs import Drawing, Picture
from cnnviz.inputs.pen import with_pen_width
from cnnviz.inputs.raster import Grey, bounding_box, rescale, resize

SCAN_SIDE = 48


def in_another_hand(drawing: Drawing, random: Generator) -> Drawing:
    """The same digit slanted, stretched and bent, with each stroke a little out of place or cut short."""
    middle, size = drawing.points.mean(axis=0), np.ptp(drawing.points, axis=0).max()
    linear = np.array([[np.exp(random.normal(0, 0.18)), random.normal(0, 0.08)], [random.normal(0, 0.15), 1]])
    waves, phases = random.normal(0, 3, (2, 4)), random.uniform(0, 2 * np.pi, 4)
    heights = random.normal(0, 0.03, (4, 2))
    strokes = []
    for stroke in drawing.strokes:
        start, end = (len(stroke) * random.uniform(-0.2, 0.2, 2).clip(0)).astype(int)
        points = (stroke[start : len(stroke) - end] - middle) / size + random.normal(0, 0.02, 2)
        points = points @ linear + np.sin(points @ waves + phases) @ heights
        strokes.append(0.5 + points / 2)
    return Drawing(strokes)


def as_coarse_scan(ink: Grey, random: Generator) -> Picture:
    """The digit as archives keep them: fat, cropped to the ink, stretched, and a few pixels high."""
    slant = random.normal(0.1, 0.2)  # Most people lean to the right, and some archives straighten that.
    ink = np.pad(ink, ((0, 0), (10, 10)))
    ink = ndimage.affine_transform(ink, [[1, 0], [-slant, 1]], (0, slant * len(ink) / 2), order=1)
    ink = ink[bounding_box(ink > 0.25)]
    if ink.shape[1] < 0.65 * ink.shape[0]:  # On paper, a narrow digit is often little wider than the pen.
        ink = resize(ink, ink.shape[0], ink.shape[1] * random.uniform(0.45, 1))
    ink = rescale(ink, SCAN_SIDE / max(ink.shape)).clip(0, 1)
    ink = with_pen_width(ink, SCAN_SIDE * random.uniform(0.08, 0.22))

    # Some archives keep the digit's proportions, some widen it, and some stretch it to a square.
    share = min(1, ink.shape[1] / ink.shape[0])
    widened = random.choice([share, max(share, random.uniform(0.5, 0.8)), 1], p=[0.2, 0.35, 0.45])
    ink = resize(ink, SCAN_SIDE, SCAN_SIDE * widened)
    spare = SCAN_SIDE - ink.shape[1]
    left = int(np.clip(spare / 2 + random.normal(0, 2), 0, spare))
    page = np.pad(ink > 0.5, ((0, 0), (left, spare - left))).astype(np.float32)

    side = random.choice([12, 16, 16, 24] if widened == 1 else [8, 8, 8, 12, 16, 24])
    return Picture.from_array(np.rint(255 * resize(page, side, side)).astype(np.uint8))
