"""A design proposed from a state dict's shapes: convolutions and then dense layers, one after another."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from cnnviz.datasets.layout import natural_order
from cnnviz.errors import CnnvizError
from cnnviz.importers.labels import numbers_as_names
from cnnviz.importers.weights.layouts import Layout, Size, layouts
from cnnviz.importers.weights.matching import Match, Shapes, by_layer
from cnnviz.network import INPUT, Architecture, InputSpec
from cnnviz.network import layers as kinds
from cnnviz.network.explanation import Shape
from cnnviz.network.layers import Layer

MOST_LAYERS = 40
NORM_PARTS = {"weight", "bias", "running_mean", "running_var"}


@dataclass(frozen=True)
class Chain:
    shapes: dict[str, Shapes]  # by the file's name for each layer
    keys: dict[str, str]  # for each weight, the file's key
    convs: list[str]
    denses: list[str]
    norms: dict[str, str]  # the batch norm after a layer, or after the input

    @classmethod
    def of(cls, shapes: Mapping[str, Shape], ordered: bool) -> "Chain":
        """The error says why these are not the weights of a chain."""
        layers, keys = by_layer(shapes)
        names = list(layers) if ordered else sorted(layers, key=natural_order)
        axes = {x: len(layers[x].get("weight", ())) for x in names if layers[x].keys() <= {"weight", "bias"}}
        convs, denses = ([x for x in axes if axes[x] == wanted] for wanted in (4, 2))
        norms = [x for x in names if layers[x].keys() == NORM_PARTS and len(layers[x]["weight"]) == 1]
        if other := [x for x in names if x not in {*convs, *denses, *norms}]:
            raise CnnvizError(f"“{other[0]}” is not a convolution, a dense layer or a batch norm")
        if not 0 < len(convs + denses) <= MOST_LAYERS or any(0 in shape for shape in shapes.values()):
            raise CnnvizError(f"a chain has from 1 to {MOST_LAYERS} layers with weights")
        convs, denses = _in_running_order(convs, layers), _in_running_order(denses, layers)
        chain = cls(layers, keys, convs, denses, _placed(norms, convs + denses, layers, names))
        if convs and denses and chain.weight(denses[0])[1] % chain.weight(convs[-1])[0]:
            raise CnnvizError(f"“{denses[0]}” cannot take the maps of “{convs[-1]}”")
        if not chain.channels:
            raise CnnvizError("its first layer does not take a grey or a colour picture")
        return chain

    def weight(self, name: str) -> Shape:
        return self.shapes[name]["weight"]

    @property
    def channels(self) -> int:
        """Of the input. With no convolution, it is a square picture that is flattened."""
        inputs = self.weight((self.convs or self.denses)[0])[1]
        fits = (
            x for x in (1, 3) if (inputs if self.convs else inputs // math.isqrt(inputs // x or 1) ** 2) == x
        )
        return next(fits, 0)

    @property
    def places(self) -> int:
        """How many cells of each last map the first dense layer takes."""
        maps = self.weight(self.convs[-1])[0] if self.convs else self.channels
        return self.weight(self.denses[0])[1] // maps if self.denses else 1

    def layouts(self, size: Size) -> list[tuple[float, Layout]]:
        kernels = tuple((self.weight(name)[2], self.weight(name)[3]) for name in self.convs)
        room = tuple(_has_room(a, b, a in self.norms) for a, b in pairwise([*self.convs, ""]))
        found = layouts(size, kernels, room, self.places)
        return found if self.convs else [(cost, x) for cost, x in found if not x.ending]

    def match(self, size: Size, layout: Layout, order: str, dense_order: str) -> Match:
        """With ReLU and max pooling, which can be exchanged afterwards."""
        if len(layout.stages) != len(self.convs):
            raise CnnvizError(f"The layout needs a part for each of the {len(self.convs)} convolutions.")
        last, channels = (self.convs + self.denses)[-1], self.channels
        layers: list[Layer] = [kinds.BatchNorm(self.norms[INPUT])] if INPUT in self.norms else []

        def own(stem: str) -> str:
            """A name for a layer that the file does not have."""
            taken = {*self.shapes, *(layer.name for layer in layers)}
            return next(x for number in range(1, 200) if (x := f"{stem}{number}") not in taken)

        def follow(name: str, order: str, pool: Layer | None = None) -> None:
            after = {
                "norm": kinds.BatchNorm(self.norms[name]) if name in self.norms else None,
                "activation": None if name == last else kinds.ReLU(own("relu")),
                "pool": pool,
            }
            layers.extend(filter(None, (after[step] for step in order.split(","))))

        for name, (padding, stride, pool, step) in zip(self.convs, layout.stages, strict=True):
            filters, reads, rows, columns = self.weight(name)
            kernel, bias = rows if rows == columns else (rows, columns), "bias" in self.shapes[name]
            layers.append(
                kinds.Conv(name, filters, kernel, stride, padding, groups=channels // reads, bias=bias)
            )
            follow(
                name,
                order,
                kinds.MaxPool(own("pool"), pool, None if step == pool else step) if pool > 1 else None,
            )
            channels = filters
        if layout.ending.startswith("global"):
            layers.append(kinds.GlobalPool(own("pool"), "max" if "max" in layout.ending else "average"))
        elif layout.ending:
            layers.append(kinds.AdaptivePool(own("pool"), math.isqrt(self.places)))
        layers.append(kinds.Flatten(own("flatten") if "flatten" in self.shapes else "flatten"))
        for name in self.denses:
            layers.append(kinds.Dense(name, self.weight(name)[0], bias="bias" in self.shapes[name]))
            follow(name, dense_order)

        spec, classes = InputSpec((self.channels, *size)), self.weight(last)[0]
        if classes == 1:
            architecture = Architecture(spec, layers, task="image")
        else:
            softmax = kinds.Softmax(own("softmax") if "softmax" in self.shapes else "softmax")
            architecture = Architecture(spec, [*layers, softmax], numbers_as_names(classes))
        return Match(architecture, self.keys, {})


def _in_running_order(names: list[str], layers: dict[str, Shapes]) -> list[str]:
    """Each takes what the one before gives. Where their widths leave a choice, the file's order decides."""

    def follows(name: str, before: str) -> bool:
        (filters, reads, *kernel), given = layers[name]["weight"], layers[before]["weight"][0]
        return reads == given or (bool(kernel) and reads == 1 and filters == given)  # depthwise

    for first in names:
        ordered, left = [first], [x for x in names if x != first]
        while left and (name := next((x for x in left if follows(x, ordered[-1])), None)) is not None:
            ordered.append(name)
            left.remove(name)
        if not left:
            return ordered
    if broken := next(((a, b) for a, b in pairwise(names) if not follows(b, a)), None):
        raise CnnvizError(f"“{broken[1]}” cannot take what “{broken[0]}” gives")
    return names


def _placed(
    norms: list[str], weighted: list[str], layers: dict[str, Shapes], names: list[str]
) -> dict[str, str]:
    """If every layer of a width has one, they pair off in order. If not, the file's order decides."""
    widths = {INPUT: layers[weighted[0]]["weight"][1]} | {x: layers[x]["weight"][0] for x in weighted}
    placed: dict[str, str] = {}
    for position, norm in enumerate(norms):
        free = [x for x in widths if (widths[x],) == layers[norm]["weight"] and x not in placed]
        waiting = sum(layers[other] == layers[norm] for other in norms[position:])
        before = [x for x in free if x == INPUT or names.index(x) < names.index(norm)]
        if not free:
            raise CnnvizError(f"the batch norm “{norm}” fits no layer")
        placed[before[-1] if before and waiting < len(free) else free[0]] = norm
    return placed


def _has_room(conv: str, following: str, has_norm: bool) -> bool | None:
    """In a Sequential, the gap between two numbers counts the modules in between."""
    first, second = (re.fullmatch(r"((?:.*\.)?)([0-9]{1,6})", name) for name in (conv, following))
    if not (first and second and first[1] == second[1]):
        return None
    return int(second[2]) - int(first[2]) - has_norm > 2
