"""Making a data set of someone's own pictures."""

import io
import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from cnnviz.datasets import pens
from cnnviz.datasets.archives import Entry
from cnnviz.datasets.coding import Coding
from cnnviz.datasets.dataset import TEST, TRAIN, Dataset, Examples, Origin, hold_out, to_bytes
from cnnviz.datasets.layout import ADVICE, Skipped, Sorted, class_key, natural_order
from cnnviz.datasets.levels import Range, shared_levels
from cnnviz.datasets.originals import Originals
from cnnviz.datasets.picture_files import NO_INK, classes_of, content_of, open_picture
from cnnviz.datasets.streams import Chunk, Stream, check_class_count
from cnnviz.datasets.titles import distinct, fitted
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, Picture, prepare, read_picture
from cnnviz.inputs.preparation import photo_bytes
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


class Wanted(NamedTuple):
    preparation: Preparation | None = None  # None judges by looking
    for_training: bool = True  # to be scored, it needs no training pictures, and one class will do
    originals: Originals | None = None  # it is given each picture as it came


def as_bytes(source: Drawing | Picture, spec: InputSpec) -> Tensor:
    """Prepared as Explore will prepare what the trained network is shown."""
    if (x := prepare(source, spec)) is None:
        raise CnnvizError(NO_INK)
    return to_bytes(x)


def from_files(
    files: Sequence[Sorted], title: str, wanted: Wanted, order: Sequence[str] = ()
) -> Work[Imported]:
    """`order` is that in which their owner has numbered the classes."""
    key_of = class_key(files)
    names = _class_names(files, wanted, order, key_of)
    check_count(len(files))
    spec, elongated = yield from between(0, 0.05, _survey(files, wanted.preparation))

    named = [file for file in files if key_of(file.label) in names]
    skipped = [
        Skipped(file.entry.path, "Its class has no training pictures.")
        for file in files
        if key_of(file.label) not in names
    ]
    spec, images, problems = yield from between(0.05, 1, _read(named, spec, wanted))
    skipped += [Skipped(named[row].entry.path, reason) for row, reason in sorted(problems.items())]
    kept = [file for row, file in enumerate(named) if row not in problems]

    if not kept:
        raise CnnvizError(f"None of its pictures could be read. {skipped[-1].path}: {skipped[-1].reason}")
    listed, names = names, _class_names(kept, wanted, order, key_of)
    lost = "None of its training pictures could be read, so this class is left out."
    skipped[:0] = [Skipped(name, lost) for key, name in listed.items() if key not in names]
    numbers = {name: number for number, name in enumerate(names)}
    labels = torch.tensor([numbers.get(key_of(file.label), -1) for file in named])
    labels[list(problems)] = -1
    examples = Examples(images, labels)[labels >= 0]
    splits = torch.tensor([file.split for file in named])[labels >= 0]
    if wanted.originals:
        wanted.originals.keep_only(labels >= 0)
    title, classes = fitted(title) or "Pictures", tuple(distinct(names.values()))
    dataset = Dataset(title, classes, spec.preparation, examples, splits)
    dataset = replace(dataset, stretched=spec.stretched, levels=spec.levels, elongated=elongated)
    return completed(dataset, wanted, None, bool(order)), skipped


def from_pictures(stream: Stream, chunks: Iterable[Chunk], title: str, wanted: Wanted) -> Work[Imported]:
    """PIL images are made into files, and then go the same way."""
    with closing(Originals()) as spool:
        labels = list[str]()
        for chunk in chunks:
            for picture, row in zip(chunk.pictures(), chunk.rows, strict=True):
                Image.fromarray(picture.pixels).save(file := io.BytesIO(), "PNG", compress_level=1)
                spool.add(stream.name_of(row), file.getvalue())
            labels += chunk.labels
            check_count(len(labels))
            yield chunk.done / 2
        files = [
            Sorted(Entry(name, end - start, partial(spool.open, row)), label, TRAIN)
            for row, (name, (start, end), label) in enumerate(
                zip(spool.names, spool.spans, labels, strict=True)
            )
        ]
        return (
            yield from between(0.5, 1, from_files(files, title, wanted, stream.classes * stream.numbered))
        )


def completed(dataset: Dataset, wanted: Wanted, coding: Coding | None, numbered: bool) -> Dataset:
    """From one with only the splits that it came with."""
    given, labels = dataset.splits.unique().tolist(), dataset.examples.labels
    if given == [TRAIN] and not 2 <= len(labels.unique()) <= MAX_CLASSES:  # it can only be scored
        splits = torch.full_like(labels, TEST)
    else:
        splits = hold_out(labels, dataset.splits)
    origin = Origin(given=given, coding=coding, numbered=numbered)
    return replace(dataset, splits=splits, origin=origin, originals=wanted.originals)


def check_count(pictures: int, bytes_each: int = 0) -> None:
    if pictures > MAX_PICTURES:
        raise CnnvizError(f"It has more than the limit of {MAX_PICTURES:,} pictures.")
    if pictures * bytes_each > MAX_STORED_BYTES:
        raise CnnvizError(f"Its pictures come to more than the limit of {MAX_STORED_BYTES // 10**6} MB.")


def check_classes(
    labels: Iterable[str], advice: str = "A network needs two or more to choose between."
) -> None:
    """Those of the training pictures."""
    if len(classes := set(labels)) < 2:
        found = f"only one class, “{fitted(classes.pop())}”" if classes else "no folders of pictures"
        raise CnnvizError(f"It has {found}. {advice}")
    if len(classes) > MAX_CLASSES:
        raise CnnvizError(f"It has {len(classes):,} classes, and the limit is {MAX_CLASSES}.")


def only_held_out(example: str) -> str:
    return (
        f"It has only test or validation pictures, such as {fitted(example)}, and those are "
        "not for training on. Add the train folder. Or, to train on these, rename their folder."
    )


def _read(
    files: Sequence[Sorted], spec: InputSpec, wanted: Wanted
) -> Work[tuple[InputSpec, Tensor, dict[int, str]]]:
    """The preparation with its levels, a row for each file, and why any row is left empty."""
    images = np.zeros((len(files), *spec.shape), np.uint8)
    problems: dict[int, str] = {}
    ranges: dict[int, Range] = {}  # 16-bit photos wait for a second reading, when their range is known
    for row, file in enumerate(files):
        content = b""
        try:
            picture = read_picture(io.BytesIO(content := content_of(file.entry)))
            if spec.preparation == "photo" and picture.deep:
                ranges[row] = Range.of(picture.deep)
            elif spec.preparation == "photo":
                images[row] = photo_bytes(picture, spec)
            # A picture with no ink can still be scored, by a model that takes photos.
            elif wanted.for_training or picture.ink is not None:
                images[row] = as_bytes(picture, spec).numpy()
        except CnnvizError as error:
            problems[row], content = str(error), b""
        if wanted.originals:
            wanted.originals.add(file.entry.path, content)
        yield (row + 1 - len(ranges) / 2) / len(files)

    has_bytes = len(ranges) + len(problems) < len(files)
    spec = replace(spec, levels=shared_levels(list(ranges.values()), has_bytes))
    for done, row in enumerate(ranges, 1):
        images[row] = photo_bytes(open_picture(files[row].entry), spec)
        yield 1 - (len(ranges) - done) / 2 / len(files)
    return spec, torch.from_numpy(images), problems


def _class_names(
    files: Sequence[Sorted], wanted: Wanted, order: Sequence[str], key_of: Callable[[str], str]
) -> dict[str, str]:
    """Each class's name by its key."""
    if not wanted.for_training:
        if not files:
            raise CnnvizError(f"It has no labelled pictures. {ADVICE}")
        check_class_count(len(names := classes_of(files, key_of)))
        return {key_of(name): name for name in order} or names
    found = {file.label for file in files if file.split == TRAIN}
    spellings = [name for name in order if name in found] or sorted(found, key=natural_order)
    names = {key_of(name): fitted(name) for name in spellings}
    if files and not names:
        raise CnnvizError(only_held_out(files[0].entry.path))
    if len(names) < len(spellings):
        twin = next(name for name in spellings if names[key_of(name)] != fitted(name))
        raise CnnvizError(
            f"The folders “{fitted(twin)}” and “{names[key_of(twin)]}” differ only in their capitals. "
            "Join them if they are one class, or rename one if they are two."
        )
    check_classes(spellings, ADVICE)
    return names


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
        if file.split == files[0].split:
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
