"""Running a network over its data set, a batch at a time, so that the work can show progress."""

import math
from collections.abc import Generator, Iterator
from functools import cache
from typing import Literal, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets import mnist
from cnnviz.errors import CnnvizError
from cnnviz.network import Network

T = TypeVar("T")
# Slow work yields how far along it is, from 0 to 1, and returns its result.
Work = Generator[float, None, T]
Split = Literal["train", "test"]

VALUES_A_BATCH = 2_000_000  # a batch then takes some milliseconds, and little memory

_mnist = cache(mnist.load)


def finish(work: Work[T]) -> T:
    """The result, for a caller with no use for the progress."""
    try:
        while True:
            next(work)
    except StopIteration as stop:
        result: T = stop.value
        return result


def batch_size(network: Network) -> int:
    values = sum(map(math.prod, network.architecture.shapes.values()))
    return min(max(VALUES_A_BATCH // values, 1), 128)


def has_data(network: Network) -> bool:
    handwriting = network.architecture.input.preparation == "handwriting"
    return network.dataset == "mnist" and handwriting and network.classes == tuple("0123456789")


def images_and_labels(network: Network, split: Split) -> tuple[Tensor, Tensor]:
    if not has_data(network):
        raise CnnvizError("This model has no data set.")
    return _mnist(split)


def as_input(network: Network, images: Tensor) -> Tensor:
    """N×H×W bytes as a batch for this network."""
    channels, height, width = network.input_shape
    pixels = F.interpolate(images[:, None] / 255, (height, width), mode="bilinear", antialias=True)
    return network.architecture.input.normalize(pixels.expand(-1, channels, -1, -1)).to(network.device)


def passes(
    network: Network, split: Split, count: int | None = None, until: str | None = None
) -> Iterator[tuple[float, dict[str, Tensor], Tensor]]:
    """For each batch of the first `count` images: the share done, every layer's output, and the labels."""
    images, labels = (tensor[:count] for tensor in images_and_labels(network, split))
    for batch in torch.arange(len(labels)).split(batch_size(network)):
        outputs = network.forward(as_input(network, images[batch]), until=until)
        yield (int(batch[-1]) + 1) / len(labels), outputs, labels[batch].to(network.device)


def accuracy_on_test_set(network: Network) -> Work[float]:
    right = []
    for done, outputs, labels in passes(network, "test"):
        right.append(outputs[network.architecture.scores].argmax(1) == labels)
        yield done
    return float(torch.cat(right).cpu().double().mean())
