"""Pictures in pages. Each is the label of one of Streamlit's links or buttons, so the keyboard reaches it."""

import math
from collections.abc import Hashable, Iterator

import streamlit as st
from PIL import Image
from torch import Tensor

from cnnviz.datasets.kept import Kept
from cnnviz.figures.thumbnails import data_url
from cnnviz.server.memory import Cache
from cnnviz.ui import kit

TILE = 98  # the least width of a picture, with the gap beside it
SIDE = 160  # of its file, which a dense screen or a projector needs
_thumbnails: Cache[str] = Cache(20 * 10**6)


def thumbnail(data: Kept, row: int) -> str:
    """As Markdown."""
    if (url := _thumbnails.get((data.version, row))) is None:
        image = data.image_of(row)
        if (times := SIDE // max(image.size)) > 1:  # so few pixels are shown as squares
            url = data_url(
                image.resize((times * image.width, times * image.height), Image.Resampling.NEAREST)
            )
        else:
            image.thumbnail((SIDE, SIDE))
            url = data_url(image, "jpeg")
        _thumbnails.put((data.version, row), url, len(url))
    return f"![Picture {row}]({url})"


def line(who: str, name: str, is_right: bool | None = None) -> str:
    """A class under a picture, as Markdown: the true one, or an answer that is blue if it is right."""
    bold = f"**{kit.plain(name)}**"
    return f":gray[{who}] " + (bold if is_right is None else f":{'blue' if is_right else 'orange'}[{bold}]")


def paged(places: Tensor, name: str, showing: Hashable, width: float, rows: int) -> Iterator[int]:
    """The places on the current page, to be drawn one by one. A change in `showing` goes back to page 1."""
    columns = max(int(width / TILE), 2)
    size = columns * rows
    with st.container(key=f"gallery-{name}"):
        grid = kit.columns(columns, gap="xsmall")
    page = kit.page_number(math.ceil(len(places) / size), name, (showing, size))
    with grid:
        yield from places[(page - 1) * size : page * size].tolist()
