"""Small pictures that travel inside JSON."""

import base64
import io
from typing import Literal

from PIL import Image
from torch import Tensor

from cnnviz.network.input_spec import Preparation

SIDE = 96


def data_url(image: Image.Image, kind: Literal["png", "jpeg"] = "png", compression: int = 1) -> str:
    file = io.BytesIO()
    image.save(file, kind, compress_level=compression, quality=85)  # each kind reads its own setting
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def as_image(example: Tensor, preparation: Preparation) -> Image.Image:
    """A data set's C×H×W bytes. Ink is kept as large numbers, and is shown dark on white."""
    pixels = 255 - example if preparation == "handwriting" else example
    return Image.fromarray(pixels.permute(1, 2, 0).squeeze(2).numpy())


def thumbnail(example: Tensor, preparation: Preparation) -> str:
    image = as_image(example, preparation)
    image.thumbnail((SIDE, SIDE))
    return data_url(image)
