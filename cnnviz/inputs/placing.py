"""Where a network's input lies on the picture that it was prepared from, so that marks can go over that."""

import numpy as np
from torch import Tensor

from cnnviz.inputs import scene
from cnnviz.inputs.picture import Picture
from cnnviz.inputs.raster import bounding_box
from cnnviz.network import InputSpec

Place = tuple[float, float, float, float]  # top, left, height and width, as shares of the picture


def place_of(x: Tensor, picture: Picture, spec: InputSpec) -> Place:
    """`x` is what `prepare` made of the picture. It may stick out, as round a digit that fills the page."""
    page, inside = np.array(picture.pixels.shape[:2]), np.array(spec.picture_shape[1:])
    middle, extent = np.array([0.5, 0.5]), np.array([1.0, 1.0])  # of the input, inside its border
    if spec.preparation == "photo" and not spec.stretched:
        extent = spec.crop * inside * (page / inside).min() / page
    elif spec.preparation == "scene" and picture.writing:
        laid = scene.from_writing(picture.writing, *spec.picture_shape[1:])
        extent = inside / laid.size[::-1]
        middle = (inside / 2 - laid.corner[::-1]) / laid.size[::-1]
    elif spec.preparation == "handwriting" and (ink := picture.ink):
        # Whichever steps were on, the box round the input's ink goes over the box round the picture's.
        pixels = spec.arranged(spec.denormalize(x))[0].numpy()
        if (inked := pixels > 0.5 * pixels.max()).any():
            start, stop = np.array([[each.start, each.stop] for each in bounding_box(inked)]).T
            scale = ink.size.max() / (stop - start).max() / ink.page[::-1]
            extent = inside * scale
            middle = (ink.middle / ink.page)[::-1] + (np.array(pixels.shape) - start - stop) / 2 * scale
    height, width = extent * spec.shape[1:] / inside
    return middle[0] - height / 2, middle[1] - width / 2, height, width
