"""The Models page."""

import os
from contextlib import suppress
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
from cnnviz.figures.preview import first_filters
from cnnviz.network import model_file
from cnnviz.server import models
from cnnviz.server.access.rules import access
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.messages import Message, Name
from cnnviz.storage import files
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
def _contents(name: str, path: Path, stamp: str) -> dict[str, Any]:
    architecture, _, dataset = model_file.read_header(path)
    network = zoo.read(name, path) if path.stat().st_size <= PICTURED_BYTES else None
    return {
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


def _card(name: str, path: Path, workspace: Workspace) -> dict[str, Any]:
    card: dict[str, Any] = {"name": name, "group": models.group_of(name), "bytes": None, "saved": 0}
    card["sharesName"] = name == zoo.namesake(path.stem, workspace)
    card["download"] = zoo.PUBLISHED[name].megabytes if zoo.is_to_download(name) else None
    card["isFolder"] = os.path.isdir(path) and not path.is_symlink()  # noqa: PTH112 (is_dir can raise)
    with suppress(OSError):  # a link to nothing
        if path.is_file():
            card |= {"bytes": path.stat().st_size, "saved": 1000 * path.stat().st_mtime}
    try:
        return card | _contents(name, path, files.stamp(path))
    except CnnvizError as error:
        return card | {"problem": str(error)}


def listing(asked: Message, workspace: Workspace) -> dict[str, Any]:
    cards = [_card(name, path, workspace) for name, path in zoo.available(workspace).items()]
    return {"models": cards, "owner": workspace == OWNER, "classroom": access().classroom}


def keep(asked: Naming, workspace: Workspace) -> dict[str, str]:
    return {
        "name": saved.keep(zoo.open_model(asked.model, workspace), asked.name, workspace, asked.overwrite)
    }


def rename(asked: Naming, workspace: Workspace) -> dict[str, str]:
    return {"name": saved.rename(asked.model, asked.name, workspace, asked.overwrite)}


def _only_the_owner(workspace: Workspace) -> None:
    if workspace != OWNER:
        raise CnnvizError("Only the lecturer can change what the class is offered.")


def offer(asked: Offer, workspace: Workspace) -> None:
    _only_the_owner(workspace)
    saved.offer(zoo.locate(asked.model, workspace), asked.overwrite)


def withdraw(asked: OneModel, workspace: Workspace) -> None:
    _only_the_owner(workspace)
    saved.withdraw(asked.model)


def delete(asked: OneModel, workspace: Workspace) -> None:
    saved.delete(asked.model, workspace)


async def download(request: Request) -> Response:
    name, workspace = request.query_params.get("model", ""), request.scope["workspace"]
    path = zoo.locate(name, workspace)
    if name in zoo.PUBLISHED and workspace != OWNER:
        raise CnnvizError("That is too large to send to every visitor.")
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise CnnvizError(f"“{name}” is damaged, and there is no file to send.")
    file_name = f"{zoo.caption(name, workspace).removesuffix('.safetensors')}.safetensors"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name)}"}
    if name == zoo.UNTRAINED:  # it has no file of its own
        return Response((await anyio.to_thread.run_sync(zoo.load, name)).encoded(), headers=headers)
    return FileResponse(path, headers=headers | {"Content-Encoding": "identity"})


HANDLERS: dict[str, Handler] = {
    "models": json_handler(Message, listing),
    "save-model": json_handler(Naming, keep),
    "rename-model": json_handler(Naming, rename),
    "offer-model": json_handler(Offer, offer),
    "withdraw-model": json_handler(OneModel, withdraw),
    "delete-model": json_handler(OneModel, delete),
}
