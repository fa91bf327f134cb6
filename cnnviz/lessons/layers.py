"""Layers of neurons, and why they need an activation function."""

import math
import random
from typing import Annotated, Any, Literal

import torch
from torch import Tensor

from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, largest, matrix, row, text
from cnnviz.lessons.kit.by_hand import TinyNetwork, cleaned, tensor, tiny
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import curve, plot
from cnnviz.lessons.kit.controls import (
    choice,
    editable,
)
from cnnviz.lessons.kit.diagrams import Neuron, Wire, diagram
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View, random_rows
from cnnviz.lessons.kit.maths import equals, literal, num, products, term, typed
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.network import Trace
from cnnviz.network.layers import (
    Dense,
    Flatten,
    ReLU,
)

CORNERS = [(0.0, 0.0), (0.0, 1.0), (1.0, 0.0), (1.0, 1.0)]
XOR = [0, 1, 1, 0]
SIDE = 60
AXIS = torch.linspace(0, 1, SIDE)


class LayersSettings(LessonSettings):
    hidden_weights: Annotated[Matrix, sized((2, 2))] = rows("1,1;1,1")
    hidden_biases: Annotated[Matrix, sized((1, 2))] = rows("0,-1")
    output_weights: Annotated[Matrix, sized((1, 2))] = rows("1,-2")
    output_bias: Annotated[Matrix, sized((1, 1))] = rows("0")
    activation: Literal["relu", "none"] = "relu"


def perceptron(s: LayersSettings) -> TinyNetwork:
    bend = [ReLU("bent")] if s.activation == "relu" else []
    weights = {
        "hidden.weight": s.hidden_weights,
        "hidden.bias": s.hidden_biases,
        "output.weight": s.output_weights,
        "output.bias": s.output_bias,
    }
    return tiny((2,), [Flatten("x"), Dense("hidden", 2), *bend, Dense("output", 1)], weights)


def outputs_at(network: TinyNetwork, points: Any) -> Tensor:
    return network.forward(tensor(points).reshape(-1, 1, 1, 2))["output"].flatten()


@cached
def over_the_square(s: LayersSettings) -> tuple[Tensor, Tensor, Tensor]:
    """The output at its corners, everywhere, and along its diagonal."""
    network = perceptron(s)
    plane = outputs_at(network, torch.cartesian_prod(AXIS.flip(0), AXIS).flip(1)).view(1, SIDE, SIDE)
    return outputs_at(network, CORNERS), plane, outputs_at(network, torch.stack([AXIS, AXIS], 1))


def wiring(s: LayersSettings, trace: Trace) -> Block:
    hidden = trace.get("bent", trace["hidden"])
    columns = [
        (34, "input", trace["x"], (44, 148)),
        (195, "hidden", hidden, (44, 148)),
        (340, "output", trace.output, (98,)),
    ]
    nodes: list[Neuron] = [
        {"x": x, "y": y, "value": float(value), "text": num(value), "label": label}
        for x, label, values, ys in columns
        for value, y in zip(values, ys, strict=True)
    ]
    for node, name in zip(nodes, ("x₁", "x₂", "h₁", "h₂"), strict=False):
        node["label"] = f"{node['label']} {name}".strip()
    for node, bias in zip(nodes[2:], (*s.hidden_biases[0], *s.output_bias[0]), strict=True):
        node["under"] = f"bias {typed(bias)}"
    wires = [(i, 2 + j, s.hidden_weights[j][i]) for i in (0, 1) for j in (0, 1)]
    wires += [(2 + j, 4, s.output_weights[0][j]) for j in (0, 1)]
    edges: list[Wire] = [
        {
            "start": a,
            "end": b,
            "weight": w,
            "text": f"× {term(w)}",
            "along": 0.33 if b < 4 else 0.55,
            "flowing": s.step is not None,
        }
        for a, b, w in wires
    ]
    return diagram("", (375, 192), nodes, edges, limit=2, name="perceptron", focus=True)


def worked(s: LayersSettings, trace: Trace) -> list[Block]:
    hidden = trace.get("bent", trace["hidden"])
    sums = [
        f"{products(trace['x'], w)} + {term(b)}"
        for w, b in zip(s.hidden_weights, s.hidden_biases[0], strict=True)
    ]
    lines = [
        f"h_{{{j + 1}}} = {f'max(0, {x})' if s.activation == 'relu' else x} {equals(hidden[j])} "
        f"{num(hidden[j])}"
        for j, x in enumerate(sums)
    ]
    output = f"{products(hidden, s.output_weights[0])} + {term(s.output_bias[0][0])}"
    return [
        formula(line)
        for line in [*lines, f"output = {output} {equals(hidden, trace.output)} {num(trace.output)}"]
    ]


def view(s: LayersSettings) -> View:
    case, (answers, plane, diagonal) = s.at(4, resting=3), over_the_square(s)
    trace = perceptron(s).trace(tensor([[CORNERS[case]]]))
    solved = bool(((answers - tensor(XOR)).abs() < 0.5).all())
    heights = (min(0, math.floor(diagonal.min())), max(1, math.ceil(diagonal.max())))
    if s.activation == "relu":
        moral = [
            text("ReLU puts a bend in the output, and XOR needs one. Switch it off, and see what is lost.")
        ]
    else:
        c, (b, a) = answers[0], cleaned(answers[1:3] - answers[0], answers.abs().sum())
        moral = [
            text(
                "With no activation, sums of sums are just another sum. The layers collapse into one neuron:"
            ),
            formula(f"output {equals(a, b, c)} {num(a)} x_{{1}} + {term(b)} x_{{2}} + {term(c)}"),
            text("Its graph is straight, so no choice of weights can solve XOR."),
        ]
    table = row(
        matrix("Inputs", CORNERS, ramp="plain", window=[[case, 1, 1], [0, 2, 1]]),
        matrix("XOR", XOR, limit=2),
        matrix(
            "Output",
            answers,
            "outputs",
            limit=2,
            stepsACell=1,
            filled=case + 1,
            window=None if s.step is None else [[case, 1, 1], [0, 1, 1]],
        ),
        top=True,
    )
    section = Section(
        "",
        [
            "Neurons side by side make a **layer**, and each layer feeds the next. With no loops, that is "
            "a **feed-forward** network, or **multilayer perceptron**. A layer in the middle is called "
            "**hidden**.",
            "The task here is **XOR**: answer 1 if exactly one input is 1, and 0 otherwise. Step through "
            "the four cases.",
            *worked(s, trace),
            "The square's four corners are those four cases.",
            *moral,
        ],
        [
            row(
                wiring(s, trace),
                column(
                    choice(s, "activation", "Activation", {"relu": "ReLU", "none": "None"}),
                    row(
                        editable(
                            s, "hidden_weights", "Hidden weights", "weight", limit=2, rowLabels=["h₁", "h₂"]
                        ),
                        column(
                            editable(s, "hidden_biases", "Hidden biases", "weight", limit=2),
                            editable(s, "output_weights", "Output weights", "weight", limit=2),
                        ),
                        editable(s, "output_bias", "Output bias", "weight", limit=2),
                        top=True,
                    ),
                ),
            ),
            row(
                column(table, text("**XOR is solved.**" if solved else "**XOR is not solved.**"), focus=True),
                picture(
                    "The output for every pair of inputs",
                    plane,
                    "plane",
                    "activation",
                    largest(plane, 1),
                    side=130,
                    axes=["x₁ from 0 to 1", "x₂ from 0 to 1"],
                    legend=True,
                ),
                plot(
                    "The output from corner (0, 0) to corner (1, 1)",
                    ("both inputs", 0, 1),
                    heights,
                    [curve(AXIS, diagonal)],
                ),
            ),
        ],
    )
    hidden = "F.linear(x, hidden_weights, hidden_biases)"
    code = [
        literal("inputs", CORNERS),
        literal("hidden_weights", s.hidden_weights),
        literal("hidden_biases", s.hidden_biases[0]),
        literal("output_weights", s.output_weights),
        "\ndef network(x):",
        f"    hidden = F.relu({hidden})" if s.activation == "relu" else f"    hidden = {hidden}",
        f"    return F.linear(hidden, output_weights) + {s.output_bias[0][0]}\n",
        "outputs = network(inputs)",
        f"axis = torch.linspace(0, 1, {SIDE}).double()",
        'plane = network(torch.stack(torch.meshgrid(axis, axis.flip(0), indexing="xy"), dim=2))',
    ]
    return View([section], code, steps=4, patience=8)


def exercise(rng: random.Random) -> Exercise:
    x, hidden, last = (
        random_rows(rng, 1, 2, 1, 3),
        [[rng.randint(1, 3), 1], [rng.randint(-3, -1), 1]],
        random_rows(rng, 1, 2, 1, 3),
    )
    given = {"hidden_weights": hidden, "hidden_biases": [[0, 0]], "output_weights": last}
    s = LayersSettings().model_copy(update=given)
    trace = perceptron(s).trace(tensor([x]))
    return Exercise(
        "Two ReLU neurons, h₁ and h₂, feed one output. Every bias is 0. What is the output?",
        [
            matrix("Inputs", x, "inputs"),
            matrix("Hidden weights", hidden, "hidden", "weight", rowLabels=["h₁", "h₂"]),
            matrix("Output weights", last, "last", "weight"),
        ],
        float(trace.output),
        worked(s, trace),
    )


QUESTION = Question(
    "A network has ten layers, and no activation function between them. Can it learn XOR?",
    (
        "No: together they act as one layer",
        "A weighted sum of weighted sums is one more weighted sum. Nothing bends it, and XOR needs a bend.",
    ),
    {
        "Yes: ten layers are deep enough": (
            "Depth helps only with a bend between the layers. Without one, ten can do no more than one can."
        ),
        "Yes, if it trains for long enough": (
            "Training only looks for good weights. Here there are none to find."
        ),
        "No: its layers need more neurons": (
            "With ReLU, two hidden neurons are enough. Without it, a million still give one weighted sum."
        ),
    },
)

LESSON = Lesson(
    "layers",
    "Layers of neurons",
    "Two hidden neurons do what one cannot.",
    LayersSettings,
    view,
    exercise,
    {"XOR with ReLU": {}, "Without the ReLU": {"activation": "none"}},
    ("See the hidden layer of a real network", "layer=relu3"),
    ["plane", "outputs"],
    question=QUESTION,
)
