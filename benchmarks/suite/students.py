"""A class in Explore, over loopback. Each student replays pen strokes in the form that a real page sends."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import requests
from playwright.sync_api import sync_playwright

from benchmarks.crowd import Student, cpu_seconds, draw_together, drawings_in, states
from benchmarks.suite.kit import Figure, Target, Version
from benchmarks.visits import LAPTOP, PHONE, record_visit
from cnnviz.inputs import Drawing
from tests.harness import Server, launch_chromium
from tests.server.client import join

SECONDS, WARM_UP = 3, 1.5
SEGMENTER = "digit-segmenter"

Request = dict[str, Any]


def with_scene(request: Request, **changes: object) -> Request:
    return request | {"scene": request["scene"] | changes}


def as_recorded(request: Request, number: int) -> Request:
    return request


def inspecting(request: Request, number: int) -> Request:
    return request | {"cell": {"layer": "conv2", "index": [number % 24, 3, 4]}}


def pointing(request: Request, number: int) -> Request:
    """The pen is up, so the drawing stays as it is, and each request is for an explanation alone."""
    return inspecting(request, number) | {"moving": False, "views": []}


def editing(request: Request, number: int) -> Request:
    kernel = np.random.default_rng(number).normal(0, 0.3, 25).round(2).tolist()
    edit = {"layer": f"conv{1 + number % 2}", "filter": number % 8, "kernels": {"0": kernel}}
    return with_scene(request, edits=[edit])


def distorting(request: Request, number: int) -> Request:
    """With its tab open, which compares every layer with the undistorted input's."""
    distortion = {"turn": number - 30.5, "right": number % 3, "noise": 0.1 * (number % 2)}
    return with_scene(request, distortion=distortion) | {"extra": "changes"}


def with_own_model(request: Request, number: int) -> Request:
    return with_scene(request, model="mine", stamp=None)


class Use(NamedTuple):
    name: str
    students: int
    screen: tuple[int, int] = LAPTOP
    change: Callable[[Request, int], Request] = as_recorded
    model: str = "digits"
    digits: int = 1  # on the pad, before it is cleared
    target: Target | None = None


USES = [
    Use("on phones", 100, PHONE, target=Target(30, 22, at_least=True)),
    Use("on laptops", 100, target=Target(30, 22, at_least=True)),
    Use("with ten times the ink", 60, digits=10),
    Use("with a cell pinned", 60, change=inspecting),
    Use("pointing at cells", 60, change=pointing),
    Use("with an edited filter each", 60, change=editing, target=Target(25, 17, at_least=True)),
    Use("with a distortion each", 60, change=distorting, target=Target(25, 11, at_least=True)),
    Use("with a model each", 60, change=with_own_model),
    Use("in `objects`", 60, model="objects"),
    Use(f"in `{SEGMENTER}`", 10, model=SEGMENTER),
]


def pen_strokes(version: Version) -> list[Drawing]:
    return drawings_in(version.data and version.data / "pen-digits.jsonl.gz")


def piled(drawings: list[Drawing], count: int) -> list[Drawing]:
    piles = (drawings[first : first + count] for first in range(0, len(drawings), count))
    return [Drawing([stroke for drawing in pile for stroke in drawing.strokes]) for pile in piles]


def give_each_a_model(version: Version, server: Server, visitors: list[dict[str, str]]) -> None:
    """Of one design, with weights of their own, as when a class has trained the same preset."""
    ids = [cookies["Cookie"].partition("cnnviz-workspace=")[2][:32] for cookies in visitors]
    version.python(f"""
        from pathlib import Path
        from cnnviz import zoo
        digits = zoo.load("digits")
        for seed, visitor in enumerate({ids}):
            path = Path({server.env["CNNVIZ_HOME"]!r}, "visitors", visitor, "models", "mine.safetensors")
            digits.untrained(digits.architecture, seed).save(path)
    """)


def bare_passes(version: Version, models: list[str]) -> dict[str, float]:
    """Milliseconds for one input, on one thread."""
    setup = f"""
        import torch
        from cnnviz import zoo
        torch.set_num_threads(1)
        torch.set_grad_enabled(False)
        networks = [zoo.load(name) for name in {models}]
        inputs = [torch.rand(1, *network.input_shape) for network in networks]
    """
    passes = (f"networks[{i}].forward(inputs[{i}])" for i in range(len(models)))
    return {
        name: 1000 * x for name, x in zip(models, version.seconds(setup, *passes, rounds=50), strict=True)
    }


def drawing(version: Version) -> Iterator[Figure]:
    uses = [use for use in USES if not (version.is_earlier and use.model == SEGMENTER)]
    drawings, floors = pen_strokes(version), bare_passes(version, sorted({use.model for use in uses}))
    with version.server(classroom=True) as server:
        with sync_playwright() as playwright:
            browser, pages = launch_chromium(playwright), {(use.screen, use.model) for use in uses}
            recorded = {page: record_visit(browser, server, *page).request for page in pages}
        visitors = [join(server) for _ in range(max(use.students for use in uses))]
        give_each_a_model(version, server, visitors)
        # A server's first passes at each size of batch are slow, and belong to no one use.
        first = [Student(cookies, recorded[LAPTOP, "digits"]) for cookies in visitors]
        draw_together(server, first, drawings, WARM_UP, SECONDS)
        for use in uses:
            request = recorded[use.screen, use.model]
            students = [Student(visitors[i], use.change(request, i)) for i in range(use.students)]
            worked = draw_together(server, students, piled(drawings, use.digits), WARM_UP, SECONDS)
            assert not any(student.errors for student in students), use.name
            frames, name = [len(student.waits) for student in students], f"{use.students} students {use.name}"
            yield Figure(
                f"{name}: the slowest", "socket", min(frames) / SECONDS, "frames/s", target=use.target
            )
            each, floor = 1000 * worked / sum(frames), ("A bare pass", floors[use.model])
            yield Figure(f"{name}: the server's time for a frame", "socket", each, "ms", floor)


def evidence(version: Version) -> Iterator[Figure]:
    """Under a moving pen, the Why? tab asks for each of these beside the frames."""
    pad, count = states(pen_strokes(version)), 50
    with version.server() as server, requests.Session() as browser:

        def ask(method: str) -> None:
            asked: Request = {"model": "digits", "strokes": next(pad), "method": method, "layer": "relu2"}
            answer = browser.post(f"{server.url}/cnnviz/why", json=asked)
            assert '"evidence"' in answer.text, answer.text

        for method, name in {"gradcam": "Grad-CAM", "saliency": "saliency", "occlusion": "occlusion"}.items():
            ask(method)
            before = cpu_seconds(server)
            for _ in range(count):
                ask(method)
            each = 1000 * (cpu_seconds(server) - before) / count
            yield Figure(f"The server's time for {name} of a drawing", "page", each, "ms")


CASES = [drawing, evidence]
