"""Which layers stay as they are in fine-tuning. They are named by the last of them."""

from itertools import pairwise

from cnnviz.building.design import MAX_WEIGHTS
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture

NO_LAYERS = ""
UNFROZEN_SHARE = 0.3  # of a deep network's multiplications. In ResNet-18 that is the last of its four stages


def frozen_layers(architecture: Architecture, until: str) -> tuple[str, ...]:
    if until == NO_LAYERS:
        return ()
    position = architecture.layers.index(architecture.layer(until))
    if not any(map(architecture.parameters_in, architecture.layers[position + 1 :])):
        raise CnnvizError(f"With every layer up to “{until}” frozen, nothing would be left to learn.")
    return tuple(layer.name for layer in architecture.layers[: position + 1])


def weights_to_learn(architecture: Architecture, frozen: tuple[str, ...]) -> int:
    return sum(map(architecture.parameters_in, architecture.layers[len(frozen) :]))


def places_to_freeze(architecture: Architecture) -> list[tuple[str, str]]:
    """Each layer to freeze up to, and the last one there that multiplies by weights.

    Freezing stops just before the next such layer, so that a convolution keeps its batch norm.
    """
    layers = architecture.layers
    weighted = [i for i, layer in enumerate(layers) if architecture.multiply_adds_in(layer)]
    return [(layers[after - 1].name, layers[own].name) for own, after in pairwise(weighted)]


def before_last_layer(architecture: Architecture) -> str:
    position = architecture.layers.index(architecture.layer(architecture.scores))
    return architecture.layers[position - 1].name if position else NO_LAYERS


def before_last_blocks(architecture: Architecture) -> str:
    """Early layers find edges and textures, which suit any pictures. Only the late ones need to change."""
    places, until = dict(places_to_freeze(architecture)), before_last_layer(architecture)
    multiplications = weights = 0
    read: set[str] = set()  # by the layers after this one
    for layer in reversed(architecture.layers):
        if multiplications > UNFROZEN_SHARE * architecture.multiply_adds or weights > MAX_WEIGHTS:
            break
        if layer.name in places and read == {layer.name}:  # no skip connection passes it
            until = layer.name
        read = read - {layer.name} | set(layer.inputs)
        multiplications += architecture.multiply_adds_in(layer)
        weights += architecture.parameters_in(layer)
    return until
