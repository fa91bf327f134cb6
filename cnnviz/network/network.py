"""A network: an architecture with weights, and the one forward pass that everything uses."""

import os
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import MappingProxyType

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import model_file
from cnnviz.network.architecture import INPUT, Architecture, shape_text
from cnnviz.network.devices import fetch, full_precision
from cnnviz.network.explanation import Shape
from cnnviz.network.layers import Layer
from cnnviz.network.printing import Displayed, table
from cnnviz.network.trace import Trace
from cnnviz.storage import files


@dataclass(frozen=True, eq=False, repr=False)
class Network(Displayed):
    """Never changed once made, so everyone can share one. An edit makes another."""

    architecture: Architecture
    weights: Mapping[str, Tensor]  # keys as in PyTorch: "conv1.weight"
    title: str = "Untitled"
    dataset: str | None = None  # the data set whose classes it predicts
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))

    def __post_init__(self) -> None:
        needed = self.architecture.weight_shapes
        for key in sorted(needed.keys() | self.weights.keys()):
            if key not in needed:
                raise CnnvizError(f"No layer uses the weights “{key}”.")
            if key not in self.weights or self.weights[key].shape != needed[key]:
                raise CnnvizError(f"The weights “{key}” are missing or are not {shape_text(needed[key])}.")
        weights = {key: self.weights[key].to(self.device, torch.float32) for key in needed}
        object.__setattr__(self, "weights", MappingProxyType(weights))

    def __repr__(self) -> str:
        architecture = self.architecture
        rows = [[INPUT, "", shape_text(self.input_shape), ""]]
        for layer in self.layers:
            shape, count = architecture.shapes[layer.name], architecture.parameters_in(layer)
            rows.append([layer.name, layer.own_title, shape_text(shape), f"{count:,}" if count else ""])
        return (
            f"Network “{self.title}”: {len(self.layers):,} layers, {architecture.parameters:,} weights\n"
            + table(["layer", "kind", "output", "weights"], rows, text_columns=2)
        )

    @classmethod
    def untrained(
        cls, architecture: Architecture, seed: int = 0, title: str = "Untitled", dataset: str | None = None
    ) -> "Network":
        generator = torch.Generator().manual_seed(seed)
        weights = {
            f"{layer.name}.{name}": tensor
            for layer in architecture.layers
            for name, tensor in layer.initial_weights(architecture.shape_into(layer), generator).items()
        }
        return cls(architecture, weights, title, dataset)

    @classmethod
    def read(cls, path: Path, mapped: bool = False) -> "Network":
        header, weights = model_file.read_header(path), model_file.read_weights(path, mapped)
        return cls(header.architecture, weights, header.title, header.dataset)

    def save(self, path: str | os.PathLike[str]) -> None:
        files.write(Path(path), self.encoded())

    def encoded(self) -> bytes:
        """The bytes of its model file."""
        return model_file.encode(model_file.Header(self.architecture, self.title, self.dataset), self.weights)

    @property
    def input_shape(self) -> Shape:
        return self.architecture.input.shape

    @property
    def layers(self) -> tuple[Layer, ...]:
        return self.architecture.layers

    @property
    def classes(self) -> tuple[str, ...]:
        return self.architecture.classes

    @property
    def learnt(self) -> list[str]:
        """The keys of the weights that gradient descent changes."""
        measured = {f"{layer.name}.{name}" for layer in self.layers for name in layer.statistics}
        return [key for key in self.weights if key not in measured]

    @cached_property
    def _weights_by_layer(self) -> dict[str, dict[str, Tensor]]:
        by_layer: dict[str, dict[str, Tensor]] = {layer.name: {} for layer in self.layers}
        for key, tensor in self.weights.items():
            name, _, part = key.rpartition(".")
            by_layer[name][part] = tensor
        return by_layer

    def weights_of(self, layer: Layer) -> dict[str, Tensor]:
        return dict(self._weights_by_layer[layer.name])

    def to(self, device: torch.device | str) -> "Network":
        return replace(self, device=torch.device(device))

    def with_weights(self, changes: Mapping[str, Tensor]) -> "Network":
        """A network with some tensors replaced. It shares the others with this one."""
        return replace(self, weights={**self.weights, **changes})

    def forward(
        self, batch: Tensor, training: Container[str] = (), until: str | None = None
    ) -> dict[str, Tensor]:
        """Every layer's output for a batch on the network's device. Gradients flow through it.

        It stops after the layer named `until`. The layers named in `training` act as they do in training,
        which for batch norm means updating its running statistics, so train on cloned weights.
        """
        outputs = {INPUT: batch}
        with full_precision(self.device):
            for layer in self.layers:
                inputs = [outputs[name] for name in layer.inputs]
                if batch.is_mps:  # there, batch norm's gradient is wrong in any other layout
                    inputs = [x.contiguous() for x in inputs]
                outputs[layer.name] = layer.forward(inputs, self.weights_of(layer), layer.name in training)
                if layer.name == until:
                    break
        return outputs

    @torch.no_grad()
    def trace(self, x: Tensor) -> Trace:
        """Run one prepared C×H×W tensor, and keep every layer's output."""
        x = torch.as_tensor(x).to(self.device, torch.float32, copy=True)
        architecture = self.architecture.resized(tuple(x.shape))
        outputs = {name: output[0] for name, output in self.forward(x[None]).items()}
        return Trace(architecture, self.weights_of, fetch(outputs, self.device))
