"""Slow work in a page's script. It takes its turns on the job thread, while the script shows a bar."""

import asyncio
import json
from collections import deque
from collections.abc import AsyncGenerator, Awaitable
from typing import Any, TypeVar, cast

import streamlit as st

from cnnviz.errors import CnnvizError
from cnnviz.server import jobs
from cnnviz.server.access.page_socket import event_loop
from cnnviz.ui import kit
from cnnviz.work import Work

T = TypeVar("T")


def _on_event_loop(step: Awaitable[T]) -> T:
    """A script has a thread of its own, and the queue of jobs belongs to the server's loop."""

    async def awaited() -> T:
        return await step

    return asyncio.run_coroutine_threadsafe(awaited(), event_loop()).result()


def follow(job: jobs.Stream[Any], doing: str) -> None:
    """Show a job's progress until it ends. `doing` is Markdown.

    If the visitor leaves or chooses something else, Streamlit ends the script as it draws the bar, and
    that stops the job.
    """
    lines, bar = cast(AsyncGenerator[str], job.body_iterator), st.empty()
    try:
        while "result" not in (news := json.loads(_on_event_loop(anext(lines)))):
            if "error" in news:
                bar.empty()
                raise CnnvizError(news["error"])
            place = f" Number {news['place']} in the queue." if "place" in news else ""
            bar.progress(min(float(news["progress"]), 1.0), f"{doing}… {news['progress']:.0%}{place}")
    finally:
        _on_event_loop(lines.aclose())
    bar.empty()


def result_of(work: Work[T], doing: str) -> T:
    """For work that is shared through `once`."""
    results: list[T] = []
    # The script starts again when the window is resized, say. Shared work lasts while anyone holds it, so
    # the new run then goes on from where this one stopped.
    held: deque[Work[T]] = st.session_state.setdefault("unfinished", deque(maxlen=3))

    def steps() -> Work[None]:
        try:
            progress = next(work)
            held.append(work)
            while True:
                yield progress
                progress = next(work)
        except StopIteration as stop:
            results.append(stop.value)

    follow(jobs.stream(steps(), kit.workspace()), doing)
    return results[0]
