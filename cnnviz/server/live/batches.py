"""One forward pass for everyone who is waiting on the same network. Small passes are mostly overhead."""

import asyncio
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import levels
from cnnviz.network import INPUT, Trace
from cnnviz.server.models import Model
from cnnviz.server.scenes import why_not_finite

MAX_BATCH = 16  # capped, so that the first request does not wait for a long queue


class TraceResult(NamedTuple):
    trace: Trace
    levels: dict[str, NDArray[np.int8]]  # each layer's colour levels, where a batch has computed them
    batch_size: int = 1


_waiting: dict[Model, list[tuple[Tensor, asyncio.Future[TraceResult]]]] = {}


async def trace(model: Model, x: Tensor) -> TraceResult:
    """`x` is already prepared, so one visitor's bad input cannot fail the whole batch."""
    loop = asyncio.get_running_loop()
    if model not in _waiting:
        loop.call_soon(_run, model)  # this lets every socket with a waiting message join first
    answer: asyncio.Future[TraceResult] = loop.create_future()
    _waiting.setdefault(model, []).append((x, answer))
    if len(_waiting[model]) >= MAX_BATCH:
        _run(model)
    return await answer


@torch.inference_mode()
def _run(model: Model) -> None:
    waiting = [(x, answer) for x, answer in _waiting.pop(model, []) if not answer.done()]
    if not waiting:
        return
    network, architecture = model.network, model.network.architecture
    try:
        batch = torch.stack([x for x, _ in waiting]).to(network.device)
        outputs = {name: output.cpu().contiguous() for name, output in model.quickest.forward(batch).items()}
        coloured = {name: levels(output, model.limits[name]) for name, output in outputs.items()}
        coloured[INPUT] = levels(architecture.input.denormalize(outputs[INPUT]), 1)
    except Exception as error:
        for _, answer in waiting:
            answer.set_exception(error)
        return
    rows = {name: output.unbind() for name, output in outputs.items()}
    for i, (_, answer) in enumerate(waiting):
        own = Trace(architecture, network.weights_of, {name: each[i] for name, each in rows.items()})
        if why := why_not_finite(own):
            answer.set_exception(CnnvizError(why))
        else:
            answer.set_result(
                TraceResult(own, {name: each[i] for name, each in coloured.items()}, len(waiting))
            )
