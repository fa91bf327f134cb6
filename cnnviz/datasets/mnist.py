"""MNIST, by Y. LeCun and C. Cortes (CC BY-SA 3.0): the four original IDX files, compressed."""

import lzma
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

FOLDER = Path(__file__).with_name("mnist_files")
PREFIXES = {"train": "train", "test": "t10k"}

VALIDATION_EVERY = 12
"""One training digit in twelve is held out for validation: 5,000 of the 60,000.

They are all even rows, which are the harder ones, so validation accuracy runs below test accuracy.
"""


@cache
def load(split: Literal["train", "test"]) -> tuple[Tensor, Tensor]:
    """N×28×28 bytes, with ink 255 on background 0, and their N labels."""
    return _read(split, "images-idx3"), _labels(split)


def _read(split: str, kind: str) -> Tensor:
    return parse_idx(lzma.decompress((FOLDER / f"{PREFIXES[split]}-{kind}-ubyte.xz").read_bytes()))


def _labels(split: str) -> Tensor:
    return _read(split, "labels-idx1").long()


def _divided(training: Tensor) -> tuple[Tensor, Tensor]:
    """Those that stay for training, and those for validation."""
    is_held_out = torch.arange(len(training)) % VALIDATION_EVERY == 0
    return training[~is_held_out], training[is_held_out]


def labels_by_split() -> Tensor:
    """Those of the training, the validation and then the test digits, without unpacking any pictures."""
    return torch.cat([*_divided(_labels("train")), _labels("test")])


def first_training_digits(count: int) -> tuple[Tensor, Tensor]:
    """Without the second that it takes to unpack the rest."""
    with lzma.open(FOLDER / "train-images-idx3-ubyte.xz") as file:
        images = np.frombuffer(file.read(16 + count * 28 * 28), np.uint8, offset=16)
    return torch.tensor(images).view(count, 28, 28), _labels("train")[:count]


def train_and_validation() -> tuple[tuple[Tensor, Tensor], tuple[Tensor, Tensor]]:
    """The training split in two, each part as images and labels."""
    images, labels = map(_divided, load("train"))
    return (images[0], labels[0]), (images[1], labels[1])


def harder_training_digits() -> tuple[Tensor, Tensor]:
    """The even rows not held out. MNIST interleaves two sources, and this one is much the messier."""
    images, labels = load("train")
    rows = torch.arange(0, len(labels), 2)
    rows = rows[rows % VALIDATION_EVERY != 0]
    return images[rows], labels[rows]


def parse_idx(data: bytes) -> Tensor:
    """An IDX file is a four-byte header that ends in the number of axes, their sizes, and the values."""
    axes = data[3]
    shape = np.frombuffer(data, ">u4", count=axes, offset=4)
    return torch.tensor(np.frombuffer(data, np.uint8, offset=4 + 4 * axes).reshape(shape))
