"""The effective receptive field: how much each pixel of a field counts, by its gradient."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets import mnist
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, readout, row
from cnnviz.lessons.kit.by_hand import tiny
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import slider
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import percent
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.scenes import model
from cnnviz.lessons.receptive_field.fields import as_box, as_window, field_of, sides_seen, square
from cnnviz.lessons.receptive_field.settings import FieldSettings
from cnnviz.network.layers import AvgPool

LAYER, CELL, COUNT = "pool2", (1, 1), 240
MOST = 0.9  # of the gradient lies in the effective field
CANVAS = 43  # pixels: room for the widest field, so that a growing one is seen to grow


@cache
def of_trained() -> Tensor:
    """The gradient's size, over many digits. Each digit asks the cell of another map, in turn."""
    network = model("digits")
    digits = (mnist.load("test")[0][:COUNT, None] / 255).requires_grad_()
    cells, each = network.forward(digits, until=LAYER)[LAYER][..., CELL[0], CELL[1]], torch.arange(COUNT)
    [gradient] = torch.autograd.grad(cells[each, each % cells.shape[1]].sum(), digits)
    sizes = gradient.abs().mean((0, 1))[field_of(network.architecture, LAYER, CELL)]
    return sizes / sizes.max()


@cache
def of_even(depth: int) -> Tensor:
    """The gradient through 3×3 filters whose weights are all 1/9, which is what an average pool is."""
    layers = [AvgPool(f"mean{n}", 3, 1) for n in range(depth)]
    side = sides_seen(layers)[0]
    field = torch.zeros(1, 1, side, side, dtype=torch.float64, requires_grad=True)
    [gradient] = torch.autograd.grad(tiny((side, side), layers).forward(field)[layers[-1].name], field)
    return gradient[0, 0] / gradient.max()


def centred(side: int, whole: int) -> tuple[slice, slice]:
    middle = slice((whole - side) // 2, (whole + side) // 2)
    return middle, middle


def share_in(gradient: Tensor, side: int) -> float:
    """Of the square with this side, in the middle."""
    return float(gradient[centred(side, len(gradient))].sum() / gradient.sum())


def effective_side(gradient: Tensor) -> int:
    """That of the smallest square in the middle that holds most of the gradient."""
    return min(side for side in range(len(gradient), 0, -2) if share_in(gradient, side) >= MOST)


def trained_figure() -> Block:
    gradient = of_trained()
    side, half = len(gradient), len(gradient) // 2
    shown = picture(
        f"The {square(side)} field. The largest gradient is 1",
        gradient[None],
        ramp="activation",
        side=290,
        legend=True,
        signed=False,
        window=as_window(centred(half, side)),
    )
    shares = row(
        readout("Pixels in the box", percent((half / side) ** 2), ""),
        readout("Gradient in the box", percent(share_in(gradient, half)), "middle_share"),
    )
    return column(shown, shares, title=f"A cell of {LAYER}, trained")


def even_figure(s: FieldSettings) -> Block:
    gradient = of_even(s.depth)
    side, effective = len(gradient), effective_side(gradient)
    shown = picture(
        "The field, and the effective field inside it",
        F.pad(gradient, [(CANVAS - side) // 2] * 4)[None],
        "even",
        "activation",
        side=290,
        legend=True,
        signed=False,
        window=as_window(centred(effective, CANVAS)),
        marks={"boxes": [as_box(centred(side, CANVAS), CANVAS, "chosen")]},
    )
    return column(
        shown,
        row(readout("Field's side", side, "even_side"), readout("Effective side", effective, "effective")),
        slider(s, "depth", "Layers"),
        title=f"{s.depth} layer{'s' * (s.depth > 1)} of 3×3, every weight 1/9",
    )


@cached
def section(s: FieldSettings) -> Section:
    share = share_in(of_trained(), len(of_trained()) // 2)
    return Section(
        "The middle counts most",
        [
            "A pixel's gradient says how far the cell's number moves when that pixel does. Here is "
            "its size for every pixel of a field.",
            f"In {LAYER} of the trained network, averaged over {COUNT} digits, the middle "
            f"quarter of the pixels have **{percent(share)}** of the gradient.",
            "Many routes lead from the middle to the cell, and only one from a corner. "
            + (
                "So the middle wins even if all the weights are equal."
                if s.depth > 1
                else "But one layer has one route from each pixel, so with equal weights all count alike."
            ),
            "The part that really counts is the **effective receptive field**: here, the smallest square "
            f"with {MOST:.0%} of the gradient. Add layers: it grows more slowly than the field does.",
        ],
        [row(trained_figure(), even_figure(s), top=True)],
        clicks=[{"depth": 20}, {"depth": 2}],
    )


def code(s: FieldSettings) -> list[str]:
    side = len(of_even(s.depth))
    return [
        f"field = torch.zeros(1, {side}, {side}, requires_grad=True)",
        "mean = nn.AvgPool2d(3, stride=1)  # every weight is 1/9",
        f"nn.Sequential(*[mean] * {s.depth})(field).backward()",
        f"even = F.pad(field.grad / field.grad.max(), [{(CANVAS - side) // 2}] * 4)",
    ]
