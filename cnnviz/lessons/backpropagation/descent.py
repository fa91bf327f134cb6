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
KEYS = {"filter": "conv.weight", "weights": "scores.weight"}


class Pass:
    """A forward and a backward pass. `value` and `gradient` hold each layer and each set of weights."""

    def __init__(self, image: Any, kernel: Any, weights: Any, truth: int) -> None:
        self.image, self.truth = tensor(image), truth
        learnt = {
            KEYS["filter"]: tensor(kernel).clone().requires_grad_(),
            KEYS["weights"]: tensor(weights).clone().requires_grad_(),
        }
        outputs = tiny(tuple(self.image.shape), LAYERS, learnt).forward(self.image[None, None])
        loss = F.cross_entropy(outputs["scores"][0], torch.tensor(truth))
        wanted = {name: outputs[name] for name in ("conv", "relu", "pooled", "scores")}
        wanted |= {name: learnt[key] for name, key in KEYS.items()}
        gradients = torch.autograd.grad(loss, list(wanted.values()))
        self.loss = float(loss.detach())
        self.value = {name: x.detach().squeeze() for name, x in (outputs | wanted).items()}
        self.gradient: dict[str, Tensor] = {
            name: x.squeeze() for name, x in zip(wanted, gradients, strict=True)
        }

    def after_step(self, learning_rate: float) -> "Pass":
        kernel, weights = (self.value[name] - learning_rate * self.gradient[name] for name in KEYS)
        return Pass(self.image, kernel, weights, self.truth)
