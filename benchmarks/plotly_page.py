"""The baseline: the plain way to build Explore, with a rerun for each move and a Plotly chart a layer."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st
import torch

import cnnviz
from cnnviz.inputs import Drawing, prepare

PAD = """
export default function ({ parentElement, setStateValue }) {
  const pad = parentElement.querySelector("div");
  window.points ??= [];
  pad.onpointermove = (event) => {
    if (!event.buttons) return;
    window.points.push([event.offsetX / 200, event.offsetY / 200]);
    window.movedAt = event.timeStamp;
    setStateValue("points", [...window.points]);
  };
}
"""
HTML = '<div data-testid="pad" style="width: 200px; height: 200px; background: #eee"></div>'

st.set_page_config(layout="wide")
network = st.cache_resource(cnnviz.load)("digits")
pad = st.components.v2.component("pad", html=HTML, js=PAD)
points = pad(key="pad", on_points_change=lambda: None).points or [[0.5, 0.5]]
x = prepare(Drawing([np.array(points)]), network.architecture.input)
assert x is not None
trace = network.trace(x)

for column, (name, values) in zip(st.columns(len(trace)), trace.items(), strict=True):
    stacked = torch.atleast_2d(values).flatten(0, -2).numpy()
    figure = go.Figure(go.Heatmap(z=stacked, showscale=False), {"meta": len(points), "height": 450})
    column.plotly_chart(figure.update_layout(margin={"l": 0, "r": 0}), key=name)
