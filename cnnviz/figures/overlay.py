"""Boxes, points and lines over a picture. Every place is a share of its width and height."""

from collections.abc import Sequence
from typing import Literal, Required, TypedDict

BoxStyle = Literal["found", "faint", "other", "chosen", "shaded"]  # each is a class in overlay.css


class Box(TypedDict, total=False):
    box: Required[Sequence[float]]  # x0, y0, x1, y1
    text: str
    score: float
    style: BoxStyle


class Overlay(TypedDict, total=False):
    grid: Sequence[int]  # its rows and columns
    boxes: Sequence[Box]
    lines: Sequence[Sequence[float]]  # each is x0, y0, x1, y1
    points: Sequence[Sequence[float]]
