"""Labelled pictures in any form, as a network is given them: a batch at a time, prepared for its input."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from cnnviz.datasets.dataset import SPLITS, TEST, VALIDATION, Split
from cnnviz.datasets.layout import Skipped
from cnnviz.network import InputSpec

Part = Split | Literal["all"]


class Batch(NamedTuple):
    inputs: Tensor  # N×C×H×W, as the network takes them
    labels: Tensor  # each one's place among the data's classes
    rows: Tensor  # and its own place in the data, from 0
    done: float  # the share of the data that has been read


class Labelled(ABC):
    """Only one batch is in memory at a time."""

    title: str
    classes: tuple[str, ...]
    """Bare numbers are named "3", "8" and so on. A stream may append classes as it is read."""
    skipped: list[Skipped]
    """What could not be used, and why. It is complete once the batches have been read."""
    part: Part = "all"
    numbered: bool = False
    """Its owner's own labels are the places in `classes`, as with an ImageFolder."""
    came_normalized: bool = False
    """So it goes in as it is. It is known from the first batch on."""
    was_cropped: bool = False
    """Some were cut to the input's shape, for an imported model whose owner may have squeezed them."""

    @abstractmethod
    def batches(self, spec: InputSpec, size: int) -> Iterator[Batch]:
        """Of up to `size` pictures, and never empty."""

    def name_of(self, row: int) -> str:
        """A file's path, where the pictures came as files. It still works once the data is closed."""
        return f"Picture {row}"


def part_to_score(given: Iterable[int]) -> Part:
    """Of data that came with these splits, for a model that did not learn from it."""
    held_out = set(given) & {VALIDATION, TEST}
    return SPLITS[max(held_out)] if held_out else "all"


def in_batches(pieces: Iterable[Batch], size: int) -> Iterator[Batch]:
    """Pieces of up to `size` pictures are joined, as far as they fit."""

    def joined() -> Batch:
        inputs, labels, rows, done = zip(*waiting, strict=True)
        return (
            Batch(torch.cat(inputs), torch.cat(labels), torch.cat(rows), done[-1])
            if waiting[1:]
            else waiting[0]
        )

    waiting: list[Batch] = []
    count = 0
    for piece in pieces:
        if waiting and count + len(piece.rows) > size:
            yield joined()
            waiting, count = [], 0
        waiting.append(piece)
        count += len(piece.rows)
    if waiting:
        yield joined()
