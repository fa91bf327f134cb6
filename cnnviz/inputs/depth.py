"""Grey pictures of more than 8 bits, and which of their values stand for black and white."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cnnviz.inputs.pixels import bands, opaque, reduction, upright
from cnnviz.inputs.raster import Grey

Levels = tuple[float, float]
"""The values of black and of white."""

# Floats and 32-bit or signed integers have no fixed range, but they nearly always use one of these.
USUAL_FOR_FLOATS: tuple[Levels, ...] = ((0, 1), (-1, 1), (0, 255), (0, 65535))
USUAL_FOR_INTEGERS: tuple[Levels, ...] = ((0, 255), (0, 65535), (-32768, 32767))
OVERSHOOT = 0.1  # of a range: resizing or sharpening leaves some values outside it
FAINTEST = 1 / 64  # of a range: values that all lie nearer to 0 were not meant for it
VISIBLE = 1 / 4  # of a range

BITS_PER_SAMPLE, PHOTOMETRIC, SAMPLE_FORMAT = 258, 262, 339  # TIFF's tags
WHITE_IS_ZERO, SIGNED = 0, (2,)


@dataclass(frozen=True, eq=False)
class Deep:
    """An upright working copy with the file's own values. NaN is transparent."""

    values: Grey
    used: Levels  # the lowest value and the highest
    levels: Levels  # what the file stands for when it is taken alone
    is_float: bool

    @property
    def is_faint(self) -> bool:
        """There is something in it, which would be hard to see at its own brightness."""
        return 0 < self.used[1] - self.used[0] < VISIBLE * (self.levels[1] - self.levels[0])

    def as_bytes(self, levels: Levels) -> NDArray[np.uint8]:
        """H×W×3, from black to white."""
        black, white = levels
        known = np.isfinite(self.values)
        shares = (np.where(known, self.values, black).astype(float) - black) / (white - black or 1)
        grey = np.rint(255 * shares.clip(0, 1)).astype(np.uint8)
        image = Image.fromarray(np.dstack([grey, grey, grey, 255 * known.astype(np.uint8)]))
        return np.asarray(image.convert("RGB") if known.all() else opaque(image))


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def deep_copy(image: Image.Image) -> Deep:
    tags, is_float = getattr(image, "tag_v2", {}), image.mode == "F"
    bits = tags.get(BITS_PER_SAMPLE, (16,))[0]
    unsigned = image.mode == "I" and bits == 32 and tags.get(SAMPLE_FORMAT) != SIGNED
    values = np.asarray(upright(Image.fromarray(_shrunk(image, unsigned)), image))
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)

    if image.mode.startswith("I;16") or (image.format == "PPM" and not is_float):
        levels: Levels = (0, 2**bits - 1)  # Pillow has scaled a PGM's maxval to 65,535
    elif is_float:
        levels = _usual(low, high, USUAL_FOR_FLOATS)
    else:
        levels = _usual(low, high, (*USUAL_FOR_INTEGERS, (0, 2 ** (31 + unsigned) - 1)))
    if tags.get(PHOTOMETRIC) == WHITE_IS_ZERO:  # Pillow turns only 8-bit negatives back
        total = sum(levels)
        values, low, high = total - values, total - high, total - low
    return Deep(values, (low, high), levels, is_float)


def _usual(low: float, high: float, ranges: tuple[Levels, ...]) -> Levels:
    """The first of the ranges that suits the values, or else from 0 to the highest."""
    for black, white in ranges:
        slack = OVERSHOOT * min(white, high - low)
        shows = white == ranges[0][1] or max(high, -low) > FAINTEST * white
        if black - slack <= low and high <= white + slack and shows:
            return black, white
    return min(low, 0), max(high, 0)


def _shrunk(image: Image.Image, unsigned: bool) -> Grey:
    """Each pixel is the mean of the finite values that it covers."""
    image.load()
    factor, parts = reduction(image), []
    for band in bands(image, factor):
        # Pillow holds every 32-bit integer as a signed one.
        values = (np.asarray(band).view(np.uint32) if unsigned else np.asarray(band)).astype(np.float32)
        known = np.isfinite(values)
        sums, shares = (
            np.asarray(Image.fromarray(x).reduce(factor))
            for x in (np.where(known, values, 0), known.astype(np.float32))
        )
        parts.append(sums / np.where(shares > 0, shares, np.nan))
    return np.vstack(parts)
