"""What a full convolution costs, against a separable one or one behind a bottleneck."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cnnviz.lessons.efficient_convolutions.settings import EfficientSettings
from cnnviz.lessons.efficient_convolutions.split import separable
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, readout, row
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import buttons, choice, slider
from cnnviz.lessons.kit.diagrams import Neuron, diagram
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import num
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import Conv
from cnnviz.network.layers.window import same_padding

WAYS = {"separable": "Depthwise separable", "bottleneck": "Bottleneck"}
INCEPTION: dict[str, str | float] = {"way": "bottleneck", "window": 5, "maps_in": 192, "maps_out": 32}
LARGEST_SQUARE = 150  # pixels
USES = {
    "separable": "[MobileNet](architectures?network=mobilenetv3-small), a network for phones, is built of "
    "separable convolutions. Here is why.",
    "bottleneck": "A **bottleneck** uses a 1×1 to squeeze the maps down to a few before the costly window. "
    "**Inception** networks and the deeper ResNets do so.",
}


class Cost(NamedTuple):
    name: str
    factors: str  # of its weights, written out
    weights: int
    multiplications: int


def costs(s: EfficientSettings, layers: Sequence[Conv]) -> list[Cost]:
    """With padding that keeps the maps' size. No weights are made."""
    margins = [same_padding(s.size, layer.window.span(0)) for layer in layers]
    padded = [replace(x, padding=a, padding_after=b) for x, (a, b) in zip(layers, margins, strict=True)]
    architecture = Architecture(InputSpec((s.maps_in, s.size, s.size)), padded, task="image")

    def cost(layer: Conv) -> Cost:
        filters, reads, height, width = architecture.weight_shapes[f"{layer.name}.weight"]
        factors = [height, width, *([reads] if layer.groups == 1 else []), filters]
        counts = architecture.parameters_in(layer), architecture.multiply_adds_in(layer)
        return Cost(layer.name, " × ".join(map(str, factors)), *counts)

    return [cost(layer) for layer in architecture.layers if isinstance(layer, Conv)]


def both_ways(s: EfficientSettings) -> tuple[Cost, list[Cost]]:
    full = Conv("full", s.maps_out, s.window, bias=False)
    bottleneck = [Conv("squeeze", s.narrow, 1, bias=False), replace(full, name="window")]
    cheap = separable(s.maps_in, s.maps_out, s.window) if s.way == "separable" else bottleneck
    return costs(s, [full])[0], costs(s, cheap)


def workings(parts: Sequence[Cost]) -> list[Block]:
    lines = [f"{part.name}: {part.factors} = {part.weights:,}" for part in parts]
    added = " + ".join(f"{part.weights:,}" for part in parts)
    both = [f"both: {added} = {sum(part.weights for part in parts):,}"] if parts[1:] else []
    return [formula(line) for line in (*lines, *both)]


def square(cost: Cost, most: int) -> Block:
    """Its area stands for the cost."""
    side = LARGEST_SQUARE * math.sqrt(cost.weights / most)
    width = max(round(side), 64)
    node: Neuron = {"x": width / 2, "y": LARGEST_SQUARE - side / 2, "r": side / 2, "square": True}
    node |= {"value": 0.7, "ramp": "weight", "under": cost.name}
    return diagram("", (width, LARGEST_SQUARE + 18), [node], [], limit=1)


def tally(title: str, parts: Sequence[Cost], most: int, name: str, width: int) -> Block:
    """It is as wide as its longest sum can be, so that the sliders beside it hold still."""
    return column(
        row(*(square(part, most) for part in parts), tight=True),
        readout("Weights", sum(part.weights for part in parts), name, width=width),
        readout("Multiplications", sum(part.multiplications for part in parts), f"{name}_work"),
        *workings(parts),
        title=title,
    )


def saving(full: Cost, parts: Sequence[Cost]) -> str:
    times = full.multiplications / sum(part.multiplications for part in parts)
    if times < 1:
        return "At these sizes the two layers cost **more** than the full one."
    if round(times, 1) == 1:
        return f"At these sizes two layers save {'nothing' if times == 1 else 'next to nothing'}."
    return f"The full layer needs **{num(times, 1)} times** as many multiplications."


@cached
def section(s: EfficientSettings) -> Section:
    full, parts = both_ways(s)
    most, usual = max(x.weights for x in (full, *parts)), EfficientSettings()
    keys = {"window": "Window", "maps_in": "Maps in", "maps_out": "Maps out", "size": "Map size"}
    restored: dict[str, str | float | None] = dict.fromkeys([*keys, "way", "narrow"])
    examples = {"3×3, 32 to 64": restored, "5×5, 192 to 32": restored | INCEPTION}
    shown = [
        name for name, x in examples.items() if all(getattr(s, k) == (x[k] or getattr(usual, k)) for k in x)
    ]
    keys |= {"narrow": "Squeeze to"} if s.way == "bottleneck" else {}
    return Section(
        "Count both",
        [
            USES[s.way],
            f"Each square's area is a layer's weights. Each weight is multiplied once at each of "
            f"{s.size}×{s.size} places. {saving(full, parts)}",
            "Fewer multiplications is not the same saving in time. Small layers do little arithmetic for "
            "each number that they fetch from memory, and fetching takes time too.",
        ],
        [
            row(choice(s, "way", "Against", WAYS), buttons("Examples", examples, next(iter(shown), None))),
            row(
                column(*(slider(s, key, label) for key, label in keys.items()), title="Sizes"),
                tally("Full", [full], most, "full", 250),
                tally(WAYS[s.way], parts, most, "cheap", 280),
                name="tallies",
                top=True,
            ),
        ],
        clicks=[INCEPTION],
    )


def code(s: EfficientSettings) -> list[str]:
    first, second = (
        (f"{s.maps_in}, {s.maps_in}, {s.window}, groups={s.maps_in}", f"{s.maps_in}, {s.maps_out}, 1")
        if s.way == "separable"
        else (f"{s.maps_in}, {s.narrow}, 1", f"{s.narrow}, {s.maps_out}, {s.window}")
    )
    return [
        f"full = torch.nn.Conv2d({s.maps_in}, {s.maps_out}, {s.window}).weight.numel()",
        f"first = torch.nn.Conv2d({first})",
        f"second = torch.nn.Conv2d({second})",
        "cheap = first.weight.numel() + second.weight.numel()",
        f"full_work, cheap_work = full * {s.size}**2, cheap * {s.size}**2",
    ]
