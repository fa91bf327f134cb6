"""The backpropagation lesson's network, and one step of gradient descent on it."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.lessons.kit.by_hand import tensor, tiny
from cnnviz.network.layers import Conv, Dense, Flatten, MaxPool, ReLU, Softmax

LAYERS = [
    Conv("conv", 1, 2, bias=False),
    ReLU("relu"),
    MaxPool("pool"),
    Flatten("pooled"),
    Dense("scores", 2, bias=False),
    Softmax("probabilities"),
]
LEARNT = ("filter", "weights")


def forward(image: Tensor, kernel: Tensor, weights: Tensor, truth: int) -> tuple[dict[str, Tensor], Tensor]:
    """Each layer's output, and the loss."""
    network = tiny(tuple(image.shape), LAYERS, {"conv.weight": kernel, "scores.weight": weights})
    outputs = network.forward(image[None, None])
    return outputs, -F.log_softmax(outputs["scores"][0], 0)[truth]


class Pass:
    """A forward and a backward pass. `value` and `gradient` hold each layer and each set of weights."""

    def __init__(self, image: Any, kernel: Any, weights: Any, truth: int) -> None:
        self.image, self.truth = tensor(image), truth
        learnt = [tensor(x).clone().requires_grad_() for x in (kernel, weights)]
        outputs, loss = forward(self.image, learnt[0], learnt[1], truth)
        wanted = {name: outputs[name] for name in ("conv", "relu", "pooled", "scores")}
        wanted |= dict(zip(LEARNT, learnt, strict=True))
        gradients = torch.autograd.grad(loss, list(wanted.values()))
        self.loss = float(loss.detach())
        self.value = {name: x.detach().squeeze() for name, x in (outputs | wanted).items()}
        self.gradient: dict[str, Tensor] = {
            name: x.squeeze() for name, x in zip(wanted, gradients, strict=True)
        }

    def _updated(self, rate: float | Tensor) -> tuple[Tensor, Tensor]:
        kernel, weights = (self.value[name] - rate * self.gradient[name] for name in LEARNT)
        return kernel, weights

    def after_step(self, learning_rate: float) -> "Pass":
        return Pass(self.image, *self._updated(learning_rate), self.truth)

    def losses_after_step(self, learning_rates: Tensor) -> Tensor:
        """One for each rate, from a single batched pass."""
        loss_at = torch.vmap(lambda rate: forward(self.image, *self._updated(rate), self.truth)[1])
        return tensor(loss_at(tensor(learning_rates)))
