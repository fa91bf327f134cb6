"""Making a data set of someone's own pictures."""

import io
import math
import statistics
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets import archives
from cnnviz.datasets.archives import Entry
from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, hold_out
from cnnviz.datasets.layout import ADVICE, Skipped, Sorted, natural_order, sort_files
from cnnviz.errors import CnnvizError
from cnnviz.inputs import MAX_FILE_BYTES, Drawing, Picture, prepare, read_picture
from cnnviz.network import InputSpec
from cnnviz.network.input_spec import Preparation
from cnnviz.work import Work, between

MAX_CLASSES = 200
MAX_PICTURES = 150_000
MAX_STORED_BYTES = 480 * 10**6  # with more pictures, each is kept smaller
LARGEST_SIDE = 224
SURVEYED = 32  # pictures, to judge their kind and size by

DRAWINGS = InputSpec((1, 28, 28), "handwriting")
Imported = tuple[Dataset, list[Skipped]]


def as_bytes(source: Drawing | Picture, spec: InputSpec) -> Tensor:
    """Prepared as Explore will prepare what the trained network is shown."""
    if (x := prepare(source, spec)) is None:
        raise CnnvizError("No ink was found in it.")
    return (255 * x).round().clamp(0, 255).byte()


def from_path(path: Path, preparation: Preparation | None = None) -> Work[Imported]:
    try:
        if path.is_dir():
            return (yield from from_entries(archives.in_folder(path), path.resolve().name, preparation))
        with path.open("rb") as file:
            return (yield from from_entries(archives.in_zip(file), path.stem, preparation))
    except OSError as error:
        raise CnnvizError(f"{path} cannot be read: {error.strerror}.") from error
    except CnnvizError as error:
        raise CnnvizError(f"{path}: {error}") from error


def from_entries(
    entries: Sequence[Entry], title: str, preparation: Preparation | None = None
) -> Work[Imported]:
    files, skipped = sort_files(entries)
    names = _class_names(files)
    if len(files) > MAX_PICTURES:
        raise CnnvizError(f"It has {len(files):,} pictures, and the limit is {MAX_PICTURES:,}.")
    spec = yield from between(0, 0.05, _survey(files, preparation))

    images = torch.empty(len(files), *spec.shape, dtype=torch.uint8)
    kept: list[Sorted] = []
    for number, file in enumerate(files):
        try:
            if file.label.casefold() not in names:
                raise CnnvizError("Its class has no training pictures.")
            images[len(kept)] = as_bytes(open_picture(file.entry), spec)
            kept.append(file)
        except CnnvizError as error:
            skipped.append(Skipped(file.entry.path, str(error)))
        yield 0.05 + 0.95 * number / len(files)

    if not kept:
        raise CnnvizError(f"None of its pictures could be read. {skipped[-1].path}: {skipped[-1].reason}")
    names = _class_names(kept)  # a folder of unreadable files is no class
    numbers = {name: number for number, name in enumerate(names)}
    labels = torch.tensor([numbers.get(file.label.casefold(), -1) for file in kept])
    examples = Examples(images[: len(kept)], labels)[labels >= 0]
    splits = hold_out(examples.labels, torch.tensor([file.split for file in kept])[labels >= 0])
    return Dataset(
        _text(title) or "Pictures", tuple(names.values()), spec.preparation, examples, splits
    ), skipped


def _text(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()[:100]


def _class_names(files: Sequence[Sorted]) -> dict[str, str]:
    """Each class by its name in lower case, since train/Cat goes with test/cat."""
    spellings = sorted({file.label for file in files if file.split == TRAIN}, key=natural_order)
    names = {name.casefold(): _text(name) for name in spellings}
    if len(names) < len(spellings):
        twin = next(name for name in spellings if names[name.casefold()] != _text(name))
        raise CnnvizError(
            f"The folders “{_text(twin)}” and “{names[twin.casefold()]}” differ only in their capitals. "
            "Join them if they are one class, or rename one if they are two."
        )
    if len(names) < 2:
        found = f"only one class, “{_text(spellings[0])}”" if names else "no folders of pictures"
        raise CnnvizError(f"It has {found}. {ADVICE}")
    if len(names) > MAX_CLASSES:
        raise CnnvizError(f"It has {len(names):,} class folders, and the limit is {MAX_CLASSES}.")
    return names


def open_picture(entry: Entry) -> Picture:
    if entry.size > MAX_FILE_BYTES:
        raise CnnvizError(f"This file is too large. The limit is {MAX_FILE_BYTES // 2**20} MB.")
    try:
        return read_picture(io.BytesIO(entry.read()))
    except OSError as error:
        raise CnnvizError(f"The file cannot be read: {error.strerror}.") from error


def _survey(files: Sequence[Sorted], preparation: Preparation | None) -> Work[InputSpec]:
    """Whether these are drawings or photos, and how large to keep them."""
    drawn, coloured, sides = [], [], []
    for number, file in enumerate(files[:: math.ceil(len(files) / SURVEYED)]):
        yield number / SURVEYED
        try:
            picture = open_picture(file.entry)
        except CnnvizError:
            continue
        drawn.append(is_drawn(picture))
        coloured.append(np.ptp(picture.pixels[::2, ::2], axis=2).max() > 8)
        sides.append(min(picture.pixels.shape[:2]))
    if not sides or (preparation or ("handwriting" if np.mean(drawn) >= 0.8 else "photo")) == "handwriting":
        return DRAWINGS
    channels = 3 if any(coloured) else 1
    affordable = math.isqrt(MAX_STORED_BYTES // (channels * len(files)))
    side = max(28, min(statistics.median_low(sides), LARGEST_SIDE, affordable))
    return InputSpec((channels, side, side), "photo")


def is_drawn(picture: Picture) -> bool:
    """Thin lines on a plain ground. Filled shapes are not, and nor is colour, which may be what matters."""
    small = picture.preview()
    small.thumbnail((64, 64))
    pixels = np.asarray(small, np.float32)
    # Paper is never evenly lit, so it is enough that most pixels are like their neighbours.
    if np.median(np.abs(np.diff(pixels, axis=0))) > 2.5 or (ink := picture.ink) is None:
        return False
    strongly_coloured = np.ptp(pixels - np.median(pixels, axis=(0, 1)), axis=2) > 100
    plain = np.abs(pixels - np.median(pixels, axis=(0, 1))).max(axis=2) < 60
    return bool(plain.mean() > 0.65 and ink.patch.mean() < 0.6 and strongly_coloured.mean() < 0.01)
