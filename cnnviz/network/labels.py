"""What the pages call each layer. Programs and links use its name, which may be only "features.12"."""

from collections import Counter
from collections.abc import Sequence

from cnnviz.network.architecture import INPUT, Architecture
from cnnviz.network.blocks import DEEP, blocks_of
from cnnviz.network.layers import Layer

SEPARATOR = " · "


def numbered(layers: Sequence[Layer]) -> list[str]:
    """Each layer's kind, with a number if there are several of that kind."""
    totals, so_far, labels = Counter(layer.own_title for layer in layers), Counter[str](), []
    for title in (layer.own_title for layer in layers):
        so_far[title] += 1
        labels.append(f"{title} {so_far[title]}" if totals[title] > 1 else title)
    return labels


def labels_of(architecture: Architecture) -> dict[str, str]:
    """By name: "Conv 2" in a small network, and "layer3.0 · Conv 2" in a deep one."""
    blocks = blocks_of(architecture) if len(architecture.layers) > DEEP else ()
    groups = [(block.label + SEPARATOR, block.span) for block in blocks]
    has_scores = architecture.task in ("classes", "segmentation") and architecture.scores != INPUT
    labels = {INPUT: "Input"}
    for prefix, span in groups or [("", range(len(architecture.layers)))]:
        layers = architecture.layers[span.start : span.stop]
        labels |= {layer.name: prefix + label for layer, label in zip(layers, numbered(layers), strict=True)}
    if has_scores:
        last = architecture.layers[-1]
        labels |= {architecture.scores: "Scores"} | ({last.name: last.own_title} if groups else {})
    return labels
