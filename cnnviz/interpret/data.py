"""Running a network over its data set, a batch at a time, so that the work can show progress."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from cnnviz.datasets import public
from cnnviz.datasets.dataset import Dataset, Examples, Split, as_input
from cnnviz.errors import CnnvizError
from cnnviz.network import INPUT, Network
from cnnviz.network.layers import AdaptivePool
from cnnviz.work import Work

VALUES_A_BATCH = 2_000_000  # a batch then takes some milliseconds, and little memory
FEWEST = 50  # pictures, however slow the network is


def batch_size(network: Network) -> int:
    return min(max(VALUES_A_BATCH // network.architecture.values, 1), 128)


def affordable(network: Network, multiplications: float, most: int) -> int:
    """How many pictures can go through the network for about this much work."""
    return min(max(int(multiplications / network.architecture.cost), FEWEST), most)


def flattened(output: Tensor, most: int) -> Tensor:
    """A row for each picture. Maps with more than `most` values in all are averaged down first."""
    if output.ndim == 4 and output[0].numel() > most:
        side = max(math.isqrt(most // output.shape[1]), 1)
        output = AdaptivePool("smaller", side).forward([output], {}, training=False)
    return output.flatten(1)


def has_data(network: Network) -> bool:
    source = public.SOURCES.get(network.dataset or "")
    if source is None or not source.is_here or network.architecture.task != "classes":
        return False
    data = source.summary
    return (network.classes, network.architecture.input.preparation) == (data.classes, data.preparation)


def dataset_of(network: Network) -> Dataset:
    if not (network.dataset and has_data(network)):
        raise CnnvizError("This model has no data set.")
    return public.load(network.dataset)


def examples_of(network: Network, split: Split) -> Examples:
    return dataset_of(network)[split]


def passes(
    network: Network, split: Split, count: int | None = None, until: str | None = None
) -> Iterator[tuple[float, dict[str, Tensor], Tensor]]:
    """Over the first `count` images of the network's own data set."""
    return passes_over(network, examples_of(network, split)[:count], until)


def passes_over(
    network: Network, examples: Examples, until: str | None = None
) -> Iterator[tuple[float, dict[str, Tensor], Tensor]]:
    """For each batch: the share done, every layer's output, and the labels."""
    for rows in torch.arange(len(examples)).split(batch_size(network)):
        x = as_input(examples.images[rows].to(network.device), network.architecture.input)
        done = (int(rows[-1]) + 1) / len(examples)
        outputs = {INPUT: x} if until == INPUT else network.forward(x, until=until)
        yield done, outputs, examples.labels[rows].to(network.device)


def accuracy_on_test_set(network: Network) -> Work[float]:
    right = []
    for done, outputs, labels in passes(network, "test"):
        right.append(outputs[network.architecture.scores].argmax(1) == labels)
        yield done
    return float(torch.cat(right).cpu().double().mean())
