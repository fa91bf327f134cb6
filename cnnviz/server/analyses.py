"""The answers to slow questions about a network, worked out once for everyone who asks."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from torch import Tensor

from cnnviz.figures.encoding import Heat, heat
from cnnviz.interpret.data import accuracy_on_test_set
from cnnviz.interpret.edits import edited
from cnnviz.network import Network
from cnnviz.server.memory import Cache
from cnnviz.server.messages import Subject
from cnnviz.server.models import Model
from cnnviz.server.shared_work import once
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work

KEPT = 100

T = TypeVar("T")
# A key holds all that its result depends on, edits included, so sharing results reveals nobody's edits.
_results: Cache[Any] = Cache(KEPT, idle=3600)


def remembered(model: Model, asked: Subject, method: Callable[..., Work[T]], *arguments: Hashable) -> Work[T]:
    """Run a method on the edited network. Those who ask alike take turns at the same work."""
    key = (model.key, repr(asked.edits), method, *arguments)
    return once(_results, key, lambda: method(edited(model.network, asked.edits), *arguments), lambda _: 1)


def accuracy(asked: Subject, model: Model, workspace: Workspace) -> Work[float]:
    return remembered(model, asked, accuracy_on_test_set)


def picture(network: Network, x: Tensor) -> Heat:
    return heat(network.architecture.input.denormalize(x), limit=1)
