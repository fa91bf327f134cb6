"""One output vector says whether there is a digit, where, and which. IoU says how good a box is."""

import random
from functools import partial
from typing import Annotated, Literal

import torch
from torch import Tensor

from cnnviz.datasets.sample_drawings import CORNERS
from cnnviz.figures.overlay import Overlay
from cnnviz.inputs import Drawing
from cnnviz.inputs.raster import bounding_box
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, matrix, readout, row, sign, text
from cnnviz.lessons.kit.controls import buttons
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import a_digit, literal, num
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.scenes import Stage, handle, iou_arithmetic, model, stage
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.recipes.boxes import Found, intersection, iou
from cnnviz.recipes.localization import BOX, CLASSES, PARTS, PRESENT, SIDE, WHICH
from cnnviz.recipes.reading import boxes_in

SAMPLES = dict(zip(("2", "7", "5"), CORNERS.values(), strict=True)) | {"none": Drawing([])}
FIXED_BOX = torch.tensor([16.0, 16, 40, 44])  # to compare with, where the network gives none


class LocalizationSettings(LessonSettings):
    sample: Literal["2", "7", "5", "none"] = "2"
    box: Annotated[Matrix, sized((2, 2))] = rows("28,12;50,40")


def finding(scene: Stage, vector: Tensor, found: Found) -> Section:
    there = len(found.boxes) > 0
    words: list[str | Block] = [
        "A classifier says what is in a picture. **Localization** also says where. The layers are the same: "
        "there are just more outputs, trained to mean other things. Draw one digit, anywhere.",
        formula("[p_{c}, b_{x}, b_{y}, b_{h}, b_{w}, c_{0}, …, c_{9}]"),
        "$p_{c}$ is the probability that there is a digit at all. $b_{x}$ and $b_{y}$ are the middle of its "
        "**bounding box**, and $b_{h}$ and $b_{w}$ its height and width, as shares of the picture. "
        "Then comes one output for each class.",
    ]
    if there:
        for name, share in zip(("across", "down", "height", "width"), vector[BOX], strict=True):
            words.append(formula(f"{name}: {num(share)} × {SIDE} ≈ {num(share * SIDE, 1)}"))
    else:
        words.append(
            "With $p_{c}$ below 0.5 the other outputs mean nothing. Training never corrects them then."
        )
    verdict = a_digit(int(found.labels[0])) if there else "nothing here"
    outputs = partial(matrix, limit=1, cell=27, chars=5)
    return Section(
        "",
        words,
        [
            row(
                scene.surface(330, boxes=scene.labelled(found)),
                sign("→", "network"),
                column(
                    outputs("Presence", vector[:1], "pc", rowLabels=PARTS[:1], decimals=3),
                    outputs(
                        "Box", vector[BOX], "box_outputs", rowLabels=PARTS[1:], decimals=3, dim=not there
                    ),
                ),
                outputs("Class", vector[WHICH], "classes", rowLabels=CLASSES, dim=not there),
                readout("It says", verdict, "verdict", width=130),
            )
        ],
    )


def overlap(scene: Stage, theirs: Tensor, yours: Tensor, is_the_networks: bool) -> Section:
    corners = (yours.view(2, 2) / SIDE).tolist()
    handles = [
        handle("Top left corner", corners[0], "box", yours, [0], SIDE),
        handle("Bottom right corner", corners[1], "box", yours, [1], SIDE),
        handle("The whole box", (yours.view(2, 2).mean(0) / SIDE).tolist(), "box", yours, [0, 1], SIDE),
    ]
    boxes = [scene.box(theirs), scene.box(yours, "other")]
    boxes += [scene.box(intersection(theirs, yours), "shaded")] if iou(theirs, yours) > 0 else []
    offers = {"Miss it": {"box": "2,2;12,12" if theirs[0] > 12 else "54,2;62,12"}}
    if (ink := scene.pixels[0] > 0.25).any():
        down, across = bounding_box(ink.numpy())
        offers["Fit the ink"] = {"box": f"{across.start},{down.start};{across.stop},{down.stop}"}
    whose = (
        "the network's box, rounded to whole pixels" if is_the_networks else "fixed, as no digit was found"
    )
    return Section(
        "How good is a box?",
        [
            "**Intersection over union** (IoU) is the area that two boxes share, divided by the area that "
            "either covers. It is 1 for the same box and 0 for a miss. From 0.5 up, a box counts as right.",
            f"Drag the dashed box by its corners or its middle. The solid one is {whose}.",
        ],
        [
            row(
                scene.picture("", 300, "scene", marks={"boxes": boxes}, handles=handles),
                column(
                    *iou_arithmetic(theirs, yours),
                    readout("IoU", iou(theirs.double(), yours.double()), "iou"),
                    buttons("", offers),
                ),
            )
        ],
    )


def view(s: LocalizationSettings) -> View:
    network = model("digit-localizer")
    scene = stage(s, SAMPLES[s.sample], network.architecture.input)
    trace = network.trace(scene.pixels)
    found = boxes_in(trace)
    theirs = found.boxes[0].round() if len(found.boxes) else FIXED_BOX
    yours = torch.tensor(s.box).round().clamp(0, SIDE).sort(0).values.flatten()
    code = [
        '# cnnviz.load("digit-localizer").trace(x).output',
        literal("vector", trace.output.round(decimals=5)),
        f"pc, box_outputs, classes = vector[{PRESENT}], vector[1:5], vector[5:]",
        "",
        literal("a", theirs),
        literal("b", yours),
        "common = (a[2:].minimum(b[2:]) - a[:2].maximum(b[:2])).clamp(min=0).prod()",
        "union = (a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - common",
        "iou = common / union",
    ]
    rest = [] if s.own.moving else [overlap(scene, theirs, yours, len(found.boxes) > 0)]
    return View([finding(scene, trace.output, found), *rest], code, given=scene.given)


def exercise(rng: random.Random) -> Exercise:
    a, b = (
        torch.tensor([rng.randint(0, 3), rng.randint(0, 3), rng.randint(5, 8), rng.randint(5, 8)]).float()
        for _ in range(2)
    )
    board = Stage(torch.zeros(1, 8, 8))
    marks: Overlay = {"grid": [8, 8], "boxes": [board.box(a), board.box(b, "other")]}
    return Exercise(
        "Count the squares. What is the IoU of these two boxes, to two decimals?",
        [board.picture("", 176, marks=marks)],
        float(num(iou(a.double(), b.double()))),
        [text("The shared squares are in both areas, so take them off once."), *iou_arithmetic(a, b)],
        tolerance=0.006,
    )


QUESTION = Question(
    "How does this network come to put a box round the digit?",
    (
        "Four of its outputs were trained to be the box",
        "They are ordinary neurons. Training compared them with the true box, and so they came to mean it.",
    ),
    {
        "It tries many boxes, and keeps the one that fits": (
            "That is a sliding window. This network runs once, on the whole picture."
        ),
        "It finds the outermost ink, and draws round that": (
            "No such rule is written into it. That is why its box can miss by a pixel or two."
        ),
        "It names the digit, and looks up that digit's box": (
            "The box and the class come out side by side. A 7 may be anywhere, at any size, so its name "
            "gives no box."
        ),
    },
)

LESSON = Lesson(
    "localization",
    "Localization",
    "Draw a digit anywhere. One vector says whether, where and which.",
    LocalizationSettings,
    view,
    exercise,
    {
        "In the corner": {},
        "A small 7": {"sample": "7"},
        "A large 5": {"sample": "5"},
        "An empty scene": {"sample": "none"},
    },
    ("See how this network computes its box", "model=digit-localizer&layer=output&cell=1"),
    ["scene"],
    question=QUESTION,
)
