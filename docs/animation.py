"""Records the README's animation from the real app: python -m docs.animation"""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Page, expect, sync_playwright

from tests.harness import Server, launch_chromium

FILE = Path(__file__).with_name("explore.gif")
MOVES_A_FRAME, FRAME_MS = 3, 90
SETTLE_MS = 250  # for the server to answer, before a frame is taken

Point = tuple[float, float]


def arc(x: float, y: float, radius: float, start: float, end: float) -> list[Point]:
    """Points round an oval, in shares of the pad. Angles are in degrees, clockwise from the right."""
    angles = np.radians(np.linspace(start, end, round(abs(end - start) / 9)))
    return [(x + 1.15 * radius * np.cos(angle), y + radius * np.sin(angle)) for angle in angles]


THREE = [*arc(0.5, 0.33, 0.15, -150, 95), *arc(0.5, 0.66, 0.18, -95, 150)]
INTO_AN_EIGHT = [*arc(0.5, 0.66, 0.18, 150, 265), *arc(0.5, 0.33, 0.15, 95, 210)]


class Film:
    def __init__(self, page: Page) -> None:
        self.page, self.frames, self.durations = page, list[Image.Image](), list[int]()

    def take(self, duration: int, pointer: Point | None = None) -> None:
        """A screenshot has no pointer in it, so a ring stands for that."""
        self.page.wait_for_timeout(SETTLE_MS)
        frame = Image.open(io.BytesIO(self.page.screenshot())).convert("RGB")
        if pointer:
            ImageDraw.Draw(frame).circle(pointer, 11, outline="#7235e8", width=3)
        self.frames.append(frame)
        self.durations.append(duration)

    def draw(self, stroke: list[Point], reads: str) -> None:
        pad = self.page.get_by_test_id("pad").bounding_box()
        assert pad
        for i, (x, y) in enumerate(stroke):
            pointer = pad["x"] + x * pad["width"], pad["y"] + y * pad["height"]
            self.page.mouse.move(*pointer)
            if i == 0:
                self.page.mouse.down()
            elif i % MOVES_A_FRAME == 0:
                self.take(FRAME_MS, pointer)
        self.page.mouse.up()
        expect(self.page.get_by_test_id("prediction")).to_have_attribute("data-label", reads)
        self.take(1300)

    def inspect(self, layer: str, channel: int, x: float, y: float) -> None:
        tile = self.page.locator(f'.network [data-layer="{layer}"][data-channel="{channel}"]').bounding_box()
        assert tile
        pointer = tile["x"] + x * tile["width"], tile["y"] + y * tile["height"]
        self.page.mouse.move(*pointer)
        self.take(700, pointer)
        self.page.mouse.click(*pointer)
        self.page.mouse.move(0, 0)
        expect(self.page.get_by_test_id("inspected")).not_to_be_empty()
        self.take(1500)
        for _ in range(3):
            self.page.keyboard.press("ArrowRight")
            self.take(700)

    def save(self) -> None:
        """With one palette and no dithering, a frame holds only the pixels that have changed."""
        samples = Image.fromarray(np.vstack([np.asarray(frame) for frame in self.frames[::4]]))
        palette = samples.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
        first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames)
        first.save(FILE, save_all=True, append_images=rest, duration=self.durations, loop=0, optimize=True)


def main() -> None:
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 760})
        page.goto(server.url)
        expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", "3")
        film = Film(page)
        page.wait_for_timeout(1000)  # for the font and the filters
        film.take(1200)
        film.draw(THREE, "3")
        film.draw(INTO_AN_EIGHT, "8")
        film.inspect("conv1", 4, 0.36, 0.48)
        film.save()
    print(f"{FILE}: {len(film.frames)} frames, {FILE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
