"""How soon the Evaluate page opens and answers a click, beside a bare loop and another page in Python.

python -m benchmarks.evaluate_page
"""

import statistics
import tempfile
import time
from collections.abc import Callable

import torch
from playwright.sync_api import Locator, Page, sync_playwright

import cnnviz
from cnnviz.datasets import mnist
from tests.browser.native import card, settled
from tests.harness import Server, launch_chromium

REPEATS = 9
# From the next release of the mouse to the frame after `isDone` first holds, in milliseconds.
TIMER = """() => { window.timed = new Promise((done) => addEventListener("pointerup", ({timeStamp}) => {
    const isDone = () => %s;
    const look = () => requestAnimationFrame(isDone() ? () => done(performance.now() - timeStamp) : look);
    look();
}, {once: true, capture: true})); }"""
DRAWN = """location.pathname === "/%s" && document.querySelector("h1")?.textContent.startsWith("%s")
    && document.querySelectorAll('[data-stale="false"] .js-plotly-plot:has(.trace)').length === 2"""
EVALUATE = DRAWN % ("evaluate", "Evaluate") + " && document.querySelector('.st-key-gallery-pictures img')"
FAMOUS = DRAWN % ("architectures", "Famous") + " && !document.querySelector('.st-key-matrix')"


def timed_click(page: Page, target: Locator, is_done: str) -> float:
    page.evaluate(TIMER % is_done)
    target.click(force=True)
    milliseconds = float(page.evaluate("window.timed"))
    settled(page, charts=2)
    page.wait_for_timeout(400)  # or Plotly would take the next click for a double one
    return milliseconds


def bare_loop() -> float:
    network, (images, _) = cnnviz.load("digits", "cpu"), mnist.load("test")
    began = time.perf_counter()
    with torch.no_grad():
        for batch in images.split(128):
            network.forward(batch[:, None] / 255)
    return 1000 * (time.perf_counter() - began)


def report(name: str, measure: Callable[[int], float], repeats: int = REPEATS) -> None:
    print(f"| {name} | {statistics.median(measure(turn) for turn in range(repeats)):,.0f} |", flush=True)


def measure(page: Page) -> None:
    def open_page(title: str, is_done: str) -> float:
        return timed_click(page, page.get_by_role("link", name=title, exact=True), is_done)

    def click_cell(turn: int) -> float:
        """On the diagonal, each of which fills a page with pictures that have not been shown before."""
        shown = f"""document.querySelector('.st-key-gallery-pictures a[href*="true={turn}&"]')"""
        return timed_click(page, card(page, "Confusion matrix").locator(".bars .point").nth(11 * turn), shown)

    def click_layer(turn: int) -> float:
        row = """document.querySelector('[class*="st-key-clicked-"]')?.textContent"""
        page.evaluate(f"window.before = {row}")
        point = page.locator(".js-plotly-plot").first.locator(".trace").last.locator(".point").nth(turn + 1)
        return timed_click(page, point, f"{row} && {row} !== window.before")

    def there_and_back(title: str) -> float:
        times = {
            "Famous networks": open_page("Famous networks", FAMOUS),
            "Evaluate": open_page("Evaluate", EVALUATE),
        }
        return times[title]

    report("Baseline: a bare loop over MNIST's 10,000 test digits", lambda _: bare_loop(), 3)
    report(
        "Open Evaluate for the first time, which scores them", lambda _: open_page("Evaluate", EVALUATE), 1
    )
    report("Open Evaluate again", lambda _: there_and_back("Evaluate"), 5)
    report("Baseline: open Famous networks again", lambda _: there_and_back("Famous networks"), 5)
    report("Click a cell, to its 18 pictures", click_cell)
    open_page("Famous networks", FAMOUS)
    report("Baseline: click a layer on Famous networks, to its one row", click_layer, 5)


def main() -> None:
    torch.set_num_threads(1)
    print("| Measure | Median, ms |\n|---|--:|")
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{server.url}/architectures")
        settled(page, charts=2)
        measure(page)


if __name__ == "__main__":
    main()
