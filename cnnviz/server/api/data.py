"""Data for the Build and Train pages: downloads, uploads, and examples collected one at a time."""

from collections.abc import Callable
from typing import Annotated, Any, BinaryIO, Literal

import torch
from pydantic import Field, NonNegativeInt

from cnnviz.datasets import archives, corrections, library, own, public, titles
from cnnviz.datasets.dataset import SPLITS, Dataset, Summary
from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import thumbnail
from cnnviz.network.input_spec import Preparation
from cnnviz.server import jobs, scenes
from cnnviz.server.handlers import Handler, json_handler, uploading
from cnnviz.server.messages import Input, Message, Name
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work

SKIPPED_LISTED = 1000
SHOWN_A_CLASS = 12

Title = Annotated[str, Field(min_length=1, max_length=titles.MAX_LENGTH)]
ClassName = Annotated[str, Field(max_length=100)]
Classes = Annotated[list[ClassName], Field(max_length=own.MAX_CLASSES)]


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


class OneClass(Data):
    name: ClassName  # not its number, which another tab may have changed


class Renaming(OneClass):
    to: ClassName


class ClassRemoval(OneClass):
    count: NonNegativeInt  # of the examples that the user agreed to lose


class Example(OneClass, Input):
    pass


class ExampleRemoval(OneClass):
    fingerprint: int


class Corrections(Message):
    classes: Classes
    trained_on: Name  # the title of the run's data


class Correction(Corrections, Input):
    label: NonNegativeInt


def listing(asked: Message, workspace: Workspace) -> list[dict[str, Any]]:
    def facts(key: str, entry: Summary | library.Damaged) -> dict[str, Any]:
        if isinstance(entry, library.Damaged):
            return {"classes": [], "sizes": [0, 0, 0], **entry._asdict()}
        source = public.SOURCES.get(key)
        if source is None or source.is_here:
            return entry.model_dump()
        problem = "Its downloaded copy is damaged." if source.is_damaged else None
        return {"download": round(source.size / 10**6), "problem": problem, **entry.model_dump()}

    return [
        {"key": key, "download": None, "problem": None, **facts(key, entry)}
        for key, entry in library.catalogue(workspace).items()
    ]


def download(asked: Data, workspace: Workspace) -> jobs.Stream[None]:
    if (name := asked.data) not in public.SOURCES:
        raise CnnvizError(f"There is no data named “{name}” to download.")

    return jobs.download(name, public.SOURCES[name].size, public.download(name), workspace)


def upload(asked: Upload, file: BinaryIO, workspace: Workspace) -> jobs.Stream[dict[str, Any]]:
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
    count = max(2, 120 // max(1, len(labels.unique()))) if every else SHOWN_A_CLASS if len(rows) <= 20 else 3
    return {
        "total": len(labels),
        "corrections": corrections.is_titled(dataset.title),
        "classes": [
            {
                "name": name,
                "count": len(own_rows),
                "examples": [
                    (
                        library.fingerprint(images[row]),
                        thumbnail(images[row], dataset.preparation),
                        SPLITS[dataset.splits[row]],
                    )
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


def add_class(asked: OneClass, workspace: Workspace) -> dict[str, Any]:
    return _edit(asked, workspace, lambda data: library.with_classes(data, [*data.classes, asked.name]))


def rename_class(asked: Renaming, workspace: Workspace) -> dict[str, Any]:
    def change(dataset: Dataset) -> Dataset:
        names = list(dataset.classes)
        names[library.label_of(dataset, asked.name)] = asked.to
        return library.with_classes(dataset, names)

    return _edit(asked, workspace, change)


def remove_class(asked: ClassRemoval, workspace: Workspace) -> dict[str, Any]:
    def change(dataset: Dataset) -> Dataset:
        label = library.label_of(dataset, asked.name)
        if (dataset.examples.labels == label).sum() > asked.count:
            raise CnnvizError(f"“{asked.name}” has gained examples meanwhile. Please look again.")
        return library.without_class(dataset, label)

    return _edit(asked, workspace, change)


def add_example(asked: Example, workspace: Workspace) -> dict[str, Any]:
    source = scenes.source_of(asked, workspace)
    return _edit(asked, workspace, lambda x: library.with_example(x, source, library.label_of(x, asked.name)))


def remove_example(asked: ExampleRemoval, workspace: Workspace) -> dict[str, Any]:
    def change(dataset: Dataset) -> Dataset:
        rows = (dataset.examples.labels == library.label_of(dataset, asked.name)).nonzero().flatten()
        for row in reversed(rows.tolist()):
            if library.fingerprint(dataset.examples.images[row]) == asked.fingerprint:
                return library.without_example(dataset, row)
        raise CnnvizError("That example has already been deleted.")

    return _edit(asked, workspace, change)


def _with_key(key: str, workspace: Workspace) -> dict[str, Any]:
    return {"key": key, **_shown(library.load(key, workspace), every=True)}


def kept_corrections(asked: Corrections, workspace: Workspace) -> dict[str, Any] | None:
    key = corrections.find(asked.classes, asked.trained_on, workspace)
    return _with_key(key, workspace) if key else None


def correct(asked: Correction, workspace: Workspace) -> dict[str, Any]:
    source = scenes.source_of(asked, workspace)
    return _with_key(
        corrections.add(source, asked.label, asked.classes, asked.trained_on, workspace), workspace
    )


def delete(asked: Data, workspace: Workspace) -> None:
    library.delete(asked.data, workspace)


HANDLERS: dict[str, Handler] = {
    "data": json_handler(Message, listing),
    "download-data": json_handler(Data, download),
    "upload-data": uploading(Upload, upload, archives.MAX_ARCHIVE_BYTES),
    "examples": json_handler(Data, examples),
    "collect": json_handler(Collection, collect),
    "add-class": json_handler(OneClass, add_class),
    "rename-class": json_handler(Renaming, rename_class),
    "remove-class": json_handler(ClassRemoval, remove_class),
    "add-example": json_handler(Example, add_example),
    "remove-example": json_handler(ExampleRemoval, remove_example),
    "corrections": json_handler(Corrections, kept_corrections),
    "correct": json_handler(Correction, correct),
    "delete-data": json_handler(Data, delete),
}
