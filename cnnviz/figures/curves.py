"""Several training runs' curves on one chart."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

import plotly.graph_objects as go

from cnnviz.figures.colours import CHART_COLOURS, Theme
from cnnviz.figures.style import label

HEIGHT = 320
DASHES = ("solid", "dash", "dot", "dashdot", "longdash")  # so that more than colour tells the runs apart
ENDINGS = {"finished": "circle", "diverged": "x"}  # any other run was cut short, and ends in a square


class Curve(NamedTuple):
    number: int  # the run's, from 1. It decides the look, whichever runs are beside it
    name: str
    status: str
    steps: list[int]
    values: list[float]


def _values_to_fit(curves: Sequence[Curve]) -> list[float]:
    """A diverged run does not set the scale, or the others would be flat lines."""
    sound = [value for curve in curves if curve.status != "diverged" for value in curve.values]
    return sound or [value for curve in curves for value in curve.values]


def loss_curves(curves: Sequence[Curve], classes: int, theme: Theme) -> go.Figure:
    guessing = math.log(max(classes, 2))  # the loss of giving every class the same probability
    highest = min(max(_values_to_fit(curves), default=guessing), 2 * guessing)
    return _chart(curves, 0, 1.05 * highest or 1, "{:.3g}".format, theme)


def accuracy_curves(curves: Sequence[Curve], theme: Theme) -> go.Figure:
    """The first, poor points are left off the bottom, so that small differences at the end can be seen."""
    later = []
    for curve in curves:
        start = bisect_left(curve.steps, max(curve.steps, default=0) / 3)
        later.append(curve._replace(values=curve.values[start:]))
    values = _values_to_fit(later) or [0, 1]
    margin = max(0.05 * (max(values) - min(values)), 0.005)
    figure = _chart(
        curves, max(min(values) - margin, 0), min(max(values) + margin, 1), "{:.2%}".format, theme
    )
    return figure.update_yaxes(tickformat=".1~%")


def _looks(curves: Sequence[Curve], palette: Sequence[str]) -> list[tuple[str, str]]:
    """Each run's colour and dash. They come round again after 30 runs, and then the later run gives way."""
    looks: list[tuple[str, str]] = []
    for curve in curves:
        places = range(curve.number - 1, curve.number + len(looks))
        choices = [(palette[place % len(palette)], DASHES[place % len(DASHES)]) for place in places]
        looks.append(next((look for look in choices if look not in looks), choices[0]))
    return looks


def _chart(
    curves: Sequence[Curve], low: float, high: float, in_words: Callable[[float], str], theme: Theme
) -> go.Figure:
    figure, palette = go.Figure(), CHART_COLOURS[theme].series
    for curve, (colour, dash) in zip(curves, _looks(curves, palette), strict=True):
        if not curve.values:
            continue
        last = curve.values[-1]
        notes = [] if curve.status == "finished" else [curve.status]
        if not low <= last <= high:
            notes.append("above the chart" if last > high else "below the chart")
        name = label(curve.name)
        hover = f"<extra></extra><b>{name}</b>, step %{{x:,}}<br>"
        figure.add_scatter(
            x=curve.steps,
            y=curve.values,
            name=f"{name} ({', '.join(notes)})" if notes else name,
            legendgroup=name,
            mode="lines",
            line={"color": colour, "width": 2.25, "dash": dash},
            customdata=[in_words(value) for value in curve.values],
            hovertemplate=hover + "%{customdata}",
        )
        # A run that ends off the chart is marked at the edge that it left by.
        figure.add_scatter(
            x=curve.steps[-1:],
            y=[min(max(last, low), high)],
            legendgroup=name,
            showlegend=False,
            mode="markers",
            marker={"color": colour, "size": 9, "symbol": ENDINGS.get(curve.status, "square")},
            cliponaxis=False,
            hovertemplate=hover + f"{in_words(last)}, {curve.status}",
        )
    figure.update_xaxes(title="step", showgrid=False, rangemode="nonnegative", tickformat=",")
    if max((step for curve in curves for step in curve.steps), default=0) < 10:
        figure.update_xaxes(dtick=1)  # there is no step 1.2
    figure.update_yaxes(range=[low, high], ticklabelstandoff=6)
    legend = {"orientation": "h", "x": 0, "y": 1.04, "yanchor": "bottom", "tracegroupgap": 0}
    return figure.update_layout(
        height=HEIGHT, margin={"t": 8, "r": 8}, legend=legend, showlegend=True, hovermode="closest"
    )
