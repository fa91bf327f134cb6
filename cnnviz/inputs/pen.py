"""Change the width of the strokes in a picture of ink."""

import numpy as np
from scipy import ndimage

from cnnviz.inputs.filters import dilation, erosion, maximum_filter
from cnnviz.inputs.raster import Grey, bounding_box, disc, percentile, stroke_width, with_margin


def with_pen_width(ink: Grey, pen: float) -> Grey:
    """Thicken or thin the strokes towards `pen` pixels. The result is cropped to its ink."""
    # Thinning a blot all the way would invent a shape that the writer never drew.
    change = max(pen - stroke_width(ink), -0.7 * pen)
    tip = disc(abs(change) + 1)
    ink = with_margin(ink, len(tip) // 2 + 1)
    ink = dilation(ink, tip) if change > 0 else np.maximum(erosion(ink, tip), _middles(ink, 0.7 * pen))
    # Shrinking leaves a hairline faint and uneven. The thinner it was, the more of it counts as full ink.
    full = percentile(ink[ink > 0.3 * ink.max()], 50) * (1 - 0.8 * max(0, change / pen) ** 2)
    return np.asarray(ink[bounding_box(ink > 0.25 * full)] / full).clip(0, 1)


def _middles(ink: Grey, width: float) -> Grey:
    """A band along the middle of every stroke, so that erosion wipes out none of the thinner ones."""
    depth = ndimage.distance_transform_edt(ink > 0.5 * ink.max())
    ridge = (depth > 0) & (depth >= maximum_filter(depth, 3))
    return np.asarray(ink * dilation(ridge, disc(width)))
