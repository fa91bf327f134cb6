"""The data sets in a workspace: uploaded ones, and those collected an example at a time in the page."""

import re
import secrets
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch

from cnnviz.datasets import data_file, public, titles
from cnnviz.datasets.dataset import Dataset, Examples, Summary, next_split
from cnnviz.datasets.own import DRAWINGS, MAX_CLASSES, as_bytes, is_elongated
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, Picture
from cnnviz.network import InputSpec
from cnnviz.network.input_spec import Preparation
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace

PHOTOS = InputSpec((3, 128, 128), "photo", stretched=True)
MAX_SETS = 100
MAX_COLLECTED = 2000
DAMAGED = " (damaged)"  # ends the title of a file that cannot be read

_ID = re.compile(r"(uploaded|collected)-[0-9a-f]{12}")
_editing = threading.Lock()


class Damaged(NamedTuple):
    title: str
    problem: str


def path_of(key: str, workspace: Workspace) -> Path:
    if not _ID.fullmatch(key):
        raise CnnvizError(f"There is no data named “{key}”.")
    return workspace.data / f"{key}.safetensors"


def catalogue(workspace: Workspace) -> dict[str, Summary | Damaged]:
    """The public data and then the workspace's, oldest first. No two have one title."""
    found: dict[str, Summary | Damaged] = {name: source.summary for name, source in public.SOURCES.items()}
    changed = {}
    for path in sorted(workspace.data.glob("*.safetensors")):  # by key, so that an edit moves no title
        if _ID.fullmatch(path.stem):
            with suppress(FileNotFoundError):  # deleted meanwhile
                changed[path.stem] = path.lstat().st_mtime
                found[path.stem] = _entry(path)
    for (key, entry), title in zip(
        found.items(), titles.distinct(x.title for x in found.values()), strict=True
    ):
        found[key] = (
            entry._replace(title=title)
            if isinstance(entry, Damaged)
            else entry.model_copy(update={"title": title})
        )
    return dict(sorted(found.items(), key=lambda item: changed.get(item[0], 0)))


def _entry(path: Path) -> Summary | Damaged:
    try:
        return data_file.read_summary(path)
    except CnnvizError as error:
        return Damaged(f"{data_file.salvage_title(path) or path.stem}{DAMAGED}", str(error))


def summaries(workspace: Workspace) -> dict[str, Summary]:
    return {key: entry for key, entry in catalogue(workspace).items() if isinstance(entry, Summary)}


def summary(key: str, workspace: Workspace) -> Summary:
    if key in public.SOURCES:
        return public.SOURCES[key].summary
    # If it is not listed, reading its file says why.
    return summaries(workspace).get(key) or data_file.read_summary(path_of(key, workspace))


def load(key: str, workspace: Workspace) -> Dataset:
    return public.load(key) if key in public.SOURCES else data_file.read(path_of(key, workspace))


def keep(dataset: Dataset, workspace: Workspace, origin: str = "uploaded") -> str:
    workspace.check_room(dataset.examples.images.numel())
    if len(list(workspace.data.glob("*.safetensors"))) >= MAX_SETS:
        raise CnnvizError(f"You have {MAX_SETS} data sets, which is the limit. Delete one first.")
    key = f"{origin}-{secrets.token_hex(6)}"
    title = titles.unused(dataset.title, [entry.title for entry in catalogue(workspace).values()])
    data_file.write(path_of(key, workspace), replace(dataset, title=title))
    return key


def delete(key: str, workspace: Workspace) -> None:
    """Public data is everyone's, so only a damaged copy of it can be deleted."""
    source = public.SOURCES.get(key)
    if source is None:
        with _editing:  # or an edit under way would bring it back
            files.remove(path_of(key, workspace))
    elif source.is_damaged:
        files.remove(source.path)


def empty_collection(title: str, classes: Sequence[str], preparation: Preparation) -> Dataset:
    spec, none = DRAWINGS if preparation == "handwriting" else PHOTOS, torch.empty(0, dtype=torch.long)
    examples = Examples(torch.empty(0, *spec.shape, dtype=torch.uint8), none)
    return Dataset(title, tuple(classes), preparation, examples, none, stretched=spec.stretched)


def start_collection(
    title: str, classes: Sequence[str], preparation: Preparation, workspace: Workspace
) -> str:
    return keep(with_classes(empty_collection(title, (), preparation), classes), workspace, "collected")


def edit(key: str, workspace: Workspace, change: Callable[[Dataset], Dataset]) -> Dataset:
    if not key.startswith("collected-"):
        raise CnnvizError("Only data that was collected in the page can be changed.")
    with _editing:
        before = load(key, workspace)
        after = change(before)
        if len(after.examples) > len(before.examples):
            workspace.check_room()
        data_file.write(path_of(key, workspace), after)
    return after


def label_of(dataset: Dataset, name: str) -> int:
    if name not in dataset.classes:
        raise CnnvizError(f"The class “{name}” has been renamed or deleted.")
    return dataset.classes.index(name)


def fingerprint(image: torch.Tensor) -> int:
    """Names an example, whose row changes when an earlier one is deleted."""
    return zlib.crc32(image.numpy().tobytes())


def with_classes(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """Rename the classes, and add any further ones."""
    classes = tuple(" ".join(name.split()) for name in names)
    if not max(2, len(dataset.classes)) <= len(classes) <= MAX_CLASSES:
        raise CnnvizError(f"Name from 2 to {MAX_CLASSES} classes.")
    if not all(classes) or len(set(classes)) < len(classes):
        raise CnnvizError("Each class needs a name of its own.")
    return replace(dataset, classes=classes)


def without_class(dataset: Dataset, label: int) -> Dataset:
    if len(dataset.classes) <= 2:
        raise CnnvizError("A network needs two classes or more to choose between.")
    dataset = _only(dataset, dataset.examples.labels != label)
    rest = dataset.examples
    return replace(
        dataset,
        classes=dataset.classes[:label] + dataset.classes[label + 1 :],
        examples=Examples(rest.images, rest.labels - (rest.labels > label).long()),
    )


def with_example(dataset: Dataset, source: Drawing | Picture, label: int) -> Dataset:
    if label >= len(dataset.classes):
        raise CnnvizError("There is no such class.")
    if len(dataset.examples) >= MAX_COLLECTED:
        raise CnnvizError(f"The page collects up to {MAX_COLLECTED:,} examples. For more, upload a folder.")
    image = as_bytes(source, dataset.summary.spec)
    examples = Examples.join([dataset.examples, Examples(image[None], torch.tensor([label]))])
    # Its split is chosen now and for good, so what was once tested on is never trained on.
    split = next_split(dataset.splits[dataset.examples.labels == label])
    splits = torch.cat([dataset.splits, torch.tensor([split])])
    elongated = dataset.stretched and isinstance(source, Picture) and is_elongated(source)
    return replace(dataset, examples=examples, splits=splits, elongated=dataset.elongated or elongated)


def without_example(dataset: Dataset, index: int) -> Dataset:
    return _only(dataset, torch.arange(len(dataset.examples)) != index)


def _only(dataset: Dataset, rows: torch.Tensor) -> Dataset:
    return replace(dataset, examples=dataset.examples[rows], splits=dataset.splits[rows])
