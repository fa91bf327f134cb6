"""Grad-CAM (Selvaraju and others, 2017): where in a layer's maps the evidence for a class lies."""

import math

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import INPUT, Architecture, Network, Trace
from cnnviz.network.devices import full_precision
from cnnviz.network.layers.weighted import Filtering


def cam_layers(architecture: Architecture) -> list[str]:
    """The layers that lead to the answer, and whose maps lie over the picture.

    Attention, say, rearranges maps into tables. A convolution shows that they are maps again.
    """
    leading, over_the_picture = {architecture.layers[-1].name}, {INPUT}
    for layer in reversed(architecture.layers):
        if layer.name in leading:
            leading.update(layer.inputs)
    for layer in architecture.layers:
        keeps_places = layer.reads_exactly(architecture.shapes_into(layer))
        if isinstance(layer, Filtering) or (keeps_places and over_the_picture.intersection(layer.inputs)):
            over_the_picture.add(layer.name)
    suited = (leading & over_the_picture) - {INPUT}
    return [
        name for name, shape in architecture.shapes.items() if name in suited and math.prod(shape[1:]) > 1
    ]


def usual_layer(architecture: Architecture) -> str | None:
    """The last of those, before the maps are pooled."""

    def is_pooled(name: str) -> bool:
        layer = architecture.layer(name)
        return layer.keeps_maps and math.prod(architecture.shapes[name]) < math.prod(
            architecture.shape_into(layer)
        )

    return min(reversed(cam_layers(architecture)), key=is_pooled, default=None)


def grad_cam(network: Network, x: Tensor, target: int, layer: str) -> Tensor:
    """The layer's maps, each weighted by its mean gradient, added up, with what is negative cut off."""
    return grad_cam_of(network, network.trace(x), target, layer)


def grad_cam_of(network: Network, trace: Trace, target: int, layer: str) -> Tensor:
    """The same, given the network's trace. Only the layers that follow from `layer` are run again."""
    if len(network.architecture.shapes.get(layer, ())) != 3:
        raise CnnvizError(f"Grad-CAM needs a layer of feature maps, and “{layer}” is not one.")

    def traced(name: str) -> Tensor:
        return trace[name][None].to(network.device, copy=True)

    maps = traced(layer).requires_grad_()
    outputs = {layer: maps}
    with full_precision(network.device):
        for later in network.layers:
            if any(name in outputs for name in later.inputs):
                inputs = [outputs[name] if name in outputs else traced(name) for name in later.inputs]
                # On MPS, batch norm's gradient is right only for contiguous inputs.
                inputs = [x.contiguous() for x in inputs]
                outputs[later.name] = later.forward(inputs, network.weights_of(later), False)
        scores = outputs.get(network.architecture.scores)
        if scores is None or not scores.requires_grad:  # the layer has no say in the answer
            return torch.zeros(maps.shape[2:])
        (gradient,) = torch.autograd.grad(scores[0, target], maps, materialize_grads=True)
    importance = gradient.mean((2, 3), keepdim=True)
    return (importance * maps).sum(1).relu()[0].detach().cpu()
