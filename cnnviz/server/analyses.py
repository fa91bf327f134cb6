"""The slow questions that the page can ask about a network, and their answers as it shows them."""

from collections.abc import Callable, Hashable
from typing import Any, TypedDict, TypeVar, cast
from weakref import WeakValueDictionary

from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import Heat, heat
from cnnviz.interpret.data import accuracy_on_test_set
from cnnviz.interpret.edits import conv_with_filter, edited
from cnnviz.interpret.gradcam import grad_cam
from cnnviz.interpret.ideal_input import ideal_input
from cnnviz.interpret.occlusion import occlusion
from cnnviz.interpret.probes import Probe, fit_probes
from cnnviz.interpret.saliency import saliency
from cnnviz.interpret.top_patches import Patch, top_patches
from cnnviz.network import INPUT, Network
from cnnviz.network.geometry import footprint
from cnnviz.server import scenes
from cnnviz.server.memory import Cache
from cnnviz.server.messages import OneFilter, Subject, Why
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work

KEPT = 100

T = TypeVar("T")
# A key holds all that its result depends on, edits included, so sharing results reveals nobody's edits.
_results: Cache[Any] = Cache(KEPT, idle=3600)
_under_way: WeakValueDictionary[Hashable, Work[Any]] = WeakValueDictionary()


class Excitement(TypedDict):
    value: float  # the filter's output on the picture
    picture: Heat


class Evidence(TypedDict):
    target: int
    picture: Heat
    evidence: Heat
    footprint: tuple[float, float, float, float]  # on the picture: top, left, height, width


def _key(model: Model, asked: Subject, *question: Hashable) -> Hashable:
    return (model.key, repr(asked.edits), *question)


def _remembered(
    model: Model, asked: Subject, method: Callable[..., Work[T]], *arguments: Hashable
) -> Work[T]:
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


def accuracy(asked: Subject, model: Model, workspace: Workspace) -> Work[float]:
    return _remembered(model, asked, accuracy_on_test_set)


def probes(asked: Subject, model: Model, workspace: Workspace) -> Work[dict[str, float]]:
    fitted = yield from _remembered(model, asked, fit_probes)
    return {name: probe.accuracy for name, probe in fitted.items()}


def fitted_probes(asked: Subject, model: Model) -> dict[str, Probe] | None:
    return _results.get(_key(model, asked, fit_probes))


def _picture(network: Network, x: Tensor) -> Heat:
    return heat(network.architecture.input.denormalize(x), limit=1)


def _patch(network: Network, patch: Patch) -> Excitement:
    _, rows, columns = patch.field or map(range, patch.x.shape)
    seen = patch.x[:, rows.start : rows.stop, columns.start : columns.stop]
    return {"value": patch.value, "picture": _picture(network, seen)}


def _of_filter(model: Model, asked: OneFilter, method: Callable[[Network, str, int], Work[T]]) -> Work[T]:
    layer = conv_with_filter(model.network.architecture, asked.layer, asked.filter)
    return _remembered(model, asked, method, layer.name, asked.filter)


def patches(asked: OneFilter, model: Model, workspace: Workspace) -> Work[list[Excitement]]:
    found = yield from _of_filter(model, asked, top_patches)
    return [_patch(model.network, patch) for patch in found]


def ideal(asked: OneFilter, model: Model, workspace: Workspace) -> Work[Excitement]:
    found = yield from _of_filter(model, asked, ideal_input)
    return _patch(model.network, found)


def why(asked: Why, model: Model, workspace: Workspace) -> Work[Evidence | None]:
    """One map of evidence, with the input and the class that it is about."""
    network = edited(model.network, asked.edits)
    if network.architecture.task == "segmentation":
        raise CnnvizError(
            "This explains one answer for the whole picture, and a segmentation has one a pixel."
        )
    if (trace := scenes.trace_of(asked, network, workspace)) is None:
        return None
    x, scores = trace[INPUT], trace[network.architecture.scores]
    target = int(scores.argmax()) if asked.target is None else asked.target
    if target >= len(scores):
        raise CnnvizError("There is no such class.")
    if asked.method == "gradcam":
        evidence = grad_cam(network, x, target, asked.layer)
    elif asked.method == "saliency":
        evidence = saliency(network, x, target)
    else:
        evidence = yield from occlusion(network, x, target)
    return {
        "target": target,
        "picture": _picture(network, x),
        "evidence": heat(evidence[None]),
        "footprint": footprint(network.architecture, asked.layer if asked.method == "gradcam" else INPUT),
    }
