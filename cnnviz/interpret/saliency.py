"""Saliency (Simonyan and others, 2013): how a class's score would change with each pixel."""

import torch
from torch import Tensor

from cnnviz.network import Network
from cnnviz.network.devices import full_precision


def saliency(network: Network, x: Tensor, target: int) -> Tensor:
    """The gradient, with its sign. Of a pixel's colour channels, the strongest stands for it."""
    batch = x[None].to(network.device).requires_grad_()
    score = network.forward(batch)[network.architecture.scores][0, target]
    with full_precision(network.device):
        gradient = torch.autograd.grad(score, batch)[0][0].cpu()
    return gradient.gather(0, gradient.abs().argmax(0, keepdim=True))[0]
