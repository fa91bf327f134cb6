"""From a source to a network that gives its owner's answers. The dialog, the command and Python share this.

An answer is stated, or shown by the file, or found by a trial. If it is none of those, it stays unknown.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor

from cnnviz.datasets import public
from cnnviz.errors import CnnvizError
from cnnviz.importers import labelled
from cnnviz.importers.endings import as_classifier, as_segmentation, classes_as_segmentation, gives_one_number
from cnnviz.importers.labelled import TrialData
from cnnviz.importers.labels import class_names, numbers_as_names
from cnnviz.importers.options import options_for
from cnnviz.importers.questions import (
    ABOUT_HANDWRITING,
    ABOUT_LAYERS,
    ABOUT_PHOTOS,
    QUESTIONS,
    Answers,
    spec_with,
)
from cnnviz.importers.report import Tried, is_convincing, report
from cnnviz.importers.source import Source, with_input
from cnnviz.importers.trial import Trial
from cnnviz.importers.weights.layouts import AS_GIVEN
from cnnviz.network import InputSpec, Network
from cnnviz.network.input_spec import Unknown
from cnnviz.work import Work

EMNIST_CLASSES = (26, 27, 37, 47, 62)
MOST_DIGIT_CLASSES = 64  # EMNIST's models have letters after their ten digits

Names = str | Iterable[Any]


class Settled(NamedTuple):
    answers: Answers
    classes: list[str]  # none unless it is a classifier or a segmentation
    tried: Tried | None


def settle(
    source: Source, stated: Answers, classes: Names = "", data: TrialData | None = None
) -> Work[Settled]:
    _check(source, stated)
    source = _as_hints(source, data) if data else source
    known, names, tried = source.known | stated, _names(source, stated, classes, data), None
    fitting = source.shapes(known, data.size if data else (28, 28))
    if data or (source.example.task == "classes" and _may_read_digits(names, known)):
        trial = _trial(source, names, data)
        options = options_for(source, known, trial.data, fitting)
        if best := (yield from trial.best(options, is_long_shot=data is None)):
            if convincing := is_convincing(trial, best, is_own_data=data is not None):
                known = best.answers | known
            if convincing and data and len(names) == len(data.classes):
                names = _in_the_order_found(names, data, trial.order(best))
            tried = report(trial, best, names, convincing)
    answers = source.unless_tried | known
    for name in ("size", "layout"):  # the weights may leave no choice
        if len(choices := {shape[name] for _, shape in fitting}) == 1:
            answers = {name: choices.pop()} | answers
    return Settled(answers, names, tried)


def _as_hints(source: Source, data: TrialData) -> Source:
    """An earlier import may hold defaults that nobody chose, so its owner's pictures can overrule them."""
    is_import = source.example.input.as_is
    known = {name: x for name, x in source.known.items() if name in ("size", "scaling") or not is_import}
    ground = {"on_black": "yes"} if labelled.are_on_black(data.pictures) else {}
    return replace(source, known=known, unless_tried=source.unless_tried | source.known | ground)


def missing(source: Source, answers: Answers) -> list[str]:
    """The questions that are still open."""
    # EMNIST's files are transposed, and only some of those who use them put that right.
    is_like_emnist = (
        len(source.example.classes) in EMNIST_CLASSES and answers.get("preparation") == "handwriting"
    )
    return [
        name
        for name in source.questions(answers)
        if name not in answers
        and (QUESTIONS[name].usual is None or (name == "transposed" and is_like_emnist))
    ]


def can_be_kept(source: Source, answers: Answers) -> bool:
    """A proposal is no more than a guess at the layers until they are settled."""
    is_proposal = source.given is None or answers.get("layout", AS_GIVEN) != AS_GIVEN
    return not (is_proposal and {*missing(source, answers)} & {*ABOUT_LAYERS, "size"})


def finished(source: Source, answers: Answers, classes: Names) -> Work[Network]:
    """The network with these answers and the file's own, which records what is still unknown."""
    _check(source, answers)
    answers = source.known | answers
    open_questions = missing(source, answers)
    if not can_be_kept(source, answers):
        raise CnnvizError("The file holds only weights, and its layers are not settled yet.")
    unknown = ["activations" if name in ABOUT_LAYERS else name for name in open_questions]
    if "preparation" in unknown and "crop" not in answers:
        unknown.append("crop")
    names, asked = _names(source, answers, classes, None), [*source.questions(answers), "size", "layout"]
    if "preparation" in unknown:
        asked += [*ABOUT_PHOTOS, *ABOUT_HANDWRITING]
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
    if classifies and gives_one_number(network.architecture):
        return as_classifier(network), source.spec(network)
    if classifies and classes_as_segmentation(network.architecture):
        return as_segmentation(network), source.spec(network)
    return network, source.spec(network)


def _names(source: Source, answers: Answers, classes: Names, data: TrialData | None) -> list[str]:
    """Numbers, if nothing names them. One bare number, or bare maps, are scores only if given classes."""
    given = classes.strip() if isinstance(classes, str) else classes
    if gives_one_number(source.example):
        return class_names(given or source.classes, 2) if given or source.classes or data else []
    if source.example.task == "classes":
        count = len(source.example.classes)
        return class_names(given or (source.classes if len(source.classes) == count else ()), count)
    if count := classes_as_segmentation(source.example):
        if data:
            raise CnnvizError("This model gives maps, so it cannot be tried on pictures with one label each.")
        if answers.get("segmentation") == "no":
            return []
        is_named = given or "segmentation" in answers or source.example.task == "segmentation"
        return class_names(given or source.classes, count) if is_named else []
    if given or data:
        raise CnnvizError(
            "This model does not end in a score for each class, so it takes no class names or labels."
        )
    return []


def _in_the_order_found(names: list[str], data: TrialData, order: Tensor) -> list[str]:
    """The data names classes that had only numbers. Names that it contradicts are refused."""
    found, by_name = [data.classes[number] for number in order.argsort()], data.numbers_in(names)
    if names == numbers_as_names(len(names)):
        return found
    if min(by_name) >= 0 and by_name != tuple(order.tolist()):
        raise CnnvizError(f"The pictures show that its classes are in another order: {', '.join(found)}.")
    return names


def _may_read_digits(names: list[str], known: Answers) -> bool:
    return 10 <= len(names) <= MOST_DIGIT_CLASSES and known.get("preparation", "handwriting") == "handwriting"


def _trial(source: Source, names: list[str], data: TrialData | None) -> Trial:
    pictures = data or labelled.digits()
    orders, is_open = pictures.orders(names, may_differ=data is not None)
    # With channels last, a CPU convolves and pools several times faster.
    quick = {key: x.to(memory_format=torch.channels_last) for key, x in source.weights.items() if x.ndim == 4}
    source = replace(source, weights={**source.weights, **quick})
    return Trial(pictures, lambda answers: _built(source, answers, True), orders, is_open)


def _public_data_of(network: Network) -> Work[str | None]:
    """With its data set known, Explore offers test accuracy, probes and patches. It has to read it first."""
    spec = network.architecture.input
    for name, data in public.SOURCES.items():
        if (
            spec.unknown
            or network.architecture.task != "classes"
            or not data.is_here
            or (network.classes, spec.preparation) != (data.summary.classes, data.summary.preparation)
        ):
            continue
        pictures = labelled.digits() if name == "mnist" else labelled.from_dataset(public.load(name))
        pictures = replace(pictures, pictures=pictures.pictures[:200], labels=pictures.labels[:200])
        trial = Trial(pictures, lambda _: (network, spec), [torch.arange(len(network.classes))], False)
        best = yield from trial.best({}, is_long_shot=True)
        if best and is_convincing(trial, best, name != "mnist"):
            return name
    return None
