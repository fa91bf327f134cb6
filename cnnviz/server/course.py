"""The lessons' side of the live socket: from a lesson's settings to what it shows."""

from functools import cache
from typing import Any

import anyio
from starlette.requests import Request

from cnnviz.errors import CnnvizError
from cnnviz.lessons import COURSE
from cnnviz.lessons.kit.blocks import Block, walk
from cnnviz.server import frames, pictures
from cnnviz.server.live import WORKERS
from cnnviz.server.messages import LessonRequest, Stale


def _frame(asked: LessonRequest, workspace: str) -> bytes:
    if asked.lesson not in COURSE:
        raise CnnvizError("There is no such lesson.")
    lesson, paths = COURSE[asked.lesson], list(COURSE)
    try:
        own = pictures.get(asked.picture, workspace).preview() if asked.picture else None
    except Stale:
        own = None  # the lesson says so, and uses a sample
    page = lesson.page(lesson.settings.read(asked.settings, own))

    def neighbour(by: int) -> dict[str, str] | None:
        position = paths.index(lesson.path) + by
        return (
            {"path": paths[position], "title": COURSE[paths[position]].title}
            if 0 <= position < len(paths)
            else None
        )

    page |= {"number": paths.index(lesson.path) + 1, "previous": neighbour(-1), "next": neighbour(1)}
    for block in walk(page):
        if block["type"] == "picture" and block["id"] in asked.have:
            block["planes"] = None
    return frames.pack(page)


async def reply(workspace: str, message: str | bytes) -> bytes:
    asked = LessonRequest.model_validate_json(message)
    return await anyio.to_thread.run_sync(_frame, asked, workspace, limiter=WORKERS)


@cache
def _cards() -> list[dict[str, Any]]:
    def cover(path: str) -> list[Block]:
        lesson = COURSE[path]
        blocks = list(walk(lesson.page(lesson.settings())))
        return [next(block for block in blocks if block.get("name") == name) for name in lesson.cover]

    return [
        {"path": path, "title": x.title, "blurb": x.blurb, "cover": cover(path)} for path, x in COURSE.items()
    ]


async def overview(request: Request) -> dict[str, Any]:
    """Each lesson's card. Its picture is part of the lesson itself."""
    return {"lessons": await anyio.to_thread.run_sync(_cards, limiter=WORKERS)}
