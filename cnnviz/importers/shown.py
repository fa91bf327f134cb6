"""The models that `cnnviz.show` hands to its own server. They wait in a temporary folder, not among yours."""

import os
import shutil
import threading
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.torch
from PIL import Image
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import as_image
from cnnviz.inputs import Picture, Steps, prepare
from cnnviz.network import InputSpec, Network, model_file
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


class Example(NamedTuple):
    x: Tensor  # C×H×W, as the module takes it
    spec: InputSpec

    @property
    def image(self) -> Image.Image:
        """Upright. With its scaling unknown, it is shown from its darkest value to its brightest."""
        x, (low, high) = self.x, self.x.aminmax()
        pixels = (
            (x - low) / (high - low + 1e-9) if "scaling" in self.spec.unknown else self.spec.denormalize(x)
        )
        upright = self.spec.arranged(pixels)[: 3 if len(x) == 3 else 1]
        return as_image((upright.clamp(0, 1) * 255).round().byte(), self.spec.preparation)

    def as_input(self, spec: InputSpec, steps: Steps) -> Tensor | None:
        """Exactly as the user gave it. A network with another input gets it as a picture."""
        return (
            self.x if spec == self.spec else prepare(Picture.from_array(np.asarray(self.image)), spec, steps)
        )


def example(model: str, workspace: Workspace) -> Example:
    if (path := available(workspace).get(model)) is None:
        raise CnnvizError("That example is no longer there. Run cnnviz.show again.")
    x = safetensors.torch.load(path.with_suffix(".example").read_bytes())["x"]
    return Example(x, model_file.read_header(path).architecture.input)


def end_with_caller() -> None:
    """The caller holds the other end of standard input, which closes even if it is killed."""

    def wait(folder: str) -> None:
        os.read(0, 1)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    if folder := os.environ.get(VARIABLE):
        threading.Thread(target=wait, args=[folder], daemon=True).start()
