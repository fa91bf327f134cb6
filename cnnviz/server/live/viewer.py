"""Explore's side of the live socket: from a scene to a frame."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from cnnviz.figures.description import listed_outputs
from cnnviz.figures.encoding import numbers
from cnnviz.figures.explanation import explanation_of, located
from cnnviz.figures.segments import segments
from cnnviz.interpret.distortion import changes
from cnnviz.interpret.edits import edited
from cnnviz.interpret.path import cell_on_path
from cnnviz.network import INPUT, Trace
from cnnviz.network.explanation import Index
from cnnviz.server import models, pictures, scenes
from cnnviz.server.access import limits
from cnnviz.server.api.data_map import on_map
from cnnviz.server.executors import FRAMES, LARGE, VIDEO, run_in
from cnnviz.server.live import frames
from cnnviz.server.live.batches import TraceResult
from cnnviz.server.live.camera import over_video
from cnnviz.server.live.sockets import Reply
from cnnviz.server.live.tracer import Tracer, executor_for
from cnnviz.server.messages import CellRequest, FrameRequest, Scene
from cnnviz.storage.workspace import Workspace


def index_of(cell: CellRequest, trace: Trace) -> Index:
    return cell_on_path(trace, cell.layer) if cell.index is None else cell.index


def needs_gradients(request: FrameRequest, trace: Trace) -> bool:
    """For Grad-CAM, or to choose the maps that matter to a class. That may take as long as the pass."""
    if request.over_video and request.over_video.cam_layer:
        return True
    return request.maps_for is not None and any(
        not view.channels and view.count < len(trace.get(view.layer, ())) for view in request.views
    )


class Viewer:
    """Answers the requests of one socket."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.tracer = Tracer(workspace)
        self.model: models.Model | None = None
        self.counted: tuple[object, bool] = (None, False)  # an input, and whether it has several digits

    async def reply(self, message: str | bytes) -> bytes:
        request = FrameRequest.model_validate_json(message)
        scene = request.scene
        model = await self.model_for(scene)
        if scene.shot:
            with limits.CAMERAS.held_by(self.workspace):
                for rate in (limits.VIDEO_RATE, limits.CLASS_VIDEO_RATE):
                    await asyncio.sleep(rate.wait(self.workspace))
                return await run_in(VIDEO, self.video_frame, request, model)
        await pictures.find_ink(scene, model.network.architecture.input, self.workspace)
        # The plain scene goes first, so that the distorted one can start from its prepared input.
        plain = await self.tracer.trace(scene.undistorted, model) if request.extra == "changes" else None
        if (result := await self.tracer.trace(scene, model)) is None:
            return frames.pack(frames.Blank(blank=True))
        shapes = result.trace.architecture.shapes
        if request.shape not in (None, shapes[INPUT]):
            return frames.pack(frames.Resized(shapes=shapes))
        executor = executor_for(scene, model)
        if needs_gradients(request, result.trace):
            executor = executor or FRAMES
        elif executor is None:
            return self.frame(request, model, result, plain)
        elif executor is LARGE:
            executor = FRAMES  # pointing about in a trace need not wait for other people's passes
        return await run_in(executor, self.frame, request, model, result, plain)

    def video_frame(self, request: FrameRequest, model: models.Model) -> bytes:
        """It goes round the tracer and its cache, so that nothing of the camera's picture is kept."""
        network = edited(model.network, request.scene.edits)

        def traced(scene: Scene) -> TraceResult | None:
            trace = scenes.trace_of(scene, network, self.workspace)
            return None if trace is None else TraceResult(trace)

        if (result := traced(request.scene)) is None:
            return frames.pack(frames.Blank(blank=True))
        plain = traced(request.scene.undistorted) if request.extra == "changes" else None
        return self.frame(request, model, result, plain)

    async def model_for(self, scene: Scene) -> models.Model:
        if self.model and self.model.is_meant_by(scene) and self.model.is_current:
            return self.model
        model = await anyio.to_thread.run_sync(models.get, scene, self.workspace)
        self.model = None if model.is_large else model  # an idle socket must not keep a large one in memory
        return model

    def has_several(self, request: FrameRequest, model: models.Model) -> bool:
        """Only finished strokes count, so the answer is computed once a stroke and does not flicker."""
        scene = request.scene
        if scene.shot:
            return scenes.has_several(scene, model.network, self.workspace)
        strokes = scene.strokes[:-1] if request.moving else scene.strokes
        key = (model.key, scene.picture, scene.turn, strokes)
        if key != self.counted[0]:
            finished = scene.model_copy(update={"strokes": strokes})
            self.counted = key, scenes.has_several(finished, model.network, self.workspace)
        return self.counted[1]

    def frame(
        self, request: FrameRequest, model: models.Model, result: TraceResult, plain: TraceResult | None
    ) -> bytes:
        trace, (notes, cells) = result.trace, frames.maps(result, request, model)
        header: frames.FrameHeader = {"views": notes}
        if trace.architecture.task == "classes":
            header["prediction"] = frames.prediction(trace)
            if self.has_several(request, model):
                header["several"] = True
        elif trace.architecture.task == "segmentation":
            if request.views:  # otherwise the browser is only pointing about in the frame that it has
                header["segments"], winners = segments(trace)
                cells += winners
        else:
            header["found"] = frames.found(trace)
            header["crowded"] = scenes.is_crowded(request.scene, trace.architecture, self.workspace)
        if listed := listed_outputs(trace.architecture):
            header["listed"] = {name: numbers(trace[name]) for name in listed}
        if request.cell and request.moving and result.batch_size > 1:
            header["hurried"] = True  # the server is busy, so the explanation waits until the pen lifts
        elif cell := request.cell:
            header["explanation"] = explanation_of(
                trace, cell.layer, index_of(cell, trace), cell.kernel, cell.true_class
            )
        if request.hover:
            header["hover"] = located(trace, request.hover.layer, index_of(request.hover, trace))
        if request.map_layers is not None:
            header["onMap"] = on_map(request, model, trace, self.workspace)
        if plain:
            header["changes"] = changes(plain.trace, trace)
        if request.over_video:
            header["overVideo"] = over_video(request, trace, model.network, self.workspace)
        return frames.pack(header, cells)


@contextmanager
def open_viewer(workspace: Workspace) -> Iterator[Reply]:
    viewer = Viewer(workspace)
    try:
        yield viewer.reply
    finally:
        viewer.tracer.close()
