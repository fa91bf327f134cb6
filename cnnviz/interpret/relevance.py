"""How much each feature map matters to a class."""

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.network.devices import fetch, full_precision


def relevance(network: Network, x: Tensor, target: int) -> dict[str, Tensor]:
    """For each layer of maps, each map's values times the gradient of the class's score, added up.

    To a first approximation, that is what the score would lose without the map. A segmentation's score is
    the sum over its pixels.
    """
    scores = network.architecture.scores
    if target >= len(network.classes):
        raise CnnvizError("There is no such class.")
    outputs = network.forward(x[None].to(network.device).requires_grad_())
    maps = {name: output for name, output in outputs.items() if output.ndim == 4 and output.requires_grad}
    with full_precision(network.device):
        score = outputs[scores][0, target].sum()
        gradients = torch.autograd.grad(score, list(maps.values()), materialize_grads=True)
    each = zip(maps.items(), gradients, strict=True)
    return fetch(
        {name: (y.detach() * gradient).sum((0, 2, 3)) for (name, y), gradient in each}, network.device
    )
