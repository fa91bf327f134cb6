"""One neuron: a weighted sum, a bias and an activation function."""

import math
import random
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor

from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, matrix, readout, row, text
from cnnviz.lessons.kit.by_hand import run, tensor, tiny, true_decimals
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import curve, plot
from cnnviz.lessons.kit.controls import (
    choice,
    slider,
)
from cnnviz.lessons.kit.diagrams import Neuron, Wire, diagram, nerve
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import equals, held_in_binary, literal, num, products, term, typed
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network import Trace
from cnnviz.network.layers import (
    Dense,
    Flatten,
    ReLU,
    Sigmoid,
    Tanh,
    Threshold,
)
from cnnviz.network.layers.activations import Activation

Small = Annotated[float, Field(ge=-5, le=5)]
ACTIVATIONS: dict[str, Activation] = {kind.kind: kind("output") for kind in (Threshold, Sigmoid, Tanh, ReLU)}
WRITTEN = {
    "threshold": (
        "A **threshold** gives 1 if the sum is above 0, and otherwise 0.",
        "threshold of #",
        "(total > 0).float()",
    ),
    "sigmoid": (
        "A **sigmoid** squeezes it to between 0 and 1. The number $e$ is about 2.718.",
        r"\frac{1}{1 + e^{−#}}",
        "torch.sigmoid(total)",
    ),
    "tanh": ("**Tanh** is an S-shaped curve from −1 to 1.", "tanh #", "torch.tanh(total)"),
    "relu": (
        "**ReLU** takes the larger (max) of 0 and the sum, so a negative sum becomes 0.",
        "max(0, #)",
        "F.relu(total)",
    ),
}
AT_ZERO = "At a sum of exactly 0 this curve has no one slope. By convention it counts as 0."
XS = torch.linspace(-6, 6, 121)


class NeuronSettings(LessonSettings):
    x1: Small = 1
    x2: Small = 2
    w1: Small = 0.5
    w2: Small = -1
    bias: Small = 2
    activation: Literal["threshold", "sigmoid", "tanh", "relu"] = "sigmoid"
    fit_weight: Small = 1
    fit_bias: Annotated[float, Field(ge=-8, le=8)] = 0
    with_bias: Literal["no", "yes"] = "no"


def neuron(inputs: list[float], weights: list[float], bias: float, activation: str) -> Trace:
    layers = [Flatten("x"), Dense("total", 1), ACTIVATIONS[activation]]
    return run(inputs, layers, {"total.weight": weights, "total.bias": bias})


def response(weight: float, bias: float) -> Tensor:
    """A sigmoid neuron's output at every input in XS."""
    network = tiny((1,), [Flatten("x"), Dense("z", 1), Sigmoid("y")], {"z.weight": weight, "z.bias": bias})
    return network.forward(XS.view(-1, 1, 1, 1))["y"].flatten()


def wiring(s: NeuronSettings, trace: Trace, stage: int) -> Block:
    total, output = float(trace["total"]), float(trace.output)
    nodes: list[Neuron] = [
        {"x": 34, "y": 42, "value": s.x1, "label": "inputs"},
        {"x": 34, "y": 132, "value": s.x2},
        {"x": 230, "y": 87, "value": total, "label": "sum", "dim": stage < 1},
        {"x": 365, "y": 87, "value": output, "label": "output", "dim": stage < 2},
        {"x": 230, "y": 160, "value": s.bias, "ramp": "weight", "beside": "bias", "r": 19},
    ]
    edges: list[Wire] = [
        {"start": 0, "end": 2, "weight": s.w1, "text": f"× {term(s.w1)}", "flowing": stage == 0},
        {"start": 1, "end": 2, "weight": s.w2, "text": f"× {term(s.w2)}", "flowing": stage == 0},
        {"start": 4, "end": 2, "flowing": stage == 1},
        {
            "start": 2,
            "end": 3,
            "text": ACTIVATIONS[s.activation].title,
            "flowing": stage == 2 and s.step is not None,
        },
    ]
    return diagram(
        "Its copy. Blue and teal are positive, orange and brown negative",
        (400, 182),
        [x | {"text": typed(x["value"])} for x in nodes],
        edges,
        limit=3,
        name="neuron",
        focus=True,
    )


@cached
def fitting(s: NeuronSettings) -> Section:
    bias = s.fit_bias if s.with_bias == "yes" else 0
    target, own = response(2, -4), response(s.fit_weight, bias)
    gap = (own - target).abs().max()
    verdict = (
        "They match."
        if gap < 0.02
        else "Try the weight and the bias."
        if s.with_bias == "yes"
        else "No weight can close this gap."
    )
    return Section(
        "Why a bias?",
        [
            "This sigmoid neuron has one input. Try to lay its curve on the dashed one.",
            "The weight only makes the curve steeper or flatter. With no bias, an input of 0 always gives "
            "a sum of 0, and so an output of 0.5. Only a bias can slide the curve sideways.",
        ],
        [
            row(
                plot(
                    "Output",
                    ("input", -6, 6),
                    (0, 1),
                    [curve(XS, target, "target"), curve(XS, own)],
                    [(0, own[60])],
                ),
                column(
                    choice(s, "with_bias", "", {"no": "No bias", "yes": "With a bias"}),
                    slider(s, "fit_weight", "Its weight", 0.1),
                    slider(s, "fit_bias", "Its bias", 0.1) if s.with_bias == "yes" else None,
                ),
                column(readout("Largest gap", gap, "gap"), text(verdict)),
            )
        ],
    )


def view(s: NeuronSettings) -> View:
    activation, stage = ACTIVATIONS[s.activation], s.at(3, resting=2)
    trace = neuron([s.x1, s.x2], [s.w1, s.w2], s.bias, s.activation)
    total, output = trace["total"][0], trace.output[0]
    at = total.clone().requires_grad_()
    (slope,) = torch.autograd.grad(activation.function(at), at)
    reach = max(4, math.ceil(abs(total)) + 1)
    xs, nearby = torch.linspace(-reach, reach, 241), tensor([-0.3, 0.3]) * reach
    ys = activation.function(xs)
    curves = [curve(xs, ys), curve(total + nearby, output + slope * nearby, "tangent")]
    meaning, written, code = WRITTEN[s.activation]
    relation = "≈" if s.activation in ("sigmoid", "tanh") and total else equals(total)
    first = Section(
        "",
        [
            "A nerve cell adds up signals, some stronger than others, and fires if the total is large "
            "enough. A **neuron** copies that in arithmetic, and a **network** is many neurons joined up.",
            "It multiplies each input by a **weight**, adds the results, and adds a constant, the **bias**.",
            formula(
                f"sum = {products([s.x1, s.x2], [s.w1, s.w2])} + {term(s.bias)} {equals(total)} {num(total)}",
                dim=stage < 1,
                focus=stage == 1,
            ),
            f"An **activation function** turns the sum into the output. {meaning}",
            formula(
                f"output = {written.replace('#', term(total))} {relation} {num(output)}",
                dim=stage < 2,
                focus=stage == 2,
            ),
            *([AT_ZERO] if total == 0 and s.activation in ("threshold", "relu") else []),
            "The **slope**, in purple, is how far the output moves when the sum moves a little. A network "
            "learns by adjusting its weights along slopes.",
        ],
        [
            row(nerve("A nerve cell"), wiring(s, trace, stage)),
            row(
                column(
                    *(
                        slider(s, key, label, 0.1)
                        for key, label in {
                            "x1": "Input 1",
                            "x2": "Input 2",
                            "w1": "Weight 1",
                            "w2": "Weight 2",
                            "bias": "Bias",
                        }.items()
                    )
                ),
                column(
                    choice(s, "activation", "", {name: layer.title for name, layer in ACTIVATIONS.items()}),
                    plot(
                        "",
                        ("sum", -reach, reach),
                        (round(float(ys.min())), round(float(ys.max()))),
                        curves if stage == 2 else curves[:1],
                        [(total, output)] if stage == 2 else [],
                    ),
                ),
                column(
                    readout("Sum", total, "total", waiting=stage < 1),
                    readout("Output", output, "output", waiting=stage < 2),
                    readout("Slope", slope, "slope", waiting=stage < 2),
                ),
            ),
        ],
    )
    lines = [
        literal("inputs", [s.x1, s.x2]),
        literal("weights", [s.w1, s.w2]),
        f"total = inputs @ weights + {s.bias}",
    ]
    if not held_in_binary(s.x1, s.x2, s.w1, s.w2, s.bias):
        decimals = int(true_decimals(tensor(abs(s.x1 * s.w1) + abs(s.x2 * s.w2) + abs(s.bias))))
        lines.append(f"total = total.round(decimals={decimals})  # binary numbers cannot hold 0.1 exactly")
    lines.append(f"output = {code}")
    return View([first, fitting(s)], lines, steps=3, patience=8)


def exercise(rng: random.Random) -> Exercise:
    inputs, weights, bias = (
        [rng.randint(1, 4) for _ in "12"],
        [rng.randint(1, 3), rng.randint(-2, -1)],
        rng.randint(1, 5),
    )
    trace = neuron(list(map(float, inputs)), list(map(float, weights)), bias, "relu")
    total, output = trace["total"][0], trace.output[0]
    return Exercise(
        f"A neuron has these inputs and weights, and a bias of {bias}. Its activation is ReLU, which turns "
        "a negative sum into 0. What is its output?",
        [matrix("Inputs", [inputs], "inputs"), matrix("Weights", [weights], "weights", "weight")],
        float(output),
        [
            formula(f"sum = {products(inputs, weights)} + {bias} = {num(total)}"),
            text("ReLU keeps a positive sum, and turns a negative one into 0."),
            formula(f"output = max(0, {num(total)}) = {num(output)}"),
        ],
    )


QUESTION = Question(
    "While a neuron learns, what changes inside it?",
    (
        "Its weights and its bias",
        "They are all that it keeps. Learning moves them a little at a time, until its outputs come near "
        "the right ones.",
    ),
    {
        "Its inputs": (
            "The inputs are handed to it, and are new with each example. A neuron only chooses how much "
            "each one counts."
        ),
        "Its activation function": (
            "The designer picks that, and it stays the same. Weights and a bias stretch and slide its curve."
        ),
        "Its store of past examples": (
            "It has no such store. Each example nudges a few numbers, and is then gone."
        ),
    },
)

LESSON = Lesson(
    "neuron",
    "One neuron",
    "Multiply, add, and bend the result.",
    NeuronSettings,
    view,
    exercise,
    {
        "Sigmoid of 0.5": {},
        "A silent ReLU": {"activation": "relu", "bias": "0.5"},
        "Almost no slope": {"w2": "2"},
    },
    ("See one neuron of a real network", "layer=dense1"),
    ["neuron"],
    question=QUESTION,
)
