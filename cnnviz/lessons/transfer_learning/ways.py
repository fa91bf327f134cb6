"""Three networks that learnt from the same few digits, and their answers for the learner's drawing."""

from functools import cache, lru_cache
from typing import Any

import torch
from torch import Tensor

from cnnviz.datasets.own import DRAWINGS
from cnnviz.datasets.sample_drawings import DIGITS, SLANTED_FIVE
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import pad, prepared
from cnnviz.lessons.kit.experiment import Result, saved_network
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import a_digit, equals, fraction, num, percent
from cnnviz.lessons.kit.scenes import model
from cnnviz.lessons.kit.sheets import sheet
from cnnviz.lessons.transfer_learning import experiment
from cnnviz.lessons.transfer_learning.letters import HANDS, LETTERS, written
from cnnviz.lessons.transfer_learning.settings import FEW, TransferSettings
from cnnviz.network import Network

WAYS = {"scratch": "From scratch", "frozen": "New last layer", "tuned": "Fine-tuned"}
STORY = [
    f"The base learnt {LETTERS} letters made of random strokes. By chance, some look like digits.",
    f"The new task is to read digits, from only {FEW} pictures of each.",
    "**From scratch:** forget the base, and start every weight at random.",
    "**New last layer:** keep the base's layers as they are, and train only a new one after them.",
    "**Fine-tuned:** take that network, and let all of its layers learn a little more.",
]
FIRST_WAY = len(STORY) - len(WAYS)  # the step at which the networks begin to answer
SAMPLES = {"slanted-5": SLANTED_FIVE, **DIGITS}
CHOSEN_FOR = {"slanted-5": "where the base helps", "5": "that the base does not always help"}
SHOWN_LETTERS = (40, 1, 12, 16, 21, 23, 46, 27, 50, 42)


def networks_of(result: Result) -> dict[str, Network]:
    return {way: saved_network(result.folder, way) for way in WAYS}


def treatment(facts: dict[str, Any]) -> str:
    return {"none": "no augmentation", "warp": "augmentation"}[facts["augmentation"]]


@cache
def some_letters() -> Tensor:
    return torch.stack([written(letter, hand) for hand in range(FEW) for letter in SHOWN_LETTERS])


@lru_cache(maxsize=32)
def some_digits(seed: int) -> Tensor:
    few = experiment.few_digits(FEW, seed).images / 255
    return few.view(experiment.DIGITS, FEW, *DRAWINGS.shape).transpose(0, 1).flatten(0, 1)


def examples(seed: int, step: int) -> Block:
    """The old task above the new one. In both, a column is one class."""
    old = f"The base's task: {len(SHOWN_LETTERS)} of its {LETTERS} made-up letters"
    new = f"The new task: all {experiment.DIGITS * FEW} of its training pictures"
    return column(
        sheet(old, some_letters(), len(SHOWN_LETTERS), side=440, focus=step == 0),
        sheet(new, some_digits(seed), experiment.DIGITS, side=440, focus=step == 1, dim=step == 0),
        name="tasks",
    )


@cached
def reading(network: Network, digit: Tensor | None) -> int | None:
    return None if digit is None else int(network.trace(digit).output.argmax())


def card(way: str, read: int | None, label: int | None, accuracy: float, at: int, step: int) -> Block:
    """`at` is the step that is about it. How sure it is would mislead: only two ways smooth their labels."""
    shown = "?" if read is None else str(read)
    return column(
        row(
            readout("It reads", shown, f"{way}_answer", large=True, alarming=read != label, width=96),
            readout("Test accuracy", percent(accuracy), f"{way}_accuracy"),
            tight=True,
        ),
        title=WAYS[way],
        name="way",
        focus=step == at,
        dim=step < at,
    )


def about_the_drawing(s: TransferSettings, result: Result, label: int | None, reads: list[int | None]) -> str:
    if label is None:
        return "The pad is empty. Draw a digit on it."
    wrong = [name for name, read in zip(WAYS.values(), reads, strict=True) if read != label]
    if s.own.drawing:
        differ = f"{len(wrong)} of these three {'differs' if len(wrong) == 1 else 'differ'}"
        return (
            f"Explore's well-trained network reads **{label}**, and {differ if wrong else 'all three agree'}."
        )
    said = f"Only “{'” and “'.join(wrong)}” {'misreads' if len(wrong) == 1 else 'misread'} it."
    said = {0: "All three read it rightly.", len(WAYS): "**All three** misread it."}.get(len(wrong), said)
    if s.sample in CHOSEN_FOR and not result.own:
        return f"This {label} was chosen to show {CHOSEN_FOR[s.sample]}. {said}"
    return f"This sample is {a_digit(label)}. {said}"


def arithmetic(step: int, accuracies: dict[str, float]) -> Block:
    if step < FIRST_WAY:
        classes, each = ((LETTERS, HANDS), (experiment.DIGITS, FEW))[step]
        return formula(f"pictures: {classes} × {each} = {classes * each:,}", focus=True)
    share = list(accuracies.values())[step - FIRST_WAY]
    right = fraction(f"{round(share * experiment.TESTED):,}", f"{experiment.TESTED:,}")
    return formula(f"accuracy: {right} {equals(round(share, 6))} {num(round(share, 6))}", focus=True)


def verdict(accuracies: dict[str, float]) -> str:
    scratch, best = accuracies["scratch"], experiment.better_way(accuracies)
    if experiment.beats(scratch, best):
        return "In this run, starting from scratch did better than starting from the base."
    if not experiment.beats(best, scratch):
        return "In this run, starting from the base makes little difference."
    return (
        f"Learning made-up letters first cuts the mistakes on {experiment.TESTED:,} test digits from "
        f"**{experiment.mistakes(scratch):,}** to **{experiment.mistakes(best):,}**."
    )


def ways(s: TransferSettings, result: Result) -> Section:
    step = s.at(len(STORY), resting=len(STORY))
    accuracies = experiment.accuracies(result.facts["runs"][str(FEW)])
    drawing, drawing_pad = pad(s, SAMPLES[s.sample], side=260)
    digit = prepared(drawing, DRAWINGS)
    label = reading(model("digits"), digit) if s.own.drawing else int(s.sample[-1])
    reads = [reading(network, digit) for network in networks_of(result).values()]
    cards = [
        card(way, read, label, accuracies[way], at, step)
        for at, (way, read) in enumerate(zip(WAYS, reads, strict=True), FIRST_WAY)
    ]
    answers = column(
        row(*cards, name="ways"),
        text(about_the_drawing(s, result, label, reads), centred=True, dim=step < len(STORY) - 1),
        text(
            verdict(accuracies) if s.step is None else STORY[step], name="caption", centred=True, focus=True
        ),
        name="answers",
    )
    return Section(
        "",
        [
            f"Draw a digit. Three networks will read it, and each has seen only {FEW} of every digit.",
            "**Transfer learning** starts from a network that has learnt some other task, the **base**. Ours "
            "has learnt made-up letters, and has never seen a digit.",
            "One network starts **from scratch**, with random weights. The next keeps the base's layers "
            "**frozen**, so that they do not change, and learns a new last layer. The third goes on from "
            "there with small steps in every layer. That is **fine-tuning**.",
            f"All three get the same pictures, with {treatment(result.facts)}.",
            *([] if s.step is None else [arithmetic(step, accuracies)]),
        ],
        [row(drawing_pad, examples(result.facts["seed"], step), answers, name="reading")],
    )
