"""Find the straight lines in a patch of ink."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cnnviz.inputs.raster import TOUCHING, Mask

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

    @property
    def length(self) -> float:
        return float(np.hypot(*(self.ends[1] - self.ends[0])))

    @property
    def is_ruled(self) -> bool:
        """A straight run fits inside a curved stroke too, but its middle then bows to one side."""
        along, aside = ((self.points - self.ends[0]) @ axis / self.length for axis in self._axes)
        inner = np.abs(along / self.length - 0.5) < 0.45  # a corner would pull its end aside
        bow = np.polyfit(along[inner] / self.length, aside[inner], 2)[0] / 4
        return bool(abs(bow) < 0.3 + 0.008 * self.length)

    @property
    def _axes(self) -> NDArray[np.float64]:
        down, across = self.ends[1] - self.ends[0]
        return np.array([[down, across], [across, -down]])

    def distance(self, point: NDArray[np.float64]) -> float:
        start, step = self.ends[0], self.ends[1] - self.ends[0]
        share = min(max((point - start) @ step / (step @ step), 0), 1)
        return float(np.hypot(*(start + share * step - point)))

    def transposed(self) -> "Line":
        return Line(self.points[:, ::-1], self.ends[:, ::-1], self.width)


def upright_lines(ink: Mask, shortest: float) -> list[Line]:
    return [line.transposed() for line in level_lines(ink.T, shortest)]


def level_lines(ink: Mask, shortest: float) -> list[Line]:
    """The lines that run roughly from left to right, and share one slope. A texture has none."""
    points = np.argwhere(ink)
    slope = _commonest_slope(points[:: 1 + len(points) // 3000])
    runs = np.zeros(ink.shape, int)
    runs[ink] = np.max([_run_lengths(points, slope + turn) for turn in np.linspace(-FAN, FAN, 21)], axis=0)
    thickness = np.zeros(ink.shape, int)
    thickness[ink] = _run_lengths(points[:, ::-1], 0)
    labels, count = ndimage.label(runs >= shortest, TOUCHING)
    if count > MOST_LINES:
        return []
    lines = []
    for label, box in enumerate(ndimage.find_objects(labels), 1):
        # A stroke that touches a line joins it here, but its runs are far shorter than the line's.
        own = runs[box] * (labels[box] == label)
        along = own >= min(0.75 * own.max(), 12 * shortest)
        if along.any(axis=0).sum() > shortest / 2:
            on_line = np.argwhere(along) + np.array([box[0].start, box[1].start])
            lines.append(_extended(_fitted(on_line, float(np.median(thickness[box][along]))), points, ink))
    return lines


def _sheared_rows(points: Points, slope: float) -> NDArray[np.int_]:
    rows = points[:, 0] - np.rint(slope * points[:, 1]).astype(int)
    return np.asarray(rows - rows.min())


def _commonest_slope(points: Points) -> float:
    """The slope at which the ink piles up in the fewest rows."""
    slopes = np.linspace(-MAX_SLOPE, MAX_SLOPE, 45)
    return float(max(slopes, key=lambda slope: (np.bincount(_sheared_rows(points, slope)) ** 2).sum()))


def _run_lengths(points: Points, slope: float) -> NDArray[np.int_]:
    """For each point, the length of the unbroken run of ink through it at this slope."""
    places = _sheared_rows(points, slope) * (points[:, 1].max() + 2) + points[:, 1]
    order = places.argsort()
    run = np.cumsum(np.diff(places[order], prepend=-2) > 1)
    lengths = np.empty(len(points), int)
    lengths[order] = np.bincount(run)[run]
    return lengths


def _extended(line: Line, points: Points, ink: Mask) -> Line:
    """Followed to its ends. No slope that was tried is exactly its own, so its runs stop short of them."""
    (top, left), (bottom, right) = line.ends
    middle = top + (np.arange(ink.shape[1]) - left) * (bottom - top) / (right - left)
    near = points[np.abs(points[:, 0] - middle[points[:, 1]]) <= line.width / 2]
    gaps = np.flatnonzero(np.bincount(near[:, 1], minlength=ink.shape[1]) == 0)
    start, stop = gaps[gaps < left].max(initial=-1), gaps[gaps > right].min(initial=ink.shape[1])
    further = near[(start < near[:, 1]) & (near[:, 1] < stop)]
    return _fitted(np.unique(np.vstack([line.points, further]), axis=0), line.width)


def _fitted(points: Points, width: float) -> Line:
    rows, columns = points.T
    first_and_last = np.array([columns.min(), columns.max()])
    offsets = columns - columns.mean()
    slope = offsets @ rows / (offsets @ offsets)
    ends = np.column_stack([rows.mean() + slope * (first_and_last - columns.mean()), first_and_last])
    return Line(points, ends, width)
