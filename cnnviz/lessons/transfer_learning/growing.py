"""What the base is worth as the new task gets more pictures."""

from typing import Any

from cnnviz.lessons.kit.blocks import readout, row
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import Series, chart
from cnnviz.lessons.kit.controls import choice, counter
from cnnviz.lessons.kit.experiment import Result, retrain_button
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import fixed
from cnnviz.lessons.transfer_learning.experiment import accuracies, beats, better_way, points_between
from cnnviz.lessons.transfer_learning.settings import FEW, SIZES, TransferSettings, size_control
from cnnviz.lessons.transfer_learning.ways import WAYS, treatment

COLOURS = {"scratch": 0, "frozen": 1, "tuned": 4}  # the last two lie close, so they differ most


def by_size(facts: dict[str, Any]) -> dict[int, dict[str, float]]:
    return {size: accuracies(facts["runs"][str(size)]) for size in SIZES if str(size) in facts["runs"]}


def gain(reached: dict[str, float]) -> float:
    return points_between(better_way(reached), reached["scratch"])


def in_words(lead: float) -> str:
    return f"**{abs(lead)}** {'behind' if lead < 0 else 'ahead'}"


def finding(facts: dict[str, Any]) -> str:
    reached = by_size(facts)
    if len(reached) < len(SIZES):
        return f"The run has tried {len(reached)} of the {len(SIZES)} sizes, so it is too soon to judge."
    few = reached[FEW]
    first, last = gain(few), gain(reached[SIZES[-1]])
    moral = (
        "The base matters most when pictures are scarce."
        if beats(better_way(few), few["scratch"]) and last < first / 2
        else "In this run, the base did not matter most when pictures were scarce."
    )
    return (
        f"In points of accuracy, starting from the base is {in_words(first)} with {FEW} of each digit, and "
        f"{in_words(last)} with {SIZES[-1]:,}. {moral}"
    )


@cached
def growing(s: TransferSettings, result: Result) -> Section:
    reached, seed = by_size(result.facts), result.facts["seed"]
    series: list[Series] = [
        {
            "label": label,
            "points": [(SIZES.index(size), x[way]) for size, x in reached.items()],
            "colour": COLOURS[way],
            "dashed": way == "tuned",  # it often lies on top of the one before
        }
        for way, label in WAYS.items()
    ]
    curves = chart(
        "Test accuracy",
        ("pictures of each digit", len(SIZES) - 1),
        series,
        "curves",
        percent=True,
        cursor=SIZES.index(s.pictures),
        stops=[f"{size:,}" for size in SIZES],
        height=250,
    )
    lead = f"{fixed(gain(reached[s.pictures]), 1)} points" if s.pictures in reached else "?"
    return Section(
        "More pictures, less to gain",
        [
            "So that the contest is fair, from scratch gets larger steps, and on few pictures more of them.",
            finding(result.facts),
            "[Augmentation](augmentation) is another cure for too few pictures. With it on for all three "
            f"ways, the base's lead at {FEW} pictures all but goes. Train it and see.",
            "Photos vary far more than digits, so a base is worth more there. [Train](train) can start from "
            "one that has seen a million.",
        ],
        [
            row(curves),
            row(
                size_control(s),
                readout("The base's lead in accuracy", lead, "lead", width=180),
            ),
            row(
                choice(s, "augmentation", "Augmentation", {"none": "Off", "warp": "On"}),
                counter(s, "seed", "Seed"),
            ),
            retrain_button(result, s, f"{treatment(result.facts)}, seed {seed}", len(reached) < len(SIZES)),
        ],
        clicks=[{"pictures": size} for size in (SIZES[0], *SIZES[2:])],
    )
