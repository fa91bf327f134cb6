"""A table with a picture in each row, as Kaggle gives MNIST."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np

from cnnviz.datasets.arrays import Arranger
from cnnviz.datasets.layout import Skipped
from cnnviz.datasets.pixel_columns import Columns
from cnnviz.datasets.split_names import read_name, split_in
from cnnviz.datasets.streams import Chunk, Stream, rows_a_chunk
from cnnviz.datasets.tables import LOOKED_THROUGH, Table, label_in, number
from cnnviz.errors import CnnvizError

MOST_SKIPPED = 1000


def streams_in(table: Table, columns: Columns) -> list[Stream]:
    """One, unless a column says which split each row is in."""

    def stream(split: int) -> Stream:
        skipped: list[Skipped] = []
        chunks = partial(_chunks, table, columns, split, skipped)
        return Stream(
            chunks, partial("{}, picture {}".format, table.entry.path), split, skipped=skipped, is_file=True
        )

    if columns.split is None:
        return [stream(split_in(table.entry.path) or 0)]
    with table.lines(LOOKED_THROUGH) as (lines, _):
        names = {cells[columns.split] for _, cells in table.cells(lines) if len(cells) > columns.split}
    return [stream(split) for split in sorted({name.split for name in map(read_name, names) if name})]


def _chunks(table: Table, columns: Columns, split: int, skipped: list[Skipped]) -> Iterator[Chunk]:
    arrange, line, count = Arranger(), columns.start, 0
    skipped.clear()
    with table.entry.named_in_errors(), table.lines() as (lines, progress):
        body = islice(lines, columns.start, None)
        while some := list(islice(body, 128 if len(columns.pixels) == 1 else rows_a_chunk(columns.width))):
            if plain := _read_plain(table, columns, some):
                (pixels, labels), rows = plain, list(range(count, count + len(some)))
                count += len(some)
            else:
                pixels, labels, rows, count = _read_each(table, columns, some, split, line, count, skipped)
            line += len(some)
            if rows:
                yield Chunk(arrange(pixels), labels, rows, progress())


def _read_plain(table: Table, columns: Columns, lines: Sequence[str]) -> tuple[np.ndarray, list[str]] | None:
    """All at once, which is ten times as fast. None if any line is out of the ordinary."""
    is_even = all(line.count(table.delimiter) == columns.width - 1 for line in lines)
    if len(columns.pixels) == 1 or columns.split is not None or not is_even:
        return None
    for kind in (np.uint8, np.float32):
        try:
            rows = np.loadtxt(
                lines,
                [("label", object), ("pixels", kind, len(columns.pixels))],
                comments=None,
                delimiter=table.delimiter,
                usecols=[columns.label, *columns.pixels],
                ndmin=1,
                quotechar='"',
            )
        except (ValueError, OverflowError):
            continue
        labels = [label for cell in rows["label"] if (label := label_in(cell))]
        is_header = columns.header is not None and columns.header[columns.label] in labels
        is_whole = len(labels) == len(lines) and np.isfinite(rows["pixels"]).all()
        return (rows["pixels"], labels) if is_whole and not is_header else None
    return None


def _read_each(
    table: Table,
    columns: Columns,
    lines: Sequence[str],
    split: int,
    line: int,
    count: int,
    skipped: list[Skipped],
) -> tuple[np.ndarray, list[str], list[int], int]:
    """The rows of one split, and how many pictures there have now been. `line` and `count` came before."""
    pictures, labels, rows = list[np.ndarray](), [], []
    for offset, cells in table.cells(lines):
        cells += [""] * (columns.width - len(cells))
        if cells == columns.header:  # as when tables are joined
            continue
        count += 1
        name = None if columns.split is None else read_name(cells[columns.split])
        if name and name.split != split:
            continue
        pixels, label = _pixels(cells, columns), label_in(cells[columns.label])
        if pixels is None or any(cells[columns.width :]) or (pictures and len(pixels) != len(pictures[0])):
            problem = "It does not have a number for each pixel."
        elif label is None or (columns.split is not None and name is None):
            problem = "It has no label." if label is None else "It does not say which split it is in."
        else:
            pictures.append(pixels)
            labels.append(label)
            rows.append(count - 1)
            continue
        skipped.append(Skipped(f"{table.entry.path}, line {line + offset}", problem))
        if len(skipped) > MOST_SKIPPED:
            raise CnnvizError(
                f"Over {MOST_SKIPPED:,} rows cannot be used, such as line {line + offset}. {problem}"
            )
    values = np.array(pictures)
    as_bytes = values.clip(0, 255).astype(np.uint8)
    return as_bytes if np.array_equal(values, as_bytes) else values, labels, rows, count


def _pixels(cells: Sequence[str], columns: Columns) -> np.ndarray | None:
    words = (
        cells[columns.pixels[0]].split() if len(columns.pixels) == 1 else [cells[x] for x in columns.pixels]
    )
    try:
        pixels = np.array(words, np.float32)
    except ValueError:
        pixels = np.array([number(word) for word in words], np.float32)
    return pixels if len(pixels) and np.isfinite(pixels).all() else None
