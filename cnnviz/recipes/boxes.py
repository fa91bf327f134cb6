"""Boxes, as x0, y0, x1, y1: how much two overlap, which to keep, and how good a detector's are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets.digit_scenes import Composed
from cnnviz.recipes.rows import reading_order


class Found(NamedTuple):
    boxes: Tensor
    scores: Tensor
    labels: Tensor

    def only(self, rows: Tensor | list[int] | slice) -> "Found":
        return Found(self.boxes[rows], self.scores[rows], self.labels[rows])

    def above(self, threshold: float) -> "Found":
        """Those that score at least this, the best first."""
        order = self.scores.argsort(descending=True, stable=True)
        return self.only(order[self.scores[order] >= threshold])

    def in_reading_order(self) -> "Found":
        return self.only(reading_order(self.boxes.numpy()))


def from_middle(x: Tensor, y: Tensor, height: Tensor, width: Tensor) -> Tensor:
    return torch.stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2], -1)


def to_middle(boxes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    x0, y0, x1, y1 = boxes.unbind(-1)
    return (x0 + x1) / 2, (y0 + y1) / 2, y1 - y0, x1 - x0


def area(boxes: Tensor) -> Tensor:
    sides = (boxes[..., 2:] - boxes[..., :2]).clamp(min=0)
    return sides[..., 0] * sides[..., 1]


def intersection(a: Tensor, b: Tensor) -> Tensor:
    """The box that two have in common. Where they do not meet, it has no area."""
    return torch.cat([a[..., :2].maximum(b[..., :2]), a[..., 2:].minimum(b[..., 2:])], -1)


def iou(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union: 1 for the same box, and 0 for boxes that do not meet."""
    common = area(intersection(a, b))
    return common / (area(a) + area(b) - common).clamp(min=1e-9)


def suppression(boxes: Tensor, overlap: float) -> dict[int, list[int]]:
    """Non-maximum suppression, on boxes sorted best first. For each one kept, those that it removes."""
    # A few rows at a time, since a full page has thousands of boxes.
    alike = torch.cat([iou(some[:, None], boxes[None]) > overlap for some in boxes.split(256)]).numpy()
    waiting, kept = np.arange(len(boxes)), {}
    while len(waiting):
        best, rest = int(waiting[0]), waiting[1:]
        kept[best], waiting = rest[alike[best, rest]].tolist(), rest[~alike[best, rest]]
    return kept


def best_of(found: Found, threshold: float, overlap: float) -> Found:
    likely = found.above(threshold)
    return likely.only(list(suppression(likely.boxes, overlap)))


def mean_average_precision(
    answers: Sequence[Found], scenes: Sequence[Composed], overlap: float = 0.5
) -> float:
    """As in PASCAL VOC since 2010: for each class, the area under its curve of precision against recall."""
    hits = [_hits(found.above(0), scene, overlap) for found, scene in zip(answers, scenes, strict=True)]
    scores, labels, right = (torch.cat(parts) for parts in zip(*hits, strict=True))
    truths, order = torch.cat([scene.labels for scene in scenes]), scores.argsort(descending=True)
    areas = []
    for label in truths.unique():
        own = right[order][labels[order] == label]
        precision = own.cumsum(0) / torch.arange(1, len(own) + 1)
        best_from_here = precision.flip(0).cummax(0).values.flip(0)
        areas.append(float(best_from_here[own].sum() / (truths == label).sum()))
    return sum(areas) / len(areas)


def _hits(found: Found, scene: Composed, overlap: float) -> tuple[Tensor, Tensor, Tensor]:
    """A box is right if it is the first to overlap a true box of its own class enough."""
    overlaps = iou(found.boxes[:, None], scene.boxes[None]) * (found.labels[:, None] == scene.labels[None])
    right, claimed = torch.zeros(len(overlaps), dtype=torch.bool), set()
    for row, own in enumerate(overlaps):
        if len(own) and own.max() >= overlap and int(own.argmax()) not in claimed:
            claimed.add(int(own.argmax()))
            right[row] = True
    return found.scores, found.labels, right
