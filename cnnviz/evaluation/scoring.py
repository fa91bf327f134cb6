"""Running a classifier over labelled pictures."""

import torch

from cnnviz.datasets.labelled import Labelled
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import match
from cnnviz.evaluation.results import Evaluation
from cnnviz.network import Network
from cnnviz.work import Work


def score(network: Network, data: Labelled) -> Work[Evaluation]:
    architecture = network.architecture
    if architecture.task != "classes":
        raise CnnvizError("Only a classifier can be scored on labelled pictures.")
    parts = []
    for batch in data.batches(architecture.input, min(max(2_000_000 // architecture.values, 1), 128)):
        numbers = torch.tensor(match(data.classes, network.classes))
        with torch.no_grad():
            probabilities = network.forward(batch.inputs.to(network.device))[network.layers[-1].name].cpu()
        confidences, predictions = probabilities.max(dim=1)
        parts.append((batch.rows, numbers[batch.labels], predictions, confidences))
        yield batch.done
    if not parts:
        raise CnnvizError(f"“{data.title}” has no pictures to score.")
    rows, labels, predictions, confidences = map(torch.cat, zip(*parts, strict=True))
    return Evaluation(
        network.classes, rows, labels, predictions, confidences, data.title, tuple(data.skipped), data.name_of
    )
