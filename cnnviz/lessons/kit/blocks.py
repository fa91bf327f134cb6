"""The blocks that a lesson's page is made of. web/lessons/ draws each type.

In text, **bold** marks a new term and $…$ a formula. A formula knows \\frac{a}{b}, a^{b} and a_{b}.
A block's `name` is what the lesson's PyTorch calls the same numbers.
block_types.py lists the options that each takes.
"""

import base64
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, Literal, Unpack, cast

from torch import Tensor

from cnnviz.figures.description import describe_input, describe_layers
from cnnviz.figures.encoding import levels, numbers
from cnnviz.figures.explanation import explanation_of
from cnnviz.figures.overlay import Overlay
from cnnviz.lessons.kit.block_types import (
    BarsBlock,
    BarsOptions,
    Block,
    ChartBlock,
    ChartOptions,
    Colours,
    DiagramBlock,
    DiagramOptions,
    ExplanationBlock,
    ExplanationOptions,
    GroupBlock,
    GroupOptions,
    MatrixBlock,
    MatrixOptions,
    Named,
    NerveBlock,
    Neuron,
    PictureBlock,
    PictureOptions,
    PlotBlock,
    PlotCurve,
    ReadoutBlock,
    ReadoutOptions,
    Series,
    SignBlock,
    TableBlock,
    TableOptions,
    TextBlock,
    WipeBlock,
    Wire,
    checked,
)
from cnnviz.lessons.kit.by_hand import cleaned, tensor
from cnnviz.lessons.kit.maths import exact_decimals, num, typed
from cnnviz.network import INPUT, Trace
from cnnviz.network.explanation import Index, WeightedSum


def walk(tree: Any) -> Iterator[Block]:
    if isinstance(tree, dict):
        if "type" in tree:
            yield cast(Block, tree)
        tree = list(tree.values())
    if isinstance(tree, list | tuple):
        for branch in tree:
            yield from walk(branch)


def row(*blocks: Block | None, **style: Unpack[GroupOptions]) -> GroupBlock:
    return {"type": "row", "blocks": [block for block in blocks if block], **checked(style, GroupOptions)}


def column(*blocks: Block | None, **style: Unpack[GroupOptions]) -> GroupBlock:
    return {**row(*blocks, **style), "type": "column"}


def text(words: str, **style: Unpack[Named]) -> TextBlock:
    return {"type": "text", "text": words, **checked(style, Named)}


def formula(maths: str, **style: Unpack[Named]) -> TextBlock:
    return {"type": "formula", "text": maths, **checked(style, Named)}


def sign(symbol: str, label: str = "", **style: Unpack[Named]) -> SignBlock:
    return {"type": "sign", "text": symbol, "label": label, **checked(style, Named)}


def readout(
    label: str,
    value: float | Tensor | str,
    name: str,
    decimals: int | None = None,
    **style: Unpack[ReadoutOptions],
) -> ReadoutBlock:
    """One number, or a word."""
    if isinstance(value, str):
        shown, values = value, []
    else:
        shown, values = f"{value:,}" if isinstance(value, int) else num(value, decimals), [float(value)]
    return {
        "type": "readout",
        "label": label,
        "text": shown,
        "values": values,
        "name": name,
        **checked(style, ReadoutOptions),
    }


def largest(*values: Any) -> float:
    """A colour limit that suits all of these."""
    return max(float(tensor(x).abs().max()) for x in values) or 1.0


def matrix(
    title: str,
    values: Any,
    name: str = "",
    ramp: Colours = "activation",
    limit: float = 0,
    *,
    as_typed: bool = False,
    as_results: bool = False,
    decimals: int = 2,
    **style: Unpack[MatrixOptions],
) -> MatrixBlock:
    """A vector stands as a column.

    `as_typed` shows every digit, `as_results` writes each number as a formula or an explanation ends on it,
    and otherwise `decimals` is how many to keep of numbers that must be rounded.
    """
    x = tensor(values).detach()
    cells = x.flatten().tolist()
    if as_typed:
        texts = list(map(typed, cells))
    elif as_results:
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
        **checked(style, MatrixOptions),
    }


def picture(
    title: str,
    maps: Tensor,
    name: str = "",
    ramp: Colours = "plain",
    limit: float = 1,
    *,
    side: int,
    **style: Unpack[PictureOptions],
) -> PictureBlock:
    """C×H×W values. With the plain ramp they are grey or RGB, from 0 to the limit."""
    checked(style.get("marks", {}), Overlay)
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
        "side": side,
        **checked(style, PictureOptions),
    }


def wipe(left: PictureBlock, right: PictureBlock) -> WipeBlock:
    """Two pictures in one place, with a line between them to drag."""
    return {"type": "wipe", "left": left, "right": right}


def table(
    heads: Sequence[str], rows: Sequence[Sequence[str]], name: str, **style: Unpack[TableOptions]
) -> TableBlock:
    """The last row is the total."""
    return {"type": "table", "heads": heads, "rows": rows, "name": name, **checked(style, TableOptions)}


def bars(
    title: str,
    labels: Sequence[str],
    values: Tensor,
    texts: Sequence[str],
    chosen: int,
    name: str = "",
    **style: Unpack[BarsOptions],
) -> BarsBlock:
    return {
        "type": "bars",
        "title": title,
        "name": name,
        "labels": labels,
        "values": values.tolist(),
        "texts": texts,
        "chosen": chosen,
        **checked(style, BarsOptions),
    }


def chart(
    title: str, x: tuple[str, float], series: Sequence[Series], name: str, **style: Unpack[ChartOptions]
) -> ChartBlock:
    """Curves that grow as a network trains. `x` is the axis's label and end."""
    lines = [checked(line, Series) for line in series]
    return {
        "type": "chart",
        "title": title,
        "name": name,
        "x": x,
        "series": lines,
        **checked(style, ChartOptions),
    }


def curve(xs: Tensor, ys: Tensor, style: Literal["main", "target", "tangent"] = "main") -> PlotCurve:
    return {"xs": numbers(xs), "ys": numbers(ys), "style": style}


def plot(
    title: str,
    x: tuple[str, float, float],
    y: tuple[float, float],
    curves: Sequence[PlotCurve],
    points: Sequence[tuple[Any, Any]] = (),
    name: str = "",
) -> PlotBlock:
    """`x` is the axis's label and ends."""
    dots = [(float(across), float(up)) for across, up in points]
    return {"type": "plot", "title": title, "name": name, "x": x, "y": y, "curves": curves, "points": dots}


def diagram(
    title: str,
    size: tuple[int, int],
    nodes: Sequence[Neuron],
    edges: Sequence[Wire],
    limit: float,
    **style: Unpack[DiagramOptions],
) -> DiagramBlock:
    return {
        "type": "diagram",
        "title": title,
        "size": size,
        "nodes": [checked(node, Neuron) for node in nodes],
        "edges": [checked(edge, Wire) for edge in edges],
        "limit": limit,
        **checked(style, DiagramOptions),
    }


def nerve(title: str) -> NerveBlock:
    return {"type": "nerve", "title": title}


def explanation(
    trace: Trace, layer: str, index: Index, true_class: int | None = None, **style: Unpack[ExplanationOptions]
) -> ExplanationBlock:
    """The inspector's own view of one cell."""
    explained = trace.explain(layer, index)
    limits = {name: largest(values) for name, values in trace.items()}
    weight_limits = {layer: largest(explained.weights)} if isinstance(explained, WeightedSum) else {}
    layers = describe_layers(trace.architecture, limits, weight_limits)
    source = describe_input(trace.architecture, limits[INPUT])
    cell = explanation_of(trace, layer, index, true_class=true_class)
    if cell["form"] == "pooling":
        cell["sum"] = float(cleaned(explained.inputs.sum(), explained.inputs.abs().sum()))
    return {
        "type": "explanation",
        "explanation": cell,
        "layers": [source, *layers],
        **checked(style, ExplanationOptions),
    }
