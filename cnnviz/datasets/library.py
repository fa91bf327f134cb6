"""The data sets in a workspace: uploaded ones, and those collected an example at a time in the page."""

import re
import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import torch

from cnnviz.datasets import data_file, public
from cnnviz.datasets.dataset import Dataset, Examples, Summary, hold_out
from cnnviz.datasets.own import DRAWINGS, as_bytes, is_elongated
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, Picture
from cnnviz.network import InputSpec
from cnnviz.network.input_spec import Preparation
from cnnviz.storage.workspace import Workspace

PHOTOS = InputSpec((3, 128, 128), "photo", stretched=True)
MAX_SETS = 100
MAX_COLLECTED = 2000
MAX_COLLECTED_CLASSES = 40

_ID = re.compile(r"(uploaded|collected)-[0-9a-f]{12}")
_editing = threading.Lock()


def path_of(key: str, workspace: Workspace) -> Path:
    if not _ID.fullmatch(key):
        raise CnnvizError(f"There is no data named “{key}”.")
    return workspace.data / f"{key}.safetensors"


def summaries(workspace: Workspace) -> dict[str, Summary]:
    found = {name: source.summary for name, source in public.SOURCES.items()}
    for path in sorted(workspace.data.glob("[!.]*.safetensors"), key=lambda path: path.stat().st_mtime):
        with suppress(CnnvizError):
            found[path.stem] = summary(path.stem, workspace)
    return found


def summary(key: str, workspace: Workspace) -> Summary:
    return (
        public.SOURCES[key].summary
        if key in public.SOURCES
        else data_file.read_summary(path_of(key, workspace))
    )


def load(key: str, workspace: Workspace) -> Dataset:
    return public.load(key) if key in public.SOURCES else data_file.read(path_of(key, workspace))


def keep(dataset: Dataset, workspace: Workspace, origin: str = "uploaded") -> str:
    workspace.check_room(dataset.examples.images.numel())
    if len(list(workspace.data.glob("*.safetensors"))) >= MAX_SETS:
        raise CnnvizError(f"You have {MAX_SETS} data sets, which is the limit. Delete one first.")
    key = f"{origin}-{secrets.token_hex(6)}"
    data_file.write(path_of(key, workspace), dataset)
    return key


def start_collection(
    title: str, classes: Sequence[str], preparation: Preparation, workspace: Workspace
) -> str:
    spec, none = DRAWINGS if preparation == "handwriting" else PHOTOS, torch.empty(0, dtype=torch.long)
    examples = Examples(torch.empty(0, *spec.shape, dtype=torch.uint8), none)
    empty = Dataset(title, (), preparation, examples, none, stretched=spec.stretched)
    return keep(with_classes(empty, classes), workspace, "collected")


def edit(key: str, workspace: Workspace, change: Callable[[Dataset], Dataset]) -> Dataset:
    if not key.startswith("collected-"):
        raise CnnvizError("Only data that was collected in the page can be changed.")
    with _editing:
        before = load(key, workspace)
        after = change(before)
        if len(after.examples) > len(before.examples):
            workspace.check_room()
        # Held out by their place in their class, so that a new example moves no old one.
        after = replace(after, splits=hold_out(after.examples.labels))
        data_file.write(path_of(key, workspace), after)
    return after


def with_classes(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """Rename the classes, and add any further ones."""
    classes = tuple(" ".join(name.split()) for name in names)
    if not max(2, len(dataset.classes)) <= len(classes) <= MAX_COLLECTED_CLASSES:
        raise CnnvizError(f"Name from 2 to {MAX_COLLECTED_CLASSES} classes.")
    if not all(classes) or len(set(classes)) < len(classes):
        raise CnnvizError("Each class needs a name of its own.")
    return replace(dataset, classes=classes)


def without_class(dataset: Dataset, label: int) -> Dataset:
    if len(dataset.classes) <= 2:
        raise CnnvizError("A network needs two classes or more to choose between.")
    rest = dataset.examples[dataset.examples.labels != label]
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
    elongated = dataset.stretched and isinstance(source, Picture) and is_elongated(source)
    return replace(dataset, examples=examples, elongated=dataset.elongated or elongated)


def without_example(dataset: Dataset, index: int) -> Dataset:
    return replace(dataset, examples=dataset.examples[torch.arange(len(dataset.examples)) != index])
