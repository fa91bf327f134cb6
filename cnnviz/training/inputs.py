"""The data and the model that a run starts from. It owns them from the moment that it is queued.

cnnviz replaces a file and never changes it in place, so a hard link is as good as a copy. But `cp` and
other programs do write in place, so a model in the owner's folder is copied.
"""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from cnnviz import zoo
from cnnviz.datasets import data_file, library, public
from cnnviz.datasets.dataset import Dataset, Summary
from cnnviz.errors import CnnvizError
from cnnviz.network import Network, model_file
from cnnviz.storage import files
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.training.plan import Outline, Plan, check_classes, check_extra, outline
from cnnviz.training.record import Heading, Input, Record, is_run, locate

Source = Path | str
"""A file, or the name of public data or of a bundled model, which never change."""


@dataclass(frozen=True)
class Inputs:
    title: str  # of the data, as its menu has it
    data: Source
    extra: Source | None
    start: Source | None

    @property
    def summary(self) -> Summary:
        return _summary(self.data).model_copy(update={"title": self.title})

    def dataset(self) -> Dataset:
        return _dataset(self.data)

    def outline(self, plan: Plan) -> Outline:
        """Whatever would stop the run is found here, before it is queued."""
        data = self.summary
        if isinstance(self.data, Path) and any(data.sizes):
            check_classes(data.classes, data_file.read_counts(self.data))
        if self.extra:
            check_extra(_summary(self.extra), data)
        start = zoo.BUNDLED[self.start] if isinstance(self.start, str) else self.start
        return outline(plan, data, model_file.read_header(start).architecture if start else None)

    def kept_in(self, record: Record, workspace: Workspace) -> "Inputs":
        def keep(source: Source, name: Input) -> Source:
            if isinstance(source, str):
                return source
            hold = _copy if source.parent == OWNER.models else _link
            return hold(source, record.input_file(name), workspace)

        return Inputs(
            self.title,
            keep(self.data, "data"),
            self.extra and keep(self.extra, "extra"),
            self.start and keep(self.start, "start"),
        )


def find(plan: Plan, workspace: Workspace) -> Inputs:
    """Where they are now."""
    start: Source | None = plan.start
    if plan.start and plan.start not in zoo.BUNDLED:
        start = locate(plan.start, workspace)
        model_file.read_header(start)  # so that an error names this file, and not the run's link to it
    extra = _find_data(plan.extra, workspace)[1] if plan.extra else None
    return Inputs(*_find_data(plan.data, workspace), extra, start)


def take(record: Record, heading: Heading) -> tuple[Dataset, Network | None, Dataset | None]:
    """Read a run's data, starting model and extra data, and let go of the files."""

    def source(name: Input, key: str) -> Source:
        return key if key in (zoo.BUNDLED if name == "start" else public.SOURCES) else record.input_file(name)

    plan = heading.plan
    try:
        return (
            _dataset(source("data", heading.data.name or "")),
            zoo.load(source("start", plan.start)) if plan.start else None,
            _dataset(source("extra", plan.extra)) if plan.extra else None,
        )
    finally:
        # Drawings are small, and the run goes over them again when it is taught those that it misreads.
        release(record, but="data" if heading.data.preparation == "handwriting" else None)


def release(record: Record, but: Input | None = None) -> None:
    for name in get_args(Input):
        if name != but:
            files.remove(record.input_file(name))


def _find_data(key: str, workspace: Workspace) -> tuple[str, Source]:
    """Its title, and where it is."""
    if not is_run(key):
        title = library.summary(key, workspace).title
        return title, key if key in public.SOURCES else library.path_of(key, workspace)
    record = Record.find(key, workspace)
    if (heading := record.heading) is None:
        raise CnnvizError("That run is damaged.")
    data = heading.data
    if data.name or record.input_file("data").is_file():
        return data.title, data.name or record.input_file("data")
    _, source = _find_data(heading.plan.data, workspace)  # the run kept none, but the original may still do
    if _summary(source).classes != data.classes:
        raise CnnvizError(f"The classes of “{data.title}” have changed since that run.")
    return data.title, source


def _summary(source: Source) -> Summary:
    return data_file.read_summary(source) if isinstance(source, Path) else public.SOURCES[source].summary


def _dataset(source: Source) -> Dataset:
    return data_file.read(source) if isinstance(source, Path) else public.load(source)


def _copy(source: Path, target: Path, workspace: Workspace) -> Path:
    workspace.check_room(source.stat().st_size)
    with source.open("rb") as original, files.writing(target) as copy:
        shutil.copyfileobj(original, copy)
    return target


def _link(source: Path, target: Path, workspace: Workspace) -> Path:
    try:
        os.link(source.resolve(), target)
    except FileNotFoundError as error:
        raise CnnvizError("The run's data or model was deleted just now.") from error
    except OSError:  # another disk, or one without hard links
        return _copy(source, target, workspace)
    return target
