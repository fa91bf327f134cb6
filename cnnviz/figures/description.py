"""A network's layers, as the browser needs to know them."""

from typing import Any

from cnnviz.figures.scales import rankers, scale_owners
from cnnviz.network import Architecture

DEEP = 30  # layers


def describe_layers(
    architecture: Architecture, limits: dict[str, float], weight_limits: dict[str, float]
) -> list[dict[str, Any]]:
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
            "weightLimit": weight_limits.get(layer.name),
        }
        for position, layer in enumerate(architecture.layers)
    ]
