"""Drawings that a network misread, collected to fine-tune it on."""

import re
import threading
from collections.abc import Sequence

from cnnviz.datasets import library
from cnnviz.datasets.dataset import Dataset
from cnnviz.datasets.own import DRAWINGS, as_bytes
from cnnviz.inputs import Drawing, Picture
from cnnviz.storage.workspace import Workspace

TITLE = "Misread drawings"

_adding = threading.Lock()  # or two first corrections would each start a collection


def is_titled(title: str) -> bool:
    return re.fullmatch(rf"{TITLE}( \(\d+\))?", title) is not None


def find(classes: Sequence[str], trained_on: str, workspace: Workspace) -> str | None:
    """The key of the collection for these classes.

    Fine-tuning trains on all of it. So it is never the data titled `trained_on`, whose test split would leak.
    """
    found = {
        data.title: key
        for key, data in library.summaries(workspace).items()
        if key.startswith("collected-")
        and is_titled(data.title)
        and (data.classes, data.preparation) == (tuple(classes), "handwriting")
        and data.title != trained_on
    }
    return found[min(found)] if found else None


def add(
    source: Drawing | Picture, label: int, classes: Sequence[str], trained_on: str, workspace: Workspace
) -> str:
    """A drawing is kept once, with its latest label, so a request whose answer was lost can be repeated."""

    def corrected(dataset: Dataset) -> Dataset:
        same = (dataset.examples.images == as_bytes(source, dataset.summary.spec)).flatten(1).all(1)
        if same.any():
            row = int(same.nonzero()[0])
            if dataset.examples.labels[row] == label:
                return dataset
            dataset = library.without_example(dataset, row)
        return library.with_example(dataset, source, label)

    with _adding:
        if key := find(classes, trained_on, workspace):
            library.edit(key, workspace, corrected)
            return key
        return library.keep(
            corrected(library.empty_collection(TITLE, classes, DRAWINGS)), workspace, "collected"
        )
