"""A design is a classifier's hidden layers. The data supplies its input and its classes."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
)

from cnnviz.errors import CnnvizError
from cnnviz.network import INPUT, Architecture, InputSpec
from cnnviz.network.architecture import shape_after
from cnnviz.network.explanation import Shape
from cnnviz.network.labels import labels_of
from cnnviz.network.layers import KINDS, Dense, Layer, Operation, Softmax
from cnnviz.network.layers.base import Name

MAX_LAYERS = 80
MAX_WEIGHTS = 30_000_000  # both leave room to fine-tune ConvNeXt-Tiny
MAX_VALUES = 30_000_000  # in all the layers' outputs, for one picture
MIN_SIDE, MAX_SIDE = 4, 256

Fields = dict[str, Any]
"""A layer's `kind` and settings. One that joins has `back`: how many layers before it its other input is.

One that came from a model has its `name` there. The others are named by their kind and their place.
"""


class Origin(BaseModel):
    """The model that a design was opened from. In the editor it supplies what the data otherwise would."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    model: str
    input: InputSpec
    classes: PositiveInt
    scores: Name  # its last dense layer
    bias: bool  # whether that has one

    def input_at(self, side: int | None) -> InputSpec:
        channels, *sides = self.input.shape
        if side is None or side == max(sides):
            return self.input
        return dataclasses.replace(self.input, shape=(channels, side, side), border=0)


class Design(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    version: Literal[1] = 1
    side: Annotated[int, Field(ge=MIN_SIDE, le=MAX_SIDE)] | None = (
        None  # of the input. None leaves it to the data
    )
    layers: Annotated[list[Fields], Field(max_length=MAX_LAYERS)]
    origin: Origin | None = None

    @model_serializer(mode="wrap")
    def _without_empty_origin(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Earlier versions refuse a key that they do not know."""
        return {key: value for key, value in serialize(self).items() if key != "origin" or value}


class Placed(NamedTuple):
    """One of a design's layers, tried in its place."""

    name: str
    layer: Layer | None
    problem: str | None  # why it does not fit. The next layer then reads what this one would have


def short_name(kind: str) -> str:
    return "pool" if kind.endswith("_pool") else "norm" if kind.endswith("_norm") else kind


def _names(design: Design) -> list[str]:
    """Of the layers, the scores and the softmax."""
    given = [fields.get("name") for fields in design.layers] + [design.origin and design.origin.scores, None]
    given = [name if isinstance(name, str) else None for name in given]
    counts: Counter[str] = Counter()
    usual = []
    for fields in design.layers:
        kind = short_name(str(fields.get("kind"))[:40])
        counts[kind] += 1
        usual.append((kind, counts[kind]))
    names: list[str] = []
    for name, (stem, number) in zip(given, [*usual, ("scores", 0), ("softmax", 0)], strict=True):
        spare = (f"{stem}{n or ''}" for n in count(number))
        names.append(name or next(x for x in spare if x not in given and x not in names))
    return names


def place(design: Design, shape: Shape, classes: int) -> list[Placed]:
    """Every layer, and then the scores and the softmax. This takes no memory for weights."""
    placed: list[Placed] = []
    shapes, outputs = {INPUT: shape}, [INPUT]  # for each position, the last layer up to it that fits

    def attempt(name: str, fields: Fields) -> None:
        try:
            layer = _layer(name, fields, outputs)
            shapes[name] = shape_after(layer, shapes)
            placed.append(Placed(name, layer, None))
        except CnnvizError as error:
            placed.append(Placed(name, None, str(error)))
        outputs.append(name if name in shapes else outputs[-1])

    *names, scores, softmax = _names(design)
    for name, fields in zip(names, design.layers, strict=True):
        attempt(name, fields)
    attempt(scores, {"kind": Dense.kind, "units": classes, "bias": not design.origin or design.origin.bias})
    if placed[-1].layer:
        attempt(softmax, {"kind": Softmax.kind})
    return placed


def labels_for(design: Design, placed: Sequence[Placed], spec: InputSpec, classes: int) -> list[str]:
    """What the pages call each of the placed layers. They are as in Explore, once they all fit."""
    fitting = [layer for _, layer, _ in placed if layer]
    if len(fitting) == len(placed):
        with suppress(CnnvizError):  # it may be too large
            labels = labels_of(Architecture(spec, fitting, [str(i) for i in range(classes)]))
            return [labels[name] for name, _, _ in placed]
    kinds = [KINDS.get(str(fields.get("kind"))) for fields in design.layers]
    titles = [*(kind.title if kind else "Layer" for kind in kinds), Dense.title]
    numbered = [f"{x} {titles[: i + 1].count(x)}" if titles.count(x) > 1 else x for i, x in enumerate(titles)]
    return [*numbered[:-1], "Scores", Softmax.title][: len(placed)]


def _layer(name: str, fields: Fields, outputs: Sequence[str]) -> Layer:
    settings = dict(fields)
    kind, inputs = KINDS.get(str(settings.pop("kind", ""))), [outputs[-1]]
    if kind is None or kind is Operation:
        raise CnnvizError("there is no such kind of layer")
    if kind.joins:
        back = settings.pop("back", 2)
        if not (isinstance(back, int) and 2 <= back <= len(outputs)):
            raise CnnvizError("its skip connection must start at the input or later, and pass over a layer")
        inputs.insert(0 if kind.skip_first else 1, outputs[-back])
    try:
        settings.update(name=name, inputs=inputs)
        return kind(**settings)
    except ValidationError as error:
        problem = error.errors()[0]
        raise CnnvizError(
            f"its {problem['loc'][0]} {problem['msg'].removeprefix('Input ').lower()}"
        ) from error


def architecture_of(design: Design, spec: InputSpec, classes: Sequence[str]) -> Architecture:
    placed = place(design, spec.shape, len(classes))
    for name, _, problem in placed:
        if problem:
            raise CnnvizError(f"Layer “{name}” does not fit: {problem}.")
    architecture = Architecture(spec, [layer for _, layer, _ in placed if layer], classes)
    check_size(architecture)
    return architecture


def design_of(architecture: Architecture) -> Design:
    """A model's layers, to train afresh."""
    *hidden, scores, _ = architecture.layers if architecture.task == "classes" else (None, None)
    names, layers = list(architecture.shapes), []
    for position, layer in enumerate([*hidden, scores], 1):
        back = sorted(position - names.index(name) for name in layer.inputs) if layer else []
        swapped = layer and layer.skip_first and layer.inputs[-1] != names[position - 1]
        if layer is None or back[0] != 1 or len(back) > 2 or swapped or not isinstance(scores, Dense):
            raise CnnvizError(
                "The editor takes one chain of layers that ends in a dense one, and this is not."
            )
        if isinstance(layer, Operation):
            raise CnnvizError(f"The editor has no kind of layer for the step “{layer.name}”.")
        settings = {
            x.name: getattr(layer, x.name)
            for x in dataclasses.fields(layer)
            if x.name not in ("name", "inputs", "by_cell")  # a mean picture goes with the weights
        }
        layers.append({"kind": layer.kind, **settings, **({"back": back[1]} if layer.joins else {})})
    side = max(architecture.input.shape[1:])
    if len(hidden) > MAX_LAYERS or not MIN_SIDE <= side <= MAX_SIDE:
        raise CnnvizError(
            f"The editor takes up to {MAX_LAYERS} layers, on an input of {MIN_SIDE} to {MAX_SIDE} a side."
        )
    return Design(side=side, layers=layers[:-1])


def editable_copy(model: str, architecture: Architecture) -> Design:
    """A model's layers with all else that its weights depend on, so that their export can load them."""
    design = design_of(architecture)
    *hidden, scores, _ = architecture.layers
    layers = [
        fields | {key: getattr(layer, key) for key in ("name", "by_cell") if hasattr(layer, key)}
        for fields, layer in zip(design.layers, hidden, strict=True)
    ]
    origin = Origin(
        model=model,
        input=architecture.input,
        classes=len(architecture.classes),
        scores=scores.name,
        bias=f"{scores.name}.bias" in architecture.weight_shapes,
    )
    return Design(side=design.side, layers=layers, origin=origin)


def is_editable(architecture: Architecture) -> bool:
    try:
        check_size(architecture)
        design_of(architecture)
    except CnnvizError:
        return False
    return True


def check_size(architecture: Architecture) -> None:
    if architecture.parameters > MAX_WEIGHTS:
        largest = max(architecture.layers, key=architecture.parameters_in)
        raise CnnvizError(
            f"This network has {architecture.parameters:,} weights, and cnnviz trains up to {MAX_WEIGHTS:,}. "
            f"“{largest.name}” has {architecture.parameters_in(largest):,} of them."
        )
    if architecture.values > MAX_VALUES:
        raise CnnvizError(
            f"This network computes {architecture.values:,} values for each picture, and cnnviz trains up to "
            f"{MAX_VALUES:,}. Use fewer filters or a smaller input, or pool sooner."
        )
