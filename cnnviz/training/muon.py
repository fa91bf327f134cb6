"""Muon, after Keller Jordan and others: momentum with each update made roughly orthogonal.

Gradients are dominated by a few directions. Giving every direction the same step fits a small
network in fewer epochs than Adam needs. PyTorch's own Muon does not take convolution filters.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

MOMENTUM = 0.95


class Muon(torch.optim.Optimizer):
    """For the weights of hidden layers. A bank of filters counts as a matrix with a filter a row."""

    def __init__(self, weights: Sequence[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                velocity = self.state[weight].setdefault("velocity", torch.zeros_like(weight))
                velocity.lerp_(weight.grad, 1 - MOMENTUM)
                update = orthogonalize(weight.grad.lerp(velocity, MOMENTUM).flatten(1))
                # As large as Adam's step, so that they share a learning rate.
                size = 0.2 * math.sqrt(max(update.shape))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * size)


def orthogonalize(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalize(matrix.T).T  # The products below are smaller this way round.
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.775 * gram + 2.0315 * gram @ gram) @ x
    return x
