"""Find the handwriting in a picture."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cnnviz.inputs.close_up import close_up_ink
from cnnviz.inputs.marks import pick_digit
from cnnviz.inputs.paper import lift_off_paper
from cnnviz.inputs.raster import Grey, bounding_box, rescale

PATCH_SIDE = 240
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True, eq=False)
class Ink:
    """A digit cut out of its picture. Sizes and places are (x, y), in the picture's pixels."""

    patch: Grey
    """The box round the digit, with ink 1 on paper 0, at a resolution of its own."""
    size: NDArray[np.float64]
    middle: NDArray[np.float64]
    page: NDArray[np.float64]


def find_ink(pixels: NDArray[np.uint8]) -> Ink | None:
    grey = _grey(pixels)
    ink = close_up_ink(grey)
    if ink is None:
        ink = pick_digit(*lift_off_paper(grey))
    if ink is None:
        return None
    rows, columns = bounding_box(ink > 0.25)
    patch = ink[rows, columns]
    size = np.array(patch.shape[::-1], float)
    if size.max() > PATCH_SIDE:
        patch = rescale(patch, PATCH_SIDE / size.max()).clip(0, 1)
    middle = np.array([columns.start, rows.start]) + size / 2
    return Ink(patch.copy(), size, middle, np.array(grey.shape[::-1], float))


def _grey(pixels: NDArray[np.uint8]) -> Grey:
    """Brightness from 0 to 1, or one colour channel if that shows far more, as blue does for yellow ink."""
    colour = pixels.astype(np.float32) / 255
    brightness = colour @ LUMA
    channel = max((colour[..., index] for index in range(3)), key=lambda channel: float(channel.std()))
    return np.ascontiguousarray(channel if channel.std() > 2 * brightness.std() else brightness)
