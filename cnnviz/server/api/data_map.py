"""The data map's requests, and its part of each frame."""

from typing import TypedDict

from cnnviz.figures.encoding import numbers
from cnnviz.interpret.probes import fit_probes, read_out
from cnnviz.network import Trace
from cnnviz.server import analyses
from cnnviz.server.api.explore import job
from cnnviz.server.handlers import Handler
from cnnviz.server.messages import FrameRequest, Subject
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work


class OnMap(TypedDict):
    probes: dict[str, list[float]]


def probes(asked: Subject, model: Model, workspace: Workspace) -> Work[dict[str, float]]:
    fitted = yield from analyses.remembered(model, asked, fit_probes)
    return {name: probe.accuracy for name, probe in fitted.items()}


def on_map(request: FrameRequest, model: Model, trace: Trace) -> OnMap:
    fitted = analyses.kept(model, request.scene, fit_probes) or {}
    return {"probes": {name: numbers(p) for name, p in read_out(fitted, trace).items()}}


HANDLERS: dict[str, Handler] = {"probes": job(Subject, probes)}
