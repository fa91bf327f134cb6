"""Pairing a state dict's tensors with an architecture's layers, which may have other names."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from cnnviz.errors import CnnvizError
from cnnviz.importers.labels import numbers_as_names
from cnnviz.importers.variants import has_strided_stem
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.architecture import shape_text
from cnnviz.network.explanation import Shape
from cnnviz.network.layers import Conv, Dense, Layer

WRAPPERS = {"module", "_orig_mod"}  # from DataParallel and torch.compile
Shapes = dict[str, Shape]  # of one layer's tensors: weight, bias, …


class Match(NamedTuple):
    architecture: Architecture  # with as many classes as the file has
    keys: dict[str, str]  # for each of its weights, the file's key
    by_order: dict[str, str]  # the file's name for each layer that only its order told apart


def match(shapes: Mapping[str, Shape], ordered: bool, architecture: Architecture) -> Match:
    """It needs only the tensors' shapes. `ordered` says that the keys are as the model defined them."""
    theirs, keys = by_layer(shapes)
    architecture = _with_their_classes(_with_their_first_filters(architecture, theirs), theirs)
    pairs, by_order = _paired(_layers_of(architecture), theirs, ordered)
    found = {
        f"{ours}.{part}": keys[f"{name}.{part}"] for ours, name in pairs.items() for part in theirs[name]
    }
    return Match(architecture, found, {ours: name for ours, name in pairs.items() if ours in by_order})


def by_layer(shapes: Mapping[str, Shape]) -> tuple[dict[str, Shapes], dict[str, str]]:
    """Each layer's shapes, and the file's key for each "layer.part"."""
    layers: dict[str, Shapes] = defaultdict(dict)
    keys = {}
    for key, name in _plain_names(list(shapes)).items():
        layer, _, part = name.rpartition(".")
        layer = layer[-150:] or "layer"  # a model that is one nn.Linear has no name for it
        layers[layer][part], keys[f"{layer}.{part}"] = shapes[key], key
    return dict(layers), keys


def _plain_names(keys: Sequence[str]) -> dict[str, str]:
    """Without wrappers, or a start that all share, such as Lightning's "model."."""
    paths = {key: [word for word in key.split(".") if word not in WRAPPERS] for key in keys}
    while len({tuple(path[:1]) for path in paths.values()}) == 1 and all(len(x) > 2 for x in paths.values()):
        paths = {key: path[1:] for key, path in paths.items()}
    names = {key: ".".join(path) for key, path in paths.items()}
    return names if len(set(names.values())) == len(names) else {key: key for key in keys}


def _layers_of(architecture: Architecture) -> dict[str, Shapes]:
    shapes = {x.name: x.weight_shapes(architecture.shape_into(x)) for x in architecture.layers}
    return {name: own for name, own in shapes.items() if own}


def _left_for(layer: Layer, architecture: Architecture, theirs: dict[str, Shapes]) -> list[Shape]:
    """The shapes of the file's weights that remain when every other layer has taken its own."""
    left = list(theirs.values())
    for name, shapes in _layers_of(architecture).items():
        if name != layer.name and shapes in left:
            left.remove(shapes)
    return [shapes.get("weight", ()) for shapes in left]


def _with_their_first_filters(architecture: Architecture, theirs: dict[str, Shapes]) -> Architecture:
    """People give a famous network grey pictures, and a ResNet smaller filters for small ones."""
    first = architecture.layers[0]
    if not isinstance(first, Conv):
        return architecture
    starts = ((first.filters, 1), (first.filters, 3))
    found = [x for x in _left_for(first, architecture, theirs) if len(x) == 4 and x[:2] in starts]
    if len(found) != 1:
        return architecture
    (_, channels, *size), (_, height, width) = found[0], architecture.input.shape
    if has_strided_stem(architecture) and size[0] == size[1] != first.size:
        first = replace(first, size=size[0], padding=size[0] // 2)
    spec = (
        architecture.input
        if channels == architecture.input.shape[0]
        else InputSpec((channels, height, width))
    )
    return Architecture(spec, [first, *architecture.layers[1:]], architecture.classes, architecture.task)


def _with_their_classes(architecture: Architecture, theirs: dict[str, Shapes]) -> Architecture:
    last = architecture.layer(architecture.scores) if architecture.task == "classes" else None
    if not isinstance(last, Dense):
        return architecture
    counts = [x[0] for x in _left_for(last, architecture, theirs) if x[1:] == architecture.shape_into(last)]
    if len(counts) != 1 or counts[0] == last.units or not 1 <= counts[0] <= 100_000:
        return architecture
    layers = [replace(last, units=counts[0]) if x is last else x for x in architecture.layers]
    if counts[0] == 1:  # a logit, or a measurement
        return Architecture(architecture.input, layers[:-1], task="image")
    return Architecture(architecture.input, layers, numbers_as_names(counts[0]))


def _paired(
    ours: dict[str, Shapes], theirs: dict[str, Shapes], ordered: bool
) -> tuple[dict[str, str], list[str]]:
    pairs: dict[str, str] = {}
    by_order: list[str] = []
    for name, shapes in ours.items():
        if name in pairs:
            continue
        alike, offered = ([x for x in side if side[x] == shapes] for side in (ours, theirs))
        if len(offered) < len(alike):
            raise CnnvizError(_missing(alike[len(offered)], ours, theirs))
        if len(offered) > len(alike):
            raise CnnvizError(_spare(offered[-1], theirs))
        if set(alike) == set(offered):
            offered = alike
        elif len(alike) > 1:
            offered = _in_order(offered, ordered)
            by_order += alike
        pairs |= zip(alike, offered, strict=True)
    if spare := [name for name in theirs if name not in pairs.values()]:
        raise CnnvizError(_spare(spare[0], theirs))
    return {name: pairs[name] for name in ours}, by_order


def _in_order(names: list[str], ordered: bool) -> list[str]:
    """Layers of one shape. Names that differ only in their numbers have an order of their own."""
    numbered = len({re.sub("[0-9]+", "#", name) for name in names}) == 1
    by_number = sorted(names, key=lambda name: [int(x) for x in re.findall("[0-9]+", name)])
    if not numbered and ordered:
        return names
    if numbered and (names == by_number or not ordered):
        return by_number
    raise CnnvizError(
        f"“{names[0]}” and “{names[1]}” have the same shape, and the file does not make plain which runs "
        "first. Export the model as ONNX, or use cnnviz.from_torch."
    )


def _described(shapes: Shapes) -> str:
    return ", ".join(
        f"{part} {shape_text(shape) or 'of one number'}" for part, shape in list(shapes.items())[:4]
    )


def _missing(name: str, ours: dict[str, Shapes], theirs: dict[str, Shapes]) -> str:
    unclaimed = [other for other, shapes in theirs.items() if shapes not in ours.values()]
    instead = name if name in unclaimed else next(iter(unclaimed), None)
    found = (
        "has no more of that shape"
        if instead is None
        else f"has “{instead}” with {_described(theirs[instead])}"
    )
    return f"Layer “{name}” needs {_described(ours[name])}, but the file {found}."


def _spare(name: str, theirs: dict[str, Shapes]) -> str:
    return f"The file has “{name}” ({_described(theirs[name])}), and this architecture has no layer for it."
