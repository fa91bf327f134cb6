"""Explore's side of the live socket: from a scene to a frame."""

from typing import Any, NamedTuple

import anyio

from cnnviz.figures.encoding import numbers
from cnnviz.figures.explanation import located, worked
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
from cnnviz.server.live.batches import Seen
from cnnviz.server.memory import Cache
from cnnviz.server.messages import Cell, Look, Scene
from cnnviz.storage.workspace import Workspace

QUICK_POINTS = 2000  # a digit has a hundred or two
IDLE_SECONDS = 120
LARGE_TRACES: Cache[Seen] = Cache(260 * 10**6, IDLE_SECONDS)


def index_of(cell: Cell, trace: Trace) -> Index:
    return cell_on_path(trace, cell.layer) if cell.index is None else cell.index


class Kept(NamedTuple):
    scene: Scene
    network: Network  # with the scene's edits
    seen: Seen | None


class Viewer:
    """One socket. It keeps its last trace for a while, since most requests only point about in it."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.model: models.Model | None = None
        self.kept: Cache[Kept] = Cache(0, IDLE_SECONDS)
        self.counted: tuple[object, bool] = (None, False)  # an input, and whether it has several digits

    async def reply(self, message: str | bytes) -> bytes:
        look = Look.model_validate_json(message)
        scene, model = look.scene, self.model
        if model is None or not (model.is_meant_by(scene) and model.is_current):
            model = await anyio.to_thread.run_sync(models.get, scene, self.workspace)
            self.model = None if model.is_large else model
        quick = (
            model.work <= models.QUICK
            and scene.picture is None
            and sum(map(len, scene.strokes)) <= 2 * QUICK_POINTS
        )

        seen, plain = await self.see(scene, model, quick), None
        if look.extra == "changes":
            plain = await self.see(scene.model_copy(update={"distortion": NONE}), model, quick, keep=False)
        if seen is None:
            return frames.pack({"blank": True})
        shapes = seen.trace.architecture.shapes
        if look.shape not in (None, shapes[INPUT]):
            return frames.pack({"shapes": shapes})  # a detector's input has grown, or is back to its own size
        return (
            self.frame(look, model, seen, plain)
            if quick
            else await run_in(FRAMES, self.frame, look, model, seen, plain)
        )

    async def see(self, scene: Scene, model: models.Model, quick: bool, keep: bool = True) -> Seen | None:
        if model.is_large or (scene.picture and reads_pages(model.network.architecture)):
            return await self.see_large(scene, model)
        last = self.kept.get(model.key)
        if last and last.scene == scene:
            return last.seen and last.seen._replace(crowd=1)
        network = (
            last.network if last and last.scene.edits == scene.edits else edited(model.network, scene.edits)
        )
        if quick and not scene.edits and scene.distortion == NONE:
            x = scenes.input_of(scene, network.architecture, self.workspace)
            seen = None if x is None else await batches.trace(model, x)
        else:
            seen = self.alone(scene, network) if quick else await run_in(FRAMES, self.alone, scene, network)
        if keep:
            self.kept.put(model.key, Kept(scene, network, seen), 1)
        return seen

    def alone(self, scene: Scene, network: Network) -> Seen | None:
        trace = scenes.trace_of(scene, network, self.workspace)
        return None if trace is None else Seen(trace, {})

    async def see_large(self, scene: Scene, model: models.Model) -> Seen | None:
        """At 115 MB for VGG-16, and more for a full page, traces are too large to keep one a socket."""
        is_private = scene.picture is not None and samples.picture(scene.picture) is None
        key = (model.key, scene.model_dump_json(), self.workspace if is_private else None)

        def compute() -> Seen | None:
            if seen := LARGE_TRACES.get(key) or self.alone(scene, edited(model.network, scene.edits)):
                LARGE_TRACES.put(key, seen, 4 * seen.trace.architecture.values + 10**7)
            return seen

        return LARGE_TRACES.get(key) or await run_in(LARGE, compute)

    def has_several(self, look: Look, model: models.Model) -> bool:
        """Only finished strokes count, so this is worked out once a stroke and holds still under the pen."""
        scene = look.scene
        strokes = scene.strokes[:-1] if look.moving else scene.strokes
        if (key := (model.key, scene.picture, scene.turn, strokes)) != self.counted[0]:
            finished = scene.model_copy(update={"strokes": strokes})
            self.counted = key, scenes.has_several(finished, model.network, self.workspace)
        return self.counted[1]

    def frame(self, look: Look, model: models.Model, seen: Seen, plain: Seen | None) -> bytes:
        trace, header = seen.trace, dict[str, Any]()
        header["views"], cells = frames.maps(seen, look.views, model)
        if trace.architecture.task == "classes":
            header["prediction"] = frames.prediction(trace)
            if self.has_several(look, model):
                header["several"] = True
        else:
            header["found"] = frames.found(trace)
            header["crowded"] = scenes.is_crowded(look.scene, trace.architecture, self.workspace)
        if look.cell and look.moving and seen.crowd > 1:
            header["hurried"] = True
        elif cell := look.cell:
            header["working"] = worked(trace, cell.layer, index_of(cell, trace), cell.kernel, cell.true_class)
        if look.hover:
            header["hover"] = located(trace, look.hover.layer, index_of(look.hover, trace))
        if look.extra == "probes" and (probes := analyses.fitted_probes(look.scene, model)):
            header["probes"] = {name: numbers(p) for name, p in read_out(probes, trace).items()}
        if plain:
            header["changes"] = changes(plain.trace, trace)
        return frames.pack(header, cells)
