"""Each step and slider asks for the whole page again, so what they leave unchanged is kept."""

import weakref
from collections.abc import Callable, Hashable
from functools import wraps
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np
from torch import Tensor

from cnnviz.caching import Cache
from cnnviz.inputs import Drawing, Picture
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network import Network, Trace

F = TypeVar("F", bound=Callable[..., Any])
KEPT_BYTES = 100 * 10**6  # for all lessons and learners together
OBJECT_BYTES = 60  # about what Python needs for a number or a word, and its place in a list

RESULTS: Cache[tuple[Any]] = Cache(KEPT_BYTES)


class Watched:
    """It stands in for some settings, and notes which of them are read."""

    def __init__(self, settings: "LessonSettings | Watched") -> None:
        self._settings, self._read = settings, set[str]()

    def __getattr__(self, name: str) -> Any:
        self._read.add(name)
        return getattr(self._settings, name)


def _key(value: Any) -> Hashable:
    """The same for values that hold the same numbers."""
    if isinstance(value, (float, int)):
        return (repr(value),)  # 2 equals 2.0, but a page writes them differently
    if isinstance(value, (tuple, list)):
        return tuple(map(_key, value))
    if isinstance(value, Tensor):
        return value.dtype, value.shape, value.numpy().tobytes()
    if isinstance(value, Drawing):
        return tuple(stroke.tobytes() for stroke in value.strokes)
    if isinstance(value, dict):
        return _key(list(value.items()))
    return weakref.ref(value) if isinstance(value, Picture) else cast(Hashable, value)


def _bytes_in(value: Any) -> int:
    """Roughly. A network is shared, and so is not counted."""
    if isinstance(value, (str, bytes)):
        return OBJECT_BYTES + len(value)
    if value is None or isinstance(value, (int, float, Network, FunctionType)):
        return OBJECT_BYTES
    if isinstance(value, (tuple, list, dict)):
        return OBJECT_BYTES + sum(map(_bytes_in, value.values() if isinstance(value, dict) else value))
    if isinstance(value, (Tensor, np.ndarray)):
        return 10 * OBJECT_BYTES + value.nbytes
    return _bytes_in(dict(value) if isinstance(value, Trace) else getattr(value, "__dict__", None))


def cached(function: F) -> F:
    """Like `functools.cache`, but bounded, and tensors and drawings are known by their numbers.

    If the first argument is a lesson's settings, only those that the function reads count. So a section that
    never reads `step` is made once for all the steps. Everyone shares the result, so never change it.
    """
    read: tuple[str, ...] = ()  # by any call so far

    @wraps(function)
    def call(first: Any, *rest: Any, **named: Any) -> Any:
        nonlocal read
        is_settings, others = isinstance(first, LessonSettings | Watched), _key((rest, named))
        if "own" in read and first.own.moving:  # no drawing comes twice under the pen
            return function(first, *rest, **named)

        def key(names: tuple[str, ...]) -> Hashable:
            return function, names, _key([getattr(first, x) for x in names] if is_settings else first), others

        if found := RESULTS.get(wanted := key(names := read)):
            return found[0]
        watched = Watched(first)
        result = function(watched if is_settings else first, *rest, **named)
        if not watched._read.issubset(names):
            names = read = tuple(sorted(watched._read.union(read)))
            wanted = key(names)
        RESULTS.put(wanted, (result,), _bytes_in([wanted, result]))
        return result

    return cast(F, call)
