"""A change that alters the label: half a turn makes a 6 a 9."""

from typing import Any

import torch
from torch import Tensor

from cnnviz.datasets.own import DRAWINGS
from cnnviz.interpret.distortion import Distortion, distorted
from cnnviz.lessons.augmentation.comparison import is_finished
from cnnviz.lessons.augmentation.settings import AugmentationSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import bars
from cnnviz.lessons.kit.controls import slider
from cnnviz.lessons.kit.experiment import Result
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import percent
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.scenes import model

HALF_TURN = 180
STOPS = range(0, HALF_TURN + 1, 30)
CLEAR = 3  # times as many swaps, and some more for luck, count as an effect
RUNS = {"without": "No augmentation", "with": "Augmented", "any-way": "Turned any way up"}


@cached
def turned(upright: Tensor, angle: int) -> tuple[Tensor, int, float]:
    """The turned digit, what Explore's network reads it as, and how sure that is."""
    digit = distorted(upright, DRAWINGS, Distortion(turn=angle))
    probabilities = model("digits").trace(digit).output
    return digit, int(probabilities.argmax()), float(probabilities.max())


def outcome(upright: int, now: int, angle: int) -> str:
    if angle == 0 and upright not in (6, 9):
        return f"Upright, it is read as **{upright}**. Turn it, and then try a 6 on the pad."
    if angle == 0:
        return f"Upright, it is read as **{upright}**. Now turn it."
    if now == upright:
        return f"Turned by {angle}°, it is still read as **{upright}**."
    if {upright, now} == {6, 9}:
        return f"The {upright} is now read as **{now}**, yet training would still label it {upright}."
    return f"Turned by {angle}°, it is read as **{now}**, and no longer as {upright}."


def dial(s: AugmentationSettings, digit: Tensor) -> list[Block]:
    upright, (now, answer, sure) = turned(digit, 0)[1], turned(digit, s.angle)

    def stop(angle: int) -> Block:
        """Its answer is kept back until the learner has turned that far."""
        x, read, _ = turned(digit, angle)
        title = str(read) if angle <= s.angle else "?"
        return picture(title, x, "", "ink", side=56, sets={"angle": angle}, chosen=angle == s.angle)

    reading = readout(
        "It is read as",
        answer,
        "answer",
        large=True,
        under=f"{percent(sure)} sure",
        alarming=answer != upright,
        width=96,
    )
    return [
        row(picture(f"Turned by {s.angle}°", now, "", "ink", side=196), sign("→"), reading, name="dial"),
        column(row(*map(stop, STOPS), tight=True, name="stops"), slider(s, "angle", "Angle", 5)),
        text(outcome(upright, answer, s.angle), centred=True),
    ]


def finding(facts: dict[str, Any]) -> str:
    any_way, plain = (facts["swapped"][name] for name in ("any-way", "without"))
    if not is_finished(facts):
        return "It has not finished training, so it is too soon to judge."
    if any_way <= CLEAR * (plain + CLEAR):
        return "In this run it does not mix up 6 and 9 much more than the network with no augmentation."
    return f"It confuses 6 with 9 in **{any_way}** test digits, against {plain} with no augmentation."


def swaps(facts: dict[str, Any], revealed: bool) -> Block:
    """Until it is revealed it is empty, and keeps its place so that the page holds still."""
    counts = torch.tensor([facts["swapped"][name] for name in RUNS])
    kinds = "6s read as 9, and 9s as 6," if revealed else "Two digits mixed up,"
    return bars(
        f"{kinds} among {facts['pairs']:,} upright test digits",
        list(RUNS.values()),
        revealed * counts / counts.max().clamp(min=1),
        [f"{count:,}" if revealed else "?" for count in counts.tolist()],
        int(counts.argmax()),
        "swapped",
        chars=17,
    )


@cached
def turning(s: AugmentationSettings, digit: Tensor | None, result: Result) -> Section:
    facts = result.facts
    revealed = s.angle > HALF_TURN // 2 or digit is None  # any sooner, it would give away what a turn does
    return Section(
        "When the label stops being true",
        [
            "A change is safe only if the label stays true. Turn the digit, while Explore's network "
            "reads it.",
            "The run also trained a third network, on digits turned any way up but with their old labels. "
            + (
                finding(facts)
                if revealed
                else "Which two digits will it mix up? Turn yours upside down to see."
            ),
            "What is safe depends on the task. A cat in a mirror is a cat, but a b in a mirror is a d.",
        ],
        [
            *([text("Draw a 6 on the pad.", centred=True)] if digit is None else dial(s, digit)),
            swaps(facts, revealed),
        ],
        clicks=[{"angle": angle} for angle in (30, 60, HALF_TURN)],
    )
