"""Finding the labelled pictures among some files, whatever form they are in."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from cnnviz.datasets import archives, array_files, pixel_tables
from cnnviz.datasets.archives import Entry
from cnnviz.datasets.array_files import ARRAY_FILE
from cnnviz.datasets.dataset import TRAIN
from cnnviz.datasets.file_names import labelled_by_name
from cnnviz.datasets.label_tables import Finder, labelled_by
from cnnviz.datasets.layout import (
    PICTURE_ENDING,
    Skipped,
    Sorted,
    class_key,
    is_litter,
    natural_order,
    sort_files,
)
from cnnviz.datasets.pixel_columns import columns_of
from cnnviz.datasets.split_names import is_filler, read_name, split_in
from cnnviz.datasets.streams import Stream
from cnnviz.datasets.tables import SAVE_AS_CSV, TABLE, WORKBOOK, Table, listed
from cnnviz.errors import CnnvizError

MOST_TABLES = 20  # where there are more, there is one for each picture


class Contents(NamedTuple):
    """Picture files, or else arrays."""

    files: list[Sorted]
    streams: list[Stream]
    skipped: list[Skipped]

    @property
    def splits(self) -> set[int]:
        return {each.split for each in self.files} | {each.split for each in self.streams}


@contextmanager
def at(path: Path) -> Iterator[Contents]:
    """What is in a folder, a zip, or a file of data and those that go with it."""
    with archives.named_in_errors(str(path)):
        if path.is_dir():
            yield among(archives.in_folder(path), path.resolve().name)
        elif any(kind.search(path.name) for kind in (TABLE, WORKBOOK, ARRAY_FILE)):
            yield among(_with_partners(path))
        else:
            with path.open("rb") as file:
                yield among(archives.in_zip(file))


def _with_partners(path: Path) -> list[Entry]:
    entry = archives.of_file(path)
    if TABLE.search(path.name) and columns_of(Table(entry)) is None:  # it labels the pictures beside it
        return [entry, *(x for x in archives.in_folder(path.parent) if PICTURE_ENDING.search(x.path))]

    def family(name: str) -> str:
        return re.sub(r"images?|imgs?|labels?|(?<![a-z])[xy](?![a-z])|idx\d|gz$|[\W_]", "", name.lower())

    beside = sorted(path.parent.iterdir()) if ARRAY_FILE.search(path.name) else []
    partners = [
        archives.of_file(x)
        for x in beside
        if x != path and x.is_file() and family(x.name) == family(path.name)
    ]
    return [entry] if path.suffix == ".npz" and len(archives.inside(entry, "")) > 1 else [entry, *partners]


def among(entries: Sequence[Entry], folder: str = "") -> Contents:
    """`folder` is the name of the one that they are all in, where their paths leave it out."""
    entries = [entry for entry in entries if not is_litter(entry.path)]
    pictures = [entry for entry in entries if PICTURE_ENDING.search(entry.path)]
    paths = {entry.path for entry in pictures}
    others = sorted((x for x in entries if x.path not in paths), key=lambda x: (len(x.path), x.path))
    tables = [
        x for x in others if TABLE.search(x.path) and "submission" not in x.path.rpartition("/")[2].lower()
    ]
    if len(tables) > MOST_TABLES:
        tables = [x for x in tables if ".txt" not in x.path.lower()][:MOST_TABLES]

    by_folder, problem = Contents([], [], []), None
    try:
        files, skipped = sort_files(entries)
        by_folder = Contents(files, [], skipped)
    except CnnvizError as error:
        problem = error
    classes = {file.label for file in by_folder.files if file.entry.path in paths}
    has_classes = sum(map(_could_be_class, classes)) > 1

    try:
        if by_table := _by_tables(tables, pictures):
            return _reconciled(by_table, by_folder) if has_classes else by_table
    except CnnvizError:
        if not has_classes:
            raise
    if has_classes:
        return by_folder
    if by_arrays := _by_arrays(others, tables, is_sure=not pictures):
        return by_arrays
    skipped = []
    by_name = _in_order(labelled_by_name(pictures, skipped), skipped)
    if len({file.label for file in by_name.files}) > 1:
        return by_name
    if workbook := next((x for x in others if WORKBOOK.search(x.path)), None):
        raise CnnvizError(f"{workbook.path}: {SAVE_AS_CSV}")
    if empty := next((x for x in tables if not x.size and not classes), None):
        raise CnnvizError(f"{empty.path} is empty.")
    if tables and not pictures and not by_folder.files:
        raise CnnvizError(
            f"{tables[0].path} is no table of pixels. If it lists picture files, they must come with it."
        )
    if unused := [x.path for x in tables if pictures and ".txt" not in x.path.lower() and len(classes) < 2]:
        raise CnnvizError(
            f"{unused[0]} names none of the pictures, such as {pictures[0].path}, in its first rows."
        )
    if problem:
        raise problem
    if len(classes) > 1 or any(map(_is_one_class, classes)) or not pictures:
        return by_folder
    if not classes and _is_one_class(folder):
        return _in_order([Sorted(entry, folder, TRAIN) for entry in pictures], [])
    return by_name


def _is_one_class(folder: str) -> bool:
    """Of a folder that holds all the pictures."""
    return _could_be_class(folder) and not ((name := read_name(folder)) and name.is_plain)


def _could_be_class(folder: str) -> bool:
    """Unlike images, or part_1."""
    return folder.isdecimal() or not is_filler(folder)


def _in_order(files: list[Sorted], skipped: list[Skipped]) -> Contents:
    """As class folders would be. Labels that differ only in capitals or a full stop are one class."""

    def plain(label: str) -> str:
        return key_of(label.rstrip(".") or label)

    key_of = class_key(files)
    spellings = {
        plain(label): label for label, _ in Counter(file.label for file in files).most_common()[::-1]
    }
    files = [file._replace(label=spellings[plain(file.label)]) for file in files]
    files.sort(key=lambda file: (file.split, natural_order(file.label), natural_order(file.entry.path)))
    return Contents(files, [], skipped)


def _by_tables(tables: Sequence[Entry], pictures: Sequence[Entry]) -> Contents | None:
    if not (tables and pictures):
        return None
    finder, files, skipped, problems = Finder(pictures), dict[str, Sorted](), list[Skipped](), []
    for table in tables:
        try:
            found = labelled_by(table, finder, skipped)
        except CnnvizError as error:
            problems.append(Skipped(table.path, str(error)))
            continue
        for file in found:
            earlier = files.setdefault(file.entry.path, file)
            if earlier.label.casefold() != file.label.casefold():
                raise CnnvizError(
                    f"{table.path} and another table give {file.entry.path} different labels. Keep one."
                )
            files[file.entry.path] = max(earlier, file, key=lambda each: each.split)
    if not files:
        if problems := [x for x in problems if ".txt" not in x.path.lower()]:
            raise CnnvizError(": ".join(problems[0]))
        return None
    told = files.keys() | {path for path, _ in skipped}
    skipped += [Skipped(x.path, "No table gives its label.") for x in pictures if x.path not in told]
    return _in_order(list(files.values()), problems + skipped)


def _reconciled(by_table: Contents, by_folder: Contents) -> Contents:
    """The folders are the classes, unless a table of nearly all the pictures shows them to be batches."""
    folders = {file.entry.path: file.label for file in by_folder.files}
    both = [file for file in by_table.files if file.entry.path in folders]
    if len(both) < 0.9 * len(folders):
        return by_folder
    pairs = {(folders[file.entry.path], file.label) for file in both}
    if len(pairs) > len(dict(pairs)):
        return by_table
    if by_table.splits > by_folder.splits:
        return _in_order([file._replace(label=folders[file.entry.path]) for file in both], by_table.skipped)
    return by_folder


def _by_arrays(others: Sequence[Entry], tables: Sequence[Entry], is_sure: bool) -> Contents | None:
    """Kaggle's zips often hold the same data twice, so copies count once, and IDX comes before tables."""
    skipped: list[Skipped] = []
    if arrays := _without_copies([entry for entry in others if ARRAY_FILE.search(entry.path)]):
        try:
            return Contents([], array_files.streams_in(arrays, skipped), skipped)
        except CnnvizError:
            if is_sure and not any(".txt" not in table.path.lower() for table in tables):
                raise
    found: dict[str, list[Stream]] = {}
    for entry in _without_copies(tables):
        try:
            if columns := columns_of(table := Table(entry)):
                found[entry.path] = pixel_tables.streams_in(table, columns)
        except CnnvizError as error:
            skipped.append(Skipped(entry.path, str(error)))
    if not found:
        if is_sure and (problems := [x for x in skipped if ".txt" not in x.path.lower()]):
            raise CnnvizError(": ".join(problems[0]))
        return None
    if any(split_in(path) == TRAIN for path in found):
        for path in [path for path in found if split_in(path) is None]:
            skipped.append(Skipped(path, "Its name does not say whether it is for training or for the test."))
            del found[path]
    streams = sorted((stream for each in found.values() for stream in each), key=lambda stream: stream.split)
    if len({stream.split for stream in streams}) < len(streams):
        raise CnnvizError(
            f"It has several tables of pixels: {listed(found)}. Give one, or name two train and test."
        )
    return Contents([], streams, skipped)


def _without_copies(entries: Sequence[Entry]) -> list[Entry]:
    first: dict[tuple[str, int | None], Entry] = {}
    for entry in entries:
        name = re.sub(r"\.gz$|[\W_]", "", entry.path.rpartition("/")[2].lower())
        earlier = first.setdefault((name, split_in(entry.path)), entry)
        if earlier.size != entry.size and earlier.path.endswith(".gz") == entry.path.endswith(".gz"):
            first[entry.path, None] = entry  # it only has the same name
    return list(first.values())
