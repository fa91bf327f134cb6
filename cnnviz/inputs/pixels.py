"""Bring a picture of any size, colour mode and orientation to small, upright, opaque RGB."""

import math
import struct
from collections.abc import Iterator

import numpy as np
from PIL import ExifTags, Image

from cnnviz.inputs.raster import bounding_box

WORKING_SIDE = 1280
BAND_PIXELS = 2_000_000

UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What undoes each EXIF orientation. `ImageOps.exif_transpose` would copy the full-size picture."""


def working_copy(image: Image.Image) -> Image.Image:
    """For 8 bits a channel. `depth.py` has the rest."""
    image.load()  # Some decoders turn the picture upright themselves, which changes its size.
    is_ready = image.mode == "RGB" and max(image.size) <= WORKING_SIDE and "transparency" not in image.info
    if is_ready:
        return upright(image, image)
    small = _shrink(image, reduction(image))
    return upright(opaque(small) if small.has_transparency_data else small, image)


def reduction(image: Image.Image) -> int:
    return math.ceil(max(image.size) / WORKING_SIDE)


def upright(copy: Image.Image, original: Image.Image) -> Image.Image:
    try:
        turn = UPRIGHT.get(original.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, struct.error):  # Garbled EXIF data does not spoil the pixels.
        return copy
    return copy if turn is None else copy.transpose(turn)


def bands(image: Image.Image, factor: int) -> Iterator[Image.Image]:
    """A few rows at a time, so that no second full-size copy is ever made."""
    rows = factor * math.ceil(BAND_PIXELS / (image.width * factor))
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _shrink(image: Image.Image, factor: int) -> Image.Image:
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if factor == 1:
        return image if image.mode == mode else image.convert(mode)
    parts = [np.asarray(band.convert(mode).reduce(factor)) for band in bands(image, factor)]
    return Image.fromarray(np.vstack(parts))


def opaque(image: Image.Image) -> Image.Image:
    backdrop = Image.new("RGB", image.size, _backdrop_colour(image))
    backdrop.paste(image, mask=image)
    return backdrop


def _backdrop_colour(image: Image.Image) -> tuple[int, ...]:
    """Continue a card's own colour past its edge, but put bare ink on a colour that shows it."""
    pixels = np.asarray(image)
    alpha = pixels[..., 3]
    visible = alpha > alpha.max() // 4
    if not visible.any():
        return (255, 255, 255)
    colours = pixels[visible][:, :3]
    usual = np.median(colours, axis=0)
    is_written_on = np.ptp(colours, axis=0).max() > 32
    if is_written_on and visible[bounding_box(visible)].mean() > 0.7:
        return tuple(int(value) for value in usual)
    return (0, 0, 0) if usual.mean() > 160 else (255, 255, 255)
