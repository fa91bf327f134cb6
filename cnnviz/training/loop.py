"""The training loop: minibatch gradient descent on the forward pass that the app shows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.network import Network
from cnnviz.training.evaluation import Examples
from cnnviz.training.muon import Muon

Augment = Callable[[Tensor, torch.Generator], Tensor]
"""Takes a batch and gives a randomly changed one with the same labels."""

WARM_UP_SHARE = 0.05


@dataclass(frozen=True)
class Settings:
    epochs: int = 5
    batch_size: int = 128
    learning_rate: float = 0.005
    """The peak. The rate climbs to it and then falls to zero."""
    weight_decay: float = 0.02
    label_smoothing: float = 0.0
    muon: bool = False
    """Update the hidden layers with Muon. Everything else always uses AdamW."""
    seed: int = 0
    report_every: int | None = None
    """In steps. The end of an epoch is always reported."""


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    epoch: float
    loss: float
    """The mean training loss since the last report."""
    network: Network
    """A copy, which further training leaves alone."""


def train(
    start: Network, examples: Examples, settings: Settings, augment: Augment | None = None
) -> Iterator[Progress]:
    """Train a copy of a classifier, on its device. Stop iterating to stop training."""
    # With channels last, convolution and pooling are several times faster on a CPU.
    network = _copy(start, torch.channels_last)
    inputs, labels = examples.inputs.to(network.device), examples.labels.to(network.device)
    # Batches of nearly equal size, since batch norm cannot work on a last batch of one.
    batches = max(1, len(examples) // settings.batch_size)
    steps = settings.epochs * batches
    optimizers = _optimizers(network, settings)
    generator = torch.Generator(network.device).manual_seed(settings.seed)
    torch.manual_seed(settings.seed)  # Dropout draws from the global generator.

    step, losses = 0, []
    for _ in range(settings.epochs):
        order = torch.randperm(len(examples), generator=generator, device=network.device)
        for batch in order.tensor_split(batches):
            x = augment(inputs[batch], generator) if augment else inputs[batch]
            logits = network.forward(x, training=True)[network.architecture.scores]
            loss = F.cross_entropy(logits, labels[batch], label_smoothing=settings.label_smoothing)
            loss.backward()
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = settings.learning_rate * _rate_share(step, steps)
                optimizer.step()
                optimizer.zero_grad()

            step += 1
            losses.append(loss.detach())  # Reading the number now would make the CPU wait for the GPU.
            if step % batches == 0 or len(losses) == settings.report_every:
                yield Progress(step, steps, step / batches, float(torch.stack(losses).mean()), _copy(network))
                losses.clear()


def _copy(network: Network, layout: torch.memory_format = torch.contiguous_format) -> Network:
    return network.with_weights(
        {
            key: tensor.detach().clone(memory_format=layout if tensor.ndim == 4 else torch.contiguous_format)
            for key, tensor in network.weights.items()
        }
    )


def _optimizers(network: Network, settings: Settings) -> list[torch.optim.Optimizer]:
    learnt = [network.weights[key].requires_grad_() for key in network.learnt]
    matrices = [tensor for tensor in learnt if tensor.ndim > 1]
    biases = [tensor for tensor in learnt if tensor.ndim == 1]
    rate, decay = settings.learning_rate, settings.weight_decay
    optimizers: list[torch.optim.Optimizer] = []
    if settings.muon and len(matrices) > 2:
        optimizers.append(Muon(matrices[1:-1], rate, decay))
        matrices = [matrices[0], matrices[-1]]
    groups = [{"params": matrices, "weight_decay": decay}, {"params": biases, "weight_decay": 0.0}]
    return [*optimizers, torch.optim.AdamW(groups, lr=rate)]


def _rate_share(step: int, steps: int) -> float:
    """A straight line up to 1, and another down to 0."""
    warm_up = math.ceil(WARM_UP_SHARE * steps)
    return min((step + 1) / warm_up, (steps - step) / max(1, steps - warm_up))
