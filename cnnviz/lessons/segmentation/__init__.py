"""Segmentation: making maps larger again, and a U-Net that gives every pixel a class."""

import random
from functools import lru_cache

from cnnviz.lessons.kit.blocks import formula, matrix, text
from cnnviz.lessons.kit.lesson import Exercise, Lesson, View, random_rows
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.segmentation import checkerboard, u_net, upsampling
from cnnviz.lessons.segmentation.settings import SegmentationSettings

IMPORTS = [
    "import cnnviz",
    "from cnnviz.datasets import photos",
    "from cnnviz.datasets.sample_drawings import OVERLAPPING",
    "from cnnviz.inputs import Drawing, prepare",
    "from cnnviz.recipes.segmentation import without_skips\n",
]


def view(s: SegmentationSettings) -> View:
    sections = [u_net.writing(s)]
    if not s.own.moving:
        sections = [upsampling.section(s), checkerboard.section(s), *sections, u_net.skipping(s)]
    return View(
        sections,
        [*IMPORTS, *upsampling.code(s), "", *checkerboard.code(s), "", *u_net.code(s)],
        upsampling.STEPS,
        upsampling.TOUR,
        first_step=upsampling.STAGES[s.method].steps.start,
        patience=3,
        given=None if s.own.moving else u_net.scene_of(s).given,
        left_behind="Explore runs this network with all its skips on." if s.off else "",
    )


def exercise(rng: random.Random) -> Exercise:
    values, kernel = random_rows(rng, 2, 2, 1, 5), random_rows(rng, 2, 2, 1, 4)
    down, across = rng.choice([(0, 1), (1, 0), (1, 2), (2, 1)])
    trace = upsampling.transposed(values, kernel, stride=1)
    marked = [[down, 1, 1], [across, 1, 1]]
    return Exercise(
        "A transposed convolution with stride 1 stamps this filter once for each input. What number goes "
        "into the marked cell?",
        [
            matrix("Input", values, "input"),
            matrix("Filter", kernel, "filter", "weight"),
            matrix("Output", trace.output[0], window=marked, filled=0),
        ],
        float(trace.output[0, down, across]),
        [
            text("Two stamps reach that cell. Each brings its input times the weight that lands there."),
            formula(upsampling.sum_at(trace, (0, down, across))),
        ],
    )


LESSON = Lesson(
    "segmentation",
    "Segmentation",
    "Write overlapping digits, and see every pixel take its digit's colour.",
    SegmentationSettings,
    view,
    exercise,
    {
        "Stamps that overlap": {},
        "Stamps side by side": {"method": "stride2"},
        "A checkerboard": {"method": "stride2", "input": "1,1;1,1", "filter": "1,1,1;1,1,1;1,1,1"},
    },
    ("Click any pixel of the mask, and see its softmax", "model=digit-segmenter&layer=softmax"),
    ["mask"],
    question=Question(
        "Why does a U-Net have skip connections?",
        right=(
            "They bring back the exact places that pooling lost",
            "The small maps at the bottom say what is there. The large maps of the way down still say where "
            "its edges are, and the way up needs both.",
        ),
        wrong={
            "They make the answer as large as the picture again": "Upsampling does that. With every skip "
            "off, the mask is just as large, but less exact.",
            "They let each pixel see more of the picture round it": "The wide view comes from the way down "
            "and the bottom of the U. A skip carries earlier maps, whose cells see less.",
            "They save time, as easy pixels miss out the deep layers": "Every layer runs for every pixel. A "
            "skip is an extra path beside the deep one, so it adds a little work.",
        },
    ),
)
