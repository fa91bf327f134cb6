"""Change the width of the strokes in a picture of ink."""

import numpy as np
from scipy import ndimage

from cnnviz.inputs.raster import Grey, bounding_box, disc, stroke_width


def with_pen_width(ink: Grey, pen: float) -> Grey:
    """Thicken or thin the strokes towards `pen` pixels. The result is cropped to its ink."""
    change = pen - stroke_width(ink)
    tip = disc(abs(change) + 1)
    ink = np.pad(ink, len(tip) // 2 + 1)
    if change > 0:
        ink = ndimage.grey_dilation(ink, footprint=tip)
    else:
        # Erosion alone would wipe out a stroke thinner than the rest, so put back what it loses whole.
        eroded = ndimage.grey_erosion(ink, footprint=tip)
        lost = ink - ndimage.grey_dilation(eroded, footprint=tip)
        ink = eroded + lost
    # A hairline comes out of shrinking as a faint line.
    ink = (ink / np.median(ink[ink > 0.3 * ink.max()])).clip(0, 1)
    return ink[bounding_box(ink > 0.25)]
