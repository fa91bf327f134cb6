"""The lesson's steps: for each a sentence, one number worked out, and the cells that it uses."""

from typing import NamedTuple

from torch import Tensor

from cnnviz.lessons.backpropagation.descent import Pass
from cnnviz.lessons.kit.maths import equals, num, products, softmax_fraction, term, typed

CLASSES = ("A", "B")
Box = list[list[int]]


class Step(NamedTuple):
    sentence: str
    formula: str
    marks: dict[str, Box]  # by the name of a matrix


def box(row: int = 0, column: int = 0, rows: int = 1, columns: int = 1) -> Box:
    return [[row, rows, 1], [column, columns, 1]]


def line(label: str, maths: str, value: float | Tensor) -> str:
    return f"{label}: {maths} {equals(value)} {num(value)}"


def forward(now: Pass) -> list[Step]:
    v, name, chance = now.value, CLASSES[now.truth], now.value["probabilities"][now.truth]
    window, corner, half = now.image[:2, :2].flatten(), box(), box(rows=2, columns=2)
    return [
        Step(
            "**Forward.** The filter slides over the image.",
            line("top left", products(window, v["filter"].flatten()), v["conv"][0, 0]),
            {"image": half, "filter": half, "conv": corner},
        ),
        Step(
            "ReLU turns the negative cells into 0.",
            line("top left", f"max(0, {num(v['conv'][0, 0])})", v["relu"][0, 0]),
            {"conv": corner, "relu": corner},
        ),
        Step(
            "Max pooling keeps the largest cell of the top half, and of the bottom half.",
            line("top", f"max({', '.join(map(num, v['relu'][:2].flatten()))})", v["pooled"][0]),
            {"relu": half, "pooled": corner},
        ),
        Step(
            "A dense layer gives each class a score.",
            line("A", products(v["pooled"], v["weights"][0]), v["scores"][0]),
            {"pooled": box(rows=2), "weights": box(columns=2), "scores": corner},
        ),
        Step(
            "Softmax makes the scores probabilities.",
            line(name, softmax_fraction(v["scores"], now.truth), chance),
            {"scores": box(rows=2), "probabilities": box(now.truth)},
        ),
        Step(
            f"The true class is {name}. The loss is −ln of its probability.",
            line("loss", f"−ln {num(chance)}" if chance > 0.01 else "−ln (under 0.01)", now.loss),
            {"probabilities": box(now.truth)},
        ),
    ]


def backward(now: Pass) -> list[Step]:
    v, g, truth = now.value, now.gradient, now.truth
    corner, half = box(), box(rows=2, columns=2)
    reached = g["conv"] != 0
    under = now.image[:-1, 1:][reached]  # the pixels that the filter's top right weight lay on
    return [
        Step(
            "**Backward.** Softmax and the loss together give a simple rule: a score's gradient is its "
            "probability minus the one-hot row. A negative gradient says: raise this, and the loss falls.",
            line(CLASSES[truth], f"{num(v['probabilities'][truth])} − 1", g["scores"][truth]),
            {"probabilities": box(truth), "scores.grad": box(truth)},
        ),
        Step(
            "A weight's gradient is its input times the gradient of the score that it feeds.",
            line("top left", products(v["pooled"][:1], g["scores"][:1]), g["weights"][0, 0]),
            {"pooled": corner, "scores.grad": corner, "weights.grad": corner},
        ),
        Step(
            "A pooled cell feeds both scores. So it gets both their gradients, each times the weight "
            "between.",
            line("top", products(g["scores"], v["weights"][:, 0]), g["pooled"][0]),
            {"scores.grad": box(rows=2), "weights": box(rows=2), "pooled.grad": corner},
        ),
        Step(
            "Only the largest cell of each half got through the pooling. It gets the whole gradient, and the "
            "others get none.",
            f"top winner: {num(g['pooled'][0])}",
            {"relu": half, "pooled.grad": corner, "relu.grad": half},
        ),
        Step(
            "ReLU lets the gradient back through where its input was positive, and blocks it elsewhere.",
            line("top winner", f"{num(g['pooled'][0])} × {int(v['pooled'][0] > 0)}", g["conv"][:2].sum()),
            {"conv": half, "relu.grad": half, "conv.grad": half},
        ),
        Step(
            "The filter's top right weight lay on each marked pixel in turn. Its gradient adds up those "
            "pixels, each times the gradient of the cell that it helped to make. Terms with no gradient "
            "are left out.",
            line("top right", products(under, g["conv"][reached]) or "0", g["filter"][0, 1]),
            {"image": box(0, 1, 4, 2), "conv.grad": box(0, 0, 4, 2), "filter.grad": box(0, 1)},
        ),
    ]


def verdict(now: Pass, then: Pass) -> str:
    if not now.value["pooled"].any():
        return "ReLU blocked every gradient, so no weight moved. A filter that never fires cannot learn."
    if num(then.loss) == num(now.loss):
        return "The weights did not move enough to change the loss."
    change = "The loss fell" if then.loss < now.loss else "The loss rose"
    if not then.value["pooled"].any():
        return (
            f"{change}, and this step killed the filter: ReLU now turns every cell into 0. The network "
            "can only guess, and no gradient will reach the filter again."
        )
    if then.loss < now.loss:
        return f"{change}, so the network has learnt a little. Training repeats this thousands of times."
    return f"{change}! A gradient is only true nearby, and this learning rate jumped far past the bottom."


def story(now: Pass, then: Pass, rate: float) -> list[Step]:
    weight, gradient = now.value["filter"][0, 0], now.gradient["filter"][0, 0]
    update = Step(
        "**Update.** Each weight moves against its gradient: weight − learning rate × gradient.",
        line("top left", f"{typed(weight)} − {typed(rate)} × {term(gradient)}", then.value["filter"][0, 0]),
        dict.fromkeys(("filter", "filter.grad", "new_filter"), box()),
    )
    again = Step(verdict(now, then), f"loss: {num(now.loss)} → {num(then.loss)}", {})
    return [*forward(now), *backward(now), update, again]
