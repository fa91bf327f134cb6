"""Editing a convolution's filters. The result is a new network, and the original is untouched."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import Field, NonNegativeInt
from pydantic.dataclasses import dataclass
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, Network
from cnnviz.network.layers.base import STRICT
from cnnviz.network.layers.weighted import Filtering

MAX_TYPED = 1000  # the size of a number that a person types, here and in the lessons
Weight = Annotated[float, Field(ge=-MAX_TYPED, le=MAX_TYPED)]


@dataclass(frozen=True, config=STRICT)
class Edit:
    layer: str
    filter: NonNegativeInt
    kernels: Mapping[NonNegativeInt, Sequence[Weight]] = Field(default_factory=dict)  # each row by row
    bias: Weight | None = None
    off: bool = False  # the filter's map is all zeros


def conv_with_filter(architecture: Architecture, name: str, index: int) -> Filtering:
    layer = architecture.layer(name)
    if not isinstance(layer, Filtering) or not 0 <= index < architecture.shapes[name][0]:
        raise CnnvizError(f"Layer “{name}” has no such filter.")
    return layer


def edited(network: Network, edits: Sequence[Edit]) -> Network:
    copies: dict[str, dict[str, Tensor]] = {}
    for edit in edits:
        layer = conv_with_filter(network.architecture, edit.layer, edit.filter)
        if layer.name not in copies:
            copies[layer.name] = {name: tensor.clone() for name, tensor in network.weights_of(layer).items()}
        weights = copies[layer.name]
        kernels = layer.kernels(weights["weight"], edit.filter)
        for index, values in edit.kernels.items():
            if index >= len(kernels) or len(values) != kernels[0].numel():
                raise CnnvizError(f"That kernel does not fit layer “{layer.name}”.")
            kernels[index] = kernels.new_tensor(values).view_as(kernels[0])
        if edit.bias is not None:
            if not layer.bias:
                raise CnnvizError(f"Layer “{layer.name}” has no bias.")
            weights["bias"][edit.filter] = edit.bias
        if edit.off:
            kernels.zero_()
            if layer.bias:
                weights["bias"][edit.filter] = 0
    changes = {f"{layer}.{name}": tensor for layer, own in copies.items() for name, tensor in own.items()}
    return network.with_weights(changes) if changes else network
