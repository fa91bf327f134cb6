"""A data set on disk: safetensors, with versioned JSON in its metadata."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import safetensors.torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open

from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, Summary
from cnnviz.errors import CnnvizError
from cnnviz.storage import files

KEY = "cnnviz-data"


class Metadata(Summary, frozen=True):
    version: Literal[1, 2] = 2  # what 2 adds has defaults that mean what 1 did


def write(path: Path, dataset: Dataset) -> None:
    tensors = {**vars(dataset.examples), "splits": dataset.splits}
    if dataset.recordings is not None:
        tensors["recordings"] = dataset.recordings
    metadata = {KEY: Metadata(**vars(dataset.summary)).model_dump_json()}
    files.write(path, safetensors.torch.save({key: x.contiguous() for key, x in tensors.items()}, metadata))


def read_summary(path: Path) -> Summary:
    with _opened(path) as (_, summary):
        return summary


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
    facts = summary.model_dump(exclude={"version", "shape", "sizes", "recorded"})
    return Dataset(examples=Examples(images, labels), splits=splits, recordings=recordings, **facts)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Summary]]:
    try:
        # Not mapped, so that the file can be changed or deleted while the data is in use.
        with safe_open(path, "pt", backend="pread") as file:
            yield file, Metadata.model_validate_json((file.metadata() or {}).get(KEY, ""))
    except FileNotFoundError as error:
        if path.is_symlink():
            raise CnnvizError(f"The data file {path.name} is a link to a file that has gone.") from error
        raise CnnvizError("That data is no longer there.") from error
    except (OSError, SafetensorError, ValidationError) as error:
        raise CnnvizError(f"The data file {path.name} is damaged, or is from a later cnnviz.") from error
