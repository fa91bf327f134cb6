"""A trained convolution, swapped for the separable one whose weights come nearest to it."""

from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from cnnviz.datasets import mnist
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.figures.scales import activation_limits
from cnnviz.inputs import prepare
from cnnviz.lessons.efficient_convolutions.settings import EfficientSettings
from cnnviz.lessons.efficient_convolutions.split import separable
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import pad, slider
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import percent
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.scenes import model
from cnnviz.network import Architecture, Network, Trace

LAYER = "conv2"
SAMPLE = DIGITS["3"]
SHOWN_MAPS, TESTED = 4, 1000


def factors(weight: Tensor, kernels: int) -> tuple[Tensor, Tensor]:
    """Depthwise and pointwise weights that come nearest to a full convolution's, by least squares.

    All the kernels that read one map make a matrix, a kernel to a row. Its singular value decomposition
    gives the few kernels whose mixtures imitate those rows best, and the mixtures.
    """
    filters, maps, height, width = weight.shape
    mixtures, strengths, shapes = torch.linalg.svd(weight.transpose(0, 1).flatten(2), full_matrices=False)
    depthwise = shapes[:, :kernels].reshape(maps * kernels, 1, height, width)
    pointwise = (mixtures * strengths[:, None])[..., :kernels].transpose(0, 1)
    return depthwise, pointwise.reshape(filters, maps * kernels, 1, 1)


@cache
def swapped(kernels: int) -> Network:
    """Its pointwise layer takes over the trained layer's name and biases."""
    trained = model("digits")
    old, weight = trained.architecture.layer(LAYER), trained.weights[f"{LAYER}.weight"]
    filters, maps, window, _ = weight.shape
    depthwise, pointwise = separable(maps, filters, window, kernels, bias=True)
    pair = [replace(depthwise, inputs=old.inputs), replace(pointwise, name=LAYER)]
    layers = [new for layer in trained.layers for new in (pair if layer is old else [layer])]
    weights = dict(zip(("depthwise.weight", f"{LAYER}.weight"), factors(weight, kernels), strict=True))
    return Network(
        Architecture(trained.architecture.input, layers, trained.classes), {**trained.weights, **weights}
    )


@cache
def accuracy(network: Network) -> float:
    images, labels = (part[:TESTED] for part in mnist.load("test"))
    return int((network.forward(images[:, None] / 255)["softmax"].argmax(1) == labels).sum()) / TESTED


@cache
def limit() -> float:
    """A colour scale that holds still while the pen moves."""
    network = model("digits")
    samples = [
        x for digit in DIGITS.values() if (x := prepare(digit, network.architecture.input)) is not None
    ]
    return activation_limits(network, samples)[LAYER]


def weights_in(network: Network) -> int:
    """Of the layer or the pair, without the biases."""
    return sum(
        x.numel() for key, x in network.weights.items() if key in ("depthwise.weight", f"{LAYER}.weight")
    )


def results(title: str, network: Network, trace: Trace | None, name: str, legend: bool = False) -> Block:
    maps = trace[LAYER] if trace else torch.zeros(network.architecture.shapes[LAYER])
    shown = [
        picture("", plane[None], "", "activation", limit(), side=112, legend=legend and i == 0)
        for i, plane in enumerate(maps[:SHOWN_MAPS])
    ]
    answer, sure = (trace.label, percent(float(trace.output.max()))) if trace else ("?", "no ink")
    return column(
        row(*shown, name="some_maps", tight=True, top=True),
        row(
            readout("Weights", weights_in(network), f"{name}_weights"),
            readout(f"Right, of {TESTED:,} digits", percent(accuracy(network)), f"{name}_accuracy"),
            readout("Reads it as", answer, f"{name}_answer", large=True, under=sure),
        ),
        title=title,
    )


@cached
def section(s: EfficientSettings) -> Section:
    trained, cheap = model("digits"), swapped(s.kernels)
    drawing, surface = pad(s, SAMPLE, side=280)
    x = prepare(drawing, trained.architecture.input)
    before, after = (None if x is None else network.trace(x) for network in (trained, cheap))
    filters, maps, _, _ = trained.weights[f"{LAYER}.weight"].shape
    kernels = f"{s.kernels} kernel{'s' * (s.kernels > 1)}"
    share = weights_in(cheap) / weights_in(trained)
    if before is None or after is None:
        said = "Draw a digit."
    elif before.label == after.label:
        said = f"Both read this drawing as **{before.label}**."
    else:
        said = f"The swap turns the answer from **{before.label}** to **{after.label}**."
    return Section(
        "Swap a trained layer for a cheap one",
        [
            f"In the network that reads digits, {LAYER} is a full convolution, with {filters} kernels for "
            f"each of the {maps} maps that it reads.",
            f"A depthwise layer may give each map more than one kernel. Here each gets {kernels}, chosen to "
            f"imitate the {filters} as well as possible, and a 1×1 mixes the results.",
            f"With **{percent(share)}** of the layer's weights, the network gets "
            f"**{percent(accuracy(cheap))}** of the test digits right, against {percent(accuracy(trained))}.",
            "The fewer the kernels, the less the lower maps look like the upper ones. That is the price.",
            "Nothing was trained again here. MobileNet does well with one kernel a map because it is trained "
            "in that form from the start.",
        ],
        [
            row(
                column(surface, slider(s, "kernels", "Kernels a map")),
                column(
                    results(
                        f"As trained: {SHOWN_MAPS} of {LAYER}'s {filters} maps", trained, before, "trained"
                    ),
                    results(f"Separable, with {kernels} a map", cheap, after, "swapped", legend=True),
                    text(said, centred=True),
                ),
                name="swap",
                top=True,
            )
        ],
        clicks=[{"kernels": 3}, {"kernels": 1}, {"kernels": 8}],
    )
