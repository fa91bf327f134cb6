"""Keeping, renaming and deleting a workspace's models. A model's name is its file's."""

import os
import re
import shutil
import threading
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from cnnviz import zoo
from cnnviz.errors import CnnvizError, Question
from cnnviz.network import Architecture, Network
from cnnviz.storage import files
from cnnviz.storage.workspace import OWNER, Workspace, home
from cnnviz.zoo import attached, published

MAX_NAME_BYTES = 200
# What some system or other refuses, so that a saved model can be copied to any of them.
FORBIDDEN = re.compile(r'[<>:"/\\|?*]')
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)

_changing = threading.Lock()


def _file_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", typed).split()).removesuffix(".safetensors")
    if not name or name.startswith("."):
        raise CnnvizError("A model needs a name, and it cannot start with a dot.")
    if found := FORBIDDEN.search(name):
        raise CnnvizError(f"A model's name is also its file's, so it cannot have {found[0]} in it.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise CnnvizError("That name has an invisible character in it. Please type it again.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise CnnvizError("That name is too long for a file.")
    if DEVICES.fullmatch(name):
        raise CnnvizError(f"The name “{name}” is reserved. Please choose another.")
    return name


def clean_name(typed: str) -> str:
    if (name := _file_name(typed)).lower() in zoo.RESERVED:
        raise CnnvizError(f"The name “{name}” is reserved for cnnviz's own model. Please choose another.")
    return name


def path_for(name: str, workspace: Workspace) -> Path:
    return workspace.models / f"{clean_name(name)}.safetensors"


def _claim(path: Path, overwrite: bool, holder: str = "You already have") -> None:
    if not path.is_symlink() and path.is_dir():
        raise CnnvizError(f"A folder has the name “{path.stem}”. Delete it first, or choose another name.")
    if os.path.lexists(path) and not overwrite:
        raise Question(f"{holder} a model named “{path.stem}”. Replace it?")


def keep(network: Network, name: str, workspace: Workspace, overwrite: bool = False) -> str:
    path = path_for(name, workspace)
    with _changing:
        _claim(path, overwrite)
        workspace.check_room(4 * network.architecture.parameters)
        replace(network, title=path.stem).save(path)
    return zoo.name_of(path)


def copy(model: str, name: str, workspace: Workspace, overwrite: bool = False) -> str:
    """Keep another model, such as a run's, with its data."""
    origin, network = attached.origin_of(model, workspace), zoo.open_model(model, workspace)
    if origin.trained_on:
        network = replace(network, dataset=origin.trained_on[0])
    kept = keep(network, name, workspace, overwrite)
    attached.write(kept, origin, workspace)
    return kept


def move_in(file: Path, path: Path, overwrite: bool) -> None:
    """A finished model file. A temporary folder may be on another disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _changing, files.scratch(path.parent) as beside:
        _claim(path, overwrite)
        shutil.move(file, beside)
        beside.replace(path)


def _own(name: str, workspace: Workspace) -> Path:
    if zoo.is_public(name):
        raise CnnvizError(f"“{name}” is everyone's, and cannot be changed.")
    if (path := zoo.saved_in(workspace).get(zoo.listed_name(name, workspace))) is None:
        raise CnnvizError(f"There is no model named “{name}”.")
    return path


def is_own(name: str, workspace: Workspace) -> bool:
    return not zoo.is_public(name) and name in zoo.saved_in(workspace)


def name_classes(name: str, classes: Sequence[str], workspace: Workspace) -> None:
    """In the order of its outputs. It keeps its data."""
    with _changing:
        network = Network.read(path := _own(name, workspace))
        old = network.architecture
        with attached.carried_over(name, workspace):
            replace(network, architecture=Architecture(old.input, old.layers, tuple(classes), old.task)).save(
                path
            )


def rename(name: str, to: str, workspace: Workspace, overwrite: bool = False) -> str:
    with _changing:
        old, new = _own(name, workspace), path_for(to, workspace)
        # Where capitals make no difference to a file's name, the file in the way may be this one.
        _claim(new, overwrite or files.stamp(new) == files.stamp(old) != "")
        old.replace(new)
    return zoo.name_of(new)


def delete(name: str, workspace: Workspace) -> None:
    """Published weights are the owner's to delete, unless they are damaged and so of use to nobody."""
    with _changing:
        is_published = name in zoo.PUBLISHED and (workspace == OWNER or zoo.is_to_download(name))
        path = published.path_of(name) if is_published else _own(name, workspace)
        attached.forget(name, workspace)
        files.remove(path)


def offer(source: Path, overwrite: bool = False) -> str:
    """A copy, so that the owner's own stays private and free to change."""
    path = home() / "offered" / f"{_file_name(source.stem)}.safetensors"
    with _changing:
        _claim(path, overwrite, "The class already has")
        Network.read(source).save(path)
    return zoo.OFFERED + path.stem


def withdraw(name: str) -> None:
    with _changing:
        offered, key = zoo.offered(), zoo.OFFERED + name.removeprefix(zoo.OFFERED)
        if (path := offered.get(key) or offered.get(key.removesuffix(zoo.SUFFIX))) is None:
            raise CnnvizError(f"No model named “{name}” is on offer.")
        files.remove(path)
