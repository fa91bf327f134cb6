"""Explore's slower tabs: probes, the evidence for a class, the data map, and what excites a filter.

A floor is the network's bare passes on one core, with channels last. Each round edits a filter in its own
way, so that no result comes from the server's cache.
"""

import itertools
import json
import shutil
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from playwright.sync_api import Page, sync_playwright

from benchmarks.latency import draw, open_explore
from benchmarks.suite.kit import Figure, Target, Version, median_seconds
from cnnviz.datasets import public
from cnnviz.evaluation.scoring import in_fastest_layout
from cnnviz.interpret import ideal_input, occlusion, probes
from cnnviz.interpret.channels import output_of
from cnnviz.interpret.data import batch_size
from cnnviz.network import Network
from cnnviz.server.api.data_map import MAX_POINTS
from cnnviz.zoo import BUNDLED, load
from tests.harness import Server, launch_chromium
from tests.server.client import post
from tests.sketches import SEVEN

INPUTS: dict[str, dict[str, Any]] = {"digits": {"strokes": SEVEN}, "resnet18": {"picture": "photo:cat"}}
MAPS = "document.querySelectorAll('.map-card[data-ready=true]').length"
KEEP_CIFAR = """
    import numpy, torch
    from cnnviz.datasets import data_file, dataset, public
    source, arrays = public.SOURCES["cifar10"], numpy.load({path!r})
    images, labels, splits = (torch.from_numpy(arrays[key]) for key in ("images", "labels", "splits"))
    examples, splits = dataset.Examples(images, labels), dataset.hold_out(labels, splits)
    data_file.write(source.path, public._dataset(source, examples, splits))
"""
_rounds = itertools.count(1)


def resnet18(version: Version) -> Path:
    if not (path := version.scratch / "downloads" / "resnet18.safetensors").exists():
        replace(version, home=version.scratch).python("import cnnviz; cnnviz.load('resnet18')")
    return path


def cifar(version: Version) -> Path | None:
    """The JPEG copy, kept by that version as if it had downloaded CIFAR-10."""
    if (folder := version.cifar()) is None:
        return None
    if not (arrays := version.scratch / "cifar.npz").exists():
        classes, paths = public.SOURCES["cifar10"].summary.classes, sorted(folder.glob("*/*/*.jpg"))
        np.savez(
            arrays,
            images=np.stack([np.asarray(Image.open(x)).transpose(2, 0, 1) for x in paths]),
            labels=[classes.index(x.parent.name) for x in paths],
            splits=[2 * (x.parts[-3] == "test") for x in paths],
        )
    if not (path := version.home / "downloads" / "cifar10.safetensors").exists():
        version.python(KEEP_CIFAR.format(path=str(arrays)))
    return path


@contextmanager
def serving(version: Version, *downloads: Path | None) -> Iterator[Server]:
    with version.server() as server:
        (folder := Path(server.env["CNNVIZ_HOME"], "downloads")).mkdir(exist_ok=True)
        for path in filter(None, downloads):
            shutil.copy(path, folder)
        time.sleep(3)  # for its training process to have started
        yield server


def job(server: Server, route: str, model: str, **request: Any) -> tuple[float, float]:
    """The seconds until it has something to show, and until its result."""
    post(server, "describe", {"model": model})  # which loads it
    body = {"model": model, "edits": [{"layer": "conv1", "filter": 0, **edit(model)}], **request}
    began, times = time.perf_counter(), []
    for line in post(server, route, body, stream=True).iter_lines(chunk_size=None):
        news = json.loads(line)
        assert "error" not in news, news
        if news.keys() & {"early", "result"}:
            times.append(time.perf_counter() - began)
    return times[0], times[-1]


def edit(model: str) -> dict[str, Any]:
    return {"kernels": {0: [next(_rounds) / 1000] * (49 if model == "resnet18" else 25)}}


def usually(server: Server, route: str, model: str, **request: Any) -> float:
    return statistics.median(job(server, route, model, **request)[1] for _ in range(3))


def passes(
    version: Version, model: str, count: int, until: str = "", backward: bool = False, side: int = 0
) -> tuple[str, float]:
    """Timed over a few batches. Backward passes take one picture at a time."""
    torch.set_num_threads(1)
    network = in_fastest_layout(load(model, "cpu") if model in BUNDLED else Network.read(resnet18(version)))
    channels, usual, _ = network.input_shape
    size = 1 if backward else min(batch_size(network), count)
    x = torch.rand(size, channels, side or usual, side or usual, requires_grad=backward)

    def run() -> None:
        output = output_of(network, until or network.architecture.scores, x)
        if backward:
            torch.autograd.grad(output[0, 0].mean(), x)

    return f"{count:,} bare pass{'es' * (count > 1)}", median_seconds(run, 15) * count / size


def in_ms(floor: tuple[str, float]) -> tuple[str, float]:
    return floor[0], 1000 * floor[1]


def fitting_probes(version: Version) -> Iterator[Figure]:
    with serving(version, data := cifar(version)) as server:
        for model in ("digits", "objects")[: 1 + bool(data)]:
            floor = passes(version, model, probes.TRAINING_IMAGES + probes.TEST_IMAGES)
            target = Target(4, earlier=18) if model == "objects" else None
            yield Figure(
                f"Probes for `{model}`", "socket", job(server, "probes", model)[1], "s", floor, target
            )


def evidence(version: Version) -> Iterator[Figure]:
    with serving(version, resnet18(version)) as server:
        for model, layer in (("digits", "relu2"), ("resnet18", "layer4.1.add")):
            why = partial(usually, server, "why", model, **INPUTS[model])
            for name, request, floor in (
                ("Grad-CAM", {"method": "gradcam", "layer": layer}, passes(version, model, 1)),
                ("Saliency", {"method": "saliency"}, passes(version, model, 1, backward=True)),
            ):
                yield Figure(f"{name} for `{model}`", "socket", 1000 * why(**request), "ms", in_ms(floor))
            first, last = job(server, "why", model, method="occlusion", **INPUTS[model])
            yield Figure(
                f"Occlusion for `{model}`", "socket", last, "s", passes(version, model, occlusion.PASSES)
            )
        name, target = "Its first picture", Target(1, earlier=6.5)
        yield Figure(name, "socket", first, "s", target=target)
        with sync_playwright() as playwright:
            page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
            page.goto(f"{server.url}/?model=resnet18")
            page.get_by_test_id("prediction").get_by_text("cat").first.wait_for(timeout=120_000)
            page.wait_for_timeout(1000)
            (seconds,) = waits(page, "Why?", "document.querySelector('[data-method=occlusion] .evidence')")
        yield Figure(name, "page", seconds, "s", target=target)


def waits(page: Page, button: str, *conditions: str) -> Iterator[float]:
    """From a press of the button until each holds."""
    page.get_by_role("button", name=button, exact=True).click()
    began = time.perf_counter()
    for condition in conditions:
        page.wait_for_function(condition, polling=50, timeout=120_000)
        yield time.perf_counter() - began


def pen(page: Page, when: str) -> Figure:
    page.get_by_role("button", name="Clear", exact=True).click()
    painted = statistics.median(draw(page, 100)["painted"])
    return Figure(f"Move to painted, {when}", "page", painted, "ms", target=Target(16))


@contextmanager
def meanwhile(server: Server, route: str, model: str, **request: Any) -> Iterator[None]:
    """Someone else asks for this again and again."""

    def keep_asking() -> None:
        while not over.is_set():
            job(server, route, model, **request)

    over, neighbour = threading.Event(), threading.Thread(target=keep_asking)
    neighbour.start()
    try:
        yield
    finally:
        over.set()
        neighbour.join()


def data_map(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    with serving(version, data := cifar(version)) as server, sync_playwright() as playwright:
        page = open_explore(launch_chromium(playwright), server.url)
        answer = "document.querySelector('.probe[data-answer=\"3\"]')"
        first, four, fitted = waits(page, "Data map", MAPS, f"{MAPS} === 4", answer)
        yield Figure("The first data map, on a new server", "page", first, "s", target=Target(3))
        yield Figure("All four maps", "page", four, "s")
        yield Figure("The maps and the probes", "page", fitted, "s")
        yield pen(page, "with the data map open")
        with meanwhile(server, "layer-map", "digits", layer="pool2"):
            yield pen(page, "while maps are made")
        with meanwhile(server, "probes", "digits"):
            yield pen(page, "while probes are fitted")
        for model, layer in (("digits", "pool2"), ("objects", "pool3"))[: 1 + bool(data)]:
            seconds, floor = (
                usually(server, "layer-map", model, layer=layer),
                passes(version, model, MAX_POINTS, layer),
            )
            yield Figure(f"A map of `{layer}` in `{model}`", "socket", seconds, "s", floor)


def what_excites_it(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    with serving(version, resnet18(version), data := cifar(version)) as server:
        for model, layer, side in (
            ("digits", "conv2", 28),
            ("resnet18", "layer1.1.add", 64),
            ("resnet18", "layer4.1.add", 96),
        ):
            seconds = usually(server, "ideal", model, channels=[{"layer": layer, "index": 1}])
            floor = passes(version, model, ideal_input.STEPS, layer, backward=True, side=side)
            yield Figure(
                f"An optimised input for `{layer}` in `{model}`", "socket", seconds, "s", floor, Target(2)
            )
        for model, layer in (("digits", "conv2"), ("objects", "conv4"))[: 1 + bool(data)]:
            seconds = usually(server, "patches", model, channels=[{"layer": layer, "index": 1}])
            floor = passes(version, model, 10_000, layer)
            yield Figure(f"The top patches for `{layer}` in `{model}`", "socket", seconds, "s", floor)
        with sync_playwright() as playwright:
            page = open_explore(launch_chromium(playwright), server.url)
            with meanwhile(server, "ideal", "resnet18", channels=[{"layer": "scores", "index": 1}]):
                yield pen(page, "while inputs for `resnet18` are optimised")


CASES = [fitting_probes, evidence, data_map, what_excites_it]
