"""Working out which columns of a table are pixels, and which one is the label."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from cnnviz.datasets.arrays import square_shape
from cnnviz.datasets.layout import natural_order
from cnnviz.datasets.tables import (
    LOOKED_THROUGH,
    Table,
    at_most_one_label,
    names_labels,
    names_splits,
    number,
    words_in,
)
from cnnviz.errors import CnnvizError

FEWEST_PIXELS = 16
FIRST_ROWS, MOST_CELLS = 24, 20_000_000  # to find the columns by, and the label's end
ID_WORDS = {"id", "index", "idx", "unnamed", "row", "file", "filename", "path", "no"}
UNLABELLED = "It has pixels but no labels, as Kaggle's test.csv has. Give a table with a column of labels."


class Columns(NamedTuple):
    pixels: list[int]  # just one, if a picture is in one cell with spaces between its pixels
    label: int
    split: int | None
    width: int
    start: int  # how many lines come before the first picture
    header: list[str] | None


def columns_of(table: Table) -> Columns | None:
    """None if it is no table of pixels."""
    with table.lines(LOOKED_THROUGH) as (lines, _):
        rows = list(islice(table.cells(lines), FIRST_ROWS))
    filled = [sum(map(bool, cells)) for _, cells in rows]
    packed = next((place for _, cells in rows for place, cell in enumerate(cells) if _is_packed(cell)), None)
    if packed is None and max(filled, default=0) < FEWEST_PIXELS:
        return None
    # A title above the table, or a note below it, fills few cells.
    rows = [row for row, count in zip(rows, filled, strict=True) if 2 * count > max(filled)]
    width = max(len(cells) for _, cells in rows)
    body = [cells + [""] * (width - len(cells)) for _, cells in rows]
    has_header = _is_header(body[0]) if packed is None else not _is_packed(body[0][packed])
    header, start = (body.pop(0), rows[0][0]) if has_header else (None, rows[0][0] - 1)
    if not body:
        raise CnnvizError("It has a header, but no pictures.")

    values = {place: cells for place, cells in enumerate(zip(*body, strict=True)) if any(cells)}
    pixels = [packed] if packed is not None else _like_pixels(values, header)
    if packed is None and len(pixels) < FEWEST_PIXELS:
        return None
    others = [place for place in values if place not in set(pixels)]
    split = next((x for x in others if header and names_splits(header[x], values[x])), None)
    others = [x for x in others if x != split]
    if header:
        named = [x for x in others if names_labels(header[x])]
        others = named or [x for x in others if header[x] and not words_in(header[x]) & ID_WORDS]
    if packed is None and not square_shape(len(pixels)):  # nothing sets the label apart from the pixels
        if square_shape(len(pixels) - 2) and _counts_up(values[pixels[0]]):
            pixels = pixels[1:]
        if not square_shape(len(pixels) - 1):
            raise CnnvizError(
                f"It has {len(pixels):,} columns of numbers, which are not a square picture's pixels, in "
                "grey or in colour, and a label. Save other shapes with numpy.savez, as N×H×W."
            )
        if others and _counts_up(values[pixels[0]]):
            pixels = pixels[1:]
        else:
            others = [_labelled_end(table, start, pixels)]
            pixels = [place for place in pixels if place != others[0]]
    return Columns(pixels, _label_among(others, values, header), split, width, start, header)


def _is_packed(cell: str) -> bool:
    return len(words := cell.split()) >= FEWEST_PIXELS and all(
        number(word) is not None for word in words[:16]
    )


def _is_header(cells: Sequence[str]) -> bool:
    """Names, or the columns' own numbers, as pandas writes them."""
    numbers = [cell for cell in cells if number(cell) is not None]
    return 2 * len(numbers) < sum(map(bool, cells)) or _counts_up(numbers[1:-1], by_one=True)


def _counts_up(cells: Sequence[str], by_one: bool = False) -> bool:
    """As a column of row numbers does. Those of a shuffled table are merely all different."""
    if not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    steps = {after - before for before, after in pairwise(map(int, cells))}
    return steps == {1} if by_one else len(set(cells)) == len(cells)


def _like_pixels(values: dict[int, tuple[str, ...]], header: Sequence[str] | None) -> list[int]:
    """Columns of numbers whose headings, if there are any, are one of a series, as pixel0 and pixel1 are."""
    places = [x for x, cells in values.items() if any(number(cell) is not None for cell in cells[:4])]
    if header is None:
        return places
    patterns = {place: re.sub(r"\d+", "#", header[place]).casefold() for place in places}
    counts = Counter(patterns.values())
    places = [place for place in places if counts[patterns[place]] > 3]
    if len(series := {patterns[place] for place in places}) == 1 and series.pop().count("#") == 1:
        places.sort(
            key=lambda place: natural_order(header[place])
        )  # a sort may have put pixel10 before pixel2
    return places


def _label_among(places: list[int], values: dict[int, tuple[str, ...]], header: Sequence[str] | None) -> int:
    if len(places) > 1:  # an id differs in every row
        places = [x for x in places if len(set(values[x])) < len(values[x])] or places
    places = at_most_one_label(places, header)
    if not places:
        raise CnnvizError(UNLABELLED)
    return places[0]


def _labelled_end(table: Table, start: int, places: Sequence[int]) -> int:
    """The first column or the last. A pixel's values are spread like those of the pixels next to it."""
    ends, seen = [places[step] for step in (0, 1, 3, -1, -2, -4)], list[list[float | None]]()
    with table.lines(LOOKED_THROUGH) as (lines, _):
        last_line = start + max(FIRST_ROWS, min(MOST_CELLS // len(places), 25_000))
        rows = (cells for _, cells in table.cells(islice(lines, start, last_line)) if len(cells) > max(ends))
        # The rows may be sorted by label, so it reads on until the two ends differ.
        while more := list(islice(rows, 400)):
            seen += [each for cells in more if None not in (each := [number(cells[x]) for x in ends])]
            columns = np.array(seen, float).reshape(-1, 6).T
            first, last = _oddness(*columns[:3]), _oddness(*columns[3:])
            if max(first, last) > 2 * min(first, last) + 0.15:
                if first > last and len(seen) > 100 and (np.diff(columns[0]) > 0).all():
                    raise CnnvizError(UNLABELLED)  # those are row numbers
                return places[0] if first > last else places[-1]
    raise CnnvizError(
        "Its values do not show whether the label is the first column or the last. "
        "Add a header, with “label” over the labels."
    )


def _oddness(column: np.ndarray, *neighbours: np.ndarray) -> float:
    """Kolmogorov and Smirnov's distance to the more like it, or 0 if it could hold no labels."""
    if not len(column) or (column != column.round()).any():
        return 0
    steps = np.unique([column, *neighbours])
    own, *theirs = (np.searchsorted(np.sort(x), steps, "right") / len(x) for x in (column, *neighbours))
    return min(float(np.abs(own - each).max()) for each in theirs)
