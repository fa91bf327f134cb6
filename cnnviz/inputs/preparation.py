"""Prepare a drawing or a picture in the way that a network's input asks for."""

import numpy as np
import torch
from PIL import Image, ImageOps

from cnnviz.inputs.drawing import Drawing
from cnnviz.inputs.handwriting import Steps, lay_out
from cnnviz.inputs.picture import Picture
from cnnviz.inputs.raster import Grey
from cnnviz.network import InputSpec

ALL_STEPS = Steps()
NO_STEPS = Steps(crop=False, centre=False, even_width=False)


def prepare(source: Drawing | Picture, spec: InputSpec, steps: Steps = ALL_STEPS) -> torch.Tensor | None:
    """A C×H×W float32 tensor, or None if there is no ink. The steps apply to handwriting only."""
    if isinstance(source, Drawing) and len(source.points) == 0:
        return None
    _, height, width = spec.shape
    if spec.preparation == "photo":
        values = _photo(source, spec)
    elif (ink := source if isinstance(source, Drawing) else source.ink) is not None:
        values = lay_out(ink, height, width, steps)
    else:
        return None
    return spec.normalize(torch.from_numpy(values).expand(spec.shape))


def _photo(source: Drawing | Picture, spec: InputSpec) -> Grey:
    """Resize and crop to the centre. A drawing becomes dark ink on white."""
    channels, height, width = spec.shape
    if isinstance(source, Drawing):
        return 1 - lay_out(source, height, width, NO_STEPS)
    image = source.preview().convert("RGB" if channels == 3 else "L")
    fitted = ImageOps.fit(image, (width, height), Image.Resampling.BILINEAR)
    return np.ascontiguousarray(np.atleast_3d(np.asarray(fitted)).transpose(2, 0, 1) / 255, np.float32)
