"""The Build page: what a design comes to, as it is edited."""

from typing import NotRequired, TypedDict

from pydantic import NonNegativeInt

from cnnviz import zoo
from cnnviz.building.adding import new_layer
from cnnviz.building.costs import Sum, costs
from cnnviz.building.design import Design, Fields, check_size, editable_copy, labels_for, place
from cnnviz.building.editor import KindInfo, describe_kinds
from cnnviz.building.export import pytorch_module
from cnnviz.building.presets import PRESETS
from cnnviz.datasets import library
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, model_file
from cnnviz.network.explanation import Shape
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.messages import Message, Name, Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.training.defaults import input_for
from cnnviz.zoo.famous import FAMOUS


class Draft(Message):
    design: Design
    data: Name


class Addition(Draft):
    kind: Name
    after: NonNegativeInt | None  # the position of the layer that it follows, if one is chosen


class NewLayer(TypedDict):
    at: int
    layer: Fields


class OfferedPreset(TypedDict):
    name: str
    title: str
    design: Design


class Palette(TypedDict):
    kinds: dict[str, KindInfo]
    presets: list[OfferedPreset]


class CheckedLayer(TypedDict):
    name: str
    label: str
    problem: str | None  # why it does not fit. If it does, it has the rest
    inputs: NotRequired[tuple[str, ...]]
    settings: NotRequired[list[str]]  # those that have an effect
    size: NotRequired[Shape]
    shape: NotRequired[Sum]
    parameters: NotRequired[Sum]
    field: NotRequired[Sum]


class CheckedDesign(TypedDict):
    input: Shape
    rows: list[CheckedLayer]  # the design's layers, then the scores and the softmax
    problem: str | None
    code: str | None
    parameters: NotRequired[int]
    multiplyAdds: NotRequired[int]


class ModelDesign(TypedDict):
    design: Design
    data: str | None  # to train it on
    note: str | None


def palette(asked: Message, workspace: Workspace) -> Palette:
    presets = [OfferedPreset(name=name, title=x.title, design=x.design) for name, x in PRESETS.items()]
    return {"kinds": describe_kinds(), "presets": presets}


def _input_and_classes(asked: Draft, workspace: Workspace) -> tuple[InputSpec, int]:
    if origin := asked.design.origin:
        return origin.input_at(asked.design.side), origin.classes
    data = library.summary(asked.data, workspace)
    return input_for(asked.design, data), len(data.classes)


def add(asked: Addition, workspace: Workspace) -> NewLayer:
    spec, _ = _input_and_classes(asked, workspace)
    at, layer = new_layer(asked.design, spec.shape, asked.kind, asked.after)
    return {"at": at, "layer": layer}


def check(asked: Draft, workspace: Workspace) -> CheckedDesign:
    spec, classes = _input_and_classes(asked, workspace)
    placed = place(asked.design, spec.shape, classes)
    rows: list[CheckedLayer] = [
        {"name": name, "label": label, "problem": problem}
        for (name, _, problem), label in zip(
            placed, labels_for(asked.design, placed, spec, classes), strict=True
        )
    ]
    answer: CheckedDesign = {"input": spec.shape, "rows": rows, "problem": None, "code": None}
    try:
        # Not yet a classifier if its last layers do not fit, but what does fit can still be costed.
        fitting = [layer for _, layer, _ in placed if layer]
        if not fitting:
            return answer
        architecture = Architecture(spec, fitting, task="image")
        found = costs(architecture)
        for row, (name, layer, _) in zip(rows, placed, strict=True):
            if layer:
                cost = found[name]
                row |= {"inputs": layer.inputs, "settings": list(layer.own_settings)}
                row |= {"size": architecture.shapes[name]}
                row |= {"shape": cost.shape, "parameters": cost.parameters, "field": cost.field}
        answer |= {"parameters": architecture.parameters, "multiplyAdds": architecture.multiply_adds}
        check_size(architecture)
        return answer | {"code": pytorch_module(architecture) if len(fitting) == len(placed) else None}
    except CnnvizError as error:
        return answer | {"problem": str(error)}


def design(asked: Subject, workspace: Workspace) -> ModelDesign:
    if asked.model in FAMOUS and asked.model not in zoo.available(workspace):
        architecture, dataset = FAMOUS[asked.model].architecture, None
    else:
        architecture, _, dataset = model_file.read_header(zoo.locate(asked.model, workspace))
    suited = [key for key, x in library.summaries(workspace).items() if x.classes == architecture.classes]
    return {
        "design": editable_copy(asked.model, architecture),
        "data": dataset or next(iter(suited), None),
        "note": zoo.which_is_meant(asked.model, workspace, layers_only=True),
    }


HANDLERS: dict[str, Handler] = {
    "palette": json_handler(Message, palette),
    "new-layer": json_handler(Addition, add),
    "check-design": json_handler(Draft, check),
    "design-of": json_handler(Subject, design),
}
