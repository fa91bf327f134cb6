"""Making many training pictures out of one, and the changes that must not be made."""

import random

from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.lessons.augmentation.comparison import comparison
from cnnviz.lessons.augmentation.copies import COLUMNS, ROWS, STEPS, changes_so_far, copies
from cnnviz.lessons.augmentation.experiment import compare
from cnnviz.lessons.augmentation.moving import moving, networks_of
from cnnviz.lessons.augmentation.settings import SIDE, SPAN, AugmentationSettings
from cnnviz.lessons.augmentation.turning import turning
from cnnviz.lessons.kit.blocks import formula, readout, text
from cnnviz.lessons.kit.experiment import read_result
from cnnviz.lessons.kit.lesson import Exercise, Lesson, View
from cnnviz.lessons.kit.question import Question


def code(s: AugmentationSettings) -> list[str]:
    made = dict.fromkeys(s.changes, 0.0) | changes_so_far(s)
    return [
        "from cnnviz.datasets.own import DRAWINGS",
        "from cnnviz.datasets.sample_drawings import DIGITS",
        "from cnnviz.inputs import prepare",
        "from cnnviz.training.augmentation import Warp\n",
        *(["# The sample stands in for your drawing."] if s.own.drawing else []),
        f'digit = prepare(DIGITS["{s.sample}"], DRAWINGS)',
        f"augment = Warp(degrees={made['degrees']:g}, stretch={made['stretch'] / 100:g},",
        f"               shift={made['shift']:g} / {SPAN}, bend={made['bend']:g} / {SPAN})",
        f"random = torch.Generator().manual_seed({s.batch})",
        f"batch = augment(digit.repeat({ROWS * COLUMNS}, 1, 1, 1), random)",
        f"rows = batch.view({ROWS}, {COLUMNS}, {SIDE}, {SIDE}).transpose(1, 2)",
        f"copies = rows.reshape({ROWS} * {SIDE}, {COLUMNS} * {SIDE})\n",
        "def loss(model, pictures, labels, training):",
        "    if training:  # new copies, with the old labels",
        "        pictures = augment(pictures, random)",
        "    return F.cross_entropy(model(pictures), labels)",
    ]


def view(s: AugmentationSettings) -> View:
    digit = s.digit
    sections = [copies(s, digit)]
    if not s.own.moving:
        result = read_result(
            s, "augmentation", lambda x: (comparison(s, x), networks_of(x), turning(s, None, x))
        )
        sections += [comparison(s, result), moving(s, digit, result), turning(s, digit, result)]
    return View(sections, code(s), STEPS, patience=6, given="drawing" if s.own.drawing else DIGITS[s.sample])


def exercise(rng: random.Random) -> Exercise:
    digits, reach = rng.choice([20, 30, 40, 50, 200, 300]), rng.randint(1, 4)
    places = 2 * reach + 1
    return Exercise(
        "Augmentation shifts each digit by whole pixels: left, right or neither, and then up, down or "
        "neither. How many different pictures can the network meet, counting those that do not move?",
        [readout("Digits", digits, ""), readout("Furthest shift each way, in pixels", reach, "")],
        digits * places**2,
        [
            text(
                "Count the places across, with the one in the middle. There are as many from top to bottom."
            ),
            formula(f"{reach} + 1 + {reach} = {places}"),
            formula(f"{digits} × {places} × {places} = {digits * places**2:,}"),
        ],
    )


LESSON = Lesson(
    "augmentation",
    "Augmentation",
    "Watch your digit become many, and find the change that makes its label a lie.",
    AugmentationSettings,
    view,
    exercise,
    {
        "One 6, many 6s": {},
        "Shifts alone": {"sample": "4", "degrees": "0", "stretch": "0", "bend": "0"},
        "A shaky hand": {"sample": "3", "shift": "0", "degrees": "0", "stretch": "0", "bend": "2"},
        "Any way up": {"degrees": "180"},
    },
    ("Shift and turn your digit, and see which layers notice", "tab=distort"),
    ["copies"],
    compare,
    question=Question(
        "All your training digits were written by people who never put a bar on a 7. You augment them with "
        "small shifts, turns and stretches. What has the network gained?",
        right=(
            "Practice with those same hands, in new places and at new angles",
            "The copies show that place and angle do not change the label. None of them has a bar, so barred "
            "7s still need new examples.",
        ),
        wrong={
            "As much as it would from that many digits by new writers": "Copies of one picture have far "
            "more in common than two people's digits do. They add no new handwriting.",
            "Nothing, since convolution already makes it ignore where a digit is": "A convolution's map "
            "moves with the digit, and the dense layer after it has different weights for each place. Move "
            "your digit, and see.",
            "Nothing, unless each test picture is augmented in the same way": "What it gains is in its "
            "weights, and stays there. Pictures that it is tested on are read as they come.",
        },
    ),
)
