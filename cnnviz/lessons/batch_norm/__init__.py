"""Batch norm: its arithmetic, its two modes, and the learning rates that it lets a network bear."""

import random

from cnnviz.lessons.batch_norm import arithmetic, experiment, modes, run
from cnnviz.lessons.batch_norm.settings import BatchNormSettings
from cnnviz.lessons.kit.blocks import formula, matrix, text
from cnnviz.lessons.kit.lesson import Exercise, Lesson, View
from cnnviz.lessons.kit.maths import literal, num
from cnnviz.lessons.kit.question import Question

FOLDED = (
    "This layer was trained with batch norm after it. In evaluation that only scales and shifts each map, "
    "so it has been folded into the filters and biases that you see here."
)


def view(s: BatchNormSettings) -> View:
    if s.own.moving:
        return View([modes.section(s)], [])
    code = [
        literal("batch", s.batch[0]),
        "centred = batch - batch.mean()",
        "variance = (centred ** 2).mean()",
        "z = centred / (variance + 1e-5).sqrt()",
        f"scaled = {s.gamma} * z",
        "",
        "norm = torch.nn.BatchNorm1d(1).double()  # 2d for maps",
        f"norm.weight.data[:], norm.bias.data[:] = {s.gamma}, {s.beta}",
        "output = norm.train()(batch[:, None])  # the batch's statistics",
        "in_use = norm.eval()(batch[:, None])  # the running ones",
    ]
    return View(
        [arithmetic.section(s), modes.section(s), run.section(s, run.run_on_show(s))],
        code,
        len(arithmetic.STEPS),
        patience=6,
        given="drawing" if s.own.drawing else modes.SAMPLE,
        left_behind=FOLDED,
    )


def exercise(rng: random.Random) -> Exercise:
    # Each has a mean of 0 and a whole spread.
    distances = list(rng.choice([(-1, -1, 1, 1), (-2, -2, 2, 2), (-7, -1, 1, 7), (-1, -1, -1, -1, 4)]))
    rng.shuffle(distances)
    mean, gamma, beta = rng.randint(2, 9), rng.randint(2, 3), rng.randint(1, 3)
    values = tuple(mean + distance for distance in distances)
    answer = float(arithmetic.normalized(values, gamma, beta).output[-1])
    return Exercise(
        f"In training, with γ = {gamma} and β = {beta}, what does batch norm make of the last number? "
        "Leave ε out.",
        [matrix("The batch", [values])],
        answer,
        [
            *map(formula, arithmetic.working(values, gamma, beta)),
            text(f"Without ε, that is exactly {num(answer, 2)}."),
        ],
        tolerance=0.006,
    )


QUESTION = Question(
    "A trained network with batch norm is put to use on one picture alone. What does it normalize by?",
    (
        "Means and variances that were kept during training",
        "Those are the running statistics. They are fixed now, so a picture always gets the same answer.",
    ),
    {
        "The mean and variance of that picture's own values": (
            "That is what happens if the network is left in training mode. A neuron would then have one "
            "value, which is its own mean, and so would say nothing about the picture."
        ),
        "Nothing, since batch norm is switched off after training": (
            "That is true of dropout. The later layers have learnt to expect normalized numbers, so batch "
            "norm must go on working."
        ),
        "The two learnt numbers, with β as mean and γ as spread": (
            "γ and β set the spread and mean of what comes out. What comes in has a mean and variance of its "
            "own, which must be taken away first."
        ),
    },
)

LESSON = Lesson(
    "batch-norm",
    "Batch norm",
    "Keep every layer's numbers in range, and train at a rate that would otherwise kill the network.",
    BatchNormSettings,
    view,
    exercise,
    {
        "1, 2, 3, 6": {},
        "Ten times as large": {"batch": "10,20,30,60"},
        "Almost equal": {"batch": "4.001,4.002,4.003,4.006"},
        "All equal": {"batch": "4,4,4,4"},
    },
    ("See a layer with its batch norm folded in", "layer=conv2"),
    ["spreads_without", "spreads_with"],
    retrain=lambda s, folder: experiment.compare(folder, s.seed),
    rebuild=lambda s, folder: experiment.compare(folder, s.seed, keep=experiment.RATES[0]),
    question=QUESTION,
)
