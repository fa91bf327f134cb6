"""The blocks that a lesson's page is made of. web/lessons/ draws each type.

In text, **bold** marks a new term and $…$ a formula. A formula knows \\frac{a}{b}, a^{b} and a_{b}.
A block's `name` is what the lesson's PyTorch calls the same numbers.
Any block may have the style `focus`, which says that the player's step is about it.
"""

import base64
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from torch import Tensor

from cnnviz.figures.description import describe_layers
from cnnviz.figures.encoding import levels, numbers
from cnnviz.figures.explanation import explanation_of
from cnnviz.lessons.kit.by_hand import cleaned, tensor
from cnnviz.lessons.kit.maths import exact_decimals, num, typed
from cnnviz.network import Trace
from cnnviz.network.explanation import Index, WeightedSum

Block = dict[str, Any]
Ramp = Literal["activation", "weight", "ink", "plain"]


def walk(tree: Any) -> Iterator[Block]:
    if isinstance(tree, dict):
        if "type" in tree:
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list | tuple):
        for branch in tree:
            yield from walk(branch)


def row(*blocks: Block | None, **style: Any) -> Block:
    """Styles: `title`, `dim`, and `top` to line the tops up."""
    return {"type": "row", "blocks": list(filter(None, blocks)), **style}


def column(*blocks: Block | None, **style: Any) -> Block:
    return row(*blocks, **style) | {"type": "column"}


def text(words: str) -> Block:
    return {"type": "text", "text": words}


def formula(maths: str, dim: bool = False, **style: Any) -> Block:
    return {"type": "formula", "text": maths, "dim": dim, **style}


def sign(symbol: str, label: str = "", **style: Any) -> Block:
    """Styles: `dim`, and `flowing` to set an arrow in motion."""
    return {"type": "sign", "text": symbol, "label": label, **style}


def readout(label: str, value: float | Tensor, name: str, decimals: int | None = None, **style: Any) -> Block:
    shown = f"{value:,}" if isinstance(value, int) else num(value, decimals)
    return {"type": "readout", "label": label, "text": shown, "values": [float(value)], "name": name, **style}


def largest(*values: Any) -> float:
    """A colour limit that suits all of these."""
    return max(float(tensor(x).abs().max()) for x in values) or 1.0


def matrix(
    title: str, values: Any, name: str = "", ramp: Ramp = "activation", limit: float = 0, **style: Any
) -> Block:
    """A vector stands as a column. The styles are those of `Matrix` in web/lessons/matrix.js, and three more:
    `as_typed` shows every digit, `as_results` writes each number as a formula or an explanation ends on it,
    and otherwise `decimals` is how many to keep of numbers that must be rounded.
    """
    x, decimals = tensor(values).detach(), style.pop("decimals", 2)
    cells = x.flatten().tolist()
    if style.pop("as_typed", False):
        texts = list(map(typed, cells))
    elif style.pop("as_results", False):
        texts = list(map(num, cells))
    else:
        whole = None not in map(exact_decimals, cells)
        texts = [num(cell, None if whole else decimals) for cell in cells]
    return {
        "type": "matrix",
        "title": title,
        "name": name,
        "columns": x.shape[-1] if x.ndim > 1 else 1,
        "values": cells,
        "texts": texts,
        "ramp": ramp,
        "limit": limit or largest(x),
        **style,
    }


def picture(
    title: str, maps: Tensor, name: str = "", ramp: Ramp = "plain", limit: float = 1, **style: Any
) -> Block:
    """C×H×W values. With the plain ramp they are grey or RGB, from 0 to 1. See web/lessons/picture.js."""
    planes = [levels(plane, limit).tobytes() for plane in maps]
    return {
        "type": "picture",
        "title": title,
        "name": name,
        "id": zlib.crc32(b"".join(planes)),
        "planes": [base64.b64encode(plane).decode() for plane in planes],
        "shape": list(maps.shape[1:]),
        "ramp": ramp,
        "limit": limit,
        **style,
    }


def table(heads: Sequence[str], rows: Sequence[Sequence[str]], name: str, **style: Any) -> Block:
    """The last row is the total. Styles: `large`, the column that matters most, and `chosen`, a row."""
    return {"type": "table", "heads": heads, "rows": rows, "name": name, **style}


def curve(xs: Tensor, ys: Tensor, style: Literal["main", "target", "tangent"] = "main") -> Block:
    return {"xs": numbers(xs), "ys": numbers(ys), "style": style}


def plot(
    title: str,
    x: tuple[str, float, float],
    y: tuple[float, float],
    curves: Sequence[Block],
    points: Sequence[tuple[Any, Any]] = (),
    name: str = "",
) -> Block:
    """`x` is the axis's label and ends."""
    dots = [(float(across), float(up)) for across, up in points]
    return {"type": "plot", "title": title, "name": name, "x": x, "y": y, "curves": curves, "points": dots}


def diagram(
    title: str, size: tuple[int, int], nodes: Sequence[Block], edges: Sequence[Block], **style: Any
) -> Block:
    """Neurons and wires. See web/lessons/diagram.js."""
    return {"type": "diagram", "title": title, "size": size, "nodes": nodes, "edges": edges, **style}


def explanation(trace: Trace, layer: str, index: Index, true_class: int | None = None, **style: Any) -> Block:
    """The inspector's own view of one cell. Styles: `parts` (how many show), `digits` and `classes`."""
    explained = trace.explain(layer, index)
    limits = {name: largest(values) for name, values in trace.items()}
    weight_limits = {layer: largest(explained.weights)} if isinstance(explained, WeightedSum) else {}
    layers = describe_layers(trace.architecture, limits, weight_limits)
    source = {"name": "input", "label": "Input", "shape": trace["input"].shape, "limit": limits["input"]}
    cell = explanation_of(trace, layer, index, true_class=true_class)
    if cell["form"] == "pooling":
        cell["sum"] = float(cleaned(explained.inputs.sum(), explained.inputs.abs().sum()))
    return {"type": "explanation", "explanation": cell, "layers": [source, *layers], **style}
