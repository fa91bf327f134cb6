"""Bar charts of what each of a network's layers costs."""

from typing import NamedTuple

import plotly.graph_objects as go

from cnnviz.figures import words
from cnnviz.figures.colours import CHART_COLOURS, Theme
from cnnviz.figures.style import LETTER_WIDTH, label
from cnnviz.network import Architecture
from cnnviz.network.labels import labels_of

BAR_HEIGHT, HEADING_HEIGHT = 21, 28


class Bars(NamedTuple):
    title: str
    unit: str
    counts: list[int]
    texts: list[str]  # beside each bar
    longest: float  # the count of a bar that takes all the room


def _back_to_back(names: list[str], weights: Bars, other: Bars, width: float, theme: Theme) -> go.Figure:
    """Weights run to the left and the other bars to the right, with the layers' names between them."""
    colours, figure = CHART_COLOURS[theme], go.Figure()
    middle = min(LETTER_WIDTH * max(map(len, names)) + 16, 0.56 * width)
    side = (width - middle) / 2
    rows = list(range(len(names)))
    for axis, bars, colour in (("x", weights, colours.weight), ("x2", other, colours.activation)):
        figure.add_bar(
            x=bars.counts,
            y=rows,
            xaxis=axis,
            orientation="h",
            marker={"color": colour, "cornerradius": 2},
            text=[label(text) for text in bars.texts],
            textposition="outside",
            constraintext="none",
            hovertext=[
                f"<b>{label(x)}</b><br>{n:,} {bars.unit}" for x, n in zip(names, bars.counts, strict=True)
            ],
            hoverinfo="text",
        )
    figure.add_scatter(
        x=[0] * len(rows), y=rows, xaxis="x3", text=[label(x) for x in names], mode="text", hoverinfo="skip"
    )

    def reach(bars: Bars) -> float:
        """The end of the axis, which leaves room for the text of the longest bar."""
        room = min(LETTER_WIDTH * max(map(len, bars.texts)) + 8, 0.8 * side)
        return max(bars.longest, 1) * side / (side - room)

    left, right = side / width, 1 - side / width
    heading = {"xref": "paper", "yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    fits = side > LETTER_WIDTH * max(len(weights.title), len(other.title))
    figure.add_annotation(heading, text=f"<b>{weights.title}</b>", x=left if fits else 0)
    figure.add_annotation(heading, text=f"<b>{other.title}</b>", x=right if fits else 1)
    figure.layout.annotations[0].xanchor = "right" if fits else "left"
    figure.layout.annotations[1].xanchor = "left" if fits else "right"
    return figure.update_layout(
        xaxis={"domain": [0, left], "range": [reach(weights), 0], "visible": False},
        xaxis2={"domain": [right, 1], "range": [0, reach(other)], "visible": False},
        xaxis3={"domain": [left, right], "range": [-1, 1], "visible": False, "fixedrange": True},
        yaxis={"range": [len(rows) - 0.5, -0.5], "visible": False},
        height=HEADING_HEIGHT + BAR_HEIGHT * len(rows),
        margin={"t": HEADING_HEIGHT},
        bargap=0.35,
        hovermode="y",
        showlegend=False,
    )


def weights_and_work(architecture: Architecture, width: float, theme: Theme) -> go.Figure:
    """Each multiplying layer's share of the network's weights, against its share of the work."""
    layers = [layer for layer in architecture.layers if architecture.multiply_adds_in(layer)]
    labels = labels_of(architecture)
    weights = [architecture.parameters_in(layer) for layer in layers]
    work = [architecture.multiply_adds_in(layer) for layer in layers]
    largest = max(max(weights) / architecture.parameters, max(work) / architecture.multiply_adds)

    def shares(title: str, unit: str, counts: list[int], total: int) -> Bars:
        """Both sides have one scale, so equal shares are equally long."""
        return Bars(title, unit, counts, [words.share(count / total) for count in counts], largest * total)

    return _back_to_back(
        [labels[layer.name] for layer in layers],
        shares("Where the weights sit", "parameters", weights, architecture.parameters),
        shares("Where the work is done", "multiply-adds", work, architecture.multiply_adds),
        width,
        theme,
    )
