"""The Why? tab's requests."""

from typing import TypedDict

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import Heat, heat
from cnnviz.interpret.edits import edited
from cnnviz.interpret.gradcam import grad_cam
from cnnviz.interpret.occlusion import occlusion
from cnnviz.interpret.saliency import saliency
from cnnviz.network import INPUT
from cnnviz.network.geometry import footprint
from cnnviz.server import analyses, scenes
from cnnviz.server.api.explore import job
from cnnviz.server.handlers import Handler
from cnnviz.server.messages import Why
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work


class Evidence(TypedDict):
    target: int
    picture: Heat
    evidence: Heat
    footprint: tuple[float, float, float, float]  # on the picture: top, left, height, width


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
        "picture": analyses.picture(network, x),
        "evidence": heat(evidence[None]),
        "footprint": footprint(network.architecture, asked.layer if asked.method == "gradcam" else INPUT),
    }


HANDLERS: dict[str, Handler] = {"why": job(Why, why)}
