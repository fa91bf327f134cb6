"""One forward pass for everyone who is waiting on the same layers. Small passes are mostly overhead."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.figures.encoding import levels
from cnnviz.network import INPUT, Architecture, Trace
from cnnviz.network.layers import Layer
from cnnviz.server.models import Model
from cnnviz.server.scenes import finite

MAX_BATCH = 32  # capped, so that the first request does not wait for a long queue


def _forward(layer: Layer, inputs: list[Tensor], models: Sequence[Model]) -> Tensor:
    """Neighbours in the batch run together if they have the same weights in this layer."""
    weights = [model.quickest_weights[layer.name] for model in models]
    if all(own is weights[0] or not own for own in weights):
        return layer.forward(inputs, weights[0], False)
    parts, start = [], 0
    for _, same in groupby(weights, id):
        stop = start + len(list(same))
        parts.append(layer.forward([x[start:stop] for x in inputs], weights[start], False))
        start = stop
    return torch.cat(parts)


def coloured(
    architecture: Architecture, name: str, values: Tensor, limit: float | Tensor
) -> NDArray[np.int8]:
    """The input is shown as a picture, and other layers up to their limit."""
    return levels(architecture.input.denormalize(values), 1) if name == INPUT else levels(values, limit)


class Batch:
    """A pass of small models that differ at most in their weights, each with its own input."""

    @torch.no_grad()
    def __init__(self, models: Sequence[Model], inputs: Sequence[Tensor]) -> None:
        self.models = models
        self.architecture = models[0].network.architecture.resized(tuple(inputs[0].shape))
        self.outputs = {INPUT: torch.stack(list(inputs))}
        for layer in self.architecture.layers:
            self.outputs[layer.name] = _forward(layer, [self.outputs[name] for name in layer.inputs], models)
        self._is_finite = all(np.isfinite(self.outputs[x].numpy()).all() for x in self.architecture.outputs)
        # These are filled in on demand, since a page shows only some layers of a deep network.
        self._rows: dict[str, tuple[Tensor, ...]] = {}
        self._levels: dict[str, NDArray[np.int8]] = {}

    def rows(self, name: str) -> tuple[Tensor, ...]:
        if name not in self._rows:
            self.outputs[name] = self.outputs[name].contiguous()
            self._rows[name] = self.outputs[name].unbind()
        return self._rows[name]

    def levels(self, name: str) -> NDArray[np.int8]:
        if name not in self._levels:
            limits = [model.limits[name] for model in self.models]
            values = self.outputs[name].contiguous()
            if len(set(limits)) == 1:
                self._levels[name] = coloured(self.architecture, name, values, limits[0])
            else:  # each model has a scale of its own
                scales = torch.tensor(limits).view(-1, *[1] * (values.ndim - 1))
                self._levels[name] = coloured(self.architecture, name, values, scales)
        return self._levels[name]

    def result(self, index: int) -> "TraceResult":
        network, row = self.models[index].network, Row(self, index)
        trace = Trace(network.architecture.resized(self.architecture.input.shape), network.weights_of, row)
        return TraceResult(trace if self._is_finite else finite(trace), row, len(self.models))


class Row(Mapping[str, Tensor]):
    """One visitor's part of each layer's output."""

    def __init__(self, batch: Batch, index: int) -> None:
        self._batch, self._index = batch, index

    def __getitem__(self, name: str) -> Tensor:
        return self._batch.rows(name)[self._index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._batch.outputs)

    def __len__(self) -> int:
        return len(self._batch.outputs)

    def levels(self, name: str) -> NDArray[np.int8]:
        own: NDArray[np.int8] = self._batch.levels(name)[self._index]
        return own

    def averaged(self, name: str, size: tuple[int, int]) -> Tensor:
        """With channels last, as the pass left them, that is several times quicker."""
        return adaptive_avg_pool2d(self._batch.outputs[name][self._index : self._index + 1], size)[0]


class TraceResult(NamedTuple):
    trace: Trace
    row: Row | None = None  # if it came from a batch
    batch_size: int = 1


class Waiting(NamedTuple):
    model: Model
    x: Tensor
    answer: asyncio.Future[TraceResult]


_waiting: dict[str, list[Waiting]] = {}


async def trace(model: Model, x: Tensor) -> TraceResult:
    """`x` is already prepared, so one visitor's bad input cannot fail the whole batch."""
    loop, design = asyncio.get_running_loop(), model.design
    if design not in _waiting:
        loop.call_soon(_run, design)  # this lets every socket with a waiting message join first
    answer: asyncio.Future[TraceResult] = loop.create_future()
    _waiting.setdefault(design, []).append(Waiting(model, x, answer))
    if len(_waiting[design]) >= MAX_BATCH:
        _run(design)
    return await answer


def _run(design: str) -> None:
    waiting = [each for each in _waiting.pop(design, []) if not each.answer.done()]
    waiting.sort(key=lambda each: (each.model.stamp, each.model.edited_layers))  # the same weights together
    batch = None
    for index, (_, _, answer) in enumerate(waiting):
        try:
            batch = batch or Batch([each.model for each in waiting], [each.x for each in waiting])
            answer.set_result(batch.result(index))
        except Exception as error:
            answer.set_exception(error)
