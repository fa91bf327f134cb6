"""The data set that goes with a model: the one that was attached to it, or else the one that it learnt from.

Many models are everyone's, so an attachment is a small file in the workspace, and not part of the model.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cnnviz.datasets import kept, library, public
from cnnviz.datasets.kept import Part
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import is_unnamed, match
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training.record import Record, is_run
from cnnviz.zoo import lookalikes, shown
from cnnviz.zoo.finding import header_of, locate
from cnnviz.zoo.names import OFFERED, RESERVED, is_public


class Attachment(BaseModel, frozen=True):
    version: Literal[1] = 1
    chosen: bool = False  # someone attached `data` or, if that is None, detached the model's own
    data: str | None = None
    trained_on: tuple[str, ...] | None = None  # of a saved model, whose run may go. None if it is not known
    mixed_in: tuple[str, ...] = ()
    lookalikes: tuple[str, ...] = ()  # what it may have learnt from, where that is not known


@lru_cache(maxsize=1024)
def _digest(path: Path, stamp: str) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise CnnvizError(f"{path.name} cannot be read: {error.strerror}.") from error


def folder_of(workspace: Workspace) -> Path:
    return workspace.folder / "attached"


def _file_of(model: str, workspace: Workspace) -> Path:
    """Named after the model's contents, so it follows a rename, and a model that replaces it starts anew."""
    if is_run(model):
        return Record.find(model, workspace).folder / "attached.json"
    if model.startswith(shown.PREFIX):  # it lasts no longer than the model does
        return locate(model, workspace).with_suffix(".attached")
    name = model
    if model not in RESERVED:
        path = locate(model, workspace)
        header_of(path)  # it may be a folder or a pipe
        name = ("class-" if model.startswith(OFFERED) else "") + _digest(path, files.stamp(path))
    return folder_of(workspace) / f"{name}.json"


def _read(model: str, workspace: Workspace) -> Attachment:
    try:
        return Attachment.model_validate_json(_file_of(model, workspace).read_bytes())
    except (OSError, ValidationError):
        return Attachment()


def write(model: str, attachment: Attachment, workspace: Workspace) -> None:
    files.write(_file_of(model, workspace), attachment.model_dump_json().encode())


def check_fit(model: str, data: str, workspace: Workspace) -> None:
    """The data's classes must be among the model's, in any order."""
    architecture = header_of(locate(model, workspace)).architecture
    if architecture.task != "classes":
        raise CnnvizError("Labelled pictures can be attached only to a classifier.")
    classes = library.summary(data, workspace).classes
    # Only a model without names cares whether the data's classes came numbered.
    numbered = (
        is_unnamed(architecture.classes)
        and data not in public.SOURCES
        and kept.open_kept(data, workspace, "all").numbered
    )
    match(classes, architecture.classes, numbered)


def fits(model: str, data: str, workspace: Workspace) -> bool:
    try:
        check_fit(model, data, workspace)
    except CnnvizError:
        return False
    return True


def attach(model: str, data: str | None, workspace: Workspace) -> None:
    """`data` is a data set's key, or None to leave the model with none. A run's snapshots share theirs."""
    if data is not None:
        check_fit(model, data, workspace)
    write(model, _read(model, workspace).model_copy(update={"chosen": True, "data": data}), workspace)


def origin_of(model: str, workspace: Workspace) -> Attachment:
    """For a copy of the model to keep, since a run may be deleted."""
    seen, whole = tuple(trained_on(model, workspace)), tuple(mixed_in(model, workspace))
    return _read(model, workspace).model_copy(update={"trained_on": seen or None, "mixed_in": whole})


def note_import(model: str, workspace: Workspace) -> None:
    """It was trained elsewhere, so the data here is new to it."""
    write(model, _read(model, workspace).model_copy(update={"trained_on": ()}), workspace)


@contextmanager
def carried_over(model: str, workspace: Workspace) -> Iterator[None]:
    """While its file is written anew for the same weights, as when its classes are named."""
    attachment = Attachment()
    with suppress(CnnvizError):  # a damaged model has nothing attached
        may_have_seen(model, workspace)
        attachment = _read(model, workspace)
    yield
    write(model, attachment, workspace)


def forget(model: str, workspace: Workspace) -> None:
    """Before the model is deleted."""
    with suppress(CnnvizError):  # a damaged model has nothing attached
        files.remove(_file_of(model, workspace))


def trained_on(model: str, workspace: Workspace, depth: int = 20) -> list[str]:
    """The keys of the data that the model is known to have learnt from, the latest first."""
    keys = [header_of(locate(model, workspace)).dataset]
    if not is_run(model):
        keys += _read(model, workspace).trained_on or ()
    elif heading := Record.find(model, workspace).heading:
        keys += [heading.data.name, heading.plan.data]
        # A plan may name another run for its data. And what its starting model saw, this one has seen.
        for earlier in (heading.plan.data, heading.plan.start):
            with suppress(CnnvizError):  # it is not a model, or it has gone
                keys += trained_on(earlier, workspace, depth - 1) if earlier and depth else []
        keys.append(heading.plan.extra)
    return [key for key in dict.fromkeys(keys) if key and not is_run(key)]


def mixed_in(model: str, workspace: Workspace, depth: int = 20) -> list[str]:
    """Of those, the data whose every picture it has learnt from, even the test ones."""
    if not is_run(model):
        return list(_read(model, workspace).mixed_in)
    if (heading := Record.find(model, workspace).heading) is None:
        return []
    keys = [heading.plan.extra] if heading.plan.extra else []
    with suppress(CnnvizError):  # it has gone
        keys += mixed_in(heading.plan.start, workspace, depth - 1) if heading.plan.start and depth else []
    return list(dict.fromkeys(keys))


def may_have_seen(model: str, workspace: Workspace) -> list[str]:
    """For a saved model that does not say what it learnt from."""
    if is_run(model) or is_public(model) or (attachment := _read(model, workspace)).trained_on is not None:
        return []
    if attachment.lookalikes or header_of(path := locate(model, workspace)).dataset:
        return list(attachment.lookalikes)
    if found := lookalikes.could_have_trained(path, workspace):
        with suppress(CnnvizError):  # it is noted, so that data which comes later cannot change it
            write(model, attachment.model_copy(update={"lookalikes": tuple(found)}), workspace)
    return found


def wanted_by(model: str, workspace: Workspace) -> str | None:
    """The key of the model's data, even if that has since been deleted, or has been given other classes."""
    if (attachment := _read(model, workspace)).chosen:
        return attachment.data
    if known := trained_on(model, workspace):
        return known[0]
    fitting = may_have_seen(model, workspace)
    return fitting[0] if len(fitting) == 1 else None  # among several, the user has to choose


def data_of(model: str, workspace: Workspace) -> str | None:
    """Its key. Public data may have yet to be downloaded."""
    data = wanted_by(model, workspace)
    return data if data and fits(model, data, workspace) else None


def unseen_part(model: str, data: str, workspace: Workspace) -> Part:
    """The pictures that are a fair test of the model: never those that it was trained on."""
    is_seen = data in trained_on(model, workspace) or data in may_have_seen(model, workspace)
    return "test" if is_seen else kept.usual_part(data, workspace)
