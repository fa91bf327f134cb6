"""Grad-CAM (Selvaraju and others, 2017): where in a layer's maps the evidence for a class lies."""

import math

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, Network
from cnnviz.network.layers import Layer


def usual_layer(architecture: Architecture) -> str | None:
    """The last maps on the way to the scores, before they are pooled."""
    shapes = architecture.shapes

    def is_pooled(layer: Layer) -> bool:
        return layer.keeps_maps and math.prod(shapes[layer.name]) < math.prod(architecture.shape_into(layer))

    on_the_way, maps = {architecture.layers[-1].name}, []
    for layer in reversed(architecture.layers):
        if layer.name in on_the_way:
            on_the_way.update(layer.inputs)
            if min(shapes[layer.name][1:], default=1) > 1:
                maps.append(layer)
    return next((layer.name for layer in sorted(maps, key=is_pooled)), None)


def grad_cam(network: Network, x: Tensor, target: int, layer: str) -> Tensor:
    """The layer's maps, each weighted by its mean gradient, added up, with what is negative cut off."""
    if len(network.architecture.shapes.get(layer, ())) != 3:
        raise CnnvizError(f"Grad-CAM needs a layer of feature maps, and “{layer}” is not one.")
    outputs = network.forward(x[None].to(network.device).requires_grad_())
    score, maps = outputs[network.architecture.scores][0, target], outputs[layer]
    (gradient,) = torch.autograd.grad(score, maps, materialize_grads=True)
    importance = gradient.mean((2, 3), keepdim=True)
    return (importance * maps).sum(1).relu()[0].detach().cpu()
