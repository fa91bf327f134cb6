"""The blocks that a lesson's page is made of. web/lessons/ draws each type.

In text, **bold** marks a new term and $…$ a formula. A formula knows \\frac{a}{b}, a^{b} and a_{b}.
A block's `name` is what the lesson's PyTorch calls the same numbers.
block_types.py lists their options. There are more in pictures.py, charts.py, diagrams.py and controls.py.
"""

from collections.abc import Callable, Iterator
from typing import Any, Unpack, cast

from torch import Tensor

from cnnviz.figures.description import describe_input, describe_layers
from cnnviz.figures.explanation import explanation_of
from cnnviz.lessons.kit.block_types import (
    Block,
    ExplanationBlock,
    ExplanationOptions,
    GroupBlock,
    GroupOptions,
    MatrixBlock,
    MatrixOptions,
    ReadoutBlock,
    ReadoutOptions,
    SignBlock,
    TextBlock,
)
from cnnviz.lessons.kit.by_hand import cleaned, tensor
from cnnviz.lessons.kit.maths import exact_decimals, num, typed
from cnnviz.lessons.kit.options import Colours, Named, checked
from cnnviz.network import INPUT, Trace
from cnnviz.network.explanation import Index, WeightedSum

# The keys under which a page or a block has further blocks.
HOLDERS = {"sections", "words", "instrument", "exercise", "given", "steps", "blocks"}
HOLDERS |= {"left", "right", "down", "bottom", "up", "tiles", "map", "sheets", "picture"}


def walk(tree: Any) -> Iterator[Block]:
    if isinstance(tree, dict):
        if "type" in tree:
            yield cast(Block, tree)
        tree = list(tree.values())
    if isinstance(tree, list | tuple):
        for branch in tree:
            yield from walk(branch)


def replaced(tree: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has had each block. The blocks themselves may be shared, so they stay."""
    if type(tree) is dict:
        copy = {key: replaced(x, change) if key in HOLDERS else x for key, x in tree.items()}
        return change(copy) if "type" in copy else copy
    return [replaced(branch, change) for branch in tree] if isinstance(tree, list | tuple) else tree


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
