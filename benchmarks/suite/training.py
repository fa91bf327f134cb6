"""Training with default settings, and what the Train page costs a run."""

import json
import statistics
import time
from collections.abc import Iterator

from playwright.sync_api import Page, sync_playwright

from benchmarks.latency import draw, open_explore
from benchmarks.suite.kit import Figure, Target, Version
from tests.harness import Server, launch_chromium
from tests.server.client import post

ROUNDS = 7
# Playwright's own ways of waiting look at the page on every frame, which would slow the run too.
UNTIL = """selector => new Promise(found => {
    const look = () => document.querySelector(selector) && found(observer.disconnect());
    const observer = new MutationObserver(look);
    observer.observe(document.body, { subtree: true, attributeFilter: ["data-points", "data-status"] });
    look();
})"""


def trained(version: Version, data: str) -> dict[str, float]:
    began = time.perf_counter()
    output = version.cnnviz(
        "train", "--data", data, "--out", version.scratch / "trained.safetensors", "--json"
    )
    (version.scratch / "trained.safetensors").unlink()
    return {**json.loads(output.splitlines()[-1]), "whole": time.perf_counter() - began}


def mnist(version: Version) -> Iterator[Figure]:
    runs = [trained(version, "mnist") for _ in range(3)]
    whole, steps = (statistics.median(run[key] for run in runs) for key in ("whole", "seconds"))
    yield Figure("Training on MNIST, start to end", "command", whole, "s", ("Its steps", steps))


def cifar(version: Version) -> Iterator[Figure]:
    if folder := version.cifar():
        run, accurate = trained(version, str(folder)), Target(75, at_least=True)
        yield Figure(
            "Training on CIFAR-10: accuracy", "command", 100 * run["test_accuracy"], "%", None, accurate
        )
        yield Figure("Training on CIFAR-10: its steps", "command", run["seconds"], "s", None, Target(60, 35))
        yield Figure("Training on CIFAR-10, with reading the files", "command", run["whole"], "s")


def watched(page: Page) -> float:
    """Seconds from the click to the first point."""
    page.get_by_role("button", name="Train", exact=True).hover()
    began = time.perf_counter()
    page.mouse.down()
    page.mouse.up()
    page.evaluate(UNTIL, '.stage:has([data-status="running"]) .curves:not([data-points="0"])')
    first_point = time.perf_counter() - began
    page.evaluate(UNTIL, '[data-status="finished"]')
    time.sleep(1)
    return first_point


def unwatched(server: Server, seed: int, seconds: float) -> None:
    run = post(server, "train", {"data": "mnist", "settings": {"seed": seed}}).json()
    time.sleep(seconds)
    while post(server, "run", run).json()["status"] != "finished":
        time.sleep(1)


def watching(version: Version) -> Iterator[Figure]:
    """Each run has its own seed, or it would be given the last one's result."""
    with version.server() as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{server.url}/train")
        unwatched(server, 100, 0)
        first_points = []
        for turn in range(ROUNDS):
            page.get_by_label("Seed", exact=True).fill(str(turn))
            page.keyboard.press("Tab")
            time.sleep(1)
            began = time.perf_counter()
            first_points.append(watched(page))
            unwatched(server, ROUNDS + turn, time.perf_counter() - began - 1)
        runs = post(server, "runs", {}).json()[:-1]  # the newest first
        seconds = [(run if version.is_earlier else run["result"])["seconds"] for run in runs]
        longer = statistics.median(x / y - 1 for y, x in zip(seconds[::2], seconds[1::2], strict=True))
        yield Figure(
            "Train, to the first point", "page", statistics.median(first_points), "s", None, Target(1)
        )
        yield Figure("Watching makes a run longer by", "page", 100 * longer, "%", None, Target(10))

        page.close()
        page = open_explore(browser, server.url)
        alone = statistics.median(draw(page, 100)["painted"])
        post(server, "train", {"data": "mnist", "settings": {"epochs": 100}})
        beside = statistics.median(draw(page, 100)["painted"])
        yield Figure("Pen to painted, during a run", "page", beside, "ms", ("With no run", alone), Target(16))


CASES = [mnist, cifar, watching]
