"""What a model's last layer means, where it is not a softmax over class scores."""

import math
from dataclasses import replace
from functools import partial

import torch

from cnnviz.errors import CnnvizError
from cnnviz.importers.labels import numbers_as_names
from cnnviz.network import INPUT, Architecture, Network
from cnnviz.network.layers import Add, Conv, Dense, Flatten, Layer, Sigmoid, Softmax, Upsample
from cnnviz.network.layers.base import shape_text
from cnnviz.network.layers.weighted import Weighted


def gives_one_number(architecture: Architecture) -> bool:
    """It could be a logit or a measurement, and only its owner knows which."""
    return architecture.task == "image" and math.prod(architecture.shapes[architecture.layers[-1].name]) == 1


def _unused(architecture: Architecture, name: str) -> str:
    return _unused(architecture, f"{name}_") if name in architecture.shapes else name


def as_classifier(network: Network) -> Network:
    """Sigmoids stay, since their values are the owner's answers. One logit z becomes the scores 0 and z."""
    old, weights = network.architecture, dict(network.weights)
    *layers, end = old.layers if isinstance(old.layers[-1], Sigmoid) else (*old.layers, None)
    shape = old.shapes[old.layers[-1].name]
    count = math.prod(shape)
    unused = partial(_unused, old)

    if len(shape) > 1:
        layers.append(Flatten(unused("flatten")))
    if end and count > 1:
        ending: Layer = replace(end, inputs=())
    else:
        # sigmoid(z) is the second share of softmax(0, z)
        count, ending = 2, Softmax(unused("softmax"))
        if isinstance(last := layers[-1], Dense):
            layers[-1] = replace(last, units=2)
            for part, x in network.weights_of(last).items():
                weights[f"{last.name}.{part}"] = torch.cat([torch.zeros_like(x), x])
        else:
            layers.append(Dense(name := unused("scores"), 2, bias=False))
            weights[f"{name}.weight"] = torch.tensor([[0.0], [1.0]])
    architecture = Architecture(old.input, [*filter(None, layers), ending], numbers_as_names(count))
    return replace(network, architecture=architecture, weights=weights)


def classes_as_segmentation(architecture: Architecture) -> int:
    """How many classes its last maps would be the scores of. One map is a logit, and so stands for two."""
    shape = architecture.shapes[architecture.layers[-1].name]
    is_candidate = architecture.task in ("image", "segmentation") and math.prod(shape[1:]) > 1
    return max(shape[0], 2) if is_candidate else 0


def _are_bare_scores(architecture: Architecture, name: str) -> bool:
    """Weighted sums with no activation after them, though they may have been enlarged or added up."""
    sources = {name}
    for layer in reversed(architecture.layers):
        if layer.name in sources and isinstance(layer, Upsample | Add):
            sources = sources - {layer.name} | set(layer.inputs)
    return INPUT not in sources and all(isinstance(architecture.layer(x), Weighted) for x in sources)


def looks_like_segmentation(architecture: Architecture) -> bool:
    """It ends in a softmax at each pixel, or it enlarges its maps again and ends in bare scores.

    One map or three could as well be a picture, as from an autoencoder. Those need class names.
    """
    last = architecture.layers[-1]
    if not classes_as_segmentation(architecture):
        return False
    maps, rows, _ = architecture.shapes[last.name]
    if isinstance(last, Softmax):
        return maps > 1
    enlarges = any(1 < shape[1] <= 0.75 * rows for shape in architecture.shapes.values() if shape[1:])
    return (
        enlarges
        and _are_bare_scores(architecture, last.name)
        and maps not in (1, 3)
        and 2 * rows >= architecture.input.shape[1]
    )


def as_segmentation(network: Network) -> Network:
    """With a softmax at each pixel. A single map of logits z becomes the scores 0 and z."""
    old, weights = network.architecture, dict(network.weights)
    layers, count = list(old.layers), classes_as_segmentation(old)
    has_one_map = old.shapes[layers[-1].name][0] == 1
    if isinstance(layers[-1], Sigmoid):
        if not has_one_map:
            raise CnnvizError("It ends in a sigmoid for each map, so its pixels have no one class to name.")
        source = layers.pop().inputs
    else:
        source = (layers[-1].name,)
    if has_one_map:
        layers.append(Conv(name := _unused(old, "scores"), 2, 1, bias=False, inputs=source))
        weights[f"{name}.weight"] = torch.tensor([0.0, 1.0]).view(2, 1, 1, 1)
    if not isinstance(layers[-1], Softmax):
        layers.append(Softmax(_unused(old, "softmax")))
    architecture = Architecture(old.input, layers, numbers_as_names(count), "segmentation")
    return replace(network, architecture=architecture, weights=weights)


def outputs_in_words(architecture: Architecture) -> str:
    """For an import's report. A classifier with no other output needs no words."""
    main, *others = architecture.outputs
    shape, sentences = architecture.shapes[main], []
    if architecture.task == "segmentation":
        sentences.append(f"It is a segmentation: each of {shape_text(shape[1:])} pixels gets a class.")
    elif classes_as_segmentation(architecture):
        sentences.append(
            f"It gives {'a map' if shape[0] == 1 else 'maps'} of {shape_text(shape[1:])} pixels."
        )
    if others:
        named = ", ".join(f"“{name}” ({shape_text(architecture.shapes[name])})" for name in others[:8])
        sentences.append(f"It also gives {named}{' and more' if others[8:] else ''}.")
    return " ".join(sentences)
