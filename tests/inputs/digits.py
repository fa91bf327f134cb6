"""Digits to test with, as strokes, and a way to draw them that shares no code with the product."""

from collections.abc import Iterable

import numpy as np
import torch
from PIL import Image, ImageDraw

from cnnviz.inputs import Drawing
from cnnviz.network import InputSpec

SPEC = InputSpec((1, 28, 28))


def arc(
    x: float, y: float, across: float, down: float, start: float, end: float
) -> list[tuple[float, float]]:
    """Part of an ellipse. Angles are in degrees, clockwise from three o'clock."""
    angles = np.radians(np.linspace(start, end, 40))
    return list(zip(x + across * np.cos(angles), y + down * np.sin(angles), strict=True))


def drawing(*strokes: Iterable[tuple[float, float]]) -> Drawing:
    return Drawing([np.array(stroke) / 100 for stroke in strokes])


DIGITS = [
    drawing(arc(50, 50, 18, 30, 0, 360)),
    drawing([(52, 20), (49, 80)]),
    drawing([*arc(48, 35, 17, 15, 190, 390), (31, 80), (70, 79)]),
    drawing(arc(47, 34, 17, 14, 205, 450) + arc(47, 64, 20, 16, 270, 515)),
    drawing([(40, 20), (30, 57), (70, 56)], [(60, 24), (58, 80)]),
    drawing([(37, 22), *arc(47, 62, 20, 18, 230, 510)], [(47, 21), (72, 19)]),  # The bar stands apart.
    drawing(arc(62, 60, 28, 40, 265, 180) + arc(50, 64, 16, 16, 180, -170)),
    drawing([(30, 22), (70, 20), (44, 80)]),
    drawing(arc(50, 34, 14, 14, 0, 360), arc(50, 64, 17, 16, 0, 360)),
    drawing(arc(49, 36, 16, 16, 0, 360), [(65, 30), (60, 80)]),
]


def render(
    digit: Drawing,
    pen: float,
    size: int = 240,
    page: tuple[int, int] = (400, 400),
    at: tuple[float, float] = (0.5, 0.5),
) -> Image.Image:
    """White ink on black. The digit is `size` pixels large, with its middle `at` a share of the page."""
    low, high = digit.points.min(axis=0), digit.points.max(axis=0)
    side = int(size + 2 * pen + 4)
    image = Image.new("L", (2 * side, 2 * side))
    canvas = ImageDraw.Draw(image)
    for stroke in digit.strokes:
        points = (stroke - (low + high) / 2) * 2 * size / (high - low).max() + side
        canvas.line(points.ravel().tolist(), fill=255, width=round(2 * pen))
        for point in points.tolist():
            canvas.circle(point, pen - 0.5, fill=255)
    sheet = Image.new("L", page)
    sheet.paste(image.reduce(2), (int(at[0] * page[0] - side / 2), int(at[1] * page[1] - side / 2)))
    return sheet


def likeness(a: torch.Tensor, b: torch.Tensor) -> float:
    """The cosine of the angle between two prepared inputs: 1 if they are the same picture."""
    return float(torch.cosine_similarity(a.flatten(), b.flatten(), dim=0))
