"""A quick look at a network as it learns: its first filters, a few maps, and its answer."""

from typing import TypedDict

import torch
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.figures.description import unflattened
from cnnviz.figures.encoding import Heat, heat
from cnnviz.network import Network
from cnnviz.network.labels import labels_of
from cnnviz.network.layers import Dense
from cnnviz.network.layers.weighted import Filtering

FILTERS, MAPS, LAYERS = 16, 8, 3
SIDE = 32  # larger maps are averaged down


class LayerHeat(Heat):
    layer: str  # its label


class FirstFilters(LayerHeat):
    total: int  # filters in the layer
    planes: int  # maps that show one filter: 3 for a colour one
    dense: bool


class Preview(TypedDict):
    filters: FirstFilters | None
    maps: list[LayerHeat]
    answers: list[tuple[str, float]]


def _small(maps: Tensor) -> Tensor:
    return adaptive_avg_pool2d(maps, (min(maps.shape[-2], SIDE), min(maps.shape[-1], SIDE)))


def first_filters(network: Network, count: int = FILTERS) -> FirstFilters | None:
    """The weights that look at the picture. A dense layer's are folded into the picture's shape."""
    architecture = network.architecture
    layer = next((layer for layer in network.layers if layer.unit), None)
    if isinstance(layer, Filtering):
        weight, total = network.weights_of(layer)["weight"].cpu(), architecture.shapes[layer.name][0]
        filters = torch.stack([layer.kernels(weight, unit) for unit in range(min(count, total))])
    elif isinstance(layer, Dense) and len(maps := unflattened(architecture, layer)) == 3:
        filters, total = network.weights_of(layer)["weight"][:count].cpu().reshape(-1, *maps), layer.units
    else:
        return None
    shown = filters if filters.shape[1] == 3 else filters[:, :1]
    shown = shown.flip(1) if architecture.input.bgr else shown
    return {
        **heat(_small(shown).flatten(0, 1)),
        "layer": labels_of(architecture)[layer.name],
        "total": total,
        "planes": shown.shape[1],
        "dense": isinstance(layer, Dense),
    }


def preview(network: Network, x: Tensor) -> Preview:
    trace, labels = network.trace(x), labels_of(network.architecture)
    convs = [layer.name for layer in network.layers if isinstance(layer, Filtering)]
    if len(convs) > LAYERS:
        convs = [convs[0], convs[len(convs) // 2], convs[-1]]
    chances, classes = trace.output.nan_to_num().topk(min(3, len(trace.output)))
    return {
        "filters": first_filters(network),
        "maps": [{**heat(_small(trace[name][:MAPS].nan_to_num())), "layer": labels[name]} for name in convs],
        "answers": [
            (network.classes[i], chance) for i, chance in zip(classes.tolist(), chances.tolist(), strict=True)
        ],
    }
