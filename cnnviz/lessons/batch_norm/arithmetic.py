"""Batch norm on one neuron's outputs, a step at a time."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from cnnviz.lessons.batch_norm.settings import BatchNormSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, largest, matrix, row, text
from cnnviz.lessons.kit.by_hand import cleaned, tensor
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import number_line
from cnnviz.lessons.kit.controls import editable, slider
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import equals, fraction, num, significant, term, typed
from cnnviz.network.layers import BatchNorm

# With a momentum of 1, the running statistics become those of the latest batch.
LAYER = BatchNorm("norm", momentum=1)
MEAN, CENTRE, VARIANCE, DIVIDE, SCALE, SHIFT = STEPS = range(6)
REMARKS = [
    "First the mean: the average of the batch.",
    "Take it from each number, and the batch is centred on 0.",
    "Square those distances, and average them. The spread is the square root of that.",
    "Divide by the spread, with ε added to the variance.",
    "γ sets the new spread. The network learns it, as it does a weight.",
    "β sets the new mean, and is learnt too.",
]


class Normalized(NamedTuple):
    output: Tensor
    mean: float
    variance: float
    unbiased: float  # the variance with n − 1 in place of n


@cached
def normalized(values: Any, gamma: float = 1, beta: float = 0) -> Normalized:
    """What the real layer does in training with one neuron's values, or with all of one map's cells."""
    x = tensor(values).reshape(-1, 1)
    start = {"weight": gamma, "bias": beta, "running_mean": 0, "running_var": 1}
    weights = {name: tensor([value]) for name, value in start.items()}
    output = LAYER.forward([x], weights, training=True)[:, 0]
    mean, unbiased = cleaned(weights["running_mean"], x.abs().mean()), float(weights["running_var"])
    if x.min() == x.max():  # dividing by √ε would magnify binary error into something that can be seen
        return Normalized(torch.full_like(output, beta), float(x[0]), 0, 0)
    variance, unbiased = (float(f"{v:.12g}") for v in (unbiased * (len(x) - 1) / len(x), unbiased))
    return Normalized(output, float(mean), variance, unbiased)


def distances(values: Any, mean: float) -> Tensor:
    x = tensor(values)
    return cleaned(x - mean, x.abs() + abs(mean))


def in_digits(variance: float) -> str:
    """Whole if it ends soon. A tiny one is not rounded to 0."""
    return num(variance) if equals(variance) == "=" else significant(variance, 4)


@cached
def working(values: tuple[float, ...], gamma: float, beta: float) -> list[str]:
    """A formula for each step. Those about one number follow the last of the batch."""
    z, mean, variance, _ = normalized(values)
    centred, spread = distances(values, mean), math.sqrt(variance + LAYER.eps)
    scaled, output = (normalized(values, gamma, shift).output[-1] for shift in (0, beta))
    total, squares = " + ".join(map(term, values)), " + ".join(f"{term(x)}^{{2}}" for x in centred)
    written = in_digits(variance)
    root = f"√({written} + {num(LAYER.eps)})"
    return [
        f"mean: {fraction(total, len(z))} {equals(mean, terms=values)} {num(mean)}",
        f"the last number: {typed(values[-1])} − {term(mean)} "
        f"{equals(centred[-1], terms=(values[-1], mean))} {num(centred[-1])}",
        f"variance: {fraction(squares, len(z))} {equals(variance, terms=centred)} {written}",
        f"the last number: {fraction(typed(centred[-1]), root)} {equals(z[-1])} "
        f"{fraction(typed(centred[-1]), significant(spread, 4))} {equals(z[-1])} {num(z[-1])}",
        f"times γ: {typed(gamma)} × {term(z[-1])} {equals(z[-1], scaled, terms=gamma)} {num(scaled)}",
        f"plus β: {num(scaled)} + {term(beta)} {equals(scaled, output, terms=beta)} {num(output)}",
    ]


def about_epsilon(variance: float, spread: float) -> str:
    """`spread` is that of the normalized numbers."""
    if variance == 0:
        return "These are all equal, so the variance is 0. Only ε stops 0 ÷ 0, and every output is just β."
    if spread < 0.995:
        return f"This variance is so small that ε counts: the spread comes to {num(spread, 2)}, and not 1."
    return ""


@cached
def about_scale(s: BatchNormSettings) -> str:
    """Said only if the batch at another scale does give the output on show."""
    values = tensor(s.batch[0])
    large = values.abs().max() >= 10
    other, words = (values / 10, "a tenth") if large else (values * 10, "ten times")
    ours, theirs = ([num(y, 3) for y in normalized(x, s.gamma, s.beta).output] for x in (values, other))
    return f"Numbers {words} as large give **the same output**." * (ours == theirs)


def axis_end(*numbers: Tensor) -> int:
    """With room for the usual γ and β, so that the axis holds still while their sliders move."""
    return max(8, 2 * math.ceil(0.55 * largest(*numbers)))


def section(s: BatchNormSettings) -> Section:
    values, step = s.batch[0], s.at(len(STEPS), resting=SHIFT)
    z, mean, variance, _ = normalized(values)
    stages = [  # each one's title, name and numbers, and the step that makes it
        ("One neuron, for each picture of a batch", "batch", tensor(values), MEAN),
        ("Less the mean", "centred", distances(values, mean), CENTRE),
        ("Divided by the spread: normalized", "z", z, DIVIDE),
        ("Times γ", "scaled", normalized(values, s.gamma).output, SCALE),
        ("Plus β: the output", "output", normalized(values, s.gamma, s.beta).output, SHIFT),
    ]
    # A large batch would squash the normalized numbers, so those have an axis of their own.
    before, after = (axis_end(*(stage[2] for stage in part)) for part in (stages[:2], stages[2:]))

    def lane(title: str, name: str, numbers: Tensor, made: int) -> Block:
        waiting, focus = step < made, made == (CENTRE if step == VARIANCE else step)
        end = before if made < DIVIDE else after
        _, middle, squared, _ = normalized(numbers)
        spread = math.sqrt(squared) if step >= VARIANCE else 0
        said = f"mean {num(middle, 3)}" + f", spread {num(spread, 3)}" * (step >= VARIANCE)
        cells = (
            editable(s, "batch", title, limit=end, chars=7, focus=focus)
            if name == "batch"
            else matrix(
                title, numbers[None], name, limit=end, decimals=3, chars=7, waiting=waiting, focus=focus
            )
        )
        line = number_line("" if waiting else said, numbers, middle, spread, (-end, end), waiting=waiting)
        return row(cells, line)

    formulas = working(values, s.gamma, s.beta)
    caveat = about_epsilon(variance, math.sqrt(normalized(z).variance)) if step >= DIVIDE else ""
    remark = caveat or (about_scale(s) if step == SHIFT else "")
    if s.step is None:
        note = row(formula(formulas[MEAN]), formula(formulas[VARIANCE]))
    else:
        note = column(formula(formulas[step], focus=True), text(REMARKS[step], centred=True))
    return Section(
        "",
        [
            "A network trains on a **batch** of pictures at a time. As its weights change, a neuron's "
            "outputs can grow huge or shrink to nothing. **Batch norm** is a layer that resets them.",
            "It takes away their mean, and divides by their **spread**, the shaded band. That is the square "
            "root of the **variance**, their mean squared distance from the mean. A tiny **ε** (epsilon) "
            "is added to the variance, so that we never divide by 0.",
            "Two learnt numbers, **γ** (gamma) and **β** (beta), then set a new spread and mean.",
            *([remark] if remark else []),
        ],
        [
            column(*(lane(*stage) for stage in stages), name="stages"),
            row(slider(s, "gamma", "γ", 0.1), slider(s, "beta", "β", 0.1)),
            note,
        ],
    )
