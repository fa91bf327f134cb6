"""A camera's recordings in a collection.

Neighbouring frames are nearly the same picture, so a score on one says nothing if the next was trained on.
A recording therefore goes whole into one split, and stays there.
"""

import torch
from torch import Tensor

from cnnviz.datasets import library
from cnnviz.datasets.dataset import SPLITS, Dataset, Split
from cnnviz.errors import CnnvizError
from cnnviz.network import InputSpec

FRAMES = InputSpec((3, 224, 224), "photo", stretched=True)  # as large as ImageNet's networks take them
RECORDED_A_SECOND = 8
MAX_FRAMES_A_TAKE = 80
MAX_FRAMES = 600


def empty(title: str, classes: list[str]) -> Dataset:
    return library.with_classes(library.empty_collection(title, (), FRAMES), classes)


def with_recording(dataset: Dataset, frames: Tensor, label: int, split: Split, number: int) -> Dataset:
    """It is added once, so a request whose answer was lost can be repeated."""
    if number in library.recordings_of(dataset):
        return dataset
    if frames.shape[1:] != dataset.examples.images.shape[1:]:
        raise CnnvizError("That recording was made for other data.")
    if len(dataset.examples) + len(frames) > MAX_FRAMES:
        raise CnnvizError(f"Classes can have up to {MAX_FRAMES} frames in all. Delete a recording first.")
    return library.with_images(dataset, frames, label, SPLITS.index(split), number)


def without_recording(dataset: Dataset, number: int) -> Dataset:
    return library.only(dataset, library.recordings_of(dataset) != number)


def rows_of_each(dataset: Dataset) -> dict[tuple[int, int, int], list[int]]:
    """By class, recording and split, oldest first. Pictures by themselves count as the recording 0."""
    keys = torch.stack([dataset.examples.labels, library.recordings_of(dataset), dataset.splits], 1)
    rows: dict[tuple[int, int, int], list[int]] = {}
    for row, (label, number, split) in enumerate(keys.tolist()):
        rows.setdefault((label, number, split), []).append(row)
    return rows
