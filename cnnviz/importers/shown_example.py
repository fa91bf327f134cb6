"""The input that came with a model from `cnnviz.show`."""

from typing import NamedTuple

import numpy as np
import safetensors.torch
from PIL import Image
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import as_image
from cnnviz.inputs import Picture, Steps, prepare
from cnnviz.network import InputSpec, model_file
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import shown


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


def example_of(model: str, workspace: Workspace) -> Example:
    path = shown.available(workspace).get(model)
    if not path or (x := safetensors.torch.load(path.with_suffix(".example").read_bytes()).get("x")) is None:
        raise CnnvizError("That example is no longer there. Run cnnviz.show again.")
    return Example(x, model_file.read_header(path).architecture.input)
