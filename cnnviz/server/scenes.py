"""From the browser's description of a scene to a trace."""

from functools import cache

import numpy as np
import torch
from torch import Tensor

from cnnviz import zoo
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.scoring import in_fastest_layout
from cnnviz.figures.description import labels_of
from cnnviz.importers.shown_example import example_of
from cnnviz.inputs import Drawing, Picture, Steps, prepare
from cnnviz.inputs import scene as layout
from cnnviz.interpret.distortion import NONE, distorted
from cnnviz.network import Architecture, InputSpec, Network, Trace
from cnnviz.recipes.counting import DETECTOR, classifies_digits, has_several_digits
from cnnviz.recipes.reading import page_input, reads_pages
from cnnviz.server import labelled_pictures, pictures, samples
from cnnviz.server.messages import Input, Scene
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import shown

MAX_SIDE_AS_IS = 128


def source_of(given: Input, workspace: Workspace) -> Drawing | Picture:
    if given.picture is None:
        return Drawing.from_pad_units(given.strokes)
    return samples.picture(given.picture) or pictures.get(given.picture, workspace)


def upload_of(scene: Scene, workspace: Workspace) -> Picture | None:
    """The camera's frame, or a file as the user turned it. Other pictures have a colon in their ids."""
    if scene.shot:
        return scene.shot.picture
    if scene.picture is None or ":" in scene.picture:
        return None
    return pictures.get(scene.picture, workspace, scene.turn)


def _unprepared(picture: Picture, spec: InputSpec) -> Tensor:
    """A lesson's input, pixel for pixel and at its own size."""
    if max(picture.pixels.shape[:2]) > MAX_SIDE_AS_IS:
        raise CnnvizError(f"A lesson's input is at most {MAX_SIDE_AS_IS} pixels a side.")
    return spec.normalize(torch.tensor(picture.pixels).permute(2, 0, 1)[: spec.shape[0]] / 255)


def input_of(scene: Scene, architecture: Architecture, workspace: Workspace) -> Tensor | None:
    spec, steps = architecture.input, Steps(**vars(scene.steps))
    if upload := upload_of(scene, workspace):
        if scene.as_is:
            return _unprepared(upload, spec)
        # Under video a detector's input keeps its size, or the page would be laid out anew at each frame.
        if reads_pages(architecture) and not scene.shot:
            return page_input(upload, architecture)[0]
        return prepare(upload, spec, steps)
    if scene.picture and labelled_pictures.is_labelled(scene.picture):
        return labelled_pictures.input_of(scene.picture, architecture, steps, workspace)
    if scene.picture and scene.picture.startswith(shown.PREFIX):
        return example_of(scene.picture, workspace).as_input(spec, steps)
    return prepare(source_of(scene, workspace), spec, steps)


def distorted_input(scene: Scene, architecture: Architecture, workspace: Workspace) -> Tensor | None:
    x = input_of(scene, architecture, workspace)
    return x if x is None or scene.distortion == NONE else distorted(x, architecture.input, scene.distortion)


def why_not_finite(trace: Trace) -> str | None:
    """If an output holds infinity or NaN, words for the layer where that began."""
    if all(np.isfinite(output.numpy()).all() for output in trace.outputs.values()):
        return None
    name = next(layer.name for layer in trace.architecture.layers if not trace[layer.name].isfinite().all())
    what = (
        "infinity: a number too large to hold, or what 1 ÷ 0 or the logarithm of 0 comes to"
        if trace[name].isinf().any()
        else "NaN, which means “not a number”: what 0 ÷ 0 or the square root of −1 comes to"
    )
    return f"For this input, the layer “{labels_of(trace.architecture)[name]}” gives {what}."


def finite(trace: Trace) -> Trace:
    if why := why_not_finite(trace):
        raise CnnvizError(why)
    return trace


def trace_of(scene: Scene, network: Network, workspace: Workspace) -> Trace | None:
    """None where there is no ink."""
    x = distorted_input(scene, network.architecture, workspace)
    return None if x is None else finite(network.trace(x))


def is_crowded(scene: Scene, architecture: Architecture, workspace: Workspace) -> bool:
    """An upload whose digits had to be made too small, to fit the input of a network that finds them."""
    if (
        scene.as_is
        or architecture.input.preparation != "scene"
        or not (upload := upload_of(scene, workspace))
    ):
        return False
    return upload.writing is not None and layout.is_crowded(upload.writing, *architecture.input.shape[1:])


@cache
def _detector() -> Network:
    return in_fastest_layout(zoo.load(DETECTOR, "cpu"))


def has_several(scene: Scene, network: Network, workspace: Workspace) -> bool:
    """A drawing or an upload that has more digits than a classifier can answer for."""
    if scene.as_is or not classifies_digits(network):
        return False
    is_drawn = not (scene.picture or scene.shot)
    source = Drawing.from_pad_units(scene.strokes) if is_drawn else upload_of(scene, workspace)
    return source is not None and has_several_digits(source, network, _detector())
