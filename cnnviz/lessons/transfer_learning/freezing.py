"""The freezing point: which layers keep their weights, how many weights that leaves, and what it costs."""

import torch
from torch import Tensor

from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, largest, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import bars
from cnnviz.lessons.kit.controls import slider
from cnnviz.lessons.kit.experiment import Result, saved_network
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.pictures import PictureBlock, picture
from cnnviz.lessons.kit.sheets import side_by_side
from cnnviz.lessons.transfer_learning.experiment import (
    TESTED,
    base,
    beats,
    frozen_at,
    layers_with_weights,
    mistakes,
)
from cnnviz.lessons.transfer_learning.settings import LAST, SIZES, TransferSettings, size_control
from cnnviz.network import Network
from cnnviz.training.freezing import weights_to_learn

TITLE = "Move the freezing point"
TILE = 12  # weights along a tile's side
CAPTIONS = ["Nothing frozen", "1 layer frozen", *(f"{count} layers frozen" for count in range(2, LAST + 1))]


def some_of(weights: Tensor) -> PictureBlock:
    """Its first kernels, with rules between them. A dense layer has none, so its weights fill the rows."""
    side = weights.shape[-1] if weights.ndim == 4 else 1
    shown = side_by_side(weights.flatten()[: TILE**2].view(-1, 1, side, side), TILE // side)
    rules = TILE // side if side > 1 else 1
    return picture("", shown, "", "weight", largest(shown), side=104, marks={"grid": (rules, rules)})


def learning(frozen: int) -> Block:
    architecture = base().architecture
    count = weights_to_learn(architecture, frozen_at(frozen))
    under = f"of {architecture.parameters:,}"
    return readout("Weights that learn", count, "learning", large=True, under=under, width=190)


def layers(s: TransferSettings, network: Network) -> Block:
    """Pressing a layer moves the freezing point past it, to thaw it or to freeze it."""
    cards = []
    for i, layer in enumerate(layers_with_weights()):
        tile, is_frozen = some_of(network.weights[f"{layer.name}.weight"]), i < s.frozen
        if i < LAST:  # the new layer always learns
            tile["sets"] = {"frozen": i if is_frozen else i + 1}
            tile["does"] = f"{'Thaw' if is_frozen else 'Freeze'} {layer.name}"
        cards.append(
            column(
                tile,
                text(f"{network.architecture.parameters_in(layer):,} weights"),
                text("**frozen**" if is_frozen else "**learns**"),
                title="new layer" if i == LAST else layer.name,
                name="frozen_layer" if is_frozen else "learning_layer",
            )
        )
    return row(*cards, name="freezing")


def finding(by_frozen: list[float], pictures: int) -> str:
    start, tuned, frozen = f"With {pictures:,} of each digit,", by_frozen[0], by_frozen[LAST]
    change = f"the mistakes from **{mistakes(frozen):,}** to **{mistakes(tuned):,}**"
    if beats(frozen, tuned):
        return f"{start} thawing every layer raises {change}. So few pictures can pull good layers astray."
    if beats(tuned, frozen):
        return f"{start} thawing every layer cuts {change}. Layers made for letters adapt to digits."
    if beats(max(by_frozen), frozen):
        return f"{start} the best is **{CAPTIONS[by_frozen.index(max(by_frozen))].lower()}**."
    return f"{start} thawing every layer takes {change}, a gap small enough to be luck."


@cached
def freezing(s: TransferSettings, result: Result) -> Section:
    words = [
        "The layers before the **freezing point** keep their weights, and the rest are fine-tuned. Each tile "
        "shows some of a layer's weights. Press one of the base's to freeze or thaw it.",
        "A frozen layer cannot overfit, but it cannot adapt either. Try few pictures, and then many.",
    ]
    outcome: Block = text("This run has not reached that many pictures.", centred=True)
    if run := result.facts["runs"].get(str(s.pictures)):
        counts = [mistakes(accuracy) for accuracy in (*run["by_frozen"], run["scratch"])]
        outcome = bars(
            f"Mistakes on {TESTED:,} test digits",
            [*CAPTIONS, "From scratch"],
            torch.tensor(counts) / max(1, *counts),
            [f"{count:,}" for count in counts],
            s.frozen,
            "mistakes",
            chars=14,
        )
        words.append(finding(run["by_frozen"], s.pictures))
    return Section(
        TITLE,
        words,
        [
            layers(s, saved_network(result.folder, "frozen")),
            row(learning(s.frozen), outcome),
            row(slider(s, "frozen", "Frozen layers"), size_control(s)),
        ],
        clicks=[{"frozen": 0}, {"pictures": SIZES[-1]}, {"pictures": SIZES[-1], "frozen": 0}],
    )
