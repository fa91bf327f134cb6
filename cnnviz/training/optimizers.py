"""The rules that turn gradients into steps.

SGD and Adam are PyTorch's own, called as functions. Its optimizer classes would first load its compiler,
which takes about as long as a whole run on MNIST.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor
from torch.optim.adamw import adamw
from torch.optim.sgd import sgd


class Optimizer(ABC):
    def __init__(self, weights: Sequence[Tensor], momentum: float = 0.9, weight_decay: float = 0.0) -> None:
        self.weights, self.momentum, self.weight_decay = list(weights), momentum, weight_decay
        self.velocities = [torch.zeros_like(weight) for weight in weights]  # running means of the gradients

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """A layer that the loss does not depend on has no gradient, and stays as it is."""
        if moving := [i for i, weight in enumerate(self.weights) if weight.grad is not None]:
            self._move(moving, rate)

    def zero_grad(self) -> None:
        for weight in self.weights:
            weight.grad = None

    def _state(self, moving: list[int], *more: list[Tensor]) -> list[list[Tensor]]:
        """The weights that are to move, their gradients, their velocities, and their part of `more`."""
        gradients = cast(list[Tensor], [weight.grad for weight in self.weights])
        return [[each[i] for i in moving] for each in (self.weights, gradients, self.velocities, *more)]

    @abstractmethod
    def _move(self, moving: list[int], rate: float) -> None: ...


class SGD(Optimizer):
    def _move(self, moving: list[int], rate: float) -> None:
        weights, gradients, velocities = self._state(moving)
        sgd(
            weights,
            gradients,
            [*velocities],
            lr=rate,
            momentum=self.momentum,
            weight_decay=self.weight_decay,
            dampening=0,
            nesterov=False,
            maximize=False,
        )


class Adam(Optimizer):
    """AdamW: the decay shrinks the weights themselves, and does not go through the running means."""

    def __init__(self, weights: Sequence[Tensor], momentum: float = 0.9, weight_decay: float = 0.0) -> None:
        super().__init__(weights, momentum, weight_decay)
        self.fused = all(x.device.type in ("cpu", "cuda") for x in weights)  # one pass over all the weights
        self.squares = [torch.zeros_like(weight) for weight in weights]
        self.steps = [torch.zeros((), device=weight.device if self.fused else "cpu") for weight in weights]

    def _move(self, moving: list[int], rate: float) -> None:
        weights, gradients, velocities, squares, steps = self._state(moving, self.squares, self.steps)
        adamw(
            *(weights, gradients, velocities, squares, [], steps),
            lr=rate,
            beta1=self.momentum,
            beta2=0.999,
            eps=1e-8,
            weight_decay=self.weight_decay,
            fused=self.fused,
            amsgrad=False,
            maximize=False,
        )


class Muon(Optimizer):
    """After Keller Jordan and others: momentum, with each update made roughly orthogonal.

    Gradients are dominated by a few directions. Giving every direction the same step fits a network in fewer
    epochs than Adam needs. It is for hidden layers, whose filters count as a matrix with a filter a row.
    PyTorch's own Muon does not take filters.
    """

    def __init__(self, weights: Sequence[Tensor], weight_decay: float = 0.0) -> None:
        super().__init__(weights, 0.95, weight_decay)

    def _move(self, moving: list[int], rate: float) -> None:
        for weight, gradient, velocity in zip(*self._state(moving), strict=True):
            velocity.lerp_(gradient, 1 - self.momentum)
            update = orthogonalize(gradient.lerp(velocity, self.momentum).flatten(1))
            size = 0.2 * math.sqrt(max(update.shape))  # as large as Adam's step, so that they share a rate
            weight.mul_(1 - rate * self.weight_decay)
            weight.sub_(update.reshape(weight.shape), alpha=rate * size)


def orthogonalize(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalize(matrix.T).T  # The products below are smaller this way round.
    x: Tensor = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        # 3.4445 x + (−4.775 gram + 2.0315 gram²) x, in two calls
        x = x.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
