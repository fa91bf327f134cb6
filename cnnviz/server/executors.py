"""Threads for work that is too slow for the event loop. Each kind has a pool, and so waits for no other."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
SOME_CORES = min(max((os.cpu_count() or 1) // 4, 1), 4)


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, priority belongs to the whole process
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


FRAMES = ThreadPoolExecutor(2)  # a lesson's page, or a frame of a medium-sized network
LESSON_PENS = ThreadPoolExecutor(1)  # its page under the pen: many small calls, which two threads slow down
PICTURES = ThreadPoolExecutor(2)  # a picture in such a network
OWN_PHOTOS = ThreadPoolExecutor(2)  # a lesson's page about the learner's own photo
UPLOADS = ThreadPoolExecutor(4)  # writing what arrives to the disk
LARGE = ThreadPoolExecutor(1, initializer=_lower_priority)  # a pass of a network the size of VGG-16
VIDEO = ThreadPoolExecutor(SOME_CORES, initializer=_lower_priority)  # every camera's frames, in turn


async def run_in(executor: ThreadPoolExecutor, function: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(executor, function, *arguments)
