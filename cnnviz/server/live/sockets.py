"""A live socket: the browser sends its newest state, and gets one frame back."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from cnnviz.errors import CnnvizError
from cnnviz.server.access import limits
from cnnviz.server.live import frames
from cnnviz.server.messages import failure
from cnnviz.storage.workspace import Workspace

MAX_FRAMES_A_SECOND = 125
STALL_SECONDS = 30  # a browser that takes no frame for this long is let go, and may connect again

Reply = Callable[[str | bytes], Awaitable[bytes]]


def live_route(path: str, replier_for: Callable[[Workspace], Reply]) -> WebSocketRoute:
    """`replier_for` is called once for each socket, with its workspace."""

    async def converse(socket: WebSocket, workspace: Workspace) -> None:
        reply = replier_for(workspace)
        while (message := await socket.receive())["type"] == "websocket.receive":
            request = message.get("text") or message.get("bytes") or ""
            ahead = limits.FRAME_RATE.wait(workspace, max(1, len(request) / limits.BYTES_A_FRAME))
            rested = time.monotonic() + max(1 / MAX_FRAMES_A_SECOND, ahead)
            try:
                frame = await reply(request)
            except Exception as error:
                frame = frames.pack(failure(error))
            async with asyncio.timeout(STALL_SECONDS):
                await socket.send_bytes(frame)
            await asyncio.sleep(rested - time.monotonic())  # this also gives the others their turn

    async def endpoint(socket: WebSocket) -> None:
        await socket.accept()
        try:
            with (
                suppress(WebSocketDisconnect, TimeoutError),
                limits.SOCKETS.held_by(socket.scope["workspace"]),
            ):
                await converse(socket, socket.scope["workspace"])
        except CnnvizError as error:
            await socket.close(1013, str(error))

    return WebSocketRoute(path, endpoint)
