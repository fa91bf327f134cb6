"""Explore's side of the live socket: from a scene to a frame."""

from typing import Any, NamedTuple

import anyio

from cnnviz.figures.encoding import numbers
from cnnviz.figures.explanation import explanation_of, located
from cnnviz.interpret.distortion import NONE, changes
from cnnviz.interpret.edits import edited
from cnnviz.interpret.path import cell_on_path
from cnnviz.interpret.probes import read_out
from cnnviz.network import INPUT, Network, Trace
from cnnviz.network.explanation import Index
from cnnviz.recipes.reading import reads_pages
from cnnviz.server import analyses, models, samples, scenes
from cnnviz.server.executors import FRAMES, LARGE, run_in
from cnnviz.server.live import batches, frames
from cnnviz.server.live.batches import TraceResult
from cnnviz.server.memory import Cache
from cnnviz.server.messages import CellRequest, FrameRequest, Scene
from cnnviz.storage.workspace import Workspace

QUICK_POINTS = 2000  # a digit has a hundred or two
IDLE_SECONDS = 120
LARGE_TRACES: Cache[TraceResult] = Cache(260 * 10**6, IDLE_SECONDS)


def index_of(cell: CellRequest, trace: Trace) -> Index:
    return cell_on_path(trace, cell.layer) if cell.index is None else cell.index


class Kept(NamedTuple):
    scene: Scene
    network: Network  # with the scene's edits
    result: TraceResult | None


class Viewer:
    """One socket. It keeps its last trace for a while, since most requests only point about in it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.model: models.Model | None = None
        self.kept: Cache[Kept] = Cache(0, IDLE_SECONDS)
        self.counted: tuple[object, bool] = (None, False)  # an input, and whether it has several digits

    async def reply(self, message: str | bytes) -> bytes:
        request = FrameRequest.model_validate_json(message)
        scene, model = request.scene, self.model
        if model is None or not (model.is_meant_by(scene) and model.is_current):
            model = await anyio.to_thread.run_sync(models.get, scene, self.workspace)
            self.model = None if model.is_large else model
        quick = (
            model.work <= models.QUICK
            and scene.picture is None
            and sum(map(len, scene.strokes)) <= 2 * QUICK_POINTS
        )

        result, plain = await self.see(scene, model, quick), None
        if request.extra == "changes":
            plain = await self.see(scene.model_copy(update={"distortion": NONE}), model, quick, keep=False)
        if result is None:
            return frames.pack({"blank": True})
        shapes = result.trace.architecture.shapes
        if request.shape not in (None, shapes[INPUT]):
            return frames.pack({"shapes": shapes})  # a detector's input has grown, or is back to its own size
        return (
            self.frame(request, model, result, plain)
            if quick
            else await run_in(FRAMES, self.frame, request, model, result, plain)
        )

    async def see(
        self, scene: Scene, model: models.Model, quick: bool, keep: bool = True
    ) -> TraceResult | None:
        if model.is_large or (scene.picture and reads_pages(model.network.architecture)):
            return await self.see_large(scene, model)
        last = self.kept.get(model.key)
        if last and last.scene == scene:
            return last.result and last.result._replace(crowd=1)
        network = (
            last.network if last and last.scene.edits == scene.edits else edited(model.network, scene.edits)
        )
        if quick and not scene.edits and scene.distortion == NONE:
            x = scenes.input_of(scene, network.architecture, self.workspace)
            result = None if x is None else await batches.trace(model, x)
        else:
            result = self.alone(scene, network) if quick else await run_in(FRAMES, self.alone, scene, network)
        if keep:
            self.kept.put(model.key, Kept(scene, network, result), 1)
        return result

    def alone(self, scene: Scene, network: Network) -> TraceResult | None:
        trace = scenes.trace_of(scene, network, self.workspace)
        return None if trace is None else TraceResult(trace, {})

    async def see_large(self, scene: Scene, model: models.Model) -> TraceResult | None:
        """At 115 MB for VGG-16, and more for a full page, traces are too large to keep one a socket."""
        is_private = scene.picture is not None and samples.picture(scene.picture) is None
        key = (model.key, scene.model_dump_json(), self.workspace if is_private else None)

        def compute() -> TraceResult | None:
            if result := LARGE_TRACES.get(key) or self.alone(scene, edited(model.network, scene.edits)):
                LARGE_TRACES.put(key, result, 4 * result.trace.architecture.values + 10**7)
            return result

        return LARGE_TRACES.get(key) or await run_in(LARGE, compute)

    def has_several(self, request: FrameRequest, model: models.Model) -> bool:
        """Only finished strokes count, so this is worked out once a stroke and holds still under the pen."""
        scene = request.scene
        strokes = scene.strokes[:-1] if request.moving else scene.strokes
        if (key := (model.key, scene.picture, scene.turn, strokes)) != self.counted[0]:
            finished = scene.model_copy(update={"strokes": strokes})
            self.counted = key, scenes.has_several(finished, model.network, self.workspace)
        return self.counted[1]

    def frame(
        self, request: FrameRequest, model: models.Model, result: TraceResult, plain: TraceResult | None
    ) -> bytes:
        trace, header = result.trace, dict[str, Any]()
        header["views"], cells = frames.maps(result, request.views, model)
        if trace.architecture.task == "classes":
            header["prediction"] = frames.prediction(trace)
            if self.has_several(request, model):
                header["several"] = True
        else:
            header["found"] = frames.found(trace)
            header["crowded"] = scenes.is_crowded(request.scene, trace.architecture, self.workspace)
        if request.cell and request.moving and result.crowd > 1:
            header["hurried"] = True
        elif cell := request.cell:
            header["explanation"] = explanation_of(
                trace, cell.layer, index_of(cell, trace), cell.kernel, cell.true_class
            )
        if request.hover:
            header["hover"] = located(trace, request.hover.layer, index_of(request.hover, trace))
        if request.extra == "probes" and (probes := analyses.fitted_probes(request.scene, model)):
            header["probes"] = {name: numbers(p) for name, p in read_out(probes, trace).items()}
        if plain:
            header["changes"] = changes(plain.trace, trace)
        return frames.pack(header, cells)
