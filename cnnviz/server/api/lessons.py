"""The lessons' side of the live socket: from a lesson's settings to what it shows."""

import json
import shutil
import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Annotated, Any, TypedDict

from pydantic import BaseModel, Field
from starlette.requests import Request

from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing
from cnnviz.lessons import COURSE, PARTS
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import replaced, walk
from cnnviz.lessons.kit.lesson import Lesson, LessonPage
from cnnviz.lessons.kit.settings import Own
from cnnviz.server import pictures
from cnnviz.server.executors import FRAMES, LESSON_PENS, OWN_PHOTOS, run_in
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.live import frames
from cnnviz.server.messages import LessonRequest, Stale
from cnnviz.server.queueing.describing import job_for_lesson
from cnnviz.server.queueing.line import NEVER_BEGAN
from cnnviz.server.scheduler import SCHEDULER, JobStatus
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace

_starting = threading.Lock()  # a double click's two requests arrive on two threads


class Neighbour(TypedDict):
    path: str
    title: str


class LessonFrame(LessonPage):
    number: int
    part: str
    previous: Neighbour | None
    next: Neighbour | None
    training: JobStatus | None
    forgotten: str | None  # the id of the learner's picture, if the server no longer has it


class ListedLesson(Neighbour):
    number: int
    blurb: str


class ListedPart(TypedDict):
    title: str
    blurb: str
    lessons: list[ListedLesson]


class Course(TypedDict):
    parts: list[ListedPart]


class PartRequest(BaseModel):
    part: Annotated[int, Field(ge=0, lt=len(PARTS))]


class Covers(TypedDict):
    covers: dict[str, list[Block]]  # by path


def _lesson(asked: LessonRequest) -> Lesson[Any]:
    if asked.lesson not in COURSE:
        raise CnnvizError("There is no such lesson.")
    return COURSE[asked.lesson]


def _folder(lesson: Lesson[Any], workspace: Workspace) -> Path:
    return workspace.folder / "lessons" / lesson.path


def _strokes(asked: LessonRequest) -> list[list[int]] | None:
    """None until the learner has drawn, or cleared the pad."""
    return asked.strokes if "strokes" in asked.model_fields_set else None


def _frame(asked: LessonRequest, workspace: Workspace) -> bytes:
    lesson, paths = _lesson(asked), list(COURSE)
    picture = None
    if asked.picture:
        with suppress(Stale):  # the lesson uses a sample until the browser has sent it again
            picture = pictures.get(asked.picture, workspace, lesson.settings.read(asked.settings).turn)
    folder, training = None, None
    if lesson.retrain:
        SCHEDULER.expect_a_run()
        folder = _folder(lesson, workspace)
        training = SCHEDULER.status(folder)  # asked before the page is made, so that no point is missed
    drawing = None if _strokes(asked) is None else Drawing.from_pad_units(asked.strokes)
    page = lesson.page(lesson.settings.read(asked.settings, Own(picture, drawing, folder, asked.moving)))
    position = paths.index(lesson.path)

    def neighbour(at: int) -> Neighbour | None:
        return {"path": paths[at], "title": COURSE[paths[at]].title} if 0 <= at < len(paths) else None

    frame: LessonFrame = {
        **page,
        "number": position + 1,
        "part": next(part.title for part in PARTS if lesson.path in part.paths),
        "previous": neighbour(position - 1),
        "next": neighbour(position + 1),
        # The lesson has its own words for a run that was stopped with no result.
        "training": None if training and training.get("message") == NEVER_BEGAN else training,
        "forgotten": asked.picture if picture is None else None,
    }

    def unless_had(block: Block) -> Block:
        return (
            {**block, "planes": None} if block["type"] == "picture" and block["id"] in asked.have else block
        )

    return frames.pack(replaced(frame, unless_had) if asked.have else frame)


def _only_steps(before: LessonRequest, now: LessonRequest) -> bool:
    def all_else(x: LessonRequest) -> object:
        return x.lesson, x.settings | {"step": ""}, _strokes(x), x.picture, x.moving

    return before.settings != now.settings and not now.moving and all_else(before) == all_else(now)


class Learner:
    """One page's socket."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._last: LessonRequest | None = None  # that was answered

    async def reply(self, message: str | bytes) -> bytes:
        asked = LessonRequest.model_validate_json(message)
        frame = await self._answer(asked)
        self._last = asked
        return frame

    async def _answer(self, asked: LessonRequest) -> bytes:
        workspace, frame = self._workspace, partial(_frame, asked, self._workspace)
        if asked.picture and asked.settings.get("photo") == "own":
            use = asked.lesson, asked.settings.get("turn")
            first = await pictures.first_use(asked.picture, workspace, use, frame)
            return first or await run_in(OWN_PHOTOS, frame)
        if self._last and _only_steps(self._last, asked):
            return frame()  # its slow parts are cached, and a thread would nearly double its cost
        return await run_in(LESSON_PENS if asked.moving else FRAMES, frame)


async def course(request: Request) -> Course:
    def listed(path: str) -> ListedLesson:
        lesson = COURSE[path]
        return {
            "path": path,
            "number": list(COURSE).index(path) + 1,
            "title": lesson.title,
            "blurb": lesson.blurb,
        }

    return {
        "parts": [{"title": x.title, "blurb": x.blurb, "lessons": [*map(listed, x.paths)]} for x in PARTS]
    }


@cache
def _cover(path: str) -> list[Block]:
    lesson = COURSE[path]
    blocks = list(walk(lesson.page(lesson.settings())))
    return [next(block for block in blocks if block.get("name") == name) for name in lesson.cover]


def covers(asked: PartRequest, workspace: Workspace) -> Covers:
    """The pictures on one part's cards. A few take a second the first time, so each part asks apart."""
    return {"covers": {path: _cover(path) for path in PARTS[asked.part].paths}}


def retrain(asked: LessonRequest, workspace: Workspace) -> None:
    lesson = _lesson(asked)
    if lesson.retrain is None:
        raise CnnvizError("This lesson has nothing to train.")
    settings = lesson.settings.read(asked.settings)
    folder, wanted = _folder(lesson, workspace), json.dumps(asked.settings).encode()
    with _starting:
        if SCHEDULER.is_busy_with(folder) and (folder / "asked.json").read_bytes() == wanted:
            return  # that very run is under way
        SCHEDULER.check_room(workspace)
        workspace.check_room()
        forget(asked, workspace)
        files.write(folder / "asked.json", wanted)
        SCHEDULER.submit(job_for_lesson(lesson, settings, folder, workspace))


def stop(asked: LessonRequest, workspace: Workspace) -> None:
    SCHEDULER.order(_folder(_lesson(asked), workspace), "stop")


def forget(asked: LessonRequest, workspace: Workspace) -> None:
    """Go back to the result that comes with the lesson."""
    folder = _folder(_lesson(asked), workspace)
    if SCHEDULER.is_busy_with(folder):
        raise CnnvizError("This lesson is still training.")
    shutil.rmtree(folder, ignore_errors=True)


HANDLERS: dict[str, Handler] = {
    "course": course,
    "covers": json_handler(PartRequest, covers),
    "retrain": json_handler(LessonRequest, retrain),
    "stop-retraining": json_handler(LessonRequest, stop),
    "forget-training": json_handler(LessonRequest, forget),
}
