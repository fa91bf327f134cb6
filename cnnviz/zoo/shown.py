"""The models that `cnnviz.show` and `cnnviz.widget` hand over. They wait in a temporary folder."""

import shutil
from pathlib import Path

import safetensors.torch
from torch import Tensor

from cnnviz import children
from cnnviz.network import Network
from cnnviz.storage import files
from cnnviz.storage.workspace import OWNER, Workspace

PREFIX = "Python: "  # no saved model's name has a colon


def write(folder: Path, name: str, network: Network, example: Tensor | None, attachment: str = "") -> str:
    """Each model gets a name of its own, so that an earlier link goes on showing what it showed."""
    contents = {
        ".example": safetensors.torch.save({} if example is None else {"x": example.contiguous()}),
        ".attached": attachment.encode(),
        ".safetensors": network.encoded(),
    }
    stem, number = name, 1
    while any(_differs(folder / f"{stem}{suffix}", content) for suffix, content in contents.items()):
        number += 1
        stem = f"{name} ({number})"
    for suffix, content in contents.items():
        if not (path := folder / f"{stem}{suffix}").exists():
            files.write(path, content)
    return PREFIX + stem


def data_path(folder: Path, key: str) -> Path:
    return folder / "data" / f"{key}.safetensors"


def remove(folder: Path, model: str) -> None:
    """With its data, unless another model has that too."""
    for suffix in (".safetensors", ".example", ".attached") if model.startswith(PREFIX) else ():
        files.remove(folder / f"{model.removeprefix(PREFIX)}{suffix}")
    attachments = "".join(path.read_text("utf-8") for path in folder.glob("*.attached"))
    for path in folder.glob("data/*.safetensors"):
        if path.stem not in attachments:
            files.remove(path)


def _differs(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() != content


def available(workspace: Workspace) -> dict[str, Path]:
    folder = workspace.shown
    return {PREFIX + path.stem: path for path in sorted(folder.glob("*.safetensors"))} if folder else {}


def end_with_caller() -> None:
    """In a server that `cnnviz.show` started: exit with the caller, and delete the shown models."""
    if folder := OWNER.shown:
        children.follow_parent(on_end=lambda: shutil.rmtree(folder, ignore_errors=True))
