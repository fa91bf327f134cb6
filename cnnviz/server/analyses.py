"""The answers to slow questions about a network, worked out once for everyone who asks."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast
from weakref import WeakValueDictionary

from torch import Tensor

from cnnviz.figures.encoding import Heat, heat
from cnnviz.interpret.data import accuracy_on_test_set
from cnnviz.interpret.edits import edited
from cnnviz.network import Network
from cnnviz.server.memory import Cache
from cnnviz.server.messages import Subject
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work

KEPT = 100

T = TypeVar("T")
# A key holds all that its result depends on, edits included, so sharing results reveals nobody's edits.
_results: Cache[Any] = Cache(KEPT, idle=3600)
_under_way: WeakValueDictionary[Hashable, Work[Any]] = WeakValueDictionary()


def _key(model: Model, asked: Subject, *question: Hashable) -> Hashable:
    return (model.key, repr(asked.edits), *question)


def remembered(model: Model, asked: Subject, method: Callable[..., Work[T]], *arguments: Hashable) -> Work[T]:
    """Run a method on the edited network. Those who ask alike take turns at the same work."""
    key = _key(model, asked, method, *arguments)
    work = _under_way.get(key) or method(edited(model.network, asked.edits), *arguments)
    _under_way[key] = work
    while (result := _results.get(key)) is None:
        try:
            yield next(work)
        except StopIteration as stop:
            if stop.value is None:  # it failed in someone else's turn, so meet the error afresh
                work = method(edited(model.network, asked.edits), *arguments)
            else:
                _results.put(key, stop.value, 1)
    return cast(T, result)


def kept(model: Model, asked: Subject, method: Callable[..., Work[T]], *arguments: Hashable) -> T | None:
    """What `remembered` has found, if it has finished."""
    return cast(T | None, _results.get(_key(model, asked, method, *arguments)))


def accuracy(asked: Subject, model: Model, workspace: Workspace) -> Work[float]:
    return remembered(model, asked, accuracy_on_test_set)


def picture(network: Network, x: Tensor) -> Heat:
    return heat(network.architecture.input.denormalize(x), limit=1)
