"""Teaching with the camera: from the release of the button to an answer in the new classes.

Then a whole class does it at the same moment.

python -m benchmarks.teaching [START…]

The weights are downloaded into CNNVIZ_HOME if they are not there. What is recorded is deleted afterwards.
"""

import base64
import io
import json
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.camera import SECONDS, bare_pass, open_explore, pen_waits
from benchmarks.latency import report
from cnnviz.datasets import photos
from cnnviz.datasets.recordings import RECORDED_A_SECOND
from cnnviz.server.api.teach import MAX_FRAMES_A_REQUEST
from cnnviz.storage.workspace import home
from cnnviz.zoo import published
from tests.clips import FRAMES_A_SECOND, hand_held, write_clip
from tests.harness import CLASSROOM, Server, launch_chromium
from tests.server.client import join, post

STARTS = ("mobilenetv3-small", "resnet18")
HOLD_SECONDS, ROUNDS = 3, 3
TARGET_MS = 3000
STUDENTS = 60

# The answer counts once the socket has been asked for a new saving of a taught model, and maps are drawn.
STOPWATCH = """
const send = WebSocket.prototype.send;
let [stamp, released] = ["", 0];
WebSocket.prototype.send = function (text) {
    const asked = typeof text === "string" && text.match(/"model":"My classes[^"]*","stamp":"([^"]*)"/)?.[1];
    if (asked && asked !== stamp) {
        stamp = asked;
        this.addEventListener("message", () => { window.answered = performance.now(); }, {once: true});
    }
    return send.call(this, text);
};
addEventListener("pointerup", (up) => { [released, window.answered] = [up.timeStamp, Infinity]; }, true);
window.waited = () => drawn.find(time => time > answered) - released;
0
"""


def frame_rate(page: Page) -> float:
    page.evaluate("drawn.length = 0")
    page.wait_for_timeout(1000 * SECONDS)
    drawn = page.evaluate("drawn")
    return float(1000 * (len(drawn) - 1) / (drawn[-1] - drawn[0]))


def settled(page: Page) -> None:
    expect(page.get_by_test_id("teach")).to_have_attribute("aria-busy", "false", timeout=120_000)


def hold(page: Page, place: int) -> None:
    settled(page)
    page.get_by_test_id("record").nth(place).hover()
    page.mouse.down()


def release_to_answer(page: Page, place: int) -> float:
    hold(page, place)
    page.wait_for_timeout(1000 * HOLD_SECONDS)
    page.mouse.up()
    page.wait_for_function("waited() > 0", polling=250, timeout=120_000)
    return float(page.evaluate("waited()"))


def teach(page: Page, server: Server, start: str) -> None:
    page.evaluate(STOPWATCH)
    page.get_by_role("button", name="Teach it").click()
    settled(page)
    if page.get_by_label("Your classes").count():
        page.get_by_label("Your classes").select_option("")
        settled(page)
    page.get_by_label("Starting network").select_option(start)
    page.get_by_label("Add a class").click()
    page.get_by_role("button", name="Start the camera").click()
    page.wait_for_function("drawn.length > 10", timeout=60_000)
    before = frame_rate(page)

    hold(page, 0)
    report(f"{start}: another visitor's pen during a recording", pen_waits(server, HOLD_SECONDS))
    page.mouse.up()
    waits = [release_to_answer(page, turn % 3) for turn in range(1, 3 * ROUNDS)]
    frames = sum(int(card.get_attribute("data-frames") or 0) for card in page.get_by_test_id("class").all())
    report(f"{start}: from the release to the answer", waits)
    print(f"    the first took {waits[0]:.0f} ms and the longest {max(waits):.0f}, of {TARGET_MS} allowed")
    print(f"    {frames} frames in {3 * ROUNDS} recordings of {HOLD_SECONDS} s")
    print(f"{start}: {frame_rate(page):.1f} frames a second with Grad-CAM, and {before:.1f} before teaching")

    page.get_by_role("button", name="Delete all").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_test_id("class")).to_have_count(2)
    settled(page)


class Student:
    """A phone's requests, without its live video."""

    def __init__(self, server: Server, start: str) -> None:
        self.server, self.cookies, self.start = server, join(server), start
        self.data = self.ask("start-teaching", classes=["0", "1"], start=start)["key"]

    def ask(self, route: str, **body: object) -> Any:
        answer = json.loads(post(self.server, route, body, headers=self.cookies).text.splitlines()[-1])
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer

    def record(self, label: int, frames: list[dict[str, str]]) -> float:
        """Returns the milliseconds from the release to the new model."""
        released, own = time.monotonic() + HOLD_SECONDS, {"data": self.data, "recording": label + 1}
        for first in range(0, len(frames), MAX_FRAMES_A_REQUEST):
            some = frames[first : first + MAX_FRAMES_A_REQUEST]
            time.sleep(
                max(0, released - (len(frames) - first - len(some)) / RECORDED_A_SECOND - time.monotonic())
            )
            self.ask("record", **own, start=self.start, first=first, frames=some)
        self.ask("keep-recording", **own, name=str(label), split="train")
        self.ask("teach", data=self.data, start=self.start)
        return 1000 * (time.monotonic() - released)


def as_shot(frame: Image.Image) -> dict[str, str]:
    frame.resize((320, 320)).save(file := io.BytesIO(), "JPEG", quality=90)
    return {"jpeg": base64.b64encode(file.getvalue()).decode()}


def whole_class(start: str, scenes: list[Image.Image], folder: Path) -> None:
    if start in published.PUBLISHED:
        (folder / "downloads").mkdir()
        shutil.copy(published.path_of(start), folder / "downloads")
    first, second = ([*map(as_shot, hand_held([x], HOLD_SECONDS * RECORDED_A_SECOND))] for x in scenes[:2])
    with Server(folder, CLASSROOM) as server, ThreadPoolExecutor(STUDENTS) as phones:
        students, lecturer = [Student(server, start) for _ in range(STUDENTS)], join(server)
        list(phones.map(lambda student: student.record(0, first), students))
        report("A class's pen, with nobody recording", pen_waits(server, HOLD_SECONDS, lecturer))
        waits = phones.map(lambda student: student.record(1, second), students)
        report(f"A pen while {STUDENTS} record and teach", pen_waits(server, 4 * HOLD_SECONDS, lecturer))
        report(f"{STUDENTS} at once: from the release to the model", list(waits))


def main() -> None:
    torch.set_num_threads(1)  # as in the server
    starts = sys.argv[1:] or STARTS
    for start in starts:
        bare_pass(start)
    scenes = [photos.picture(name).preview() for name in ("cat", "coffee", "horse")]
    with Server(home()) as server, sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        report("A pen, with no camera on", pen_waits(server, HOLD_SECONDS))
        # A long clip, since a frame that had been recorded before would find its features kept.
        clip = hand_held(scenes, 8 * FRAMES_A_SECOND)
        camera = write_clip(Path(folder, "clip.mjpeg"), clip)
        for start in starts:
            browser = launch_chromium(playwright, *camera)
            teach(open_explore(browser, server, start), server, start)
            browser.close()
    with tempfile.TemporaryDirectory() as folder:
        whole_class(starts[0], scenes, Path(folder))


if __name__ == "__main__":
    main()
