"""Grey pictures saved as 16-bit colour, of which Pillow keeps only each value's high byte."""

import sys
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile

# Decoding in the opposite byte order gives the low bytes. N is this machine's own order.
OPPOSITE = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
RAW_MODES = {
    f"{mode};16{order}": f"{mode};16{opposite}"
    for mode in ("RGB", "RGBA", "RGBX")
    for order, opposite in OPPOSITE.items()
}
GREY_AND_ALPHA = "LA;16B"  # it has no opposite, but read as RGBA its low byte is green


def with_low_bytes(image: ImageFile.ImageFile, file: BinaryIO) -> Image.Image:
    """An image not yet loaded, as 16-bit grey if it is 16-bit, grey and opaque. Otherwise as it is."""
    if image.format not in ("PNG", "TIFF") or not image.tile:
        return image
    args = image.tile[0].args
    raw_mode = args[0] if isinstance(args, tuple) else str(args)
    if raw_mode not in (*RAW_MODES, GREY_AND_ALPHA) or not (_is_grey(image) and _is_opaque(image)):
        return image

    low, swapped = Image.open(file, formats=[image.format]), RAW_MODES.get(raw_mode, "RGBA")
    args = (swapped, *args[1:]) if isinstance(args, tuple) else swapped
    low.tile = [tile._replace(args=args) for tile in low.tile]
    if raw_mode != GREY_AND_ALPHA and not _is_grey(low):
        return image
    grey = Image.fromarray(_channel(image, "G").astype(np.uint16) << 8 | _channel(low, "G"))
    grey.info = image.info  # for its orientation
    return grey


def _channel(image: Image.Image, name: str) -> NDArray[np.uint8]:
    return np.asarray(image.getchannel(name))


def _is_grey(image: Image.Image) -> bool:
    return all(np.array_equal(_channel(image, "G"), _channel(image, name)) for name in "RB")


def _is_opaque(image: Image.Image) -> bool:
    return (
        bool(_channel(image, "A").min() == 255) if image.mode == "RGBA" else not image.has_transparency_data
    )
