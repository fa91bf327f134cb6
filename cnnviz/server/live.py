"""The live socket: the browser sends its newest state, and gets one frame back."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import anyio
from starlette.websockets import WebSocket, WebSocketDisconnect

from cnnviz.experiments.distortion import NONE, changes
from cnnviz.experiments.edits import Edit, edited
from cnnviz.interpret.probes import read_out
from cnnviz.network import Network, Trace
from cnnviz.server import frames, models, scenes, studies, working
from cnnviz.server.messages import Look, Scene, failure

MAX_FRAMES_A_SECOND = 125
QUICK_POINTS = 2000  # a digit has a hundred or two

_workers = anyio.CapacityLimiter(2)


class Viewer:
    """One socket. It keeps its last network and trace, since most requests leave them as they are."""

    def __init__(self, workspace: str) -> None:
        self.workspace = workspace
        self.model: models.Model | None = None
        self.edits: list[Edit] = []
        self.network: Network | None = None  # the model with those edits
        self.scene: Scene | None = None
        self.trace: Trace | None = None

    async def reply(self, message: str | bytes) -> bytes:
        try:
            look = Look.model_validate_json(message)
            if self.model is None or not self.model.is_meant_by(look.scene):
                self.model = await anyio.to_thread.run_sync(models.get, look.scene, self.workspace)
                self.network = self.scene = None
            points = sum(map(len, look.scene.strokes)) // 2
            if self.model.quick and look.scene.picture is None and points <= QUICK_POINTS:
                return self.frame(look, self.model)
            return await anyio.to_thread.run_sync(self.frame, look, self.model, limiter=_workers)
        except Exception as error:
            return frames.pack(failure(error))

    def frame(self, look: Look, model: models.Model) -> bytes:
        scene = look.scene
        if self.network is None or scene.edits != self.edits:
            self.network, self.edits = edited(model.network, scene.edits), scene.edits
        if scene != self.scene:
            self.trace, self.scene = scenes.trace_of(scene, self.network, self.workspace), scene
        if (trace := self.trace) is None:
            return frames.pack({"blank": True})

        header: dict[str, Any] = {}
        header["views"], cells = frames.maps(trace, look.views, model.limits)
        if trace.architecture.task == "classes":
            header["prediction"] = frames.prediction(trace)
        if look.cell:
            header["working"] = working.worked(trace, look.cell)
        if look.hover:
            header["hover"] = working.located(trace, look.hover)
        if look.extra == "probes" and (probes := studies.fitted_probes(scene, model)):
            header["probes"] = {name: frames.numbers(p) for name, p in read_out(probes, trace).items()}
        if look.extra == "changes":
            before = scenes.trace_of(
                scene.model_copy(update={"distortion": NONE}), self.network, self.workspace
            )
            header["changes"] = before and changes(before, trace)
        return frames.pack(header, cells)


async def live(socket: WebSocket) -> None:
    await socket.accept()
    viewer = Viewer(socket.scope["workspace"])
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            rested = time.monotonic() + 1 / MAX_FRAMES_A_SECOND
            await socket.send_bytes(await viewer.reply(message.get("text") or message.get("bytes") or ""))
            await asyncio.sleep(rested - time.monotonic())  # this also gives the others their turn
