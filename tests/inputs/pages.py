"""Simulated phone photos of a page."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter
from scipy.ndimage import gaussian_filter
from scipy.special import expit

from cnnviz.inputs import Drawing
from tests.inputs.digits import render

Colour = tuple[int, int, int]
BALLPOINT, PENCIL, CHALK = (30, 40, 120), (135, 135, 135), (225, 225, 215)
PAPER, SLATE, TABLE = (232, 226, 212), (45, 70, 58), (55, 38, 28)
WIDTH, HEIGHT = 840, 600


def photograph(
    digit: Drawing | None,
    random: Generator,
    ink: Colour = BALLPOINT,
    paper: Colour = PAPER,
    ruling: str | None = None,
    specks: int = 0,
    table: bool = False,
    wood_grain: float = 0,
    streaks: int = 0,
) -> Image.Image:
    """A slightly tilted page, in uneven light with a shadow across it, with blur and sensor noise."""
    page = Image.new("RGB", (WIDTH, HEIGHT), paper)
    canvas = ImageDraw.Draw(page)
    if ruling:
        _rule(canvas, random, squared=ruling == "squared")
    for x, y, radius in random.uniform((0, 0, 0.5), (WIDTH, HEIGHT, 3), (specks, 3)):
        canvas.circle((x, y), radius, fill=(40, 35, 30))
    if digit is not None:
        place = tuple(random.uniform(0.42, 0.58, 2))
        page.paste(
            ink, mask=render(digit, random.uniform(2, 7), int(random.integers(110, 300)), page.size, place)
        )
    if table:
        zoom, tilt = random.uniform(0.65, 0.98), random.uniform(-6, 6)
        grain = gaussian_filter(random.normal(0, wood_grain, (HEIGHT, WIDTH, 1)), (1.5, 20, 0))
        wood = np.multiply(TABLE, 2 + grain if wood_grain else np.ones_like(grain))
        scene = Image.fromarray(wood.clip(0, 255).astype(np.uint8))
        scene.paste(page.resize((int(WIDTH * zoom), int(HEIGHT * zoom))), (int(WIDTH * (1 - zoom) / 2), 10))
        page = scene.rotate(tilt, Image.Resampling.BILINEAR, fillcolor=TABLE)
    light = _streaked_shadow(random, streaks) if streaks else _light(random)
    lit = np.asarray(page.filter(ImageFilter.GaussianBlur(0.7))) * light[..., None]
    noise = random.normal(0, random.uniform(1, 5), (HEIGHT, WIDTH, 1))
    return Image.fromarray((lit + noise).clip(0, 255).astype(np.uint8))


def _rule(canvas: ImageDraw.ImageDraw, random: Generator, squared: bool) -> None:
    """Lines that fan out a little, as perspective makes them."""
    spacing, slope, fan = (
        int(random.integers(25, 80)),
        random.uniform(-0.08, 0.08),
        random.uniform(0.99, 1.01),
    )
    grey = int(random.integers(110, 190))
    colour, width = (grey, grey + 15, min(grey + 50, 225)), int(random.integers(1, 4))
    for y in range(-100, HEIGHT + 100, spacing):
        canvas.line([0, y, WIDTH, y * fan + slope * WIDTH], colour, width)
    for x in range(-100, WIDTH + 100, spacing) if squared else [110]:
        canvas.line([x, 0, x - slope * HEIGHT, HEIGHT], colour if squared else (215, 110, 120), width)


def _light(random: Generator) -> np.ndarray:
    y, x = np.ogrid[-0.5 : 0.5 : HEIGHT * 1j, -0.5 : 0.5 : WIDTH * 1j]
    angle = random.uniform(0, 2 * np.pi)
    past_edge = x * np.cos(angle) + y * np.sin(angle) - random.uniform(-0.2, 0.3)
    shadow = random.uniform(0.1, 0.5) * expit(past_edge / random.uniform(0.003, 0.06))
    return np.asarray((0.88 + random.uniform(-0.24, 0.24) * x) * (1 - shadow))


def _streaked_shadow(random: Generator, streaks: int) -> np.ndarray:
    """A deep shadow that light gets into, as between fingers: thin or wide, soft or sharp, at any angle."""
    y, x = np.ogrid[-HEIGHT / 2 : HEIGHT / 2, -WIDTH / 2 : WIDTH / 2]
    angle, edge = random.uniform(0, 2 * np.pi), random.uniform(-120, 100)
    inward, along = x * np.cos(angle) + y * np.sin(angle) - edge, y * np.cos(angle) - x * np.sin(angle)
    shadow = expit(inward / random.uniform(1.5, 12))
    for _ in range(streaks):
        turn = random.choice([random.normal(0, 0.2), random.uniform(0, np.pi)])
        u, v = inward - random.uniform(30, 190), along - random.uniform(-150, 150)
        across, down = u * np.cos(turn) + v * np.sin(turn), v * np.cos(turn) - u * np.sin(turn)
        half_width, half_length = random.uniform(4, 28), random.choice([50, 100, 200, 2000])
        distance = np.hypot(across / half_width, down / half_length)
        streak = expit((1 - distance) * half_width / random.uniform(1.2, 5))
        shadow = shadow * (1 - random.uniform(0.6, 1) * streak)
    return np.asarray(0.88 * (1 - random.uniform(0.3, 0.55) * shadow))
