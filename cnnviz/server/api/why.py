"""The Why? tab's requests."""

import math
from typing import NotRequired, TypedDict

from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import Heat, heat
from cnnviz.interpret.data import seconds_for
from cnnviz.interpret.edits import edited
from cnnviz.interpret.gradcam import grad_cam_of
from cnnviz.interpret.occlusion import PASSES, occlusion
from cnnviz.interpret.saliency import saliency
from cnnviz.network import INPUT, Network, Trace
from cnnviz.network.geometry import footprint
from cnnviz.server import analyses, scenes
from cnnviz.server.api.explore import job
from cnnviz.server.handlers import Handler
from cnnviz.server.messages import Why
from cnnviz.server.models import Model
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Ahead, Work

WORTH_A_PREVIEW = 3  # seconds, as guessed. On a quicker network, or a GPU, a coarse map would only flash by


class Evidence(TypedDict):
    target: int
    evidence: Heat
    footprint: tuple[float, float, float, float]  # on the input: top, left, height, width
    picture: NotRequired[Heat]  # the input. A frame of video has that among its maps
    coarse: NotRequired[bool]  # it is from only some of the patches, and the full map follows


def _target(trace: Trace, chosen: int | None) -> int:
    """The class to explain. With none chosen, it is the answer."""
    if trace.architecture.task == "segmentation":
        raise CnnvizError(
            "This explains one answer for the whole picture, and a segmentation has one a pixel."
        )
    scores = trace[trace.architecture.scores]
    if chosen is not None and chosen >= len(scores):
        raise CnnvizError("There is no such class.")
    return int(scores.argmax()) if chosen is None else chosen


def grad_cam_evidence(network: Network, trace: Trace, chosen: int | None, layer: str) -> Evidence:
    """Its limit is its peak, since the page draws contours at shares of that."""
    target = _target(trace, chosen)
    cam = grad_cam_of(network, trace, target, layer)
    if not math.isfinite(peak := float(cam.max())):
        raise CnnvizError("For this input, Grad-CAM's gradient is infinite or not a number.")
    return {
        "target": target,
        "evidence": heat(cam[None], peak),
        "footprint": footprint(trace.architecture, layer),
    }


def why(asked: Why, model: Model, workspace: Workspace) -> Work[Evidence | None]:
    """One map of evidence, with the input and the class that it is about."""
    seconds = seconds_for(model.network, PASSES if asked.method == "occlusion" else 3)
    yield Ahead(seconds)
    network = edited(model.network, asked.edits)
    if (trace := scenes.trace_of(asked, network, workspace)) is None:
        return None
    x, target = trace[INPUT], _target(trace, asked.target)
    picture = analyses.picture(network, x)
    if asked.method == "gradcam":
        return {**grad_cam_evidence(network, trace, target, asked.layer), "picture": picture}

    def reply(evidence: Tensor) -> Evidence:
        place = footprint(network.architecture, INPUT)
        return {"target": target, "picture": picture, "evidence": heat(evidence[None]), "footprint": place}

    def coarse_reply(evidence: Tensor) -> Evidence:
        return reply(evidence) | {"coarse": True}

    if asked.method == "saliency":
        return reply(saliency(network, x, target))
    is_slow = seconds > WORTH_A_PREVIEW and network.device.type == "cpu"
    work = occlusion(edited(model.quickest, asked.edits), x, target, coarse_reply if is_slow else None)
    return reply((yield from work))


HANDLERS: dict[str, Handler] = {"why": job(Why, why)}
