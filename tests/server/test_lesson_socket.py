"""Where a lesson's page is made, and which pictures it sends."""

import json

from cnnviz.lessons.kit.blocks import walk
from cnnviz.server.api import lessons
from cnnviz.server.executors import FRAMES, LESSON_PENS
from cnnviz.storage.workspace import OWNER
from tests.harness import awaited
from tests.server.client import unpack


def ask(learner, lesson, **request):
    return unpack(awaited(learner.reply(json.dumps({"lesson": lesson, **request}))))[0]


def test_only_a_step_from_the_page_before_is_made_on_the_event_loop(monkeypatch, empty_home):
    async def run_in(executor, function):
        used.append(executor)
        return function()

    monkeypatch.setattr(lessons, "run_in", run_in)
    learner, stroke = lessons.Learner(OWNER), [[100, 100, 300, 300]]
    for request, executors in [
        ({"settings": {"step": "0"}}, [FRAMES]),
        ({"settings": {"step": "1"}}, []),
        ({"settings": {"step": "2", "threshold": "0.5"}}, [FRAMES]),
        ({"settings": {"threshold": "0.5"}}, []),
        ({"settings": {"step": "1", "threshold": "0.5"}, "strokes": []}, [FRAMES]),
        ({"settings": {"step": "1"}, "strokes": stroke, "moving": True}, [LESSON_PENS]),
        ({"settings": {"step": "2"}, "strokes": stroke}, [FRAMES]),
    ]:
        used = []
        assert ask(learner, "yolo", **request)["title"] == "YOLO" and used == executors, request


def test_a_picture_that_one_page_has_is_still_sent_to_another(empty_home):
    def planes(**request):
        page = ask(lessons.Learner(OWNER), "convolution", **request)
        return {block["id"]: block["planes"] for block in walk(page) if block["type"] == "picture"}

    every = planes()
    first, _ = every
    assert planes(have=[first]) == every | {first: None} and planes() == every and all(every.values())
