"""Making a data set of someone's own pictures."""

import io
import math
import statistics
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets import archives, pens
from cnnviz.datasets.archives import Entry
from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, hold_out
from cnnviz.datasets.layout import ADVICE, Skipped, Sorted, natural_order, sort_files
from cnnviz.datasets.levels import Range, shared_levels
from cnnviz.datasets.titles import distinct, fitted
from cnnviz.errors import CnnvizError
from cnnviz.inputs import MAX_FILE_BYTES, Drawing, Picture, prepare, read_picture
from cnnviz.inputs.raster import stroke_width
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
    with archives.opened(path) as entries:
        return (
            yield from from_entries(entries, path.resolve().name if path.is_dir() else path.stem, preparation)
        )


def from_entries(
    entries: Sequence[Entry], title: str, preparation: Preparation | None = None
) -> Work[Imported]:
    files, skipped = sort_files(entries)
    names = _class_names(files)
    if len(files) > MAX_PICTURES:
        raise CnnvizError(f"It has {len(files):,} pictures, and the limit is {MAX_PICTURES:,}.")
    spec, elongated = yield from between(0, 0.05, _survey(files, preparation))

    named = [file for file in files if file.label.casefold() in names]
    skipped += [
        Skipped(file.entry.path, "Its class has no training pictures.")
        for file in files
        if file.label.casefold() not in names
    ]
    spec, images, problems = yield from between(0.05, 1, _read(named, spec))
    skipped += [Skipped(named[row].entry.path, reason) for row, reason in sorted(problems.items())]
    kept = [file for row, file in enumerate(named) if row not in problems]

    if not kept:
        raise CnnvizError(f"None of its pictures could be read. {skipped[-1].path}: {skipped[-1].reason}")
    listed, names = names, _class_names(kept)
    lost = "None of its training pictures could be read, so this class is left out."
    skipped[:0] = [Skipped(name, lost) for key, name in listed.items() if key not in names]
    numbers = {name: number for number, name in enumerate(names)}
    labels = torch.tensor([numbers.get(file.label.casefold(), -1) for file in named])
    labels[list(problems)] = -1
    examples = Examples(images, labels)[labels >= 0]
    splits = hold_out(examples.labels, torch.tensor([file.split for file in named])[labels >= 0])
    title, classes = fitted(title) or "Pictures", tuple(distinct(names.values()))
    dataset = Dataset(title, classes, spec.preparation, examples, splits)
    return replace(dataset, stretched=spec.stretched, levels=spec.levels, elongated=elongated), skipped


def _read(files: Sequence[Sorted], spec: InputSpec) -> Work[tuple[InputSpec, Tensor, dict[int, str]]]:
    """The preparation with its levels, a row for each file, and why any row is left empty."""
    images = torch.empty(len(files), *spec.shape, dtype=torch.uint8)
    problems: dict[int, str] = {}
    ranges: dict[int, Range] = {}  # 16-bit photos wait for a second reading, when their range is known
    for row, file in enumerate(files):
        try:
            picture = open_picture(file.entry)
            if spec.preparation == "photo" and picture.deep:
                ranges[row] = Range.of(picture.deep)
            else:
                images[row] = as_bytes(picture, spec)
        except CnnvizError as error:
            problems[row] = str(error)
        yield (row + 1 - len(ranges) / 2) / len(files)

    has_bytes = len(ranges) + len(problems) < len(files)
    spec = replace(spec, levels=shared_levels(list(ranges.values()), has_bytes))
    for done, row in enumerate(ranges, 1):
        images[row] = as_bytes(open_picture(files[row].entry), spec)
        yield 1 - (len(ranges) - done) / 2 / len(files)
    return spec, images, problems


def _class_names(files: Sequence[Sorted]) -> dict[str, str]:
    """Each class by its name in lower case, since train/Cat goes with test/cat."""
    spellings = sorted({file.label for file in files if file.split == TRAIN}, key=natural_order)
    names = {name.casefold(): fitted(name) for name in spellings}
    if files and not names:
        raise CnnvizError(
            f"It has only test or validation pictures, such as {fitted(files[0].entry.path)}, and those are "
            "not for training on. Add the train folder. Or, to train on these, rename their folder."
        )
    if len(names) < len(spellings):
        twin = next(name for name in spellings if names[name.casefold()] != fitted(name))
        raise CnnvizError(
            f"The folders “{fitted(twin)}” and “{names[twin.casefold()]}” differ only in their capitals. "
            "Join them if they are one class, or rename one if they are two."
        )
    if len(names) < 2:
        found = f"only one class, “{fitted(spellings[0])}”" if names else "no folders of pictures"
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


def _survey(files: Sequence[Sorted], preparation: Preparation | None) -> Work[tuple[InputSpec, bool]]:
    """Whether these are drawings or photos, how large to keep them, and whether they are elongated."""
    drawn, coloured, sides, elongated = [], [], [], []
    for number, picture in enumerate(_some(files, SURVEYED)):
        yield number / SURVEYED / 2
        drawn.append(is_drawn(picture))
        coloured.append(np.ptp(picture.pixels[::2, ::2], axis=2).max() > 8)
        sides.append(math.isqrt(math.prod(picture.pixels.shape[:2])))
        elongated.append(is_elongated(picture))
    if not sides or preparation == "handwriting":
        return DRAWINGS, False
    if preparation is None and np.mean(drawn) >= 0.8:
        if not (yield from between(0.5, 1, _need_to_be_photos(files))):
            return DRAWINGS, False
        coloured.append(np.True_)
    channels = 3 if any(coloured) else 1
    affordable = math.isqrt(MAX_STORED_BYTES // (channels * len(files)))
    side = max(28, min(statistics.median_low(sides), LARGEST_SIDE, affordable))
    return InputSpec((channels, side, side), "photo", stretched=True), 2 * sum(elongated) >= len(elongated)


def _some(files: Sequence[Sorted], count: int) -> Iterator[Picture]:
    """Up to that many, from all through the list. Any that cannot be read are reported later."""
    for file in files[:: math.ceil(len(files) / count)]:
        with suppress(CnnvizError):
            yield open_picture(file.entry)


def _need_to_be_photos(files: Sequence[Sorted]) -> Work[bool]:
    """Whether drawings, prepared as handwriting, would lose a class, or colours that matter."""
    by_class: dict[str, list[Sorted]] = {}
    for file in files:
        if file.split == TRAIN:
            by_class.setdefault(file.label, []).append(file)
    colours = []
    for number, own in enumerate(by_class.values()):
        found, has_ink = [], False  # a ruled square is taken for a frame, and so has none
        for picture in _some(own, SURVEYED):
            found.append(pens.colours_of(picture))
            has_ink = has_ink or picture.ink is not None
            yield number / len(by_class)
        if found and not has_ink:
            return True
        colours.append(np.array(found))
    return pens.tell_apart(filter(len, colours))


def is_elongated(picture: Picture) -> bool:
    """Wider or taller than a camera's photos, which go up to 16:9."""
    shorter, longer = sorted(picture.pixels.shape[:2])
    return bool(longer > 1.8 * shorter)


def is_drawn(picture: Picture) -> bool:
    """Thin lines of any colour on a plain ground. Filled shapes are not."""
    small = picture.preview()
    small.thumbnail((64, 64))
    pixels = np.asarray(small, np.float32)
    # Paper is never evenly lit, so it is enough that most pixels are like their neighbours.
    if np.median(np.abs(np.diff(pixels, axis=0))) > 2.5 or (ink := picture.ink) is None:
        return False
    plain = np.abs(pixels - np.median(pixels, axis=(0, 1))).max(axis=2) < 60
    is_thin = stroke_width(ink.patch) < 0.2 * max(ink.patch.shape)
    return bool(plain.mean() > 0.65 and ink.patch.mean() < 0.6 and is_thin)
