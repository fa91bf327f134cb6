"""Threads for work that is too slow for the event loop. Two pools, so that neither waits for the other."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def _lower_priority() -> None:
    if sys.platform == "linux":  # elsewhere, priority belongs to the whole process
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


FRAMES = ThreadPoolExecutor(2)  # a lesson's page, or a frame of a medium-sized network
LARGE = ThreadPoolExecutor(1, initializer=_lower_priority)  # a pass of a network the size of VGG-16


async def run_in(executor: ThreadPoolExecutor, function: Callable[..., T], *arguments: Any) -> T:
    return await asyncio.get_running_loop().run_in_executor(executor, function, *arguments)
