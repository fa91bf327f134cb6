"""A calibration curve: of the answers given with some confidence, how many are right."""

import plotly.graph_objects as go

from cnnviz.evaluation import Calibration
from cnnviz.evaluation.results import CONFIDENCE_BINS
from cnnviz.evaluation.uncertainty import interval
from cnnviz.figures import words
from cnnviz.figures.colours import CHART_COLOURS, Theme
from cnnviz.figures.style import LETTER_WIDTH, label, translucent

HEIGHT = 370
AXIS_ROOM = 70


def calibration_curve(
    calibration: Calibration, width: float, theme: Theme, has_intervals: bool = True
) -> go.Figure:
    """Beneath it is the number of pictures in each bin, since a bin of three says little."""
    colours, figure = CHART_COLOURS[theme], go.Figure()
    counts, confidences, accuracies = (column.tolist() for column in calibration)
    rights = [round(count * accuracy) for count, accuracy in zip(counts, accuracies, strict=True)]
    lows, highs = zip(*map(interval, rights, counts), strict=True)
    tips = [
        label(f"Confidence {words.share(confidence)} on average")
        + f"<br><b>{label(words.share(right / count))} right</b>: {right:,} of {count:,}"
        for confidence, right, count in zip(confidences, rights, counts, strict=True)
    ]
    figure.add_scatter(
        x=[0, 1],
        y=[0, 1],
        mode="lines",
        line={"color": colours.muted, "width": 1, "dash": "dash"},
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=confidences,
        y=accuracies,
        mode="lines+markers",
        line={"color": colours.activation, "width": 2.25},
        marker={"size": 8},
        error_y={
            "visible": has_intervals,
            "array": [high - accuracy for high, accuracy in zip(highs, accuracies, strict=True)],
            "arrayminus": [accuracy - low for low, accuracy in zip(lows, accuracies, strict=True)],
            "color": translucent(colours.activation, 0.3),
            "thickness": 3,
            "width": 0,
        },
        cliponaxis=False,
        hovertext=tips,
        hoverinfo="text",
    )
    bins = [min(int(confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1) for confidence in confidences]
    fits = LETTER_WIDTH * len(f"{max(counts):,}") <= (width - AXIS_ROOM) / CONFIDENCE_BINS + 4
    figure.add_bar(
        x=[(each + 0.5) / CONFIDENCE_BINS for each in bins],
        y=counts,
        yaxis="y2",
        width=0.9 / CONFIDENCE_BINS,
        marker={"color": translucent(colours.activation, 0.45), "line": {"width": 0}},
        text=[f"{count:,}" for count in counts],
        textposition="outside",
        textangle=0 if fits else -90,
        constraintext="none",
        cliponaxis=False,
        hovertext=tips,
        hoverinfo="text",
    )
    note = {"showarrow": False, "font": {"color": colours.muted}}
    figure.add_annotation(note, x=0.02, y=0.9, xanchor="left", text="too modest")
    figure.add_annotation(note, x=0.98, y=0.1, xanchor="right", text="too confident")
    shares = {"range": [0, 1.01], "tickformat": ".0%", "dtick": 0.2, "fixedrange": True}
    return figure.update_yaxes(title_standoff=10).update_layout(
        xaxis=shares | {"title": "confidence", "anchor": "y2", "showgrid": False, "ticklabelstandoff": 4},
        yaxis=shares | {"title_text": "accuracy", "domain": [0.28, 1], "ticklabelstandoff": 6},
        yaxis2={
            "title": "pictures",
            "domain": [0, 0.22],
            "range": [0, (1.4 if fits else 2.6) * max(counts)],
            "showticklabels": False,
            "showgrid": False,
            "fixedrange": True,
        },
        height=HEIGHT,
        margin={"t": 10, "r": 16},
        hovermode="closest",
        showlegend=False,
    )
