"""Photos and uploads wait their turn, and others pass them."""

import asyncio
import io
import json
import threading
from contextlib import contextmanager

import pytest
from PIL import Image
from starlette.requests import Request

from cnnviz.inputs import Picture, picture
from cnnviz.server import jobs, pictures
from cnnviz.server.api import data, lessons, why
from cnnviz.server.handlers import uploading
from cnnviz.server.lines import Line
from cnnviz.server.live.viewer import Viewer
from cnnviz.server.messages import Message
from cnnviz.storage.workspace import LECTURER, Workspace
from tests.harness import awaited
from tests.server.client import unpack
from tests.server.test_lanes import ANN, BOB, CAT, CLASS, until
from tests.sketches import SEVEN, png

BYSTANDER = Workspace("f" * 32)


def seven(side, form="JPEG"):
    Image.open(io.BytesIO(png(SEVEN))).convert("RGB").resize((side, side)).save(file := io.BytesIO(), form)
    return file.getvalue()


async def upload(content, who):
    async def chunks():
        yield content

    return (await pictures.receive(chunks(), who))["id"]


def request(who, body, receive=None):
    async def at_once():
        return {"type": "http.request", "body": json.dumps(body).encode()}

    return Request({"type": "http", "headers": [], "query_string": b"", "workspace": who}, receive or at_once)


async def answer(who, **scene):
    frame = await Viewer(who).reply(json.dumps({"scene": {"model": "digits", **scene}, "views": []}))
    return unpack(frame)[0]["prediction"]


@contextmanager
def taken(line):
    """As if by slow photos."""
    tickets = [line.join(Workspace(f"other {number}")) for number in range(line.places)]
    try:
        yield
    finally:
        for ticket in tickets:
            line.leave(ticket)


def test_the_lecturer_is_first_and_nobody_is_passed_for_ever():
    line, order = Line(1), []
    for who in (ANN, ANN, BOB, LECTURER):
        line.join(who)
    for newcomer in CLASS[2:8]:
        order.append(line.served[0].workspace)
        line.leave(line.served[0])
        line.join(newcomer)
    assert order == [ANN, LECTURER, BOB, CAT, ANN, CLASS[3]]


def test_a_thread_keeps_its_place_when_its_caller_leaves_and_a_waiting_caller_does_not():
    line, going_on = Line(1), threading.Event()

    async def scenario():
        inside = threading.Event()
        first = asyncio.create_task(line.run(ANN, lambda: (inside.set(), going_on.wait(120))))
        second, third = (asyncio.create_task(line.run(who, str, "done")) for who in (BOB, CAT))
        await until(inside.is_set)
        first.cancel(), second.cancel()
        await asyncio.wait([first, second])
        assert line.first_place_of(CAT) == 1
        going_on.set()
        assert await third == "done" and not line.served

    awaited(scenario())


def test_a_page_hears_its_place_in_a_line(monkeypatch):
    monkeypatch.setattr(jobs, "NEWS_SECONDS", 0.001)
    line = Line(1)

    async def scenario():
        lines = jobs.in_line(lambda: line.run(ANN, str, "read"), lambda: line.first_place_of(ANN)).lines
        with taken(line):
            assert json.loads(await anext(lines))["place"] == 1
        assert [json.loads(each) async for each in lines][-1] == {"result": "read"}

    awaited(scenario())


@pytest.mark.parametrize("form", ["JPEG", "HEIF"])
def test_a_small_picture_is_decoded_before_photos_that_wait(form):
    photo = seven(704, form)

    async def scenario():
        with taken(pictures.DECODING):
            waiting = [asyncio.create_task(upload(photo, who)) for who in (ANN, BOB)]
            await until(lambda: len(pictures.DECODING.waiting) == 2)
            assert await upload(seven(100, form), ANN)
        assert all(await asyncio.gather(*waiting))

    awaited(scenario())


def test_all_else_goes_on_while_photos_wait_for_their_first_use(empty_home):
    async def lesson(who, **more):
        return unpack(await lessons.Learner(who).reply(json.dumps({"lesson": "pixels", **more})))[0]

    async def grad_cam(who, **scene):
        asked = {"model": "digits", "method": "gradcam", "layer": "relu2", **scene}
        lines = (await why.HANDLERS["why"](request(who, asked))).lines
        return [json.loads(line) async for line in lines][-1]["result"]["target"]

    async def collect(who, picture):
        new = data.Collection(title="Mine", classes=["7", "4"], preparation="handwriting")
        asked = {"data": data.collect(new, who)["key"], "name": "7", "picture": picture}
        return await data.HANDLERS["add-example"](request(who, asked))

    async def scenario():
        own = {who: await upload(seven(700), who) for who in (*CLASS[:4], BYSTANDER)}
        known = await answer(BYSTANDER, picture=own[BYSTANDER])
        with taken(pictures.FIRST_USES):
            waiting = asyncio.gather(
                answer(ANN, picture=own[ANN]),
                grad_cam(BOB, picture=own[BOB]),
                collect(CAT, own[CAT]),
                lesson(CLASS[3], picture=own[CLASS[3]], settings={"photo": "own"}),
            )
            await until(lambda: len(pictures.FIRST_USES.waiting) == 4 or waiting.done())
            assert await lesson(ANN, picture=own[ANN])  # it does not show the photo
            assert await answer(BYSTANDER, picture=await upload(seven(100), BYSTANDER))
            assert await grad_cam(BYSTANDER, picture=own[BYSTANDER]) == 7
            assert len(pictures.FIRST_USES.waiting) == 4
        explored, target, collected, page = await waiting
        assert explored == known and target == 7 and collected["total"] == 1 and not page["forgotten"]

    awaited(scenario())


def test_finding_one_pictures_ink_does_not_hold_up_anothers(monkeypatch):
    both = threading.Barrier(2, timeout=60)
    monkeypatch.setattr(picture, "find_ink", lambda pixels: both.wait())

    async def scenario():
        two = [Picture.from_image(Image.new("RGB", (8, 8))) for _ in range(2)]
        assert sorted(await asyncio.gather(*(asyncio.to_thread(getattr, x, "ink") for x in two))) == [0, 1]

    awaited(scenario())


def test_150_uploads_arrive_at_once_and_a_quick_one_passes_them(empty_home):
    def size(asked, file, workspace):
        with file:
            return len(file.read())

    async def scenario():
        handler, sending, going_on = uploading(Message, size, 10**6), [], asyncio.Event()

        async def slowly():
            sending.append(1)
            await going_on.wait()
            return {"type": "http.request", "body": bytes(10)}

        slow = asyncio.gather(*(handler(request(Workspace(f"{n:032x}"), None, slowly)) for n in range(150)))
        await until(lambda: len(sending) == 150 or slow.done())
        assert await handler(request(BYSTANDER, {})) == 2
        going_on.set()
        assert await slow == [10] * 150

    awaited(scenario())
