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
    image.load()  # Some decoders turn the picture upright themselves, which changes its size.
    factor = math.ceil(max(image.size) / WORKING_SIDE)
    is_deep = image.mode.startswith(("I", "F"))
    small = _shrink_deep(image, factor) if is_deep else _shrink(image, factor)
    small = _opaque(small) if small.has_transparency_data else small
    turn = _turn_upright(image)
    return small if turn is None else small.transpose(turn)


def _turn_upright(image: Image.Image) -> Image.Transpose | None:
    try:
        return UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except (SyntaxError, struct.error):  # Garbled EXIF data does not spoil the pixels.
        return None


def _bands(image: Image.Image, factor: int) -> Iterator[Image.Image]:
    """A few rows at a time, so that no second full-size copy is ever made."""
    rows = factor * math.ceil(BAND_PIXELS / (image.width * factor))
    for top in range(0, image.height, rows):
        yield image.crop((0, top, image.width, min(top + rows, image.height)))


def _shrink(image: Image.Image, factor: int) -> Image.Image:
    mode = "RGBA" if image.has_transparency_data else "RGB"
    bands = [np.asarray(band.convert(mode).reduce(factor)) for band in _bands(image, factor)]
    return Image.fromarray(np.vstack(bands))


def _shrink_deep(image: Image.Image, factor: int) -> Image.Image:
    """16-bit and float values have no fixed range, so stretch the one they use. NaN is transparent."""
    sums, shares = [], []
    for band in _bands(image, factor):
        values = np.asarray(band, np.float32)
        known = np.isfinite(values)
        sums.append(np.asarray(Image.fromarray(np.where(known, values, 0)).reduce(factor)))
        shares.append(np.asarray(Image.fromarray(known.astype(np.float32)).reduce(factor)))
    alpha = np.vstack(shares) > 0
    grey = np.vstack(sums).astype(float) / np.where(alpha, np.vstack(shares), 1)
    low, high = (grey[alpha].min(), grey[alpha].max()) if alpha.any() else (0, 0)
    grey = ((grey - low) / (high - low or 1)).clip(0, 1)
    return Image.fromarray(np.rint(255 * np.dstack([grey, grey, grey, alpha])).astype(np.uint8))


def _opaque(image: Image.Image) -> Image.Image:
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
