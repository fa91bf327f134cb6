"""Max, average and median pooling, side by side."""

import random
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field

from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import explanation, formula, largest, matrix, row, sign
from cnnviz.lessons.kit.by_hand import run
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import Photo, choice, counter, editable, photo, photo_code, problem, slider
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View, random_rows
from cnnviz.lessons.kit.maths import equals, literal, num, typed
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.lessons.kit.sliding import Slide
from cnnviz.network import Trace
from cnnviz.network.layers import AvgPool, Layer, MaxPool, MedianPool

POOLS: dict[str, Callable[..., Layer]] = {"max": MaxPool, "average": AvgPool, "median": MedianPool}
CAPTIONS = {rule: rule.title() for rule in POOLS}
SIDE = 96


class PoolingSettings(LessonSettings):
    image: Annotated[Matrix, sized((1, 1), (8, 8))] = rows("1,2,5,6;3,4,2,8;3,4,4,2;1,5,6,3")
    window: Annotated[int, Field(ge=1, le=7)] = 2
    stride: Annotated[int, Field(ge=1, le=7)] = 2
    rule: Literal["max", "average", "median"] = "max"
    photo: Photo = "astronaut"
    photo_window: Annotated[int, Field(ge=1, le=24)] = 4


def pool(image: Any, window: int | tuple[int, int], stride: int) -> Trace:
    """All three kinds, each reading the input."""
    return run(image, [kind(rule, window, stride, inputs=("input",)) for rule, kind in POOLS.items()])


@cached
def on_a_picture(s: PoolingSettings) -> Section:
    colour, chooser = photo(s, s.photo, SIDE)
    trace = pool(colour, s.photo_window, s.photo_window)
    side = trace["max"].shape[1]
    planes = [
        row(
            picture(name, colour[channel, None], light=channel, side=84),
            sign("→"),
            picture("pooled", trace[s.rule][channel, None], light=channel, side=84),
            tight=True,
        )
        for channel, name in enumerate(("Red", "Green", "Blue"))
    ]
    return Section(
        "Pooling a picture",
        [
            "A small window keeps the gist. A large one destroys the picture, which is why networks pool "
            "by 2 at a time.",
            "Unlike a filter, pooling never mixes channels. Each is pooled apart, so three go in and three "
            "come out.",
            formula(f"{SIDE}×{SIDE}×3 → {side}×{side}×3"),
        ],
        [
            row(chooser, slider(s, "photo_window", "Window and stride")),
            row(
                picture("Picture", colour, side=180),
                sign("→"),
                *(
                    picture(caption, trace[rule], f"{rule}_photo", side=180)
                    for rule, caption in CAPTIONS.items()
                ),
            ),
            choice(s, "rule", "Channel by channel", CAPTIONS),
            row(*planes),
        ],
    )


def view(s: PoolingSettings) -> View:
    height, width = len(s.image), len(s.image[0])
    window = (1 if height == 1 else s.window, s.window)  # a single row of numbers gets a window one row high
    words: list[str | Block] = [
        "**Pooling** shrinks a feature map. A window slides over it, and one number stands for all those "
        "in the window. There are no weights to learn.",
        "**Max** keeps the largest, and is the usual choice: it says that a feature was there, and forgets "
        "exactly where. **Average** takes the mean. **Median** sorts the numbers and takes the middle one, "
        "or the mean of the middle two.",
    ]
    controls = row(
        counter(s, "window", "Window"),
        counter(s, "stride", "Stride"),
        choice(s, "rule", "Work out", CAPTIONS),
    )
    code = [literal("image", s.image)]
    if window[0] > height or window[1] > width:
        fits = width if height == 1 else min(height, width)
        why = problem(
            f"A window of {s.window} does not fit on a {height}×{width} map.",
            {f"Window {fits}": {"window": fits}},
        )
        return View(
            [Section("", words, [controls, why, editable(s, "image", "Feature map")]), on_a_picture(s)], code
        )

    trace = pool(s.image, window, s.stride)
    slide = Slide(s, trace, "max")
    values = trace.explain("max", slide.index).inputs.flatten()
    listed = ", ".join(map(typed, values)) if len(values) <= 9 else f"{len(values)} numbers"
    for rule in POOLS:
        pooled, aside = trace[rule][slide.index], s.step is not None and rule != s.rule
        words.append(formula(f"{rule}({listed}) {equals(pooled)} {num(pooled)}", dim=aside))
    if slide.steps > 1:
        overlap = "The stride is less than the window, so the windows **overlap**."
        words.append(
            overlap
            if s.stride < s.window
            else "Make the stride less than the window, and the windows will overlap."
        )
    if s.rule == "median":
        words.append("Beware: PyTorch's own median takes the lower of the middle two.")
    left = [(length - size) % s.stride for length, size in zip((height, width), window, strict=True)]
    fitting = next(
        stride
        for stride in range(s.stride, 0, -1)
        if not (height - window[0]) % stride and not (width - window[1]) % stride
    )
    unread = problem(
        "This stride does not fit, so the shaded cells are never read.",
        {f"Stride {fitting}": {"stride": fitting}},
        focus=slide.cell == slide.steps - 1,
    )
    limit, cell = largest(s.image), min(44, 230 // max(height, width))
    outputs = [
        matrix(
            caption,
            trace[rule][0],
            f"{rule}_pooled",
            limit=limit,
            cell=cell,
            as_results=True,
            **slide.filling,
        )
        for rule, caption in CAPTIONS.items()
    ]
    instrument = [
        controls,
        row(
            editable(s, "image", "Feature map", cell=cell, dropped=left, **slide.window), sign("→"), *outputs
        ),
        unread if any(left) else None,
        explanation(trace, s.rule, slide.index),
    ]
    code += [
        f"max_pooled = F.max_pool2d(image[None], {window}, {s.stride})",
        f"average_pooled = F.avg_pool2d(image[None], {window}, {s.stride})",
        "# Not torch.median, which takes the lower of the middle two.",
        f"windows = F.unfold(image[None], {window}, stride={s.stride})",
        "median_pooled = windows.quantile(0.5, dim=0)\n",
        *photo_code(s, s.photo),
        f"x, n = photos.square(photo, {SIDE}), {s.photo_window}",
        "max_photo, average_photo = F.max_pool2d(x, n), F.avg_pool2d(x, n)",
        "median_photo = x.unfold(1, n, n).unfold(2, n, n).flatten(3).quantile(0.5, dim=3)",
    ]
    return View(
        [Section("", words, instrument), on_a_picture(s)],
        code,
        slide.steps,
        slide.tour,
        first_step=1,
        patience=4,
    )


def exercise(rng: random.Random) -> Exercise:
    image, rule = random_rows(rng, 2, 4, 0, 9), rng.choice(list(POOLS))
    trace = pool(image, 2, 2)
    return Exercise(
        f"What does {rule} pooling give for the marked window?",
        [matrix("Feature map", image, "image", window=[[0, 2, 1], [2, 2, 1]])],
        float(trace[rule][0, 0, 1]),
        [explanation(trace, rule, (0, 0, 1))],
    )


QUESTION = Question(
    "What does max pooling throw away?",
    (
        "Where in each window the feature was",
        "It keeps the strongest answer, and drops its exact place along with the weaker ones. A small shift "
        "then changes less.",
    ),
    {
        "The maps that matter least for the answer": (
            "Each map is pooled apart. As many come out as went in."
        ),
        "Whatever training has taught it to ignore": (
            "It has no weights, and learns nothing. Its rule is the same before and after training."
        ),
        "Nothing, since the map can be enlarged again": (
            "Many different sets of numbers have the same maximum. It cannot say which of them it came from."
        ),
    },
)

LESSON = Lesson(
    "pooling",
    "Pooling",
    "Shrink a map by its largest, average or middle values.",
    PoolingSettings,
    view,
    exercise,
    {
        "Max pooling": {},
        "Overlapping windows": {"stride": "1"},
        "One block, three answers": {"image": "5,1;8,2", "rule": "median"},
        "Median of four": {"image": "2,4,6,9", "window": "4", "rule": "median"},
        "Median of five": {"image": "1,4,7,8,10", "window": "5", "rule": "median"},
    },
    ("See max pooling in a real network", "layer=pool1"),
    ["image", "max_pooled"],
    question=QUESTION,
)
