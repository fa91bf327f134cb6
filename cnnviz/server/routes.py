"""cnnviz's own routes, under /cnnviz."""

from contextlib import nullcontext
from pathlib import Path

from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from cnnviz.datasets import photos
from cnnviz.lessons.kit.experiment import STORED
from cnnviz.server.access.newcomers import Newcomers
from cnnviz.server.access.rules import base_path, is_classroom
from cnnviz.server.api import (
    build,
    class_collecting,
    class_following,
    class_progress,
    class_questions,
    class_wall,
    classroom,
    data,
    data_map,
    data_upload,
    explore,
    exports,
    features,
    importing,
    lessons,
    mistakes,
    models,
    teach,
    tour,
    train,
    why,
)
from cnnviz.server.handlers import Handler, endpoint
from cnnviz.server.live.room import ROOM
from cnnviz.server.live.sockets import live_route
from cnnviz.server.live.viewer import open_viewer

PAGES = (
    explore,
    why,
    mistakes,
    features,
    data_map,
    teach,
    tour,
    lessons,
    build,
    data,
    data_upload,
    train,
    models,
    importing,
    classroom,
    exports,
)
HANDLERS: dict[str, Handler] = {name: handler for page in PAGES for name, handler in page.HANDLERS.items()}
CLASS_HANDLERS: dict[str, Handler] = {
    name: handler
    for page in (class_wall, class_collecting, class_questions, class_following, class_progress)
    for name, handler in page.HANDLERS.items()
}


def prefix() -> str:
    return f"{base_path()}/cnnviz"


async def ping(request: Request) -> Response:
    """Unlike the health check it is behind the guard, so a page learns whether it is still let in."""
    return Response(status_code=204, headers={"Cache-Control": "no-store"})


def _posts(handlers: dict[str, Handler]) -> list[BaseRoute]:
    return [Route(f"/{name}", endpoint(handler), methods=["POST"]) for name, handler in handlers.items()]


def routes(web: Path) -> list[BaseRoute]:
    others = [
        live_route("/live", open_viewer),
        live_route("/lesson", lambda workspace: nullcontext(lessons.Learner(workspace).reply)),
        Route("/ping", ping),
        Route("/model-file", endpoint(models.download)),
        Mount("/photos", StaticFiles(directory=photos.FOLDER)),
        Mount("/stored", StaticFiles(directory=STORED)),
        Mount("/web", StaticFiles(directory=web)),
        Mount("/web-{version}", StaticFiles(directory=web)),  # for what ui/assets.py leaves
    ]
    return [*_posts(HANDLERS), *others]


def class_routes() -> list[BaseRoute]:
    return [*_posts(CLASS_HANDLERS), WebSocketRoute("/room", ROOM.listen)]


def mount(web: Path) -> Mount:
    return Mount(
        prefix(),
        routes=[*routes(web), *(class_routes() if is_classroom() else [])],
        middleware=[Middleware(Newcomers)],
    )
