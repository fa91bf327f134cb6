"""A 1×1 convolution on a photo: one dense layer, run at every pixel."""

from typing import Any

import torch
from torch import Tensor

from cnnviz.lessons.efficient_convolutions.settings import COLOURS, SIDE, EfficientSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, largest, row, sign, text
from cnnviz.lessons.kit.by_hand import run
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import editable, photo, photo_control
from cnnviz.lessons.kit.diagrams import Neuron, Wire, diagram
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import equals, literal, num, products
from cnnviz.lessons.kit.pictures import picture
from cnnviz.network import Trace
from cnnviz.network.layers import Conv

STEPS = 4  # read the pixel, work out each of two neurons, and do the same everywhere
MAPS = ("map 1", "map 2")


def mixed(maps: Any, weights: Any) -> Trace:
    return run(maps, [Conv("mixed", len(weights), 1, bias=False)], {"mixed.weight": weights})


@cached
def image_of(s: EfficientSettings) -> Tensor:
    """Rounded, so that a pixel's sum can be checked by hand."""
    return photo(s, s.photo, SIDE)[0].double().round(decimals=2)


@cached
def maps_of(s: EfficientSettings) -> Tensor:
    return mixed(image_of(s), s.weights).output


def weighted_sum(label: str, inputs: Tensor, weights: Any, total: Tensor) -> str:
    return f"{label}: {products(inputs, weights)} {equals(total)} {num(total)}"


def dense_layer(s: EfficientSettings, pixel: Tensor, outputs: Tensor, step: int) -> Block:
    nodes: list[Neuron] = [
        {"x": 34, "y": 44 + 88 * i, "value": x, "text": num(x), "label": name}
        for i, (name, x) in enumerate(zip(COLOURS, pixel.tolist(), strict=True))
    ]
    nodes += [
        {"x": 216, "y": 76 + 112 * j, "r": 29, "value": y, "text": num(y), "label": name, "dim": step <= j}
        for j, (name, y) in enumerate(zip(MAPS, outputs.tolist(), strict=True))
    ]
    edges: list[Wire] = [
        {"start": i, "end": len(COLOURS) + j, "weight": weight, "flowing": step == j + 1}
        for j, weights in enumerate(s.weights)
        for i, weight in enumerate(weights)
    ]
    limit = largest(s.weights, pixel)
    return diagram(
        "The dense layer, at this pixel", (250, 250), nodes, edges, limit, name="dense", focus=True
    )


def section(s: EfficientSettings) -> Section:
    image, maps, step = image_of(s), maps_of(s), s.at(STEPS, resting=STEPS - 1)
    pixel, outputs, limit = image[:, s.row, s.column], maps[:, s.row, s.column], float(num(largest(maps), 2))
    everywhere = step == STEPS - 1
    if not everywhere:  # only this pixel has been worked out
        maps = torch.zeros_like(maps)
        maps[:step, s.row, s.column] = outputs[:step]
    window = [[s.row, 1, 1], [s.column, 1, 1]]
    made = [
        picture(
            name.capitalize(),
            plane[None],
            f"map{j + 1}" if everywhere else "",
            "activation",
            limit or 1,
            side=164,
            window=window,
            point=["row", "column"],
            legend=j == 1,
            focus=everywhere,
        )
        for j, (name, plane) in enumerate(zip(MAPS, maps, strict=True))
    ]
    sums = [
        formula(weighted_sum(name, pixel, weights, y), dim=step <= j, focus=step == j + 1)
        for j, (name, weights, y) in enumerate(zip(MAPS, s.weights, outputs, strict=True))
    ]
    return Section(
        "",
        [
            "A **1×1 convolution** has a window of one pixel. That is not as useless as it sounds, since a "
            "filter reads every channel. Point at the photo, and press **Step**.",
            text(
                "At one pixel it is a small dense layer: three numbers in, and one out for each filter.",
                dim=s.step is not None and everywhere,
            ),
            text(
                "The same dense layer then runs at every pixel. It **mixes** maps into new ones, as many or "
                "as few as you like, and never looks at a neighbour.",
                dim=not everywhere,
            ),
            "Type over the weights, and make a map that picks out one colour.",
        ],
        [
            row(
                picture(
                    "Three channels, each from 0 to 1",
                    image,
                    "image",
                    side=270,
                    window=window,
                    point=["row", "column"],
                ),
                sign("→"),
                column(
                    dense_layer(s, pixel, outputs, step),
                    editable(
                        s, "weights", "Weights of red, green and blue", "weight", rowLabels=MAPS, chars=4
                    ),
                ),
                sign("→"),
                column(*made),
                name="at_every_pixel",
                tight=True,
            ),
            row(*sums),
            photo_control(s, s.photo),
        ],
    )


def code(s: EfficientSettings) -> list[str]:
    return [
        literal("weights", s.weights),
        f"image = photos.square(photo, {SIDE}).double().round(decimals=2)",
        "map1, map2 = F.conv2d(image, weights[:, :, None, None])",
    ]
