"""YOLO (Redmon and others, 2016): localization in every cell of a grid at once, in one pass.

Each cell has localization's vector. The cell that a digit's middle falls in is responsible for that digit.
bx and by are shares of the cell, and bh and bw are shares of the largest box, which is 8 cells a side.
"""

from pathlib import Path

import torch
from torch import Tensor

from cnnviz.datasets.dataset import Examples, Split
from cnnviz.datasets.digit_scenes import Composer
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Sigmoid
from cnnviz.recipes import localization
from cnnviz.recipes.boxes import Found, best_of, from_middle, iou, mean_average_precision, to_middle
from cnnviz.recipes.layers import features
from cnnviz.recipes.localization import BOX, CLASSES, PRESENT, WHICH
from cnnviz.training import Settings, fit, outputs
from cnnviz.work import Work, between, gather

HEIGHT, WIDTH = 64, 160
CELL, LARGEST = 8, 64  # in pixels
THRESHOLD, OVERLAP = 0.3, 0.3
ARCHITECTURE = Architecture(
    InputSpec((1, HEIGHT, WIDTH), "scene"),
    [*features(16, 24, 48, 64, 64, 64, pools=2), Conv("conv7", 15, 1), Sigmoid("output")],
    CLASSES,
    "boxes",
)
SETTINGS = Settings(optimizer="muon", rate=0.005, epochs=3, batch_size=48, weight_decay=0.03, warm_up=0.05)
SCENES, TRAINING_WIDTH = 100_000, 96  # it takes any width, and narrow scenes have less empty paper


def responsible(boxes: Tensor, cell: tuple[float, float] = (CELL, CELL)) -> list[tuple[int, int]]:
    """For each box, the row and column of the cell that its middle is in."""
    x, y, _, _ = to_middle(boxes)
    return [(int(down // cell[0]), int(across // cell[1])) for across, down in zip(x, y, strict=True)]


def targets(boxes: Tensor, labels: Tensor, rows: int, columns: int) -> Tensor:
    """What the network should say, as 15 × rows × columns. Most cells should say only that pc is 0."""
    grid = torch.zeros(15, rows, columns)
    for box, label, (row, column) in zip(boxes, labels, responsible(boxes), strict=True):
        x, y, height, width = to_middle(box)
        vector = grid[:, row, column]
        vector[PRESENT] = vector[WHICH][label] = 1
        vector[BOX] = torch.stack([x / CELL - column, y / CELL - row, height / LARGEST, width / LARGEST])
    return grid


def boxes_of(grid: Tensor) -> Tensor:
    """Every cell's box in pixels, in reading order, from … × 15 × rows × columns."""
    bx, by, bh, bw = grid[..., BOX, :, :].unbind(-3)
    row, column = (torch.arange(length, device=grid.device) for length in grid.shape[-2:])
    return from_middle((column + bx) * CELL, (row[:, None] + by) * CELL, bh * LARGEST, bw * LARGEST).flatten(
        -3, -2
    )


def loss(scores: Tensor, wanted: Tensor) -> Tensor:
    wanted = wanted.float()
    present, said, true = wanted[:, PRESENT].flatten(1), boxes_of(scores.sigmoid()), boxes_of(wanted)
    vectors, true_vectors = (grid.flatten(2).transpose(1, 2) for grid in (scores, wanted))
    presence, digit = localization.losses(vectors, true_vectors, said / LARGEST, true / LARGEST)
    # A neighbour that finds the same digit is not wrong. Suppression will remove its box.
    excused = (iou(said.detach()[:, :, None], true[:, None]).amax(2) > 0.5) & (present == 0)
    return (presence * ~excused + digit).sum(1)


def candidates(grid: Tensor) -> Found:
    """One for each cell. Its score is pc times its likeliest class's probability."""
    confidence, labels = grid[WHICH].flatten(1).max(0)
    return Found(boxes_of(grid), grid[PRESENT].flatten() * confidence, labels)


def build(start: Network, pen_file: Path | None) -> Work[Network]:
    composer, size = Composer("train", pen_file), (HEIGHT // CELL, TRAINING_WIDTH // CELL)
    scenes = yield from between(
        0, 0.15, gather(SCENES, lambda: composer.scene(HEIGHT, TRAINING_WIDTH, most=6))
    )
    wanted = torch.stack([targets(scene.boxes, scene.labels, *size).half() for scene in scenes])
    training = Examples(torch.stack([scene.image for scene in scenes]), wanted)
    return (yield from between(0.15, 1, fit(start, training, SETTINGS, loss)))


def score(network: Network, pen_file: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    composer = Composer(split, pen_file)
    scenes = yield from gather(2000, lambda: composer.scene(HEIGHT, WIDTH, most=7))
    found = [candidates(grid) for grid in outputs(network, torch.stack([scene.image for scene in scenes]))]
    return {
        name: mean_average_precision([best_of(each, threshold, OVERLAP) for each in found], scenes)
        for name, threshold in (("map", 0.01), ("map_as_shown", THRESHOLD))
    }
