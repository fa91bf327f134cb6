"""Local contrast normalization undoes dim and uneven light."""

import random
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.figures.scales import limit_of
from cnnviz.interpret.distortion import changes
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, explanation, formula, readout, row, sign, text
from cnnviz.lessons.kit.by_hand import run
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import Photo, choice, editable, photo, photo_code, photo_control, slider
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import fraction, literal, num
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.network import Trace
from cnnviz.network.explanation import Formula
from cnnviz.network.layers import Conv, LocalContrastNorm, MaxPool

SIDE = 80
BLUR = rows("0,0.125,0;0.125,0.5,0.125;0,0.125,0")
ALIKE = 0.05


class NormalizationSettings(LessonSettings):
    photo: Photo = "cat"
    contrast: Annotated[float, Field(ge=0.1, le=1)] = 0.4
    shadow: Annotated[float, Field(ge=0, le=0.9)] = 0
    window: Literal["3", "5", "7", "11"] = "7"
    filter: Annotated[Matrix, sized((3, 3))] = BLUR

    @property
    def reach(self) -> int:
        return int(self.window) // 2


def between_conv_and_pool(x: Tensor, s: NormalizationSettings) -> Trace:
    layers = [
        Conv("conv", 1, 3, bias=False),
        LocalContrastNorm("norm", 2 * s.reach + 1, 1e-6),
        MaxPool("pool"),
    ]
    return run(x, layers, {"conv.weight": s.filter})


@cached
def both_rows(s: NormalizationSettings) -> tuple[dict[str, Trace], dict[str, float], float]:
    """Their traces, how unlike they are at each layer, and a colour limit."""
    bright = photo(s, s.photo, SIDE)[0].mean(0, keepdim=True)
    dim = bright * s.contrast * torch.linspace(1, 1 - s.shadow, SIDE)
    traces = {"bright": between_conv_and_pool(bright, s), "dim": between_conv_and_pool(dim, s)}
    return traces, changes(*traces.values()), limit_of(traces["bright"]["conv"])


def verdict(s: NormalizationSettings, before: float, after: float) -> str:
    if before == 0:
        return "The two rows are the same already, so there is no lighting to take out."
    if after < min(before, ALIKE):
        return (
            "Dimming shrinks the top and the bottom of the fraction alike, so the two rows come out almost "
            "the same: an unlikeness near 0."
        )
    result = "The two rows come out closer, but not the same." if after < before else "Here it does not help."
    if s.shadow:
        return f"{result} A shadow changes within each window, and so adds a contrast of its own."
    return f"{result} These windows hardly vary, so the ε below outweighs their variance."


def view(s: NormalizationSettings) -> View:
    (traces, difference, limit), chooser = both_rows(s), photo_control(s, s.photo)

    side = SIDE - 2
    cell = s.at(side, resting=side // 2)  # the window slides along one row
    index = (0, side // 2, cell)
    window = [[i - s.reach, 2 * s.reach + 1, 1] for i in index[1:]]

    def pipeline(name: str, title: str) -> Block:
        trace = traces[name]
        return row(
            picture(title, trace["input"], name, side=132),
            sign("→"),
            picture(
                "Convolved",
                trace["conv"],
                f"{name}_conv",
                "activation",
                limit,
                side=132,
                window=window,
            ),
            sign("→"),
            picture(
                "Normalized",
                trace["norm"],
                f"{name}_norm",
                "activation",
                2,
                side=132,
                window=[[i, 1, 1] for i in index[1:]],
                focus=True,
            ),
            sign("→"),
            picture("Pooled", trace["pool"], f"{name}_pool", "activation", 2, side=132),
            tight=True,
        )

    def worked(name: str) -> Block:
        explained = traces[name].explain("norm", index)
        assert isinstance(explained, Formula)
        x, mean, deviation = explained.given["x"], explained.given["mean"], explained.lines[0].value
        top = f"{num(x, 4)} {'−' if mean >= 0 else '+'} {num(abs(mean), 4)}"
        label = name if s.step is None else f"{name}, cell {cell + 1}"
        return formula(f"{label}: {fraction(top, num(deviation, 4))} ≈ {num(explained.value, 2)}")

    first = Section(
        "",
        [
            "A cat in a dim room is still a cat, but all its numbers are smaller. **Local contrast "
            "normalization** takes the lighting out.",
            "For each cell it looks at a window around it. It subtracts the window's mean, and divides by "
            "the window's **deviation**: how far its values typically lie from that mean.",
            formula(r"output = \frac{value − mean}{deviation}"),
            worked("bright"),
            worked("dim"),
            f"{verdict(s, difference['conv'], difference['norm'])} In the maps, stronger blue is a larger "
            "number.",
        ],
        [
            row(chooser),
            row(
                column(pipeline("bright", "Bright"), pipeline("dim", "Dim")),
                column(
                    readout("Before normalizing", difference["conv"], "before"),
                    readout("After normalizing", difference["norm"], "after"),
                    editable(
                        s,
                        "filter",
                        "Filter, a slight blur" if s.filter == BLUR else "Filter",
                        "weight",
                        cell=26,
                    ),
                    title="How unlike the rows are",
                ),
            ),
            row(
                slider(s, "contrast", "Contrast", 0.05),
                slider(s, "shadow", "Shadow", 0.05),
                choice(s, "window", "Window", {side: f"{side}×{side}" for side in ("3", "5", "7", "11")}),
            ),
        ],
    )
    second = Section(
        "One cell, worked out",
        [
            "This is the marked cell of the dim picture. The **variance** is the mean of the squared "
            "distances from the mean, and the deviation is its square root.",
            "The tiny number ε keeps a perfectly even window from dividing by zero.",
            "Today's networks seldom normalize over a window. Most use [batch norm](batch-norm), which "
            "does the same sum with a mean and a deviation taken over many pictures.",
        ],
        # With so few digits, seven numbers fit across a phone.
        [explanation(traces["dim"], "norm", index, digits=3 if limit < 10 else 1)],
    )
    code = [
        *photo_code(s, s.photo),
        f"bright = photos.square(photo, {SIDE}).mean(0, keepdim=True)",
        f"dim = bright * {s.contrast} * torch.linspace(1, 1 - {s.shadow}, {SIDE})",
        literal("filter", s.filter),
        f"local = torch.nn.AvgPool2d({2 * s.reach + 1}, 1, {s.reach}, count_include_pad=False)",
        "\ndef layers(image):",
        "    x = F.conv2d(image.double(), filter[None, None])",
        "    variance = local(x * x) - local(x) ** 2",
        "    norm = (x - local(x)) / (variance + 1e-6).sqrt()",
        "    return x, norm, F.max_pool2d(norm, 2)\n",
        "bright_conv, bright_norm, bright_pool = layers(bright)",
        "dim_conv, dim_norm, dim_pool = layers(dim)",
    ]
    return View([first, second], code, side, range(side // 12, side, side // 6), first_step=side // 2 + 1)


def exercise(rng: random.Random) -> Exercise:
    mean, deviation, distance = rng.randint(10, 30), rng.choice([2, 4, 5]), rng.choice([-1.5, -1, 1, 2])
    value, times = mean + distance * deviation, rng.choice([2, 3, 10])
    brighter = fraction(f"{num(value * times)} − {mean * times}", deviation * times)
    return Exercise(
        f"A cell's value is {num(value)}. Its window has a mean of {mean} and a deviation of {deviation}. "
        f"Now the light gets {times} times brighter. What is the cell's normalized output?",
        [],
        distance,
        [
            text(f"The value, the mean and the deviation all grow {times} times."),
            formula(f"{brighter} = {fraction(f'{num(value)} − {mean}', deviation)} = {num(distance)}"),
        ],
    )


QUESTION = Question(
    "A photo is dimmed to half its brightness. Why does its normalized map hardly change?",
    (
        "Each value and its window's deviation shrink alike",
        "The value, the mean and the deviation all halve, so the top and the bottom of the fraction do too.",
    ),
    {
        "The layer learnt in training what dim photos look like": (
            "It has no weights. It works its mean and deviation out afresh, from the window in front of it."
        ),
        "Taking away the mean has already undone the dimming": (
            "That removes light that is added evenly. Dimming multiplies, so the differences halve too, and "
            "only dividing restores them."
        ),
        "The layer stretches the whole map to run from 0 to 1": (
            "It looks at one window at a time, and never at the whole map. Its outputs lie on both sides of "
            "0."
        ),
    },
)

LESSON = Lesson(
    "normalization",
    "Local contrast normalization",
    "The same answer in bright light and in dim.",
    NormalizationSettings,
    view,
    exercise,
    {"Two contrasts": {}, "A deep shadow": {"contrast": "1", "shadow": "0.9"}},
    (
        "Explore's digit reader evens out its input instead: see what it is given",
        "layer=input",
    ),
    ["dim", "dim_norm"],
    question=QUESTION,
)
