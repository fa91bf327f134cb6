"""Saving a model, attaching data to it, sending its file, and downloading published weights."""

import os
from pathlib import Path
from typing import TypedDict
from urllib.parse import quote

import anyio
from starlette.requests import Request
from starlette.responses import FileResponse, Response

from cnnviz import zoo
from cnnviz.datasets import library, public
from cnnviz.errors import CnnvizError
from cnnviz.server import jobs
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.labelled_pictures import is_foreign
from cnnviz.server.messages import Message, Name, Subject
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.zoo import attached, published, saved
from cnnviz.zoo.finding import header_of


class Naming(Message):
    model: Name
    name: Name
    overwrite: bool = False


class SavedModel(TypedDict):
    name: str


def keep(asked: Naming, workspace: Workspace) -> SavedModel:
    return {"name": saved.copy(asked.model, asked.name, workspace, asked.overwrite)}


class Attaching(Message):
    model: Name
    data: Name


class DataChoice(TypedDict):
    key: str
    title: str
    isHere: bool  # public data may have yet to be downloaded


def attach(asked: Attaching, workspace: Workspace) -> None:
    attached.attach(asked.model, asked.data, workspace)


def data_choices(asked: Subject, workspace: Workspace) -> list[DataChoice]:
    """Those that fit the model. Evaluate says why another does not."""
    architecture = header_of(zoo.locate(asked.model, workspace)).architecture
    return [
        {"key": key, "title": data.title, "isHere": key not in public.SOURCES or public.SOURCES[key].is_here}
        for key, data in library.summaries(workspace).items()
        if attached.fits(asked.model, key, workspace) and not is_foreign(data, architecture)
    ]


def may_send(name: str, workspace: Workspace) -> bool:
    return workspace == OWNER or name not in zoo.PUBLISHED


def file_to_send(name: str, workspace: Workspace) -> Path:
    path = zoo.locate(name, workspace)
    if not may_send(name, workspace):
        raise CnnvizError("That is too large to send to every visitor.")
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise CnnvizError(f"“{name}” is damaged, and there is no file to send.")
    return path


async def download(request: Request) -> Response:
    name, workspace = request.query_params.get("model", ""), request.scope["workspace"]
    path = file_to_send(name, workspace)
    file_name = f"{zoo.caption(name, workspace).removesuffix('.safetensors')}.safetensors"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name)}"}
    if name == zoo.UNTRAINED:  # it has no file of its own
        return Response((await anyio.to_thread.run_sync(zoo.load, name)).encoded(), headers=headers)
    return FileResponse(path, headers=headers | {"Content-Encoding": "identity"})


def download_weights(asked: Subject, workspace: Workspace) -> jobs.Stream[None]:
    if asked.model not in published.PUBLISHED:
        raise CnnvizError(f"There are no published weights named “{asked.model}”.")
    size = published.PUBLISHED[asked.model].remote.size
    return jobs.download(asked.model, size, published.download(asked.model), workspace)


HANDLERS: dict[str, Handler] = {
    "save-model": json_handler(Naming, keep),
    "attach": json_handler(Attaching, attach),
    "data-choices": json_handler(Subject, data_choices),
    "download-model": json_handler(Subject, download_weights),
}
