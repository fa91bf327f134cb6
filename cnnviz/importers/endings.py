"""Classifiers that do not end in a softmax: those with a sigmoid for each class, and those with one logit."""

import math
from dataclasses import replace

import torch

from cnnviz.importers.labels import numbers_as_names
from cnnviz.network import Architecture, Network
from cnnviz.network.layers import Dense, Flatten, Layer, Sigmoid, Softmax


def gives_one_number(architecture: Architecture) -> bool:
    """It could be a logit or a measurement, and only its owner knows which."""
    return architecture.task == "image" and math.prod(architecture.shapes[architecture.layers[-1].name]) == 1


def as_classifier(network: Network) -> Network:
    """Sigmoids stay, since their values are the owner's answers. One logit z becomes the scores 0 and z."""
    old, weights = network.architecture, dict(network.weights)
    *layers, end = old.layers if isinstance(old.layers[-1], Sigmoid) else (*old.layers, None)
    shape = old.shapes[old.layers[-1].name]
    count = math.prod(shape)

    def unused(name: str) -> str:
        return unused(f"{name}_") if name in old.shapes else name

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
