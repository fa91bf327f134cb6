"""Where each layer's colour scale saturates."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from cnnviz.network import INPUT, Architecture, Network

PERCENTILE = 98  # scaled to their maximum, maps look washed out
WIDE = 16  # maps
ENOUGH = 500_000  # values to judge that by


def scale_owners(architecture: Architecture) -> dict[str, str]:
    """For each layer, the layer whose scale it uses. So ReLU visibly erases a convolution's orange."""
    owners = {INPUT: INPUT}
    for layer in architecture.layers:
        shares = layer.keeps_scale and layer.inputs[0] != INPUT
        owners[layer.name] = owners[layer.inputs[0]] if shares else layer.name
    return owners


def limit_of(values: Tensor) -> float:
    """A limit for these values, to two digits so that the legend can state it exactly."""
    every = values.numel() // ENOUGH * 2 + 1  # odd, so that it does not keep to a few columns
    sizes = values.detach().flatten()[::every].abs().nan_to_num(0, posinf=0).cpu().numpy()
    return float(f"{np.percentile(sizes, PERCENTILE) or sizes.max() or 1:.2g}")


def _limit_of_layer(values: Tensor) -> float:
    """A few maps that are far stronger than the others must not leave those blank."""
    limit = limit_of(values)
    if values.ndim != 4 or values.shape[1] < WIDE or values[0, 0].numel() == 1:
        return limit
    peaks = values.abs().nan_to_num(0, posinf=0).amax((0, 2, 3))
    return min(limit, float(f"{float(peaks.quantile(0.75)) or limit:.2g}"))


def activation_limits(
    network: Network, examples: Sequence[Tensor], known: Mapping[str, float] | None = None
) -> dict[str, float]:
    """Each layer's limit, measured once on typical inputs, so that it holds still as the pen moves."""
    owners = scale_owners(network.architecture)
    traces = [
        {name: x for name, x in network.trace(example).items() if owners[name] == name}
        for example in examples
    ]
    limits = dict(known or {})
    for name in traces[0].keys() - limits.keys():
        limits[name] = _limit_of_layer(torch.stack([trace[name] for trace in traces]))
    return {name: limits[owner] for name, owner in owners.items()}
