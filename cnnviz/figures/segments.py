"""A segmentation's answer: the class that wins at each pixel."""

from typing import TypedDict

import numpy as np

from cnnviz.network import Architecture, Trace
from cnnviz.network.geometry import footprint


class Segments(TypedDict):
    classes: list[int]  # those that win anywhere, from the largest share of the pixels to the smallest
    shares: list[float]


def segments(trace: Trace) -> tuple[Segments, bytes]:
    """The classes' shares, and each pixel's class in two bytes."""
    winners = trace.output.max(0).indices.numpy()  # several times quicker than argmax
    counts = np.bincount(winners.ravel())
    classes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shares = counts[classes] / winners.size
    return {"classes": classes.tolist(), "shares": shares.tolist()}, winners.astype("<u2").tobytes()


def place_on_input(architecture: Architecture) -> tuple[float, float, float, float]:
    """The output's top, left, height and width, in pixels. At the input's size, it is pixel for pixel."""
    name, (_, height, width) = architecture.layers[-1].name, architecture.input.shape
    same_size = architecture.shapes[name][1:] == (height, width)
    return (0, 0, height, width) if same_size else footprint(architecture, name)
