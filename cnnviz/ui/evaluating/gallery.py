"""Pictures in pages. Each is the label of one of Streamlit's links or buttons, so the keyboard reaches it."""

import io
import math
import string
from collections.abc import Hashable, Iterator
from contextlib import suppress

import streamlit as st
from PIL import ExifTags, Image
from torch import Tensor

from cnnviz.caching import Cache
from cnnviz.datasets.kept import Kept
from cnnviz.figures.names import short_names
from cnnviz.figures.thumbnails import as_image, data_url
from cnnviz.ui import kit

TILE, WIDE_TILE = 98, 124  # the least width of a picture, with the gap beside it
LETTERS, SHORT = 22, 9  # of a class's name under it. Past SHORT it needs a wide tile, and may take two lines
SIDE = 160  # of its file, which a dense screen or a projector needs
_thumbnails: Cache[str] = Cache(20 * 10**6)


def _unsqueezed(image: Image.Image, data: Kept, row: int) -> Image.Image:
    """In the proportions of the picture's own file, of which only the header is read."""
    with suppress(OSError), Image.open(io.BytesIO(data.store.original(row))) as file:  # it may have none
        is_on_its_side = file.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        width, height = file.size[::-1] if is_on_its_side else file.size
        scale = max(image.size) / max(width, height)
        return image.resize((max(round(scale * width), 1), max(round(scale * height), 1)))
    return image


def _thumbnail(data: Kept, row: int) -> str:
    if (url := _thumbnails.get((data.version, row))) is None:
        # The data's small copy, since a page of photos' own files would take seconds to decode.
        image = as_image(data.store.prepared([row])[0], data.summary.preparation)
        if data.summary.stretched and data.origin.coding is None:
            image = _unsqueezed(image, data, row)
        if (times := SIDE // max(image.size)) > 1:  # so few pixels are shown as squares
            url = data_url(
                image.resize((times * image.width, times * image.height), Image.Resampling.NEAREST)
            )
        else:
            image.thumbnail((SIDE, SIDE))
            url = data_url(image, "jpeg")
        _thumbnails.put((data.version, row), url, len(url))
    return url


def picture(data: Kept, row: int, *answers: str) -> str:
    """As Markdown. Pointing at it gives its file's name, and its class and the answers in full."""
    tip = f"{data.name_of(row)}: “{data.classes[data.label_of(row)]}”, read as “{'” and “'.join(answers)}”"
    escaped = "".join(f"\\{mark}" if mark in string.punctuation else mark for mark in " ".join(tip.split()))
    return f'![Picture {row}]({_thumbnail(data, row)} "{escaped}")'


def line(who: str, classes: tuple[str, ...], number: int, is_right: bool | None = None) -> str:
    """A class under a picture, as Markdown: the true one, or an answer that is blue if it is right."""
    bold = f"**{kit.plain(short_names(classes, LETTERS)[number])}**"
    return f":gray[{who}] " + (bold if is_right is None else f":{'blue' if is_right else 'orange'}[{bold}]")


def columns_for(classes: tuple[str, ...], width: float) -> int:
    is_short = max(map(len, short_names(classes, LETTERS))) <= SHORT
    return max(int(width / (TILE if is_short else WIDE_TILE)), 2)


def paged(places: Tensor, name: str, showing: Hashable, columns: int, rows: int) -> Iterator[int]:
    """The places on the current page, to be drawn one by one. A change in `showing` goes back to page 1."""
    size = columns * rows
    with st.container(key=f"gallery-{name}"):
        grid = kit.columns(columns, gap="xsmall")
    page = kit.page_number(math.ceil(len(places) / size), name, (showing, size))
    with grid:
        yield from places[(page - 1) * size : page * size].tolist()
