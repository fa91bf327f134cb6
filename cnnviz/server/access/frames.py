"""Letting in another site's frame, as an anonymous visitor who can store nothing.

A frame may have no cookies, or it may have the owner's, and over plain HTTP no header says that it is one.
So its page is known by its address, and asks for all else under /framed/TOKEN/ID/, where no cookie counts.
"""

import re
import secrets
from dataclasses import dataclass

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response

from cnnviz.lessons import COURSE
from cnnviz.server.access import framing, origins
from cnnviz.server.access.rules import base_path
from cnnviz.storage.workspace import Workspace

PAGES = ("", "lessons", *COURSE)  # the first is Explore
FOLDERS = ("web/", "web-", "photos/", "stored/", "styles/")
# All that a frame may ask for. A route belongs here only if it writes nothing and knows nothing of a class.
ROUTES = (
    *("ping", "live", "lesson", "course", "covers", "menu", "picture", "describe", "model-change", "filters"),
    *("accuracy", "why", "tour", "picture-at", "picture-now", "mistakes", "two-classes", "patches", "ideal"),
    *("map-plan", "map-sheet", "map-picture", "layer-map", "probes"),
)
FILES = "files"  # in place of an id, so that the browser keeps one copy of the scripts for all its frames

_ADDRESS = re.compile(rf"([^/]+)/([0-9a-f]{{32}}|{FILES})/(.+)")
_CLOSED = "A frame cannot do that. Choose “Open in cnnviz” for the full app."
_OUT_OF_DATE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>cnnviz</title><p role="alert" style="margin: 20vh auto; max-width: 26em; font: 17px/1.5 system-ui">
This frame is out of date. Whoever put it in the page can get its new code from Copy link in cnnviz.</p>"""


@dataclass(frozen=True)
class Frame:
    """What the guard puts in `scope["frame"]`."""

    folder: str  # below the app's own address
    id: str

    @property
    def workspace(self) -> Workspace:
        return Workspace(f"frame-{self.id}")  # never a browser's, whatever id the frame gives


def page_of(request: HTTPConnection) -> str | None:
    """Which of the pages that can be embedded is asked for, if any."""
    page = request.scope["path"].removeprefix(f"{base_path()}/").removesuffix("/")
    is_page = request.scope["path"].startswith(f"{base_path()}/") and page in PAGES
    return page if is_page and request.scope.get("method") in ("GET", "HEAD") else None


def wants_embedding(request: HTTPConnection) -> bool:
    return request.query_params.get("embed", "").lower() == "true"


def _prefix() -> str:
    return f"{base_path()}/framed/"


def is_from_a_frame(request: HTTPConnection) -> bool:
    if not framing.sites() or page_of(request) is None:
        return bool(request.scope["path"].startswith(_prefix()))
    says_so = request.headers.get("sec-fetch-dest") == "iframe"
    if says_so and request.headers.get("sec-fetch-site") != "same-origin":
        return True
    # If it needs a token and has none, it is a tab, and the join code will let it in.
    has_token = framing.TOKEN_PARAMETER in request.query_params
    return has_token or (wants_embedding(request) and not framing.token())


def _has_token(given: str) -> bool:
    wanted = framing.token()
    return bool(framing.sites()) and (not wanted or secrets.compare_digest(given.encode(), wanted.encode()))


def receive(request: HTTPConnection) -> Response | None:
    """The answer to give in place of the app's, if there is one."""
    scope, folder = request.scope, f"framed/{framing.token() or 'open'}"
    scope["headers"] = [(name, value) for name, value in scope["headers"] if name != b"cookie"]
    if page_of(request) is not None:
        frame = scope["frame"] = Frame(folder, secrets.token_hex(16))
        if not _has_token(request.query_params.get(framing.TOKEN_PARAMETER, "")):
            return HTMLResponse(_OUT_OF_DATE, 403)
    else:
        address = _ADDRESS.fullmatch(scope["path"].removeprefix(_prefix()))
        if not (address and _has_token(address[1])):
            return JSONResponse({"error": "This frame is out of date."}, 403, {"Cnnviz-Join": "1"})
        frame, route = Frame(folder, address[2]), address[3]
        is_file = route.startswith(FOLDERS) and scope.get("method") in ("GET", "HEAD")
        if not (is_file or (route in ROUTES and frame.id != FILES)):
            return JSONResponse({"error": _CLOSED}, 403)
        scope["frame"], scope["path"] = frame, f"{base_path()}/cnnviz/{route}"
    scope["workspace"] = frame.workspace
    return None


def policy(request: HTTPConnection) -> str:
    """For a frame's page. The browser then refuses it any request that the owner's cookie would count for."""
    folder = f"{origins.host_of(request)}{_prefix()}"
    if re.fullmatch(r"[a-z0-9.-]+(:\d+)?[\w/.~-]+", folder, re.ASCII):
        own = f"{folder} ws://{folder} wss://{folder}"
    else:  # a policy has no way to write this name, such as an IPv6 address
        own = "'self'"
    return f"default-src {own} 'unsafe-inline' data: blob:; frame-ancestors {' '.join(framing.sites())}"
