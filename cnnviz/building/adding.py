"""Where a new layer goes in a design, and where its skip connection starts."""

from cnnviz.building.design import Design, Fields, Placed, place
from cnnviz.errors import CnnvizError
from cnnviz.network import INPUT
from cnnviz.network.architecture import shape_after
from cnnviz.network.explanation import Shape
from cnnviz.network.layers import KINDS


def _map_sizes(placed: list[Placed], shape: Shape) -> list[Shape]:
    """The rows and columns of the input, and then after each layer. A vector counts as maps of one cell."""
    shapes, sizes = {INPUT: shape}, [shape[1:]]
    for name, layer, _ in placed:
        if layer:
            shapes[name] = shape_after(layer, shapes)
        sizes.append((shapes[name][1:] or (1, 1)) if layer else sizes[-1])
    return sizes


def new_layer(design: Design, shape: Shape, name: str, after: int | None) -> tuple[int, Fields]:
    """Its position and its settings. Unless told, one that works on maps goes after the last maps."""
    kind = KINDS.get(name)
    if kind is None or kind.offered is None:
        raise CnnvizError("The editor has no such kind of layer.")
    placed = place(design, shape, classes=1)[: len(design.layers)]
    sizes, fields = _map_sizes(placed, shape), {"kind": name, **kind.offered}
    if after is not None:
        at = min(after + 1, len(placed))
    elif kind.needs_maps or kind.joins:
        at = max((i for i, size in enumerate(sizes) if size != (1, 1)), default=0)
    else:
        at = len(placed)
    if not kind.joins:
        return at, fields

    def fits(back: int) -> bool:
        layers = [*design.layers[:at], fields | {"back": back}]
        return place(design.model_copy(update={"layers": layers}), shape, classes=1)[at].problem is None

    def preference(back: int) -> int:
        """A U-Net's skip or a gate passes a change of size, and a residual block's passes some weights."""
        start = at + 1 - back
        if len(set(sizes[start : at + 1])) > 1:
            return 2
        return 1 if any(layer and layer.unit for _, layer, _ in placed[start:at]) else 0

    nearest_first = range(2, at + 2)
    return at, fields | {"back": next(filter(fits, sorted(nearest_first, key=preference, reverse=True)), 2)}
