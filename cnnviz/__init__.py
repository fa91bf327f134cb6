"""cnnviz: look inside a convolutional network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cnnviz.errors import CnnvizError
from cnnviz.network import Network, Trace
from cnnviz.zoo import load

if TYPE_CHECKING:
    from cnnviz.cli.training import train
    from cnnviz.importers.evaluating import evaluate
    from cnnviz.importers.pytorch.convert import from_torch
    from cnnviz.importers.showing import show
    from cnnviz.notebook.opening import widget

__all__ = ["CnnvizError", "Network", "Trace", "evaluate", "from_torch", "load", "show", "train", "widget"]

_ON_FIRST_USE = {
    "evaluate": "cnnviz.importers.evaluating",
    "from_torch": "cnnviz.importers.pytorch.convert",
    "show": "cnnviz.importers.showing",
    "train": "cnnviz.cli.training",
    "widget": "cnnviz.notebook.opening",
}


def __getattr__(name: str) -> Any:
    """The importers are loaded when they are asked for, to keep `import cnnviz` quick."""
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'cnnviz' has no attribute '{name}'")
    return getattr(import_module(_ON_FIRST_USE[name]), name)
