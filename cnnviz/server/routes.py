"""cnnviz's own routes, under /cnnviz."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import anyio
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from cnnviz.errors import CnnvizError
from cnnviz.inputs import MAX_FILE_BYTES
from cnnviz.network.layers import Conv
from cnnviz.server import guard, models, pictures, samples
from cnnviz.server.frames import numbers
from cnnviz.server.live import live
from cnnviz.server.messages import MAX_POINTS, Filters, Message, Subject, failure

MAX_REQUEST_BYTES = 1_000_000
MAX_WEIGHTS_A_PAGE = 20_000

M = TypeVar("M", bound=Message)


def prefix() -> str:
    return f"{guard.base_path()}/cnnviz"


def mount(web: Path) -> Mount:
    handlers = {"start": start, "picture": picture, "describe": describe, "filters": filters}
    routes = [
        Route(f"/{name}", explaining_errors(handler), methods=["POST"]) for name, handler in handlers.items()
    ]
    return Mount(
        prefix(), routes=[*routes, WebSocketRoute("/live", live), Mount("/web", StaticFiles(directory=web))]
    )


def explaining_errors(
    handler: Callable[[Request], Awaitable[Any]],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            return JSONResponse(await handler(request))
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            return JSONResponse(failure(error), 400)

    return endpoint


async def read(request: Request, kind: type[M]) -> M:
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
    return {"models": menu, "maxFileBytes": MAX_FILE_BYTES, "maxPoints": MAX_POINTS, **samples.gallery()}


async def picture(request: Request) -> dict[str, str]:
    return await pictures.receive(request.stream(), request.scope["workspace"])


async def describe(request: Request) -> dict[str, Any]:
    return models.describe(await model_of(await read(request, Subject), request))


async def filters(request: Request) -> dict[str, Any]:
    """As many of the filters asked for as fit in a page."""
    asked = await read(request, Filters)
    network = (await model_of(asked, request)).network
    layer = network.architecture.layer(asked.layer)
    if not isinstance(layer, Conv):
        raise CnnvizError(f"Layer “{layer.name}” has no filters.")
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
