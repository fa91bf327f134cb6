"""The training loop: minibatch gradient descent on the forward pass that the app shows."""

import math
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.dataset import Examples, as_pixels
from cnnviz.network import Network
from cnnviz.network.devices import fastest_layout, repeatable, send
from cnnviz.network.layers import Sigmoid, Softmax
from cnnviz.training.augmentation import AUGMENTATIONS, Augment
from cnnviz.training.optimizers import SGD, Adam, Muon, Optimizer
from cnnviz.training.settings import Settings

REPLAY_AFTER = 60  # steps; any sooner, and the network still remembers the picture itself
MIXED_PRECISION_FROM = 2 * 10**9  # multiply-adds a batch; below it a GPU is waiting for Python anyway

Loss = Callable[[Tensor, Tensor], Tensor]
"""From a batch's scores and its targets to each picture's loss."""


@dataclass(frozen=True)
class Step:
    """Its tensors are on the device. Reading one makes the CPU wait for a GPU, so do that seldom."""

    number: int  # from 1
    steps: int
    epoch: float
    network: Network  # with this step's gradients. The next step changes it, so keep a `snapshot`
    scores: Tensor  # of the batch's new pictures, before the update
    labels: Tensor


def batches_in(examples: int, settings: Settings) -> int:
    """They are made nearly equal in size, since batch norm cannot work on a last batch of one."""
    return max(1, examples // settings.batch_size)


def train(
    start: Network,
    examples: Examples,
    settings: Settings,
    frozen: Collection[str] = (),
    augment: Augment | None = None,
    loss: Loss | None = None,
    eval_mode: bool = False,
) -> Iterator[Step]:
    """Train a copy, on its device. Stop iterating to stop. With no loss given, it is a classifier.

    In `eval_mode` it learns as it is used: batch norm keeps its stored statistics, and nothing drops out.
    """
    network = snapshot(start, fastest_layout(start.device))
    device, spec, end = network.device, network.architecture.input, network.layers[-1]
    last = end.inputs[0] if isinstance(end, Softmax | Sigmoid) else end.name  # losses are exact on scores
    loss = loss or partial(F.cross_entropy, label_smoothing=settings.smoothing, reduction="none")
    learning = {layer.name for layer in network.layers} - set(frozen)
    optimizers = _optimizers(network, learning, settings)
    augment = augment or AUGMENTATIONS[settings.augmentation]
    images, labels = examples.images.to(device), examples.labels.to(device)
    batches = batches_in(len(examples), settings)
    steps = settings.epochs * batches
    mixed = uses_mixed_precision(network, settings)
    generator = torch.Generator().manual_seed(settings.seed)  # on the CPU, so every device gets the same
    torch.manual_seed(settings.seed)  # dropout draws from the global generator
    hardest: deque[Tensor] = deque()

    for epoch in range(settings.epochs):
        order = send(torch.randperm(len(examples), generator=generator), device)
        for step, new in enumerate(order.tensor_split(batches), epoch * batches):
            rows = torch.cat([new, hardest.popleft()]) if len(hardest) == REPLAY_AFTER else new
            pixels = augment(as_pixels(images[rows], spec), generator)
            x, y = spec.from_pixels(pixels), labels[rows]
            with repeatable(device):
                with torch.autocast("cuda", torch.bfloat16, enabled=mixed):
                    scores = network.forward(x, () if eval_mode else learning, until=last)[last].float()
                losses = loss(scores, y)
                losses.mean().backward()
            for optimizer in optimizers:
                optimizer.step(settings.learning_rate_at(step, steps))
            if settings.replay:
                hardest.append(rows[losses.detach().topk(math.ceil(settings.replay * len(new))).indices])
            yield Step(
                step + 1, steps, (step + 1) / batches, network, scores.detach()[: len(new)], y[: len(new)]
            )
            for optimizer in optimizers:
                optimizer.zero_grad()


def uses_mixed_precision(network: Network, settings: Settings) -> bool:
    """bfloat16 has a 32-bit float's range, so small gradients need no scaling."""
    return (
        network.device.type == "cuda"
        and network.architecture.multiply_adds * settings.batch_size >= MIXED_PRECISION_FROM
        and torch.cuda.is_bf16_supported(including_emulation=False)
    )


def snapshot(network: Network, layout: torch.memory_format = torch.contiguous_format) -> Network:
    """A copy, which further training leaves alone."""
    return network.with_weights(
        {
            key: tensor.detach().clone(memory_format=layout if tensor.ndim == 4 else torch.contiguous_format)
            for key, tensor in network.weights.items()
        }
    )


def _optimizers(network: Network, learning: set[str], settings: Settings) -> list[Optimizer]:
    learnt = [
        network.weights[key].requires_grad_() for key in network.learnt if key.rpartition(".")[0] in learning
    ]
    matrices = [tensor for tensor in learnt if tensor.ndim > 1]
    biases = [tensor for tensor in learnt if tensor.ndim == 1]
    hidden: list[Optimizer] = []
    if settings.optimizer == "muon" and len(matrices) > 2:  # Adam takes the first layer and the last
        hidden.append(Muon(matrices[1:-1], settings.weight_decay))
        matrices = [matrices[0], matrices[-1]]
    kind = SGD if settings.optimizer == "sgd" else Adam
    return [
        *hidden,
        kind(matrices, settings.momentum, settings.weight_decay),
        kind(biases, settings.momentum),
    ]
