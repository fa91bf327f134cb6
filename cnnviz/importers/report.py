"""What a trial has shown: its accuracy, whether that counts as evidence, and a few of its answers."""

import math
from typing import NamedTuple

from torch import Tensor

from cnnviz.importers.questions import QUESTIONS
from cnnviz.importers.trial import Runner, Trial
from cnnviz.network.input_spec import Preparation

READS_THEM = 0.7
EXAMPLES = 8


class Example(NamedTuple):
    pixels: Tensor  # upright, at the input's size
    preparation: Preparation
    truth: str
    answer: str
    confidence: float


class Tried(NamedTuple):
    data: str
    pictures: int
    accuracy: float
    convincing: bool  # or else nothing was taken from it
    examples: list[Example]
    close_calls: list[str]  # questions to which another answer did about as well


def is_convincing(trial: Trial, best: Runner, is_own_data: bool) -> bool:
    """The user's own pictures need only be read far better than by guessing."""
    accuracy, count = trial.accuracy(best), len(best.scores)
    guessing = int(trial.data.labels[:count].bincount().max()) / count
    by_luck = guessing + 3.5 * math.sqrt(guessing * (1 - guessing) / count)
    return accuracy >= max(READS_THEM, (1 + guessing) / 2) or (is_own_data and accuracy > by_luck)


def report(trial: Trial, best: Runner, names: list[str], convincing: bool) -> Tried:
    count, end = min(EXAMPLES, len(best.scores)), best.network.layers[-1]
    shares, answers = end.forward([best.scores[:count]], {}, False), best.scores.argmax(1).tolist()
    examples = [
        Example(pixels, best.spec.preparation, names[truth], names[answer], float(share[answer]))
        for pixels, truth, answer, share in zip(
            trial.pixels(best.spec, 0, count), trial.labels(best).tolist(), answers, shares, strict=False
        )
    ]
    close = (
        [x for x in trial.close_calls(best) if best.answers[x] != QUESTIONS[x].usual] if convincing else []
    )
    return Tried(trial.data.title, len(best.scores), trial.accuracy(best), convincing, examples, close)
