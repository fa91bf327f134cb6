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
    paths = (FOLDER / f"{PREFIXES[split]}-{kind}-ubyte.xz" for kind in ("images-idx3", "labels-idx1"))
    images, labels = (parse_idx(lzma.decompress(path.read_bytes())) for path in paths)
    return images, labels.long()


def labels_by_split() -> Tensor:
    """Those of the training, the validation and then the test digits, without unpacking any pictures."""
    train, test = (
        parse_idx(lzma.decompress((FOLDER / f"{prefix}-labels-idx1-ubyte.xz").read_bytes()))
        for prefix in PREFIXES.values()
    )
    held_out = torch.arange(len(train)) % VALIDATION_EVERY == 0
    return torch.cat([train[~held_out], train[held_out], test]).long()


def first_training_digits(count: int) -> tuple[Tensor, Tensor]:
    """Without the second that it takes to unpack the rest."""
    with lzma.open(FOLDER / "train-images-idx3-ubyte.xz") as file:
        images = np.frombuffer(file.read(16 + count * 28 * 28), np.uint8, offset=16)
    labels = parse_idx(lzma.decompress((FOLDER / "train-labels-idx1-ubyte.xz").read_bytes()))
    return torch.tensor(images).view(count, 28, 28), labels[:count].long()


def train_and_validation() -> tuple[tuple[Tensor, Tensor], tuple[Tensor, Tensor]]:
    """The training split in two, each part as images and labels."""
    images, labels = load("train")
    held_out = torch.arange(len(labels)) % VALIDATION_EVERY == 0
    return (images[~held_out], labels[~held_out]), (images[held_out], labels[held_out])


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
