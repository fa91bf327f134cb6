"""The learner's own stack of layers, and a cell's cone back through it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import buttons, counter
from cnnviz.lessons.kit.diagrams import cone
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.options import Changes
from cnnviz.lessons.receptive_field.fields import cell_at, sheets_of, sides_seen, square
from cnnviz.lessons.receptive_field.settings import MOST_LAYERS, FieldSettings
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import AvgPool, Conv

FEWEST_CELLS, MOST_CELLS = 5, 25  # along a side of the last map
RULE = "(side − 1) × stride + window".replace(" ", "\N{NO-BREAK SPACE}")


class Plan(NamedTuple):
    """One layer's settings. The defaults are those of a link."""

    kind: str = "conv"
    window: int = 3
    stride: int = 1
    dilation: int = 1


POOL = Plan("pool", 2, 2)


def plans_in(s: FieldSettings) -> list[Plan]:
    return [Plan(*(getattr(s, f"{key}{n}") for key in Plan._fields)) for n in range(1, s.layers + 1)]


def link_to(plans: Sequence[Plan]) -> dict[str, str]:
    """The settings of a stack, without those that it shares with the first example."""
    settings = {f"{key}{n}": x for n, plan in enumerate(plans, 1) for key, x in plan._asdict().items()}
    usual = FieldSettings()
    return {key: str(x) for key, x in {"layers": len(plans), **settings}.items() if x != getattr(usual, key)}


def layers_of(plans: Sequence[Plan]) -> list[Conv | AvgPool]:
    """Every kind of pool has the same field."""
    return [
        Conv(f"layer {n}", 1, window, stride, dilation=dilation, bias=False)
        if kind == "conv"
        else AvgPool(f"layer {n}", window, stride)
        for n, (kind, window, stride, dilation) in enumerate(plans, 1)
    ]


def architecture_of(layers: Sequence[Conv | AvgPool]) -> Architecture:
    """On a picture about twice as wide as the field, which every layer fits exactly."""
    field, jump = sides_seen(layers)[0], math.prod(layer.window.stride[0] for layer in layers)
    cells = min(max(field // jump, FEWEST_CELLS), MOST_CELLS) // 2 * 2 + 1  # odd, so that one is the middle
    side = field + (cells - 1) * jump
    return Architecture(InputSpec((1, side, side)), layers, task="image")


def workings(layers: Sequence[Conv | AvgPool]) -> list[str]:
    """The field's growth, from the last layer back."""
    sides = sides_seen(layers)
    return [
        f"{layer.name}: ({after} − 1) × {layer.window.stride[0]} + {layer.window.span(0)} = {before}"
        for layer, before, after in reversed(list(zip(layers, sides, sides[1:], strict=False)))
    ]


def gaps_counted(layers: Sequence[Conv | AvgPool]) -> str:
    """The span of the first dilated window, if there is one."""
    for window in (layer.window for layer in layers):
        size, span = window.size[0], window.span(0)
        if span > size:
            return f" A dilated window counts its gaps: {size} cells and {span - size} skipped make {span}."
    return ""


def editor(s: FieldSettings) -> list[Block]:
    plans = plans_in(s)

    def becomes(new: Sequence[Plan]) -> Changes:
        return {**dict.fromkeys([*link_to(plans), "row", "column", "step"]), **link_to(new)}

    def controls(n: int, plan: Plan) -> Block:
        keys = ["window", "stride", "dilation"] if plan.kind == "conv" else ["window", "stride"]
        remove = buttons("", {f"Remove layer {n}": becomes(plans[: n - 1] + plans[n:])})
        return column(
            column(*(counter(s, f"{key}{n}", f"{key.title()} {n}") for key in keys)),
            remove if plans[1:] else None,
            title=f"Layer {n}: {'convolution' if plan.kind == 'conv' else 'pool'}",
        )

    more = {"Add a convolution": Plan(), "Add a pool": POOL} if len(plans) < MOST_LAYERS else {}
    adding = [buttons("", {caption: becomes([*plans, plan])}) for caption, plan in more.items()]
    return [*(controls(n, plan) for n, plan in enumerate(plans, 1)), *([column(*adding)] if adding else [])]


def comparison(plans: Sequence[Plan], weights: int, side: int, read: int) -> str:
    if not weights:
        return "Pools have no weights, and they widen the field too."
    if len(plans) == 1 and weights == side**2:
        return f"One filter sees as many pixels as it has weights: {weights}."
    against = "fewer than" if weights < side**2 else "as many as" if weights == side**2 else "more than"
    gaps = f" But it has gaps, and reads only {read:,} of those pixels." if read < side**2 else ""
    return (
        f"With one map a layer, this stack has **{weights}** weight{'s' * (weights > 1)}, {against} the "
        f"**{side**2:,}** of a single {square(side)} filter.{gaps}"
    )


def section(s: FieldSettings) -> Section:
    """Each step goes back through one more layer."""
    plans = plans_in(s)
    layers = layers_of(plans)
    architecture, side = architecture_of(layers), sides_seen(layers)[0]
    cell = cell_at(s.row, s.column, architecture.shapes[layers[-1].name][-1])
    sheets, passed = sheets_of(architecture, layers, cell), s.at(len(layers) + 1, resting=len(layers))
    read = math.prod(map(len, sheets[0]["lit"]))
    for sheet in sheets[: len(layers) - passed]:
        del sheet["lit"], sheet["field"]
    waiting = passed < len(layers)
    return Section(
        "",
        [
            "A cell reads a window of cells, and each of those read a window too. All the pixels that can "
            "reach it are its **receptive field**. Point at a cell of the last map, and press **Step**.",
            text(
                f"Start from a side of 1, and go back. Each layer makes it {RULE}.{gaps_counted(layers)}",
                dim=s.step is not None and not waiting,
            ),
            column(
                *(
                    formula(line, dim=s.step is not None and n != passed, focus=n == passed)
                    for n, line in enumerate(workings(layers), 1)
                )
            ),
            row(
                readout("Field's side", side, "side", waiting=waiting, width=84),
                readout("Field's pixels", side**2, "pixels", waiting=waiting, width=84),
                readout("Weights", architecture.parameters, "weights"),
                tight=True,
            ),
            text(comparison(plans, architecture.parameters, side, read), dim=waiting),
        ],
        [
            cone("", sheets, ["row", "column"], 800, name="cone", focus=True),
            row(*editor(s), name="layer_editors", top=True),
        ],
    )


@cached
def code(s: FieldSettings) -> list[str]:
    layers = layers_of(plans_in(s))
    architecture = architecture_of(layers)
    row, column = cell_at(s.row, s.column, architecture.shapes[layers[-1].name][-1])
    modules = (f"    {layer.module(architecture.shapes_into(layer))}," for layer in architecture.layers)
    return [
        "from torch import nn\n",
        "stack = nn.Sequential(",
        *modules,
        ")",
        "weights = sum(w.numel() for w in stack.parameters())",
        f"picture = torch.zeros({architecture.input.shape}, requires_grad=True)",
        f"stack(picture)[0, {row}, {column}].backward()",
        "rows = picture.grad[0].any(1).nonzero()  # its field",
        "side = rows.max() - rows.min() + 1",
        "pixels = side**2\n",
    ]
