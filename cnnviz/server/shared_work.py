"""Slow work that several people may ask for at once."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cnnviz.caching import Cache
from cnnviz.work import UNKNOWN_SECONDS, Ahead, Work

T = TypeVar("T")


@dataclass
class Shared:
    work: Work[Any] | None = None
    stepping: threading.Lock = field(default_factory=threading.Lock)  # two jobs may have a turn at once


_under_way: WeakValueDictionary[Hashable, Shared] = WeakValueDictionary()


def once(
    results: Cache[T],
    key: Hashable,
    begin: Callable[[], Work[T]],
    size: Callable[[T], int],
    seconds: float = UNKNOWN_SECONDS,
) -> Work[T]:
    """Those who ask alike take turns at the same work, and its result is kept for the next.

    Any of them can take its next step, so none ever waits for a job that has no place.
    """
    if (result := results.get(key)) is not None:
        return result
    yield Ahead(seconds, (results, key))
    shared = _under_way.setdefault((results, key), Shared())
    while True:
        with shared.stepping:
            if (result := results.get(key)) is not None:
                return result
            work, shared.work = shared.work or begin(), None  # if it fails, the next meets the error afresh
            try:
                progress, shared.work = next(work), work
            except StopIteration as stop:
                made: T = stop.value
                results.put(key, made, size(made))
                return made
        yield progress
