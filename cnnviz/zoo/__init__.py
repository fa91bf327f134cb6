"""Finding models: the bundled ones, the published ones, the saved ones, and files."""

import os
import sys
from pathlib import Path

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, Network, choose_device, model_file
from cnnviz.storage.workspace import OWNER, Workspace, home
from cnnviz.work import finish
from cnnviz.zoo import published
from cnnviz.zoo.famous import FAMOUS
from cnnviz.zoo.published import PUBLISHED

DEFAULT = "digits"
UNTRAINED = "digits-untrained"  # the same layers as they are before training, to compare
OF_LESSONS = (
    "digit-detector",
    "digit-localizer",
    "digit-window",
    "pose",
    "face-landmarks",
    "super-resolution",
)
BUNDLED = {
    name: Path(__file__).with_name(f"{name.removesuffix('-untrained')}.safetensors")
    for name in (DEFAULT, UNTRAINED, "lenet5", "objects", *OF_LESSONS)
}
RESERVED = {*BUNDLED, *PUBLISHED}
OFFERED = "class/"  # starts the name of a model that the owner offers. No saved model's name has a slash


def models_folder() -> Path:
    return OWNER.models


def saved_in(workspace: Workspace) -> dict[str, Path]:
    """A file that has the name of one of cnnviz's own models keeps its suffix."""
    files = sorted(workspace.models.glob("[!.]*.safetensors"))
    return {path.name if path.stem in RESERVED else path.stem: path for path in files}


def offered() -> dict[str, Path]:
    return {OFFERED + path.stem: path for path in sorted((home() / "offered").glob("[!.]*.safetensors"))}


def is_public(name: str) -> bool:
    return name in RESERVED or name.startswith(OFFERED)


def available(workspace: Workspace = OWNER) -> dict[str, Path]:
    """Each model's file, by name."""
    return BUNDLED | published.downloaded() | offered() | saved_in(workspace)


def find(model: str | os.PathLike[str]) -> Path:
    known, path = available(), Path(model).expanduser()
    if isinstance(model, str) and model in known and not (path.suffix == ".safetensors" and path.is_file()):
        return known[model]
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
    if isinstance(model, str) and model in FAMOUS and model not in available():
        return FAMOUS[model].architecture
    return model_file.read_header(find(model)).architecture


def is_to_download(model: str | os.PathLike[str]) -> bool:
    return model in PUBLISHED and model not in published.downloaded()


def load(model: str | os.PathLike[str] = DEFAULT, device: str | None = None) -> Network:
    """A network by its name or its file's path, on the device that `choose_device` gives."""
    if is_to_download(model):
        print(f"Downloading {model}'s weights: {PUBLISHED[str(model)].megabytes} MB.", file=sys.stderr)
        finish(published.download(str(model)))
    path = find(model)
    network = Network.read(path, mapped=path in published.downloaded().values())  # these never change
    if model == UNTRAINED:
        network = Network.untrained(network.architecture, title="Digits, untrained", dataset=network.dataset)
    return network.to(choose_device(device))
