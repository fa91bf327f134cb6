"""YOLO beside sliding windows, on the same scene."""

import torch
from torch import Tensor

from cnnviz.lessons.kit.blocks import row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import table
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.scenes import Stage, model
from cnnviz.lessons.sliding_windows import convolutional, timed
from cnnviz.recipes import windows, yolo
from cnnviz.recipes.boxes import Found, best_of

TITLE = "Beside sliding windows"
MOST_PIXELS = 320 * 320  # searching more with windows would hold the page up


def search(scene: Tensor) -> Tensor:
    boxes, scores, labels = windows.search(convolutional(), scene)
    return torch.column_stack([boxes, scores, labels])


def look_once(scene: Tensor) -> Tensor:
    return model("digit-detector").trace(scene).output


@cached
def against_windows(scene: Stage, kept: Found) -> Section:
    if scene.pixels.numel() > MOST_PIXELS:
        words = (
            "Sliding windows would be slow on a page this large. Use a smaller one, or the pad, to compare."
        )
        return Section(TITLE, [], [text(words)])
    every, slow = timed(search, scene.pixels)
    theirs = best_of(Found(every[:, :4], every[:, 4], every[:, 5].long()), windows.THRESHOLD, yolo.OVERLAP)
    levels = [convolutional().architecture.resized(tuple(x.shape)) for x in windows.pyramid(scene.pixels)]
    detector = model("digit-detector").architecture.resized(tuple(scene.pixels.shape))
    each = model("digit-window").architecture.multiply_adds
    rows = [
        ["Windows, one by one", f"{len(every):,}", f"{len(every) * each:,}", "not run"],
        [
            "Windows, convolutional",
            str(len(levels)),
            f"{sum(x.multiply_adds for x in levels):,}",
            f"{slow:.1f} ms",
        ],
        ["YOLO", "1", f"{detector.multiply_adds:,}", f"{timed(look_once, scene.pixels).milliseconds:.1f} ms"],
    ]
    return Section(
        TITLE,
        [
            f"To find digits of any size, the last lesson's classifier must search at {len(levels)} sizes of "
            "window, and its boxes are still squares. YOLO looks once, and its boxes fit the ink."
        ],
        [
            row(
                scene.picture("Sliding windows", 380, marks={"boxes": scene.labelled(theirs, "other")}),
                scene.picture("YOLO", 380, marks={"boxes": scene.labelled(kept)}),
            ),
            table(["", "Passes", "Multiply-adds", "Time here"], rows, "cost"),
        ],
    )
