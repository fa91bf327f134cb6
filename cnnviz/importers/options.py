"""The answers that a trial tries, and how unusual each is."""

import torch

from cnnviz.importers import labelled
from cnnviz.importers.labelled import TrialData
from cnnviz.importers.questions import QUESTIONS, Answers
from cnnviz.importers.scaling import Scaling, usual_scalings
from cnnviz.importers.source import Source
from cnnviz.importers.trial import Option
from cnnviz.inputs.preparation import pixels_of
from cnnviz.network import InputSpec

# For a question's options in their order. The last number goes for all the rest.
UNUSUAL = {
    "activation": (0, 1, 2, 9),
    "dense_activation": (0, 9),
    "pooling": (0, 1),
    "preparation": (0, 4),
    "crop": (0, 1, 3),
}
MOST_QUESTIONS, RARE_SCALING, HINTED = (0, 3), 4, -3


def options_for(
    source: Source, known: Answers, data: TrialData, shapes: list[Option]
) -> dict[str, list[Option]]:
    """Each question's options, the likeliest first. One that is known has no rivals."""
    widest = ({"preparation": kind, "layout": "pool"} | known for kind in data.preparations)
    asked = {name for answers in widest for name in source.questions(answers)} - {"size", "layout"}
    options = {"shape": shapes}
    for name in filter(asked.__contains__, QUESTIONS):
        hint = {source.unless_tried[name]: HINTED} if name in source.unless_tried else {}
        costs = {known[name]: 0} if name in known else hint | _costs(name, source, data) | hint
        options[name] = [(cost, {name: answer}) for answer, cost in costs.items()]
    return options


def _costs(name: str, source: Source, data: TrialData) -> dict[str, int]:
    if name == "scaling":
        channels = source.example.input.shape[0]
        common = {"0to1": 0, "0to255": 1, "plus-minus-1": 1, "mnist" if channels == 1 else "imagenet": 1}
        rare = [*usual_scalings(channels)]
        if data is labelled.digits():  # nobody normalizes those by another small data set's figures
            rare = [answer for answer in rare if not answer.startswith(("fashion", "cifar"))]
        else:
            rare.append(_own_scaling(data, channels))
        return common | {answer: RARE_SCALING for answer in rare if answer not in common}
    answers = data.preparations if name == "preparation" else QUESTIONS[name].options
    costs = UNUSUAL.get(name, MOST_QUESTIONS)
    return {answer: costs[min(rank, len(costs) - 1)] for rank, answer in enumerate(answers)}


def _own_scaling(data: TrialData, channels: int) -> str:
    """Many people normalize by their own pictures' mean and std."""
    spec = InputSpec((channels, 16, 16), "photo", resampling="nearest", stretched=True)
    small = [x for picture in data.pictures[:300] if (x := pixels_of(picture, spec)) is not None]
    std, mean = torch.std_mean(torch.stack(small), (0, 2, 3))
    return Scaling(*(tuple(round(x, 3) for x in part.tolist()) for part in (mean, std + 1e-3))).text
