"""What a frame says about the camera's picture: where the input lies on it, and Grad-CAM."""

from typing import TypedDict

from cnnviz.inputs.placing import Place, place_of
from cnnviz.interpret.edits import edited
from cnnviz.network import INPUT, Network, Trace
from cnnviz.server import scenes
from cnnviz.server.api.why import Evidence, grad_cam_evidence
from cnnviz.server.messages import FrameRequest
from cnnviz.storage.workspace import Workspace


class OverVideo(TypedDict, total=False):
    place: Place
    cam: Evidence


def over_video(request: FrameRequest, trace: Trace, network: Network, workspace: Workspace) -> OverVideo:
    """Both come from the frame's own trace, and so are about the very picture whose answer it carries."""
    scene, asked, marks = request.scene, request.over_video, OverVideo()
    if picture := scenes.upload_of(scene, workspace):
        marks["place"] = place_of(trace[INPUT], picture, trace.architecture.input)
    if asked and asked.cam_layer:
        marks["cam"] = grad_cam_evidence(edited(network, scene.edits), trace, asked.target, asked.cam_layer)
    return marks
