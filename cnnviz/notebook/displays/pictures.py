"""Numbers in the app's colours: as PNGs, and as tables of coloured cells.

A saved picture cannot follow the notebook's theme, so it has the light one's ramps, which show on either.
"""

import math
from collections.abc import Container, Sequence
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.figures.colours import RAMPS, Ramp
from cnnviz.figures.encoding import FULL, levels
from cnnviz.figures.style import text_colour_on
from cnnviz.figures.thumbnails import data_url
from cnnviz.figures.words import fixed
from cnnviz.notebook.displays.markup import Html, joined, note, tag

SIDE, GAP = 56, 4  # of a map, in pixels
MOST_ROWS = 28  # of a folded vector
CLEAR = 2 * FULL + 1  # the palette's last entry


@cache
def _palette(ramp: Ramp) -> NDArray[np.uint8]:
    """The colour of each level, from −FULL to FULL."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in RAMPS["light"][ramp]])
    places = np.linspace(-FULL, FULL, len(stops))
    channels = [np.interp(np.arange(-FULL, FULL + 1), places, channel) for channel in stops.T]
    return np.stack(channels, 1).round().astype(np.uint8)


def _entries(values: Tensor, limit: float) -> NDArray[np.uint8]:
    return (levels(values.float().nan_to_num(), limit).astype(np.int16) + FULL).astype(np.uint8)


def image_tag(image: Image.Image, alt: str) -> Html:
    style = "max-width: none; margin: 0; vertical-align: middle; image-rendering: pixelated"
    source = data_url(image, compression=9)
    return tag("img", src=source, alt=alt, width=image.width, height=image.height, style=style)


def fitted(image: Image.Image, side: int = SIDE) -> Image.Image:
    """With its cells crisp, if it is enlarged."""
    scale = side / max(image.size)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    return image.resize(size, Image.Resampling.NEAREST if scale >= 1 else Image.Resampling.BOX)


def heat_maps(maps: Tensor, limit: float, ramp: Ramp, alt: str, side: int = SIDE) -> Html:
    """Some maps in a row. One that is too large is averaged down."""
    height, width = (max(round(length * side / max(maps.shape[1:])), 1) for length in maps.shape[1:])
    if max(maps.shape[1:]) > side:
        maps = adaptive_avg_pool2d(maps.float(), (height, width))
    height = max(height, 14)  # a vector is one row
    sheet = Image.new("P", (len(maps) * (width + GAP) - GAP, height), CLEAR)
    for at, cells in enumerate(_entries(maps, limit)):
        tile = Image.fromarray(cells).resize((width, height), Image.Resampling.NEAREST)
        sheet.paste(Image.frombytes("P", tile.size, tile.tobytes()), (at * (width + GAP), 0))
    sheet.putpalette(_palette(ramp).tobytes() + bytes(3))
    sheet.info["transparency"] = CLEAR
    return image_tag(sheet, alt)


def strip(values: Tensor, limit: float, ramp: Ramp, alt: str, width: int = 8 * (SIDE + GAP) - GAP) -> Html:
    """A vector, folded into rows if it is long."""
    across = min(values.numel(), width // 2)
    rows = math.ceil(values.numel() / across)
    padded = torch.nn.functional.pad(values.flatten(), (0, rows * across - values.numel()))
    folded = padded.view(1, rows, across)[:, :MOST_ROWS]
    picture = heat_maps(folded, limit, ramp, alt, min(width, 24 * across))
    return picture if rows <= MOST_ROWS else joined([picture, note(f"The first {folded.numel():,}")])


def legend(ramp: Ramp) -> Html:
    return heat_maps(torch.linspace(-1, 1, 96).view(1, 1, -1), 1, ramp, "The colour scale", 96)


def tinted(value: float, limit: float, ramp: Ramp) -> str:
    """The style of a cell that has its number's colour."""
    red, green, blue = _palette(ramp)[_entries(torch.tensor([value]), limit)[0]]
    fill = f"rgb({red}, {green}, {blue})"
    return f"background-color: {fill}; color: {text_colour_on(fill)}"


def number_grid(values: Tensor, limit: float, ramp: Ramp, marked: Container[int] = ()) -> Html:
    """A small map, with each number on its own colour. `marked` are places in the flattened map."""
    decimals = min(max(2 - math.floor(math.log10(limit)), 0), 6)

    def cell(place: int, value: float) -> Html:
        text = fixed(value, decimals)
        style = f"{tinted(value, limit, ramp)}; padding: 4px 5px; text-align: right; white-space: nowrap"
        return tag("td", tag("b", tag("u", text)) if place in marked else text, style=style)

    rows: Sequence[Sequence[float]] = values.tolist()
    lines = (tag("tr", *(cell(i * len(row) + j, x) for j, x in enumerate(row))) for i, row in enumerate(rows))
    return tag("table", tag("tbody", *lines), style="margin: 0 0 8px; font-size: 14px")
