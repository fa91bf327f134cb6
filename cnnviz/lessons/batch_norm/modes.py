"""One picture in three batches, read by a real network as in training and as in evaluation."""

from functools import cache, lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from cnnviz.datasets.own import DRAWINGS
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import prepare
from cnnviz.lessons.batch_norm.arithmetic import in_digits, normalized
from cnnviz.lessons.batch_norm.experiment import LAYERS, as_in_training
from cnnviz.lessons.batch_norm.settings import BatchNormSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import choice, pad
from cnnviz.lessons.kit.experiment import STORED, saved_network
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import equals, fixed, percent, typed
from cnnviz.lessons.kit.paired import validation_digits
from cnnviz.lessons.kit.pictures import picture
from cnnviz.network import Network

SAMPLE = DIGITS["3"]
MATES = 9


class Reading(NamedTuple):
    answer: int
    confidence: float
    value: float  # what one neuron gives to the last batch norm,
    mean: float  # and the mean that is taken from it


@cache
def examples() -> Tensor:
    """As digits × MATES × 1 × 28 × 28."""
    digits = validation_digits()
    return torch.stack([digits.images[digits.labels == digit][:MATES] for digit in range(10)]) / 255


def batches_for(digit: int) -> dict[str, Tensor]:
    """Batch-mates for a picture of this digit."""
    other = 0 if digit == 1 else 1
    return {
        "mixed digits": examples()[torch.arange(10) != digit, 0],
        f"{other}s": examples()[other],
        f"{digit}s": examples()[digit],
    }


@lru_cache(maxsize=10)
def neuron_for(network: Network, digit: int) -> int:
    """Of the neurons that count towards this digit, the one that best tells it from the other batches."""
    *others, own = (network.forward(mates)["dense1"].mean(0) for mates in batches_for(digit).values())
    lead = own - torch.stack(others).amax(0)
    return int((lead * network.weights["scores.weight"][digit].relu()).argmax())


def read(network: Network, batch: Tensor, training: bool, neuron: int) -> Reading:
    """The batch's first picture."""
    outputs = as_in_training(network, batch) if training else network.forward(batch)
    confidence, answer = outputs["softmax"][0].max(0)
    values = outputs["dense1"][:, neuron]
    mean = normalized(values).mean if training else network.weights[f"norm{LAYERS}.running_mean"][neuron]
    return Reading(int(answer), float(confidence), float(values[0]), float(mean))


def in_each_batch(x: Tensor, training: bool) -> tuple[int, list[Reading]]:
    """The picture's digit, and its readings."""
    network = saved_network(STORED / "batch-norm", "with")
    digit = int(network.trace(x).label)
    batches = [torch.cat([x[None], mates]) for mates in batches_for(digit).values()]
    return digit, [read(network, batch, training, neuron_for(network, digit)) for batch in batches]


def outcome(readings: list[Reading], training: bool) -> str:
    if not training:
        return "The running statistics stand in for the batch's, so **the batch-mates make no difference**."
    if len({reading.answer for reading in readings}) > 1:
        return "The same picture and the same weights, yet **the answer depends on its batch-mates**."
    return "This time the answers agree, but each was worked out with **its own batch's statistics**."


@cached
def section(s: BatchNormSettings) -> Section:
    training = s.mode == "training"
    drawing, surface = pad(s, SAMPLE, side=250)
    x = prepare(drawing, DRAWINGS)
    digit, readings = (3, []) if x is None else in_each_batch(x, training)
    batches, kind = batches_for(digit), "batch" if training else "running"

    def line(number: int, mates: str) -> Block:
        first = torch.zeros(1, 28, 28) if x is None else x
        strip = torch.cat([first, *batches[mates]], dim=2)
        used, answer, sure = "No picture yet", "?", "\N{NO-BREAK SPACE}"
        if readings:
            found = readings[number]
            used = f"Neuron: {fixed(found.value, 1)}, against a {kind} mean of {fixed(found.mean, 1)}"
            answer, sure = str(found.answer), percent(found.confidence)
        odd = bool(readings) and readings[number].answer != readings[0].answer
        tiles = picture(f"Among {mates}", strip, "", "ink", side=350, window=[[0, 28, 1], [0, 28, 1]])
        said = readout("", answer, f"answer{number}", large=True, under=sure, alarming=odd, width=64)
        return row(column(tiles, text(used)), said, tight=True)

    modes = {"training": "Training", "evaluation": "Evaluation"}
    own, shifted = normalized(s.batch[0]), " Earlier batch norms move its value too." * training
    return Section(
        "Training and evaluation",
        [
            "In **training**, a picture is normalized together with its **batch-mates**. After a "
            "convolution each map has one mean and variance, over all its cells in the whole batch, and one "
            "γ and β.",
            "Here a trained network reads your digit in three batches. A neuron counts only by how far it is "
            "from the mean. If all the pictures are alike, yours no longer stands out.",
            "So training also keeps **running statistics**: an average of recent batches' means and "
            "variances. In **evaluation**, when the network is put to use, it takes those instead.",
            f"For that average PyTorch divides the squares by one less than their count, so "
            f"{', '.join(map(typed, s.batch[0]))} has a variance of "
            f"{'about ' * (equals(own.unbiased) == '≈')}{in_digits(own.unbiased)}.",
        ],
        [
            choice(s, "mode", "", modes),
            row(surface, column(*(line(*each) for each in enumerate(batches)), name="batches")),
            text(f"The neuron is in the last hidden layer, and responds to {digit}s.{shifted}", centred=True),
            text(outcome(readings, training) if readings else "Draw a digit.", name="outcome", centred=True),
        ],
        clicks=[{"mode": "evaluation"}],
    )
