"""Several digits found in one pass: the grid, each cell's vector, the threshold and suppression."""

import random
from functools import partial
from typing import Annotated, Literal, NamedTuple

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.figures.overlay import Box, Overlay
from cnnviz.inputs.scene import LARGEST as LARGEST_PAGE
from cnnviz.lessons.kit.blocks import column, formula, matrix, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import NO_PICTURE, buttons, choice, slider, upload
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import equals, literal, num
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.scenes import Stage, pad_model, stage, uploaded
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.lessons.sliding_windows import SAMPLES, Sample
from cnnviz.lessons.yolo.comparison import against_windows
from cnnviz.network.architecture import shape_text
from cnnviz.recipes import yolo
from cnnviz.recipes.boxes import Found, iou, suppression, to_middle
from cnnviz.recipes.localization import CLASSES, PARTS, PRESENT, WHICH
from cnnviz.recipes.yolo import CELL, LARGEST

STAGES = ("Grid", "Raw boxes", "Threshold", "Suppression")
MOST_BOXES = 200  # weak ones, which a low threshold lets through
USUAL = (
    f"Explore uses the usual threshold, {yolo.THRESHOLD}, and overlap, {yolo.OVERLAP}. You moved those in "
    "the lesson, so the boxes here may differ."
)


class YoloSettings(LessonSettings):
    sample: Sample = "2027"
    photo: Literal["pad", "own"] = "pad"
    threshold: Annotated[float, Field(ge=0.01, le=0.99)] = yolo.THRESHOLD
    overlap: Annotated[float, Field(ge=0, le=1)] = yolo.OVERLAP
    grid: Literal["3x3", "4x10", "8x20"] = "3x3"
    row: Annotated[int, Field(ge=0, lt=LARGEST_PAGE // CELL)] | None = None
    column: Annotated[int, Field(ge=0, lt=LARGEST_PAGE // CELL)] | None = None


class Detection(NamedTuple):
    scene: Stage
    grid: Tensor  # the network's output
    raw: Found  # a box from each cell
    likely: Found  # those over the threshold
    rounds: dict[int, list[int]]  # for each of those that suppression keeps, the ones that it removes


def cell_box(place: tuple[int, int], size: tuple[float, float] = (CELL, CELL)) -> list[float]:
    (down, across), (height, width) = place, size
    return [across * width, down * height, (across + 1) * width, (down + 1) * height]


def story(s: YoloSettings, found: Detection, step: int) -> tuple[list[Box], str]:
    """What is drawn at one of the player's steps, and what is said of it."""
    scene, _, raw, likely, rounds = found
    kept, turn = list(rounds), step - STAGES.index("Suppression")
    if step == 0:
        cells = [scene.box(cell_box(place), "shaded") for place in yolo.responsible(likely.boxes[kept])]
        return (
            cells,
            "The scene is cut into cells. The one that holds a digit's middle is **responsible** for it.",
        )
    if step == 1:
        boxes = scene.outlines(raw.above(0).only(slice(MOST_BOXES)))
        return boxes, f"One pass gives a box from each of the {len(raw.boxes)} cells, even the empty ones."
    if step == 2:
        passing = "one box" if len(likely.boxes) == 1 else f"{len(likely.boxes)} boxes"
        words = f"A score of {num(s.threshold)} or more keeps {passing}. The rest go."
        return scene.outlines(likely, "found"), words
    if turn == len(kept):
        answer = likely.only(kept).in_reading_order()
        digits = " ".join(CLASSES[label] for label in answer.labels)
        count = {0: "There is nothing here.", 1: f"One box is left. It says **{digits}**."}.get(
            len(kept), f"There are {len(kept)} boxes left. In reading order, they say **{digits}**."
        )
        return scene.labelled(answer), count
    best, losers = kept[turn], rounds[kept[turn]]
    waiting = [box for later in kept[turn + 1 :] for box in (later, *rounds[later])]
    overlaps = ", ".join(num(x, 2) for x in iou(likely.boxes[best], likely.boxes[losers])[:6])
    fate = (
        f"Remove the dashed ones. They overlap it by IoUs of {overlaps}, and the limit is {num(s.overlap)}."
        if losers
        else "No other overlaps it enough to go."
    )
    return [
        *scene.outlines(likely.only(waiting)),
        *scene.labelled(likely.only(kept[:turn])),
        *scene.outlines(likely.only(losers), "other"),
        *scene.labelled(likely.only([best]), "chosen"),
    ], f"Keep the best box that is left. {fate}"


def detecting(s: YoloSettings, found: Detection) -> Section:
    scene, grid, raw, likely, rounds = found
    last = len(STAGES) + len(rounds) - 1
    step = s.at(last + 1, resting=last)
    boxes, words = story(s, found, step)
    words = words if s.step is None else f"Step {step + 1} of {last + 1}. {words}"
    stages = {name: {"step": number} for number, name in enumerate(STAGES)}
    counts = {
        "raw": len(raw.boxes),
        "over the threshold": len(likely.boxes),
        "after suppression": len(rounds),
    }
    funnel = [
        x for name, count in counts.items() for x in (sign("→"), readout(name, count, name.split()[-1]))
    ]
    return Section(
        "",
        [
            "**YOLO**, You Only Look Once, finds every digit in one forward pass. It lays a grid on the "
            "scene, and each cell puts out the vector of the localization lesson. Write some digits.",
            "A box's **score** is $p_{c}$ times its best class's probability. Weak boxes fall at the "
            "threshold. Then **non-maximum suppression** leaves one box where several found the same digit.",
        ],
        [
            buttons(
                "Show",
                stages | {"Answer": {"step": None}},
                "Answer" if step == last else STAGES[min(step, 3)],
            ),
            scene.surface(640, boxes=boxes, grid=grid.shape[1:] if step < 2 else (0, 0), focus=True),
            row(text(words), note=True, focus=True),  # below the pad, which must not move when this grows
            row(
                row(*funnel[1:], tight=True),
                column(
                    slider(s, "threshold", "Threshold", 0.01), slider(s, "overlap", "Suppress over IoU", 0.05)
                ),
                *upload(s, shown=not scene.pad),
                None if scene.pad else buttons("", {"Back to the pad": {"photo": None}}),
            ),
            text(NO_PICTURE) if s.photo == "own" and scene.pad else None,
        ],
    )


@cached
def one_cell(scene: Stage, grid: Tensor, place: tuple[int, int]) -> Section:
    (down, across), (_, rows, columns) = place, grid.shape
    vector, own = grid[:, down, across], yolo.candidates(grid).only([down * columns + across])
    pc, bx, by, bh, bw = map(num, vector[:5])
    x, y, height, width = (num(value, 1) for value in to_middle(own.boxes[0]))
    marks: Overlay = {
        "grid": [rows, columns],
        "boxes": [scene.box(cell_box(place), "shaded"), *scene.labelled(own)],
    }
    outputs = partial(matrix, limit=1, cell=30, chars=4)
    return Section(
        "One cell's vector",
        [
            f"The output is {shape_text(grid.shape)}: fifteen numbers for each cell. Click a cell of the "
            f"$p_{{c}}$ map. This one has {across} cells to its left and {down} above it.",
            "Training does not punish a neighbouring cell that finds the same digit, so each digit lights "
            "up a few.",
            f"$b_{{x}}$ and $b_{{y}}$ place the middle within the cell, which is {CELL} pixels a side. "
            f"$b_{{h}}$ and $b_{{w}}$ are shares of {LARGEST} pixels, so a box can be far larger than its "
            "cell.",
            formula(f"across: ({across} + {bx}) × {CELL} ≈ {x}"),
            formula(f"down: ({down} + {by}) × {CELL} ≈ {y}"),
            formula(f"height: {bh} × {LARGEST} ≈ {height}"),
            formula(f"width: {bw} × {LARGEST} ≈ {width}"),
            formula(f"score: {pc} × {num(vector[WHICH].max())} ≈ {num(own.scores[0])}"),
        ],
        [
            row(
                column(
                    picture(
                        "pc, in every cell",
                        grid[PRESENT][None],
                        "",
                        "activation",
                        side=min(420, 380 * columns // rows),
                        point=["row", "column"],
                        window=[[down, 1, 1], [across, 1, 1]],
                        marks={"grid": [rows, columns]},
                    ),
                    scene.picture("This cell, and its box", 420, marks=marks),
                ),
                outputs("Where", vector[:5], "where", rowLabels=PARTS, decimals=3),
                outputs("Which", vector[WHICH], "which", rowLabels=CLASSES),
            )
        ],
    )


@cached
def grids(s: YoloSettings, scene: Stage, kept: Found) -> Section:
    rows, columns = map(int, s.grid.split("x"))
    size = (scene.pixels.shape[1] / rows, scene.pixels.shape[2] / columns)
    places = yolo.responsible(kept.boxes, size)
    lost = len(places) - len(set(places))
    cells = [scene.box(cell_box(place, size), "shaded") for place in set(places)]
    cells += [
        scene.box(cell_box(place, size), "other") | {"text": f"{places.count(place)} digits"}
        for place in set(places)
        if places.count(place) > 1
    ]
    middles = ((kept.boxes[:, :2] + kept.boxes[:, 2:]) / 2 / torch.tensor(scene.pixels.shape[:0:-1])).tolist()
    marks: Overlay = {"grid": [rows, columns], "boxes": [*cells, *scene.outlines(kept)], "points": middles}
    verdict = text(
        f"With this grid, it would lose {lost} of the {len(places)} digits."
        if lost
        else "With this grid, each digit has a cell of its own."
        if places
        else "No digit was found, so no cell is responsible for one."
    )
    return Section(
        "How fine a grid?",
        [
            "Slides draw a 3×3 grid. But a cell has only one vector, so two digits whose middles share a "
            "cell cannot both be found. That is why real grids are finer. On the pad, this network's is "
            "8×20.",
            formula(f"outputs: {rows} × {columns} × 15 = {rows * columns * 15:,}"),
            verdict,
        ],
        [
            choice(s, "grid", "Grid", {name: name.replace("x", "×") for name in ("3x3", "4x10", "8x20")}),
            scene.picture("", 560, "scene", marks=marks),
        ],
    )


@cached
@torch.inference_mode()
def detect(s: YoloSettings) -> Detection:
    network = pad_model(s, "digit-detector")
    own = uploaded(s, network) if s.photo == "own" else None
    scene = own or stage(s, SAMPLES[s.sample], network.architecture.input)
    grid = network.trace(scene.pixels).output
    raw = yolo.candidates(grid)
    likely = raw.above(s.threshold)
    likely = likely.only(slice(MOST_BOXES + int((likely.scores >= yolo.THRESHOLD).sum())))
    return Detection(scene, grid, raw, likely, suppression(likely.boxes, s.overlap))


def view(s: YoloSettings) -> View:
    scene, grid, _, likely, rounds = found = detect(s)
    sections, steps = [detecting(s, found)], len(STAGES) + len(rounds)
    tour = [*range(len(STAGES) + 2), steps - 1]  # three rounds of suppression show how the rest go
    if s.own.moving:
        return View(sections, [], steps, tour, patience=8)
    kept, (_, rows, columns) = likely.only(list(rounds)), grid.shape
    best = divmod(int(grid[PRESENT].argmax()), columns)
    place = best if s.row is None or s.column is None else (min(s.row, rows - 1), min(s.column, columns - 1))
    code = [
        f'# cnnviz.load("digit-detector").trace(x).output[:, {place[0]}, {place[1]}]',
        literal("vector", grid[:, place[0], place[1]].round(decimals=5)),
        "where, which = vector[:5], vector[5:]",
        "pc, bx, by, bh, bw = where",
        f"middle = ({place[1]} + bx) * {CELL}, ({place[0]} + by) * {CELL}",
        f"size = bh * {LARGEST}, bw * {LARGEST}",
        "score = pc * which.max()",
        "",
        "def suppress(boxes, iou):  # the best first",
        "    kept = []",
        "    for box in boxes:",
        f"        if all(iou(box, other) <= {s.overlap} for other in kept):",
        "            kept.append(box)",
        "    return kept",
    ]
    sections += [one_cell(scene, grid, place), grids(s, scene, kept), against_windows(scene, kept)]
    usual = (s.threshold, s.overlap) == (yolo.THRESHOLD, yolo.OVERLAP)
    return View(
        sections, code, steps, tour, patience=8, given=scene.given, left_behind="" if usual else USUAL
    )


def exercise(rng: random.Random) -> Exercise:
    across, bx = rng.randint(1, 18), rng.choice([0.125, 0.25, 0.5, 0.75])
    x = (across + bx) * CELL
    return Exercise(
        f"Cells are {CELL} pixels wide, and this one has {across} cells to its left. How many pixels from "
        "the left edge is the middle of its box?",
        [
            matrix(
                "pc, bx, by, bh, bw", [[0.98, bx, 0.5, rng.randint(3, 8) / 10, 0.3]], ramp="plain", decimals=3
            )
        ],
        x,
        [
            text("Only bx matters. It is a share of one cell."),
            formula(f"({across} + {bx}) × {CELL} {equals(x)} {num(x)}"),
        ],
    )


QUESTION = Question(
    "A digit is much larger than a cell of YOLO's grid. How can one cell give its whole box?",
    (
        "A cell's outputs depend on pixels far outside it",
        "Layers of convolution and pooling give it a wide receptive field. The grid only says which cell "
        "reports the digit.",
    ),
    {
        "It cannot: each cell's piece is joined to the next": (
            "Nothing is joined. Each cell gives a whole box, and suppression drops the spare ones."
        ),
        "The network runs again, on a grid of larger cells": (
            "It looks only once, with one grid. A box's height and width are just two of a cell's numbers."
        ),
        "It sees its own square only, and guesses the rest": (
            "The picture is never cut into squares. The convolutions run over all of it, across the grid's "
            "lines."
        ),
    },
)

LESSON = Lesson(
    "yolo",
    "YOLO",
    "Write several digits, and see them all found in one pass.",
    YoloSettings,
    view,
    exercise,
    {
        "2027": {},
        "Mixed sizes": {"sample": "mixed"},
        "Close together": {"sample": "close"},
        "Two rows": {"sample": "rows"},
    },
    ("See how the detector computes its grid", "model=digit-detector&layer=output"),
    ["scene"],
    question=QUESTION,
)
