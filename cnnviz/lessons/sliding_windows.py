"""A classifier is asked about every window of a scene, first one at a time and then in one pass."""

import random
import time
from collections.abc import Callable
from functools import cache
from typing import Literal, NamedTuple, get_args

import torch
from torch import Tensor

from cnnviz.datasets.sample_drawings import NUMBERS
from cnnviz.lessons.kit.blocks import column, formula, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import bars, table
from cnnviz.lessons.kit.controls import choice
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import fraction, percent
from cnnviz.lessons.kit.onward import in_bytes
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.scenes import Stage, model, stage
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network import Network
from cnnviz.network.architecture import shape_text
from cnnviz.recipes import windows, yolo
from cnnviz.recipes.boxes import best_of
from cnnviz.recipes.windows import BACKGROUND, SIDE, STRIDE

Sample = Literal["2027", "mixed", "close", "rows"]
SAMPLES = dict(zip(get_args(Sample), NUMBERS.values(), strict=True))
MOST_VISITED = 8  # digits, by a clicker


class WindowSettings(LessonSettings):
    sample: Sample = "2027"
    size: Literal["24", "32", "44", "60"] = "44"


class Timed(NamedTuple):
    scores: Tensor  # classes × rows × columns
    milliseconds: float


@cache
def convolutional() -> Network:
    return windows.as_convolutions(model("digit-window"))


def in_one_pass(scene: Tensor) -> Tensor:
    return convolutional().trace(scene).output


def window_by_window(scene: Tensor) -> Tensor:
    return windows.one_by_one(model("digit-window"), scene)


@cached
def timed(method: Callable[[Tensor], Tensor], scene: Tensor) -> Timed:
    """Once for each scene, so that the time holds still while the window steps."""
    began = time.perf_counter()
    return Timed(method(scene), 1000 * (time.perf_counter() - began))


def digitness(scores: Tensor) -> Tensor:
    return 1 - scores.softmax(0)[BACKGROUND][None]


def sliding(s: WindowSettings, scene: Stage, small: Tensor, slow: Timed, at: int) -> Section:
    network, probabilities = model("digit-window"), slow.scores.softmax(0)
    _, rows, columns = probabilities.shape
    (down, across), each = divmod(at, columns), network.architecture.multiply_adds
    done = rows * columns if s.step is None else at + 1
    heat = digitness(slow.scores) * (torch.arange(rows * columns) < done).view(1, rows, columns)
    chances, classes = probabilities[:, down, across].topk(3)
    answers = bars(
        "The classifier says",
        ["background" if label == BACKGROUND else str(label) for label in classes.tolist()],
        chances,
        [percent(chance) for chance in chances.tolist()],
        chosen=0,
        chars=len("background"),  # even when it is not listed, or the pad would shift
        focus=True,
    )
    window = scene.box(windows.candidates(probabilities, int(s.size)).boxes[at], "chosen")
    return Section(
        "",
        [
            "The simplest detector is a classifier in a **sliding window**: cut out a square, classify it, "
            "move on a little, and repeat. Most squares hold no digit, or part of one, so it has an "
            "eleventh class, **background**.",
            f"The scene is resized to {shape_text(small.shape[1:])}, so that the window is the {SIDE}×{SIDE} "
            f"that the classifier takes. It moves {STRIDE} pixels at a time.",
            formula(f"windows: {rows} × {columns} = {rows * columns}"),
            formula(f"multiply-adds: {done} × {each:,} = {done * each:,}"),
            "Press Play, or write your own digits. One size of window finds one size of digit.",
        ],
        [
            row(
                column(
                    scene.surface(440, boxes=[window], focus=True),
                    picture(
                        "For each window, the probability of a digit",
                        heat,
                        "",
                        "activation",
                        side=round(440 * columns * STRIDE / small.shape[2]),
                        window=[[down, 1, 1], [across, 1, 1]],
                    ),
                ),
                column(
                    picture("This window", windows.cut(small)[down, across], "window", "ink", side=110),
                    answers,
                    row(
                        readout("Windows so far", done, "done"),
                        readout(f"ms for all {rows * columns}", round(slow.milliseconds), "time"),
                    ),
                ),
            ),
            choice(
                s, "size", "Window, in the scene's pixels", {str(size): str(size) for size in windows.SIZES}
            ),
        ],
    )


@cached
def sharing(small: Tensor, slow: Timed) -> Section:
    network, fast = model("digit-window"), timed(in_one_pass, small)
    whole = convolutional().architecture.resized(tuple(small.shape))
    count = slow.scores[0].numel()
    work = (count * network.architecture.multiply_adds, whole.multiply_adds)
    layers = [
        [
            name,
            shape_text(network.architecture.shapes[name]),
            shape_text(whole.weight_shapes.get(f"{name}.weight", ())),
            shape_text(whole.shapes[name]),
        ]
        for name in ("input", "pool2", "dense1", "scores")
    ]
    return Section(
        "The same scores in one pass",
        [
            "Neighbouring windows overlap, so the same convolutions are done again and again. But a dense "
            "layer is just a convolution whose filters cover its whole input. Reshape its weights, and the "
            "network takes a picture of any size.",
            "Given the whole scene, it puts out a map of scores: one cell for each window, with all the "
            "shared work done once. No weight has changed, and nothing was trained.",
        ],
        [
            table(
                ["Layer", "On one window", "Dense weights as filters", "On the whole scene"], layers, "shapes"
            ),
            row(
                picture("Window by window", digitness(slow.scores), "", "activation", side=300),
                sign("="),
                picture("In one pass", digitness(fast.scores), "heat", "activation", side=300),
            ),
            text(
                "The largest difference between their scores is "
                f"{(slow.scores - fast.scores).abs().max():.6f}, which is rounding."
            ),
            table(
                ["", "Multiply-adds", "Time here"],
                [
                    [f"{count} windows, in batches", f"{work[0]:,}", f"{slow.milliseconds:.1f} ms"],
                    ["One pass", f"{work[1]:,}", f"{fast.milliseconds:.1f} ms"],
                    ["Saving", f"{work[0] / work[1]:.1f}×", f"{slow.milliseconds / fast.milliseconds:.1f}×"],
                ],
                "cost",
            ),
        ],
    )


@cached
def coarse(s: WindowSettings, scene: Stage, slow: Timed) -> Section:
    likely = windows.candidates(slow.scores.softmax(0), int(s.size)).above(windows.THRESHOLD)
    kept = best_of(likely, windows.THRESHOLD, yolo.OVERLAP)
    return Section(
        "Why the boxes are coarse",
        [
            f"Keep the windows that give some digit more than {windows.THRESHOLD:.0%}, and of those that "
            "overlap keep the best. The box can only ever be the window: a square of one size, on a grid.",
            *([] if len(kept.boxes) else ["No window of this size is that confident of a digit here."]),
            "Other sizes and shapes each need another search. The next lesson has the network say the box "
            "itself.",
        ],
        [scene.picture("", 560, "scene", marks={"boxes": [*scene.outlines(likely), *scene.labelled(kept)]})],
    )


def tour(slow: Timed) -> list[int]:
    """The first moves, a window that just misses a digit, and then the best window on each digit."""
    every = windows.candidates(slow.scores.softmax(0), SIDE)
    kept = best_of(every, windows.THRESHOLD, yolo.OVERLAP).only(slice(MOST_VISITED))
    hits = sorted(every.boxes.tolist().index(box) for box in kept.boxes.tolist())
    return [0, 1, max(hits[0] - 2, 0), *hits] if hits else [0, 1, len(every.boxes) - 1]


@cached
def searched(s: WindowSettings) -> tuple[Stage, Tensor, Timed, list[int]]:
    """The scene, its copy at the window's scale, the windows' scores, and a tour of them."""
    scene = stage(s, SAMPLES[s.sample], yolo.ARCHITECTURE.input)
    small = in_bytes(windows.resized(scene.pixels, int(s.size)))
    slow = timed(window_by_window, small)
    return scene, small, slow, tour(slow)


def view(s: WindowSettings) -> View:
    scene, small, slow, visited = searched(s)
    count = slow.scores[0].numel()
    at = s.at(count, resting=int(slow.scores.softmax(0)[:BACKGROUND].amax(0).argmax()))
    code = [
        "import cnnviz",
        "",
        'network = cnnviz.load("digit-window", "cpu")',
        f"x = torch.rand(1, 1, {small.shape[1]}, {small.shape[2]})",
        f"windows = F.unfold(x, {SIDE}, stride={STRIDE})[0].T.reshape(-1, 1, {SIDE}, {SIDE})",
        'slow = network.forward(windows)["scores"]',
        f"done = len(slow[:{count if s.step is None else at + 1}])",
        "",
        'w, maps = network.weights, network.forward(x, until="pool2")["pool2"]',
        'maps = F.conv2d(maps, w["dense1.weight"].view(96, 24, 5, 5), w["dense1.bias"]).relu()',
        'fast = F.conv2d(maps, w["scores.weight"].view(11, 96, 1, 1), w["scores.bias"])',
        "assert torch.allclose(slow, fast[0].flatten(1).T, atol=1e-3)",
    ]
    window = windows.cut(small).flatten(0, 1)[at]
    rest = [] if s.own.moving else [sharing(small, slow), coarse(s, scene, slow)]
    return View(
        [sliding(s, scene, small, slow, at), *rest], code, count, visited, patience=0.25, given=window
    )


def exercise(rng: random.Random) -> Exercise:
    window, stride, rows, columns = (
        rng.choice([14, 28, 32]),
        rng.choice([2, 4, 8]),
        rng.randint(2, 6),
        rng.randint(4, 12),
    )
    height, width = (window + stride * (count - 1) for count in (rows, columns))
    places = [f"({fraction(f'{length} − {window}', stride)} + 1)" for length in (height, width)]
    return Exercise(
        f"A {window}×{window} window slides over a {height}×{width} scene, {stride} pixels at a time. How "
        "many windows are there?",
        [],
        rows * columns,
        [
            text("Count the places down and across, as for a convolution."),
            formula(f"{' × '.join(places)} = {rows * columns}"),
        ],
    )


QUESTION = Question(
    "Why is one pass over the whole scene quicker than classifying each window in turn?",
    (
        "Overlapping windows share their convolutions",
        "A cell of a feature map is the same in every window that holds it, so it is worked out once.",
    ),
    {
        "It skips the windows that have no ink in them": (
            "It scores every window, empty or not. Each is one cell of its output."
        ),
        "It gives up a little accuracy to gain speed": (
            "The scores are the same ones. Only repeated work is left out."
        ),
        "It uses a smaller network, trained on scenes": (
            "Nothing is trained, and no weight changes. The dense layers are only reshaped into filters."
        ),
    },
)

LESSON = Lesson(
    "sliding-windows",
    "Sliding windows",
    "Search a scene with a classifier, and then get the same answers in one pass.",
    WindowSettings,
    view,
    exercise,
    {
        "2027": {},
        "Mixed sizes": {"sample": "mixed", "size": "32"},
        "Two rows": {"sample": "rows", "size": "32"},
    },
    ("See inside the window's classifier", "model=digit-window&layer=softmax"),
    ["scene"],
    question=QUESTION,
)
