"""One step of learning, in numbers."""

import math
import random
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.lessons.backpropagation.descent import Pass
from cnnviz.lessons.backpropagation.story import CLASSES, Step, story
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, largest, matrix, readout, row, sign, text, walk
from cnnviz.lessons.kit.by_hand import tensor, true_decimals
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import curve, plot
from cnnviz.lessons.kit.controls import (
    choice,
    editable,
    slider,
)
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import (
    equals,
    held_in_binary,
    literal,
    num,
    term,
    typed,
)
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized

FORWARD = ("conv", "relu", "pooled", "scores", "probabilities", "loss")
BACKWARD = ("scores", "weights", "pooled", "relu", "conv", "filter")
LOSS = FORWARD.index("loss")
UPDATE, AGAIN = len(FORWARD) + len(BACKWARD), len(FORWARD) + len(BACKWARD) + 1
RATES = torch.linspace(0, 1, 41)
TITLES = {"conv": "Conv", "relu": "ReLU", "pooled": "Pool", "scores": "Scores", "probabilities": "Softmax"}


class BackpropagationSettings(LessonSettings):
    image: Annotated[Matrix, sized((5, 3))] = rows("0,3,1;1,3,1;1,1,3;1,0,0;1,2,1")
    filter: Annotated[Matrix, sized((2, 2))] = rows("-1,0.5;-0.5,0.5")
    weights: Annotated[Matrix, sized((2, 2))] = rows("-0.5,-1.5;-1,1.5")
    truth: Literal["A", "B"] = "A"
    rate: Annotated[float, Field(ge=0, le=1)] = 0.1


def passes(s: BackpropagationSettings, now: Pass, step: int) -> Block:
    """The values going right, above their gradients coming back."""
    columns = [column(editable(s, "image", "Image", cell=26), text("Gradients ←"), lanes=True)]
    for i, name in enumerate(FORWARD[:-1]):
        labels = CLASSES if name == "scores" else None
        value = matrix(
            TITLES[name],
            now.value[name],
            name,
            cell=26,
            chars=5 if i else 4,
            limit=largest(now.value["conv" if i < 3 else name]),
            rowLabels=labels,
            waiting=step < i,
        )
        arrows, gradient = [sign("→", dim=step < i, flowing=step == i)], None
        if name in BACKWARD:
            when = len(FORWARD) + BACKWARD.index(name)
            gradient = matrix(
                "its gradient",
                now.gradient[name],
                f"{name}.grad",
                cell=26,
                chars=5,
                waiting=step < when,
            )
        if i:
            when = len(FORWARD) + BACKWARD.index(FORWARD[i - 1])
            arrows.append(sign("←", dim=step < when, flowing=step == when))
        columns += [column(*arrows, lanes=True), column(value, gradient, lanes=True)]
    return row(*columns, tight=True, unbroken=True)


def weights_table(s: BackpropagationSettings, now: Pass, then: Pass, step: int) -> list[Block]:
    def update(name: str, title: str) -> Block:
        when, limit = len(FORWARD) + BACKWARD.index(name), largest(now.value[name], then.value[name])
        return row(
            editable(
                s,
                name,
                title,
                "weight",
                limit=limit,
                cell=26,
                rowLabels=CLASSES if name == "weights" else None,
            ),
            sign(f"− {typed(s.rate)} ×", dim=step < UPDATE),
            matrix(
                "its gradient",
                now.gradient[name],
                f"{name}.grad",
                cell=26,
                waiting=step < when,
            ),
            sign(equals(then.value[name]), dim=step < UPDATE),
            matrix(
                "updated",
                then.value[name],
                f"new_{name}",
                "weight",
                limit,
                cell=26,
                waiting=step < UPDATE,
            ),
            tight=True,
        )

    return [update("filter", "Filter"), update("weights", "Dense weights")]


def cleaning(s: BackpropagationSettings) -> list[str]:
    """Code that keeps a 0 or a tie exact, since ReLU and pooling send the gradient elsewhere if it is not."""
    if held_in_binary(s.image, s.filter):
        return []
    decimals = int(true_decimals(largest(s.image) * tensor(s.filter).abs().sum()))
    return [f"    conv = conv + (conv.round(decimals={decimals}) - conv).detach()  # binary cannot hold 0.1"]


@cached
def before_the_update(s: BackpropagationSettings) -> tuple[Pass, Tensor]:
    """The pass, and the loss that each of RATES would bring."""
    now = Pass(s.image, s.filter, s.weights, CLASSES.index(s.truth))
    return now, now.losses_after_step(RATES)


@cached
def after_the_update(s: BackpropagationSettings) -> tuple[Pass, list[Step]]:
    now, _ = before_the_update(s)
    then = now.after_step(s.rate)
    return then, story(now, then, s.rate)


def view(s: BackpropagationSettings) -> View:
    (now, losses), (then, steps) = before_the_update(s), after_the_update(s)
    step = s.at(AGAIN + 1, resting=AGAIN)
    sentence, worked, marks = steps[step]
    section = Section(
        "",
        [
            "This tiny network sorts a 5×3 image into class A or B. Learning means changing its weights so "
            "that the loss falls.",
            "A number's **gradient** says how the loss depends on it. A gradient of 2 means: raise this by "
            "0.01, and the loss rises by about 0.02.",
            "**Backpropagation** finds every gradient, from the last layer back to the first. **Gradient "
            "descent** then moves each weight a little the other way. The **learning rate** says how far.",
            column(
                text(
                    f"Step {step + 1} of {AGAIN + 1}. {sentence}"
                    if s.step is not None
                    else f"{sentence} Press **Step** to see how."
                ),
                formula(worked),
                note=True,
                focus=True,
            ),
            "Biases are left out, to keep it small. They learn in the same way.",
        ],
        [
            row(
                passes(s, now, step),
                column(
                    readout("Loss", now.loss, "loss", waiting=step < LOSS, focus=step in (LOSS, AGAIN)),
                    readout(
                        "Loss after the update",
                        then.loss,
                        "new_loss",
                        waiting=step < AGAIN,
                        focus=step == AGAIN,
                    ),
                    choice(s, "truth", "True class", {name: name for name in CLASSES}),
                ),
            ),
            row(
                column(*weights_table(s, now, then, step)),
                column(
                    plot(
                        "The new loss at each learning rate. Dashed: the old loss",
                        ("rate", 0, 1),
                        (0, math.ceil(losses.max()) or 1),
                        [curve(RATES, torch.full_like(RATES, now.loss), "target"), curve(RATES, losses)],
                        [(s.rate, then.loss)],
                        "rates",
                    ),
                    slider(s, "rate", "Learning rate", 0.01),
                ),
            ),
        ],
    )
    for block in walk(section.instrument):
        if block["type"] == "matrix" and block["name"] in marks:
            block["window"], block["focus"] = marks[block["name"]], True
    code = [
        literal("image", s.image),
        literal("filter", s.filter, learnt=True),
        literal("weights", s.weights, learnt=True),
        "\ndef loss_of(filter, weights):",
        "    conv = F.conv2d(image[None], filter[None, None])",
        *cleaning(s),
        "    scores = weights @ F.max_pool2d(F.relu(conv), 2).flatten()",
        f"    return F.cross_entropy(scores, torch.tensor({now.truth}))\n",
        "loss = loss_of(filter, weights)",
        "loss.backward()",
        f"new_filter = filter - {s.rate} * filter.grad",
        f"new_weights = weights - {s.rate} * weights.grad",
        "new_loss = loss_of(new_filter, new_weights)",
    ]
    return View([section], code, AGAIN + 1, patience=14)


def exercise(rng: random.Random) -> Exercise:
    weight, x, gradient, rate = (
        rng.randint(1, 4),
        rng.randint(2, 5),
        rng.choice([-0.4, -0.2, 0.2, 0.6]),
        rng.choice([0.1, 0.5]),
    )
    answer = weight - rate * x * gradient
    return Exercise(
        f"A dense weight is {weight}, and its input is {x}. The score that it feeds has a gradient of "
        f"{num(gradient)}. What is the weight after one step with a learning rate of {rate}?",
        [],
        answer,
        [
            text(
                "The weight's gradient is its input times the score's gradient. Then it moves against that."
            ),
            formula(f"gradient = {x} × {term(gradient)} = {num(x * gradient)}"),
            formula(f"weight = {weight} − {rate} × {term(x * gradient)} = {num(answer)}"),
        ],
    )


QUESTION = Question(
    "One weight's gradient is large and positive. What does that tell you?",
    (
        "Lowering it a little would lower the loss",
        "A positive gradient means that the loss rises with the weight, so gradient descent moves it down.",
    ),
    {
        "Raising it a little would lower the loss": (
            "The gradient points uphill, to a higher loss. Learning steps the other way."
        ),
        "It is a long way from its best value": (
            "The gradient is the steepness just here. It does not say how far off the bottom is, so steps "
            "are kept small."
        ),
        "The weight itself is large and positive": (
            "A weight and its gradient are two different numbers. A weight of 0 can have a large gradient."
        ),
    },
)

LESSON = Lesson(
    "backpropagation",
    "Backpropagation",
    "One step of learning, with every number on show.",
    BackpropagationSettings,
    view,
    exercise,
    {
        "One good step": {},
        "From the beginning": {"step": "0"},
        "A learning rate that is too high": {"rate": "1"},
    },
    ("See a real network before any such step", "model=digits-untrained"),
    ["conv", "conv.grad", "filter.grad"],
    question=QUESTION,
)
