"""Numbers of several digits: as strokes, in tilted rows, and in the boxes of a form."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

from cnnviz.inputs import Drawing

FORMS = ("separate boxes", "joined boxes", "comb", "short comb", "table")


def sized(digit: Drawing, height: float, middle: Sequence[float]) -> list[np.ndarray]:
    """Its strokes, no wider than they are tall."""
    low, high = digit.points.min(axis=0), digit.points.max(axis=0)
    return [(stroke - (low + high) / 2) * height / (high - low).max() + middle for stroke in digit.strokes]


def number(digits: Sequence[Drawing], gap: float, random: Generator, tilt: float = 0) -> Drawing:
    """A row that fills the pad. The gap between two digits' boxes is a share of their height."""
    strokes, right = [], 0.0
    for digit in digits:
        own = sized(digit, random.uniform(0.85, 1.1), (0, random.normal(0, 0.04)))
        width = np.ptp(np.concatenate(own)[:, 0])
        strokes += [stroke + np.array([right + width / 2, 0]) for stroke in own]
        right += width + gap
    turned = [stroke @ rotation(tilt) for stroke in strokes]
    points = np.concatenate(turned)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return Drawing([(stroke - middle) * 0.8 / np.ptp(points, axis=0).max() + 0.5 for stroke in turned])


def rotation(degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def inked(
    lines: Sequence[tuple[np.ndarray, float, int]], margin: float, random: Generator | None = None
) -> Image.Image:
    """Each line is its points, its width and its grey. Given `random`, the page is photographed."""
    points = np.concatenate([line for line, _, _ in lines])
    corner, size = points.min(axis=0) - margin, np.ptp(points, axis=0) + 2 * margin
    page = Image.new("L", tuple(2 * size.astype(int)), 240)
    for line, width, grey in lines:
        flat = (2 * (line - corner)).ravel().tolist()
        ImageDraw.Draw(page).line(flat + flat[-2:], grey, round(2 * width), "curve")
    page = page.reduce(2)
    if random is None:
        return page
    light = np.linspace(*random.uniform(0.6, 1, 2), page.width)
    lit = np.asarray(page.filter(ImageFilter.GaussianBlur(0.7))) * light
    return Image.fromarray((lit + random.normal(0, 3, lit.shape)).clip(0, 255).astype(np.uint8))


def rows_of(rows: Sequence[Sequence[Drawing]], tilt: float, random: Generator) -> Image.Image:
    """Rows of digits of mixed sizes, on a page that is turned by `tilt` degrees."""
    pitch, leading = random.uniform(65, 150), random.uniform(90, 140)
    lines = [
        (stroke @ rotation(tilt), 4, 20)
        for down, row in enumerate(rows)
        for across, digit in enumerate(row)
        for stroke in sized(digit, random.uniform(45, 70), (across * pitch, down * leading))
    ]
    return inked(lines, 40)


def form(
    digits: Sequence[Drawing],
    style: str,
    random: Generator,
    spare: int = 2,
    touching: bool = False,
    photographed: bool = False,
) -> Image.Image:
    """A box for each digit, and some left empty. A photographed form is tilted, and seen at an angle."""
    height = random.uniform(60, 110)
    width, count = height * random.uniform(0.7, 1), len(digits) + spare
    pitch = width * (random.uniform(1.12, 1.4) if style == "separate boxes" else 1)
    if style == "separate boxes":
        box = np.array([(0, 0), (width, 0), (width, height), (0, height), (0, 0)])
        printed = [box + np.array([i * pitch, 0]) for i in range(count)]
    else:
        levels = {"joined boxes": [0, 1], "table": [0, 1, 2]}.get(style, [1])
        top = 0.65 if style == "short comb" else 0
        printed = [np.array([(0, y * height), (count * width, y * height)]) for y in levels]
        printed += [
            np.array([(i * width, top * height), (i * width, levels[-1] * height)]) for i in range(count + 1)
        ]
    written = []
    for i, digit in enumerate(digits):
        strokes = sized(digit, width * random.uniform(0.6, 0.75), ((i * pitch + width / 2), height / 2))
        if touching:  # it stands on the line, or drops through it
            drop = height * random.uniform(1, 1.08) - np.concatenate(strokes)[:, 1].max()
            strokes = [stroke + np.array([0, drop]) for stroke in strokes]
        written += strokes

    tilt = random.uniform(-10, 10) if photographed else 0
    depth = random.uniform(-0.12, 0.12, 2) / max(count * pitch, 4 * height) * photographed

    def seen(points: np.ndarray) -> np.ndarray:
        return (points / (1 + points @ depth)[:, None]) @ rotation(tilt)

    rule, grey, pen = random.uniform(1, 4), int(random.integers(0, 130)), random.uniform(2.5, 5)
    lines = [(seen(line), rule, grey) for line in printed] + [(seen(line), pen, 25) for line in written]
    return inked(lines, random.uniform(10, 120), random if photographed else None)


def broken(digit: Drawing, random: Generator) -> Drawing:
    """As a pencil that skips leaves it: in pieces, with gaps of up to an eighth of its size."""
    size, pieces = np.ptp(digit.points, axis=0).max(), []
    for stroke in digit.strokes:
        along = np.cumsum([0, *np.hypot(*np.diff(stroke, axis=0).T)]) / size
        start = 0.0
        while start <= along[-1]:
            places = np.linspace(start, min(start + random.uniform(0.15, 0.8), along[-1]), 12)
            pieces.append(np.column_stack([np.interp(places, along, axis) for axis in stroke.T]))
            start = places[-1] + random.uniform(0.04, 0.125)
    return Drawing(pieces)
