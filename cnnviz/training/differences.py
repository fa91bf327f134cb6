"""How several networks' layers differ."""

import dataclasses
from collections.abc import Sequence
from difflib import SequenceMatcher

from pydantic.fields import FieldInfo

from cnnviz.network import INPUT, Architecture
from cnnviz.network.architecture import shape_text
from cnnviz.network.layers import Layer

Row = list[str | None]  # a layer in each network, or None where a network has no such layer


def _setting(value: object) -> str:
    """An imported layer may have (3, 3) where a design has 3, and they are the same."""
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, tuple):
        return str(value[0]) if len(value) == 2 and value[0] == value[1] else "×".join(map(str, value))
    return str(value)


def _in_words(layer: Layer, places: dict[str, int]) -> str:
    """Its kind, the settings that are not the usual ones, and its wiring. Its name makes no difference."""
    usual = {
        field.name: _setting(field.default.default if isinstance(field.default, FieldInfo) else field.default)
        for field in dataclasses.fields(layer)
    }
    settings = {name: _setting(value) for name, value in layer.own_settings.items()}
    parts = [f"{name.replace('_', ' ')} {text}" for name, text in settings.items() if text != usual.get(name)]
    back = [places[layer.name] - places[source] for source in layer.inputs]
    if back != [1]:
        parts.append(f"from {' and '.join(map(str, back))} back")
    return f"{layer.own_title}: {', '.join(parts)}" if parts else layer.own_title


def _kinds(architecture: Architecture) -> list[str]:
    """The last layer with weights and those after it are marked, so they line up only with other endings."""
    layers = architecture.layers
    last = max((place for place, x in enumerate(layers) if architecture.parameters_in(x)), default=0)
    return [x.kind if place < last else f"ending {x.kind}" for place, x in enumerate(layers)]


def layers_side_by_side(architectures: Sequence[Architecture]) -> list[Row]:
    """Layers of one kind share a row, as lines do in a diff, so one more layer does not shift the rest."""
    rows: list[tuple[str, Row]] = []  # each with its kind
    for column, architecture in enumerate(architectures):
        places = {name: place for place, name in enumerate(architecture.shapes)}
        layers = [(INPUT, f"Input: {shape_text(architecture.input.shape)}")]
        layers += zip(_kinds(architecture), (_in_words(x, places) for x in architecture.layers), strict=True)
        matcher = SequenceMatcher(None, [kind for kind, _ in rows], [kind for kind, _ in layers], False)
        merged: list[tuple[str, Row]] = []
        for change, row_start, row_end, start, end in matcher.get_opcodes():
            old, new = rows[row_start:row_end], layers[start:end]
            if change == "equal":
                merged += [(kind, [*row, text]) for (kind, row), (_, text) in zip(old, new, strict=True)]
            else:
                merged += [(kind, [*row, None]) for kind, row in old]
                merged += [(kind, [*[None] * column, text]) for kind, text in new]
        rows = merged
    return [row for _, row in rows]
