"""A network's layers, as the browser needs to know them."""

from typing import TypedDict

from cnnviz.figures.scales import rankers, scale_owners
from cnnviz.network import INPUT, Architecture
from cnnviz.network.explanation import Shape

DEEP = 30  # layers


class LayerInfo(TypedDict):
    name: str
    kind: str
    title: str  # as in "Conv"
    label: str  # as in "Conv 2"
    sentence: str
    inputs: tuple[str, ...]
    shape: Shape
    scale: str  # the layer whose colour scale it shares
    limit: float  # where that scale saturates
    signed: bool  # false if nothing on that scale can be below zero
    ranker: str  # the layer whose activity says which of its maps to show
    weightShape: Shape | None
    hasBias: bool
    weightLimit: float  # where its weights' colours saturate


def describe_input(architecture: Architecture, limit: float = 1) -> LayerInfo:
    """The input, in the form of a layer."""
    return {
        "name": INPUT,
        "kind": INPUT,
        "title": "Input",
        "label": "Input",
        "sentence": "To the network a picture is a grid of numbers, one for each pixel.",
        "inputs": (),
        "shape": architecture.input.shape,
        "scale": INPUT,
        "limit": limit,
        "signed": True,
        "ranker": INPUT,
        "weightShape": None,
        "hasBias": False,
        "weightLimit": 1,
    }


def describe_layers(
    architecture: Architecture, limits: dict[str, float], weight_limits: dict[str, float]
) -> list[LayerInfo]:
    owners, kinds = scale_owners(architecture), [layer.kind for layer in architecture.layers]
    shapes, ranked_by = architecture.weight_shapes, rankers(architecture)
    signed = {layer.name for layer in architecture.layers if layer.signed}

    def numbered(position: int) -> str:
        title, kind = architecture.layers[position].title, kinds[position]
        if architecture.task == "classes" and architecture.layers[position].name == architecture.scores:
            return "Scores"
        if len(kinds) > DEEP:
            return architecture.layers[position].name  # "Conv 17" would say less
        return f"{title} {kinds[: position + 1].count(kind)}" if kinds.count(kind) > 1 else title

    return [
        {
            "name": layer.name,
            "kind": layer.kind,
            "title": layer.title,
            "label": numbered(position),
            "sentence": layer.own_sentence,
            "inputs": layer.inputs,
            "shape": architecture.shapes[layer.name],
            "scale": owners[layer.name],
            "limit": limits[layer.name],
            "signed": owners[layer.name] in signed,
            "ranker": ranked_by[layer.name],
            "weightShape": shapes.get(f"{layer.name}.weight"),
            "hasBias": f"{layer.name}.bias" in shapes,
            "weightLimit": weight_limits.get(layer.name, 1),
        }
        for position, layer in enumerate(architecture.layers)
    ]
