"""What optimised inputs and real patches share: where a channel is measured, and what pulls on it."""

from typing import NamedTuple

import torch
from torch import Tensor

from cnnviz.network import INPUT, Architecture, Network
from cnnviz.network.devices import fastest_layout, full_precision, repeatable
from cnnviz.network.explanation import Index
from cnnviz.network.layers import BatchNorm, Dropout, PReLU, Softmax
from cnnviz.network.layers.activations import Activation
from cnnviz.network.layers.pooling import Pool
from cnnviz.network.layers.weighted import Weighted


class Patch(NamedTuple):
    value: float  # one cell's, when the network is given `x`
    x: Tensor
    rows: range  # the part of `x` to show
    columns: range
    complete: bool = True  # the cell reads nothing outside that part

    @property
    def crop(self) -> Tensor:
        return self.x[:, self.rows.start : self.rows.stop, self.columns.start : self.columns.stop]


def before_activation(architecture: Architecture, name: str) -> str:
    """The layer at which to measure this one's channels.

    Past a ReLU, a channel that is off has no gradient to follow. Short of its batch norm, whose scale
    may be negative, a filter can seem to like the opposite of what it passes on.
    """
    layer = architecture.layer(name)
    while isinstance(layer, Activation | PReLU | Softmax | Pool | Dropout) and layer.inputs[0] != INPUT:
        layer = architecture.layer(layer.inputs[0])
    readers = [reader for reader in architecture.layers if layer.name in reader.inputs]
    if isinstance(layer, Weighted) and len(readers) == 1 and isinstance(readers[0], BatchNorm):
        return readers[0].name
    return layer.name


def middle_cell(architecture: Architecture, layer: str, channel: int) -> Index:
    return (channel, *(length // 2 for length in architecture.shapes[layer][1:]))


def output_of(network: Network, layer: str, batch: Tensor) -> Tensor:
    batch = batch.to(network.device).contiguous(memory_format=fastest_layout(network.device))
    return network.forward(batch, until=layer)[layer]


def gradient(network: Network, value: Tensor, pixels: Tensor) -> Tensor:
    """The same every time, on a GPU too. Where it is not a finite number, it is 0."""
    with full_precision(network.device), repeatable(network.device):
        (pull,) = torch.autograd.grad(value, pixels)
    return pull.nan_to_num(0, 0, 0)


def noise(*shape: int, seed: int = 0) -> Tensor:
    return torch.rand(shape, generator=torch.Generator().manual_seed(seed))
