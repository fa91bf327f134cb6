"""Bringing a model to the Models page: a cnnviz file, an ONNX file, or weights for an architecture."""

import json
import shutil
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from pydantic import Field, NonNegativeInt
from safetensors import safe_open
from starlette.requests import Request

from cnnviz import zoo
from cnnviz.building.design import Design, architecture_of
from cnnviz.datasets import library
from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import data_url
from cnnviz.importers import reading, scaling, shown
from cnnviz.importers.labels import channel_values, labelled
from cnnviz.importers.weights.checkpoint import check_header
from cnnviz.importers.weights.matching import Match, match
from cnnviz.network import Architecture, Network, model_file
from cnnviz.network.input_spec import Preparation
from cnnviz.network.layers import Rescale
from cnnviz.runs.defaults import input_for
from cnnviz.runs.record import locate
from cnnviz.server import staging
from cnnviz.server.handlers import Handler, taking, uploading
from cnnviz.server.limits import size_limits
from cnnviz.server.messages import Message, Name, Subject
from cnnviz.server.pages.shelf import Named
from cnnviz.storage.files import scratch
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import saved
from cnnviz.zoo.famous import FAMOUS

_keeping = threading.Lock()  # one at a time, since saving holds a model in memory three times over


class Staged(Message):
    key: Annotated[str, Field(max_length=40)] = ""


class Reading(Staged):
    size: Annotated[int, Field(ge=0, le=4096)] = 0  # of the input, where an ONNX file leaves it open


class Choice(Staged):
    """For weights: which of the file's state dicts, and one of three ways to name an architecture."""

    state_dict: NonNegativeInt = 0
    famous: Name | None = None
    model: Name | None = None
    design: Design | None = None
    data: Name = "mnist"  # which gives a design its input


class Answers(Choice, Named):
    classes: Annotated[str, Field(max_length=300_000)] = ""
    preparation: Preparation
    mean: Name
    std: Name


def upload(asked: Named, file: BinaryIO, workspace: Workspace) -> dict[str, str]:
    """A cnnviz file says everything about itself, so it needs only a name."""
    with _keeping:
        with file, scratch(workspace.folder) as path:
            check_header(file)
            with path.open("wb") as copy:
                shutil.copyfileobj(file, copy)
            try:
                size_limits(workspace).check(model_file.read_header(path).architecture)
                network = Network.read(path)
            except CnnvizError as error:
                raise CnnvizError(str(error).replace(path.name, f"“{asked.name}”")) from error
        return {"name": saved.keep(network, asked.name, workspace, asked.overwrite)}


def stage(asked: Staged, file: BinaryIO, workspace: Workspace) -> dict[str, str]:
    """Given a key, this is that upload's side file."""
    with file:
        folder = staging.find(asked.key, workspace, reading.UPLOAD) if asked.key else staging.begin(workspace)
        with (folder / (reading.SIDE_FILE if asked.key else reading.UPLOAD)).open("wb") as copy:
            shutil.copyfileobj(file, copy)
    return {"key": folder.name}


async def read(request: Request) -> dict[str, Any]:
    asked, workspace = Reading.model_validate(dict(request.query_params)), request.scope["workspace"]
    answer = await staging.read(asked.key, asked.size, workspace)
    if answer["kind"] != "weights":
        return answer
    return {
        "kind": "weights",
        "stateDicts": [each["where"] for each in answer["sets"]],
        "classes": answer["classes"],
        "famous": {name: famous.title for name, famous in FAMOUS.items()},
        "models": [name for name in zoo.available(workspace) if name != zoo.UNTRAINED],
    }


def _chosen(asked: Choice, workspace: Workspace) -> Architecture:
    if asked.famous in FAMOUS:
        return FAMOUS[asked.famous].architecture
    if asked.design:
        data = library.summary(asked.data, workspace)
        return architecture_of(asked.design, input_for(asked.design, data), data.classes)
    if asked.model:
        return model_file.read_header(locate(asked.model, workspace)).architecture
    raise CnnvizError("Choose the architecture that these weights belong to.")


def _matched(asked: Choice, workspace: Workspace) -> tuple[Path, Match | None]:
    """The file of what was found. A whole network needs no match."""
    folder = staging.find(asked.key, workspace, staging.ANSWER)
    answer = json.loads((folder / staging.ANSWER).read_bytes())
    if answer["kind"] == "network":
        return folder / reading.FOUND, None
    if asked.state_dict >= len(answer["sets"]):
        raise CnnvizError("The file has no such state dict.")
    shapes = {key: tuple(shape) for key, shape in answer["sets"][asked.state_dict]["shapes"].items()}
    found = match(shapes, answer["ordered"], _chosen(asked, workspace))
    size_limits(workspace).check(found.architecture)
    return folder / reading.FOUND, found


def describe(asked: Choice, workspace: Workspace) -> dict[str, Any]:
    """What the model would be, with the likeliest answers to the questions about it."""
    path, found = _matched(asked, workspace)
    architecture = found.architecture if found else model_file.read_header(path).architecture
    spec, first = architecture.input, architecture.layers[0]
    # A Keras model that starts with Rescaling(1 / 255) takes bytes.
    takes_bytes = (
        not found and isinstance(first, Rescale) and isinstance(first.factor, float) and first.factor < 0.02
    )
    mean, std = scaling.BYTES[1:] if takes_bytes else (spec.mean, spec.std)
    return {
        "input": spec.shape,
        "layers": [layer.title for layer in architecture.layers],
        "parameters": architecture.parameters,
        "classes": architecture.classes,
        "preparation": spec.preparation,
        "mean": mean,
        "std": std,
        "scalings": [each._asdict() for each in scaling.usual_scalings(spec.shape[0])],
        "byOrder": [[found.pairs[name], name] for name in found.pairs if name in found.by_order]
        if found
        else [],
    }


def keep(asked: Answers, workspace: Workspace) -> dict[str, str]:
    path, found = _matched(asked, workspace)
    mean, std = channel_values(asked.mean, "mean"), channel_values(asked.std, "std")
    with _keeping:
        network = _with_weights(found, path, asked.state_dict) if found else Network.read(path)
        classes = asked.classes.strip() or network.classes
        network = labelled(network, classes, preparation=asked.preparation, mean=mean, std=std)
        name = saved.keep(network, asked.name, workspace, asked.overwrite)
    drop(asked, workspace)
    return {"name": name}


def _with_weights(found: Match, path: Path, state_dict: int) -> Network:
    with safe_open(path, "pt") as file:
        weights = {ours: file.get_tensor(f"{state_dict}/{key}") for ours, key in found.keys.items()}
    return Network(found.architecture, weights)


def drop(asked: Staged, workspace: Workspace) -> None:
    shutil.rmtree(staging.find(asked.key, workspace), ignore_errors=True)


def shown_example(asked: Subject, workspace: Workspace) -> list[dict[str, str]]:
    """The picture that came with a model from `cnnviz.show`, as Explore's pad keeps one."""
    preview = data_url(shown.example(asked.model, workspace).image)
    return [{"id": asked.model, "name": "Your example", "preview": preview}]


def _limited(kind: type[Message], function: Callable[[Any, BinaryIO, Workspace], Any]) -> Handler:
    async def handler(request: Request) -> Any:
        limit = size_limits(request.scope["workspace"]).file_bytes
        return await uploading(kind, function, limit)(request)

    return handler


HANDLERS: dict[str, Handler] = {
    "upload-model": _limited(Named, upload),
    "import-file": _limited(Staged, stage),
    "import-read": read,
    "import-describe": taking(Choice, describe),
    "import-keep": taking(Answers, keep),
    "import-drop": taking(Staged, drop),
    "shown-example": taking(Subject, shown_example),
}
