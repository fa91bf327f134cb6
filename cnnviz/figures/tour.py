"""The tour of a network: why each layer is there, and what it has just done to the visitor's own picture.

Nothing here knows a particular model. The reasons go by kind of layer, and the numbers come from the trace.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NotRequired, TypedDict

from torch import Tensor

from cnnviz.figures import words
from cnnviz.figures.blocks import JOINS, describe_blocks
from cnnviz.figures.encoding import numbers
from cnnviz.figures.segments import segments
from cnnviz.network import INPUT, Architecture, Trace, layers
from cnnviz.network.explanation import Shape
from cnnviz.network.geometry import layouts_of
from cnnviz.network.labels import labels_of
from cnnviz.network.layers import Layer
from cnnviz.network.layers.activations import Activation
from cnnviz.network.layers.pooling import Pool
from cnnviz.recipes.reading import boxes_in, says_boxes

# The first that fits a layer is used. A kind that is not here gives its own sentence.
PURPOSES: dict[type, str] = {
    layers.Conv: "This layer, a convolution, looks for small patterns. Each of its filters is a little grid "
    "of weights. It slides over the picture, and makes a map that is blue where the picture looks like it.",
    layers.ReLU: "This layer keeps what was found, and drops the rest: blue stays, and orange becomes zero. "
    "Without such a step, all the layers together could do no more than a single one.",
    Activation: "This layer bends each number by a fixed rule. Without such a step, all the layers together "
    "could do no more than a single one.",
    layers.MaxPool: "This layer shrinks each map, by keeping the largest number in each small patch. Then it "
    "matters less exactly where a pattern was, and there is less to work on.",
    Pool: "This layer shrinks each map, by summing up each small patch in one number. Then it matters less "
    "exactly where a pattern was, and there is less to work on.",
    layers.BatchNorm: "This layer brings the numbers to a steady size, which makes training easier.",
    layers.Flatten: "The search for patterns is over. This layer lays all the numbers out in one list, so "
    "that the next can weigh them together.",
    layers.Dense: "This layer puts the clues together. Each square is a neuron, which multiplies every "
    "number before it by a weight of its own, and adds them up.",
}
PROBABILITIES = (
    "Scores are hard to read, so this layer turns them into shares of 100%. The longest bar is the answer. "
    "The network cannot say “none of these”, even of a scribble."
)
FILTERS_AGAIN = (
    "The same idea again, but these filters read the maps before them, and not the picture. "
    "So they can find larger patterns that are made of the smaller ones."
)
SCORES = (
    "This layer gives each possible answer a score, by weighing the evidence for it and against it. "
    "The higher the score, the better that answer fits."
)
FIRST_BLOCK = (
    "A deep network is shown in blocks of layers. In the first, little grids of weights called filters "
    "slide over the picture, and each makes a map of where it finds one small pattern."
)
MOST_NAMED = 8
# What filters are usually found to answer to, by their depth.
TENDENCIES = ("edges and colours", "textures and simple shapes", "parts of things, such as eyes or wheels")
NO_PICTURE = "Give the network a picture, to see what changes here."


class Strongest(TypedDict):
    layer: str
    index: int  # of a map, or of a neuron


class TourStop(TypedDict):
    title: str
    why: str
    changed: str  # what has happened to this picture here
    layers: list[str]  # that it is about
    shown: list[str]  # the layer that goes in, and the one that comes out
    strongest: NotRequired[Strongest]  # that `changed` names, for the page to mark
    credit: NotRequired[str]


def _number(value: float | Tensor) -> str:
    """A cell's value, rounded for a sentence and never with an exponent."""
    value = float(value)
    if not math.isfinite(value):
        return "a number too large to hold"
    if abs(value) < 0.0005:
        return "almost 0" if value else "0"
    return words.fixed(value, next((n for n, least in enumerate((100, 1, 0.1)) if abs(value) >= least), 3))


def _amount(shape: Shape) -> str:
    if len(shape) == 1:
        return f"a list of {shape[0]:,}"
    return f"{shape[0]:,} {'map' if shape[0] == 1 else 'maps'} of {shape[1]}×{shape[2]}"


def _groups(chain: Sequence[Layer]) -> list[list[Layer]]:
    """A kind is explained once. After that, a layer without weights shares the stop of the one before."""
    groups, met = list[list[Layer]](), set[str]()
    for layer in chain:
        if layer.unit or layer.kind not in met:
            groups.append([])
        groups[-1].append(layer)
        met.add(layer.kind)
    return groups


def _purpose(architecture: Architecture, layer: Layer) -> str:
    classifies = architecture.task == "classes"
    earlier = architecture.layers[: architecture.layers.index(layer)]
    if classifies and layer.name == architecture.scores:
        return SCORES
    if layer.unit and not any(x.unit for x in architecture.layers[len(earlier) + 1 :]):
        return "This is the last layer with weights. It turns all that was found into the answer's numbers."
    if isinstance(layer, layers.Conv) and any(isinstance(x, layers.Conv) for x in earlier):
        return FILTERS_AGAIN
    if layer is architecture.layers[-1] and not (classifies and isinstance(layer, layers.Softmax)):
        return layer.own_sentence
    if isinstance(layer, layers.Softmax):
        return PROBABILITIES if layer is architecture.layers[-1] else layer.own_sentence
    return next((why for kind, why in PURPOSES.items() if isinstance(layer, kind)), layer.own_sentence)


def _purpose_of_block(architecture: Architecture, block: Sequence[Layer]) -> str:
    if block[-1] is architecture.layers[-1]:
        return "The search for patterns is over. The last block turns all that was found into the answer."
    if block[0] is architecture.layers[0]:
        return FIRST_BLOCK
    before, after = (math.prod(architecture.shapes[x][1:]) for x in (block[0].inputs[0], block[-1].name))
    if after < before:
        return "This block makes the maps smaller, so that each square can stand for a larger pattern."
    if after > before:
        return "This block makes the maps larger again, so that the answer can say where things are."
    return "This block keeps the size, and combines the patterns found so far into new ones."


def _ranking(trace: Trace, name: str, limit: float) -> str:
    """The two classes that lead, in the scores or in the probabilities, with the numbers in their rows."""
    architecture = trace.architecture
    scores = trace[architecture.scores]
    leaders = scores.topk(min(2, len(scores))).indices.tolist()
    first, *rest = (
        f"“{architecture.classes[i]}” with "
        + (words.score(value, limit) if name == architecture.scores else words.probability(value))
        for i, value in zip(leaders, numbers(trace[name][leaders]), strict=True)
    )
    return f"In the lead is {first}{''.join(f', ahead of {other}' for other in rest)}."


def _finding(trace: Trace) -> str:
    """The answer of a network that gives boxes, or a class for each pixel."""
    architecture = trace.architecture
    if says_boxes(architecture):
        _, _, labels = boxes_in(trace)
        names = ", ".join(f"“{architecture.classes[i]}”" for i in labels.tolist()[:MOST_NAMED])
        more = f" and {len(labels) - MOST_NAMED} more" if len(labels) > MOST_NAMED else ""
        return f"Its numbers are read as boxes. It has found {names + more or 'nothing'}."
    if architecture.task == "segmentation":
        found, _ = segments(trace)
        name, share = architecture.classes[found["classes"][0]], words.probability(found["shares"][0])
        return f"Each pixel gets its likeliest class. The commonest is “{name}”, with {share} of them."
    return ""


def _field(architecture: Architecture, name: str) -> str:
    """How much of the picture one cell depends on."""
    rows, columns = (sweep.span for sweep in layouts_of(architecture)[name])
    _, height, width = architecture.input.shape
    if rows >= height or columns >= width:
        return ""
    return f"Each square depends on a patch of at most {math.ceil(rows)}×{math.ceil(columns)} pixels."


def _is_answer(architecture: Architecture, name: str) -> bool:
    return architecture.task == "classes" and name in (architecture.scores, architecture.layers[-1].name)


def _strongest(trace: Trace, group: Sequence[Layer]) -> Strongest | None:
    """The filter or neuron that responds most, if the stop is about one layer of them."""
    name = group[0].name
    if len(group) > 1 or not group[0].unit or _is_answer(trace.architecture, name):
        return None
    return {"layer": name, "index": int(trace[name].reshape(len(trace[name]), -1).amax(1).argmax())}


def _change(trace: Trace, group: Sequence[Layer], limits: Mapping[str, float]) -> str:
    architecture, last = trace.architecture, group[-1]
    before, after = trace[group[0].inputs[0]], trace[last.name]
    if _is_answer(architecture, last.name):
        return _ranking(trace, last.name, limits[last.name])
    if last is architecture.layers[-1] and (finding := _finding(trace)):
        return finding
    if len(group) == 1 and isinstance(last, layers.ReLU):
        return f"Of {before.numel():,} numbers, {int((before < 0).sum()):,} were below zero and are now 0."

    said = []
    if before.shape != after.shape:
        said.append(f"From {_amount(tuple(before.shape))} to {_amount(tuple(after.shape))}.")
    if before.numel() == after.numel() and before.flatten().equal(after.flatten()):
        said.append("The numbers themselves are the same.")
    elif len(group) == 1 and isinstance(last, Pool) and before.max() == after.max():
        said.append(f"The largest number, {_number(after.max())}, is still there.")
    elif last.unit and (strongest := _strongest(trace, group)):
        unit = f"{last.unit.title()} {strongest['index'] + 1}"
        said.append(f"{unit} (outlined) responds most strongly, with {_number(after.max())}.")
    elif before.shape == after.shape and len(group) == 1:
        ranges = (f"from {_number(x.min())} to {_number(x.max())}" for x in (before, after))
        said.append("The numbers ran {}, and now run {}.".format(*ranges))
    elif after.min() > 0:
        said.append(f"The numbers run from {_number(after.min())} to {_number(after.max())}.")
    else:
        said.append(f"Of these {after.numel():,} numbers, {int((after > 0).sum()):,} are above zero.")
    if after.ndim == 3 and any(layer.unit for layer in group):
        said.append(_field(architecture, last.name))
    return " ".join(said).strip()


def _input_stop(architecture: Architecture, trace: Trace | None) -> TourStop:
    spec = architecture.input
    channels, height, width = spec.shape
    changed = f"The picture is now {height}×{width} pixels, which is {math.prod(spec.shape):,} numbers."
    if trace is not None and spec.preparation != "photo":
        inked = spec.denormalize(trace[INPUT]).amax(0) > 1e-6  # or else it is a rounding error
        changed += f" There is ink in {int(inked.sum()):,} of the pixels."
    each = "one for each pixel" if channels == 1 else f"{channels} for each pixel, which give its colour"
    return {
        "title": "The picture becomes numbers",
        "why": f"A neural network can only do arithmetic, so it is given numbers, {each}. A grid of numbers "
        "is called a map. Each layer makes new numbers from the last, often by multiplying them by weights: "
        "numbers that training adjusts.",
        "changed": changed,
        "layers": [INPUT],
        "shown": [INPUT],
    }


def _last_stop(architecture: Architecture) -> TourStop:
    return {
        "title": "That is the whole network",
        "why": "Nobody writes rules for it to follow. Its weights start out random, and training adjusts "
        "them, example by example, until the answers come out right. Next, the lessons build all this up "
        "from one neuron.",
        "changed": f"This one has {len(architecture.layers)} layers and {architecture.parameters:,} weights.",
        "layers": [],
        "shown": [],
    }


def tour_of(
    architecture: Architecture, trace: Trace | None, limits: Mapping[str, float], by_block: bool
) -> list[TourStop]:
    """The stops in order. With nothing on the pad there is no trace, and nothing has changed.

    `limits` are the ends of the layers' colour scales, which decide how many decimals the page gives a score.
    """
    labels = labels_of(architecture)

    def stop(group: Sequence[Layer], title: str, why: str, rest: Sequence[Layer] = ()) -> TourStop:
        """It shows what comes out of `group`. The `rest` are side branches that end in the same block."""
        made: TourStop = {
            "title": title,
            "why": why,
            "changed": NO_PICTURE if trace is None else _change(trace, group, limits),
            "layers": [layer.name for layer in (*group, *rest)],
            "shown": [group[0].inputs[0], group[-1].name],
        }
        if trace is not None and (strongest := _strongest(trace, group)):
            made["strongest"] = strongest
        return made

    stops: list[TourStop] = []
    blocks = describe_blocks(architecture) if by_block else []
    tendencies = {}  # by the first block of each third
    if architecture.task == "classes" and architecture.input.preparation == "photo":
        tendencies = {round(i * (len(blocks) - 1) / 3): things for i, things in enumerate(TENDENCIES)}
    for place, block in enumerate(blocks):
        inside = [architecture.layer(name) for name in block["layers"]]
        joins = [text for kind, text in JOINS.items() if any(isinstance(x, kind) for x in inside)]
        end = block["layers"].index(block["output"]) + 1
        why = " ".join([_purpose_of_block(architecture, inside[:end]), *joins[:1]])
        if things := tendencies.get(place):
            why += f" After training on photos, filters this deep tend to find {things}."
        stops.append(stop(inside[:end], block["label"], why, inside[end:]))
    stops = stops or [
        stop(group, ", ".join(labels[x.name] for x in group), _purpose(architecture, group[0]))
        for group in _groups(architecture.layers)
    ]
    return [_input_stop(architecture, trace), *stops, _last_stop(architecture)]
