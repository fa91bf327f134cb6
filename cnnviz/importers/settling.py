"""From a source to a network that gives its owner's answers. The dialog, the command and Python share this.

An answer is stated, or shown by the file, or found by a trial. If it is none of those, it stays unknown.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from cnnviz.datasets import public
from cnnviz.datasets.layout import natural_order
from cnnviz.errors import CnnvizError
from cnnviz.importers import labelled
from cnnviz.importers.endings import as_classifier, gives_one_number
from cnnviz.importers.labelled import Labelled
from cnnviz.importers.labels import class_names, numbers_as_names
from cnnviz.importers.questions import ABOUT_LAYERS, QUESTIONS, Answers, spec_with
from cnnviz.importers.scaling import Scaling, usual_scalings
from cnnviz.importers.source import Source, with_input
from cnnviz.importers.trial import Option, Runner, Trial
from cnnviz.importers.weights.layouts import AS_GIVEN
from cnnviz.inputs.preparation import pixels_of
from cnnviz.network import InputSpec, Network
from cnnviz.network.input_spec import Preparation, Unknown
from cnnviz.work import Work

READS_DIGITS = 0.7
MOST_DIGIT_CLASSES = 64  # EMNIST's models have letters after their ten digits
EXAMPLES = 8

Names = str | Iterable[Any]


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


class Settled(NamedTuple):
    answers: Answers
    classes: list[str]  # none if it is not a classifier
    tried: Tried | None


def settle(
    source: Source, stated: Answers, classes: Names = "", data: Labelled | None = None
) -> Work[Settled]:
    known = source.known | stated
    _check(source, stated)
    names = _names(source, classes, data)
    fitting = source.shapes(known, data.size if data else (28, 28))
    trial = _trial(source, names, data) if data or _may_read_digits(names, known) else None
    tried = None
    if trial and (
        best := (yield from trial.best(_options(source, known, trial.data, fitting), data is None))
    ):
        if data and names == numbers_as_names(len(data.classes)) and _is_convincing(trial, best, True):
            names = [data.classes[number] for number in trial.order(best).argsort()]
        tried = _report(trial, best, names, _is_convincing(trial, best, data is not None))
        known = best.answers | known if tried.convincing else known
    answers = source.unless_tried | known
    for name in ("size", "layout"):  # the weights may leave no choice
        if len(choices := {shape[name] for _, shape in fitting}) == 1:
            answers = {name: choices.pop()} | answers
    return Settled(answers, names, tried)


def missing(source: Source, answers: Answers) -> list[str]:
    """The questions that are still open."""
    return [x for x in source.questions(answers) if x not in answers and QUESTIONS[x].usual is None]


def can_be_kept(source: Source, answers: Answers) -> bool:
    """A proposal is no more than a guess at the layers until they are settled."""
    is_proposal = source.given is None or answers.get("layout", AS_GIVEN) != AS_GIVEN
    return not (is_proposal and {*missing(source, answers)} & {*ABOUT_LAYERS, "size"})


def finished(source: Source, answers: Answers, classes: Names) -> Work[Network]:
    """The network with these answers, which records what is still unknown."""
    _check(source, answers)
    open_questions = missing(source, answers)
    if not can_be_kept(source, answers):
        raise CnnvizError("The file holds only weights, and its layers are not settled yet.")
    unknown = ["activations" if name in ABOUT_LAYERS else name for name in open_questions]
    unknown += ["crop"] * ("preparation" in unknown and "crop" not in answers)
    names, asked = _names(source, classes, None), [*source.questions(answers), "size", "layout"]
    asked += ["crop", "resampling", "border", "bgr"] * ("preparation" in unknown)
    relevant = {name: answer for name, answer in answers.items() if name in asked}
    network, spec = _built(source, relevant, bool(names))
    spec = spec_with(spec, relevant, cast(tuple[Unknown, ...], tuple(dict.fromkeys(unknown))))
    network = with_input(network, spec, tuple(names))
    if source.whole and (spec, network.classes) == (source.whole.architecture.input, source.whole.classes):
        return source.whole
    return replace(network, dataset=(yield from _public_data_of(network)))


def _check(source: Source, stated: Answers) -> None:
    """So that an answer which cannot be right is refused with its cause, and not just passed over."""
    if source.layers_known and (fixed := [x for x in stated if x in ABOUT_LAYERS and stated[x] != AS_GIVEN]):
        raise CnnvizError(
            f"This model's layers are known, so its {fixed[0].replace('_', ' ')} cannot be changed."
        )
    if not (fitting := source.shapes(stated, None)):
        if source.given or {"size", "layout"} <= stated.keys():
            source.network(stated)
        raise CnnvizError("No size and layout with those answers fit the file's weights.")
    spec_with(source.spec(source.network(fitting[0][1] | stated)), stated)


def _built(source: Source, answers: Answers, classifies: bool) -> tuple[Network, InputSpec]:
    network = source.network(answers)
    is_logit = classifies and gives_one_number(network.architecture)
    return as_classifier(network) if is_logit else network, source.spec(network)


def _names(source: Source, classes: Names, data: Labelled | None) -> list[str]:
    """Numbers, if nothing names them. One number is a logit only if it is given two classes."""
    given = classes.strip() if isinstance(classes, str) else classes
    if gives_one_number(source.example):
        return class_names(given or source.classes, 2) if given or source.classes or data else []
    if source.example.task == "classes":
        count = len(source.example.classes)
        return class_names(given or (source.classes if len(source.classes) == count else ()), count)
    if given or data:
        raise CnnvizError(
            "This model does not end in a score for each class, so it takes no class names or labels."
        )
    return []


def _may_read_digits(names: list[str], known: Answers) -> bool:
    return 10 <= len(names) <= MOST_DIGIT_CLASSES and known.get("preparation", "handwriting") == "handwriting"


def _trial(source: Source, names: list[str], data: Labelled | None) -> Trial:
    pictures = data or labelled.digits()
    count, is_numbered = len(pictures.classes), names == numbers_as_names(len(names))
    numbers = {str(number): number for number in range(len(names))}
    for number, name in reversed(list(enumerate(names))):  # ImageNet's classes have several names each
        numbers |= dict.fromkeys([_plain(name), *map(_plain, name.split(","))], number)
    by_name = [numbers.get(_plain(name), -1) for name in pictures.classes]
    orders = [by_name] if min(by_name) >= 0 else []
    is_open = data is not None and count == len(names) and (is_numbered or not orders)
    if is_open:
        natural = sorted(pictures.classes, key=natural_order)
        orders += [list(range(count)), [natural.index(name) for name in pictures.classes]]
    if not orders:
        raise CnnvizError(
            f"The model has {len(names):,} classes and the data has {count:,}, and none of the model's is "
            f"named “{pictures.classes[by_name.index(-1)]}”. Name the model's classes as the data does."
        )
    different = [torch.tensor(order) for order in dict.fromkeys(map(tuple, orders))]
    # With channels last, a CPU convolves and pools several times faster.
    quick = {key: x.to(memory_format=torch.channels_last) for key, x in source.weights.items() if x.ndim == 4}
    source = replace(source, weights={**source.weights, **quick})
    return Trial(pictures, lambda answers: _built(source, answers, True), different, is_open and count <= 200)


def _plain(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def _options(source: Source, known: Answers, data: Labelled, shapes: list[Option]) -> dict[str, list[Option]]:
    """Each question's answers, the likeliest first. One that is known has no rivals."""
    channels = source.example.input.shape[0]
    asked = {
        x
        for kind in data.preparations
        for x in source.questions({"preparation": kind, "layout": "pool"} | known)
    }
    options = {"shape": shapes}
    for name in asked - {"size", "layout"}:
        answers = list(QUESTIONS[name].options)
        costs = [0.0, *[3.0] * len(answers)]
        if name == "scaling":
            answers = [
                *usual_scalings(channels),
                *([] if data is labelled.digits() else [_own_scaling(data, channels)]),
            ]
            common = ("0to1", "0to255", "plus-minus-1", "mnist" if channels == 1 else "imagenet")
            costs = [0 if answer in common else 4 for answer in answers]
        elif name == "preparation":
            answers, costs = list(data.preparations), [0, 4]
        elif name in ("activation", "dense_activation"):
            costs = [0, 1, 2, *[6] * len(answers)] if name == "activation" else [0, *[8] * len(answers)]
        elif name in ("pooling", "crop"):
            costs[1] = 1
        options[name] = [(cost, {name: answer}) for cost, answer in zip(costs, answers, strict=False)]
        if name in source.unless_tried:
            options[name].insert(0, (-3, {name: source.unless_tried[name]}))
        if name in known:
            options[name] = [(0, {name: known[name]})]
    return {name: options[name] for name in ("shape", *QUESTIONS) if name in options}


def _own_scaling(data: Labelled, channels: int) -> str:
    """Many people normalize by their own pictures' mean and std."""
    spec = InputSpec((channels, 16, 16), "photo", resampling="nearest", stretched=True)
    small = [x for picture in data.pictures[:300] if (x := pixels_of(picture, spec)) is not None]
    std, mean = torch.std_mean(torch.stack(small), (0, 2, 3))
    return Scaling(*(tuple(round(x, 3) for x in part.tolist()) for part in (mean, std + 1e-3))).text


def _is_convincing(trial: Trial, best: Runner, is_own_data: bool) -> bool:
    """The user's own pictures need only be read far better than by guessing."""
    accuracy, count = trial.accuracy(best), len(best.scores)
    guessing = int(trial.data.labels[:count].bincount().max()) / count
    by_luck = guessing + 3.5 * math.sqrt(guessing * (1 - guessing) / count)
    return accuracy >= max(READS_DIGITS, (1 + guessing) / 2) or (is_own_data and accuracy > by_luck)


def _report(trial: Trial, best: Runner, names: list[str], convincing: bool) -> Tried:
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


def _public_data_of(network: Network) -> Work[str | None]:
    """With its data set known, Explore offers test accuracy, probes and patches. It has to read it first."""
    spec = network.architecture.input
    for name, data in public.SOURCES.items():
        if (
            spec.unknown
            or not data.is_here
            or (network.classes, spec.preparation) != (data.summary.classes, data.summary.preparation)
        ):
            continue
        pictures = labelled.digits() if name == "mnist" else labelled.from_dataset(public.load(name))
        pictures = replace(pictures, pictures=pictures.pictures[:200], labels=pictures.labels[:200])
        trial = Trial(pictures, lambda _: (network, spec), [torch.arange(len(network.classes))], False)
        best = yield from trial.best({}, is_long_shot=True)
        if best and _is_convincing(trial, best, name != "mnist"):
            return name
    return None
