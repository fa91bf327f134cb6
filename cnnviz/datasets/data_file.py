"""A data set on disk: safetensors, with versioned JSON in its metadata."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import safetensors.torch
import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from torch import Tensor

from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, Origin, Summary
from cnnviz.errors import CnnvizError
from cnnviz.storage import files

KEY = "cnnviz-data"


class Metadata(Summary, frozen=True):
    version: Literal[1, 2, 3] = 3  # what each adds has defaults that mean what the earlier ones did
    origin: Origin | None = None  # with one, the file has each picture's name, and the picture as it came


def write(path: Path, dataset: Dataset) -> None:
    tensors = {**vars(dataset.examples), "splits": dataset.splits}
    if dataset.recordings is not None:
        tensors["recordings"] = dataset.recordings
    if dataset.originals:
        tensors |= dataset.originals.tensors()
    origin = dataset.origin if dataset.originals else None
    metadata = {KEY: Metadata(**vars(dataset.summary), origin=origin).model_dump_json()}
    with files.replacing(path) as partial:  # straight to the disk, since originals may not fit in memory
        try:
            safetensors.torch.save_file(
                {key: x.contiguous() for key, x in tensors.items()}, partial, metadata
            )
        except SafetensorError as error:
            raise CnnvizError(f"Could not save {path.name}. The disk may be full.") from error


def read_summary(path: Path) -> Metadata:
    with _opened(path) as (_, summary):
        return summary


def read_labels(path: Path) -> tuple[Tensor, Tensor]:
    """And splits."""
    with _opened(path) as (file, _):
        return file.get_tensor("labels"), file.get_tensor("splits")


def read_prepared(path: Path, rows: Sequence[int]) -> Tensor:
    """The rest of the file is not read."""
    with _opened(path, "mmap") as (file, _):
        images: Tensor = file.get_tensor("images")[torch.tensor(rows)]
    return images


def read_originals(path: Path, rows: Sequence[int]) -> Iterator[bytes]:
    """One at a time, from a file that has an origin."""
    return _spans(path, "original", torch.tensor(rows))


def read_names(path: Path) -> list[str]:
    return [name.decode(errors="replace") for name in _spans(path, "name", slice(None))]


def _spans(path: Path, kind: str, rows: Tensor | slice) -> Iterator[bytes]:
    with _opened(path, "mmap") as (file, _):
        joined = file.get_tensor(f"{kind}s").numpy()
        for start, end in file.get_tensor(f"{kind}_spans")[rows].tolist():
            yield joined[start:end].tobytes()


def read_counts(path: Path) -> list[int]:
    """How many training examples each class has."""
    with _opened(path) as (file, summary):
        labels = file.get_tensor("labels")[file.get_tensor("splits") == TRAIN]
    return list(labels.bincount(minlength=len(summary.classes)).tolist())


def salvage_title(path: Path) -> str | None:
    """A file that was cut short usually still has its header, which safetensors then refuses to read."""
    try:
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            header = json.loads(file.read(min(length, 10**6)))
        return Metadata.model_validate_json(header["__metadata__"][KEY]).title
    except (OSError, ValueError, LookupError, TypeError):
        return None


def read(path: Path) -> Dataset:
    with _opened(path) as (file, summary):
        images, labels, splits = (file.get_tensor(key) for key in ("images", "labels", "splits"))
        recordings = file.get_tensor("recordings") if "recordings" in file.keys() else None  # noqa: SIM118
    facts = summary.model_dump(exclude={"version", "shape", "sizes", "recorded", "origin"})
    return Dataset(examples=Examples(images, labels), splits=splits, recordings=recordings, **facts)


@contextmanager
def _opened(path: Path, backend: str = "pread") -> Iterator[tuple[Any, Metadata]]:
    try:
        # As a rule not mapped, so that the file can be changed or deleted while the data is in use.
        with safe_open(path, "pt", backend=backend) as file:
            yield file, Metadata.model_validate_json((file.metadata() or {}).get(KEY, ""))
    except FileNotFoundError as error:
        if path.is_symlink():
            raise CnnvizError(f"The data file {path.name} is a link to a file that has gone.") from error
        raise CnnvizError("That data is no longer there.") from error
    except (OSError, SafetensorError, ValidationError) as error:
        raise CnnvizError(f"The data file {path.name} is damaged, or is from a later cnnviz.") from error
