"""One thread through a trace: from the strongest output back to a pixel, by the largest term each time."""

from collections.abc import Iterator

import numpy as np
from torch import Tensor

from cnnviz.network import INPUT, Trace
from cnnviz.network.explanation import Index, Pooled, Unworked, WeightedSum, gather, on_map


def _peak(values: Tensor) -> Index:
    return tuple(map(int, np.unravel_index(int(values.argmax()), values.shape)))


def _start(trace: Trace) -> Index:
    """The strongest output, but not in a segmentation's commonest class, which is usually the background."""
    if trace.architecture.task != "segmentation":
        return _peak(trace.output)
    winners = trace.output.max(0).indices
    is_commonest = winners == winners.flatten().bincount().argmax()
    return _peak(trace.output if is_commonest.all() else trace.output.masked_fill(is_commonest, 0))


def _thread(trace: Trace, name: str, index: Index) -> Iterator[tuple[str, Index]]:
    """A cell, the cell that gave its largest term, and so on, as far back as they are known."""
    architecture = trace.architecture
    yield name, index
    while name != INPUT:
        reads = architecture.reads(architecture.layer(name), index)
        explanation = trace.explain(name, index)
        if not reads or isinstance(explanation, Unworked):
            return
        # Of several inputs, follow the last of the largest, so that maps are preferred to their gate.
        name, region = max(reversed(reads), key=lambda read: trace[read[0]].numel())
        real = on_map(trace[name], region)
        if not real.any():
            return
        is_own_place = len(index) == len(region) and all(
            i in axis for i, axis in zip(index, region, strict=True)
        )
        if isinstance(explanation, WeightedSum | Pooled) or not is_own_place:
            terms = (
                explanation.products if isinstance(explanation, WeightedSum) else gather(trace[name], region)
            )
            strongest = _peak(terms.masked_fill(~real, -np.inf))
            index = tuple(axis[i] for axis, i in zip(region, strongest, strict=True))
        yield name, index


def cell_on_path(trace: Trace, wanted: str) -> Index:
    """Where a thread passes through a layer. The main thread starts at the answer.

    A branch that it goes round has a thread of its own, from the strongest cell of the branch's last layer
    back to where it meets another thread.
    """
    layers = trace.architecture.layers
    if wanted != INPUT:
        trace.architecture.layer(wanted)  # raises if there is none
    threaded = set[str]()
    for last in (layer.name for layer in reversed(layers) if layer.name not in threaded):
        start = _start(trace) if last == layers[-1].name else _peak(trace[last])
        for name, index in _thread(trace, last, start):
            if name == wanted:
                return index
            if name in threaded:
                break
            threaded.add(name)
    return _peak(trace[INPUT])  # no thread reaches it
