"""What a classifier answered for each picture, and all that follows from that."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import torch
from PIL import Image
from torch import Tensor

from cnnviz.datasets.layout import Skipped
from cnnviz.network.printing import Displayed, table

CONFIDENCE_BINS = 15


class Mistake(NamedTuple):
    row: int  # the picture's place in the data, from 0
    name: str  # its file, if it has one
    label: str  # its true class
    predicted: str
    confidence: float


class Calibration(NamedTuple):
    """The pictures in groups by confidence, from low to high. Empty groups are left out."""

    counts: Tensor
    confidences: Tensor  # each group's mean
    accuracies: Tensor

    @property
    def error(self) -> float:
        """The mean gap between confidence and accuracy."""
        return float((self.counts * (self.confidences - self.accuracies).abs()).sum() / self.counts.sum())


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """Each tensor has a number for each picture. Classes are numbered as the network numbers them."""

    classes: tuple[str, ...]
    rows: Tensor  # places in the data
    labels: Tensor
    predictions: Tensor
    confidences: Tensor  # the probability that the network gave to its prediction
    title: str = ""  # of the data
    skipped: tuple[Skipped, ...] = ()
    name_of: Callable[[int], str] = str
    pictures: Mapping[int, Image.Image] = field(default_factory=dict)  # of the worst mistakes, by row
    notes: tuple[str, ...] = ()  # what may have made the score misleading

    @classmethod
    def of(cls, classes: tuple[str, ...], probabilities: Tensor, labels: Tensor) -> "Evaluation":
        confidences, predictions = probabilities.max(dim=1)
        return cls(classes, torch.arange(len(labels)), labels, predictions, confidences)

    @property
    def count(self) -> int:
        return len(self.labels)

    @property
    def right(self) -> Tensor:
        return self.predictions == self.labels

    @property
    def accuracy(self) -> float:
        return int(self.right.sum()) / self.count

    @cached_property
    def confusion(self) -> Tensor:
        """Rows are true classes, and columns are predicted ones."""
        size = len(self.classes)
        return (self.labels * size + self.predictions).bincount(minlength=size**2).view(size, size)

    @cached_property
    def pairs(self) -> Counter[tuple[int, int]]:
        """The confusion matrix's cells that are not empty, which for a thousand classes are few of them."""
        return Counter(zip(self.labels.tolist(), self.predictions.tolist(), strict=True))

    def by_class(self, numbers: Tensor) -> Tensor:
        """How often each class occurs among these, such as the labels or the predictions."""
        return numbers.bincount(minlength=len(self.classes))

    @property
    def precision(self) -> Tensor:
        """Of the pictures given each class, the share that have it. NaN for a class that is never given."""
        return self.by_class(self.labels[self.right]).double() / self.by_class(self.predictions)

    @property
    def recall(self) -> Tensor:
        """Of the pictures of each class, the share that are given it. NaN for a class with no pictures."""
        return self.by_class(self.labels[self.right]).double() / self.by_class(self.labels)

    @property
    def calibration(self) -> Calibration:
        confidences = self.confidences.double().nan_to_num()
        bins = (confidences * CONFIDENCE_BINS).long().clamp(max=CONFIDENCE_BINS - 1)
        counts = bins.bincount()
        means = [(bins.bincount(x) / counts)[counts > 0] for x in (confidences, self.right.double())]
        return Calibration(counts[counts > 0], *means)

    def most_confident(self, chosen: Tensor) -> Tensor:
        """The places, in these tensors, of the pictures for which `chosen` is true."""
        places = chosen.nonzero().flatten()
        return places[self.confidences[places].argsort(descending=True, stable=True)]

    def in_cell(self, label: int, prediction: int) -> Tensor:
        """The places of the pictures in one cell of the confusion matrix, the most confident first."""
        return self.most_confident((self.labels == label) & (self.predictions == prediction))

    @cached_property
    def mistakes(self) -> list[Mistake]:
        """The most confident first."""
        wrong = self.most_confident(~self.right)
        columns = (x[wrong].tolist() for x in (self.rows, self.labels, self.predictions, self.confidences))
        return [
            Mistake(row, self.name_of(row), self.classes[label], self.classes[prediction], confidence)
            for row, label, prediction, confidence in zip(*columns, strict=True)
        ]

    @property
    def headline(self) -> str:
        return f"Accuracy {self.accuracy:.2%}: {int(self.right.sum()):,} of {self.count:,} pictures are right"

    @property
    def class_rows(self) -> list[list[str]]:
        """As text, for each class that has pictures: its name, their number, its precision and its recall."""
        columns = (x.tolist() for x in (self.by_class(self.labels), self.precision, self.recall))
        return [
            [name, f"{count:,}", f"{precision:.1%}" if precision >= 0 else "–", f"{recall:.1%}"]
            for name, count, precision, recall in zip(self.classes, *columns, strict=True)
            if count
        ]

    def __repr__(self) -> str:
        heads = ["class", "pictures", "precision", "recall"]
        return f"{self.headline}\n{table(heads, self.class_rows, text_columns=1)}"
