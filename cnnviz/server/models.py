"""The models that a visitor may open, each loaded once for everyone."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import interpolate

from cnnviz import zoo
from cnnviz.errors import CnnvizError
from cnnviz.experiments.data import has_data
from cnnviz.figures.description import describe_layers
from cnnviz.figures.scales import activation_limits, limit_of
from cnnviz.inputs import prepare
from cnnviz.network import InputSpec, Network, model_file
from cnnviz.network.devices import describe_device
from cnnviz.network.layers.weighted import Weighted
from cnnviz.server.guard import OWNER
from cnnviz.server.messages import Stale, Subject
from cnnviz.zoo.samples import DIGITS

# Up to about here a pass takes a few milliseconds, less than handing it to a thread is worth.
QUICK_MULTIPLICATIONS = 20_000_000


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    stamp: str  # when its file was saved
    network: Network
    limits: dict[str, float]  # where each layer's colours saturate
    weight_limits: dict[str, float]
    quick: bool

    def is_meant_by(self, subject: Subject) -> bool:
        return subject.model == self.name and subject.stamp in (None, self.stamp)


def visible_to(workspace: str) -> dict[str, Path]:
    return zoo.available(saved=workspace == OWNER)


def get(subject: Subject, workspace: str) -> Model:
    path = visible_to(workspace).get(subject.model)
    if path is None or not path.is_file():
        raise CnnvizError(f"There is no model named “{subject.model}”.")
    model = _load(subject.model, path, str(path.stat().st_mtime_ns))
    if not model.is_meant_by(subject):
        raise Stale("model", "The model's file has changed.")
    return model


@lru_cache(maxsize=8)
def _load(name: str, path: Path, stamp: str) -> Model:
    network = zoo.load(name if name in zoo.BUNDLED else path)
    shapes = network.architecture.shapes
    weighted = [layer for layer in network.layers if isinstance(layer, Weighted)]
    weights = {layer.name: network.weights_of(layer)["weight"] for layer in weighted}
    work = sum(weight.numel() * math.prod(shapes[name][1:]) for name, weight in weights.items())
    work += 100 * sum(map(math.prod, shapes.values()))  # writing a value out costs far more than one multiply
    limits = activation_limits(network, _typical_inputs(network.architecture.input))
    weight_limits = {name: limit_of(weight) for name, weight in weights.items()}
    return Model(name, stamp, network, limits, weight_limits, work <= QUICK_MULTIPLICATIONS)


def _typical_inputs(spec: InputSpec) -> list[Tensor]:
    if spec.preparation == "handwriting":
        return [x for drawing in DIGITS.values() if (x := prepare(drawing, spec)) is not None]
    # Random blocks of colour have a photo's flat patches and edges.
    blocks = torch.rand(2, spec.shape[0], 12, 12, generator=torch.Generator().manual_seed(0))
    return list(spec.normalize(interpolate(blocks, spec.shape[1:])))


def menu(workspace: str) -> list[dict[str, str]]:
    """Names and captions. A damaged file is listed too, and says what is wrong when it is chosen."""

    def caption(name: str, path: Path) -> str:
        try:
            header = model_file.read_header(path)
        except CnnvizError:
            return f"{name} · cannot be opened"
        title = header.title if name == zoo.DEFAULT else "Untrained" if name == zoo.UNTRAINED else name
        return f"{title} · {header.architecture.parameters:,} weights"

    return [{"name": name, "caption": caption(name, path)} for name, path in visible_to(workspace).items()]


def describe(model: Model) -> dict[str, Any]:
    """All that the browser needs to lay a network out."""
    network, architecture = model.network, model.network.architecture
    return {
        "model": model.name,
        "stamp": model.stamp,
        "input": vars(architecture.input),
        "layers": describe_layers(architecture, model.limits, model.weight_limits),
        "classes": architecture.classes if architecture.task == "classes" else [],
        "hasData": has_data(network),
        "device": describe_device(network.device),
    }
