"""The well-known data sets. MNIST is bundled, and the others are downloaded on request."""

import gzip
import io
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from cnnviz.datasets import data_file, mnist
from cnnviz.datasets.dataset import TEST, TRAIN, Dataset, Examples, Summary, hold_out
from cnnviz.errors import CnnvizError
from cnnviz.storage.downloads import Remote, cache, fetch, locked
from cnnviz.work import Work, between

Halves = tuple[Examples, Examples]  # for training, and for the test


@dataclass(frozen=True)
class Source:
    summary: Summary
    files: Sequence[Remote] = ()
    unpack: Callable[[list[Path]], Work[Halves]] | None = None

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def path(self) -> Path:
        return cache() / f"{self.summary.name}.safetensors"

    @property
    def is_here(self) -> bool:
        return not self.files or (self.path.is_file() and not self.is_damaged)

    @property
    def is_damaged(self) -> bool:
        try:
            data_file.read_summary(self.path)
        except CnnvizError:
            return os.path.lexists(self.path)
        return False


def _from_idx(paths: list[Path]) -> Work[Halves]:
    images, labels, test_images, test_labels = (
        mnist.parse_idx(gzip.decompress(x.read_bytes())) for x in paths
    )
    yield 1
    # These are negatives. Turned back, they are dark on white like the photo that someone will upload.
    return (
        Examples(255 - images[:, None], labels.long()),
        Examples(255 - test_images[:, None], test_labels.long()),
    )


def _from_parquet(paths: list[Path]) -> Work[Halves]:
    import pyarrow.parquet  # slow to import, and needed once

    halves = []
    for half, path in enumerate(paths):
        rows, images = pyarrow.parquet.read_table(path).to_pydict(), []
        for number, cell in enumerate(rows["img"]):
            images.append(np.asarray(Image.open(io.BytesIO(cell["bytes"])).convert("RGB")))
            yield (half + number / len(rows["img"])) / 2
        halves.append(
            Examples(torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2), torch.tensor(rows["label"]))
        )
    return halves[0], halves[1]


_ZALANDO = "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion"
_FASHION = {
    "train-images-idx3": (26_421_880, "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"),
    "train-labels-idx1": (29_515, "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"),
    "t10k-images-idx3": (4_422_102, "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"),
    "t10k-labels-idx1": (5_148, "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"),
}
# Its authors' own server takes the better part of an hour. This is their department's lossless copy.
_TORONTO = "https://huggingface.co/datasets/uoft-cs/cifar10/resolve/0b2714987fa478483af9968de7c934580d0bb9a2"
_CIFAR = {
    "train-00000-of-00001": (119_705_255, "8428b53a88a11ac374111006708df51469e315a22ac6d66470afd9c78d2ae883"),
    "test-00000-of-00001": (23_940_850, "841389e6f2d64f28bf17310e430aebac20ec3ba611a3c5e231dc93c645ce84de"),
}

SOURCES = {
    "mnist": Source(
        Summary(
            name="mnist",
            title="MNIST digits",
            classes=tuple("0123456789"),
            preparation="handwriting",
            shape=(1, 28, 28),
            sizes=(55_000, 5000, 10_000),
        )
    ),
    "fashion-mnist": Source(
        Summary(
            name="fashion-mnist",
            title="Fashion-MNIST",
            classes=(
                "T-shirt",
                "trouser",
                "pullover",
                "dress",
                "coat",
                "sandal",
                "shirt",
                "sneaker",
                "bag",
                "boot",
            ),
            preparation="photo",
            shape=(1, 28, 28),
            sizes=(57_000, 3000, 10_000),
        ),
        [Remote(f"{x}-ubyte.gz", f"{_ZALANDO}/{x}-ubyte.gz", *facts) for x, facts in _FASHION.items()],
        _from_idx,
    ),
    "cifar10": Source(
        Summary(
            name="cifar10",
            title="CIFAR-10 photos",
            classes=(
                "airplane",
                "automobile",
                "bird",
                "cat",
                "deer",
                "dog",
                "frog",
                "horse",
                "ship",
                "truck",
            ),
            preparation="photo",
            shape=(3, 32, 32),
            sizes=(47_500, 2500, 10_000),
        ),
        [Remote(f"{x}.parquet", f"{_TORONTO}/plain_text/{x}.parquet", *facts) for x, facts in _CIFAR.items()],
        _from_parquet,
    ),
}


def download(name: str) -> Work[None]:
    """Fetch a data set's files, and keep it in the form that loads at once."""
    source, fetched = SOURCES[name], 0.0
    if source.is_here or source.unpack is None:
        return
    for file in source.files:
        share = 0.8 * file.size / source.size
        yield from between(fetched, fetched + share, fetch(file))
        fetched += share
    with (yield from between(fetched, fetched, locked(name))):
        if not source.is_here:  # another process may have unpacked it meanwhile
            train, test = yield from between(fetched, 1, source.unpack([file.path for file in source.files]))
            examples = Examples.join([train, test])
            splits = torch.where(torch.arange(len(examples)) < len(train), TRAIN, TEST)
            data_file.write(source.path, _dataset(source, examples, hold_out(examples.labels, splits)))
        for file in source.files:
            file.path.unlink(missing_ok=True)


def load(name: str) -> Dataset:
    if not SOURCES[name].is_here:
        raise CnnvizError(f"{SOURCES[name].summary.title} must be downloaded first.")
    return _mnist() if name == "mnist" else _downloaded(SOURCES[name].path)


_downloaded = lru_cache(maxsize=2)(data_file.read)


@lru_cache(maxsize=1)
def _mnist() -> Dataset:
    source, parts = SOURCES["mnist"], (*mnist.train_and_validation(), mnist.load("test"))
    examples = Examples.join(Examples(x[:, None], y) for x, y in parts)
    return _dataset(source, examples, source.summary.splits_in_order())


def _dataset(source: Source, examples: Examples, splits: torch.Tensor) -> Dataset:
    summary = source.summary
    return Dataset(summary.title, summary.classes, summary.preparation, examples, splits, summary.name)
