"""Why it works, in one neuron: nudges with the weights' signs add up, and random ones mostly cancel."""

import random

import torch
from torch import Tensor

from cnnviz.lessons.adversarial.attack import random_signs
from cnnviz.lessons.adversarial.settings import AdversarialSettings
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, largest, matrix, readout, row, text
from cnnviz.lessons.kit.by_hand import tensor, tiny
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import counter, editable, slider
from cnnviz.lessons.kit.lesson import Exercise, Section
from cnnviz.lessons.kit.maths import equals, num, typed
from cnnviz.network.layers import Dense, Flatten


def change_in_total(weights: Tensor, nudges: Tensor) -> Tensor:
    """For each row of nudges. A weighted sum changes by the same amount whatever its inputs were."""
    layers = [Flatten("x"), Dense("total", 1)]
    neuron = tiny((len(weights),), layers, {"total.weight": weights, "total.bias": 0})
    return neuron.forward(nudges.view(-1, 1, 1, len(weights)))["total"][:, 0]


def largest_change(weights: Tensor, epsilon: float) -> Block:
    sizes, change = weights.abs(), change_in_total(weights, epsilon * weights.sign())[0]
    added = " + ".join(map(typed, sizes))
    return formula(f"{typed(epsilon)} × ({added}) {equals(change, terms=[epsilon, *sizes])} {num(change)}")


@cached
def section(s: AdversarialSettings) -> Section:
    weights = tensor(s.weights[0])
    inputs, limit = len(weights), largest(s.nudge * weights)
    sizes = change_in_total(weights, weights.sign())[0]
    chars = 1 + max(len(num(x)) for x in (s.nudge, *weights.abs(), *(s.nudge * weights.abs())))
    every_toss = torch.cartesian_prod(*[tensor([-1, 1])] * inputs)
    usual = change_in_total(weights, s.nudge * every_toss).abs().mean()

    def added_up(terms: Block, label: str, total: Tensor, name: str, large: bool = True) -> Block:
        return row(terms, readout(label, total, name, width=170, large=large), tight=True)

    def nudging(title: str, signs: Tensor, name: str) -> Block:
        nudges = s.nudge * signs
        terms = column(
            matrix(f"Nudges with {title}", nudges[None], limit=limit, as_results=True, chars=chars),
            matrix("× the weights", (nudges * weights)[None], limit=limit, as_results=True, chars=chars),
        )
        return added_up(terms, "The sum moves by", change_in_total(weights, nudges)[0], name)

    return Section(
        "Why it works",
        [
            "A neuron adds up inputs times weights. Nudge each input by ε: up if its weight is positive, "
            "and down if it is negative. Now every product pushes the same way, and the sum moves by "
            "$ε × Σ|w|$, which is ε times all the weights' sizes:",
            largest_change(weights, s.nudge),
            "Toss a coin for each sign, and the products partly cancel. Over all "
            f"{len(every_toss):,} ways that the coins can fall, the sum moves by {num(usual, 2)} on average, "
            "up or down.",
            "With 100 times as many such inputs, chosen signs move the sum 100 times as far, and random ones "
            "only about 10 times. A digit has 784 pixels, and the gradient acts as their weights.",
        ],
        [
            row(slider(s, "nudge", "ε", 0.01), counter(s, "toss", "Toss")),
            added_up(
                editable(s, "weights", "Weights", "weight", chars=chars), "Σ|w|", sizes, "sizes", large=False
            ),
            nudging("the weights' signs", weights.sign(), "chosen"),
            nudging("random signs", random_signs((inputs,), s.toss).double(), "tossed"),
        ],
        clicks=[{"toss": 2}, {"toss": 3}],
    )


def exercise(rng: random.Random) -> Exercise:
    weights = tensor([rng.randint(1, 6) * sign for sign in rng.sample([1, 1, 1, -1, -1, -1], 5)])
    epsilon = rng.choice([0.1, 0.2, 0.5])
    nudges = epsilon * weights.sign()
    return Exercise(
        f"A neuron has these weights. You may move each input up or down by at most ε = {epsilon}. "
        "By how much can you raise its weighted sum?",
        [matrix("Weights", weights[None], ramp="weight")],
        float(change_in_total(weights, nudges)[0]),
        [
            text("Give each nudge its weight's sign, so that every product is positive."),
            matrix("Nudges", nudges[None]),
            largest_change(weights, epsilon),
        ],
    )
