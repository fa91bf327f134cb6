"""Data for the Build and Train pages: downloads, uploads, and examples collected one at a time."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, BinaryIO, Literal

import torch
from pydantic import Field, NonNegativeInt
from starlette.responses import Response

from cnnviz.datasets import archives, library, own, public
from cnnviz.datasets.dataset import Dataset
from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import thumbnail
from cnnviz.network.input_spec import Preparation
from cnnviz.server import jobs, scenes
from cnnviz.server.handlers import Handler, taking, uploading
from cnnviz.server.messages import Input, Message, Name
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work

SKIPPED_LISTED = 1000
SHOWN_A_CLASS = 12

Title = Annotated[str, Field(min_length=1, max_length=100)]
Classes = Annotated[list[Annotated[str, Field(max_length=100)]], Field(max_length=200)]


class Data(Message):
    data: Name


class Upload(Message):
    title: Annotated[str, Field(max_length=1000)]
    form: Literal["zip", "folder"]
    preparation: Preparation | None = None


class Collection(Message):
    title: Title
    classes: Classes
    preparation: Preparation


class Renaming(Data):
    classes: Classes


class Example(Data, Input):
    label: NonNegativeInt


class Removal(Data):
    what: Literal["example", "class"]
    index: NonNegativeInt
    of: NonNegativeInt  # how many examples the page knew of, so that the index means what it did there


def listing(asked: Message, workspace: Workspace) -> list[dict[str, Any]]:
    def megabytes(key: str) -> float | None:
        source = public.SOURCES.get(key)
        return None if source is None or source.is_here else round(source.size / 10**6)

    return [
        {"key": key, "download": megabytes(key), **x.model_dump()}
        for key, x in library.summaries(workspace).items()
    ]


def download(asked: Data, workspace: Workspace) -> Response:
    if (name := asked.data) not in public.SOURCES:
        raise CnnvizError(f"There is no data named “{name}” to download.")

    return jobs.download(name, public.SOURCES[name].size, public.download(name), workspace)


def upload(asked: Upload, file: BinaryIO, workspace: Workspace) -> Response:
    def work() -> Work[dict[str, Any]]:
        with file:
            entries = archives.in_zip(file) if asked.form == "zip" else archives.in_upload(file)
            dataset, skipped = yield from own.from_entries(entries, asked.title, asked.preparation)
        return {
            "key": library.keep(dataset, workspace),
            "skipped": skipped[:SKIPPED_LISTED],
            "count": len(skipped),
        }

    return jobs.stream(work(), workspace)


def _shown(dataset: Dataset, every: bool) -> dict[str, Any]:
    """For each class, its count and its newest examples."""
    images, labels = dataset.examples.images, dataset.examples.labels
    rows = [(labels == label).nonzero().flatten() for label in torch.arange(len(dataset.classes))]
    count = max(2, 120 // len(rows)) if every else SHOWN_A_CLASS if len(rows) <= 20 else 3
    return {
        "total": len(labels),
        "classes": [
            {
                "name": name,
                "count": len(own_rows),
                "examples": [
                    (row, thumbnail(images[row], dataset.preparation))
                    for row in own_rows.flip(0)[:count].tolist()
                ],
            }
            for name, own_rows in zip(dataset.classes, rows, strict=True)
        ],
    }


def examples(asked: Data, workspace: Workspace) -> dict[str, Any]:
    return _shown(library.load(asked.data, workspace), every=asked.data.startswith("collected-"))


def collect(asked: Collection, workspace: Workspace) -> dict[str, str]:
    return {"key": library.start_collection(asked.title, asked.classes, asked.preparation, workspace)}


def _edit(asked: Data, workspace: Workspace, change: Callable[[Dataset], Dataset]) -> dict[str, Any]:
    return _shown(library.edit(asked.data, workspace, change), every=True)


def name_classes(asked: Renaming, workspace: Workspace) -> dict[str, Any]:
    return _edit(asked, workspace, partial(library.with_classes, names=asked.classes))


def add(asked: Example, workspace: Workspace) -> dict[str, Any]:
    source = scenes.source_of(asked, workspace)
    return _edit(asked, workspace, partial(library.with_example, source=source, label=asked.label))


def remove(asked: Removal, workspace: Workspace) -> dict[str, Any]:
    def change(dataset: Dataset) -> Dataset:
        if len(dataset.examples) != asked.of:
            raise CnnvizError("These examples have changed meanwhile. Please look again.")
        return (library.without_example if asked.what == "example" else library.without_class)(
            dataset, asked.index
        )

    return _edit(asked, workspace, change)


def delete(asked: Data, workspace: Workspace) -> None:
    library.path_of(asked.data, workspace).unlink(missing_ok=True)


HANDLERS: dict[str, Handler] = {
    "data": taking(Message, listing),
    "download-data": taking(Data, download),
    "upload-data": uploading(Upload, upload, archives.MAX_ARCHIVE_BYTES),
    "examples": taking(Data, examples),
    "collect": taking(Collection, collect),
    "name-classes": taking(Renaming, name_classes),
    "add-example": taking(Example, add),
    "remove-from-data": taking(Removal, remove),
    "delete-data": taking(Data, delete),
}
