"""The scripts and styles that Streamlit and cnnviz ship. Each is compressed once, and a browser keeps it.

They are the same for everyone, so no secret and no visitor's text is ever compressed here.
"""

import asyncio
import gzip
import hashlib
from functools import cache
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.file_util import get_static_dir

from cnnviz.server.access.rules import base_path
from cnnviz.ui.page import WEB

KINDS = {".js": "text/javascript", ".css": "text/css"}
FOR_GOOD = {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}


def _assets_in(folder: Path) -> dict[str, Path]:
    paths = (path for path in sorted(folder.rglob("*")) if path.suffix in KINDS)
    return {path.relative_to(folder).as_posix(): path for path in paths}


@cache
def web_folder() -> str:
    """The name that pages know web/ by. It changes with the files, so that what is kept is never stale."""
    digest = hashlib.sha256()
    for name, path in _assets_in(WEB).items():
        digest.update(name.encode() + path.read_bytes())
    return f"web-{digest.hexdigest()[:10]}"


def _compressed(path: Path) -> bytes:
    return gzip.compress(path.read_bytes(), 6)


class Assets:
    """ASGI middleware that goes after the guard. What it does not answer is served as a plain file."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        # Streamlit's files have their versions in their own names.
        folders = {"static": Path(get_static_dir(), "static"), f"cnnviz/{web_folder()}": WEB}
        self.paths = {
            f"{base_path()}/{address}/{name}": path
            for address, folder in folders.items()
            for name, path in _assets_in(folder).items()
        }
        self.bodies: dict[Path, asyncio.Future[bytes]] = {}  # a class that arrives at once waits for one

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = self.paths.get(scope["path"]) if scope.get("method") == "GET" else None
        if path is None or "gzip" not in Headers(scope=scope).get("accept-encoding", ""):
            return await self.app(scope, receive, send)
        if path not in self.bodies:
            self.bodies[path] = asyncio.ensure_future(asyncio.to_thread(_compressed, path))
        body, kind = await asyncio.shield(self.bodies[path]), KINDS[path.suffix]
        await Response(body, 200, FOR_GOOD | {"Content-Encoding": "gzip"}, kind)(scope, receive, send)
