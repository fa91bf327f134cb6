"""Adds the scripts in web/browsers to Streamlit's HTML page, which has no setting for that.

They must run before Streamlit's own, since in an old browser that fails before it draws anything.
The banner in web/connection and the note in web/loading.html come the same way, so that every page has them.
So does what makes a first load smaller.
"""

import json
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from cnnviz.server.access.rules import is_classroom
from cnnviz.ui.assets import web_folder
from cnnviz.ui.page import WEB

# With these, the page might come compressed, in part, or not at all.
_SHORTCUTS = (b"accept-encoding", b"range", b"if-none-match", b"if-modified-since")
_UNUSED_FONT = re.compile(rb'<link\s+rel="preload"[^>]+SourceSans[^>]+>')  # the theme has its own


class OldBrowsers:
    """ASGI middleware. Plain scripts at the end of the body run before any module does."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        # Relative, since a proxy may strip a prefix that the server never sees.
        web = f"./cnnviz/{web_folder()}"
        # So a module that is imported by its plain address is the same one, and is kept by the browser too.
        addresses = json.dumps({"imports": {"./cnnviz/web/": f"{web}/"}})
        self.import_map = f'<script type="importmap">{addresses}</script>'.encode()
        inline = "".join((WEB / name).read_text("utf-8") for name in ("fonts/sparing.html", "loading.html"))
        self.scripts = (
            f"{inline}"
            f'<script src="{web}/browsers/too-old.js"></script>'
            f'<script src="{web}/browsers/polyfills.js"></script>'
            f'<script type="module" src="{web}/connection/banner.js"></script>'
            f'<link rel="stylesheet" href="{web}/connection/banner.css">'
            + (f'<script type="module" src="{web}/room/main.js"></script>' if is_classroom() else "")
        ).encode()

    def completed(self, page: bytes) -> bytes:
        page = _UNUSED_FONT.sub(b"", page).replace(b"<title>", self.import_map + b"<title>")
        return page.replace(b"</body>", self.scripts + b"</body>")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "text/html" not in Headers(scope=scope).get("accept", ""):
            return await self.app(scope, receive, send)
        is_page = False

        async def send_with_scripts(message: Message) -> None:
            nonlocal is_page
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if is_page := headers.get("content-type", "").startswith("text/html"):
                    del headers["content-length"]
            elif is_page:
                message["body"] = self.completed(message.get("body", b""))
            await send(message)

        kept = [(name, value) for name, value in scope["headers"] if name not in _SHORTCUTS]
        await self.app({**scope, "headers": kept}, receive, send_with_scripts)
