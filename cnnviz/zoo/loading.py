"""From what a command or a program names to a model: one of the owner's, or the file at a path."""

import os
import sys
from pathlib import Path

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, Network, choose_device, model_file
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from cnnviz.zoo import published
from cnnviz.zoo.famous import FAMOUS
from cnnviz.zoo.finding import available, read
from cnnviz.zoo.names import (
    DEFAULT,
    SUFFIX,
    listed_name,
    say_which,
)
from cnnviz.zoo.published import PUBLISHED


def find(model: str | os.PathLike[str]) -> Path:
    """The owner's model of this name, or else the file at this path."""
    known, path = available(), Path(model).expanduser()
    if isinstance(model, str) and not (path.suffix == SUFFIX and path.is_file()):
        say_which(model)
        if (name := listed_name(model, OWNER)) in known:
            return known[name]
    if path.is_file():
        return path
    if model in FAMOUS:
        raise CnnvizError(
            f"There are no weights for “{model}” here. `cnnviz summary {model}` lists its layers."
        )
    names = ", ".join(known | PUBLISHED)
    raise CnnvizError(f"There is no model or file named “{model}”. The models are: {names}.")


def architecture_of(model: str | os.PathLike[str]) -> Architecture:
    """A model's layers, without reading its weights."""
    if isinstance(model, str) and model in FAMOUS and listed_name(model, OWNER) == model:
        say_which(model)
        return FAMOUS[model].architecture
    return model_file.read_header(find(model)).architecture


def layers_named(name: str) -> Architecture:
    """For `--arch`, where a famous name always means the famous network."""
    if name not in FAMOUS:
        return architecture_of(name)
    say_which(name, layers_only=True)
    return FAMOUS[name].architecture


def is_to_download(model: str | os.PathLike[str]) -> bool:
    return model in PUBLISHED and not published.is_whole(str(model))


def announce_download(model: str) -> None:
    say_which(model)
    why = "The copy here is damaged. " if model in published.in_cache() else ""
    print(f"{why}Downloading {model}'s weights: {PUBLISHED[model].megabytes} MB.", file=sys.stderr)


def load(model: str | os.PathLike[str] = DEFAULT, device: str | None = None) -> Network:
    """A network by its name or its file's path, on the device that `choose_device` gives."""
    if is_to_download(model):
        announce_download(str(model))
        finish(published.download(str(model)))
    return read(model, find(model)).to(choose_device(device))
