"""Slow work that several people may ask for at once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cnnviz.server.memory import Cache
from cnnviz.work import Work

T = TypeVar("T")
_under_way: WeakValueDictionary[Hashable, Work[Any]] = WeakValueDictionary()


def once(results: Cache[T], key: Hashable, begin: Callable[[], Work[T]], size: Callable[[T], int]) -> Work[T]:
    """Those who ask alike take turns at the same work, and its result is kept for the next."""
    work = _under_way[results, key] = _under_way.get((results, key)) or begin()
    while (result := results.get(key)) is None:
        try:
            yield next(work)
        except StopIteration as stop:
            if stop.value is None:  # it failed in someone else's turn, so meet the error afresh
                work = begin()
            else:
                results.put(key, stop.value, size(stop.value))
    return result
