"""Colour scales that are measured once for all the models that differ only in their last layer.

A class that teaches with the camera makes hundreds of such models, and measuring is most of loading one.
"""

import hashlib
from collections.abc import Sequence

from torch import Tensor

from cnnviz.caching import Cache
from cnnviz.figures.scales import activation_limits
from cnnviz.network import Network
from cnnviz.network.layers import Layer

MAX_WEIGHTS = 15_000_000  # with more, it takes too long to tell whether they are the same
BYTES_A_LIMIT = 100

_measured: Cache[dict[str, float]] = Cache(10**6)


def _digest(network: Network, trunk: Sequence[Layer], examples: Sequence[Tensor]) -> str:
    """Of all that decides the trunk's outputs."""
    digest = hashlib.sha256(repr((network.architecture.input, trunk)).encode())
    for tensor in (*examples, *(x for layer in trunk for x in network.weights_of(layer).values())):
        digest.update(tensor.cpu().numpy().tobytes())
    return digest.hexdigest()


def limits_of(network: Network, examples: Sequence[Tensor]) -> dict[str, float]:
    if network.architecture.parameters > MAX_WEIGHTS:
        return activation_limits(network, examples)
    trunk = network.layers[:-2]  # all but a classifier's scores and softmax
    key = _digest(network, trunk, examples)
    limits = activation_limits(network, examples, _measured.get(key))
    _measured.put(key, {layer.name: limits[layer.name] for layer in trunk}, BYTES_A_LIMIT * (len(trunk) + 1))
    return limits
