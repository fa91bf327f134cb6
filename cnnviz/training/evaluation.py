"""How often a classifier is right, and whether its probabilities say so."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.network.layers import Dense

BATCH_SIZE = 500
CONFIDENCE_BINS = 15


@dataclass(frozen=True, eq=False)
class Examples:
    """N prepared inputs, as N×C×H×W, and their N class numbers."""

    inputs: Tensor
    labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def join(cls, parts: Iterable["Examples"]) -> "Examples":
        inputs, labels = zip(*((part.inputs, part.labels) for part in parts), strict=True)
        return cls(torch.cat(inputs), torch.cat(labels))


@dataclass(frozen=True)
class Report:
    accuracy: float
    loss: float
    calibration_error: float
    """The mean gap between confidence and accuracy, over inputs grouped by confidence."""
    confidence_when_right: float
    """The median probability given to a correct answer."""


@torch.no_grad()
def scores(network: Network, inputs: Tensor) -> Tensor:
    name = network.architecture.scores
    return torch.cat([network.forward(x.to(network.device))[name] for x in inputs.split(BATCH_SIZE)]).cpu()


def evaluate(network: Network, examples: Examples) -> Report:
    logits, labels = scores(network, examples.inputs), examples.labels.cpu()
    confidence, answers = logits.softmax(dim=1).max(dim=1)
    right = answers == labels
    bins = (confidence.nan_to_num() * CONFIDENCE_BINS).long().clamp(max=CONFIDENCE_BINS - 1)
    gaps = torch.zeros(CONFIDENCE_BINS).index_add(0, bins, confidence - right.float())
    return Report(
        accuracy=int(right.sum()) / len(labels),
        loss=float(F.cross_entropy(logits, labels)),
        calibration_error=float(gaps.abs().sum()) / len(labels),
        confidence_when_right=float(confidence[right].median()),
    )


def calibrate(network: Network, validation: Examples) -> Network:
    """Temperature scaling: multiply the scores by the one factor that best fits held-out data.

    No answer changes. The factor goes into the last dense layer, so the network gains no layer.
    """
    last = network.architecture.layer(network.architecture.scores)
    if not isinstance(last, Dense):
        raise CnnvizError("Only a network whose scores come from a dense layer can be calibrated.")
    logits, labels = scores(network, validation.inputs), validation.labels.cpu()
    factors = torch.logspace(-1, 1, 201).tolist()
    best = min(factors, key=lambda factor: float(F.cross_entropy(factor * logits, labels)))
    scaled = {f"{last.name}.{name}": best * tensor for name, tensor in network.weights_of(last).items()}
    return network.with_weights(scaled)
