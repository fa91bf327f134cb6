"""Pictures that come as arrays, from a file or from Python. They are read a few at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from cnnviz.datasets.coding import Coding
from cnnviz.datasets.dataset import TRAIN
from cnnviz.datasets.labelled import Batch, Labelled, Part, in_batches
from cnnviz.datasets.layout import Skipped, natural_order
from cnnviz.datasets.picture_files import Pending, picture_batches
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture
from cnnviz.network import InputSpec

CHUNK_VALUES, MOST_ROWS = 500_000, 512
MAX_PICTURE_VALUES = 20_000_000
MAX_SCORED_CLASSES = 25_000
SURVEYED_VALUES = 4_000_000  # it is about 5,000 digits, or 26 photos of 224 pixels


class Chunk(NamedTuple):
    images: Tensor  # N×C×H×W, in the data's own numbers
    labels: Sequence[str]
    rows: Sequence[int]
    done: float
    are_like_files: bool = False  # they are PIL images, which are still to be prepared

    def pictures(self) -> list[Picture]:
        return [
            Picture(x) for x in self.images.expand(-1, 3, -1, -1).permute(0, 2, 3, 1).contiguous().numpy()
        ]


class Survey(NamedTuple):
    coding: Coding
    samples: list[Tensor]  # the pictures that showed it
    total: int  # of the pictures, roughly
    are_like_files: bool
    chunks: Iterator[Chunk]  # from the start


def rows_a_chunk(values: int) -> int:
    if values > MAX_PICTURE_VALUES:
        raise CnnvizError(f"Each picture has {values:,} values, and the limit is {MAX_PICTURE_VALUES:,}.")
    return min(max(1, CHUNK_VALUES // max(1, values)), MOST_ROWS)


@dataclass(frozen=True, eq=False)
class Stream:
    """One split of some data."""

    chunks: Callable[[], Iterator[Chunk]]  # from the start
    name_of: Callable[[int], str] = "Picture {}".format
    split: int = TRAIN
    classes: tuple[str, ...] = ()  # as far as they are known beforehand
    numbered: bool = False  # see `Labelled`
    spread: Callable[[], list[Tensor]] = list  # a few pictures from all through it, if they can be had
    count: int | None = None  # of all the pictures in its source, if that is known
    skipped: list[Skipped] = field(default_factory=list)  # it grows as the chunks are read
    is_file: bool = False

    def surveyed(self) -> Survey:
        chunks, first, values = self.chunks(), list[Chunk](), 0
        for chunk in chunks:
            first.append(chunk)
            # Blank pictures show nothing, so it reads further past them.
            values += chunk.images.numel() // (1 if (chunk.images != chunk.images[0, 0, 0, 0]).any() else 8)
            if values >= SURVEYED_VALUES:
                break
        if not first:
            cause = " {}: {}".format(*self.skipped[0]) if self.skipped else ""
            raise CnnvizError(f"It has no pictures.{cause}")
        samples = [chunk.images for chunk in first] + (self.spread() if values >= SURVEYED_VALUES else [])
        count = round(sum(len(chunk.images) for chunk in first) / (first[-1].done or 1))
        coding = Coding.of(samples, self.is_file)
        return Survey(coding, samples, count, first[0].are_like_files, chain(first, chunks))


class LabelledArrays(Labelled):
    def __init__(self, title: str, stream: Stream, part: Part, skipped: Sequence[Skipped] = ()) -> None:
        self.title, self.part, self.classes, self.numbered = title, part, stream.classes, stream.numbered
        self.stream, self.left_out, self.skipped = stream, skipped, list(skipped)
        # Not a method, or whoever keeps it would keep the pictures too.
        self.name_of = stream.name_of  # type: ignore[method-assign,assignment]

    def batches(self, spec: InputSpec, size: int) -> Iterator[Batch]:
        def pieces() -> Iterator[Batch]:
            for chunk in chunks:
                labels, rows = torch.tensor(self._places_of(chunk.labels)), torch.tensor(chunk.rows)
                for some in (slice(start, start + size) for start in range(0, len(rows), size)):
                    yield Batch(coding.inputs(chunk.images[some], spec), labels[some], rows[some], chunk.done)

        def pictures() -> Iterator[Pending]:
            for chunk in chunks:
                for picture, label, row in zip(
                    chunk.pictures(), self._places_of(chunk.labels), chunk.rows, strict=True
                ):
                    yield Pending(partial(replace, picture), label, row, chunk.done)

        self.skipped = list(self.left_out)
        coding, _, _, are_like_files, chunks = self.stream.surveyed()
        self.came_normalized = coding.white is None
        yield from (
            picture_batches(self, pictures(), spec, size) if are_like_files else in_batches(pieces(), size)
        )
        self.skipped += self.stream.skipped

    def _places_of(self, labels: Sequence[str]) -> list[int]:
        if new := sorted(set(labels) - set(self.classes), key=natural_order):
            self.classes += tuple(new)
            check_class_count(len(self.classes))
        places = {name: place for place, name in enumerate(self.classes)}
        return [places[name] for name in labels]


def check_class_count(count: int) -> None:
    if count > MAX_SCORED_CLASSES:
        raise CnnvizError(f"It has more than the limit of {MAX_SCORED_CLASSES:,} classes.")
