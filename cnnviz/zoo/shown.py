"""The models that `cnnviz.show` hands to its own server. They wait in a temporary folder, not among yours."""

import os
import shutil
import threading
from itertools import count
from pathlib import Path

import safetensors.torch
from torch import Tensor

from cnnviz.network import Network
from cnnviz.storage import files
from cnnviz.storage.workspace import OWNER, Workspace

VARIABLE = "_CNNVIZ_SHOWN"
PREFIX = "Python: "  # no saved model's name has a colon


def write(folder: Path, name: str, network: Network, example: Tensor) -> str:
    """Each model gets a name of its own, so that an earlier link goes on showing what it showed."""
    contents = {
        ".example": safetensors.torch.save({"x": example.contiguous()}),
        ".safetensors": network.encoded(),
    }
    for stem in (name if number == 1 else f"{name} ({number})" for number in count(1)):
        paths = {folder / f"{stem}{suffix}": content for suffix, content in contents.items()}
        if not any(path.exists() for path in paths):
            for path, content in paths.items():
                files.write(path, content)
        elif not all(path.read_bytes() == content for path, content in paths.items()):
            continue
        break
    return PREFIX + stem


def available(workspace: Workspace) -> dict[str, Path]:
    folder = workspace == OWNER and os.environ.get(VARIABLE)
    return {PREFIX + path.stem: path for path in sorted(Path(folder).glob("*.safetensors"))} if folder else {}


def end_with_caller() -> None:
    """The caller holds the other end of standard input, which closes even if it is killed."""

    def wait(folder: str) -> None:
        os.read(0, 1)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    if folder := os.environ.get(VARIABLE):
        threading.Thread(target=wait, args=[folder], daemon=True).start()
