"""Remove the printed boxes of a form, and keep what is written in them or across them.

Boxes are made of rails, which run across the page, and posts, which stand on a rail or hang from it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cnnviz.inputs.filters import dilation, maximum_filter, minimum_filter
from cnnviz.inputs.raster import TOUCHING, Grey, Mask, disc, parts, percentile, stroke_width
from cnnviz.inputs.straight import Line, Points, level_lines, upright_lines

SMALLEST_BOX = 18  # pixels
SLENDER = 9  # a rail is this many times longer than it is wide. The foot of a 0 is not straight for so long
MOST_INK = 200_000  # pixels. A mark with more is a photo's, and would be slow to search


def remove_boxes(marks: Grey, floor: float, touching: Mask | None = None) -> Grey:
    """From every mark, or only from those that touch some place."""
    labels, boxes = parts(marks > floor, TOUCHING)
    cleaned, sides = marks.copy(), []
    for label, box in enumerate(boxes, 1):
        own = labels[box] == label
        if 2 * len(own) < SMALLEST_BOX or own.shape[1] < SMALLEST_BOX or _is_ruling(own, marks):
            continue
        if touching is not None and not (own & touching[box]).any():
            continue
        mark = marks[box] * own
        # Without the blur round it, a line has its true width.
        core = mark > 0.5 * np.minimum(maximum_filter(mark, size=5), 1.5 * percentile(mark[own], 50))
        rails, posts = _rails_and_posts(core)
        if posts:
            cleaned[box][own & ~_written(mark, core, rails, posts)] = 0
            sides += [post.ends + np.array([box[0].start, box[1].start]) for post in posts]
    # One box with nothing in it may be a drawing of a square, or of a house.
    return marks if len(sides) == 2 and not _holds_ink(np.vstack(sides), cleaned > 2 * floor) else cleaned


def without_boxes_at_border(paper: Grey, grey: Grey) -> Grey:
    """A dark line along the border passes for the table under the page. If it is a box's, it is on paper."""
    filled = minimum_filter(maximum_filter(paper, SMALLEST_BOX + 1), SMALLEST_BOX + 1)
    rim = paper < 0.8 * filled
    if np.count_nonzero(rim) < 2 * SMALLEST_BOX:
        return paper
    marks = (1 - grey / filled.clip(0.1, np.inf)).clip(0, np.inf)
    return filled if np.mean(remove_boxes(marks, 0.1, rim)[rim] == 0) > 0.5 else paper


def _holds_ink(corners: NDArray[np.float64], ink: Mask) -> bool:
    (top, left), (bottom, right) = corners.min(axis=0), corners.max(axis=0)
    top = max(min(top, bottom - 0.8 * (right - left)), 0)  # a comb's posts may be short
    down, across = 0.15 * (bottom - top), 0.15 * (right - left)
    inside = ink[round(top + down) : round(bottom - down), round(left + across) : round(right - across)]
    return bool(inside.sum() > SMALLEST_BOX)


def _is_ruling(mark: Mask, page: Grey) -> bool:
    """Ruled and squared paper runs off every side of the picture, and along none."""
    sides = (mark[0], mark[-1], mark[:, 0], mark[:, -1])
    return mark.shape == page.shape and all(side.mean() < 0.5 for side in sides)


def _rails_and_posts(ink: Mask) -> tuple[list[Line], list[Line]]:
    """The lines of the boxes in one connected mark. A digit that touches them is part of the mark."""
    if ink.sum() > MOST_INK:
        return [], []
    pen = stroke_width(ink.astype(np.float32))
    across = [x for x in level_lines(ink, max(SMALLEST_BOX, 4 * pen)) if x.length > SLENDER * x.width]
    ruled = [line for line in across if line.is_ruled]
    down = upright_lines(ink, max(SMALLEST_BOX / 2, 3 * pen)) if ruled else []
    down.sort(key=lambda line: line.ends[:, 1].mean())
    rows = [(rail, [x for x in down if _ends_on(x, rail)[end]]) for rail in ruled for end in (0, 1)]
    posts = [post for rail, standing in rows for post in _between_corners(rail, standing)]
    posts = list(dict.fromkeys(posts or [post for _, standing in rows for post in _teeth(standing)]))
    return [line for line in across if _is_rail(line, posts)], posts


def _ends_on(line: Line, other: Line) -> list[bool]:
    """For each end of a line, whether it meets the other. A large box's corners may be rounded."""
    width, length = max(line.width, other.width), min(line.length, other.length)
    reach = 0.7 * width + 1.5 + (0.1 * length if length > 2 * SLENDER * width else 0)
    return [other.distance(end) < reach for end in line.ends]


def _between_corners(rail: Line, standing: list[Line]) -> list[Line]:
    """The posts of a rail that turns a corner at each end. A digit's own bar does not."""
    if len(standing) < 2 or not (_ends_on(rail, standing[0])[0] and _ends_on(rail, standing[-1])[1]):
        return []
    shorter, longer = sorted([standing[0].length, standing[-1].length])
    is_long = rail.length > 3 * SLENDER * rail.width  # so that perspective may shorten one end
    is_slender = rail.length + shorter > 2 * SLENDER * rail.width
    if shorter < (0.75 if is_long else 0.88) * longer or not is_slender:
        return []
    posts = _without_ones([line for line in standing if 0.9 * shorter <= line.length <= 1.05 * longer])
    # Short ticks between the posts mark boxes too, if there is room for a digit between them.
    with_ticks = [line for line in standing if line in posts or line.length < shorter / 2]
    is_roomy = len(with_ticks) > len(posts) + 1 and np.median(_gaps(with_ticks)) > shorter / 2
    return with_ticks if is_roomy and _are_evenly_spaced(with_ticks) else posts


def _teeth(standing: list[Line]) -> list[Line]:
    """The posts of a comb whose corners are out of the picture. It takes more of them to be sure."""
    ruled = [line for line in standing if line.is_ruled]
    groups = [[x for x in ruled if abs(x.length - line.length) <= 0.1 * line.length + 1] for line in ruled]
    teeth = max(groups, key=len, default=[])
    return teeth if len(teeth) >= 4 and _are_evenly_spaced(teeth) else []


def _gaps(lines: list[Line]) -> NDArray[np.float64]:
    return np.diff([line.ends[:, 1].mean() for line in lines])


def _are_evenly_spaced(lines: list[Line]) -> bool:
    gaps = _gaps(lines)
    return bool(np.mean(np.abs(gaps - np.median(gaps)) < 0.15 * np.median(gaps)) >= 0.75)


def _without_ones(lines: list[Line]) -> list[Line]:
    """A 1 may be as tall as its box, but then it splits a box of the usual width in two."""
    gaps = _gaps(lines)
    narrow, kept = gaps < 0.75 * np.percentile(gaps, 75, method="higher"), lines[:1]
    for i in range(1, len(lines) - 1):
        if not (narrow[i - 1] and narrow[i] and lines[i - 1] is kept[-1]):
            kept.append(lines[i])
    return [*kept, lines[-1]]


def _is_rail(line: Line, posts: list[Line]) -> bool:
    """It runs from one post to another, or several end on it."""
    ends = np.array([_ends_on(line, post) for post in posts], bool).reshape(-1, 2)
    return bool(ends.any(axis=0).all() or sum(any(_ends_on(post, line)) for post in posts) >= 4)


def _written(mark: Grey, core: Mask, rails: list[Line], posts: list[Line]) -> Mask:
    """All but the lines, and the lines too where a stroke crosses one, stands on it or is darker than it."""
    printed = np.zeros(mark.shape, bool)
    printed[tuple(np.concatenate([line.points for line in rails + posts]).T)] = True
    written = core & ~maximum_filter(printed, size=3)
    # Beside a line, ink that is one pixel thin is the line's own ragged edge.
    written = ndimage.binary_opening(written, np.ones((2, 2))) | (written & ~maximum_filter(printed, 7))
    darker = mark > 1.25 * percentile(mark[printed], 75)
    written = ndimage.binary_propagation(written, mask=written | darker)
    width = float(np.median([line.width for line in rails + posts]))
    strokes = maximum_filter(ndimage.label(written, TOUCHING)[0], size=7)
    written = dilation(written, disc(width + 4))  # far enough to mend a crossing
    for rail in rails:
        written[tuple(_under_feet(rail, strokes).T)] = True
    return np.asarray(written)


def _under_feet(rail: Line, strokes: NDArray[np.int_]) -> Points:
    """A stroke that runs into a rail and out again, as the foot of a 0 does, is hidden in it in between."""
    touched, columns = strokes[tuple(rail.points.T)], rail.points[:, 1]
    hidden = np.zeros(len(touched), bool)
    for stroke in np.unique(touched[touched > 0]):
        own = columns[touched == stroke]
        between = (own.min() + 3 < columns) & (columns < own.max() - 3)
        if np.isin(touched[between], [0, stroke]).all():  # or else it went through, and goes on beyond
            hidden |= between
    return np.asarray(rail.points[hidden])
