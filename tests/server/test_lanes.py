"""The order in which jobs start and take turns. Time here is what the jobs say that they have spent."""

import asyncio
import json
import threading
import weakref
from types import SimpleNamespace

import pytest

from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.server import jobs, lanes
from cnnviz.server.shared_work import once
from cnnviz.storage.workspace import LECTURER, Workspace
from cnnviz.work import Ahead, Early
from tests.harness import awaited

CLASS = [Workspace(f"{number:032x}") for number in range(60)]
ANN, BOB, CAT, DAN = CLASS[:4]
MEDIUM, LONG = 5, 600


class Room:
    def __init__(self):
        self.now, self.steps, self.started, self.most_started = 0.0, [], set(), 0
        self.readers = []

    def work(self, name, steps=3, seconds=0.11):
        """By default, each step is a turn."""
        self.started.add(name)
        self.most_started = max(self.most_started, len(self.started))
        try:
            for step in range(steps):
                self.now += seconds
                self.steps.append(name)
                yield step / steps
        finally:
            self.started.discard(name)
        return name

    def follow(self, work, who, seconds):
        """A task that reads the job's news as a browser would. They gather in its `news`."""
        news = []

        async def read():
            lines = jobs.stream(work, who, seconds).lines
            try:
                async for line in lines:
                    news.append(json.loads(line))
            finally:
                await lines.aclose()
            return news[-1]

        self.readers.append(reader := asyncio.create_task(read()))
        reader.news = news
        return reader

    def endless(self, who, seconds=LONG, name=None):
        return self.follow(self.work(name or who, 10**9), who, seconds)

    def run(self, scenario):
        async def to_the_end():
            try:
                async with asyncio.timeout(120):
                    await scenario()
            finally:
                for reader in self.readers:
                    reader.cancel()
                await asyncio.gather(*self.readers, return_exceptions=True)
            await until(lambda: not self.started)  # whatever is left of a job goes with its browser

        awaited(to_the_end())


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.001)


def place_of(reader):
    return reader.news[-1].get("place") if reader.news else None


@pytest.fixture
def room(monkeypatch):
    room = Room()
    monkeypatch.setattr(jobs, "LANES", lanes.Lanes())
    monkeypatch.setattr(jobs, "NEWS_SECONDS", 0.02)
    monkeypatch.setattr(lanes, "LATE_SECONDS", 1000)
    monkeypatch.setattr(lanes, "time", SimpleNamespace(monotonic=lambda: room.now))
    monkeypatch.setattr(lanes.limits, "VISITOR_SECONDS", 10**9)
    return room


def test_sixty_jobs_start_two_at_a_time_in_the_order_asked(room):
    async def scenario():
        ends = await asyncio.gather(*(room.follow(room.work(who.visitor), who, MEDIUM) for who in CLASS))
        assert ends == [{"result": who.visitor} for who in CLASS]

    room.run(scenario)
    assert room.most_started == lanes.PLACES
    assert list(dict.fromkeys(room.steps)) == [who.visitor for who in CLASS]


def test_short_and_medium_jobs_and_the_lecturers_pass_sixty_long_ones(room):
    async def scenario():
        for who in CLASS:
            room.endless(who)
        # ANN has a place among the long ones, and the last of the class is waiting for one.
        for who, seconds in ((ANN, 0), (CLASS[-1], 0), (ANN, MEDIUM), (LECTURER, LONG)):
            assert await room.follow(room.work("passing"), who, seconds) == {"result": "passing"}
        assert room.started == {ANN, BOB}

    room.run(scenario)


def test_sixty_short_jobs_wait_for_few_turns_of_long_ones_which_still_go_on(room):
    async def scenario():
        room.endless(ANN, name="long")
        await asyncio.gather(*(room.follow(room.work("short", 1, 0.05), who, 0) for who in CLASS))

    room.run(scenario)
    shorts = [at for at, name in enumerate(room.steps) if name == "short"]
    assert 2 <= room.steps[shorts[0] : shorts[-1]].count("long") <= 5


def test_the_lecturer_has_most_turns_but_not_all(room):
    async def scenario():
        room.endless(ANN)
        await room.follow(room.work("hers", 80), LECTURER, LONG)

    room.run(scenario)
    hers = [at for at, name in enumerate(room.steps) if name == "hers"]
    assert 8 <= room.steps[hers[0] : hers[-1]].count(ANN) <= 11


def test_jobs_start_in_the_order_of_the_places_shown(room):
    async def scenario():
        asking = {"A1": ANN, "D1": DAN, "A2": ANN, "A3": ANN, "B1": BOB, "C1": CAT}
        readers = {name: room.endless(who, name=name) for name, who in asking.items()}
        waiting, ending = ["B1", "C1", "A2", "A3"], ["A1", "D1", "B1", "A2"]
        while waiting:
            await until(lambda: [place_of(readers[name]) for name in waiting] == [1, 2, 3, 4][: len(waiting)])
            readers[ending.pop(0)].cancel()
            await until(lambda: waiting[0] in room.started and not place_of(readers[waiting[0]]))
            waiting.pop(0)
            assert room.started.isdisjoint(waiting)

    room.run(scenario)


def test_a_job_that_waits_holds_nothing_of_what_it_began_with(room):
    class Model:
        pass

    held = weakref.WeakSet()

    def analysis():
        held.add(model := Model())
        yield Ahead(LONG)
        return (yield from room.work(id(model), 10**9))

    async def scenario():
        readers = [room.follow(jobs.unburdened(analysis), who, 0) for who in CLASS]
        await until(lambda: len(room.started) == 2 and sum(bool(place_of(x)) for x in readers) == 58)
        assert len(held) == 2

    room.run(scenario)
    assert not held


def test_those_who_ask_alike_share_one_place_and_outlast_the_first(room):
    results, finishing = Cache(100), threading.Event()

    def shared():
        room.steps.append("begun")
        while not finishing.is_set():
            yield from room.work("shared", 1)
        return "made"

    async def scenario():
        first, *others = (room.follow(once(results, "key", shared, len, LONG), who, 0) for who in CLASS[:30])
        room.endless(CLASS[30])
        await until(lambda: CLASS[30] in room.started and all(len(x.news) > 9 for x in (first, *others)))
        first.cancel()
        await asyncio.wait([first])
        finishing.set()
        assert await asyncio.gather(*others) == [{"result": "made"}] * 29

    room.run(scenario)
    assert room.steps.count("begun") == 1


def test_what_the_lecturer_has_made_need_not_be_waited_for(room):
    results = Cache(100)

    def ask(who):
        return room.follow(once(results, "key", lambda: room.work("shared"), len, LONG), who, 0)

    async def scenario():
        room.endless(ANN), room.endless(BOB)
        waiting = ask(CAT)
        await until(lambda: place_of(waiting) == 1)
        assert await ask(LECTURER) == await waiting == await ask(DAN) == {"result": "shared"}

    room.run(scenario)


def test_a_shared_failure_reaches_everyone(room):
    results = Cache(100)

    def failing():
        yield from room.work("failing")
        raise CnnvizError("No good.")

    async def scenario():
        readers = [room.follow(once(results, "key", failing, len), who, 0) for who in CLASS[:5]]
        assert await asyncio.gather(*readers) == [{"error": "No good."}] * 5

    room.run(scenario)


def test_readers_that_stall_keep_no_place_and_lose_no_result(room):
    def work(name):
        for step in room.work(name, 5):
            yield Early(step, step)
        return name

    async def scenario():
        stalled = [jobs.stream(work(who.visitor), who, MEDIUM).lines for who in (ANN, BOB)]
        first = [await anext(lines) for lines in stalled]
        assert await room.follow(room.work("next", 20), CAT, MEDIUM) == {"result": "next"}
        news = [json.loads(line) for line in (first[0], *[line async for line in stalled[0]])]
        assert [x for each in news for x in each.get("early", [])] == [0, 0.2, 0.4, 0.6, 0.8]
        assert news[-1]["result"] == ANN.visitor

    room.run(scenario)


def test_only_short_jobs_run_beside_a_long_step(room, monkeypatch):
    monkeypatch.setattr(lanes, "LATE_SECONDS", 0)
    inside, going_on = threading.Event(), threading.Event()

    def one_long_step():
        inside.set()
        going_on.wait(120)
        yield 1

    async def scenario():
        slow = room.follow(one_long_step(), ANN, LONG)
        await until(inside.is_set)
        medium = room.follow(room.work("medium"), BOB, MEDIUM)
        assert await room.follow(room.work("short"), ANN, 0) == {"result": "short"}
        assert "medium" not in room.steps
        going_on.set()
        await asyncio.gather(slow, medium)

    room.run(scenario)


def test_jobs_that_were_thought_short_make_way(room):
    async def scenario():
        room.endless(ANN, 0), room.endless(BOB, 0)
        assert await room.follow(room.work("short", 1), CAT, 0) == {"result": "short"}

    room.run(scenario)


def test_a_visitors_job_is_stopped_at_the_limit(room, monkeypatch):
    monkeypatch.setattr(lanes.limits, "VISITOR_SECONDS", 120)

    async def scenario():
        assert "2 minutes" in (await room.follow(room.work("slow", 100, 50), ANN, LONG))["error"]

    room.run(scenario)
    assert len(room.steps) == 3
