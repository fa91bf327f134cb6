"""How many workspaces one address may start to use.

Every other limit is for each workspace, so a client that dropped its cookie would escape them all.
A whole class may share that client's address. So those with a page open, as students have, are counted apart.
"""

import sys
from contextlib import ExitStack

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.server.access import cookies, page_socket
from cnnviz.server.access.limits import AtOnce, Rate
from cnnviz.server.messages import failure
from cnnviz.storage.workspace import Workspace

HOUR = 3600
WITH_A_PAGE = Rate(600 / HOUR, burst=600)
WITHOUT_A_PAGE = Rate(200 / HOUR, burst=200)
WITHOUT_A_COOKIE = Rate(20 / HOUR, burst=20)
FRAMES = Rate(3000 / HOUR, burst=3000)  # each frame of each course page is new at every load

# Anyone who can read a course page can make frames. All together, they leave most of the server to the class.
ALL_FRAMES = Workspace("frames")
FRAMES_AT_ONCE = {
    "websocket": AtOnce("frames open", each=sys.maxsize, in_all=500),
    "http": AtOnce("requests from frames", each=sys.maxsize, in_all=200),
}

_admitted: Cache[bool] = Cache(100_000, idle=24 * HOUR)


def admit(request: HTTPConnection) -> None:
    workspace: Workspace = request.scope["workspace"]
    if workspace.teaches or _admitted.get(workspace):
        return
    if not workspace.folder.exists():  # whoever has saved something is never turned away
        address = Workspace(request.client.host if request.client else "unknown")
        if "frame" in request.scope:
            FRAMES.check(address, "new frames from your network")
        elif request.cookies.get(cookies.WORKSPACE) != workspace.visitor:
            WITHOUT_A_COOKIE.check(address, "requests with no cookie. This site needs cookies")
        else:
            rate = WITH_A_PAGE if page_socket.is_present(workspace) else WITHOUT_A_PAGE
            rate.check(address, "new visitors from your network")
    _admitted.put(workspace, True, 1)


class Newcomers:
    """ASGI middleware for cnnviz's own routes. Fetching a file uses no workspace, so it is not counted."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with ExitStack() as places:
            try:
                if scope.get("method") not in ("GET", "HEAD"):
                    admit(HTTPConnection(scope))
                    if "frame" in scope:
                        places.enter_context(FRAMES_AT_ONCE[scope["type"]].held_by(ALL_FRAMES))
            except CnnvizError as error:
                if scope["type"] == "http":
                    return await JSONResponse(failure(error), 429)(scope, receive, send)
                socket = WebSocket(scope, receive, send)
                await socket.accept()
                return await socket.close(1013, str(error))
            await self.app(scope, receive, send)
