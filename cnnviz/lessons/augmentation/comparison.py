"""The runs with and without augmentation, and what they show."""

from typing import Any

from cnnviz.lessons.augmentation.copies import change_slider
from cnnviz.lessons.augmentation.experiment import COMPARED, SHIFT, TESTED, TESTS, TURN, exams
from cnnviz.lessons.augmentation.settings import AugmentationSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, row
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import Series, chart
from cnnviz.lessons.kit.controls import counter, slider
from cnnviz.lessons.kit.experiment import Result, retrain_button
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import percent, typed
from cnnviz.lessons.kit.pictures import picture

CLEAR = 0.02  # a smaller gap between two accuracies may be luck
TITLES = {"plain": "Plain", "shifted": f"Shifted by {SHIFT} pixels", "turned": f"Turned by {TURN}°"}
SHOWN = 5  # of each test's digits


def is_finished(facts: dict[str, Any]) -> bool:
    return bool(facts["points"][-1]["step"] >= facts["steps"])


def named(tests: list[str]) -> str:
    return "all three tests" if len(tests) == len(TESTS) else f"{' and '.join(tests)} digits"


def findings(facts: dict[str, Any]) -> list[str]:
    last = facts["points"][-1]
    if not is_finished(facts):
        return [f"The runs are at step {last['step']:,} of {facts['steps']:,}, so it is too soon to judge."]
    if not any(facts[key] for key in ("shift", "degrees", "stretch", "bend")):
        return ["With every slider at 0 nothing is changed, so the two runs are the same."]
    gains = {test: last["with"][test] - last["without"][test] for test in TESTS}
    verdicts = {
        "helped": [test for test, gain in gains.items() if gain >= CLEAR],
        "made little difference": [test for test, gain in gains.items() if abs(gain) < CLEAR],
        "did harm": [test for test, gain in gains.items() if gain <= -CLEAR],
    }
    said = [f"It {verdict} on {named(tests)}." for verdict, tests in verdicts.items() if tests]
    test = max(gains, key=lambda test: abs(gains[test]))
    return [
        f"On {test} digits, the network is right **{percent(last['without'][test])}** of the time without "
        f"augmentation, and **{percent(last['with'][test])}** with it.",
        " ".join(said),
    ]


def exam(facts: dict[str, Any], test: str) -> Block:
    digits = [picture("", x, "", "ink", side=42) for x in exams()[test].images[:SHOWN]]
    series: list[Series] = [
        {
            "label": name.capitalize(),
            "points": [(point["step"], point[name][test]) for point in facts["points"]],
            "colour": colour,
        }
        for colour, name in enumerate(COMPARED)
    ]
    curves = chart("Accuracy", ("step", facts["steps"]), series, test, percent=True, height=190)
    return column(row(*digits, tight=True), curves, title=TITLES[test])


@cached
def comparison(s: AugmentationSettings, result: Result) -> Section:
    facts = result.facts
    describes = (
        f"{facts['images']:,} digits, shift {typed(facts['shift'])}, turn {facts['degrees']}°, "
        f"stretch {facts['stretch']}%, bend {typed(facts['bend'])}, seed {facts['seed']}"
    )
    return Section(
        "Train on a few digits, with and without",
        [
            f"One small network is trained twice on the same {facts['images']:,} digits, from the same first "
            "weights and for as many steps.",
            f"Only training pictures are augmented. Both networks then take the same tests, on {TESTED:,} "
            "digits by other writers: plain, then shifted, then turned.",
            *findings(facts),
        ],
        [
            row(*(exam(facts, test) for test in TESTS), name="exams", top=True),
            row(
                column(change_slider(s, "shift"), change_slider(s, "degrees")),
                column(slider(s, "images", "Training digits", 50), counter(s, "seed", "Seed")),
                name="changes",
            ),
            retrain_button(result, s, describes, not is_finished(facts)),
        ],
    )
