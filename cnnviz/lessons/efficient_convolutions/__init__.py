"""Cheaper convolutions: 1×1, depthwise separable, and behind a bottleneck."""

import random
from functools import cache

from cnnviz.datasets import photos
from cnnviz.lessons.efficient_convolutions import counting, pointwise, split, swap
from cnnviz.lessons.efficient_convolutions.settings import SIDE, EfficientSettings
from cnnviz.lessons.kit.controls import photo, photo_code
from cnnviz.lessons.kit.lesson import Exercise, Lesson, View
from cnnviz.lessons.kit.question import Question

# shrinking it again would take a third of each step


def view(s: EfficientSettings) -> View:
    if s.own.moving:
        return View([swap.section(s)], [], steps=pointwise.STEPS)
    return View(
        [pointwise.section(s), split.section(s), counting.section(s), swap.section(s)],
        [*photo_code(s, s.photo), *pointwise.code(s), *split.code(s), *counting.code(s)],
        steps=pointwise.STEPS,
        patience=6,
        given="drawing" if s.own.drawing else swap.SAMPLE,
    )


def exercise(rng: random.Random) -> Exercise:
    s = EfficientSettings(
        window=rng.choice([3, 5]), maps_in=rng.choice([4, 8, 10, 20]), maps_out=rng.choice([10, 16, 30, 50])
    )
    full, parts = counting.both_ways(s)
    return Exercise(
        f"A full {s.window}×{s.window} convolution from {s.maps_in} maps to {s.maps_out} has "
        f"{full.weights:,} weights. How many has a depthwise separable one, with one kernel a map? Leave out "
        "the biases.",
        [],
        sum(part.weights for part in parts),
        counting.workings(parts),
    )


LESSON = Lesson(
    "efficient-convolutions",
    "Efficient convolutions",
    "Filter and mix in two steps, with a fraction of the weights.",
    EfficientSettings,
    view,
    exercise,
    {
        "Brightness and redness": {},
        "Differences of colours": {"weights": "1,0,-1;0,1,-1"},
        "Two channels, copied": {"weights": "1,0,0;0,0,1"},
    },
    ("See a trained 1×1 convolution, at the end of a digit detector", "model=digit-detector&layer=conv7"),
    ["image", "dense", "map2"],
    question=Question(
        "A layer turns 64 maps into 16 with 1×1 filters. What does it do?",
        right=(
            "At each place, it makes 16 weighted sums of the 64 numbers there",
            "Each filter has one weight for each of the 64 maps. It is one dense layer, run at every place.",
        ),
        wrong={
            "It multiplies each map by one weight, so it only changes their strength": (
                "That would be a depthwise 1×1. An ordinary filter reads all 64 maps, so this one has 64 "
                "weights and not one."
            ),
            "It keeps the 16 most useful maps, and throws the other 48 away": (
                "It does not have to choose. Every one of the 64 maps can add to every one of the 16."
            ),
            "It sums neighbouring cells, so each map gets a quarter of the area": (
                "That is like pooling. A 1×1 window never sees a neighbour: the maps become fewer, and keep "
                "their size."
            ),
        },
    ),
)
