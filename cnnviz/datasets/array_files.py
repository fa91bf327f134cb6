"""Arrays of pictures and of labels, in NumPy's files or in MNIST's IDX. No pickle is ever loaded."""

import math
import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from tokenize import TokenError
from typing import BinaryIO, NamedTuple

import numpy as np

from cnnviz.datasets import archives
from cnnviz.datasets.archives import Entry
from cnnviz.datasets.arrays import Arranger, label_names
from cnnviz.datasets.dataset import TRAIN
from cnnviz.datasets.layout import Skipped, natural_order
from cnnviz.datasets.split_names import split_in
from cnnviz.datasets.streams import MAX_SCORED_CLASSES, Chunk, Stream, check_class_count, rows_a_chunk
from cnnviz.datasets.tables import listed
from cnnviz.datasets.titles import distinct, fitted
from cnnviz.errors import CnnvizError

ARRAY_FILE = re.compile(r"(\.np[yz]|[._-]idx\d?([._-]?\w+)?|ubyte)(\.gz)?$", re.IGNORECASE)
LABELS = re.compile(r"label|lbl|target|^y|[_\W]y$|[a-z]Y$|^Y", re.ASCII)
CLASS_NAMES = re.compile(r"classes|categories|(class|label|target)_?names", re.IGNORECASE)
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
MAX_WHOLE_BYTES = 500 * 10**6  # of an array that must be read at once, as labels are
MAX_ROWS, MAX_ARRAYS = 5_000_000, 30
FIX = (
    "Save them with numpy.savez(FILE, x_train=…, y_train=…, x_test=…, y_test=…), or with images= and labels=."
)


class Array(NamedTuple):
    entry: Entry  # inside an .npz, its path goes on from that file's
    shape: tuple[int, ...]
    dtype: np.dtype
    by_columns: bool

    @property
    def name(self) -> str:
        """Its key, or else its file's name."""
        *_, file, key = ["", *re.sub(r"\.npy$|\.gz$", "", self.entry.path).split("/")]
        return f"{file.removesuffix('.npz')} {key}" if re.fullmatch(r"arr_\d+", key) else key

    @property
    def row_size(self) -> int:
        return math.prod(self.shape[1:])

    def parts(self, step: int) -> Iterator[np.ndarray]:
        """Of `step` rows each."""
        if self.dtype.hasobject:
            raise CnnvizError(
                "It holds Python objects, which only a pickle could load, and that could run code. "
                "Save numbers or text, as with labels.astype(str)."
            )
        rows = self.shape[0] if self.by_columns else step
        if rows * self.row_size * self.dtype.itemsize > MAX_WHOLE_BYTES:
            fix = " Save numpy.ascontiguousarray of it." if self.by_columns else ""
            raise CnnvizError(
                f"It is too large to read at once. The limit is {MAX_WHOLE_BYTES // 10**6} MB.{fix}"
            )
        with self.entry.opened() as (file, _):
            _header(file)
            for start in range(0, self.shape[0], rows):
                shape = (min(rows, self.shape[0] - start), *self.shape[1:])
                if len(content := file.read(size := math.prod(shape) * self.dtype.itemsize)) < size:
                    raise CnnvizError("It is cut short.")
                values = np.frombuffer(content, self.dtype).reshape(
                    shape, order="F" if self.by_columns else "C"
                )
                yield from (values[first : first + step] for first in range(0, len(values), step))

    def labels(self, classes: Sequence[str] = ()) -> list[str]:
        with self.entry.named_in_errors():
            if self.shape[0] * self.row_size * self.dtype.itemsize > MAX_WHOLE_BYTES:
                raise CnnvizError(f"It is too large for labels. The limit is {MAX_WHOLE_BYTES // 10**6} MB.")
            parts = self.parts(rows_a_chunk(self.row_size))
            return [sys.intern(name) for part in parts for name in label_names(part, classes)]


def _header(file: BinaryIO) -> tuple[tuple[int, ...], np.dtype, bool]:
    start = file.read(4)
    try:
        if start == b"\x93NUM":
            is_first = file.read(4)[2] == 1
            read = np.lib.format.read_array_header_1_0 if is_first else np.lib.format.read_array_header_2_0
            shape, by_columns, dtype = read(file)
            if min(shape, default=0) >= 0 and dtype.itemsize:
                return shape, dtype, by_columns and len(shape) > 1
        elif start[:2] == b"\0\0":
            sizes = np.frombuffer(file.read(4 * start[3]), ">u4", start[3])
            return tuple(sizes.tolist()), np.dtype(IDX_TYPES[start[2]]), False
    except (ValueError, LookupError, SyntaxError, TokenError) as error:
        raise CnnvizError("It is damaged or cut short.") from error
    raise CnnvizError("It is neither a NumPy array nor an IDX file.")


def _arrays(entries: Sequence[Entry]) -> Iterator[Array]:
    for entry in entries:
        with entry.named_in_errors():
            inside = archives.inside(entry, entry.path) if entry.path.lower().endswith(".npz") else [entry]
        for each in inside:
            with each.named_in_errors(), each.opened() as (file, _):
                array = Array(each, *_header(file))
                size = math.prod(array.shape) * array.dtype.itemsize
                if max(array.shape[:1], default=0) > MAX_ROWS or size > archives.MAX_UNPACKED_BYTES:
                    raise CnnvizError(
                        f"It is past the limits of {MAX_ROWS:,} pictures and "
                        f"{archives.MAX_UNPACKED_BYTES // 10**9} GB."
                    )
            if array.shape and array.shape[0]:
                yield array


def streams_in(entries: Sequence[Entry], skipped: list[Skipped]) -> list[Stream]:
    """The arrays of each split are told apart by their names, or else by their shapes."""
    arrays = list(islice(_arrays(entries), MAX_ARRAYS + 1))
    if len(arrays) > MAX_ARRAYS:
        raise CnnvizError(f"It has over {MAX_ARRAYS} arrays. Stack the pictures into one. {FIX}")
    names = next((x for x in arrays if CLASS_NAMES.fullmatch(x.name) and _is_list_of_names(x, arrays)), None)
    classes = tuple(distinct(map(fitted, names.labels()))) if names else ()
    by_split: dict[int, list[Array]] = {}
    for array in arrays:
        if array is not names:
            by_split.setdefault(split_in(array.entry.path) or TRAIN, []).append(array)

    streams, problems = [], []
    for split, own in sorted(by_split.items()):
        images = _pictures_among(own)
        if labels := images and _labels_among(own, images):
            streams.append(_stream(images, labels, split, classes))
        elif images:
            problems.append(
                Skipped(images.entry.path, f"It has pictures, but no labels came with them. {_fix(images)}")
            )
        else:
            problems.append(Skipped(own[0].entry.path, f"No pictures came with it. {_fix(own[0])}"))
    if not streams:
        raise CnnvizError(": ".join(problems[0]) if problems else f"It has no pictures. {FIX}")
    skipped += problems
    return streams


def _fix(array: Array) -> str:
    return FIX if array.entry.path.endswith(".npy") else "IDX files come in twos, of images and of labels."


def _is_list_of_names(array: Array, arrays: Sequence[Array]) -> bool:
    """And not one label for each picture."""
    has_others = any(x is not array and (x.row_size == 1 or LABELS.search(x.name)) for x in arrays)
    return (
        has_others
        and array.dtype.kind in "SU"
        and len(array.shape) == 1
        and array.shape[0] <= MAX_SCORED_CLASSES
    )


def _pictures_among(arrays: Sequence[Array]) -> Array | None:
    found = [x for x in arrays if (x.row_size > 3 or x.dtype.hasobject) and not LABELS.search(x.name)]
    found = [x for x in found if x.row_size == max(each.row_size for each in found)]
    if len(found) > 1:
        raise CnnvizError(
            f"The pictures could be any of {listed(x.name for x in found)}. Give one set. {FIX}"
        )
    return found[0] if found else None


def _labels_among(arrays: Sequence[Array], images: Array) -> Array | None:
    others = [x for x in arrays if x is not images and len(x.shape) <= 2]
    named = [x for x in others if LABELS.search(x.name)] or others
    found = [x for x in named if x.shape[0] == images.shape[0]]
    if named and not found:
        raise CnnvizError(
            f"“{images.name}” has {images.shape[0]:,} pictures, but “{named[0].name}” has "
            f"{named[0].shape[0]:,} labels."
        )
    if len(found) > 1:
        raise CnnvizError(f"The labels could be any of {listed(x.name for x in found)}. {FIX}")
    return found[0] if found else None


def _stream(images: Array, labels: Array, split: int, classes: tuple[str, ...]) -> Stream:
    def chunks() -> Iterator[Chunk]:
        arrange, start = Arranger(), 0
        with images.entry.named_in_errors():
            for part in images.parts(rows_a_chunk(images.row_size)):
                rows = range(start, start := start + len(part))
                yield Chunk(arrange(part), names[rows.start : start], rows, start / images.shape[0])

    found = set(names := labels.labels(classes))
    check_class_count(len(found))
    numbered = bool(classes) and labels.dtype.kind not in "SU"
    known = classes if numbered else tuple(sorted(found, key=natural_order))
    name = re.sub(r"\.npy$", "", images.entry.path)
    return Stream(chunks, partial("{}, picture {}".format, name), split, known, numbered, is_file=True)
