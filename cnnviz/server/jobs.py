"""Slow work. It runs off the event loop in short turns, and reports its progress as it goes."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from typing import Any, Generic, TypedDict, TypeVar
from weakref import WeakValueDictionary

import anyio
from starlette.responses import StreamingResponse

from cnnviz.errors import CnnvizError
from cnnviz.server.access import limits
from cnnviz.server.messages import failure
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Early, Work

TURN_SECONDS = 0.1
JOB_THREAD = anyio.CapacityLimiter(1)  # jobs use one core at most, in the order that they ask for it

T = TypeVar("T")
# Only one of a visitor's jobs stands in the queue at a time, so that more jobs get no more turns.
_in_line: WeakValueDictionary[Workspace, asyncio.Lock] = WeakValueDictionary()
_downloading: dict[str, float] = {}  # how far along each is


class News(TypedDict, total=False):
    progress: float
    place: int  # in the queue
    early: list[Any]  # results so far, each of the same type as the last
    result: Any


class Stream(StreamingResponse, Generic[T]):
    """The news of a job whose result is a T."""


def _take_turn(work: Work[Any]) -> tuple[News, float]:
    began, news = time.monotonic(), News()
    try:
        while True:
            progress = next(work)
            if isinstance(progress, Early):
                news.setdefault("early", []).append(progress.result)
            if (spent := time.monotonic() - began) > TURN_SECONDS:
                return news | {"progress": float(progress)}, spent
    except StopIteration as stop:
        return news | {"result": stop.value}, 0


async def _in_turns(work: Work[Any], workspace: Workspace) -> AsyncGenerator[News]:
    own, news, spent = _in_line.setdefault(workspace, asyncio.Lock()), News(progress=0), 0.0
    with limits.JOBS.held_by(workspace):
        while "result" not in news:
            if workspace.visitor and spent > limits.VISITOR_SECONDS:
                raise CnnvizError(
                    f"On a shared server a job may take {limits.VISITOR_SECONDS // 60} minutes."
                )
            async with own:
                if (place := sum(lock.locked() for lock in list(_in_line.values())) - 1) > 0:
                    yield {"progress": news["progress"], "place": place}
                news, seconds = await anyio.to_thread.run_sync(_take_turn, work, limiter=JOB_THREAD)
            spent += seconds
            yield news


def _streamed(work: Work[T], news: Callable[[], AsyncGenerator[News]]) -> Stream[T]:
    """One JSON object a line: progress, and last a result or an error. If the browser leaves, it stops."""

    async def lines() -> AsyncIterator[str]:
        items = news()
        try:
            async for item in items:
                yield json.dumps(item) + "\n"
        except Exception as error:
            yield json.dumps(failure(error)) + "\n"
        finally:
            await items.aclose()
            work.close()

    # Saying "identity" keeps Streamlit's gzip from holding the lines back.
    return Stream(lines(), media_type="application/x-ndjson", headers={"Content-Encoding": "identity"})


def stream(work: Work[T], workspace: Workspace) -> Stream[T]:
    return _streamed(work, lambda: _in_turns(work, workspace))


def download(name: str, size: int, work: Work[None], workspace: Workspace) -> Stream[None]:
    """Those who ask for the same thing meanwhile watch the first one's progress."""
    limits.DOWNLOAD_RATE.check(workspace, "downloads")
    workspace.check_disk(2 * size)

    async def once_for_everyone() -> AsyncGenerator[News]:
        with limits.DOWNLOADS.held_by(workspace):
            while name in _downloading:
                yield {"progress": _downloading[name]}
                await asyncio.sleep(0.2)
            _downloading[name], news = 0, News()
            try:
                while "result" not in news:
                    news, _ = await anyio.to_thread.run_sync(_take_turn, work)
                    _downloading[name] = news.get("progress", 1)
                    yield news
            finally:
                del _downloading[name]

    return _streamed(work, once_for_everyone)
