"""Finding models: the bundled ones, the published ones, the saved ones, and files."""

import os
import sys
from functools import cache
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
RESERVED = {*BUNDLED, *PUBLISHED}  # they have weights, so no model can be saved under these names
BUILT_IN = {*RESERVED, *FAMOUS}
SUFFIX = ".safetensors"
OFFERED = "class/"  # starts the name of a model that the owner offers. No saved model's name has a slash


def models_folder() -> Path:
    return OWNER.models


def _as_text(file_name: str) -> str:
    """A name that is not UTF-8 could not be sent to a page."""
    return file_name.encode(errors="replace").decode()


def name_of(saved: Path) -> str:
    """A file that has the name of one of cnnviz's own networks keeps its suffix."""
    return _as_text(saved.name if saved.stem.removesuffix(SUFFIX) in BUILT_IN else saved.stem)


def saved_in(workspace: Workspace) -> dict[str, Path]:
    return {name_of(path): path for path in sorted(workspace.models.glob("[!.]*.safetensors"))}


def namesake(name: str, workspace: Workspace) -> str | None:
    """The name of the saved model that shares this built-in name, if there is one."""
    is_shared = name in BUILT_IN and os.path.lexists(workspace.models / (name + SUFFIX))
    return name + SUFFIX if is_shared else None


def listed_name(name: str, workspace: Workspace) -> str:
    """Where weights are needed, the name of a famous network that has none means the saved model."""
    return name if name in RESERVED else namesake(name, workspace) or name


def which_is_meant(name: str, workspace: Workspace, layers_only: bool = False) -> str | None:
    """What to tell the user, if this name could mean either of two models."""
    if not (own := namesake(name, workspace)):
        return None
    if layers_only or name in RESERVED:
        return f"“{name}” means cnnviz's own network. Your saved model of that name is “{own}”."
    return f"“{name}” means your saved model “{own}” here. cnnviz's own {name} has no weights."


def say_which(model: str | os.PathLike[str], layers_only: bool = False) -> None:
    """The same on standard error, for a name that was typed in a command or a program."""
    if isinstance(model, str) and (note := which_is_meant(model, OWNER, layers_only)):
        _say_once(note, OWNER.models)


@cache
def _say_once(note: str, about: Path) -> None:
    print(f"cnnviz: {note}", file=sys.stderr)


def offered() -> dict[str, Path]:
    return {
        OFFERED + _as_text(path.stem): path for path in sorted((home() / "offered").glob("[!.]*.safetensors"))
    }


def is_public(name: str) -> bool:
    return name in RESERVED or name.startswith(OFFERED)


def available(workspace: Workspace = OWNER) -> dict[str, Path]:
    """Each model's file, by name. Any but the bundled ones may be damaged."""
    return BUNDLED | published.in_cache() | offered() | saved_in(workspace)


def locate(name: str, workspace: Workspace) -> Path:
    """A model's file, by a name and never by a path."""
    if path := BUNDLED.get(name) or available(workspace).get(listed_name(name, workspace)):
        return path
    raise CnnvizError(f"There is no model named “{name}”.")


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
    why = "The copy here is damaged. " * (model in published.in_cache())
    print(f"{why}Downloading {model}'s weights: {PUBLISHED[model].megabytes} MB.", file=sys.stderr)


def load(model: str | os.PathLike[str] = DEFAULT, device: str | None = None) -> Network:
    """A network by its name or its file's path, on the device that `choose_device` gives."""
    if is_to_download(model):
        announce_download(str(model))
        finish(published.download(str(model)))
    return read(model, find(model)).to(choose_device(device))


def read(name: str | os.PathLike[str], path: Path) -> Network:
    """On the CPU, from the file that was found for this name."""
    network = Network.read(path, mapped=path in published.in_cache().values())  # these never change
    if name == UNTRAINED:
        return Network.untrained(network.architecture, title="Digits, untrained", dataset=network.dataset)
    return network
