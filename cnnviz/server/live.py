"""The live socket: the browser sends its newest state, and gets one frame back."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import anyio
from starlette.websockets import WebSocket, WebSocketDisconnect

from cnnviz.network import Trace
from cnnviz.server import frames, models, scenes
from cnnviz.server.messages import Look, Scene, failure

MAX_FRAMES_A_SECOND = 125
QUICK_POINTS = 2000  # a digit has a hundred or two

_workers = anyio.CapacityLimiter(2)


class Viewer:
    """One socket. It keeps its last trace, since looking around changes nothing in it."""

    def __init__(self, workspace: str) -> None:
        self.workspace = workspace
        self.scene: Scene | None = None
        self.model: models.Model | None = None
        self.trace: Trace | None = None

    async def reply(self, message: str | bytes) -> bytes:
        try:
            look = Look.model_validate_json(message)
            if self.model is None or not self.model.is_meant_by(look.scene):
                self.model = await anyio.to_thread.run_sync(models.get, look.scene, self.workspace)
            points = sum(map(len, look.scene.strokes)) // 2
            if self.model.quick and look.scene.picture is None and points <= QUICK_POINTS:
                return self.frame(look, self.model)
            return await anyio.to_thread.run_sync(self.frame, look, self.model, limiter=_workers)
        except Exception as error:
            return frames.pack(failure(error))

    def frame(self, look: Look, model: models.Model) -> bytes:
        if look.scene != self.scene:
            self.trace = scenes.trace_of(look.scene, model.network, self.workspace)
            self.scene = look.scene
        if self.trace is None:
            return frames.pack({"blank": True})
        header: dict[str, Any] = {}
        header["views"], cells = frames.maps(self.trace, look.views, model.limits)
        if self.trace.architecture.task == "classes":
            header["prediction"] = frames.prediction(self.trace)
        return frames.pack(header, cells)


async def live(socket: WebSocket) -> None:
    await socket.accept()
    viewer = Viewer(socket.scope["workspace"])
    with suppress(WebSocketDisconnect):
        while (message := await socket.receive())["type"] == "websocket.receive":
            rested = time.monotonic() + 1 / MAX_FRAMES_A_SECOND
            await socket.send_bytes(await viewer.reply(message.get("text") or message.get("bytes") or ""))
            await asyncio.sleep(rested - time.monotonic())  # this also gives the others their turn
