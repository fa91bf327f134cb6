"""The later sections: the digits' classes come apart, and the learner's own digit goes among them."""

from collections import Counter

import numpy as np
import torch

from cnnviz.datasets.sample_drawings import PUZZLES
from cnnviz.inputs import Drawing, prepare
from cnnviz.interpret.data_map import FAR
from cnnviz.lessons.features.channels import FOLDER
from cnnviz.lessons.features.digit_maps import ACROSS, COUNT, LAYERS, NEAREST, digits, mapped
from cnnviz.lessons.features.settings import FeatureSettings
from cnnviz.lessons.kit.blocks import column, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import bars
from cnnviz.lessons.kit.controls import buttons, choice, pad
from cnnviz.lessons.kit.features import DataMapBlock
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import a_digit, percent
from cnnviz.lessons.kit.options import Changes
from cnnviz.lessons.kit.scenes import model
from cnnviz.lessons.kit.stored_sheets import address_of, read_sheet

# The two digits are ones that the pixels mislead about.
LEANING_7 = Drawing([np.array([[0.39, 0.21], [0.84, 0.19], [0.51, 0.49], [0.18, 0.84]])])
SAMPLES = {"5": PUZZLES["A 5 or a 6?"], "7": LEANING_7, "face": PUZZLES["A face"]}


def data_map(layer: str, layout: int, title: str) -> DataMapBlock:
    return {
        "type": "data-map",
        "title": title,
        "address": address_of(FOLDER / "layouts.json"),
        "layout": f"{layer}/{layout}",
        "sheet": read_sheet(FOLDER / "digits.png", ACROSS),
    }


@cached
def classes_apart(s: FeatureSettings) -> Section:
    here, shares = mapped()[s.layer], [each.alike for each in mapped().values()]
    in_layer = readout("In the layer itself", percent(here.alike), "alike") | {"values": [here.alike]}
    again: dict[str, Changes] = {"First": {"layout": None}, "Another": {"layout": 2}}
    return Section(
        "The classes come apart",
        [
            f"What are features for? Here are {COUNT:,} digits, and Explore's small network, which never "
            "learnt from them. Each of its layers turns a digit into a list of numbers. A digit's "
            "**neighbours** are those whose lists differ least from its own.",
            "A **data map** lays them flat, by a method called **t-SNE** that tries to keep neighbours "
            "together. It is not told the classes: the colours are added afterwards.",
            f"Among the pixels, {percent(shares[0])} of neighbours are of the same class. After layer 3 it "
            f"is {percent(shares[-1])}, so the final layer has little left to do.",
            "Distances across the map mean little. Choose another layout: the clusters change their places, "
            "shapes and gaps, though the network is the same.",
        ],
        [
            row(
                data_map(s.layer, s.layout, f"{LAYERS[s.layer]}: {here.values:,} numbers for each digit"),
                column(
                    choice(s, "layer", "", LAYERS),
                    bars(
                        f"Of a digit's {NEAREST} nearest, the share in its class",
                        list(LAYERS.values()),
                        torch.tensor(shares),
                        [percent(share) for share in shares],
                        list(LAYERS).index(s.layer),
                        "by_layer",
                        chars=7,
                    ),
                    row(
                        in_layer,
                        readout("On this flat map", percent(here.alike_on_map[s.layout]), "on_map"),
                    ),
                    buttons("Layout", again, list(again)[s.layout - 1]),
                ),
            )
        ],
        clicks=[*({"layer": layer} for layer in list(LAYERS)[1:]), {"layer": "relu3", "layout": 2}],
    )


def tally(labels: list[int]) -> str:
    """As in "two 3s, a 5 and an 8"."""
    counts = Counter(labels).most_common()
    if len(counts) == 1:
        return f"all {labels[0]}s"
    parts = [a_digit(label) if n == 1 else f"{'two' if n == 2 else 'three'} {label}s" for label, n in counts]
    return f"{', '.join(parts[:-1])} and {parts[-1]}"


def verdict(first: list[int], last: list[int], answer: int, further_than: float) -> str:
    """From the classes of the nearest digits among the pixels, and in the last layer."""
    if sorted(first) == sorted(last):
        said = f"The nearest are **{tally(last)}**, both by ink and after layer 3."
    else:
        said = f"By ink, the nearest are **{tally(first)}**. After layer 3 they are **{tally(last)}**."
    said += f" The network says {answer}."
    if further_than >= FAR:
        said += f" But even these are far off: to layer 3, this is unlike these {COUNT:,} digits."
    return said


@cached
def among_them(s: FeatureSettings) -> Section:
    network, labels = model("digits"), digits()[1]
    drawing, surface = pad(s, SAMPLES[s.sample], side=290)
    maps = {layer: data_map(layer, 1, title) for layer, title in LAYERS.items()}
    for block in maps.values():
        block["nearest"] = [None] * NEAREST
    said = "Draw a digit, and its nearest real digits will appear."
    if (x := prepare(drawing, network.architecture.input)) is not None:
        trace, classes = network.trace(x), []
        for layer, block in maps.items():
            found = mapped()[layer].map.locate(trace[layer])
            nearest = found.nearest[:NEAREST]
            classes.append(labels[nearest].tolist())
            block["place"] = {"point": found.point, "nearest": nearest, "furtherThan": found.further_than}
            block["nearest"] = list(zip(nearest, classes[-1], strict=True))
        said = verdict(classes[0], classes[-1], int(trace.output.argmax()), found.further_than)
    samples: dict[str, Changes] = {
        "A curly 5": {"sample": None},
        "A leaning 7": {"sample": "7"},
        "A face": {"sample": "face"},
    }
    return Section(
        "Your digit among them",
        [
            f"Draw a digit. It is the dot on each map, and under each map are its {NEAREST} nearest real "
            "digits in that layer, with their true classes.",
            "Among the pixels, near only means ink in the same places. Deeper in, it means the same "
            "features. A neat digit often finds its class at once, and an odd one needs the layers. Try a "
            "slant, a curl or a long tail.",
            "A scribble gets neighbours too. Its dot turns hollow where even the nearest is far off.",
        ],
        [
            row(surface, row(*maps.values(), name="placed"), top=True),
            text(said, name="verdict", centred=True),
            buttons(
                "Samples", samples, None if s.own.drawing else list(samples)[list(SAMPLES).index(s.sample)]
            ),
        ],
        clicks=[] if s.own.drawing else [{"sample": "7"}, {"sample": "face"}],
    )
