"""One server under strain, over loopback. benchmarks/suite/students.py has an ordinary class.

python -m benchmarks.classroom [--pen-digits FILE] [--only PART…]

The VGG-16 user needs its weights, which are downloaded into CNNVIZ_HOME if they are not there.
"""

import argparse
import itertools
import shutil
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from playwright.sync_api import Browser, sync_playwright

from benchmarks.crowd import Student, cpu_seconds, draw_together, drawings_in
from benchmarks.visits import LAPTOP, PHONE, Visit, load_pages, record_visit
from cnnviz.datasets import photos
from cnnviz.inputs import Drawing
from cnnviz.server.memory import SWEEP_SECONDS
from cnnviz.work import finish
from cnnviz.zoo import published
from tests.harness import CLASSROOM, Server, launch_chromium
from tests.server.client import join, live, look, post

SECONDS, WARM_UP = 15, 3
PARTS = ("crowded", "busy", "pages", "memory")


def vgg_user(server: Server, end: float) -> int:
    """A new photo as soon as the last is answered."""
    answered, names = 0, itertools.cycle(photos.NAMES)
    views = [{"layer": f"conv{block}_1", "count": 14, "side": 54} for block in range(1, 6)]
    with live(server, additional_headers=join(server)) as socket:
        while time.perf_counter() < end:
            answered += "prediction" in look(socket, views, model="vgg16", picture=f"photo:{next(names)}")[0]
    return answered


def lesson(server: Server, visit: Visit, drawings: list[Drawing], count: int) -> None:
    students = [Student(join(server), visit.request) for _ in range(count)]
    worked = draw_together(server, students, drawings, WARM_UP, SECONDS)
    rates, waits = [len(x.waits) / SECONDS for x in students], np.concatenate([x.waits for x in students])
    down, up = (
        8e-6 * sum(counts) / count / SECONDS
        for counts in ((sum(x.sizes) for x in students), (x.sent for x in students))
    )
    print(
        f"{count:3} students: frames a second, lowest {min(rates):.1f} and median "
        f"{statistics.median(rates):.1f}; wait, median {np.median(waits):.1f} ms and p95 "
        f"{np.percentile(waits, 95):.1f} ms; {sum(x.errors for x in students)} errors; each {down:.2f} "
        f"Mbit/s down and {up:.2f} up; server at {worked / SECONDS:.0%} of a core",
        flush=True,
    )


def beside_heavy_work(server: Server, visit: Visit, drawings: list[Drawing]) -> None:
    trainer = join(server)
    post(server, "describe", {"model": "vgg16"}, headers=join(server))
    run = post(server, "train", {"data": "mnist", "settings": {"epochs": 100}}, headers=trainer).json()
    print("Beside a training run and a VGG-16 user:")
    with ThreadPoolExecutor(1) as thread:
        answered = thread.submit(vgg_user, server, time.perf_counter() + WARM_UP + SECONDS)
        lesson(server, visit, drawings, 30)
    status = post(server, "run", run, headers=trainer).json()["status"]
    print(f"{answered.result()} VGG-16 photos. The run was {status} throughout")
    post(server, "order", run | {"order": "stop"}, headers=trainer)


def real_pages(browser: Browser, server: Server, count: int) -> None:
    pages = [browser.new_context(viewport={"width": 390, "height": 844}).new_page() for _ in range(count)]
    before, began = cpu_seconds(server), time.perf_counter()
    for page in pages:
        page.evaluate("link => setTimeout(() => location.assign(link), 2000)", server.local_link)
    for page in pages:
        page.wait_for_selector('[data-testid="prediction"][data-label="3"]', timeout=240_000)
    print(
        f"{count} real pages at once, in one Chromium on the same cores: all drawn after "
        f"{time.perf_counter() - began - 2:.1f} s, of which the server worked "
        f"{cpu_seconds(server) - before:.1f} s"
    )
    for page in pages:
        page.context.close()


def memory(server: Server, visit: Visit) -> None:
    def settled() -> float:
        time.sleep(2 * SWEEP_SECONDS)
        return float(psutil.Process(server.process.pid).memory_info().rss) / 10**6

    load_pages(server, visit, 5)
    before = settled()
    for _ in range(10):
        load_pages(server, visit, 30)
    after = settled()
    print(
        f"Memory: {before:.0f} MB before 300 visits and {after:.0f} MB after them, {after / before - 1:+.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pen-digits", type=Path, help="default: replay the ten sample digits")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    drawings = drawings_in(arguments.pen_digits)

    with tempfile.TemporaryDirectory() as home, Server(home, CLASSROOM) as server:
        with sync_playwright() as playwright:
            browser = launch_chromium(playwright)
            phone, laptop = (record_visit(browser, server, size) for size in (PHONE, LAPTOP))
            if "pages" in arguments.only:
                real_pages(browser, server, 30)
        if "pages" in arguments.only:
            seconds = load_pages(server, phone, 30)
            print(
                f"Their requests alone, replayed: {len(phone.requests)} each, {phone.size / 10**6:.1f} MB, "
                f"all done in {seconds:.1f} s"
            )
        if "memory" in arguments.only:
            memory(server, phone)
        if "crowded" in arguments.only:
            lesson(server, phone, drawings, 180)  # one address may start only 200 that have no page
        if "busy" in arguments.only:
            finish(published.download("vgg16"))
            Path(home, "downloads").mkdir()
            shutil.copy(published.path_of("vgg16"), Path(home, "downloads"))
            beside_heavy_work(server, laptop, drawings)
        assert "Traceback" not in server.output, server.output


if __name__ == "__main__":
    main()
