"""The Models page."""

from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import anyio
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from cnnviz import zoo
from cnnviz.building.design import MAX_WEIGHTS
from cnnviz.datasets import public
from cnnviz.errors import CnnvizError
from cnnviz.figures.glimpse import first_filters
from cnnviz.network import model_file
from cnnviz.runs.record import caption, locate, open_model
from cnnviz.server import models
from cnnviz.server.access import access
from cnnviz.server.handlers import Handler, taking
from cnnviz.server.messages import Message, Name
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.zoo import saved

PICTURED_BYTES = 60 * 10**6  # a larger model is not read just for its card


class OneModel(Message):
    model: Name


class Offer(OneModel):
    overwrite: bool = False


class Named(Message):
    name: Name
    overwrite: bool = False


class Naming(OneModel, Named):
    pass


@lru_cache(maxsize=256)
def _card(name: str, path: Path, stamp: int, size: int) -> dict[str, Any]:
    card = {"name": name, "group": models.group_of(name), "bytes": size, "saved": stamp / 10**6}
    try:
        architecture, _, dataset = model_file.read_header(path)
        network = zoo.load(name if name in zoo.BUNDLED else path, "cpu") if size <= PICTURED_BYTES else None
    except CnnvizError as error:
        return card | {"problem": str(error)}
    return card | {
        "input": architecture.input.shape,
        "layers": len(architecture.layers),
        "parameters": architecture.parameters,
        "classes": architecture.classes[:12],
        "classCount": len(architecture.classes),
        "trainable": architecture.task == "classes" and architecture.parameters <= MAX_WEIGHTS,
        "unknown": bool(architecture.input.unknown),
        "dataset": dataset,
        "data": public.SOURCES[dataset].summary.title if dataset in public.SOURCES else None,
        "filters": network and first_filters(network, 8),
    }


def listing(asked: Message, workspace: Workspace) -> dict[str, Any]:
    files = {name: (path, path.stat()) for name, path in zoo.available(workspace).items() if path.is_file()}
    cards = [_card(name, path, stat.st_mtime_ns, stat.st_size) for name, (path, stat) in files.items()]
    return {"models": cards, "owner": workspace == OWNER, "classroom": access().classroom}


def keep(asked: Naming, workspace: Workspace) -> dict[str, str]:
    return {"name": saved.keep(open_model(asked.model, workspace), asked.name, workspace, asked.overwrite)}


def rename(asked: Naming, workspace: Workspace) -> dict[str, str]:
    return {"name": saved.rename(asked.model, asked.name, workspace, asked.overwrite)}


def _only_the_owner(workspace: Workspace) -> None:
    if workspace != OWNER:
        raise CnnvizError("Only the lecturer can change what the class is offered.")


def offer(asked: Offer, workspace: Workspace) -> None:
    _only_the_owner(workspace)
    saved.offer(locate(asked.model, workspace), asked.overwrite)


def withdraw(asked: OneModel, workspace: Workspace) -> None:
    _only_the_owner(workspace)
    saved.withdraw(asked.model)


def delete(asked: OneModel, workspace: Workspace) -> None:
    saved.delete(asked.model, workspace)


async def download(request: Request) -> Response:
    name, workspace = request.query_params.get("model", ""), request.scope["workspace"]
    path = locate(name, workspace)
    if name in zoo.PUBLISHED and workspace != OWNER:
        raise CnnvizError("That is too large to send to every visitor.")
    file_name = f"{caption(name, workspace).removesuffix('.safetensors')}.safetensors"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name)}"}
    if name == zoo.UNTRAINED:  # it has no file of its own
        return Response((await anyio.to_thread.run_sync(zoo.load, name)).encoded(), headers=headers)
    return FileResponse(path, headers=headers | {"Content-Encoding": "identity"})


HANDLERS: dict[str, Handler] = {
    "models": taking(Message, listing),
    "save-model": taking(Naming, keep),
    "rename-model": taking(Naming, rename),
    "offer-model": taking(Offer, offer),
    "withdraw-model": taking(OneModel, withdraw),
    "delete-model": taking(OneModel, delete),
}
