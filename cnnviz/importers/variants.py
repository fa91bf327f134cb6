"""The same weights with other activations, pooling, first strides or input size."""

from collections.abc import Callable
from dataclasses import replace

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture
from cnnviz.network.layers import KINDS, AvgPool, Conv, Layer, LeakyReLU, MaxPool, Sigmoid
from cnnviz.network.layers.activations import Activation


def _changed(architecture: Architecture, change: Callable[[Layer], Layer | None]) -> Architecture:
    """A layer that becomes None is left out. Whatever read it, or a renamed one, is rewired."""
    layers, now = [], dict[str, str]()
    for old in architecture.layers:
        inputs = tuple(now.get(name, name) for name in old.inputs)
        if (new := change(old)) is None:
            now[old.name] = inputs[0]
        else:
            now[old.name] = new.name
            layers.append(replace(new, inputs=inputs))
    return Architecture(architecture.input, layers, architecture.classes, architecture.task)


def hidden_activations(architecture: Architecture) -> list[Layer]:
    return [layer for layer in architecture.layers[:-1] if isinstance(layer, Activation)]


def mixes_activations(architecture: Architecture) -> bool:
    """As MobileNetV3 does. No one activation can stand for them all, so they stay as they are."""
    on_maps = (x for x in hidden_activations(architecture) if len(architecture.shapes[x.name]) == 3)
    return len({layer.kind for layer in on_maps}) > 1


def with_activations(architecture: Architecture, on_maps: str, on_vectors: str) -> Architecture:
    """Each is a layer kind, "leaky_relu-0.1" with a slope, or "none"."""
    if mixes_activations(architecture):
        raise CnnvizError("This architecture has several kinds of activation, and they cannot be changed.")
    hidden = {layer.name for layer in hidden_activations(architecture)}

    def change(layer: Layer) -> Layer | None:
        if layer.name not in hidden:
            return layer
        kind, _, slope = (on_maps if len(architecture.shapes[layer.name]) == 3 else on_vectors).partition("-")
        name = layer.name.replace(layer.kind, kind)  # tanh1 must not be the name of a ReLU
        return None if kind == "none" else LeakyReLU(name, float(slope)) if slope else KINDS[kind](name)

    return _changed(architecture, change)


def with_pooling(architecture: Architecture, rule: str) -> Architecture:
    def change(layer: Layer) -> Layer:
        if not isinstance(layer, MaxPool | AvgPool):
            return layer
        kind = MaxPool if rule == "max" else AvgPool
        return kind(layer.name, layer.size, layer.stride, layer.padding, layer.ceil, layer.padding_after)

    return _changed(architecture, change)


def with_sigmoids(architecture: Architecture) -> Architecture:
    return _changed(architecture, lambda x: Sigmoid("sigmoids") if x is architecture.layers[-1] else x)


def has_strided_stem(architecture: Architecture) -> bool:
    first = architecture.layers[0]
    return (
        isinstance(first, Conv)
        and first.stride != 1
        and any(x.kind == "global_pool" for x in architecture.layers)
    )


def with_stem(architecture: Architecture, stem: str) -> Architecture:
    """One of `layouts.STEMS`."""
    first = architecture.layers[0]
    pool = next((layer for layer in architecture.layers if isinstance(layer, MaxPool)), None)

    def change(layer: Layer) -> Layer | None:
        if layer is first and isinstance(layer, Conv) and "first stride 1" in stem:
            return replace(layer, stride=1)
        return None if layer is pool and "no first pool" in stem else layer

    return _changed(architecture, change)
