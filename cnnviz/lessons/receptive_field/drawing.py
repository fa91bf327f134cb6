"""A cell of a trained network, and ink inside and outside its field."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.figures.scales import activation_limits
from cnnviz.inputs import Drawing, Steps, prepare
from cnnviz.inputs.handwriting import PEN_SHARE
from cnnviz.lessons.kit.blocks import column, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import buttons, choice, pad
from cnnviz.lessons.kit.diagrams import cone
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import fixed
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.scenes import model
from cnnviz.lessons.receptive_field.fields import as_box, cell_at, field_of, sheets_of, square
from cnnviz.lessons.receptive_field.settings import FieldSettings
from cnnviz.network import INPUT
from cnnviz.network.layers.window import Windowed

SAMPLE = DIGITS["3"]
MAPS = {INPUT: 0, "conv1": 7, "pool1": 7, "conv2": 1, "pool2": 1}  # the one map shown of each layer
CHANGES = {"none": "As drawn", "outside": "Noise outside", "inside": "A dot inside"}
DECIMALS = 3
# Ink is rounded to pixels from the corner of the box round it. Two dots far off the pad hold that box
# still, so that a new stroke cannot nudge the old ones.
ANCHORS = [np.array([[-0.5, -0.5]]), np.array([[1.5, 1.5]])]


class Trial(NamedTuple):
    what: str
    before: Tensor
    after: Tensor
    ink: Tensor  # what was added, by itself
    added: Sequence[tuple[slice, slice]] = ()  # where, if the pad does not show it already


def in_place(drawing: Drawing) -> Tensor:
    """The pad as pixels, neither cropped nor centred."""
    spec, steps = model("digits").architecture.input, Steps(crop=False, centre=False)
    pixels = prepare(Drawing([*ANCHORS, *drawing.strokes]), spec, steps)
    assert pixels is not None  # the anchors count as ink
    return pixels


@cache
def limit() -> float:
    """One colour scale for every map, which holds still while the pen moves."""
    limits = activation_limits(model("digits"), [in_place(digit) for digit in DIGITS.values()])
    return round((limits["conv1"] + limits["conv2"]) / 2, 1)


def room_for_a_dot(pixels: Tensor, field: tuple[slice, slice]) -> tuple[slice, slice]:
    """The emptiest 2×2 of the field, and of those the nearest to its middle."""
    ink = F.avg_pool2d(pixels[:, field[0], field[1]], 2, stride=1)[0]
    away = (torch.arange(len(ink)) - (len(ink) - 1) / 2) ** 2
    down, across = divmod(int((1000 * ink + away[:, None] + away).argmin()), len(ink))
    top, left = field[0].start + down, field[1].start + across
    return slice(top, top + 2), slice(left, left + 2)


def trial(s: FieldSettings, drawing: Drawing, field: tuple[slice, slice]) -> Trial | None:
    """The two pictures to compare, if anything has been done to the sample."""
    pixels, (rows, columns) = in_place(drawing), field
    if s.change == "outside":
        noisy = torch.rand(pixels.shape, generator=torch.Generator().manual_seed(0))
        noisy[:, rows, columns] = pixels[:, rows, columns]
        every = slice(0, pixels.shape[-1])
        around = [(slice(0, rows.start), every), (slice(rows.stop, every.stop), every)]
        around += [(rows, slice(0, columns.start)), (rows, slice(columns.stop, every.stop))]
        return Trial("The noise", pixels, noisy, noisy - pixels, around)
    if s.change == "inside":
        dot, ink = room_for_a_dot(pixels, field), torch.zeros_like(pixels)
        ink[0][dot] = 1
        return Trial("The dot", pixels, pixels.maximum(ink), ink, [dot])
    if s.own.drawing and drawing.strokes:
        *earlier, last = drawing.strokes
        return Trial("Your last stroke", in_place(Drawing(earlier)), pixels, in_place(Drawing([last])))
    return None


def verdict(tried: Trial | None, field: tuple[slice, slice], moved: bool) -> tuple[str, str]:
    """What was changed, and what came of it."""
    if tried is None:
        return "Nothing has been added yet.", "**Draw outside the box.**"
    changed = (tried.before != tried.after)[0]
    inside = int(changed[field].sum())
    outside = int(changed.sum()) - inside
    told = (
        f"{tried.what} changed {outside} pixel{'s' * (outside != 1)} outside the field, and {inside} inside."
    )
    if moved:
        return told, "**The number moved.**"
    if inside:
        return told, "A ReLU, a max pool or rounding hid the change."
    if tried.ink[0][field].any() or (tried.ink.any() and not outside):
        return told, "There was ink there already. Try a blank spot."
    return told, "**The cell saw nothing.**"


@cached
def section(s: FieldSettings) -> Section:
    network, name = model("digits"), s.digit_layer
    architecture = network.architecture
    windowed = [layer for layer in architecture.layers if isinstance(layer, Windowed)]
    layers = windowed[: [layer.name for layer in windowed].index(name) + 1]
    cell = cell_at(s.digit_row, s.digit_column, architecture.shapes[name][-1])
    field, side = field_of(architecture, name, cell), architecture.input.shape[-1]
    drawing, surface = pad(s, SAMPLE, side=310, pen=PEN_SHARE, stays=True, clears="change")

    tried = trial(s, drawing, field)
    added = [as_box(place, side, "shaded") for place in (tried.added if tried else ())]
    surface["marks"] = {"boxes": [as_box(field, side, "chosen"), *added]}
    trace = network.trace(tried.after if tried else in_place(drawing))
    earlier = network.trace(tried.before) if tried else trace
    before, now = (fixed(x[name][MAPS[name]][cell], DECIMALS) for x in (earlier, trace))
    sheets = sheets_of(architecture, layers, cell)
    for sheet, shown in zip(sheets, MAPS, strict=False):
        plane = trace[shown][MAPS[shown]][None]
        sheet["picture"] = (
            picture("", plane, ramp="ink", side=0)
            if shown == INPUT
            else picture("", plane, ramp="activation", limit=limit(), side=0, legend=True)
        )
    told, outcome = verdict(tried, field, before != now)
    choices = {x.name: {"digit_layer": x.name, "digit_row": None, "digit_column": None} for x in windowed}
    return Section(
        "Draw where the cell cannot see",
        [
            "This is the trained network that reads digits in Explore. The marked cell of "
            f"{name} sees {sheets[0]['field']} of the {square(side)} pixels: the box on the pad.",
            "Scribble all you like **outside** the box. The maps change, but the cell's number does not move "
            "at all. Then put one dot **inside**.",
            "Point at another cell of the last map, and the box goes with it.",
            "One map of each layer is shown. The ReLUs are not: each reads one cell, and widens nothing.",
            "Explore centres your drawing first. Here it stays where you put it.",
        ],
        [
            row(buttons("Layer", choices, name), choice(s, "change", "Picture", CHANGES)),
            row(
                surface,
                column(
                    row(
                        readout("The cell before", before, "before", large=True),
                        sign("=" if before == now else "≠"),
                        readout("The cell now", now, "now", large=True),
                        name="compared",
                        tight=True,
                    ),
                    text(told, centred=True),
                    text(outcome, name="verdict", centred=True),
                    cone("", sheets, ["digit_row", "digit_column"], 490, name="trained"),
                ),
                top=True,
            ),
        ],
        clicks=[{"change": "outside"}, {"change": "inside"}, {"digit_layer": "pool2", "change": "outside"}],
    )
