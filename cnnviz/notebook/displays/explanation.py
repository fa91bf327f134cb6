"""One cell's arithmetic: what it read, the weights, and the sum."""

import re

from torch import Tensor

from cnnviz.figures.colours import Ramp
from cnnviz.network import printing
from cnnviz.network.explanation import Explanation, Pooled, Share, WeightedSum
from cnnviz.notebook.displays.markup import Html, heading, joined, note, short, side_by_side, table
from cnnviz.notebook.displays.pictures import heat_maps, number_grid, strip

CHANNELS, SCORES = 3, 10  # that are shown, of many
WRITTEN_SIDE = 7  # a larger window is a picture


def _with_minus_signs(text: str) -> str:
    """As the grids of numbers have them. Plain text has hyphens, which Python can read."""
    return re.sub(r"-(?=\d|inf)", "−", text)


def number(value: float) -> str:
    return _with_minus_signs(printing.number(value))


def _limit(values: Tensor) -> float:
    return float(values.abs().nan_to_num(0, posinf=0).max()) or 1


def _window(title: str, values: Tensor, limit: float, ramp: Ramp, marked: list[int] | None = None) -> Html:
    if max(values.shape) > WRITTEN_SIDE:
        return joined([note(f"{title}, ±{number(limit)}"), heat_maps(values[None], limit, ramp, title, 168)])
    return joined([note(title), number_grid(values, limit, ramp, marked or ())])


def _convolution(sum_: WeightedSum) -> list[str]:
    """The input maps that add or take away most."""
    shares = sum_.products.flatten(1).sum(1)
    chosen = shares.abs().argsort(descending=True, stable=True).tolist()
    chosen = chosen[: CHANNELS if sum_.inputs[0].numel() <= 25 else 1]
    parts: list[str] = []
    for at in chosen:
        if len(shares) > 1:
            parts.append(heading(f"Kernel {at}", f" adds {number(float(shares[at]))}"))
        parts.append(
            side_by_side(
                _window("window", sum_.inputs[at], _limit(sum_.inputs[chosen]), "activation"),
                _window("× weights", sum_.weights[at], _limit(sum_.weights[chosen]), "weight"),
                _window("= products", sum_.products[at], _limit(sum_.products[chosen]), "activation"),
            )
        )
    if (spare := len(shares) - len(chosen)) > 0:
        rest = number(float(shares.sum() - shares[chosen].sum()))
        parts.append(note(f"The other {spare:,} add {rest}." if spare > 1 else f"The other adds {rest}."))
    return parts


def _dense(sum_: WeightedSum) -> list[str]:
    terms: list[tuple[str, Tensor, Ramp]] = [
        ("inputs", sum_.inputs, "activation"),
        ("× weights", sum_.weights, "weight"),
        ("= products", sum_.products, "activation"),
    ]
    rows = [[name, strip(x, _limit(x), ramp, name), f"±{number(_limit(x))}"] for name, x, ramp in terms]
    return [
        table(["", "values", "scale"], rows, text_columns=2),
        table(
            ["input", "weight", "product"],
            [list(map(_with_minus_signs, row)) for row in sum_.largest_terms],
            text_columns=0,
        ),
    ]


def _share(share: Share) -> Html:
    shown = sorted({share.own, *share.inputs.argsort(descending=True)[:SCORES].tolist()})
    shares = share.exponentials / share.exponentials.sum()
    columns = share.inputs, share.exponentials, shares
    rows = [
        [f"{at} (this cell)" if at == share.own else str(at), *(number(float(x[at])) for x in columns)]
        for at in shown
    ]
    return table(["cell", "score", "exponential", "share"], rows, text_columns=1)


def _title(explanation: Explanation) -> list[str]:
    index = explanation.index
    axes = ["map", "row", "column"] if len(index) == 3 else ["cell"] if len(index) == 1 else []
    in_explore = ", ".join(f"{axis} {at + 1:,}" for axis, at in zip(axes, index, strict=False))
    return [
        heading(f"{short(explanation.layer)}{list(index)} is {number(explanation.value)}"),
        note(f"Python counts from 0. Explore counts from 1, so there it is {in_explore}.") if axes else "",
    ]


def explanation_html(explanation: Explanation) -> Html:
    inputs, lines = explanation.inputs, _with_minus_signs(repr(explanation)).splitlines()
    parts: list[str] = []
    if isinstance(explanation, WeightedSum):
        is_window = inputs.ndim == 3 and inputs.shape[1] * inputs.shape[2] > 1
        parts = (_convolution if is_window else _dense)(explanation) if inputs.numel() else []
        lines = lines[:1]
    elif isinstance(explanation, Pooled) and inputs.ndim >= 2:
        marked = None if explanation.rule == "average" else explanation.chosen
        parts = [_window("window", inputs.flatten(0, -2), _limit(inputs), "activation", marked)]
    elif isinstance(explanation, Share):
        parts = [_share(explanation)]
    arithmetic = table(["arithmetic"], [[line] for line in lines], text_columns=1)
    return joined([*_title(explanation), *parts, arithmetic])
