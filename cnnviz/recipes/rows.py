"""Put boxes in reading order: row by row and from left to right, even on a tilted page."""

from statistics import fmean

import numpy as np
from numpy.typing import NDArray

TILTS = np.radians(np.arange(-18, 19))
SAMPLED = 100  # boxes are enough to measure the tilt

Floats = NDArray[np.floating]


def reading_order(boxes: Floats) -> list[int]:
    """The boxes' numbers. Each box is x0, y0, x1, y1."""
    (x, y), heights = (boxes[:, :2] + boxes[:, 2:]).T / 2, boxes[:, 3] - boxes[:, 1]
    tilt = _tilt(x[:SAMPLED], y[:SAMPLED], heights[:SAMPLED])
    across, down = x * np.cos(tilt) + y * np.sin(tilt), y * np.cos(tilt) - x * np.sin(tilt)
    rows = _rows(across.argsort().tolist(), down.tolist(), heights.tolist())
    return [box for row in sorted(rows, key=lambda row: down[row].mean()) for box in row]


def _tilt(x: Floats, y: Floats, heights: Floats) -> float:
    """The angle at which the most pairs of boxes are level. Near neighbours count most."""
    first, second = np.triu_indices(len(x), 1)
    size = (heights[first] + heights[second]) / 2 + 1e-6
    across, down = (x[first] - x[second]) / size, (y[first] - y[second]) / size
    apart = down * np.cos(TILTS)[:, None] - across * np.sin(TILTS)[:, None]
    level = np.exp(-((apart / 0.4) ** 2)) @ (1 / (1 + np.abs(across)))
    return float(TILTS[np.argmax(level - 0.05 * np.abs(TILTS))])  # with no evidence, the page is level


def _rows(from_left: list[int], down: list[float], heights: list[float]) -> list[list[int]]:
    """Each box continues the row whose end is most level with it, so a row may also bend or drift."""

    def overlap(row: list[int], box: int) -> float:
        """As a share of the shorter: the box, or the row's last few."""
        shorter, taller = sorted([heights[box], fmean(heights[i] for i in row[-3:])])
        return ((shorter + taller) / 2 - abs(down[box] - down[row[-1]])) / (shorter + 1e-6)

    rows: list[list[int]] = []
    for box in from_left:
        overlaps = [overlap(row, box) for row in rows]
        if max(overlaps, default=0) > 1 / 3:
            rows[overlaps.index(max(overlaps))].append(box)
        else:
            rows.append([box])
    return rows
