"""Running a classifier over labelled pictures."""

import math
from array import array
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import torch
from PIL import Image
from torch import Tensor

from cnnviz.datasets.labelled import Batch, Labelled
from cnnviz.errors import CnnvizError
from cnnviz.evaluation import doubts
from cnnviz.evaluation.matching import is_unnamed, match
from cnnviz.evaluation.results import Evaluation
from cnnviz.network import Network
from cnnviz.network.devices import fastest_layout, send
from cnnviz.work import Work

PICTURES_KEPT = 8


def batch_size(network: Network) -> int:
    """On a CPU, the fastest batch is one whose values fit in the cache, or else a few pictures."""
    values = network.architecture.values
    if network.device.type != "cpu":
        return min(max(200_000_000 // values, 1), 512)
    return min(max(2_000_000 // values, min(64_000_000 // values, 8), 1), 128)


def in_fastest_layout(network: Network) -> Network:
    """Dense weights have no layout, and are shared."""
    layout = fastest_layout(network.device)
    with torch.inference_mode(False):  # or no gradient could flow through the copies
        return network.with_weights(
            {key: x.to(memory_format=layout) for key, x in network.weights.items() if x.ndim == 4}
        )


def check_classifier(network: Network) -> None:
    if network.architecture.task != "classes":
        is_one = math.prod(network.architecture.shapes[network.layers[-1].name]) == 1
        fix = " If its one number is a logit, bring it in again with its two classes." * is_one
        raise CnnvizError(
            f"“{network.title}” does not give one class for a picture, so it has no accuracy.{fix}"
        )


@torch.inference_mode()
def _answers(network: Network, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """Each picture's class, and its probability. Several sigmoids can round to 1, so the scores decide."""
    outputs = network.forward(send(inputs, network.device))
    predictions = outputs[network.architecture.scores].argmax(dim=1, keepdim=True)
    confidences = outputs[network.layers[-1].name].gather(1, predictions)
    return predictions.flatten().cpu(), confidences.flatten().cpu()


def score(
    network: Network, data: Labelled, picture_of: Callable[[Tensor], Image.Image] | None = None
) -> Work[Evaluation]:
    """It keeps four numbers a picture. Given how to draw an input, it keeps the worst few mistakes too."""
    check_classifier(network)

    @cache  # a stream of pictures may bring new classes
    def numbers_of(classes: tuple[str, ...]) -> Tensor:
        return torch.tensor(match(classes, network.classes, data.numbered), dtype=torch.long)

    quick = in_fastest_layout(network)
    # Small tensors, kept from each batch, would stop the memory of the large ones from being used again.
    rows, labels, predictions, confidences = array("q"), array("q"), array("q"), array("f")
    worst: list[tuple[float, int, Tensor]] = []
    for batch in data.batches(network.architecture.input, batch_size(network)):
        if not rows:
            doubts.check_ground(network, batch.inputs)
            notes = doubts.about_scaling(network, batch.inputs) if data.came_normalized else []
        truths = numbers_of(data.classes)[batch.labels]
        answers, probabilities = _answers(quick, batch.inputs)
        if len(broken := batch.rows[probabilities.isnan()]):
            raise CnnvizError(f"{data.name_of(int(broken[0]))} makes the model give NaN, “not a number”.")
        if picture_of:
            worst = _worst(worst, batch, probabilities * (answers != truths))
        rows.extend(batch.rows.tolist())
        labels.extend(batch.labels.tolist())
        predictions.extend(answers.tolist())
        confidences.extend(probabilities.tolist())
        yield batch.done
    if not rows:
        why = f" {data.skipped[0].path}: {data.skipped[0].reason}" if data.skipped else ""
        raise CnnvizError(f"“{data.title}” has no pictures to score.{why}")

    numbers, places = numbers_of(data.classes), torch.frombuffer(labels, dtype=torch.long)
    borrows_names = is_unnamed(network.classes) and numbers.tolist() == list(range(len(network.classes)))
    evaluation = Evaluation(
        data.classes if borrows_names else network.classes,
        torch.frombuffer(rows, dtype=torch.long),
        numbers[places],
        torch.frombuffer(predictions, dtype=torch.long),
        torch.frombuffer(confidences, dtype=torch.float32),
        data.title,
        tuple(data.skipped),
        data.name_of,
        {row: picture_of(x) for _, row, x in worst} if picture_of else {},
    )
    doubts.check_numbering(evaluation, data.classes, places, network.classes)
    notes += [doubts.CROPPED] * data.was_cropped + doubts.about_labels(evaluation, data.classes)
    return replace(evaluation, notes=tuple(notes))


def _worst(
    known: list[tuple[float, int, Tensor]], batch: Batch, wrongness: Tensor
) -> list[tuple[float, int, Tensor]]:
    """The most confident mistakes so far, each with its row and its input. Of equals, the earlier stays."""
    least = known[-1][0] if len(known) == PICTURES_KEPT else 0
    places = (wrongness > least).nonzero().flatten().tolist()
    found = [(float(wrongness[at]), int(batch.rows[at]), batch.inputs[at].clone()) for at in places]
    return sorted(known + found, key=lambda mistake: -mistake[0])[:PICTURES_KEPT]
