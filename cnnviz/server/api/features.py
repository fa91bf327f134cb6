"""Requests about what excites a filter."""

from collections.abc import Callable
from typing import TypedDict, TypeVar

from cnnviz.figures.encoding import Heat
from cnnviz.interpret.edits import conv_with_filter
from cnnviz.interpret.ideal_input import ideal_input
from cnnviz.interpret.top_patches import Patch, top_patches
from cnnviz.network import Network
from cnnviz.server import analyses
from cnnviz.server.api.explore import job
from cnnviz.server.handlers import Handler
from cnnviz.server.messages import OneFilter
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work

T = TypeVar("T")


class Excitement(TypedDict):
    value: float  # the filter's output on the picture
    picture: Heat


def _patch(network: Network, patch: Patch) -> Excitement:
    _, rows, columns = patch.field or map(range, patch.x.shape)
    seen = patch.x[:, rows.start : rows.stop, columns.start : columns.stop]
    return {"value": patch.value, "picture": analyses.picture(network, seen)}


def _of_filter(model: Model, asked: OneFilter, method: Callable[[Network, str, int], Work[T]]) -> Work[T]:
    layer = conv_with_filter(model.network.architecture, asked.layer, asked.filter)
    return analyses.remembered(model, asked, method, layer.name, asked.filter)


def patches(asked: OneFilter, model: Model, workspace: Workspace) -> Work[list[Excitement]]:
    found = yield from _of_filter(model, asked, top_patches)
    return [_patch(model.network, patch) for patch in found]


def ideal(asked: OneFilter, model: Model, workspace: Workspace) -> Work[Excitement]:
    found = yield from _of_filter(model, asked, ideal_input)
    return _patch(model.network, found)


HANDLERS: dict[str, Handler] = {"patches": job(OneFilter, patches), "ideal": job(OneFilter, ideal)}
