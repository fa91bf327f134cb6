"""Grad-CAM (Selvaraju and others, 2017): where in a layer's maps the evidence for a class lies."""

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import Network


def grad_cam(network: Network, x: Tensor, target: int, layer: str) -> Tensor:
    """The layer's maps, each weighted by its mean gradient, added up, with what is negative cut off."""
    if len(network.architecture.shapes.get(layer, ())) != 3:
        raise CnnvizError(f"Grad-CAM needs a layer of feature maps, and “{layer}” is not one.")
    outputs = network.forward(x[None].to(network.device).requires_grad_())
    score, maps = outputs[network.architecture.scores][0, target], outputs[layer]
    (gradient,) = torch.autograd.grad(score, maps, materialize_grads=True)
    importance = gradient.mean((2, 3), keepdim=True)
    return (importance * maps).sum(1).relu()[0].detach().cpu()
