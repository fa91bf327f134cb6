"""Remove the printed lines of ruled and squared paper."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import ndimage

from cnnviz.inputs.raster import Grey, Mask, bounding_box

MAX_SLOPE = 0.2
SAMPLED_COLUMNS = 48
MIN_LINES = 3
"""Fewer long straight lines than this may well be the digit's own."""


def remove_ruling(marks: Grey, floor: float) -> tuple[Grey, float]:
    """The marks without the lines that cross the whole page, and how strong those lines were."""
    if not _has_room_for_lines(marks > floor / 2):
        return marks, 0.0
    across, count_across, slope = _lines(marks, floor, coverage=0.75)
    down, count_down, strongest = _lines(marks.T, floor, coverage=0.75)
    are_ones = count_across == 0 and not (marks[[0, -1]] > floor).any()  # as in a closely cropped 111
    if count_across + count_down < MIN_LINES or are_ones:
        return marks, 0.0
    if count_down < MIN_LINES <= count_across:
        # On ruled paper, a margin runs the page's whole height, unlike the stem of a tall digit.
        # But such a stem may be the strongest upright line, so the margin is also sought square to the rest.
        down = np.maximum(*(_lines(marks.T, floor, 0.93, near)[0] for near in (strongest, -slope)))
    ruling = np.maximum(across, down.T)
    return (marks - 1.2 * ruling).clip(0, np.inf), float(ruling.max())


def _lines(marks: Grey, floor: float, coverage: float, near: float | None = None) -> tuple[Grey, int, float]:
    """A picture of the roughly level lines that cover this share of the width, their number and slope."""
    height, width = marks.shape
    columns = np.linspace(0, width - 1, SAMPLED_COLUMNS).astype(int)
    margin = int(MAX_SLOPE * width) + 2
    sample = np.pad(marks.T[columns], ((0, 0), (2 * margin, 2 * margin)))
    windows = sliding_window_view(sample, height + 2 * margin, axis=1)

    def follow(slope: float) -> Grey:
        """The sample, sheared so that lines of this slope become rows. Off the page it is 0."""
        return np.asarray(windows[np.arange(SAMPLED_COLUMNS), margin + _drop(columns, slope)].T)

    def sharpness(slope: float) -> float:
        return float((follow(slope).sum(axis=1) ** 2).sum())

    rough = max(np.linspace(-MAX_SLOPE, MAX_SLOPE, 51), key=sharpness) if near is None else near
    slope = max((rough + np.linspace(-0.006, 0.006, 13)).clip(-MAX_SLOPE, MAX_SLOPE), key=sharpness)

    # A printed line is dark along nearly all its length, so even a low quantile of its row is dark.
    along = ndimage.maximum_filter1d(follow(slope), 3, axis=0)
    rows = np.sort(along, axis=1)
    places = np.arange(-margin, height + margin)[:, None] + _drop(columns, slope)
    on_page = ((places >= 0) & (places < height)).sum(axis=1)
    off_page = SAMPLED_COLUMNS - on_page
    ranks = (off_page + on_page * np.array([[1 - coverage], [0.6]])).astype(int).clip(max=SAMPLED_COLUMNS - 1)
    low, typical = rows[np.arange(len(rows)), ranks]
    is_line = (low > floor / 2) & (typical > floor * 0.75) & (on_page > 1)
    # Digits that stand in line have clean paper between them. A line so dark is never broken like that.
    is_dark = along > 0.1 * typical[:, None]
    pieces = is_dark[:, 0] + (is_dark[:, 1:] & ~is_dark[:, :-1]).sum(axis=1)
    is_line &= (pieces < 3) | (typical < 0.6) | (typical < 0.8 * marks.max())
    profile = ndimage.maximum_filter1d(typical * is_line, 3)
    count = ndimage.label(is_line & (on_page > SAMPLED_COLUMNS / 2))[1]
    return sliding_window_view(profile, height)[margin - _drop(np.arange(width), slope)].T, count, slope


def _has_room_for_lines(inked: Mask) -> bool:
    """A line covers most of the page one way or the other, or else it runs off the page at a slant."""
    if not inked.any():
        return False
    return any(
        span.stop - span.start > 0.7 * side or min(span.start, side - span.stop) < 0.06 * other + 2
        for span, side, other in zip(bounding_box(inked), inked.shape, inked.shape[::-1], strict=True)
    )


def _drop(columns: NDArray[np.int_], slope: float) -> NDArray[np.int_]:
    return np.asarray(np.rint(columns * slope), int)
