"""Running a network over some of a data set, a batch at a time, so that the work can show progress."""

import copy
import math
import zlib
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TypeVar

import torch
from torch import Tensor

from cnnviz.datasets.dataset import SPLITS, Examples, Split
from cnnviz.datasets.kept import Kept
from cnnviz.network import INPUT, InputSpec, Network
from cnnviz.network.layers import AdaptivePool

VALUES_A_BATCH = 2_000_000  # a batch then takes some milliseconds, and little memory
FEWEST = 50  # pictures, however slow the network is
MULTIPLICATIONS_A_SECOND = 2e10  # roughly, on one core

T = TypeVar("T")
_AHEAD = ThreadPoolExecutor(1)


def batch_size(network: Network) -> int:
    return min(max(VALUES_A_BATCH // network.architecture.values, 1), 128)


def affordable(network: Network, multiplications: float, most: int) -> int:
    """How many pictures can go through the network for about this much work."""
    return min(max(int(multiplications / network.architecture.cost), FEWEST), most)


def seconds_for(network: Network, passes: float) -> float:
    """A guess, which is only good for telling short work from long."""
    return passes * network.architecture.cost / MULTIPLICATIONS_A_SECOND


def at_most(output: Tensor, most: int) -> Tensor:
    """Maps with more than `most` values for each picture are averaged down."""
    if output.ndim != 4 or output[0].numel() <= most:
        return output
    side = max(math.isqrt(most // output.shape[1]), 1)
    return AdaptivePool("smaller", side).forward([output], {}, training=False)


def flattened(output: Tensor, most: int) -> Tensor:
    """A row for each picture, of up to `most` values."""
    return at_most(output, most).flatten(1)


def labels_of(data: Kept) -> Tensor:
    """As the data numbers its classes."""
    return data.labels[data.rows]


def only(data: Kept, rows: Tensor) -> Kept:
    """Those of its pictures, in that order."""
    some = copy.copy(data)
    some.rows, some.version = rows, f"{data.version}/{len(rows)}-{zlib.crc32(rows.numpy().tobytes())}"
    return some


def in_split(data: Kept, split: Split) -> Kept:
    return only(data, data.rows[data.splits[data.rows] == SPLITS.index(split)])


def sample(data: Kept, count: int) -> Kept:
    """Up to `count` pictures, always the same ones, with the classes in their usual proportions."""
    if count >= len(data.rows):
        return data
    return only(data, Examples(data.rows, labels_of(data)).sample(count).images)


def inputs_of(data: Kept, rows: Tensor, spec: InputSpec) -> Tensor:
    """One for each row. A picture that cannot be read, as where no ink is found, is left blank."""
    batches = list(only(data, rows).batches(spec, len(rows)))
    if batches and len(batches[0].rows) == len(rows):
        return batches[0].inputs
    found = {int(row): x for batch in batches for row, x in zip(batch.rows, batch.inputs, strict=True)}
    blank = spec.from_pixels(torch.zeros(spec.picture_shape))
    return torch.stack([found.get(row, blank) for row in rows.tolist()])


def outputs_for(network: Network, data: Kept, rows: Tensor, until: str | None = None) -> dict[str, Tensor]:
    x = inputs_of(data, rows, network.architecture.input).to(network.device)
    return {INPUT: x} if until == INPUT else network.forward(x, until=until)


def passes_over(
    network: Network, data: Kept, until: str | None = None
) -> Iterator[tuple[float, dict[str, Tensor], Tensor]]:
    """For each batch: the share done, every layer's output, and the labels."""
    size = batch_size(network)
    for start in range(0, len(data.rows), size):
        rows = data.rows[start : start + size]
        outputs = outputs_for(network, data, rows, until)
        yield (start + len(rows)) / len(data.rows), outputs, data.labels[rows].to(network.device)


def one_ahead(function: Callable[[Tensor], T], batches: Iterable[Tensor]) -> Iterator[T]:
    """As `map`, but another thread makes each result while the one before it is in use."""
    futures = (_AHEAD.submit(function, batch) for batch in batches)
    for future, _ in pairwise(chain(futures, [None])):
        assert future
        yield future.result()
