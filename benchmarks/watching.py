"""What the Train page costs a run, what a run costs the pen, and how long the lessons take to retrain.

python -m benchmarks.watching
"""

import tempfile
import time

from playwright.sync_api import Page, sync_playwright

from benchmarks.latency import draw, open_explore, report
from tests.harness import Server, launch_chromium
from tests.server.client import post

ROUNDS = 9


def watched(page: Page, number: int) -> float:
    """Milliseconds from the click to the first point."""
    page.get_by_role("button", name="Train", exact=True).hover()
    began = time.perf_counter()
    page.mouse.down()
    page.mouse.up()
    page.wait_for_selector(f'.stage:has(h1:text-is("Run {number}")) .curves:not([data-points="0"])')
    first_point = 1000 * (time.perf_counter() - began)
    time.sleep(6)  # Playwright's own waiting would cost the run something too
    page.wait_for_selector('[data-status="finished"]', timeout=60_000)
    return first_point


def unwatched(server: Server) -> None:
    run = post(server, "train", {"data": "mnist"}).json()
    time.sleep(6)
    while "test" not in post(server, "run", run).json():
        time.sleep(2)


def main() -> None:
    with tempfile.TemporaryDirectory() as home, Server(home) as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"{server.url}/train")
        time.sleep(5)
        first_points = []
        for turn in range(ROUNDS):
            first_points.append(watched(page, 2 * turn + 1))
            unwatched(server)
        seconds = [run["result"]["seconds"] for run in reversed(post(server, "runs", {}).json())]
        report("Train pressed to the first point", first_points)
        cost = (
            report("A run, watched", seconds[::2], "s") / report("A run, unwatched", seconds[1::2], "s") - 1
        )
        print(f"Watching makes a run {cost:.0%} longer")

        for lesson in ("dropout", "ensembles"):
            page.goto(f"{server.url}/{lesson}")
            page.get_by_role("button", name="Train it again").click()
            began = time.perf_counter()
            page.get_by_role("button", name="Back to the stored run").wait_for(timeout=120_000)
            report(f"Retraining /{lesson}", [time.perf_counter() - began], "s")
        page.close()

        page = open_explore(browser, server.url)
        report("Pointer to painted, no run", draw(page, 200)["painted"])
        post(server, "train", {"data": "mnist", "settings": {"epochs": 100}})
        report("Pointer to painted, during a run", draw(page, 200)["painted"])


if __name__ == "__main__":
    main()
