"""Pictures that come as files. Each is prepared just as one that is uploaded to Explore."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from cnnviz.datasets.archives import Entry
from cnnviz.datasets.labelled import Batch, Labelled, Part
from cnnviz.datasets.layout import Skipped, Sorted, class_key, natural_order
from cnnviz.datasets.titles import distinct, fitted
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture, read_picture
from cnnviz.inputs.files import check_file_size
from cnnviz.inputs.preparation import pixels_of
from cnnviz.network import InputSpec

NO_INK = "No ink was found in it."
BATCH_PIXELS = 8_000_000  # a batch of large photos ends early, since on a server others wait for their turn


def open_picture(entry: Entry) -> Picture:
    return read_picture(io.BytesIO(content_of(entry)))


def content_of(entry: Entry) -> bytes:
    check_file_size(entry.size)
    try:
        return entry.read()
    except OSError as error:
        raise CnnvizError(f"The file cannot be read: {error.strerror}.") from error


def pixels_for(picture: Picture, spec: InputSpec) -> Tensor:
    if (pixels := pixels_of(picture, spec)) is None:
        raise CnnvizError(NO_INK)
    return pixels


class Pending(NamedTuple):
    """A picture that is still to be opened."""

    open: Callable[[], Picture]
    label: int
    row: int
    done: float


def picture_batches(
    data: Labelled, pictures: Iterable[Pending], spec: InputSpec, size: int
) -> Iterator[Batch]:
    """Any that cannot be read or prepared are added to those that `data` has skipped."""

    def joined() -> Batch:
        pixels, labels, rows = zip(*waiting, strict=True)
        return Batch(spec.from_pixels(torch.stack(pixels)), torch.tensor(labels), torch.tensor(rows), done)

    spec.check_known()
    may_crop = spec.as_is and spec.preparation == "photo" and spec.crop == 1 and not spec.stretched
    waiting: list[tuple[Tensor, int, int]] = []
    read, done = 0, 0.0
    for opener, label, row, done in pictures:  # noqa: B007
        try:
            picture = opener()
            read += picture.pixels.size // 3
            data.was_cropped |= may_crop and _is_of_another_shape(picture, spec)
            waiting.append((pixels_for(picture, spec), label, row))
        except CnnvizError as error:
            data.skipped.append(Skipped(data.name_of(row), str(error)))
        if waiting and (len(waiting) == size or read > BATCH_PIXELS):
            yield joined()
            waiting, read = [], 0
    if waiting:
        yield joined()


def _is_of_another_shape(picture: Picture, spec: InputSpec) -> bool:
    (height, width, _), (_, rows, columns) = picture.pixels.shape, spec.picture_shape
    return not 0.95 < (width / height) / (columns / rows) < 1.05


def classes_of(files: Iterable[Sorted], key_of: Callable[[str], str]) -> dict[str, str]:
    """Each class's name by its key, in their natural order."""
    spellings: dict[str, str] = {}
    for label in dict.fromkeys(file.label for file in files):
        spellings.setdefault(key_of(label), label)
    keys = sorted(spellings, key=lambda key: natural_order(spellings[key]))
    return dict(zip(keys, distinct(fitted(spellings[key]) for key in keys), strict=True))


class LabelledFiles(Labelled):
    def __init__(self, title: str, files: Sequence[Sorted], part: Part, skipped: Sequence[Skipped]) -> None:
        self.title, self.files, self.part = title, files, part
        self.left_out, self.skipped = skipped, list(skipped)
        self.key_of = class_key(files)
        names = classes_of(files, self.key_of)
        self.classes, self.places = tuple(names.values()), {key: place for place, key in enumerate(names)}

    def batches(self, spec: InputSpec, size: int) -> Iterator[Batch]:
        self.skipped = list(self.left_out)
        pictures = (
            Pending(
                partial(open_picture, entry),
                self.places[self.key_of(label)],
                row,
                (row + 1) / len(self.files),
            )
            for row, (entry, label, _) in enumerate(self.files)
        )
        return picture_batches(self, pictures, spec, size)

    def name_of(self, row: int) -> str:
        return self.files[row].entry.path
