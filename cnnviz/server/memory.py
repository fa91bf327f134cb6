"""What the server keeps in memory only because it may be wanted again."""

import asyncio
import ctypes
import gc
import platform
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakSet

T = TypeVar("T")
IDLE_SECONDS, SWEEP_SECONDS = 900, 20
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
            self.put(key, entry.value, entry.size)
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


async def sweep() -> None:
    """Free what nobody has used for a while. All that is saved is on disk, so none of that is lost."""
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        for cache in list(_CACHES):
            cache.drop_idle(time.monotonic())
        gc.collect()
        if platform.libc_ver()[0] == "glibc":  # it keeps freed memory until it is asked to give it back
            await asyncio.to_thread(ctypes.CDLL(None).malloc_trim, 0)
