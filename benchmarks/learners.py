"""Students in a lesson. Each has settings and a drawing of their own, and asks as the page does."""

import asyncio
import itertools
import json
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

import numpy as np
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.crowd import cpu_seconds, states
from cnnviz.inputs import Drawing
from cnnviz.lessons.kit.blocks import walk
from tests.harness import Server
from tests.lessons.shown import random_change
from tests.server.client import unpack

NAMED = 60  # pictures that a request says it has, as in web/lessons/picture.js
SHORT = 400  # bytes. An error takes fewer, and a page more


def any_stop(slider: Mapping[str, Any], rng: random.Random) -> float:
    step = slider.get("step", 1)
    return float(round(slider["min"] + step * rng.randint(0, int((slider["max"] - slider["min"]) / step)), 4))


def typed(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


class Learner:
    def __init__(self, socket: ClientConnection, lesson: str, seed: int, digits: Sequence[Drawing]) -> None:
        self.socket, self.rng, self.digits = socket, random.Random(seed), digits
        self.request: dict[str, Any] = {"lesson": lesson, "settings": {}, "have": []}
        self.pad: Any = None

    async def ask(self, changes: Mapping[str, Any]) -> bytes:
        await self.socket.send(json.dumps(self.request | dict(changes), separators=(",", ":")))
        return await self.socket.recv(decode=False)

    async def look(self, **changes: Any) -> None:
        """Go on from this page, or from the last if the lesson refuses it."""
        page = unpack(await self.ask(changes))[0]
        if "error" not in page:
            self.steps, self.blocks = page["player"]["steps"], list(walk(page["sections"]))
            ids = [block["id"] for block in self.blocks if block["type"] == "picture"]
            self.request |= changes | {"have": ids[-NAMED:]}
            self.pad = next((block for block in self.blocks if block["type"] == "pad"), None)

    async def settle_in(self, settings: Mapping[str, str], written: int) -> None:
        """Use two controls, and write this many digits if there is a pad."""
        await self.look()
        for _ in range(2):
            await self.look(settings=self.adjusted())
        strokes = {"strokes": self.writing(written).in_pad_units()} if self.pad else {}
        await self.look(settings=self.request["settings"] | dict(settings), **strokes)

    def writing(self, count: int) -> Drawing:
        """Digits anywhere on a wide pad, or over each other on a square one."""
        aspect = (self.pad or {}).get("aspect", 1)
        size, strokes = 1 if aspect == 1 else 0.6 / aspect, []
        for digit in self.rng.choices(self.digits, k=count):
            corner = [self.rng.uniform(0, room - size) for room in (1, 1 / aspect)]
            shaky = np.random.default_rng(self.rng.getrandbits(32))
            strokes += [
                (x + shaky.normal(0, 0.003, x.shape)).clip(0, 1) * size + corner for x in digit.strokes
            ]
        return Drawing(strokes)

    def adjusted(self) -> dict[str, str]:
        settings = self.request["settings"] | dict(random_change(self.blocks, self.rng, any_stop))
        return {key: typed(value) for key, value in settings.items() if value is not None}


Requests = Iterator[dict[str, Any]]  # how each differs from the page that the student has settled on
Doing = Callable[[Learner], Requests]


def stepping(learner: Learner) -> Requests:
    for step in itertools.count(learner.rng.randrange(1000)):
        yield {"settings": learner.request["settings"] | {"step": str(step % (learner.steps or 1))}}


def adjusting(learner: Learner) -> Requests:
    while True:
        yield {"settings": learner.adjusted()}


def drawing(learner: Learner) -> Requests:
    """One digit after another. On a wide pad, each goes beside what is written already."""
    written = learner.request["strokes"] if "aspect" in (learner.pad or {}) else []
    while True:
        digit = learner.writing(1)
        for strokes in itertools.islice(states([digit]), len(digit.points)):
            yield {"strokes": written + strokes, "moving": True}


class Pace(NamedTuple):
    milliseconds: float  # of the server's CPU time, for a request
    each_second: float  # answers that the slowest student got


async def _together(server: Server, learners: Sequence[Learner], doing: Doing, seconds: float) -> Pace:
    began, worked = time.perf_counter(), cpu_seconds(server)

    async def answers(learner: Learner) -> int:
        requests, count = doing(learner), 0
        while time.perf_counter() < began + seconds:
            frame = await learner.ask(next(requests))
            assert doing is adjusting or len(frame) > SHORT, unpack(frame)[0]  # a setting may be refused
            count += 1
        return count

    counts = await asyncio.gather(*map(answers, learners))
    worked, took = cpu_seconds(server) - worked, time.perf_counter() - began
    return Pace(1000 * worked / sum(counts), min(counts) / took)


async def paces(
    server: Server,
    cookies: Sequence[dict[str, str]],
    digits: Sequence[Drawing],
    seconds: float,
    lesson: str,
    doings: Sequence[Doing],
    settings: Callable[[random.Random], Mapping[str, str]] = lambda rng: {},
    written: int = 1,
) -> dict[Doing, Pace]:
    """Everyone does each thing that the lesson allows for this long, with one request in flight."""
    url = f"ws://localhost:{server.port}/cnnviz/lesson"
    async with AsyncExitStack() as sockets:
        learners = []
        for seed, own in enumerate(cookies):
            opening = connect(url, additional_headers=own, proxy=None, compression=None, max_size=None)
            learners.append(Learner(await sockets.enter_async_context(opening), lesson, seed, digits))
        await asyncio.gather(*(x.settle_in(settings(x.rng), written) for x in learners))
        cannot: dict[Doing, bool] = {
            stepping: not any(x.steps for x in learners),
            drawing: not learners[0].pad,
        }
        return {
            doing: await _together(server, learners, doing, seconds)
            for doing in doings
            if not cannot.get(doing)
        }
