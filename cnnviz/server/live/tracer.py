"""From a scene to its trace: out of the cache, or else by a forward pass."""

from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from torch import Tensor

from cnnviz.caching import Cache
from cnnviz.interpret.distortion import NONE, distorted
from cnnviz.network import INPUT
from cnnviz.recipes.reading import reads_pages
from cnnviz.server import samples, scenes
from cnnviz.server.executors import FRAMES, LARGE, PICTURES, run_in
from cnnviz.server.live import batches
from cnnviz.server.live.batches import Batch, TraceResult
from cnnviz.server.messages import Scene
from cnnviz.server.models import QUICK, Model
from cnnviz.storage.workspace import Workspace

QUICK_POINTS = 2000  # a drawn digit has a hundred or two
EDITED_BYTES = 10**7  # about the most that the edited copies of a network's layers take


class Cached(NamedTuple):
    scene: Scene
    model: Model  # with the scene's edits
    result: TraceResult


TRACES: Cache[Cached] = Cache(260 * 10**6, idle=120)  # room for two of VGG-16's


def executor_for(scene: Scene, model: Model) -> ThreadPoolExecutor | None:
    """None means the event loop, for a pass that takes less time than handing it to a thread."""
    if model.is_large or (scene.picture and reads_pages(model.network.architecture)):
        return LARGE
    if scene.picture is not None:
        return PICTURES
    points = sum(map(len, scene.strokes)) // 2
    return None if model.work <= QUICK and points <= QUICK_POINTS else FRAMES


def _is_changed(scene: Scene) -> bool:
    return bool(scene.strokes or scene.edits or scene.distortion != NONE)


def _with_edits(scene: Scene, model: Model, last: Cached | None) -> Model:
    if not scene.edits:
        return model
    return last.model if last and last.scene.edits == scene.edits else model.with_edits(scene.edits)


class Tracer:
    """One socket's. Most requests only point at other cells of the same scene, so traces are cached."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.last_upload: Hashable = None  # the key of its trace

    async def trace(self, scene: Scene, model: Model) -> TraceResult | None:
        """None where there is no ink."""
        if (last := self._last(scene, model)) and last.scene == scene:
            return last.result
        if executor := executor_for(scene, model):
            return await run_in(executor, self._trace_alone, scene, model)
        if (x := self._input(scene, model)) is None:
            return None
        model = _with_edits(scene, model, last)
        return self._keep(scene, model, await batches.trace(model, x))

    def close(self) -> None:
        for is_distorted in (False, True):
            TRACES.drop((self, is_distorted))

    def _trace_alone(self, scene: Scene, model: Model) -> TraceResult | None:
        if (last := self._last(scene, model)) and last.scene == scene:
            return last.result  # someone ahead in the queue asked for the same picture
        if (x := self._input(scene, model)) is None:
            return None
        model = _with_edits(scene, model, last)
        if model.is_large:  # a batch needs a second copy of the weights
            return self._keep(scene, model, TraceResult(scenes.finite(model.network.trace(x))))
        return self._keep(scene, model, Batch([model], [x]).result(0))

    def _input(self, scene: Scene, model: Model) -> Tensor | None:
        """A distortion starts from the plain scene's input, if that has just been prepared."""
        architecture = model.network.architecture
        if scene.distortion != NONE:
            plain = scene.undistorted
            if (last := self._last(plain, model)) and last.scene == plain:
                return distorted(last.result.trace[INPUT], architecture.input, scene.distortion)
        return scenes.distorted_input(scene, architecture, self.workspace)

    def _key(self, scene: Scene, model: Model) -> Hashable:
        """Strokes, edits and distortions change at every move, so a socket keeps only its newest.

        It has two places, since the Distort tab compares a distorted scene with the plain one.
        An unchanged picture is shared: a sample with everyone, and an upload with its owner's other tabs.
        """
        if scene.picture is None or _is_changed(scene):
            return self, scene.distortion != NONE
        owner = None if samples.picture(scene.picture) else self.workspace
        return owner, model.key, scene.model_dump_json()

    def _last(self, scene: Scene, model: Model) -> Cached | None:
        last = TRACES.get(self._key(scene, model))
        return last if last and last.model.key == model.key else None

    def _keep(self, scene: Scene, model: Model, result: TraceResult) -> TraceResult:
        architecture = result.trace.architecture
        size = 4 * architecture.values + min(4 * architecture.parameters, EDITED_BYTES)
        key = self._key(scene, model)
        if scene.picture and not samples.picture(scene.picture) and not _is_changed(scene):
            # The next trace then takes the old one's memory. New memory can cost as much time as the pass.
            TRACES.drop(self.last_upload)
            self.last_upload = key
        TRACES.put(key, Cached(scene, model, TraceResult(result.trace, result.row)), size)
        return result
