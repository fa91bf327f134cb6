"""A lesson or Explore with no navigation, for `?embed=true` and for another site's frame.

Both are plain modules, so this page leaves Streamlit out. It loads sooner, and can run no other page.
"""

import json
from functools import cache
from html import escape

from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from cnnviz.figures.colours import RAMPS
from cnnviz.server.access import frames
from cnnviz.server.routes import prefix
from cnnviz.server.styles import for_a_column, theme_styles
from cnnviz.ui.assets import web_folder
from cnnviz.ui.page import WEB, styles_of


@cache
def _theme() -> str:
    return theme_styles(lambda path: f"{{web}}/{path}")


def _page(request: HTTPConnection) -> str:
    # Addresses are relative, since a proxy may strip a prefix that the server never sees.
    app = "../" if frames.page_of(request) and request.scope["path"].endswith("/") else "./"
    files = root = f"{app}cnnviz/"
    if frame := request.scope.get("frame"):
        files, root = (f"{app}{frame.folder}/{name}/" for name in (frames.FILES, frame.id))
    settings = json.dumps({"app": app, "root": root, "pages": frames.PAGES, "ramps": RAMPS})
    page = (WEB / "embed" / "page.html").read_text("utf-8").replace("/* theme */", _theme())
    return page.replace("{settings}", escape(settings)).replace("{web}", escape(files + web_folder()))


class Embedded:
    """ASGI middleware that goes after the guard, and answers in place of Streamlit."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = HTTPConnection(scope)
            if frames.page_of(request) is not None and ("frame" in scope or frames.wants_embedding(request)):
                page = HTMLResponse(_page(request), headers={"Cache-Control": "no-store"})  # it holds an id
                return await page(scope, receive, send)
        await self.app(scope, receive, send)


def style_routes() -> list[Route]:
    """Each page's sheets as one file."""

    def route(name: str, css: str) -> Route:
        async def answer(request: Request) -> Response:
            return Response(css, media_type="text/css")

        return Route(f"{prefix()}/styles/{name}.css", answer)

    return [route("explore", for_a_column(styles_of("explore"))), route("lessons", styles_of("lessons"))]
