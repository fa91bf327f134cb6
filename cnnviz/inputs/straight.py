"""Find the straight lines in a patch of ink."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cnnviz.inputs.raster import TOUCHING, Mask, parts

MAX_SLOPE = 0.36  # 20°
FAN = 0.15  # perspective makes the slopes of parallel lines differ by this much
MOST_LINES = 150  # more than this is a texture

Points = NDArray[np.int_]
"""N×2 places, as (row, column)."""


@dataclass(frozen=True, eq=False)
class Line:
    points: Points
    ends: NDArray[np.float64]  # 2×2, the left or the top one first
    width: float

    @cached_property
    def length(self) -> float:
        return float(np.hypot(*(self.ends[1] - self.ends[0])))

    @cached_property
    def is_ruled(self) -> bool:
        """A straight run fits inside a curved stroke too, but its middle then bows to one side."""
        along, aside = ((self.points - self.ends[0]) @ axis / self.length for axis in self._axes)
        inner = np.abs(along / self.length - 0.5) < 0.45  # a corner would pull its end aside
        bow = np.polyfit(along[inner] / self.length, aside[inner], 2)[0] / 4
        return bool(abs(bow) < 0.3 + 0.008 * self.length)

    @cached_property
    def _axes(self) -> NDArray[np.float64]:
        down, across = self.ends[1] - self.ends[0]
        return np.array([[down, across], [across, -down]])

    def distance(self, point: NDArray[np.float64]) -> float:
        (y, x), (down, across) = (point - self.ends[0]).tolist(), self._axes[0].tolist()
        share = min(max((y * down + x * across) / self.length**2, 0), 1)
        return math.hypot(share * down - y, share * across - x)

    def transposed(self) -> "Line":
        return Line(self.points[:, ::-1], self.ends[:, ::-1], self.width)


def upright_lines(ink: Mask, shortest: float) -> list[Line]:
    return [line.transposed() for line in level_lines(ink.T, shortest)]


def level_lines(ink: Mask, shortest: float) -> list[Line]:
    """The lines that run roughly from left to right, and share one slope. A texture has none."""
    points = _points_of(ink)
    slope = _commonest_slope(points[:: 1 + len(points) // 3000])
    runs = np.zeros(ink.shape, np.int16)
    runs[ink] = _longest_runs(points, slope + np.linspace(-FAN, FAN, 21))
    labels, boxes = parts(runs >= shortest, TOUCHING)
    if not 0 < len(boxes) <= MOST_LINES:
        return []
    thickness = np.zeros(ink.shape, np.int16)
    thickness[ink] = _longest_runs(points[:, ::-1], np.zeros(1))
    lines = []
    for label, box in enumerate(boxes, 1):
        # A stroke that touches a line joins it here, but its runs are far shorter than the line's.
        own = runs[box] * (labels[box] == label)
        along = own >= min(0.75 * own.max(), 12 * shortest)
        if along.any(axis=0).sum() > shortest / 2:
            on_line = _points_of(along) + np.array([box[0].start, box[1].start])
            lines.append(_extended(_fitted(on_line, float(np.median(thickness[box][along]))), points, ink))
    return lines


def _points_of(ink: Mask) -> Points:
    """Row by row. This is `np.argwhere`, which is twenty times slower."""
    return np.array(np.divmod(np.flatnonzero(ink), ink.shape[1])).T


def _sheared_rows(points: Points, slopes: NDArray[np.float64]) -> Iterator[NDArray[np.int_]]:
    """For each slope, the points' rows once lines of that slope are made level. None is negative."""
    rows, columns = points.T
    drops = np.rint(slopes[:, None] * np.arange(columns.max() + 1)).astype(int)
    return (rows + rises[columns] for rises in drops.max(axis=1, keepdims=True) - drops)


def _commonest_slope(points: Points) -> float:
    """The slope at which the ink piles up in the fewest rows."""
    slopes = np.linspace(-MAX_SLOPE, MAX_SLOPE, 45)
    piles = map(np.bincount, _sheared_rows(points, slopes))
    return float(slopes[np.argmax([pile @ pile for pile in piles])])


def _longest_runs(points: Points, slopes: NDArray[np.float64]) -> NDArray[np.int16]:
    """For each point, the length of the longest unbroken run of ink through it, at any of these slopes."""
    columns, longest = points[:, 1] + 1, np.zeros(len(points), np.int16)
    width = columns.max() + 2  # with a blank at each end, so that the rows can be laid end to end
    for rows in _sheared_rows(points, slopes):
        places, ink = rows * width + columns, np.zeros((rows.max() + 1) * width, bool)
        ink[places] = True
        changes = np.flatnonzero(ink[1:] != ink[:-1])
        runs, lengths = (changes[1::2] - changes[::2]).astype(np.int16), np.empty(len(ink), np.int16)
        lengths[ink] = runs.repeat(runs)
        np.maximum(longest, lengths[places], out=longest)
    return longest


def _extended(line: Line, points: Points, ink: Mask) -> Line:
    """Followed to its ends. No slope that was tried is exactly its own, so its runs stop short of them."""
    (top, left), (bottom, right) = line.ends
    middle = top + (np.arange(ink.shape[1]) - left) * (bottom - top) / (right - left)
    near = points[np.abs(points[:, 0] - middle[points[:, 1]]) <= line.width / 2]
    gaps = np.flatnonzero(np.bincount(near[:, 1], minlength=ink.shape[1]) == 0)
    start, stop = gaps[gaps < left].max(initial=-1), gaps[gaps > right].min(initial=ink.shape[1])
    further = near[(start < near[:, 1]) & (near[:, 1] < stop)]
    on_line = np.zeros_like(ink, order="C")
    on_line[tuple(line.points.T)] = on_line[tuple(further.T)] = True
    return _fitted(_points_of(on_line), line.width)


def _fitted(points: Points, width: float) -> Line:
    rows, columns = points.T
    first_and_last = np.array([columns.min(), columns.max()])
    offsets = columns - columns.mean()
    slope = offsets @ rows / (offsets @ offsets)
    ends = np.column_stack([rows.mean() + slope * (first_and_last - columns.mean()), first_and_last])
    return Line(points, ends, width)
