"""Pictures whose classes are in a table, with a row for each file."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import islice

from cnnviz.datasets.archives import MAX_FILES, Entry
from cnnviz.datasets.dataset import TRAIN
from cnnviz.datasets.layout import PICTURE_ENDING, Skipped, Sorted
from cnnviz.datasets.split_names import read_name, split_in
from cnnviz.datasets.tables import (
    Table,
    at_most_one_label,
    label_in,
    names_labels,
    names_splits,
    number,
    words_in,
)
from cnnviz.errors import CnnvizError

MAX_TABLE_BYTES, MAX_CELLS = 100 * 10**6, 10_000_000
MOST_NAMESAKES = 12
FILE_WORDS = {"file", "filename", "filepath", "path", "name", "image", "img", "picture", "photo", "id"}

Rows = list[tuple[int, list[str]]]  # each with the number of its line


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]", unicodedata.normalize("NFKC", path).casefold())


def _key(name: str) -> str:
    """Without its ending. A spreadsheet writes the file 007 as 7, or as 7.0."""
    stem = PICTURE_ENDING.sub("", name)
    return re.sub(r"^0*(\d+?)([.,]0+)?$", r"\1", stem)


class Finder:
    """From what a table calls a file to the files that it could be."""

    def __init__(self, pictures: Sequence[Entry]) -> None:
        self.by_key: dict[str, list[Entry]] = {}
        for entry in pictures:
            *folders, name = _parts(entry.path)
            self.by_key.setdefault(key := _key(name), []).append(entry)
            if folders:  # each class's folder may number its files from 1
                self.by_key.setdefault(f"{folders[-1]}/{key}", []).append(entry)

    def knows(self, cell: str) -> bool:
        return _key(_parts(cell)[-1]) in self.by_key

    def find(self, cell: str, split: int, table: str) -> list[Entry]:
        """Those that share the most of its path, then those in its split, then the table's nearest."""

        def likeness(entry: Entry) -> tuple[int, ...]:
            *folders, name = _parts(entry.path)
            return (
                _shared(folders[::-1], wanted[-2::-1]),
                wanted[-1] in (name, PICTURE_ENDING.sub("", name)),
                (split_in("/".join(folders)) or TRAIN) == split,
                _shared(folders, _parts(table)),
            )

        wanted = _parts(cell)
        key = _key(wanted[-1])
        found = self.by_key.get("/".join([*wanted[-2:-1], key])) or self.by_key.get(key, [])
        if 1 < len(found) <= MOST_NAMESAKES:
            best = max(scores := list(map(likeness, found)))
            found = [entry for entry, score in zip(found, scores, strict=True) if score == best]
        return found


def _shared(a: Sequence[str], b: Sequence[str]) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def labelled_by(entry: Entry, finder: Finder, skipped: list[Skipped]) -> list[Sorted]:
    """Empty if the table names none of the pictures."""
    if entry.size > MAX_TABLE_BYTES:
        return []
    table = Table(entry)
    with table.lines(MAX_TABLE_BYTES) as (lines, _):
        if not any(finder.knows(cell) for _, row in islice(table.cells(lines), 200) for cell in row[:200]):
            return []
    rows = _rows(table := Table(entry, MAX_TABLE_BYTES))
    file_column, header, body = _file_column(rows, finder)
    if not body:
        return []
    named = [cells for _, cells in body if finder.knows(cells[file_column])]
    values = {x: cells for x, cells in enumerate(zip(*named, strict=True)) if any(cells) and x != file_column}
    split_column = next((x for x in values if header and names_splits(header[x], values[x])), None)
    values.pop(-1 if split_column is None else split_column, None)
    columns = _label_columns(values, header)

    files: dict[str, Sorted | None] = {}
    by_name, own_split = split_in(table.name), split_in(entry.path) or TRAIN
    for line, cells in body:
        if cells == header or not (cell := cells[file_column]):
            continue
        name = None if split_column is None else read_name(cells[split_column])
        split = name.split if name else by_name
        found, label = (
            finder.find(cell, own_split if split is None else split, entry.path),
            _label(cells, columns, header),
        )
        if len(found) > 1:
            raise CnnvizError(
                f"“{cell}” in line {line} could be {found[0].path} or {found[1].path}. Give its folder and "
                "ending too."
            )
        if not found:
            skipped.append(Skipped(cell, f"It is in line {line} of {table.name}, but there is no such file."))
        elif label is None:
            skipped.append(Skipped(found[0].path, f"It has no label in line {line} of {table.name}."))
        else:
            path = found[0].path
            file = Sorted(
                found[0], label, (split_in(path.rpartition("/")[0]) or TRAIN) if split is None else split
            )
            if (earlier := files.setdefault(path, file)) and earlier.label.casefold() != label.casefold():
                skipped.append(Skipped(path, f"{table.name} labels it both “{earlier.label}” and “{label}”."))
                files[path] = None
    return [file for file in files.values() if file]


def _rows(table: Table) -> Rows:
    """All of one width."""
    rows, width = [], 0
    with table.lines(MAX_TABLE_BYTES) as (lines, _):
        for row in table.cells(lines):
            rows.append(row)
            if len(rows) > MAX_FILES or len(rows) * (width := max(width, len(row[1]))) > MAX_CELLS:
                raise CnnvizError(f"It is past the limits of {MAX_FILES:,} rows and {MAX_CELLS:,} cells.")
    return [(line, cells + [""] * (width - len(cells))) for line, cells in rows]


def _file_column(rows: Rows, finder: Finder) -> tuple[int, list[str] | None, Rows]:
    """With the header, if there is one, and the rows below it."""
    some = rows[:: max(1, len(rows) // 500)]
    hits = [
        set(filter(finder.knows, set(cells))) for cells in zip(*(cells for _, cells in some), strict=True)
    ]
    places = [x for x, names in enumerate(hits) if names and 2 * len(names) >= max(map(len, hits))]
    if not places:
        return 0, None, []
    # Labels and row numbers may be the names of files too, if those are numbers.
    places = [x for x in places if number(min(hits[x])) is None] or places
    first = next(at for at, (_, cells) in enumerate(rows) if finder.knows(cells[places[0]]))
    above = [at for at in range(first) if _is_header(rows[at][1], places)]
    header, start = (rows[above[-1]][1], above[-1] + 1) if above else (None, 0)
    if header:
        places = [
            x for x in places if words_in(header[x]) & FILE_WORDS and not names_labels(header[x])
        ] or places
    most = [x for x in places if len(hits[x]) == max(len(hits[each]) for each in places)]
    if len(most) > 1 and number(min(hits[most[0]])) is not None:
        raise CnnvizError(
            "Several of its columns could name the files. Give the right one the heading “file”."
        )
    return most[0], header, [row for row in rows[start:] if header or sum(map(bool, row[1])) > 1]


def _is_header(cells: Sequence[str], places: Sequence[int]) -> bool:
    """And not a title, nor the row of a file that is missing."""
    is_like_file = any(re.search(r"\d", cells[x]) or PICTURE_ENDING.search(cells[x]) for x in places[-1:])
    return sum(map(bool, cells)) > 1 and not is_like_file


def _label_columns(values: dict[int, tuple[str, ...]], header: Sequence[str] | None) -> list[int]:
    """One, or several that are one-hot."""
    flags = [x for x, cells in values.items() if all(_flag(cell) is not None for cell in set(cells))]
    ones = [
        sum(bool(_flag(cell)) for cell in cells) for cells in zip(*(values[x] for x in flags), strict=True)
    ]
    named = [x for x in values if header and names_labels(header[x])]
    if header and len(flags) > 1 and set(named) <= set(flags) and ones.count(1) >= 0.9 * len(ones):
        return flags
    # An id differs in every row, and a note is often left out.
    places = named or [
        x for x, cells in values.items() if len(set(cells)) < len(cells) and cells.count("") < len(cells) / 2
    ]
    if not places and len(values) == 1 and len(next(iter(values.values()))) <= 10:
        places = list(values)
    if not named:
        places = [x for x in places if len(set(values[x])) > 1] or places
    kinds = {len(set(values[x])) for x in places} | {len(set(zip(*(values[x] for x in places), strict=True)))}
    if len(places) > 1 and len(kinds) == 1:  # they say the same, as a class's number and its name do
        return [min(places, key=lambda x: number(values[x][0]) is not None)]
    places = at_most_one_label(places, header)
    if not places:
        raise CnnvizError(
            "It names the pictures, but has no column of labels. Add one, with the heading “label”."
        )
    return places


def _flag(cell: str) -> bool | None:
    return {"": False, "0": False, "false": False, "1": True, "true": True}.get(
        (label_in(cell) or "").casefold()
    )


def _label(cells: Sequence[str], columns: Sequence[int], header: Sequence[str] | None) -> str | None:
    if len(columns) == 1 or header is None:
        return label_in(cells[columns[0]])
    hot = [header[x] for x in columns if _flag(cells[x])]
    prefixes = {header[x].partition("_")[0] + "_" for x in columns}  # as in label_cat and label_dog
    return hot[0].removeprefix(prefixes.pop() if len(prefixes) == 1 else "") if len(hot) == 1 else None
