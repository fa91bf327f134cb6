"""A deep network's blocks, as the browser needs to know them."""

from typing import TypedDict

from cnnviz.figures import words
from cnnviz.network import Architecture
from cnnviz.network.blocks import Block, blocks_of
from cnnviz.network.layers import Add, Concat, Multiply

JOINS = {
    Add: "A shortcut is added to what its layers work out, so they need only learn a correction.",
    Concat: "Maps from different branches are stacked, so that later layers can read them all.",
    Multiply: "One branch is multiplied by another, which turns its maps up or down.",
}


class BlockInfo(TypedDict):
    name: str  # in links. A part's is its block's, a slash and its own label
    label: str
    sentence: str
    output: str  # the layer that its column shows
    layers: list[str]
    parts: list["BlockInfo"]  # smaller blocks, if it has too many layers to show at once


def _sentence(architecture: Architecture, block: Block) -> str:
    span, output = block.span, architecture.layers[block.output].name
    layers = architecture.layers[span.start : span.stop]
    before, after = architecture.shape_into(layers[0]), architecture.shapes[output]
    if span.stop == len(architecture.layers):
        return "It turns what the layers before it have found into the answer."
    said = [text for kind, text in JOINS.items() if any(isinstance(layer, kind) for layer in layers)][:1]
    if not said and any(layer.unit == "filter" for layer in layers):
        said = [f"Its filters look for patterns in {'the maps before it' if span.start else 'the picture'}."]
    if len(before) == len(after) == 3 and before[1:] != after[1:]:
        said.append(f"The maps go from {words.size(before[1:])} to {words.size(after[1:])}.")
    return " ".join(said)


def describe_blocks(architecture: Architecture) -> list[BlockInfo]:
    def described(block: Block) -> BlockInfo:
        layers = [architecture.layers[i].name for i in block.span]
        return {
            "name": block.name,
            "label": block.label,
            "sentence": _sentence(architecture, block),
            "output": architecture.layers[block.output].name,
            "layers": layers,
            "parts": [described(part) for part in block.parts],
        }

    return [described(block) for block in blocks_of(architecture)]
