"""The pictures of a public or a workspace's data set, any of which can be had by its row."""

import io
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property, lru_cache, partial
from itertools import groupby
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from cnnviz.datasets import data_file, library, mnist, public
from cnnviz.datasets.coding import Coding
from cnnviz.datasets.dataset import SPLITS, TEST, Dataset, Origin, Summary
from cnnviz.datasets.labelled import Batch, Labelled, Part, in_batches, part_to_score
from cnnviz.datasets.originals import unpacked
from cnnviz.datasets.picture_files import Pending, picture_batches
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture, read_picture
from cnnviz.inputs.preparation import edges_of
from cnnviz.network import InputSpec
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace

__all__ = ["Kept", "Part", "open_file", "open_kept", "usual_part", "version_of"]


class Store:
    """Everyone who opens a data set shares one. It reads pictures only when they are asked for."""

    def __init__(self, key: str, path: Path | None) -> None:
        self.key, self.path, self.origin = key, path, None
        self.summary: Summary
        if path and (metadata := data_file.read_summary(path)).origin:
            self.summary, self.origin = metadata, metadata.origin
            self.labels, self.splits = data_file.read_labels(path)
        elif key == "mnist":
            self.summary, self.labels = public.SOURCES[key].summary, mnist.labels_by_split()
            self.splits = self.summary.splits_in_order()
        else:  # all at once, since a collection may be changed at any time
            self.summary = self.dataset.summary
            self.labels, self.splits = self.dataset.examples.labels, self.dataset.splits

    @cached_property
    def dataset(self) -> Dataset:
        return data_file.read(self.path) if self.path else public.load(self.key)

    @cached_property
    def coding(self) -> Coding:
        """That of the prepared pictures."""
        if self.summary.preparation == "handwriting" or not len(self.labels):
            return Coding(255, False, 0)
        some = self.prepared(range(0, len(self.labels), -(-len(self.labels) // 64)))
        return Coding(255, False, float(edges_of(some).median()) / 255)

    @cached_property
    def names(self) -> list[str]:
        return data_file.read_names(self.path) if self.path and self.origin else []

    def prepared(self, rows: Sequence[int]) -> Tensor:
        if self.path and self.origin:
            return data_file.read_prepared(self.path, rows)
        first_test = len(self.labels) - self.summary.sizes[TEST]
        if self.key == "mnist" and min(rows) >= first_test:  # the rest take a second to unpack
            return mnist.load("test")[0][torch.tensor(rows) - first_test, None]
        return self.dataset.examples.images[torch.tensor(rows)]

    def original(self, row: int) -> bytes:
        return next(self.originals([row]))

    def originals(self, rows: Sequence[int]) -> Iterator[bytes]:
        return (
            data_file.read_originals(self.path, rows)
            if self.path and self.origin
            else iter([b""] * len(rows))
        )


class Kept(Labelled):
    """A row is a place in the whole data set, whichever part was asked for."""

    def __init__(self, store: Store, version: str, part: Part) -> None:
        self.store, self.summary, self.part, self.skipped = store, store.summary, part, []
        self.title, self.classes = store.summary.title, store.summary.classes
        self.labels, self.splits = store.labels, store.splits  # of the whole data set
        self.version = version  # changes whenever the pictures may have
        self.origin = store.origin or Origin(given=())
        self.numbered = self.origin.numbered
        self.came_normalized = self.origin.coding is not None and self.origin.coding.white is None
        every = torch.arange(len(self.labels))
        self.rows = every if part == "all" else every[self.splits == SPLITS.index(part)]

    @property
    def dataset(self) -> Dataset:
        """With all of its prepared pictures in memory."""
        return self.store.dataset

    def batches(self, spec: InputSpec, size: int) -> Iterator[Batch]:
        self.skipped = []
        for start in range(0, len(self.rows), size):
            rows = self.rows[start : start + size].tolist()
            for batch in in_batches(self._pieces(rows, spec), size):
                done = start + rows.index(int(batch.rows[-1])) + 1
                yield batch._replace(done=done / len(self.rows))

    def _pieces(self, rows: list[int], spec: InputSpec) -> Iterator[Batch]:
        coding = self.origin.coding
        if coding is None and self.summary.prepares_like(spec):
            # Preparing the files again would give the same. One with no ink was kept as a blank.
            is_blank = self.store.prepared(rows).flatten(1).amax(1) == 0
            originals = self.store.originals(rows) if is_blank.any() else iter([b""] * len(rows))
        else:
            originals = self.store.originals(rows)
        for has_original, run in groupby(zip(rows, originals, strict=True), lambda each: bool(each[1])):
            if has_original and coding is None:
                pictures = (Pending(partial(_picture, x), int(self.labels[row]), row, 0) for row, x in run)
                yield from picture_batches(self, pictures, spec, len(rows))
            elif has_original and coding:
                for row, content in run:
                    yield Batch(
                        coding.inputs(unpacked(content)[None], spec),
                        self.labels[[row]],
                        torch.tensor([row]),
                        0,
                    )
            else:
                own = [row for row, _ in run]
                yield Batch(self._from_prepared(own, spec), self.labels[own], torch.tensor(own), 0)

    def _from_prepared(self, rows: Sequence[int], spec: InputSpec) -> Tensor:
        images, coding = self.store.prepared(rows), self.origin.coding
        if coding is None or coding.white is None:
            return self.store.coding.inputs(images, spec)
        return coding.inputs(coding.restored(images, self.summary.preparation), spec)

    def label_of(self, row: int) -> int:
        return int(self.labels[self._checked(row)])

    def name_of(self, row: int) -> str:
        if self.summary.name and self.splits[self._checked(row)] == TEST:  # as its publishers number it
            return f"Test picture {int((self.splits[:row] == TEST).sum())}"
        return names[self._checked(row)] if (names := self.store.names) else super().name_of(row)

    def input_of(self, row: int, spec: InputSpec) -> Tensor:
        """Exactly what `batches` gives the network."""
        alone = copy(self)  # others may be using this one
        alone.skipped = []
        for batch in alone._pieces([self._checked(row)], spec):
            return batch.inputs[0]
        raise CnnvizError(alone.skipped[0].reason)

    def image_of(self, row: int) -> Image.Image:
        """For people to look at: a file's own picture, and ink dark on white."""
        if self.origin.coding is None and (content := self.store.original(self._checked(row))):
            return _picture(content).preview()
        pixels = self.store.prepared([self._checked(row)])[0]
        pixels = 255 - pixels if self.summary.preparation == "handwriting" else pixels
        return Image.fromarray(pixels.permute(1, 2, 0).squeeze(2).numpy())

    def _checked(self, row: int) -> int:
        if not 0 <= row < len(self.labels):
            raise CnnvizError(f"“{self.title}” has no such picture.")
        return row


def _picture(content: bytes) -> Picture:
    return read_picture(io.BytesIO(content))


@lru_cache(maxsize=6)
def _store(key: str, path: Path | None, version: str) -> Store:
    return Store(key, path)


def _store_of(key: str, workspace: Workspace) -> tuple[Store, str]:
    version = version_of(key, workspace)
    return _store(key, None if key in public.SOURCES else library.path_of(key, workspace), version), version


def version_of(key: str, workspace: Workspace) -> str:
    return key if key in public.SOURCES else f"{key}/{files.stamp(library.path_of(key, workspace))}"


def usual_part(key: str, workspace: Workspace) -> Part:
    """To score a model that never saw the data: its test pictures if it came with some, or else all."""
    if key in public.SOURCES:
        return "test"
    origin = data_file.read_summary(library.path_of(key, workspace)).origin
    return part_to_score(origin.given if origin else ())


def open_file(path: Path) -> Kept:
    """All of a data file that is not in the library."""
    version = f"{path}/{files.stamp(path)}"
    return Kept(_store("", path, version), version, "all")


def open_kept(key: str, workspace: Workspace, part: Part) -> Kept:
    return Kept(*_store_of(key, workspace), part)
