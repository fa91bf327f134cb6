"""A quick look at a network as it learns: its first filters, a few maps, and its answer."""

import math
from typing import TypedDict

from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.figures.encoding import Heat, heat
from cnnviz.network import Network
from cnnviz.network.layers import Conv

FILTERS, MAPS, LAYERS = 16, 8, 3
SIDE = 32  # larger maps are averaged down


class LayerHeat(Heat):
    layer: str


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
    layer = next(filter(architecture.multiply_adds_in, network.layers), None)
    if layer is None:
        return None
    weight = network.weights_of(layer)["weight"].cpu()
    if weight.ndim == 2:
        maps = [shape for shape in architecture.shapes.values() if len(shape) == 3]
        if math.prod(maps[-1]) != weight.shape[1]:
            return None
        weight = weight.view(-1, *maps[-1])
    shown = weight[:count] if weight.shape[1] == 3 else weight[:count, :1]
    shown = shown.flip(1) if architecture.input.bgr else shown
    return {
        **heat(_small(shown).flatten(0, 1)),
        "layer": layer.name,
        "total": len(weight),
        "planes": shown.shape[1],
        "dense": layer.kind == "dense",
    }


def preview(network: Network, x: Tensor) -> Preview:
    trace = network.trace(x)
    convs = [layer.name for layer in network.layers if isinstance(layer, Conv)]
    if len(convs) > LAYERS:
        convs = [convs[0], convs[len(convs) // 2], convs[-1]]
    chances, classes = trace.output.nan_to_num().topk(min(3, len(trace.output)))
    return {
        "filters": first_filters(network),
        "maps": [{**heat(_small(trace[name][:MAPS].nan_to_num())), "layer": name} for name in convs],
        "answers": [
            (network.classes[i], chance) for i, chance in zip(classes.tolist(), chances.tolist(), strict=True)
        ],
    }
