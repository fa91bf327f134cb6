"""Labelled pictures in any form, as a network is given them: a batch at a time, prepared for its input."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

from torch import Tensor

from cnnviz.datasets.layout import Skipped
from cnnviz.network import InputSpec


class Batch(NamedTuple):
    inputs: Tensor  # N×C×H×W, as the network takes them
    labels: Tensor  # each one's place among the data's classes
    rows: Tensor  # and its own place in the data, from 0
    done: float  # the share of the data that has been read


class Labelled(ABC):
    """Only one batch is in memory at a time."""

    title: str
    classes: tuple[str, ...]
    """Bare numbers are named "0", "1" and so on. A stream may append classes as it is read."""
    skipped: list[Skipped]
    """What could not be used, and why. It is complete once the batches have been read."""

    @abstractmethod
    def batches(self, spec: InputSpec, size: int) -> Iterator[Batch]:
        """Of up to `size` pictures, and never empty."""

    def name_of(self, row: int) -> str:
        """A file's path, where the pictures came as files."""
        return f"Picture {row}"
