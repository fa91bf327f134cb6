"""Slow work in a page's script. It takes its turns on the job thread, while the script shows a bar."""

import asyncio
import json
from collections.abc import Awaitable
from typing import Any, TypeVar

import streamlit as st

from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.server import jobs
from cnnviz.server.access.page_socket import event_loop
from cnnviz.ui import kit
from cnnviz.work import Ahead, Work

T = TypeVar("T")
# A script starts again when the window is resized, say. Shared work lasts while anyone holds it, so the new
# run then goes on from where the old one stopped. Only a few are held, and not for long.
_unfinished: Cache[Work[Any]] = Cache(4, idle=10)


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
    lines, bar = job.lines, st.empty()
    try:
        while "result" not in (news := json.loads(_on_event_loop(anext(lines)))):
            if "error" in news:
                bar.empty()
                raise CnnvizError(news["error"])
            state = f"Number {news['place']} in the queue." if "place" in news else f"{news['progress']:.0%}"
            bar.progress(min(float(news["progress"]), 1.0), f"{doing}… {state}")
    finally:
        _on_event_loop(lines.aclose())
    bar.empty()


def result_of(work: Work[T], doing: str) -> T:
    """For work that is shared through `once`."""
    results: list[T] = []

    def steps() -> Work[None]:
        try:
            while True:
                progress = next(work)
                if not isinstance(progress, Ahead):
                    _unfinished.put(id(work), work, 1)
                yield progress
        except StopIteration as stop:
            _unfinished.drop(id(work))
            results.append(stop.value)

    follow(jobs.stream(steps(), kit.workspace(), seconds=0), doing)
    return results[0]
