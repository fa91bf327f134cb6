"""The page of famous networks, and the download of their weights."""

from functools import cache
from typing import Any

from cnnviz import zoo
from cnnviz.building.costs import costs
from cnnviz.building.design import check_size, design_of
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture
from cnnviz.server import jobs
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.messages import Message, Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import published


def _is_editable(architecture: Architecture) -> bool:
    try:
        check_size(architecture)
        design_of(architecture)
    except CnnvizError:
        return False
    return True


@cache
def _described(name: str) -> dict[str, Any]:
    famous = zoo.FAMOUS[name]
    architecture, found = famous.architecture, costs(famous.architecture)
    layers = [
        {
            "name": layer.name,
            "kind": layer.kind,
            "title": layer.title,
            "inputs": layer.inputs,
            "size": architecture.shapes[layer.name],
            "weights": architecture.parameters_in(layer),
            "work": architecture.multiply_adds_in(layer),
            **found[layer.name]._asdict(),
        }
        for layer in architecture.layers
    ]
    facts = {"name": name, "input": architecture.input.shape, "editable": _is_editable(architecture)}
    return facts | {"title": famous.title, "origin": famous.origin, "story": famous.story, "layers": layers}


def architectures(asked: Message, workspace: Workspace) -> list[dict[str, Any]]:
    def weights(name: str) -> dict[str, Any]:
        download = published.PUBLISHED[name].megabytes if zoo.is_to_download(name) else None
        return {"trained": name in zoo.RESERVED, "download": download}

    return [_described(name) | weights(name) for name in zoo.FAMOUS]


def download(asked: Subject, workspace: Workspace) -> jobs.Stream[None]:
    if asked.model not in published.PUBLISHED:
        raise CnnvizError(f"There are no published weights named “{asked.model}”.")
    size = published.PUBLISHED[asked.model].remote.size
    return jobs.download(asked.model, size, published.download(asked.model), workspace)


HANDLERS: dict[str, Handler] = {
    "architectures": json_handler(Message, architectures),
    "download-model": json_handler(Subject, download),
}
