"""Live video and new photos in Explore, beside the bare forward pass. And another visitor's pen meanwhile.

python -m benchmarks.camera [MODEL…]

The weights are downloaded into CNNVIZ_HOME if they are not there.
"""

import json
import sys
import tempfile
import threading
import time
from itertools import cycle
from pathlib import Path

import torch
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.latency import report
from cnnviz import zoo
from cnnviz.datasets import photos
from cnnviz.storage.workspace import home
from tests.clips import FRAMES_A_SECOND, hand_held, on_paper, write_clip
from tests.harness import Server, launch_chromium
from tests.server.client import live, look, post
from tests.sketches import FOUR, SEVEN

MODELS = ("objects", "mobilenetv3-small", "resnet18", "digits")
SECONDS = 8

# A frame counts once the network's maps have been painted and the browser has drawn the page after that.
# Two answers that fall between the same two drawings count as one.
STOPWATCH = """
window.drawn = [];
let due = false;
const afterDrawing = (then) => {
    const {port1, port2} = new MessageChannel();
    port1.onmessage = then;
    requestAnimationFrame(() => port2.postMessage(null));
};
for (const method of ["drawImage", "putImageData"]) {
    const original = CanvasRenderingContext2D.prototype[method];
    CanvasRenderingContext2D.prototype[method] = function (...parts) {
        if (!due && this.canvas.closest(".network")) {
            due = true;
            requestAnimationFrame(() => { due = false; });
            afterDrawing(() => drawn.push(performance.now()));
        }
        return original.apply(this, parts);
    };
}
for (const type of ["click", "change"])
    addEventListener(type, ({timeStamp}) => { [window.chosen, drawn.length] = [timeStamp, 0]; }, true);
"""


def bare_pass(name: str) -> float:
    network, times = zoo.load(name, "cpu"), []
    for _ in range(20):
        x, began = torch.randn(1, *network.input_shape), time.perf_counter()
        with torch.no_grad():
            network.forward(x)
        times.append(1000 * (time.perf_counter() - began))
    return report(f"{name}: a bare pass, on one thread", times)


def open_explore(browser: Browser, server: Server, name: str) -> Page:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(STOPWATCH)
    page.goto(f"{server.url}/?model={name}")
    page.wait_for_selector('[data-testid="prediction"]:not([data-label=""])', timeout=120_000)
    page.wait_for_timeout(1000)
    return page


def pen_waits(server: Server, seconds: float, cookies: dict[str, str] | None = None) -> list[float]:
    """Someone on another machine draws on `digits` at 60 points a second. From each request to its frame."""
    views = [{"layer": layer.name} for layer in zoo.load("digits", "cpu").layers]
    waits, end = list[float](), time.monotonic() + seconds
    with live(server, additional_headers=cookies) as socket:
        while (began := time.monotonic()) < end:
            strokes = [[*SEVEN[0], 450 - len(waits) % 100, 850]]
            socket.send(json.dumps({"scene": {"model": "digits", "strokes": strokes}, "views": views}))
            socket.recv()
            waits.append(1000 * (time.monotonic() - began))
            time.sleep(max(0, began + 1 / 60 - time.monotonic()))
    return waits


def pen_beside_photos(server: Server, name: str) -> None:
    def upload_nonstop() -> None:
        with live(server) as socket:
            for photo in cycle(photos.NAMES):
                kept = post(server, "picture", (photos.FOLDER / f"{photo}.jpg").read_bytes()).json()
                look(socket, model=name, picture=kept["id"])
                if done.is_set():
                    return

    done, neighbour = threading.Event(), threading.Thread(target=upload_nonstop)
    neighbour.start()
    report(f"{name}: a pen beside nonstop uploads", pen_waits(server, SECONDS / 2))
    done.set()
    neighbour.join()


def new_photos(page: Page, name: str, bare: float) -> None:
    def taken() -> float:
        page.wait_for_timeout(700)  # asking sooner would keep the page busy
        page.wait_for_function("drawn.length")
        return float(page.evaluate("drawn[0] - chosen"))

    samples, uploads = [], []
    for photo in photos.NAMES:
        page.get_by_test_id("upload").set_input_files(photos.FOLDER / f"{photo}.jpg")
        uploads.append(taken())
    for photo in set(photos.NAMES) - {"cat"}:  # the page opened on that one, so the server has its trace
        page.get_by_role("button", name="Samples", exact=True).click()
        page.wait_for_timeout(300)
        page.get_by_role("button", name=f"Sample: {photo}").click()
        samples.append(taken())
    for way, times in (("an upload", uploads), ("a sample", samples)):
        print(
            f"    which is the pass and {report(f'{name}: from {way} to the picture', times) - bare:.0f} ms"
        )


def video(page: Page, server: Server, name: str) -> None:
    page.get_by_test_id("camera").click()
    page.wait_for_function("drawn.length > 10", timeout=60_000)
    page.evaluate("drawn.length = 0")
    page.wait_for_timeout(1000 * SECONDS)
    drawn = page.evaluate("drawn")
    rate = 1000 * (len(drawn) - 1) / (drawn[-1] - drawn[0])
    print(f"{name}: {rate:.1f} frames a second painted, with Grad-CAM, of the clip's {FRAMES_A_SECOND}")
    report(f"{name}: another visitor's pen meanwhile", pen_waits(server, SECONDS / 2))


def main() -> None:
    torch.set_num_threads(1)  # as in the server
    passes = {name: bare_pass(name) for name in sys.argv[1:] or MODELS}
    scenes = {
        "photo": [photos.picture(name).preview() for name in photos.NAMES],
        "handwriting": [on_paper(SEVEN), on_paper(FOUR)],
        "scene": [on_paper(SEVEN, FOUR), on_paper(FOUR, SEVEN, FOUR)],
    }
    with Server(home()) as server, sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        report("A pen, with no camera on", pen_waits(server, SECONDS / 2))
        for name, bare in passes.items():
            preparation = zoo.load(name, "cpu").architecture.input.preparation
            camera = write_clip(Path(folder, "clip.mjpeg"), hand_held(scenes[preparation], FRAMES_A_SECOND))
            browser = launch_chromium(playwright, *camera)
            page = open_explore(browser, server, name)
            if preparation == "photo":
                new_photos(page, name, bare)
            video(page, server, name)
            browser.close()
            pen_beside_photos(server, name)


if __name__ == "__main__":
    main()
