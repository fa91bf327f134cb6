"""Where a layer's cells lie on the input, and how much of it they see. Each kind says its own part."""

import math
from typing import NamedTuple

from cnnviz.network.architecture import INPUT, Architecture
from cnnviz.network.explanation import Index, Region
from cnnviz.network.layers.base import Sweep, enclosing, one_cell, whole


def receptive_field(architecture: Architecture, name: str, index: Index) -> Region | None:
    """The box of the input that a cell depends on.

    None if it sees only padding, or if the way there leads through an operation whose reads are not known.
    """
    return field_of_box(architecture, name, one_cell(index))


def field_of_box(architecture: Architecture, name: str, cells: Region) -> Region | None:
    """The same, for a box of cells together."""
    boxes: dict[str, Region | None] = {name: cells}
    for layer in reversed(architecture.layers):
        if (box := boxes.get(layer.name)) is None:
            continue
        shapes = architecture.shapes_into(layer)
        if not layer.reads_exactly(shapes) and box != whole(architecture.shapes[layer.name]):
            return None
        for source, shape, region in zip(layer.inputs, shapes, layer.box_reads(box, shapes), strict=True):
            on_map = tuple(
                range(max(axis[0], 0), min(axis[-1] + 1, length))
                for axis, length in zip(region or (), shape, strict=False)
            )
            if on_map and all(on_map):
                boxes[source] = enclosing(on_map, boxes.get(source))
    return boxes.get(INPUT)


class Layout(NamedTuple):
    """A layer's sweep over the network's input, in pixels. Its span is the receptive field, with padding."""

    rows: Sweep
    columns: Sweep


def followed_by(before: Sweep, own: Sweep) -> Sweep:
    return Sweep(
        first=before.first + own.first * before.stride,
        stride=before.stride * own.stride,
        span=before.span + (own.span - 1) * before.stride if own.span < math.inf else math.inf,
        even=before.even and own.even,
    )


def layout_into(architecture: Architecture, name: str, layouts: dict[str, Layout]) -> Layout:
    """A layer's inputs as one. They lie where the largest maps do, and see what the widest field does."""
    inputs = architecture.layer(name).inputs
    largest = max(inputs, key=lambda source: math.prod(architecture.shapes[source][1:]))
    sweeps = []
    for axis, main in enumerate(layouts[largest]):
        others = [layouts[source][axis] for source in inputs]
        in_step = all(x.even and (x.first, x.stride) == (main.first, main.stride) for x in others)
        sweeps.append(main._replace(span=max(x.span for x in others), even=in_step))
    return Layout(*sweeps)


def layouts_of(architecture: Architecture) -> dict[str, Layout]:
    layouts = {INPUT: Layout(Sweep(), Sweep())}
    for layer in architecture.layers:
        before, shapes = layout_into(architecture, layer.name, layouts), architecture.shapes_into(layer)
        layouts[layer.name] = Layout(
            *(followed_by(before[axis], layer.sweep(axis, shapes)) for axis in (0, 1))
        )
    return layouts


def footprint(architecture: Architecture, name: str) -> tuple[float, float, float, float]:
    """Where a layer's map lies on the input, in pixels: top, left, height, width.

    Each cell goes over the middle of what it reads. Without padding a map covers only the middle of
    the input, and stretching it to the edges would put a heat map in the wrong place.
    """
    rows, columns = layouts_of(architecture)[name]
    _, height, width = architecture.shapes[name]
    top, left = (sweep.first + (1 - sweep.stride) / 2 for sweep in (rows, columns))
    return top, left, height * rows.stride, width * columns.stride
