"""cnnviz: look inside a convolutional network."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from cnnviz.errors import CnnvizError
from cnnviz.version import __version__

if TYPE_CHECKING:
    from cnnviz.cli.training import train
    from cnnviz.importers.evaluating import evaluate
    from cnnviz.importers.pytorch.convert import from_torch
    from cnnviz.importers.showing import show
    from cnnviz.network import Network, Trace
    from cnnviz.notebook.opening import widget
    from cnnviz.zoo import load

__all__ = ["CnnvizError", "Network", "Trace", "evaluate", "from_torch", "load", "show", "train", "widget"]

_ON_FIRST_USE = {
    "Network": "cnnviz.network",
    "Trace": "cnnviz.network",
    "evaluate": "cnnviz.importers.evaluating",
    "from_torch": "cnnviz.importers.pytorch.convert",
    "load": "cnnviz.zoo",
    "show": "cnnviz.importers.showing",
    "train": "cnnviz.cli.training",
    "widget": "cnnviz.notebook.opening",
}
_PACKAGES = ("datasets", "inputs", "network", "training", "zoo")  # as in cnnviz.inputs.prepare


def __getattr__(name: str) -> Any:
    """Each name is loaded when it is asked for, so that `import cnnviz` does not wait for PyTorch."""
    if name in _PACKAGES:
        return import_module(f"cnnviz.{name}")
    if name not in _ON_FIRST_USE:
        raise AttributeError(f"module 'cnnviz' has no attribute '{name}'")
    return getattr(import_module(_ON_FIRST_USE[name]), name)


def __dir__() -> list[str]:
    """For a notebook's completion."""
    return [*__all__, *_PACKAGES, "__version__"]
