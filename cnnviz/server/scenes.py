"""From the browser's description of a scene to a trace."""

import numpy as np

from cnnviz.errors import CnnvizError
from cnnviz.experiments.distortion import NONE, distorted
from cnnviz.inputs import Drawing, Picture, Steps, prepare
from cnnviz.network import Network, Trace
from cnnviz.server import pictures
from cnnviz.server.messages import PAD_UNITS, Scene


def trace_of(scene: Scene, network: Network, workspace: str) -> Trace | None:
    """None where there is no ink."""
    source: Drawing | Picture
    if scene.picture is None:
        source = Drawing([np.reshape(stroke, (-1, 2)) / PAD_UNITS for stroke in scene.strokes])
    else:
        source = pictures.get(scene.picture, workspace)
    x = prepare(source, network.architecture.input, Steps(**vars(scene.steps)))
    if x is None:
        return None
    if scene.distortion != NONE:
        x = distorted(x, network.architecture.input, scene.distortion)
    trace = network.trace(x)
    if not trace.output.isfinite().all():
        raise CnnvizError("This network's numbers grow too large to hold.")
    return trace
