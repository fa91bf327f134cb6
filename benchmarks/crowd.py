"""Many students at once: each replays real pen strokes over a socket, as the page would send them."""

import asyncio
import itertools
import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
from websockets.asyncio.client import connect

from cnnviz.datasets import pen_digits
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import Drawing
from tests.harness import Server
from tests.server.client import unpack

PEN_RATE = 60  # points a second, as a phone reports them
CHECKED = 20  # one frame in this many is opened, so that the clients leave the server its share of the CPU


@dataclass
class Student:
    cookies: dict[str, str]
    request: dict[str, Any]  # one that a real page sent
    waits: list[float] = field(default_factory=list)  # from each request to its frame, in ms
    sizes: list[int] = field(default_factory=list)
    sent: int = 0
    errors: int = 0


def drawings_in(path: Path | None) -> list[Drawing]:
    """Real digits, or with no file the ten samples."""
    return [drawing for drawing, _ in pen_digits.load(path, "test")] if path else [*DIGITS.values()]


def cpu_seconds(server: Server) -> float:
    return float(sum(psutil.Process(server.process.pid).cpu_times()[:2]))


def states(drawings: Sequence[Drawing]) -> Iterator[list[list[int]]]:
    """The pad after each new point, for ever."""
    for drawing in itertools.cycle(drawings):
        strokes = [[min(max(at, 0), 1000) for at in stroke] for stroke in drawing.in_pad_units()]
        for number, stroke in enumerate(strokes):
            for end in range(2, len(stroke) + 1, 2):
                yield [*strokes[:number], stroke[:end]]


async def draw(student: Student, url: str, drawings: Sequence[Drawing], start: float, end: float) -> None:
    """One request in flight, with the newest state. Only what falls between `start` and `end` counts."""
    pad, points, began = states(drawings), 0, time.perf_counter()
    before, after = json.dumps(
        student.request | {"scene": student.request["scene"] | {"strokes": "?"}}
    ).split('"?"')
    async with connect(
        url, additional_headers=student.cookies, proxy=None, compression=None, open_timeout=60
    ) as socket:
        while (now := time.perf_counter()) < end:
            if (due := int((now - began) * PEN_RATE)) <= points:
                await asyncio.sleep(began + (points + 1) / PEN_RATE - now)
                continue
            strokes, points = next(itertools.islice(pad, due - points - 1, None)), due
            strokes = strokes if student.request["moving"] else student.request["scene"]["strokes"]
            await socket.send(message := before + str(strokes).replace(" ", "") + after)
            frame = await socket.recv(decode=False)
            if now >= start:
                student.waits.append(1000 * (time.perf_counter() - now))
                student.sizes.append(len(frame))
                student.sent += len(message)
            if len(frame) < 400 or len(student.waits) % CHECKED == 0:  # an error is a short frame
                student.errors += "views" not in unpack(frame)[0]


def draw_together(
    server: Server, students: list[Student], drawings: list[Drawing], warm_up: float, seconds: float
) -> float:
    """Each begins at another drawing. Returns the server's CPU time in the seconds that count."""
    start, url = time.perf_counter() + warm_up, f"ws://localhost:{server.port}/cnnviz/live"

    async def worked() -> float:
        await asyncio.sleep(start - time.perf_counter())
        before = cpu_seconds(server)
        await asyncio.sleep(seconds)
        return cpu_seconds(server) - before

    async def everyone() -> float:
        timing = asyncio.create_task(worked())
        own = (drawings[i % len(drawings) :] + drawings for i in itertools.count())
        await asyncio.gather(*(draw(x, url, next(own), start, start + seconds) for x in students))
        return await timing

    return asyncio.run(everyone())
