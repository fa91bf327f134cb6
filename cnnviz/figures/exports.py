"""A layer's numbers as CSV or NPZ, and a run of pictures as a GIF."""

import csv
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.work import Work

MAX_FRAME_PIXELS = 1600 * 1200
WRONG_SIZE = "A GIF's frames must be of one size, of at most 1600×1200."
SAMPLE_SIZE = (256, 192)  # of each frame, for choosing the palette
EXACT_COLOURS = 16


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. An apostrophe keeps it text."""
    return (
        f"'{name}"
        if name.lstrip().startswith(("=", "+", "-", "@")) or name.startswith(("\t", "\r"))
        else name
    )


def as_csv(values: Tensor, names: Sequence[str]) -> Work[bytes]:
    """A line for each cell of a vector, or for each row of each map. Places count from 1, as on the page."""
    file = io.StringIO()
    table = csv.writer(file)
    size = [f"column {column}" for column in range(1, values.shape[-1] + 1)]
    named = ["name"] if names else []
    table.writerow(["cell", *named, "value"] if values.ndim == 1 else ["map", *named, "row", *size])
    for number, part in enumerate(values.numpy(), 1):
        start = [number, as_text(names[number - 1])] if names else [number]
        table.writerows(
            [[*start, part]] if values.ndim == 1 else ([*start, row, *x] for row, x in enumerate(part, 1))
        )
        yield number / len(values)
    return file.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def as_npz(layer: str, values: Tensor, names: Sequence[str]) -> bytes:
    """The names are arrays of text, so opening it needs no pickle."""
    file = io.BytesIO()
    np.savez(file, values=values.numpy(), layer=np.array(layer), names=np.array(names, dtype=str))
    return file.getvalue()


def _frame(picture: bytes) -> Image.Image:
    try:
        frame = Image.open(io.BytesIO(picture), formats=["PNG"])
        if frame.width * frame.height > MAX_FRAME_PIXELS:
            raise CnnvizError(WRONG_SIZE)
        return frame.convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError, Warning) as error:
        raise CnnvizError("One of the frames is damaged.") from error


def _palette(samples: Sequence[Image.Image]) -> Image.Image:
    """The commonest colours first, which are the backgrounds, and then a spread of the rest."""
    strip = Image.fromarray(np.concatenate([np.asarray(sample) for sample in samples]))
    commonest = sorted(strip.getcolors(strip.width * strip.height) or [], reverse=True)[:EXACT_COLOURS]
    palette = strip.quantize(256 - EXACT_COLOURS, Image.Quantize.MAXCOVERAGE)
    palette.putpalette([*np.ravel([colour for _, colour in commonest]), *(palette.getpalette() or [])])
    return palette


def _indexed(frame: Image.Image, palette: Image.Image) -> Image.Image:
    """Pillow matches colours only roughly, so the backgrounds are matched again here."""
    entries = np.array(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    colours, packing = palette.getpalette() or [], np.array([1 << 16, 1 << 8, 1], np.int32)
    pixels = np.asarray(frame) @ packing
    for entry, colour in enumerate(np.reshape(colours, (-1, 3))[:EXACT_COLOURS] @ packing):
        entries[pixels == colour] = entry
    indexed = Image.fromarray(entries)
    indexed.putpalette(colours)
    return indexed


def as_gif(pictures: Sequence[bytes], milliseconds: int) -> Work[bytes]:
    """All frames share one palette. With one each, whatever stands still would flicker.

    Each is decoded twice, since in full colour they would take 400 MB together.
    """
    sizes, samples, frames = set(), [], []
    for picture in pictures:
        frame = _frame(picture)
        sizes.add(frame.size)
        samples.append(frame.resize(SAMPLE_SIZE, Image.Resampling.NEAREST))
        yield 0.3 * len(samples) / len(pictures)
    if len(sizes) > 1:
        raise CnnvizError(WRONG_SIZE)
    palette = _palette(samples)
    for picture in pictures:
        frames.append(_indexed(_frame(picture), palette))
        yield 0.3 + 0.5 * len(frames) / len(pictures)
    file, durations = io.BytesIO(), [*[milliseconds] * (len(frames) - 1), 2000]  # it rests on the last
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return file.getvalue()
