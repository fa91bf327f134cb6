"""How often a classifier is right, and whether its probabilities say so."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from scipy.optimize import minimize_scalar
from torch import Tensor

from cnnviz.datasets.dataset import Examples, as_input
from cnnviz.evaluation import Evaluation
from cnnviz.evaluation.scoring import batch_size, in_fastest_layout
from cnnviz.network import Network
from cnnviz.network.layers import Dense


@dataclass(frozen=True)
class Report:
    """The few numbers that a run keeps of an evaluation, and the loss."""

    accuracy: float
    loss: float
    calibration_error: float
    """The mean gap between confidence and accuracy, over inputs grouped by confidence."""
    confidence_when_right: float
    """The median probability given to a correct answer."""

    @classmethod
    def of(cls, logits: Tensor, labels: Tensor) -> "Report":
        evaluation = evaluation_from(logits, labels)
        return cls(
            accuracy=evaluation.accuracy,
            loss=float(F.cross_entropy(logits, labels)),
            calibration_error=evaluation.calibration.error,
            confidence_when_right=float(evaluation.confidences[evaluation.right].median().nan_to_num()),
        )


def evaluation_from(logits: Tensor, labels: Tensor) -> Evaluation:
    """A run needs no names for its classes, so they are numbered."""
    return Evaluation.of(tuple(map(str, range(logits.shape[1]))), logits.softmax(dim=1), labels)


@torch.no_grad()
def outputs(network: Network, images: Tensor, layer: str | None = None) -> Tensor:
    """One layer's output for any number of pictures. By default, the last layer's."""
    architecture, name = network.architecture, layer or network.layers[-1].name
    quick, batches = in_fastest_layout(network), images.split(batch_size(network))
    inputs = (as_input(batch.to(network.device), architecture.input) for batch in batches)
    return torch.cat([quick.forward(x, until=name)[name] for x in inputs]).cpu()


def scores(network: Network, images: Tensor) -> Tensor:
    return outputs(network, images, network.architecture.scores)


def report_on(network: Network, examples: Examples) -> Report:
    return Report.of(scores(network, examples.images), examples.labels)


def can_calibrate(network: Network) -> bool:
    return isinstance(network.architecture.layer(network.architecture.scores), Dense)


def calibrate(network: Network, logits: Tensor, labels: Tensor) -> tuple[Network, float]:
    """Temperature scaling: multiply the scores by the one factor that best fits held-out data.

    No answer changes. The factor goes into the last dense layer, so the network gains no layer.
    """
    # Getting a few pictures all right is no proof of never being wrong (Laplace's rule of succession).
    doubt = 1 / (len(labels) + 2)

    def loss(factor: float) -> float:
        return float(F.cross_entropy(factor * logits.double(), labels, label_smoothing=doubt))

    factor = float(minimize_scalar(loss, bounds=(0.1, 10), options={"xatol": 0.01}).x)
    last = network.architecture.layer(network.architecture.scores)
    scaled = {f"{last.name}.{name}": factor * tensor for name, tensor in network.weights_of(last).items()}
    return network.with_weights(scaled), factor
