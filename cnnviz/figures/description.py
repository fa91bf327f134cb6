"""A network's layers, as the browser needs to know them.

The browser is told what a kind says of itself, and never its name, so a new kind needs no JavaScript.
"""

from collections.abc import Sequence
from typing import TypedDict

from cnnviz.figures.encoding import TOP_CLASSES
from cnnviz.figures.ranking import rankers
from cnnviz.figures.scales import scale_owners
from cnnviz.network import INPUT, Architecture
from cnnviz.network.explanation import Shape
from cnnviz.network.labels import labels_of
from cnnviz.network.layers import Concat, Flatten, Layer
from cnnviz.network.layers.weighted import Filtering


class LayerInfo(TypedDict):
    name: str
    title: str  # as in "Conv"
    label: str  # as in "Conv 2"
    sentence: str
    inputs: tuple[str, ...]
    shape: Shape
    scale: str  # the layer whose colour scale it shares
    limit: float  # where that scale saturates
    signed: bool  # false if nothing on that scale can be below zero
    neverNegative: bool  # true of its own values, whatever shares their scale
    ranker: str  # the layer whose values say which of its maps to show
    unit: str | None  # "filter" or "neuron", if each map or value is a weighted sum
    filterShape: Shape | None  # one filter's kernels, rows and columns, if it has filters to show and edit
    madeBy: str | None  # the layer whose third filter, say, makes this layer's third map
    output: int | None  # its number from 1, if it is one of several outputs
    listed: bool  # its values are shown as numbers
    ignoresPadding: bool
    hasBias: bool
    weightLimit: float  # where its weights' colours saturate


def class_names(architecture: Architecture) -> Sequence[str]:
    """Of the scores and the probabilities, if the network ends in those."""
    return architecture.classes if architecture.task in ("classes", "segmentation") else ()


def listed_outputs(architecture: Architecture) -> list[str]:
    """The outputs beside the main one that are short enough to show as numbers."""
    shapes = architecture.shapes
    return [x for x in architecture.outputs[1:] if len(shapes[x]) == 1 and shapes[x][0] <= TOP_CLASSES]


def unflattened(architecture: Architecture, layer: Layer) -> Shape:
    """The shape of the maps that a layer's input was flattened from, or else of its input."""
    source = layer
    while len(architecture.shape_into(source)) == 1:
        source = architecture.layer(source.inputs[0])
        if not (source.keeps_scale and source.keeps_maps):
            break
    return architecture.shape_into(source if isinstance(source, Flatten) else layer)


def _makers(architecture: Architecture) -> dict[str, str]:
    makers: dict[str, str] = {}
    for layer in architecture.layers:
        follows = layer.keeps_maps and not layer.joins and len(architecture.shapes[layer.name]) == 3
        if isinstance(layer, Filtering):
            makers[layer.name] = layer.name
        elif follows and layer.inputs[0] in makers:
            makers[layer.name] = makers[layer.inputs[0]]
    return makers


def _never_negative(architecture: Architecture) -> set[str]:
    found: set[str] = set()
    for layer in architecture.layers:
        passes_on = layer.keeps_scale or isinstance(layer, Concat)
        if not layer.signed or (passes_on and found.issuperset(layer.inputs)):
            found.add(layer.name)
    return found


def _filter_shape(architecture: Architecture, layer: Layer) -> Shape | None:
    if not isinstance(layer, Filtering):
        return None
    kernels = len(layer.channels_read(0, architecture.shape_into(layer)[0]))
    return (kernels, *architecture.weight_shapes[f"{layer.name}.weight"][2:])


def describe_input(architecture: Architecture, limit: float = 1) -> LayerInfo:
    """The input, in the form of a layer."""
    return {
        "name": INPUT,
        "title": "Input",
        "label": "Input",
        "sentence": "To the network a picture is a grid of numbers, one for each pixel.",
        "inputs": (),
        "shape": architecture.input.shape,
        "scale": INPUT,
        "limit": limit,
        "signed": True,
        "neverNegative": False,
        "ranker": INPUT,
        "unit": None,
        "filterShape": None,
        "madeBy": None,
        "output": None,
        "listed": False,
        "ignoresPadding": False,
        "hasBias": False,
        "weightLimit": 1,
    }


def describe_layers(
    architecture: Architecture, limits: dict[str, float], weight_limits: dict[str, float]
) -> list[LayerInfo]:
    owners, ranked_by = scale_owners(architecture), rankers(architecture)
    labels, makers = labels_of(architecture), _makers(architecture)
    outputs = {name: number for number, name in enumerate(architecture.outputs, 1)}
    listed = listed_outputs(architecture)
    never_negative = _never_negative(architecture)
    signed = {layer.name for layer in architecture.layers if layer.signed}
    return [
        {
            "name": layer.name,
            "title": layer.own_title,
            "label": labels[layer.name],
            "sentence": layer.own_sentence,
            "inputs": layer.inputs,
            "shape": architecture.shapes[layer.name],
            "scale": owners[layer.name],
            "limit": limits[layer.name],
            "signed": owners[layer.name] in signed,
            "neverNegative": layer.name in never_negative,
            "ranker": ranked_by[layer.name],
            "unit": layer.unit,
            "filterShape": _filter_shape(architecture, layer),
            "madeBy": makers.get(layer.name),
            "output": outputs.get(layer.name) if len(outputs) > 1 else None,
            "listed": layer.name in listed,
            "ignoresPadding": layer.ignores_padding,
            "hasBias": f"{layer.name}.bias" in architecture.weight_shapes,
            "weightLimit": weight_limits.get(layer.name, 1),
        }
        for layer in architecture.layers
    ]
