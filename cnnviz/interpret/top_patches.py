"""The patches of the data set that excite a filter most."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets.dataset import as_input
from cnnviz.interpret.data import examples_of, passes
from cnnviz.network import Network
from cnnviz.network.explanation import Region
from cnnviz.network.geometry import receptive_field
from cnnviz.work import Work

COUNT = 9


class Patch(NamedTuple):
    value: float  # the filter's output there
    x: Tensor  # the whole input
    field: Region | None  # the part of it that the filter saw


def top_patches(network: Network, layer: str, index: int) -> Work[list[Patch]]:
    """From the test set, strongest first, and at most one an image."""
    peaks = []
    for done, outputs, _ in passes(network, "test", until=layer):
        peaks.append(outputs[layer][:, index].flatten(1).max(1))
        yield done
    values, places = (torch.cat(parts).cpu() for parts in zip(*peaks, strict=True))
    images = examples_of(network, "test").images

    def patch(image: Tensor) -> Patch:
        row, column = map(int, np.unravel_index(int(places[image]), network.architecture.shapes[layer][1:]))
        field = receptive_field(network.architecture, layer, (index, row, column))
        return Patch(
            float(values[image]), as_input(images[image][None], network.architecture.input)[0], field
        )

    return [patch(image) for image in values.topk(COUNT).indices]
