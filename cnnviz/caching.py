"""A cache with a limit in bytes."""

import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakSet

T = TypeVar("T")
IDLE_SECONDS = 900
_CACHES: WeakSet["Cache[Any]"] = WeakSet()


class Entry(NamedTuple, Generic[T]):
    value: T
    size: int
    used: float


class Cache(Generic[T]):
    """It holds up to `limit` bytes, and drops what was used longest ago. The newest always stays."""

    def __init__(self, limit: int, idle: float = IDLE_SECONDS) -> None:
        self.limit, self.idle = limit, idle
        _CACHES.add(self)
        self._entries: OrderedDict[Hashable, Entry[T]] = OrderedDict()
        self._size = 0
        self._lock = threading.RLock()

    def get(self, key: Hashable) -> T | None:
        with self._lock:
            if (entry := self._entries.get(key)) is None:
                return None
            self._entries[key] = Entry(entry.value, entry.size, time.monotonic())
            self._entries.move_to_end(key)
            return entry.value

    def put(self, key: Hashable, value: T, size: int) -> None:
        with self._lock:
            self.drop(key)
            self._entries[key] = Entry(value, size, time.monotonic())
            self._size += size
            while self._size > self.limit and len(self._entries) > 1:
                self.drop(next(iter(self._entries)))

    def drop(self, key: Hashable) -> None:
        with self._lock:
            if entry := self._entries.pop(key, None):
                self._size -= entry.size

    def drop_idle(self, now: float) -> None:
        with self._lock:
            for key in [key for key, entry in self._entries.items() if now - entry.used > self.idle]:
                self.drop(key)

    def listed(self) -> list[Hashable]:
        """The keys, from the one used longest ago."""
        with self._lock:
            return list(self._entries)


def drop_all_idle() -> None:
    for cache in list(_CACHES):
        cache.drop_idle(time.monotonic())
