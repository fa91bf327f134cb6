"""The lessons, through their socket and in the page."""

import asyncio
import random
import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from playwright.sync_api import sync_playwright

from benchmarks.crowd import drawings_in
from benchmarks.latency import HERE, write
from benchmarks.learners import Doing, adjusting, drawing, paces, stepping
from benchmarks.suite.kit import Figure, Target, Version
from cnnviz.datasets.sample_drawings import OVERLAPPING
from cnnviz.inputs import Drawing
from cnnviz.lessons import COURSE
from tests.harness import launch_chromium
from tests.server.client import join

STUDENTS, SECONDS = 60, 2
FEW, FEW_SECONDS = 4, 0.25  # in each of the lessons
NEWER = ("segmentation", "adversarial")  # than the earlier commit
MASKS = {"/segmentation": ".pad .mask", "/?model=digit-segmenter": ".segmentation li"}


def largest_matrices(rng: random.Random) -> dict[str, str]:
    def typed(side: int) -> str:
        return ";".join(",".join(str(rng.randint(-999, 999) / 100) for _ in range(side)) for _ in range(side))

    return {"image": typed(10), "filter": typed(5)}


class Load(NamedTuple):
    name: str
    lesson: str
    doing: Doing
    options: dict[str, Any]  # of `paces`
    network: str = ""  # whose bare pass is the floor
    target: Target | None = None


LOADS = [
    Load("/convolution, a step", "convolution", stepping, {}, target=Target(5.8 / 3, earlier=5.8)),
    Load(
        "/convolution, a step of the largest matrices",
        "convolution",
        stepping,
        {"settings": largest_matrices},
    ),
    Load("/backpropagation, a step", "backpropagation", stepping, {}),
    Load("/yolo, a step", "yolo", stepping, {"written": 3}),
    Load("/yolo, the pen", "yolo", drawing, {"written": 3}, "digit-detector", Target(3.5 / 3, earlier=3.5)),
    Load("/yolo, the pen after 30 digits", "yolo", drawing, {"written": 30}, "digit-detector"),
    Load("/segmentation, the pen", "segmentation", drawing, {"written": 3}, "digit-segmenter"),
    Load("/super-resolution, a changed setting", "super-resolution", adjusting, {}),
    Load("/adversarial, the pen", "adversarial", drawing, {}),
    Load("/sliding-windows, the pen", "sliding-windows", drawing, {"written": 3}),
]


def real_digits(version: Version) -> list[Drawing]:
    return drawings_in(version.data and version.data / "pen-digits.jsonl.gz")


def bare_pass(version: Version, name: str) -> tuple[str, float]:
    setup = f"""
        import cnnviz, torch
        from cnnviz.evaluation.scoring import in_fastest_layout
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        network = in_fastest_layout(cnnviz.load("{name}", "cpu"))
        x = torch.rand(1, *network.input_shape)
    """
    return "a bare pass", 1000 * version.seconds(setup, "network.forward(x)", rounds=50)[0]


def full_class(version: Version) -> Iterator[Figure]:
    """Sixty students do the same kind of thing at once, and none pauses."""
    loads = [load for load in LOADS if not (version.is_earlier and load.lesson in NEWER)]
    networks = set() if version.is_earlier else {load.network for load in loads if load.network}
    floors = {name: bare_pass(version, name) for name in networks}
    with version.server(classroom=True) as server:
        timed = partial(paces, server, [join(server) for _ in range(STUDENTS)], real_digits(version), SECONDS)
        for name, lesson, doing, options, network, target in loads:
            pace = asyncio.run(timed(lesson, [doing], **options))[doing]
            yield Figure(
                f"{name}: server time", "socket", pace.milliseconds, "ms", floors.get(network), target
            )
            yield Figure(f"{name}: each of {STUDENTS} students", "socket", pace.each_second, "frames/s")


def every_lesson(version: Version) -> Iterator[Figure]:
    if version.is_earlier:  # it has other lessons
        return
    doings = {stepping: "a step", adjusting: "a changed setting", drawing: "a move of the pen"}
    with version.server(classroom=True) as server:
        timed = partial(paces, server, [join(server) for _ in range(FEW)], real_digits(version), FEW_SECONDS)
        found = {lesson: asyncio.run(timed(lesson, list(doings))) for lesson in COURSE}
    for doing, what in doings.items():
        times = {lesson: each[doing].milliseconds for lesson, each in found.items() if doing in each}
        for name, pick in (("median", statistics.median), ("slowest", max)):
            yield Figure(
                f"Server time for {what}, in the {name} lesson", "socket", pick(times.values()), "ms"
            )


def masks(version: Version) -> Iterator[Figure]:
    """A crowd of digits, by a pen that never waits for an answer."""
    if version.is_earlier:
        return
    random.seed(0)
    with version.server() as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for path, mask in MASKS.items():
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                page.add_init_script(path=HERE / "stopwatch.js")
                page.goto(server.url + path)
                page.wait_for_selector(mask, timeout=120_000)
                page.get_by_role("button", name="Clear", exact=True).click()
                write(page, OVERLAPPING["A crowd"], 1 / 60)
                painted = statistics.median(page.evaluate("timings.painted"))
            yield Figure(f"{path}: pointer move to mask", "page", painted, "ms", target=Target(33))


CASES = [full_class, every_lesson, masks]
