"""Running a network over its data set, a batch at a time, so that the work can show progress."""

from collections.abc import Iterator

import torch
from torch import Tensor

from cnnviz.datasets import public
from cnnviz.datasets.dataset import Examples, Split, as_input
from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.work import Work

VALUES_A_BATCH = 2_000_000  # a batch then takes some milliseconds, and little memory


def batch_size(network: Network) -> int:
    return min(max(VALUES_A_BATCH // network.architecture.values, 1), 128)


def has_data(network: Network) -> bool:
    source = public.SOURCES.get(network.dataset or "")
    if source is None or not source.is_here or network.architecture.task != "classes":
        return False
    data = source.summary
    return (network.classes, network.architecture.input.preparation) == (data.classes, data.preparation)


def examples_of(network: Network, split: Split) -> Examples:
    if not (network.dataset and has_data(network)):
        raise CnnvizError("This model has no data set.")
    return public.load(network.dataset)[split]


def passes(
    network: Network, split: Split, count: int | None = None, until: str | None = None
) -> Iterator[tuple[float, dict[str, Tensor], Tensor]]:
    """For each batch of the first `count` images: the share done, every layer's output, and the labels."""
    examples = examples_of(network, split)[:count]
    for rows in torch.arange(len(examples)).split(batch_size(network)):
        x = as_input(examples.images[rows].to(network.device), network.architecture.input)
        done = (int(rows[-1]) + 1) / len(examples)
        yield done, network.forward(x, until=until), examples.labels[rows].to(network.device)


def accuracy_on_test_set(network: Network) -> Work[float]:
    right = []
    for done, outputs, labels in passes(network, "test"):
        right.append(outputs[network.architecture.scores].argmax(1) == labels)
        yield done
    return float(torch.cat(right).cpu().double().mean())
