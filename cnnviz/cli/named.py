"""The models and the designs that a command is given by name."""

import os
from pathlib import Path

from pydantic import ValidationError

from cnnviz import zoo
from cnnviz.building.design import Design, design_of
from cnnviz.building.presets import PRESETS
from cnnviz.errors import CnnvizError, first_problem
from cnnviz.network import Network
from cnnviz.storage.workspace import OWNER
from cnnviz.terminal import say, stop_key, with_bar
from cnnviz.zoo import published

Model = Network | str | os.PathLike[str]


def load(model: str, device: str | None) -> Network:
    if zoo.is_to_download(model):
        zoo.announce_download(model)
        with_bar(f"Downloading ({stop_key()} cancels)", published.download(model))
    return zoo.load(model, device)


def read_design(arch: Model) -> Design:
    if isinstance(arch, Network):
        return design_of(arch.architecture)
    name = str(arch)
    if name in PRESETS:
        if own_file := zoo.saved_in(OWNER).get(name):
            say(f"“{name}” means cnnviz's own design. For your saved model of that name, give {own_file}")
        return PRESETS[name].design
    if name.lower().endswith(".json"):
        try:
            return Design.model_validate_json(Path(name).expanduser().read_text("utf-8-sig"))
        except (OSError, UnicodeDecodeError) as error:
            raise CnnvizError(f"{name} cannot be read as UTF-8 text.") from error
        except ValidationError as error:
            raise CnnvizError(f"{name} is not a design ({first_problem(error)}).") from error
    if name not in zoo.available() | zoo.FAMOUS and not Path(name).expanduser().is_file():
        raise CnnvizError(
            f"There is no architecture “{name}”. Choose from "
            f"{', '.join(PRESETS | zoo.FAMOUS | zoo.available())}."
        )
    return design_of(zoo.layers_named(name))
