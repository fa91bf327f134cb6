"""How soon cnnviz.widget answers the pointer in JupyterLab, beside the app in the same browser.

python -m benchmarks.notebook
"""

import random
import tempfile
import time

from playwright.sync_api import sync_playwright

from benchmarks.latency import HERE, draw, open_explore, report
from tests.harness import Server, launch_chromium
from tests.notebook.lab import Lab, Widget

MOVES = 400


def main() -> None:
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        with Lab(folder) as lab, browser.new_page(viewport={"width": 1440, "height": 1100}) as page:
            notebook = lab.open(page)
            notebook.run("import cnnviz")
            for which in ("first", "second"):
                began = time.monotonic()
                widget = Widget(notebook.run("cnnviz.widget('digits')"))
                print(f"Running the cell to the {which} widget's answer: {time.monotonic() - began:.1f} s")
            frame = widget.element.element_handle().content_frame()
            frame.evaluate(f"() => {{ {(HERE / 'stopwatch.js').read_text('utf-8')} }}")
            widget.pad.hover()
            timings = draw(page, MOVES, frame)
            report("Widget: pointer move to all layers painted", timings["painted"])
            report("  and to the end of the browser's next frame", timings["displayed"])

        with Server(folder) as server, open_explore(browser, server.url) as page:
            report("Baseline, the app: pointer move to all layers painted", draw(page, MOVES)["painted"])


if __name__ == "__main__":
    main()
