"""What each layer costs and how much it sees, with the arithmetic written out."""

import math
from typing import NamedTuple

from cnnviz.network import Architecture
from cnnviz.network.geometry import Layout, field_of_box, layout_into, layouts_of
from cnnviz.network.layers import Layer
from cnnviz.network.layers.base import one_cell, shape_text
from cnnviz.network.layers.weighted import Weighted
from cnnviz.network.layers.window import Windowed, rows_by_columns


class Sum(NamedTuple):
    result: str
    arithmetic: str  # or nothing, where the layer makes no change


class Costs(NamedTuple):
    shape: Sum
    parameters: Sum
    multiply_adds: Sum
    field: Sum


def costs(architecture: Architecture) -> dict[str, Costs]:
    layouts = layouts_of(architecture)
    return {
        layer.name: Costs(
            Sum(
                shape_text(architecture.shapes[layer.name]),
                layer.shape_arithmetic(architecture.shapes_into(layer)),
            ),
            _parameters(architecture, layer),
            _multiply_adds(architecture, layer),
            _field(architecture, layer, layouts),
        )
        for layer in architecture.layers
    }


def _parameters(architecture: Architecture, layer: Layer) -> Sum:
    shapes = layer.weight_shapes(architecture.shape_into(layer))
    terms = [
        f"{shape[0]:,} × {shape_text(shape[1:])}" if shape[1:] else f"{shape[0]:,}"
        for name, shape in shapes.items()
        if name not in layer.statistics
    ]
    return Sum(f"{architecture.parameters_in(layer):,}", " + ".join(terms))


def _multiply_adds(architecture: Architecture, layer: Layer) -> Sum:
    result = f"{architecture.multiply_adds_in(layer):,}"
    if not isinstance(layer, Weighted):
        return Sum(result, "")
    weights = math.prod(architecture.weight_shapes[f"{layer.name}.weight"])
    places = layer.places(architecture.shapes_into(layer))
    return Sum(result, f"{weights:,} weights" + (f" × {shape_text(places)} places" if places else ""))


def _field(architecture: Architecture, layer: Layer, layouts: dict[str, Layout]) -> Sum:
    rows, columns = after = layouts[layer.name]
    if math.isinf(rows.span):
        return Sum("all", "")
    if not (rows.even and columns.even):
        return Sum(_uneven_field(architecture, layer), "")
    sums = []
    for axis, before in enumerate(layout_into(architecture, layer.name, layouts)):
        span = layer.sweep(axis, architecture.shapes_into(layer)).span
        sums.append(f"{before.span:.0f} + ({span:.0f} − 1) × {before.stride:.0f} = {after[axis].span:.0f}")
    return Sum(
        f"{rows.span:.0f}×{columns.span:.0f}", rows_by_columns(sums) if isinstance(layer, Windowed) else ""
    )


def _uneven_field(architecture: Architecture, layer: Layer) -> str:
    """After upsampling, say, cells see different amounts, so the middle place of every map stands for all."""
    while len(architecture.shapes[layer.name]) == 1:  # flattened, so ask the maps that it came from
        layer = architecture.layer(layer.inputs[0])
    maps, rows, columns = architecture.shapes[layer.name]
    box = field_of_box(architecture, layer.name, (range(maps), *one_cell((rows // 2, columns // 2))))
    return f"about {len(box[1])}×{len(box[2])}" if box else "varies"
