"""The model that is taught from a camera's recordings. Each teaching replaces the one before.

A note beside the data says which file was saved last. Once that file has been renamed or replaced it is the
user's own, and is left alone.
"""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from cnnviz.datasets import library, titles
from cnnviz.network import Network
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import saved
from cnnviz.zoo.finding import saved_in

NAME = "My classes"


class Teaching(BaseModel, frozen=True):
    version: Literal[1] = 1
    start: str  # the network whose last layer is replaced
    model: str = ""
    stamp: str = ""  # of the model's file
    learnt: str = ""  # a digest of all that the model was made from


def _note(data: str, workspace: Workspace) -> Path:
    return library.note_beside(library.path_of(data, workspace))


def write(data: str, teaching: Teaching, workspace: Workspace) -> None:
    files.write(_note(data, workspace), teaching.model_dump_json().encode())


def read(data: str, workspace: Workspace) -> Teaching | None:
    """None if nothing was ever taught from the data. It names a model only while that is as it was saved."""
    try:
        teaching = Teaching.model_validate_json(_note(data, workspace).read_bytes())
    except (OSError, ValidationError):
        return None
    path = saved_in(workspace).get(teaching.model)
    return teaching if path and files.stamp(path) == teaching.stamp else Teaching(start=teaching.start)


def keep(network: Network, data: str, teaching: Teaching, workspace: Workspace) -> Teaching:
    """Save the model with its data attached."""
    earlier = (read(data, workspace) or teaching).model
    name = earlier or titles.unused(NAME, saved_in(workspace))
    name = saved.keep(replace(network, dataset=data), name, workspace, overwrite=bool(earlier))
    stamp = files.stamp(saved.path_for(name, workspace))
    teaching = teaching.model_copy(update={"model": name, "stamp": stamp})
    write(data, teaching, workspace)
    return teaching


def delete(data: str, workspace: Workspace) -> None:
    if (teaching := read(data, workspace)) and teaching.model:
        saved.delete(teaching.model, workspace)
