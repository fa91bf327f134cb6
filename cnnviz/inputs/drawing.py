"""Pen strokes from the drawing pad."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from cnnviz.inputs.raster import Grey, disc

PAD_UNITS = 1000  # the pad's width, as the browser counts it
PEN_WIDTH = 0.055
"""The width of the line that the pad shows, as a share of the pad's side."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """Strokes as N×2 arrays of (x, y), from 0 to 1 across the pad, with y pointing down."""

    strokes: Sequence[NDArray[np.floating[Any]]]

    @classmethod
    def from_pad_units(cls, strokes: Sequence[Sequence[int]]) -> "Drawing":
        return cls([np.array(stroke).reshape(-1, 2) / PAD_UNITS for stroke in strokes])

    def in_pad_units(self) -> list[list[int]]:
        """Each stroke as x, y, x, y, …"""
        return [(stroke * PAD_UNITS).round().astype(int).flatten().tolist() for stroke in self.strokes]

    @cached_property
    def points(self) -> NDArray[np.float64]:
        """Every stroke's points in one array. The pen may leave the pad, but not by far."""
        return np.concatenate([np.empty((0, 2)), *self.strokes]).clip(-0.5, 1.5)

    @cached_property
    def corners(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Of the box round the points: its top left, and its bottom right."""
        return self.points.min(axis=0), self.points.max(axis=0)

    def draw(self, scale: float, pen: float) -> Grey:
        """The box round the ink, at `scale` pixels a pad side, drawn with a pen `pen` pixels wide."""
        pixels = np.rint((self.points - self.corners[0]) * scale).astype(int).ravel().tolist()
        tip = disc(pen)
        width, height = max(pixels[::2]) + len(tip), max(pixels[1::2]) + len(tip)
        path = Image.new("L", (width, height))
        canvas, start = ImageDraw.Draw(path), 0
        for stroke in self.strokes:
            (canvas.line if len(stroke) > 1 else canvas.point)(pixels[start : start + stroke.size], fill=1)
            start += stroke.size

        # Stamping the tip along a thin path gives round ends and joints, which wide Pillow lines lack.
        ink, (tip_rows, tip_columns) = np.zeros(height * width, np.float32), tip.nonzero()
        (along_path,) = np.frombuffer(path.tobytes(), bool).nonzero()
        ink[np.add.outer(tip_rows * width + tip_columns, along_path)] = 1
        return ink.reshape(height, width)
