"""A live socket: the browser sends its newest state, and gets one frame back."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, suppress

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from cnnviz.errors import CnnvizError
from cnnviz.server.access import limits
from cnnviz.server.live import frames
from cnnviz.server.messages import failure
from cnnviz.storage.workspace import Workspace

MAX_FRAMES_A_SECOND = 125
STALL_SECONDS = 30  # a browser that takes no frame for this long is disconnected, and may reconnect

Reply = Callable[[str | bytes], Awaitable[bytes]]


def live_route(path: str, open_reply: Callable[[Workspace], AbstractContextManager[Reply]]) -> WebSocketRoute:
    """`open_reply` is entered once for each socket, and left when the socket closes."""

    async def converse(socket: WebSocket, workspace: Workspace, reply: Reply) -> None:
        while (message := await socket.receive())["type"] == "websocket.receive":
            request = message.get("text") or message.get("bytes") or ""
            delay = limits.FRAME_RATE.wait(workspace, max(1, len(request) / limits.BYTES_A_FRAME))
            next_frame_at = time.monotonic() + max(1 / MAX_FRAMES_A_SECOND, delay)
            try:
                frame = await reply(request)
            except Exception as error:
                frame = frames.pack(failure(error))
            async with asyncio.timeout(STALL_SECONDS):
                await socket.send_bytes(frame)
            await asyncio.sleep(next_frame_at - time.monotonic())  # this also lets other sockets run

    async def endpoint(socket: WebSocket) -> None:
        await socket.accept()
        workspace = socket.scope["workspace"]
        try:
            with (
                suppress(WebSocketDisconnect, TimeoutError),
                limits.SOCKETS.held_by(workspace),
                open_reply(workspace) as reply,
            ):
                await converse(socket, workspace, reply)
        except CnnvizError as error:
            await socket.close(1013, str(error))

    return WebSocketRoute(path, endpoint)
