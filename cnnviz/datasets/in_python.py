"""Data as a Python program has it: a Dataset, a DataLoader, or (images, labels). It is never changed."""

import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, Subset, TensorDataset

from cnnviz.datasets.arrays import Arranger, label_names
from cnnviz.datasets.items import Group, as_chunks, grouped, picture_and_label
from cnnviz.datasets.layout import natural_order
from cnnviz.datasets.randomness import with_own_randomness
from cnnviz.datasets.streams import Chunk, Stream, rows_a_chunk
from cnnviz.datasets.titles import distinct, fitted
from cnnviz.errors import CnnvizError

FORMS = "a Dataset, a DataLoader, (images, labels), a path, or a data set's name"
SPREAD = 16


def is_labelled(source: object) -> bool:
    """As against a plain batch of pictures."""
    if isinstance(source, tuple | list) and len(source) == 2 and not isinstance(source[1], Image.Image):
        images, labels = (getattr(each, "shape", None) for each in source)
        return labels is None or (len(labels) <= 2 and labels != images)
    return isinstance(source, Dataset | DataLoader)


def title_of(source: object) -> str:
    while isinstance(source, DataLoader | Subset):
        source = source.dataset
    is_plain = isinstance(source, tuple | list | Mapping | Iterator | TensorDataset)
    return "Your pictures" if is_plain else fitted(type(source).__name__)


def stream_of(source: Any, most: int | None = None) -> Stream:
    """With `most`, that many from all through it, or the first ones if it can only be read in order."""
    if isinstance(source, Mapping):
        return _of_pair(*picture_and_label(source), most)
    if type(source) is TensorDataset and not hasattr(source, "classes"):
        return _of_pair(*picture_and_label(source.tensors), most)
    if isinstance(source, tuple | list) and len(source) == 2 and not all(map(_is_example, source)):
        return _of_pair(source[0], source[1], most)
    if isinstance(source, DataLoader):
        return _of_loader(source, most)
    if hasattr(source, "iloc"):  # pandas
        raise CnnvizError('Give a table as (table.drop(columns="label"), table["label"]), or give its file.')
    if isinstance(source, Tensor | np.ndarray):
        raise CnnvizError("Those pictures have no labels. Give (images, labels).")
    if _has_rows(source):
        return _of_rows(source, range(len(source)), lambda rows: grouped((source[x], x) for x in rows), most)
    if isinstance(source, Iterable):
        return _of_groups(source, lambda: grouped((item, None) for item in source), _length(source), most)
    raise CnnvizError(f"The data must be {FORMS}, and this is a {type(source).__name__}.")


def _some(rows: Sequence[int], most: int | None) -> Sequence[int]:
    """Always the same ones. Even steps could miss classes that take turns."""
    return rows if most is None or most >= len(rows) else sorted(random.Random(0).sample(rows, most))


def _is_example(item: object) -> bool:
    """A list of two examples is not (images, labels)."""
    is_pair = isinstance(item, tuple) and len(item) == 2 and np.shape(item[0]) != np.shape(item[1])
    return is_pair or isinstance(item, Mapping)


def _has_rows(source: object) -> bool:
    return (
        hasattr(source, "__getitem__")
        and isinstance(source, Sized)
        and not isinstance(source, IterableDataset)
    )


def _length(source: Any) -> int | None:
    try:
        return len(source)
    except TypeError:
        return None


def _of_pair(images: Any, labels: Any, most: int | None) -> Stream:
    images, labels = (x.to_numpy() if hasattr(x, "to_numpy") else x for x in (images, labels))  # pandas
    names = label_names(labels)
    if _length(images) != len(names):
        raise CnnvizError(f"There are {_length(images) or 0:,} pictures, but {len(names):,} labels.")
    classes = tuple(sorted(set(names), key=natural_order))
    if not isinstance(images, Tensor | np.ndarray) or images.dtype == object:
        listed = _of_rows(
            None, range(len(names)), lambda rows: grouped(((images[x], names[x]), x) for x in rows), most
        )
        return replace(listed, classes=classes)

    def chunks() -> Iterator[Chunk]:
        step = rows_a_chunk(int(np.prod(images.shape[1:])))
        for start in range(0, len(rows), step):
            own = rows[start : start + step]
            some = images[own.start : own.stop] if isinstance(own, range) else images[list(own)]
            yield Chunk(arrange(some), [names[row] for row in own], own, (start + len(own)) / len(rows))

    def spread() -> list[Tensor]:
        """With the pictures that hold the lowest and the highest value, so that none can contradict them."""
        axes = tuple(range(1, images.ndim))
        if isinstance(images, Tensor):
            ends = [int(images.amin(axes).argmin()), int(images.amax(axes).argmax())]
        else:
            ends = [int(images.min(axes).argmin()), int(images.max(axes).argmax())]
        return [arrange(images[[*ends, *_some(rows, SPREAD)]])]

    arrange, rows = Arranger(), _some(range(len(names)), most)
    return Stream(chunks, classes=classes, spread=spread, count=len(names))


def _of_loader(loader: "DataLoader[Any]", most: int | None) -> Stream:
    """Each picture that it can give, once and in the data set's order, so that a row is an index there."""
    dataset, size = loader.dataset, loader.batch_size or 64
    if loader.batch_sampler is None:  # it gives the data set's own items
        return stream_of(dataset, most)
    if isinstance(dataset, IterableDataset):
        return _of_groups(
            dataset, lambda: (Group(*picture_and_label(x), None) for x in loader), _length(dataset), most
        )

    def groups(rows: Sequence[int]) -> Iterator[Group]:
        batches = [rows[start : start + size] for start in range(0, len(rows), size)]
        workers = loader.num_workers if len(batches) > 1 else 0
        ordered = DataLoader(
            dataset,
            batch_sampler=batches,  # type: ignore[arg-type]
            collate_fn=loader.collate_fn,
            num_workers=workers,
            worker_init_fn=loader.worker_init_fn,
            multiprocessing_context=loader.multiprocessing_context if workers else None,
        )
        return (Group(*picture_and_label(batch), own) for batch, own in zip(ordered, batches, strict=True))

    return _of_rows(dataset, _rows_of(loader), groups, most)


def _rows_of(loader: "DataLoader[Any]") -> Sequence[int]:
    sampler: Any = loader.sampler if loader.batch_size else loader.batch_sampler
    generator = getattr(sampler, "generator", None)
    state = generator.get_state() if generator else None
    drawn = next(with_own_randomness(map(list, [sampler])))
    if generator:
        generator.set_state(state)
    return sorted(set(map(int, drawn if loader.batch_size else (row for batch in drawn for row in batch))))


def _of_rows(
    dataset: object, rows: Sequence[int], groups: Callable[[Sequence[int]], Iterator[Group]], most: int | None
) -> Stream:
    def spread() -> list[Tensor]:
        some = as_chunks(groups([*_some(rows, SPREAD), rows[-1]]), None, (), arrange)
        return [chunk.images for chunk in with_own_randomness(some)]

    arrange, taken = Arranger(), _some(rows, most)
    stream = _of_groups(dataset, lambda: groups(taken), len(taken), None, arrange)
    return replace(stream, spread=spread, count=len(rows))


def _of_groups(
    dataset: object,
    groups: Callable[[], Iterator[Group]],
    length: int | None,
    most: int | None,
    arrange: Arranger | None = None,
) -> Stream:
    def chunks() -> Iterator[Chunk]:
        left, expected = most or sys.maxsize, min(filter(None, (length, most)), default=None)
        for chunk in as_chunks(groups(), expected, classes, arrange or Arranger()):
            yield chunk._replace(
                images=chunk.images[:left], labels=chunk.labels[:left], rows=chunk.rows[:left]
            )
            if (left := left - len(chunk.rows)) <= 0:
                return

    classes, paths = _classes_of(dataset), _paths_of(dataset)
    stream = Stream(
        lambda: with_own_randomness(chunks()), classes=classes, numbered=bool(classes), count=length
    )
    return replace(stream, name_of=paths.__getitem__) if paths else stream


def _classes_of(dataset: object) -> tuple[str, ...]:
    """As torchvision's data sets name them. A target_transform may have numbered them anew."""
    while not hasattr(dataset, "classes") and (inner := _inside(dataset)) is not None:
        dataset = inner
    names = getattr(dataset, "classes", None)
    if not isinstance(names, list | tuple | np.ndarray) or getattr(dataset, "target_transform", None):
        return ()
    return tuple(distinct(fitted(str(name)) for name in names))


def _inside(dataset: object) -> object:
    if isinstance(dataset, Subset):
        return dataset.dataset
    if isinstance(dataset, ConcatDataset) and len(set(map(_classes_of, dataset.datasets))) == 1:
        return dataset.datasets[0]
    return None


def _paths_of(dataset: object) -> list[str]:
    """An ImageFolder's, by row."""
    if isinstance(dataset, Subset):
        return [paths[row] for row in dataset.indices] if (paths := _paths_of(dataset.dataset)) else []
    samples, root = getattr(dataset, "samples", ()), getattr(dataset, "root", None)
    if not (isinstance(samples, list) and root and len(samples) == _length(dataset)):
        return []
    if not all(isinstance(each, tuple) and isinstance(each[0], str) for each in samples):
        return []
    return [each[0].removeprefix(str(root)).replace("\\", "/").lstrip("/") for each in samples]
