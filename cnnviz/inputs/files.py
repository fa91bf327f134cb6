"""Read a picture file, or say plainly why it cannot be read."""

import io
import math
import warnings
from typing import BinaryIO

import pillow_heif
from PIL import Image, ImageFile, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from cnnviz.errors import CnnvizError
from cnnviz.inputs.low_bytes import with_low_bytes
from cnnviz.inputs.picture import Picture
from cnnviz.inputs.pixels import WORKING_SIDE, reduction

MAX_FILE_BYTES = 64 * 2**20
MAX_PIXELS = 100_000_000
MAX_JPEG_PIXELS = 250_000_000  # A JPEG can be decoded at an eighth of its size.
MAX_SIDE = 65_535
JPEG_FACTORS = (4, 8)  # the decoder can shrink a camera's photo all the way by these

# Left to itself Pillow tries every format it knows, and for EPS that runs Ghostscript.
FORMATS = ("PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF", "PPM")

NOT_A_PICTURE = (
    "This file is not a picture in a known format. Use PNG, JPEG, HEIC, AVIF, WebP, GIF, BMP or TIFF."
)
DAMAGED = "This picture is damaged or cut short. Try saving or copying it again."
TOO_MANY_PIXELS = (
    f"This picture is too large. The limit is {MAX_JPEG_PIXELS // 10**6} megapixels for JPEG "
    f"and {MAX_PIXELS // 10**6} for other formats, with at most {MAX_SIDE:,} pixels a side."
)

pillow_heif.register_heif_opener()
# Pillow's own limit is below what phones save. Past ours, it should refuse and not merely warn.
Image.MAX_IMAGE_PIXELS = MAX_JPEG_PIXELS
warnings.filterwarnings("error", category=Image.DecompressionBombWarning)


def read_picture(file: BinaryIO, max_side: int | None = None) -> Picture:
    """Decode a seekable file by its content, whatever its name. Raises CnnvizError if that fails."""
    size = file.seek(0, io.SEEK_END)
    if size == 0:
        raise CnnvizError("This file is empty.")
    check_file_size(size)
    try:
        _check(image := Image.open(file, formats=FORMATS), file, max_side)
        if image.format == "PNG":  # No other format has checksums. Checking them uses the image up.
            image.verify()
            image = Image.open(file, formats=["PNG"])
        shorter, longer = sorted(image.size)
        if (factor := reduction(image)) in JPEG_FACTORS:
            image.draft(None, (max(1, image.width // factor), max(1, image.height // factor)))
        elif factor > 1:
            image.draft(None, (WORKING_SIDE, WORKING_SIDE))
        picture = Picture.from_image(with_low_bytes(image, file))
        height, width, _ = picture.pixels.shape
        return Picture(
            picture.pixels, (longer, shorter) if width > height else (shorter, longer), picture.deep
        )
    except CnnvizError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise CnnvizError(TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise CnnvizError(DAMAGED if _starts_like_a_picture(file) else NOT_A_PICTURE) from error
    except Exception as error:  # Each decoder has its own errors for bad data, with no common base.
        raise CnnvizError(DAMAGED) from error


def check_file_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise CnnvizError(f"This file is too large. The limit is {MAX_FILE_BYTES // 2**20} MB.")


def count_pixels(file: BinaryIO) -> int:
    """Without decoding them. It is 0 for a file that `read_picture` refuses at once."""
    try:
        return math.prod(Image.open(file, formats=FORMATS).size)
    except Exception:
        return 0


def _check(image: ImageFile.ImageFile, file: BinaryIO, max_side: int | None) -> None:
    """Refuse what can be refused without decoding, which takes seconds for the largest pictures."""
    if max_side and max(image.size) > max_side:
        raise CnnvizError(f"This picture is too large. The limit is {max_side:,} pixels a side.")
    is_jpeg = isinstance(image, JpegImageFile)
    if (
        image.width * image.height > (MAX_JPEG_PIXELS if is_jpeg else MAX_PIXELS)
        or max(image.size) > MAX_SIDE
    ):
        raise CnnvizError(TOO_MANY_PIXELS)
    # Opening a JPEG stops where its pixels start, so an end marker found here is not its thumbnail's.
    if is_jpeg and b"\xff\xd9" not in file.read():
        raise CnnvizError(DAMAGED)


def _starts_like_a_picture(file: BinaryIO) -> bool:
    file.seek(0)
    start = file.read(16)
    return start.startswith((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*")) or start[8:12] in (
        b"WEBP",
        b"avif",
        b"heic",
        b"heix",
    )
