"""From the items that a Dataset gives, one by one or in batches, to chunks of pictures of one size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from cnnviz.datasets.arrays import Arranger, as_tensor, label_names
from cnnviz.datasets.streams import CHUNK_VALUES, MOST_ROWS, Chunk
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture

IMAGE_KEYS = ("pixel_values", "image", "img", "images", "x", "input", "inputs", "data")
LABEL_KEYS = ("label", "labels", "target", "targets", "y", "class", "fine_label")
PREPARED_SIDE = 64  # PIL images of one size up to this are a data set's own, as MNIST's and CIFAR's are


class Group(NamedTuple):
    images: Any  # a batch, or a list of pictures
    labels: Any
    rows: Sequence[int] | None  # None counts them as they come


def picture_and_label(item: object) -> tuple[Any, Any]:
    if isinstance(item, Mapping):
        keys = {str(key).lower(): key for key in item}
        found = [next((keys[x] for x in names if x in keys), None) for names in (IMAGE_KEYS, LABEL_KEYS)]
        if None in found:
            raise CnnvizError(f"Its items have the keys {', '.join(keys)}. Name two of them image and label.")
        return item[found[0]], item[found[1]]
    if not isinstance(item, tuple | list) or len(item) < 2:
        raise CnnvizError(f"Each of its items must be (image, label), and one is a {type(item).__name__}.")
    return item[0], item[1]


def grouped(items: Iterable[tuple[object, int | None]]) -> Iterator[Group]:
    """Of items with their rows."""

    def joined() -> Group:
        images, labels, rows = map(list, zip(*waiting, strict=True))
        return Group(images, labels, None if rows[0] is None else rows)

    waiting: list[tuple[Any, Any, int | None]] = []
    values = 0
    for item, row in items:
        image, label = picture_and_label(item)
        if not isinstance(image, Image.Image | Tensor):
            image = as_tensor(np.array(image) if isinstance(image, np.ndarray) else image)
        if isinstance(image, Tensor) and image.ndim == 4:  # it makes its own batches
            yield Group(image, label, None)
            continue
        waiting.append((image, label, row))
        values += image.numel() if isinstance(image, Tensor) else image.width * image.height
        if values >= CHUNK_VALUES or len(waiting) == MOST_ROWS:
            yield joined()
            waiting, values = [], 0
    if waiting:
        yield joined()


def as_chunks(
    groups: Iterable[Group], length: int | None, classes: Sequence[str], arrange: Arranger
) -> Iterator[Chunk]:
    """Where there are `classes`, a label that is a number is a place among them."""
    count, are_files = 0, None
    for images, labels, rows in groups:
        names = label_names(labels, classes)
        if len(images) != len(names) or len(names) != len(rows or names):
            raise CnnvizError("Its batches do not have one picture and one label for each item.")
        rows = rows or range(count, count + len(names))
        are_files = _are_like_files(images) if are_files is None else are_files
        start = 0
        for same in _of_one_size(images):
            end, count = start + len(same), count + len(same)
            done = min(1, count / length) if length else 0
            yield Chunk(arrange(same), names[start:end], rows[start:end], done, are_files)
            start = end


def _are_like_files(images: Any) -> bool:
    if not isinstance(images[0], Image.Image):
        return False
    return len({image.size for image in images}) > 1 or max(images[0].size) > PREPARED_SIDE


def _of_one_size(images: Any) -> Iterator[Any]:
    if not isinstance(images, list | tuple):
        yield images
        return
    for _, same in groupby(map(_values_of, images), lambda x: (x.shape, x.dtype)):
        yield torch.stack(list(same))


def _values_of(image: Any) -> Tensor:
    if isinstance(image, Image.Image):
        if image.mode in ("L", "1"):
            return torch.from_numpy(np.array(image.convert("L")))
        return torch.tensor(Picture.from_image(image).pixels).permute(2, 0, 1)
    return image if isinstance(image, Tensor) else as_tensor(image)
