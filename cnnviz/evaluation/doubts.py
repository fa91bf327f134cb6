"""Signs that a low score comes from how the data was given, and not from the model."""

from collections.abc import Sequence

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import go_by_number, is_unnamed
from cnnviz.evaluation.results import Evaluation
from cnnviz.inputs.preparation import PLAIN, edges_of
from cnnviz.network import Network

CLEARLY = 0.3  # more of the pictures are right
FEWEST = 10  # pictures, to show that
SLACK, LEAST_CONTRAST = 0.1, 0.6  # of the range from black to white

CROPPED = (
    "Pictures that lack the input's shape were cropped to the centre. If the model learnt from squeezed "
    'ones, as Resize((h, w)) makes them, bring it in with crop="none", or --crop none.'
)
OTHER_SCALING = (
    "The pictures went in as they are, since they do not run from 0 to 1 or 255. But they do not fit this "
    "model's own scaling, so they may be normalized for another. Plain pixels get the right one."
)


def check_ground(network: Network, inputs: Tensor) -> None:
    """cnnviz turns Fashion-MNIST dark on white, as photos are. On its own files the answers would be luck."""
    pixels = network.architecture.input.denormalize(inputs)
    if network.dataset == "fashion-mnist" and edges_of(pixels).median() < PLAIN:
        raise CnnvizError(
            "This model learnt Fashion-MNIST turned dark on white, and these pictures are light on black. "
            "Choose cnnviz's own fashion-mnist as the data, or take each pixel from 255."
        )


def about_scaling(network: Network, inputs: Tensor) -> list[str]:
    """Of pictures that came normalized. For this model's scaling, they would span black to white."""
    spec = network.architecture.input
    low, high = spec.denormalize(inputs).aminmax()
    fits = low >= -SLACK and high <= 1 + SLACK and high - low >= LEAST_CONTRAST
    return [] if fits or "scaling" in spec.unknown else [OTHER_SCALING]


def _is_clearly_better(right: int, evaluation: Evaluation) -> bool:
    share = right / evaluation.count
    return evaluation.count >= FEWEST and share >= max(0.5, evaluation.accuracy + CLEARLY)


def check_numbering(
    evaluation: Evaluation, labels: Sequence[str], places: Tensor, model: Sequence[str]
) -> None:
    """The label 10 can be a class's name or its number, and ImageFolder makes the folder "10" its class 2.

    `labels` are the data's classes, and `places` says which of them each picture has.
    """
    if not all(label.isdecimal() and int(label) < len(model) for label in labels):
        return
    numbers = [int(label) for label in labels]
    if is_unnamed(model):
        order = sorted(model)
        numbers = [order.index(str(number)) for number in numbers]
        how = "If the model numbers its classes as ImageFolder does (0, 1, 10, …)"
        fix = (
            "Give it its class names in that order: with `cnnviz import --classes`, or from_torch's classes=."
        )
    else:
        how = "If the labels are its class numbers, and not its classes' names"
        fix = "Give them as names, as in [network.classes[i] for i in labels]."
    right = int((torch.tensor(numbers)[places] == evaluation.predictions).sum())
    if _is_clearly_better(right, evaluation):
        raise CnnvizError(
            f"The labels can be read in two ways. By name, {evaluation.accuracy:.0%} are right. "
            f"{how}, {right / evaluation.count:.0%} are. {fix}"
        )


def about_labels(evaluation: Evaluation, labels: Sequence[str]) -> list[str]:
    notes, names = [], evaluation.classes
    if go_by_number(labels, names) and len(labels) < len(names):  # with all of them, there is no other way
        first = int(evaluation.labels.min())
        notes.append(f"The labels are read as the model's class numbers, so {first} is “{names[first]}”.")
    pairs = evaluation.pairs
    usual = dict(pair for pair, _ in reversed(pairs.most_common()))  # each class's commonest answer
    if len(set(usual.values())) == len(usual) > 1 and _is_clearly_better(
        sum(map(pairs.__getitem__, usual.items())), evaluation
    ):
        swaps = [f"“{names[a]}” as “{names[b]}”" for a, b in sorted(usual.items()) if a != b]
        notes.append(
            f"It tells the classes apart, but reads {', '.join(swaps[:3])}{' and so on' * (len(swaps) > 3)}. "
            "Its class names may be in the wrong order, or the labels numbered in another way."
        )
    return notes
