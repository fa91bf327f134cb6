"""Reading a table as programs and spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import charset_normalizer

from cnnviz.datasets.archives import MAX_UNPACKED_BYTES, Entry, Progress
from cnnviz.datasets.split_names import WORD, read_name
from cnnviz.errors import CnnvizError

TABLE = re.compile(r"\.(csv|tsv|txt)(\.gz)?$", re.IGNORECASE)
WORKBOOK = re.compile(r"\.(xls[xmb]?|ods|numbers)$", re.IGNORECASE)
SAVE_AS_CSV = "It is a spreadsheet's own file. Save it as CSV, and give that."
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
DELIMITERS = "\t;|, "  # where several fit the first wins, since 0,5 is a number in much of the world
SAMPLE_BYTES, MAX_LINE = 2**18, 2**22
MOST_SHORT_LINES = 2**20  # as many as a spreadsheet has rows
LOOKED_THROUGH = 500 * 10**6  # before any picture is read
MISSING = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "-", "?"}
LABEL_WORDS = {
    *("label", "class", "target", "y", "category", "digit", "letter", "character"),
    *("emotion", "breed", "species", "diagnosis", "dx"),
}
SPLIT_WORDS = {"split", "set", "subset", "usage", "partition", "dataset"}


class Table:
    def __init__(self, entry: Entry, sample_bytes: int = SAMPLE_BYTES) -> None:
        self.entry, self.name = entry, entry.path.rpartition("/")[2]
        with entry.opened() as (file, _):
            sample = file.read(sample_bytes)
            if rest := file.readline(MAX_LINE):  # it must not end inside a character, of one byte or of two
                sample = (sample + rest)[: (len(sample) + len(rest)) // 2 * 2]
        found = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=1).best()
        if found is None or "\0" in (text := str(found)):
            raise CnnvizError(
                SAVE_AS_CSV if sample.startswith(b"PK") else "It is not text. Save it as CSV in UTF-8."
            )
        self.encoding = "utf_8_sig" if found.encoding == "utf_8" else found.encoding
        lines = list(islice(filter(str.strip, text.splitlines()), 40))
        self.delimiter = max(DELIMITERS, key=lambda each: _agreement(lines, each))

    @contextmanager
    def lines(self, most: int = MAX_UNPACKED_BYTES) -> Iterator[tuple[Iterator[str], Progress]]:
        """Of up to `most` characters in all."""

        def read() -> Iterator[str]:
            size = short = 0
            while line := text.readline(MAX_LINE):
                size, short = size + len(line), short + (len(line) < 16)
                if len(line) == MAX_LINE:
                    raise CnnvizError(f"A line is longer than the limit of {MAX_LINE // 2**20} MB.")
                if size > most:
                    raise CnnvizError(f"A table like this is at most {most // 10**6:,} MB.")
                if short > MOST_SHORT_LINES:
                    raise CnnvizError("Nearly all of its lines are empty.")
                yield line.removeprefix("# ") if size == len(line) else line  # as NumPy marks a header

        with self.entry.opened() as (file, progress):
            text = io.TextIOWrapper(file, self.encoding, errors="replace")
            yield read(), progress

    def cells(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not empty, after the number of its line."""
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        try:
            for row in reader:
                if any(cells := list(map(str.strip, row))):
                    yield reader.line_num, cells
        except csv.Error as error:
            raise CnnvizError(f"It cannot be read as a table: {error}.") from error


def _agreement(lines: Sequence[str], delimiter: str) -> float:
    """How many of the lines it cuts into the same number of cells. Spaces are the last resort."""
    try:
        widths = Counter(map(len, csv.reader(lines, delimiter=delimiter, skipinitialspace=True)))
    except csv.Error:
        return 0
    most = max((count for width, count in widths.items() if width > 1), default=0)
    return most / 10 if delimiter == " " else most


def number(cell: str) -> float | None:
    try:
        return float(unicodedata.normalize("NFKC", cell).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def label_in(cell: str) -> str | None:
    """None if there is none. A spreadsheet or NumPy may have written 3 as 3.0."""
    cell = " ".join(unicodedata.normalize("NFKC", cell).split())
    if cell in MISSING:
        return None
    value = number(cell) if cell[-1].isdigit() and not cell.isdigit() else None
    return str(int(value)) if value is not None and value.is_integer() else cell


def words_in(heading: str) -> set[str]:
    return {word.casefold() for word in WORD.findall(heading)}


def names_labels(heading: str) -> bool:
    return any(
        {word, word.removesuffix("s"), word.removesuffix("es")} & LABEL_WORDS for word in words_in(heading)
    )


def names_splits(heading: str, cells: Iterable[str]) -> bool:
    return bool(words_in(heading) & SPLIT_WORDS) and all(map(read_name, set(cells) - {""}))


def listed(names: Iterable[str]) -> str:
    *first, last = (f"“{name[:60]}”" for name in islice(names, 8))
    return f"{', '.join(first)} and {last}" if first else last


def at_most_one_label(places: list[int], header: Sequence[str] | None) -> list[int]:
    """Of the columns that could hold the labels, the one with that heading. Doubt is refused."""
    if header:
        places = [x for x in places if header[x].casefold() == "label"] or places
    if len(places) > 1:
        names = listed(header[x] if header else f"column {x + 1}" for x in places)
        raise CnnvizError(f"The label could be any of {names}. Give the right one the heading “label”.")
    return places
