"""One thread through a trace: from the strongest output back to a pixel, by the largest term each time."""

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


def cell_on_path(trace: Trace, wanted: str) -> Index:
    """Where the thread passes through a layer or, if it goes round that layer, its largest value."""
    architecture = trace.architecture
    if wanted != INPUT:
        architecture.layer(wanted)  # raises if there is none
    name, index = architecture.layers[-1].name, _start(trace)
    while name not in (wanted, INPUT):
        reads = architecture.reads(architecture.layer(name), index)
        explanation = trace.explain(name, index)
        if not reads or isinstance(explanation, Unworked):
            return _peak(trace[wanted])
        # Of several inputs, follow the last of the largest, so that maps are preferred to their gate.
        name, region = max(reversed(reads), key=lambda read: trace[read[0]].numel())
        real = on_map(trace[name], region)
        if not real.any():
            return _peak(trace[wanted])
        is_own_place = len(index) == len(region) and all(
            i in axis for i, axis in zip(index, region, strict=True)
        )
        if isinstance(explanation, WeightedSum | Pooled) or not is_own_place:
            terms = (
                explanation.products if isinstance(explanation, WeightedSum) else gather(trace[name], region)
            )
            strongest = _peak(terms.masked_fill(~real, -np.inf))
            index = tuple(axis[i] for axis, i in zip(region, strongest, strict=True))
    return index if name == wanted else _peak(trace[wanted])
