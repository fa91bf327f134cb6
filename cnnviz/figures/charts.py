"""Plotly charts."""

import html
import math

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from cnnviz.figures.colours import RAMPS
from cnnviz.network import Architecture


def weights_and_values(architecture: Architecture) -> go.Figure:
    """Where a network keeps its weights, beside where it computes its values."""
    layers = architecture.layers
    names = [html.escape(layer.name) for layer in layers]  # Plotly reads some HTML in its labels
    panels = {
        "Weights learnt": ("weight", [architecture.parameters_in(layer) for layer in layers]),
        "Values computed": ("activation", [math.prod(architecture.shapes[layer.name]) for layer in layers]),
    }
    figure = make_subplots(cols=2, shared_yaxes=True, subplot_titles=list(panels))
    for column, (ramp, counts) in enumerate(panels.values(), 1):
        text = [f"{count:,}" if count else "" for count in counts]
        colour = RAMPS["dark"][ramp][3]  # a middle tone, which shows on both themes
        bars = go.Bar(x=counts, y=names, text=text, orientation="h", marker_color=colour, hoverinfo="skip")
        figure.add_trace(bars.update(textposition="auto", constraintext="none", textangle=0), 1, column)
    figure.update_xaxes(visible=False, fixedrange=True)
    figure.update_yaxes(autorange="reversed", type="category", fixedrange=True)
    figure.update_layout(showlegend=False, height=60 + 30 * len(layers), font_size=13)
    return figure.update_layout(margin={"l": 0, "r": 0, "t": 30, "b": 0})
