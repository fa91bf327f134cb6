"""cnnviz's own routes, under /cnnviz."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from cnnviz.errors import CnnvizError
from cnnviz.experiments.data import Work
from cnnviz.experiments.edits import conv_with_filter, edited
from cnnviz.figures.encoding import numbers
from cnnviz.server import course, guard, jobs, models, pictures, samples, studies
from cnnviz.server.live import live_route
from cnnviz.server.messages import MAX_POINTS, Filters, OneFilter, Subject, Why, failure
from cnnviz.server.viewer import Viewer

MAX_REQUEST_BYTES = 1_000_000
MAX_WEIGHTS_A_PAGE = 20_000

S = TypeVar("S", bound=Subject)
Handler = Callable[[Request], Awaitable[Any]]


def prefix() -> str:
    return f"{guard.base_path()}/cnnviz"


def mount(web: Path) -> Mount:
    handlers: dict[str, Handler] = {
        "start": start,
        "picture": picture,
        "course": course.overview,
        "describe": describe,
        "filters": filters,
        "accuracy": job(Subject, studies.accuracy),
        "probes": job(Subject, studies.probes),
        "why": job(Why, studies.why),
        "patches": job(OneFilter, studies.patches),
        "ideal": job(OneFilter, studies.ideal),
    }
    posts = [Route(f"/{name}", endpoint(handler), methods=["POST"]) for name, handler in handlers.items()]
    sockets = [
        live_route("/live", lambda workspace: Viewer(workspace).reply),
        live_route("/lesson", lambda workspace: partial(course.reply, workspace)),
    ]
    return Mount(prefix(), routes=[*posts, *sockets, Mount("/web", StaticFiles(directory=web))])


def endpoint(handler: Handler) -> Handler:
    """Answer in JSON, and turn any failure into a message."""

    async def answer(request: Request) -> Response:
        try:
            result = await handler(request)
            return result if isinstance(result, Response) else JSONResponse(result)
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            return JSONResponse(failure(error), 400)

    return answer


def job(kind: type[S], study: Callable[[S, models.Model, str], Work[Any]]) -> Handler:
    async def handler(request: Request) -> Response:
        asked, workspace = await read(request, kind), request.scope["workspace"]
        return jobs.stream(study(asked, await model_of(asked, request), workspace), workspace)

    return handler


async def read(request: Request, kind: type[S]) -> S:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            raise CnnvizError(f"A request is at most {MAX_REQUEST_BYTES:,} bytes.")
    return kind.model_validate_json(body)


async def model_of(subject: Subject, request: Request) -> models.Model:
    return await anyio.to_thread.run_sync(models.get, subject, request.scope["workspace"])


async def start(request: Request) -> dict[str, Any]:
    menu = await anyio.to_thread.run_sync(models.menu, request.scope["workspace"])
    return {"models": menu, "maxPoints": MAX_POINTS, **samples.gallery()}


async def picture(request: Request) -> dict[str, str]:
    return await pictures.receive(request.stream(), request.scope["workspace"])


async def describe(request: Request) -> dict[str, Any]:
    return models.describe(await model_of(await read(request, Subject), request))


async def filters(request: Request) -> dict[str, Any]:
    """As many of the filters asked for as fit in a page."""
    asked = await read(request, Filters)
    network = edited((await model_of(asked, request)).network, asked.edits)
    layer = conv_with_filter(network.architecture, asked.layer, asked.first)
    weights = network.weights_of(layer)
    count = min(asked.count, max(1, MAX_WEIGHTS_A_PAGE // weights["weight"][0].numel()))
    page = range(layer.filters)[asked.first : asked.first + count]
    into = network.architecture.shape_into(layer)
    return {
        "filters": [
            {
                "index": index,
                "firstChannel": layer.reads((index, 0, 0), into)[0].start,
                "weights": numbers(weights["weight"][index]),
                "bias": float(weights["bias"][index]) if layer.bias else None,
            }
            for index in page
        ]
    }
