"""From fully connected to locally connected to shared weights."""

import itertools
import math
import random
from typing import Annotated

import torch
from pydantic import Field

from cnnviz.datasets import mnist
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, matrix, readout, row, sign, text
from cnnviz.lessons.kit.by_hand import run
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import (
    buttons,
    counter,
    slider,
)
from cnnviz.lessons.kit.diagrams import Neuron, Wire, diagram
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network.layers import (
    Conv,
    Dense,
)

WIRINGS = ("Fully connected", "Locally connected", "Shared")
MARKED = (3, 4, 5)  # the neurons whose receptive fields are drawn
INPUTS, NEURONS, REACH = 12, 10, 3  # the drawing is one row of pixels


class SharingSettings(LessonSettings):
    size: Annotated[int, Field(ge=16, le=1024)] = 512
    channels: Annotated[int, Field(ge=1, le=16)] = 3
    window: Annotated[int, Field(ge=1, le=11)] = 5
    maps: Annotated[int, Field(ge=1, le=64)] = 5
    right: Annotated[int, Field(ge=0, le=28)] = 4
    down: Annotated[int, Field(ge=0, le=12)] = 6


def counts(s: SharingSettings) -> list[tuple[int, int]]:
    """For each wiring: the weights of one neuron, and of the whole layer. No weights are made."""
    shape = (s.channels, s.size, s.size)
    neurons = s.maps * s.size**2
    dense = Dense("dense", neurons).weight_shapes((math.prod(shape),))["weight"]
    shared = Conv("conv", s.maps, s.window).weight_shapes(shape)["weight"]
    local = math.prod(shared[1:])
    return [(dense[1], math.prod(dense)), (local, local * neurons), (local, math.prod(shared))]


def wiring(stage: int) -> Block:
    rng, shared = random.Random(2), (1.0, -1.0, 0.45)
    nodes: list[Neuron] = [{"x": 108 + 56 * i, "y": 178, "r": 13, "square": True} for i in range(INPUTS)]
    nodes += [{"x": 164 + 56 * j, "y": 24, "r": 14, "marked": j in MARKED} for j in range(NEURONS)]
    edges: list[Wire] = []
    for i, j in itertools.product(range(INPUTS), range(NEURONS)):
        weight, near = rng.choice([-1, 1]) * rng.uniform(0.3, 1), 0 <= i - j < REACH
        own = shared[i - j] if stage == 2 and near else weight
        edges.append(
            {"start": i, "end": INPUTS + j, "weight": own, "gone": stage > 0 and not near, "thin": stage == 0}
        )
    fields = [[j, j + REACH - 1] if stage else [0, INPUTS - 1] for j in MARKED]
    distinct = len({edge["weight"] for edge in edges if not edge["gone"]})
    notes = [(0, 29, "neurons"), (0, 183, "pixels"), (0, 206, "receptive"), (0, 225, "fields")]
    return diagram(
        f"A sketch with only {INPUTS} pixels{f' and a window of {REACH}' if stage else ''}: it has "
        f"{distinct} different weights",
        (750, 230),
        nodes,
        edges,
        limit=1,
        fields=fields,
        notes=notes,
        name="wiring",
        focus=True,
    )


def digit() -> torch.Tensor:
    return mnist.load("test")[0][1][None] / 255


@cached
def sliding_digit(s: SharingSettings) -> Section:
    page = torch.zeros(1, 40, 56)
    page[:, s.down : s.down + 28, s.right : s.right + 28] = digit()
    kernel = [[1, 0, -1]] * 3
    output = run(page, [Conv("map", 1, 3, padding=1, bias=False)], {"map.weight": kernel}).output
    return Section(
        "Slide the digit, and its map slides",
        [
            "Because every place has the same weights, a pattern gives the same answer wherever it is. "
            "What the network learns in one corner, it knows in every corner."
        ],
        [
            row(slider(s, "right", "Right"), slider(s, "down", "Down")),
            row(
                picture("Image", page, "page", "ink", side=300),
                sign("∗"),
                matrix("Filter", kernel, ramp="weight"),
                sign("="),
                picture("Feature map", output, "feature_map", "activation", 3, side=300),
            ),
        ],
    )


def view(s: SharingSettings) -> View:
    stage, found = s.at(3), counts(s)
    each, total = found[stage]
    window, neurons = f"{s.window} × {s.window} × {s.channels}", f"{s.size} × {s.size} × {s.maps}"
    told = [
        (
            "**Fully connected:** every neuron has a weight for every number in the picture.",
            f"{s.size} × {s.size} × {s.channels}",
            f"{each:,} × {neurons}",
        ),
        (
            "**Locally connected:** a neuron reads only a small window, but has weights of its own.",
            window,
            f"{each:,} × {neurons}",
        ),
        (
            "**Shared:** all the neurons of a map use the same weights. That is a convolution, and the "
            "weights are its filter.",
            window,
            f"{each:,} × {s.maps}",
        ),
    ]
    sentence, one, every = told[stage]
    keys = {"size": "Picture size", "channels": "Channels", "window": "Window", "maps": "Maps"}
    tallies = [
        column(
            readout("Weights per neuron", a, f"{name}_each"),
            readout("In all", b, name),
            title=title,
            waiting=s.step is not None and i > stage,
            focus=i == stage,
        )
        for i, (title, name, (a, b)) in enumerate(
            zip(WIRINGS, ("dense", "local", "shared"), found, strict=True)
        )
    ]
    first = Section(
        "",
        [
            f"Each cell of a feature map is one neuron, so {s.maps} maps of {s.size}×{s.size} have "
            f"{s.maps * s.size**2:,} neurons. How many weights do they need? Press **Step** to thin the "
            "wiring out.",
            sentence,
            formula(f"per neuron: {one} = {each:,}"),
            formula(f"in all: {every} = {total:,}"),
            "The part of the picture that a neuron reads is its **receptive field**. The purple bars are "
            "those of the three purple neurons. Cells in the visual cortex, the part of the brain that "
            "sees, are alike: each answers to a small patch, and neighbours' patches overlap.",
        ],
        [
            buttons("", {name: {"step": i} for i, name in enumerate(WIRINGS)}, WIRINGS[stage]),
            wiring(stage),
            row(*tallies, column(*(counter(s, key, label) for key, label in keys.items()))),
        ],
    )
    code = [
        f"picture = torch.zeros({s.channels}, {s.size}, {s.size})",
        f'conv = torch.nn.Conv2d({s.channels}, {s.maps}, {s.window}, padding="same", bias=False)',
        f"neurons = {s.maps} * {s.size} * {s.size}",
        "dense_each = picture.numel()",
        "local_each = conv.weight[0].numel()",
        "local = local_each * neurons",
        "shared = conv.weight.numel()\n",
        "from cnnviz.datasets import mnist\n",
        "page = torch.zeros(1, 40, 56)",
        f'page[:, {s.down}:{s.down + 28}, {s.right}:{s.right + 28}] = mnist.load("test")[0][1] / 255',
        "filter = torch.tensor([[1.0, 0, -1]] * 3)",
        "feature_map = F.conv2d(page, filter[None, None], padding=1)",
    ]
    return View([first, sliding_digit(s)], code, steps=3, first_step=1, patience=10, given=digit())


def exercise(rng: random.Random) -> Exercise:
    s = SharingSettings(
        size=rng.choice([32, 64, 224]), window=rng.choice([3, 5]), maps=rng.choice([2, 4, 8, 10])
    )
    each, total = counts(s)[2]
    return Exercise(
        f"A convolution reads a {s.size}×{s.size} colour picture, with a {s.window}×{s.window} window, and "
        f"makes {s.maps} maps. How many weights has it, leaving out the biases?",
        [],
        total,
        [
            formula(f"a filter: {s.window} × {s.window} × 3 = {each}"),
            formula(f"in all: {each} × {s.maps} = {total}"),
            text("The weights are shared, so the picture's size does not matter."),
        ],
    )


QUESTION = Question(
    "A convolution is given a picture twice as wide and twice as tall. How many weights does it need now?",
    (
        "Just as many, for filters of the same size",
        "The same filters slide over more places. The maps grow, and so does the work, but the weights do "
        "not.",
    ),
    {
        "Four times as many, for four times the pixels": (
            "That holds if each neuron has weights of its own. Here all the neurons of a map share one set."
        ),
        "Sixteen times as many, for more pixels and neurons": (
            "That is a fully connected layer, which joins four times the pixels to four times the neurons."
        ),
        "Twice as many, since its filters must be wider": (
            "The window's size is the designer's choice, and does not follow the picture's. A 3×3 filter "
            "fits any picture."
        ),
    },
)

LESSON = Lesson(
    "weight-sharing",
    "Weight sharing",
    "Why a convolution needs so few weights.",
    SharingSettings,
    view,
    exercise,
    {"512×512×3, fully connected": {}, "Local windows": {"step": "1"}, "Shared weights": {"step": "2"}},
    ("Slide this digit through a real network", "tab=distort"),
    ["page", "feature_map"],
    question=QUESTION,
)
