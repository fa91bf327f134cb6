"""One visitor in Explore: the first load, and the pen in the app and in a notebook's widget."""

import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from playwright.sync_api import Page, sync_playwright

from benchmarks.crowd import cpu_seconds
from benchmarks.latency import HERE, draw, open_explore
from benchmarks.suite.kit import Figure, Target, Version
from tests.harness import Server, launch_chromium
from tests.notebook.lab import Lab, Widget

MOVES, LOADS = 100, 3
ANSWERED = '[data-testid="prediction"][data-label="3"]'


class Load(NamedTuple):
    megabytes: float
    seconds: float
    server_seconds: float


def load(page: Page, server: Server) -> Load:
    """All that Chromium receives counts: headers, bodies and the sockets' messages."""
    sizes: list[int] = []

    def count_message(event: dict[str, Any]) -> None:
        sizes.append(len(event["response"]["payloadData"]) * 3 // 4)  # it is given in Base64

    session = page.context.new_cdp_session(page)
    session.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    session.on("Network.webSocketFrameReceived", count_message)
    session.send("Network.enable")
    before, began = cpu_seconds(server), time.perf_counter()
    page.goto(server.url)
    page.wait_for_selector(ANSWERED)
    seconds = time.perf_counter() - began
    page.wait_for_timeout(300)  # for whatever is still on its way
    page.close()
    return Load(sum(sizes) / 10**6, seconds, cpu_seconds(server) - before)


def first_load(version: Version) -> Iterator[Figure]:
    visits: dict[str, list[Load]] = {"A first load of Explore": [], "A second": []}
    with version.server() as server, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        for _ in range(LOADS):
            with browser.new_context(viewport={"width": 1440, "height": 900}) as visitor:
                for loads in visits.values():
                    loads.append(load(visitor.new_page(), server))
    for (name, loads), target in zip(visits.items(), (Target(1.2), None), strict=True):
        usual = Load(*map(statistics.median, zip(*loads, strict=True)))
        yield Figure(f"{name}: received", "page", usual.megabytes, "MB", target=target)
        yield Figure(f"{name}: to the answer", "page", usual.seconds, "s")
        yield Figure(f"{name}: the server's time", "page", 1000 * usual.server_seconds, "ms")


def pen(version: Version) -> Iterator[Figure]:
    random.seed(0)
    name = "Pointer move to all layers painted"
    with sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        with version.server() as server, open_explore(browser, server.url) as page:
            painted = draw(page, 10 * MOVES)["painted"]
        in_app = statistics.median(painted[:MOVES])
        yield Figure(name, "page", in_app, "ms", target=Target(16))
        longer = statistics.median(painted[-MOVES:])
        yield Figure(f"{name}, on a stroke ten times as long", "page", longer, "ms", target=Target(16))
        if version.is_earlier:
            return

        with (
            tempfile.TemporaryDirectory() as folder,
            Lab(folder, env=version.env) as lab,
            browser.new_page(viewport={"width": 1440, "height": 1100}) as page,
        ):
            notebook = lab.open(page)
            notebook.run("import cnnviz")
            for which in ("first", "second"):
                began = time.perf_counter()
                widget = Widget(notebook.run("cnnviz.widget('digits')"))
                yield Figure(
                    f"A cell to the {which} widget's answer", "notebook", time.perf_counter() - began, "s"
                )
            frame = widget.element.element_handle().content_frame()
            frame.evaluate(f"() => {{ {(HERE / 'stopwatch.js').read_text('utf-8')} }}")
            widget.pad.hover()
            in_widget = statistics.median(draw(page, MOVES, frame)["painted"])
        yield Figure(name, "notebook", in_widget, "ms", ("The app", in_app), Target(50))


CASES = [first_load, pen]
