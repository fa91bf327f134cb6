"""The pictures of a public or a workspace's data set, any of which can be had by its row."""

from collections.abc import Iterator
from typing import Literal

import torch
from PIL import Image
from torch import Tensor

from cnnviz.datasets import library, public
from cnnviz.datasets.dataset import SPLITS, Dataset, Split, as_input
from cnnviz.datasets.labelled import Batch, Labelled
from cnnviz.errors import CnnvizError
from cnnviz.network import InputSpec
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace

Part = Split | Literal["all"]


class Kept(Labelled):
    """A row is a place in the whole data set, whichever part was asked for."""

    def __init__(self, dataset: Dataset, version: str, part: Part) -> None:
        self.dataset, self.part, self.skipped = dataset, part, []
        self.title, self.classes, self.summary = dataset.title, dataset.classes, dataset.summary
        self.version = version  # changes whenever the pictures may have
        every = torch.arange(len(dataset.examples))
        self.rows = every if part == "all" else every[dataset.splits == SPLITS.index(part)]

    def batches(self, spec: InputSpec, size: int) -> Iterator[Batch]:
        for start in range(0, len(self.rows), size):
            rows = self.rows[start : start + size]
            examples = self.dataset.examples[rows]
            yield Batch(
                as_input(examples.images, spec), examples.labels, rows, (start + len(rows)) / len(self.rows)
            )

    def label_of(self, row: int) -> int:
        return int(self.dataset.examples.labels[self._checked(row)])

    def input_of(self, row: int, spec: InputSpec) -> Tensor:
        """Exactly what `batches` gives the network."""
        return as_input(self.dataset.examples.images[self._checked(row)][None], spec)[0]

    def image_of(self, row: int) -> Image.Image:
        """For people to look at."""
        pixels = self.dataset.examples.images[self._checked(row)]
        pixels = 255 - pixels if self.dataset.preparation == "handwriting" else pixels
        return Image.fromarray(pixels.permute(1, 2, 0).squeeze(2).numpy())

    def _checked(self, row: int) -> int:
        if not 0 <= row < len(self.dataset.examples):
            raise CnnvizError(f"“{self.title}” has no such picture.")
        return row


def usual_part(key: str, workspace: Workspace) -> Part:
    """To score a model that never saw the data: its test pictures if it came with some, or else all."""
    return "test" if key in public.SOURCES else "all"


def open_kept(key: str, workspace: Workspace, part: Part) -> Kept:
    version = key if key in public.SOURCES else f"{key}/{files.stamp(library.path_of(key, workspace))}"
    return Kept(library.load(key, workspace), version, part)
