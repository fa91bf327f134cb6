"""Steps that work cell by cell, with broadcasting."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cnnviz.importers import curves, numbering
from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import UNNAMED, Unsupported, Value
from cnnviz.network import layers as kinds
from cnnviz.network.layers.operations import OPERATIONS
from cnnviz.network.layers.weighted import Weighted

Term = Value | Tensor  # a plain tensor is a constant
ONE, ZERO = torch.tensor(1.0), torch.tensor(0.0)

# PyTorch's names for the operations that work cell by cell.
NAMES = {
    **{
        "add": "add",
        "sub": "subtract",
        "mul": "multiply",
        "div": "divide",
        "gt": "greater",
        "where": "choose",
    },
    **{"maximum": "maximum", "minimum": "minimum", "abs": "absolute", "sqrt": "square_root", "sign": "sign"},
    **{"exp": "exponential", "log": "logarithm", "erf": "error_function", "softplus": "softplus"},
    **{"sin": "sine", "cos": "cosine", "round": "round", "floor": "round_down"},
}
ACTIVATIONS = {"relu": kinds.ReLU(UNNAMED), "sigmoid": kinds.Sigmoid(UNNAMED), "tanh": kinds.Tanh(UNNAMED)}
# The rest are made of those. `do` applies a function by its name.
COMPOUNDS: dict[str, Callable[..., Value]] = {
    "neg": lambda do, x: do("mul", x, -1),
    "square": lambda do, x: do("pow", x, 2),
    "rsqrt": lambda do, x: do("pow", x, -0.5),
    "reciprocal": lambda do, x: do("div", 1, x),
    "expm1": lambda do, x: do("sub", do("exp", x), 1),
    "log1p": lambda do, x: do("log", do("add", x, 1)),
    "erfc": lambda do, x: do("sub", 1, do("erf", x)),
    "lt": lambda do, x, y: do("gt", y, x),
    "ge": lambda do, x, y: do("sub", 1, do("gt", y, x)),
    "le": lambda do, x, y: do("sub", 1, do("gt", x, y)),
}
FUNCTIONS = {*NAMES, *ACTIVATIONS, *COMPOUNDS, "pow"}


def apply(graph: Graph, name: str, given: Sequence[Term | float]) -> Value:
    """One of `FUNCTIONS`, which have PyTorch's names."""
    terms = [x if isinstance(x, Value | Tensor) else torch.tensor(float(x)) for x in given]
    match name, *terms:
        case (_, Value() as x) if name in ACTIVATIONS:
            return graph.on_cells(ACTIVATIONS[name], x)
        case _ if name in COMPOUNDS:
            return COMPOUNDS[name](lambda name, *terms: apply(graph, name, terms), *terms)
        case ("add", Value() as x, Tensor() as c) | ("add", Tensor() as c, Value() as x) if _is_scalar_zero(
            c
        ):
            return x  # Python's sum() starts from 0
        case ("log" | "exp", Value() as x) if isinstance(x.node.layer, kinds.Softmax) and x.logged == (
            name == "exp"
        ):
            return replace(x, logged=name == "log")
        case ("pow", Value() as x, Tensor() as exponent) if exponent.numel() == 1:
            return _step(graph, "power", [x], exponent=float(exponent))
        case ("pow", *_):
            raise Unsupported("unless its exponent is one fixed number")
    return _step(graph, NAMES[name], terms)


def transposed(x: Value, axes: Sequence[int]) -> Value:
    """Keras transposes even in the middle of an activation, so the recipe has to carry on through it."""
    return replace(x, cells=x.cells.permute(*axes), recipe=(torch.clone, [x]), unexpanded=None)


def _is_scalar_zero(constant: Tensor) -> bool:
    return constant.numel() == 1 and not constant.any()


def _shape_of(term: Term) -> torch.Size:
    return (term.cells if isinstance(term, Value) else term).shape


def _step(graph: Graph, operation: str, terms: Sequence[Term], **arguments: Any) -> Value:
    recipe = (partial(OPERATIONS[operation].function, **arguments), terms)
    values = [x for x in terms if isinstance(x, Value)]
    shape = np.broadcast_shapes(*map(_shape_of, terms))
    found = curves.as_activation(recipe)
    if found and all(x.cells.shape == shape and torch.equal(x.cells, values[0].cells) for x in values):
        activation, source = found
        # Its recipe goes on from the steps as they were written, since it may be part of a larger activation.
        return Value(graph.on_cells(activation, source).node, values[0].cells, recipe=recipe)

    # The result is laid out like the earliest term of its size. With a skip connection, that is the plainest.
    whole = [x for x in values if x.cells.shape == shape and not x.unexpanded]
    if not whole:
        return graph.operation(operation, terms, **arguments)
    main = min(whole, key=lambda x: x.node.order)
    like = graph.flattened_if_row(main)
    result = _with_constant(graph, operation, terms) or _beside(graph, like, operation, terms, arguments)
    keeps_numbers = all(torch.equal(x.cells, result.cells) for x in values)
    return replace(result, recipe=recipe if keeps_numbers else None)


def _beside(
    graph: Graph, like: Value, operation: str, terms: Sequence[Term], arguments: dict[str, Any]
) -> Value:
    operands = [
        graph.beside(like, graph.flattened_if_row(x.unexpanded or x))
        if isinstance(x, Value)
        else _constant_over(graph, like, x)
        for x in terms
    ]
    nodes = [x[0] for x in operands if not isinstance(x, Tensor)]
    if len(nodes) == 2 and operation == "multiply":
        return Value(graph.node(kinds.Multiply(UNNAMED), nodes), like.cells)
    if len(nodes) == 2 and operation == "add" and nodes[0].shape == nodes[1].shape:
        return Value(graph.node(kinds.Add(UNNAMED), nodes), like.cells)
    return Value(graph.operation_node(operation, operands, like.node.shape, **arguments), like.cells)


def _constant_over(graph: Graph, x: Value, constant: Tensor) -> Tensor:
    """As small as it can be and still broadcast over the cells of the value's node."""
    if constant.numel() == 1:
        return constant.float().reshape([1] * len(x.node.shape))
    return numbering.squeezed(graph.spread(x, constant.float())).clone()


def _with_constant(graph: Graph, operation: str, terms: Sequence[Term]) -> Value | None:
    match operation, *terms:
        case ("add", Value() as x, Tensor() as c) | ("add", Tensor() as c, Value() as x):
            return rescale(graph, x, ONE, c)
        case ("subtract", Value() as x, Tensor() as c):
            return rescale(graph, x, ONE, -c)
        case ("subtract", Tensor() as c, Value() as x):
            return rescale(graph, x, -ONE, c)
        case ("multiply", Value() as x, Tensor() as c) | ("multiply", Tensor() as c, Value() as x):
            return _layer_scale(graph, x, c) or rescale(graph, x, c, ZERO)
        case ("divide", Value() as x, Tensor() as c):
            return rescale(graph, x, 1 / c, ZERO)
    return None


def _is_by_map(constant: Tensor) -> bool:
    return constant.numel() == len(constant)


def _layer_scale(graph: Graph, x: Value, factor: Tensor) -> Value | None:
    """If the factor is one of the model's parameters, with a number for each map."""
    is_learnt = isinstance(factor, nn.Parameter) or isinstance(factor._base, nn.Parameter)
    x = graph.flattened_if_row(x)
    if (
        not is_learnt
        or factor.numel() != x.node.shape[0]
        or not _is_by_map(ours := _constant_over(graph, x, factor))
    ):
        return None
    weights = {"weight": ours.flatten().expand(x.node.shape[0])}
    return Value(graph.node(kinds.LayerScale(UNNAMED), [x.node], weights), x.cells)


def rescale(graph: Graph, x: Value, factor: Tensor, shift: Tensor) -> Value:
    """x × factor + shift, merged with the layer before where it can be."""
    x = graph.plain(x)
    if x.node.layer and factor.numel() + shift.numel() > 2:
        x = graph.flattened_if_row(x)
    node, factor, shift = x.node, _constant_over(graph, x, factor), _constant_over(graph, x, shift)
    if isinstance(node.layer, kinds.Rescale):  # as in (x − mean) ÷ std
        old_factor, old_shift = (
            (node.weights["factors"], node.weights["shifts"])
            if node.layer.by_cell
            else (
                torch.tensor(each).view(-1, *[1] * (factor.ndim - 1))
                for each in (node.layer.factor, node.layer.shift)
            )
        )
        node, factor, shift = node.inputs[0], old_factor * factor, old_shift * factor + shift
    if not (_is_by_map(factor) and _is_by_map(shift)):
        weights = {"factors": factor.expand(node.shape), "shifts": shift.expand(node.shape)}
        return Value(graph.node(kinds.Rescale(UNNAMED, by_cell=True), [node], weights), x.cells)
    if isinstance(node.layer, Weighted) and not node.layer.bias and (factor == 1).all():
        weights = {**node.weights, "bias": shift.flatten().expand(node.shape[0])}
        merged = graph.node(replace(node.layer, bias=True), node.inputs, weights)
        return Value(replace(merged, name=node.name), x.cells)
    factors, shifts = (
        float(each.max()) if each.min() == each.max() else tuple(each.flatten().tolist())
        for each in (factor, shift)
    )
    return Value(graph.node(kinds.Rescale(UNNAMED, factors, shifts), [node]), x.cells)
