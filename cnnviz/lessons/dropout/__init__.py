"""Switching neurons off at random, and what that does to overfitting."""

import random
import threading
from functools import lru_cache
from typing import Annotated, Any

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.lessons.dropout import experiment
from cnnviz.lessons.dropout.findings import findings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, largest, matrix, readout, row, sign, text
from cnnviz.lessons.kit.by_hand import tensor, tiny
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import Series, chart
from cnnviz.lessons.kit.controls import counter, editable, slider
from cnnviz.lessons.kit.diagrams import Neuron, Wire, diagram
from cnnviz.lessons.kit.experiment import Result, read_result, retrain_button
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import equals, fraction, literal, num, term, typed
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.network.layers import Dropout, Flatten

BATCHES, RESTING = 20, 3  # the page opens on a draw that drops about half
_seeding = threading.Lock()  # dropout draws from PyTorch's one global generator


class DropoutSettings(LessonSettings):
    values: Annotated[Matrix, sized((1, 2), (1, 8))] = rows("2,1,3,0.5,1.5,1")
    rate: Annotated[float, Field(ge=0, le=0.9)] = 0.5
    images: Annotated[int, Field(ge=50, le=1000)] = 200
    seed: Annotated[int, Field(ge=0, le=999)] = 0


def dropped(values: Any, rate: float, seed: int) -> Tensor:
    x = tensor(values).view(1, 1, 1, -1)
    network = tiny((x.shape[-1],), [Flatten("values"), Dropout("dropout", rate)])
    with _seeding:
        torch.default_generator.manual_seed(seed)
        return network.forward(x, training=["dropout"])["dropout"][0]


def neurons(values: Tensor, kept: Tensor, limit: float) -> Block:
    width, count = 420, len(values)
    layer: list[Neuron] = [
        {
            "x": width * (i + 0.5) / count,
            "y": 26,
            "r": 23,
            "value": float(value),
            "text": num(value) if on else "off",
        }
        for i, (value, on) in enumerate(zip(values, kept, strict=True))
    ]
    after: list[Neuron] = [{"x": width * (i + 1) / 4, "y": 112, "r": 13} for i in range(3)]
    edges: list[Wire] = [
        {"start": i, "end": count + j, "thin": True, "gone": not kept[i]}
        for i in range(count)
        for j in range(3)
    ]
    title = "What the next layer hears"
    return diagram(title, (width, 130), layer + after, edges, limit=limit, name="neurons", focus=True)


def mechanism(s: DropoutSettings) -> Section:
    values, batch = s.values[0], s.at(BATCHES, RESTING)
    output, mask = dropped(values, s.rate, batch), dropped([1] * len(values), s.rate, batch)
    limit, scale = largest(values) / (1 - s.rate), 1 / (1 - s.rate)
    picture = "This picture" if s.step is None else f"Picture {batch + 1}"
    return Section(
        "",
        [
            "Given few examples, a network can learn them by heart and miss the rule. That is "
            "**overfitting**.",
            "**Dropout** fights it. For each picture in training, every neuron is switched off with some "
            "probability, the **rate**. No neuron can rely on another being there, so each must be useful "
            "alone.",
            "The survivors are scaled up, so that on average the next layer gets as much as before.",
            formula(
                f"scale: {fraction(1, f'1 − {typed(s.rate)}')} {equals(scale, terms=s.rate)} {num(scale)}"
            ),
            "After training nothing is switched off or scaled. Press **Step** for the next picture's draw.",
        ],
        [
            row(
                column(
                    editable(s, "values", "A layer's outputs", limit=limit),
                    sign("×"),
                    matrix(f"{picture}'s draw: 0, or the scale", mask[None], "mask", ramp="plain"),
                    sign("="),
                    matrix("What is passed on", output[None], "output", limit=limit, focus=True),
                ),
                neurons(output, mask > 0, limit),
            ),
            row(
                slider(s, "rate", "Rate", 0.05),
                readout("Switched off", int((mask == 0).sum()), "switched_off"),
            ),
        ],
    )


@cached
def overfitting(s: DropoutSettings, result: Result) -> Section:
    facts, runs = result.facts, result.facts["runs"]

    def curves(measure: str, title: str) -> Block:
        series: list[Series] = [
            {
                "label": f"{name.capitalize()} dropout, {part}",
                "points": [(point["step"], point[part][measure]) for point in points],
                "colour": colour,
                "dashed": part == "training",
            }
            for colour, (name, points) in enumerate(runs.items())
            for part in ("training", "validation")
        ]
        in_percent = measure == "accuracy"
        return chart(title, ("step", experiment.STEPS), series, measure, percent=in_percent, zoom=in_percent)

    stopped = not experiment.is_finished(facts["images"], runs)
    describes = f"{facts['images']} digits, rate {num(facts['rate'])}, seed {facts['seed']}"
    return Section(
        "Train on a few digits, with and without",
        [
            "One small network is trained twice, from the same first weights. The dashed lines are "
            f"measured on the digits that it trains on. The solid ones are on {experiment.VALIDATION:,} "
            "**validation** digits, which it never trains on.",
            "Overfitting is the gap between them: the training loss keeps falling, while the validation "
            "loss turns and climbs.",
            *findings(facts),
        ],
        [
            row(curves("loss", "Loss"), curves("accuracy", "Accuracy"), top=True),
            row(slider(s, "images", "Digits"), slider(s, "rate", "Rate", 0.05), counter(s, "seed", "Seed")),
            retrain_button(result, s, describes, stopped),
        ],
    )


@cached
def tour(neurons: int, rate: float) -> list[int]:
    """The first five draws that are unlike any before them."""
    draws = [dropped([1] * neurons, rate, step).tolist() for step in range(BATCHES)]
    return [step for step, draw in enumerate(draws) if draw not in draws[:step]][:5]


def view(s: DropoutSettings) -> View:
    code = [
        literal("values", s.values[0]),
        f"torch.manual_seed({s.at(BATCHES, RESTING)})",
        f"output = F.dropout(values, p={s.rate}, training=True)",
        f"after_training = F.dropout(values, p={s.rate}, training=False)  # the values, unchanged",
    ]
    result = read_result(s, "dropout", lambda result: findings(result.facts))
    return View(
        [mechanism(s), overfitting(s, result)],
        code,
        BATCHES,
        tour(len(s.values[0]), s.rate),
        first_step=1,
        patience=4,
    )


def exercise(rng: random.Random) -> Exercise:
    rate, values = rng.choice([0.2, 0.5, 0.75]), [rng.randint(1, 6) for _ in range(5)]
    draws = (dropped(values, rate, rng.randrange(10**6)) for _ in range(1000))
    output = next(draw for draw in draws if 0 < draw.count_nonzero() < len(values))
    kept = [value for value, passed in zip(values, output, strict=True) if passed]
    total = float(output.sum())
    return Exercise(
        f"The rate is {num(rate)}. What is the sum of what dropout passes on, in training?",
        [matrix("Outputs", [values]), matrix("Kept (1) or off (0)", (output > 0)[None], ramp="plain")],
        total,
        [
            text("Add up those that are kept, and divide by the share that is kept on average."),
            formula(f"{fraction(' + '.join(map(term, kept)), f'1 − {num(rate)}')} = {num(total)}"),
        ],
    )


QUESTION = Question(
    "A network was trained with dropout. Now you show it the same picture twice. What happens?",
    (
        "Every neuron takes part, and the answers are the same",
        "Dropout acts only in training. The scaling up was done then, so that nothing need change now.",
    ),
    {
        "Other neurons are off each time, so the answers differ": (
            "That happens only in training. Afterwards dropout passes every number on, unchanged."
        ),
        "The dropped neurons are gone, so it answers sooner": (
            "No neuron is removed. Each was off for some pictures and on for others, and all of them have "
            "learnt."
        ),
        "Only the neurons that proved useful are switched on": (
            "Dropout picks at random, and never judges a neuron. Its aim is that all of them become useful."
        ),
    },
)

LESSON = Lesson(
    "dropout",
    "Dropout and overfitting",
    "Switch neurons off at random, and watch a network learn less by heart.",
    DropoutSettings,
    view,
    exercise,
    {"Half switched off": {}, "A light touch": {"rate": "0.2"}, "Nearly all off": {"rate": "0.9"}},
    ("See the neurons that dropout would switch off", "layer=relu3"),
    ["neurons"],
    lambda s, folder: experiment.compare(folder, s.images, s.rate, s.seed),
    question=QUESTION,
)
