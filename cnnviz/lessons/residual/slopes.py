"""The gradient on its way back through a chain of one-number blocks."""

import math
from collections import Counter

import torch

from cnnviz.lessons.kit.blocks import formula, row
from cnnviz.lessons.kit.by_hand import cleaned, tensor, tiny
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import buttons, editable
from cnnviz.lessons.kit.depth import by_layer, decades
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.maths import equals, rough, term
from cnnviz.lessons.kit.settings import rows
from cnnviz.lessons.residual.experiment import LABELS
from cnnviz.lessons.residual.settings import ResidualSettings
from cnnviz.network.layers import Add, Dense, Flatten, Layer

VANISHES, EXPLODES = 0.01, 100
CHAINS = {
    "All 0.1": ",".join(["0.1"] * 10),
    "One is 0": "0.1,0.1,0.1,0.1,0.1,0,0.1,0.1,0.1,0.1",
    "Mixed signs": "0.3,-0.2,0.1,-0.3,0.2,0.2,-0.1,0.3,-0.2,-0.1",
    "All 1": ",".join(["1"] * 10),
}


@cached
def gradients(slopes: tuple[float, ...], skips: bool) -> list[float]:
    """The slope of the chain's output against the input of each block, and against itself, by autograd."""
    layers: list[Layer] = [Flatten("x0")]
    for n in range(1, len(slopes) + 1):
        f = Dense(f"f{n}", 1, bias=False)
        layers += [f, Add(f"x{n}", inputs=(layers[-1].name, f.name))] if skips else [f]
    network = tiny((1,), layers, {f"f{n}.weight": slope for n, slope in enumerate(slopes, 1)})
    outputs = network.forward(tensor([[[[1]]]]).requires_grad_())
    stages = [outputs[layer.name] for layer in layers[:: 2 if skips else 1]]
    return [float(gradient) for gradient in torch.autograd.grad(stages[-1], stages)]


def product(slopes: tuple[float, ...], skips: bool) -> str:
    """Equal factors are gathered into a power."""
    factors = cleaned(1 + tensor(slopes), 1 + tensor(slopes).abs()).tolist() if skips else slopes
    powers = [term(x) + f"^{{{count}}}" * (count > 1) for x, count in Counter(factors).items()]
    result = gradients(slopes, skips)[0]
    is_short = math.isclose(result, float(f"{result:.3g}"), rel_tol=1e-12) or (
        result % 1 == 0 and abs(result) < 10_000
    )
    return f"{' × '.join(powers)} {equals(0, terms=factors) if is_short else '≈'} {rough(result, 4)}"


def fate(gradient: float) -> str:
    size = abs(gradient)
    if size == 0:
        return "is **cut off**"
    return "**vanishes**" if size < VANISHES else "**explodes**" if size > EXPLODES else "**gets through**"


@cached
def section(s: ResidualSettings) -> Section:
    slopes = s.slopes[0]
    found = {name: gradients(slopes, name == "residual") for name in LABELS}
    lines = [(LABELS[name], i, list(map(abs, found[name]))) for i, name in enumerate(LABELS)]
    plain, residual = (found[name][0] for name in LABELS)
    chosen = next((caption for caption, chain in CHAINS.items() if rows(chain) == s.slopes), None)
    return Section(
        "The way back",
        [
            "Backpropagation multiplies the gradient by each block's slope, from the last block to the "
            "first. Small slopes soon leave nothing for the first blocks to learn from.",
            formula(f"plain: {product(slopes, skips=False)}"),
            "The slope of $x + F(x)$ is 1 more than that of $F$.",
            formula(f"residual: {product(slopes, skips=True)}"),
            f"In the plain chain the gradient {fate(plain)}. With skips it {fate(residual)}"
            + (" too." if fate(plain) == fate(residual) else ".")
            + " Skips help most while the blocks' own slopes are small.",
        ],
        [
            row(editable(s, "slopes", "The slope of F in each block", "weight", limit=1, cell=30)),
            by_layer(
                "The size of the gradient that reaches each block, on a log axis",
                [*(str(n + 1) for n in range(len(slopes))), "end"],
                lines,
                decades(size for _, _, sizes in lines for size in sizes),
                "gradients",
                axis="← It starts at the end, and goes back",
                height=230,
            ),
            buttons("Slopes", {caption: {"slopes": chain} for caption, chain in CHAINS.items()}, chosen),
        ],
        clicks=[{"slopes": CHAINS[caption]} for caption in ("One is 0", "All 1")],
    )
