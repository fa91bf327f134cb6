"""Stride, padding and dilation, and the size of the output."""

import random
from typing import Annotated, Unpack

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.lessons.kit.block_types import Block, MatrixOptions
from cnnviz.lessons.kit.blocks import explanation, formula, matrix, row, sign, text
from cnnviz.lessons.kit.by_hand import run, tiny
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import counter, editable, problem
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View, random_rows
from cnnviz.lessons.kit.maths import equals, fraction, literal, num
from cnnviz.lessons.kit.options import Changes, Colours
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, Rows, sized
from cnnviz.lessons.kit.sliding import Filling, Marked, Slide
from cnnviz.network.layers import (
    Conv,
)

SIZE_RULE = r"\frac{size + 2 × padding − window}{stride} + 1"
GEOMETRY = {
    "size": "Size",
    "window": "Window",
    "stride": "Stride",
    "padding": "Padding",
    "dilation": "Dilation",
}


class StrideSettings(LessonSettings):
    size: Annotated[int, Field(ge=1, le=12)] = 10
    window: Annotated[int, Field(ge=1, le=7)] = 5
    stride: Annotated[int, Field(ge=1, le=6)] = 2
    padding: Annotated[int, Field(ge=0, le=3)] = 0
    dilation: Annotated[int, Field(ge=1, le=3)] = 1
    image: Annotated[Matrix, sized((1, 1), (12, 12), square=True)] | None = None
    filter: Annotated[Matrix, sized((1, 1), (7, 7), square=True)] | None = None

    def filled_in(self) -> "StrideSettings":
        """With a typed matrix cut or extended to the size asked for, or else made-up numbers."""

        def fitted(typed: Rows | None, key: str, seed: int, most: int) -> list[list[float]]:
            side = len(typed) if typed and key not in self.model_fields_set else getattr(self, key)
            numbers = typed or random_rows(random.Random(seed), side, side, 0, most)
            return [
                [numbers[i][j] if max(i, j) < len(numbers) else 0 for j in range(side)] for i in range(side)
            ]

        image, kernel = fitted(self.image, "size", 0, 3), fitted(self.filter, "window", 1, 1)
        return self.model_copy(
            update={"image": image, "filter": kernel, "size": len(image), "window": len(kernel)}
        )

    @property
    def conv(self) -> Conv:
        return Conv("output", 1, self.window, self.stride, self.padding, self.dilation, bias=False)

    @property
    def room(self) -> int:
        """How far the window can move."""
        return self.size + 2 * self.padding - self.conv.window.span(0)


def size_formula(s: StrideSettings) -> Block:
    span, places = s.conv.window.span(0), s.room / s.stride + 1
    room = f"{s.size} + 2 × {s.padding} − {span}"
    return formula(f"{fraction(room, s.stride)} + 1 {equals(places)} {num(places)}", unbroken=True)


def offers(s: StrideSettings) -> dict[str, Changes]:
    """For each setting, the nearest value that makes the window end exactly at the edge."""
    found: dict[str, Changes] = {}
    for key in ("stride", "padding", "dilation", "window", "size"):
        least, most = s.bounds(key)
        for value in sorted(range(least, most + 1), key=lambda value: abs(value - getattr(s, key))):
            changed = s.model_copy(update={key: value})
            if changed.room >= 0 and changed.room % changed.stride == 0:
                found[f"{GEOMETRY[key]} {value}"] = {key: value}
                break
    return found or {"Window 1, stride 1": {"window": 1, "stride": 1}}


@cached
def uses(s: StrideSettings) -> Tensor:
    """How many windows read each pixel: with every weight 1, that is the gradient of the output's sum."""
    x = torch.ones(1, 1, s.size, s.size, requires_grad=True)
    network = tiny((s.size, s.size), [s.conv], {"output.weight": torch.ones(s.window, s.window)})
    return torch.autograd.grad(network.forward(x)["output"].sum(), x)[0][0, 0]


def overhang(s: StrideSettings) -> list[list[int]]:
    """What is left of the window, one stride past its last place in the bottom row."""
    top = s.room - s.room % s.stride - s.padding
    left, edge = top + s.stride, s.size + s.padding
    return [[top, s.window, s.dilation], [left, len(range(left, edge, s.dilation)), s.dilation]]


def typed_matrix(
    given: StrideSettings,
    s: StrideSettings,
    key: str,
    title: str,
    ramp: Colours = "activation",
    **style: Unpack[MatrixOptions],
) -> Block:
    """Editing one cell keeps whatever a smaller size has cropped away."""
    typed, size_key = getattr(given, key), "size" if key == "image" else "window"
    whole = typed if typed and len(typed) > getattr(s, size_key) else None
    style["clears"], style["whole"] = size_key, whole
    return editable(s, key, title, ramp, **style)


def view(given: StrideSettings) -> View:
    s = given.filled_in()
    span, padded = s.conv.window.span(0), s.size + 2 * s.padding
    words: list[str | Block] = [
        "The **stride** is how far the window moves each time. **Padding** is a border of zeros, which "
        "lets the window reach the pixels at the edge. **Dilation** spreads the window's cells apart.",
        "The output has one cell for each place where the window fits. Along one side, that is",
        formula(SIZE_RULE, unbroken=True),
    ]
    if s.dilation > 1:
        words.append(f"Spread apart, the window spans ${s.dilation} × ({s.window} − 1) + 1 = {span}$.")
    words.append(size_formula(s))
    controls = row(*(counter(s, key, label) for key, label in GEOMETRY.items()))
    cell = min(32, max(260 // padded, 17))
    kernel = typed_matrix(given, s, "filter", "Filter", ramp="weight", cell=min(cell, 26))
    code = [literal("image", s.image), literal("filter", s.filter)]
    if s.room < 0:
        why = f"The window spans {span} pixels, but the padded image has only {padded}. These would fit:"
        image = typed_matrix(given, s, "image", "Image", cell=cell, padding=s.padding)
        return View(
            [Section("", words, [controls, problem(why, offers(s)), row(image, sign("∗"), kernel)])], code
        )

    trace, counts = run(s.image, [s.conv], {"output.weight": s.filter}), uses(s)
    slide, side, left = Slide(s, trace, "output"), trace.output.shape[1], s.room % s.stride
    # A stride that does not fit gets one more step, on which the window runs off the edge.
    steps = slide.steps + (left > 0)
    off_the_edge = s.at(steps) == slide.steps
    words.append(
        f"{'Round down, and' if left else 'So'} the output is {side}×{side}. **Times used** counts the "
        "windows that read each pixel."
    )
    why = (
        f"This stride does not fit: there is no such thing as {num(s.room / s.stride + 1)} places. PyTorch, "
        f"the library that runs our networks, rounds down to {side}, and drops the shaded cells without a "
        "word. These would fit:"
    )
    instrument = [
        controls,
        row(
            typed_matrix(
                given,
                s,
                "image",
                "Image",
                cell=cell,
                padding=s.padding,
                dropped=[left, left],
                **(Marked(window=overhang(s)) if off_the_edge else slide.window),
            ),
            sign("∗"),
            kernel,
            sign("="),
            matrix(
                f"Output, {side}×{side}",
                trace.output[0],
                "output",
                cell=min(32, 200 // side),
                as_results=True,
                **(Filling() if off_the_edge else slide.filling),
            ),
            matrix("Times used", counts, "uses", "ink", cell=min(cell, 21)),
        ),
        problem(why, offers(s), focus=off_the_edge) if left else None,
        explanation(trace, "output", slide.index, dim=off_the_edge),
    ]
    settings = f"stride={s.stride}, padding={s.padding}, dilation={s.dilation}"
    code.append(f"output = F.conv2d(image[None], filter[None, None],\n                  {settings})[0]")
    tour = [*slide.tour, steps - 1]
    return View([Section("", words, instrument)], code, steps, tour, first_step=1, patience=2)


def exercise(rng: random.Random) -> Exercise:
    numbers = {
        "size": rng.randint(14, 40),
        "window": rng.choice([3, 5, 7]),
        "stride": rng.randint(1, 3),
        "padding": rng.randint(0, 2),
    }
    s = StrideSettings().model_copy(update=numbers)
    side, _ = s.conv.window.output_size(s.size, s.size)
    return Exercise(
        f"An image is {s.size} pixels wide. With a window of {s.window}, a stride of {s.stride} and padding "
        f"of {s.padding}, how wide is the output?",
        [],
        side,
        [
            formula(SIZE_RULE, unbroken=True),
            size_formula(s),
            text(f"Only whole places count, so the output is {side} wide."),
        ],
    )


QUESTION = Question(
    "You raise a 3×3 convolution's stride from 1 to 2. What happens to it?",
    (
        "It visits fewer places, so its map is smaller",
        "It works out every second cell of every second row: about a quarter as many, each just as before.",
    ),
    {
        "It needs fewer weights, so it has less to learn": (
            "The weights are the filter's, and the filter is as large as before. It is only used less often."
        ),
        "Its window spreads out, so each cell sees more": (
            "That is dilation. The stride moves the window further between cells, and leaves its shape alone."
        ),
        "It skips half the pixels, which are never read": (
            "A 3×3 window that moves by 2 still overlaps its last place. Gaps open only if the stride is "
            "more than the window."
        ),
    },
)

LESSON = Lesson(
    "stride-and-padding",
    "Stride and padding",
    "How large is the output, and what if the window does not fit?",
    StrideSettings,
    view,
    exercise,
    {
        "A stride that does not fit": {},
        "Stride 1": {"stride": "1"},
        "Padding 2": {"stride": "1", "padding": "2"},
        "Size 6, window 2": {"size": "6", "window": "2", "stride": "1"},
        "…with stride 2": {"size": "6", "window": "2"},
        "Size 6, window 3": {"size": "6", "window": "3", "stride": "1"},
        "Padded 5×5": {
            "image": "2,2,3,3,3;0,1,3,0,3;2,3,0,1,3;3,3,2,1,2;3,3,0,2,3",
            "filter": "2,0,1;1,0,0;0,1,1",
            "padding": "1",
        },
    },
    ("See a real 12×12 map shrink to 8×8", "layer=conv2"),
    ["image", "output"],
    question=QUESTION,
)
