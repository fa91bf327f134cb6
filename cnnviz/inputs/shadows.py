"""Tell light and shadow from ink.

A streak of light in a shadow looks like chalk on a board. It also cuts a strip off the shadow, and that
strip is dark with light on both sides, as a wide stroke is.
"""

import numpy as np

from cnnviz.inputs.filters import closing, edges, maximum_filter, median_filter, minimum_filter
from cnnviz.inputs.raster import TOUCHING, Grey, Mask, border, largest, parts, percentile, rescale, resize

PENS = (0.006, 0.012, 0.024, 0.048)  # widths to try, as shares of the picture's longer side
DARK = 0.1  # a stroke or a shadow takes away at least this share of the light
DEEPEST = 0.3  # a shadow leaves at least this share. What is darker is off the page
SOFT = 0.55  # across three pixels, a shadow's edge makes less than this share of its whole change
UNEVEN = 1.4  # the light on one part of a page may be this many times that on another


def is_streak(grey: Grey, ground: Grey) -> bool:
    """Whether the light mark on this ground is a bar of light, and not a 1 in chalk."""
    marks, lit = grey - ground, ground.max()
    mark = largest(marks >= 0.5 * marks.max())
    # A bar fills the ellipse that has its spread. A curved stroke leaves most of that empty.
    spread = np.linalg.det(np.cov(np.nonzero(mark), bias=True))
    if mark.sum() ** 2 <= 0.4 * (4 * np.pi) ** 2 * spread:
        return False
    shade, light = np.median(ground[mark]), percentile(grey[mark], 90)
    is_in_shadow = DEEPEST * lit < shade < 0.8 * lit
    is_lit_paper = shade > DEEPEST * lit and light < (UNEVEN if is_in_shadow else 1.1) * lit
    is_soft = percentile(edges(grey)[mark], 95) < SOFT * marks.max()
    runs_off = border(mark).any()
    return bool((is_lit_paper and (is_soft or (is_in_shadow and runs_off))) or dark_strokes(grey).any())


def darkest_paper(paper: Grey, grey: Grey) -> float:
    """What is darker than this is off the page. A very dark part is paper if all the writing is on it."""
    limit = DEEPEST * float(paper.max())
    if np.count_nonzero(paper < limit) < 0.1 * paper.size:
        return limit
    under_ink = paper[dark_strokes(grey)]
    return 0.7 * float(under_ink.min()) if len(under_ink) and percentile(under_ink, 90) < limit else limit


def dark_strokes(grey: Grey) -> Mask:
    """Long thin lines, darker than any ground nearby. A gap between light strokes is no darker."""
    ground = median_filter(rescale(grey, 64 / max(grey.shape)), size=9)
    paper = np.minimum(resize(minimum_filter(ground, size=17), *grey.shape), closing(grey, PENS[2]))
    labels, boxes = parts(paper - grey > np.maximum(0.25 * paper, 0.06), TOUCHING)
    sizes = np.array([0, *(max(labels[box].shape) for box in boxes)])
    return np.asarray((sizes > 0.08 * max(grey.shape))[labels])


def with_strips_of_shadow(paper: Grey, grey: Grey, darkest: float) -> Grey:
    """The paper, with the strips of shadow put back that were filled in as if they were strokes."""
    unwritten = _without_thin_strokes(grey)
    is_wide = unwritten < (1 - DARK) * paper
    labels, boxes = parts(is_wide)
    if not boxes:
        return paper
    is_shadow, steepness = np.zeros(len(boxes) + 1, bool), edges(unwritten)
    darkest_shadow = paper[paper >= darkest].min()
    for label, box in enumerate(boxes, 1):
        own = labels[box] == label
        tone, around = percentile(unwritten[box][own], 5), paper[box][own]
        opens_into_shadow = around.min() < min(1.25 * tone, (tone + around.max()) / 2)
        has_its_tone = tone > 0.85 * darkest_shadow
        is_soft = steepness[box][own].max() < SOFT * (around.max() - tone)
        is_written_on = np.sum(grey[box][own] < 0.8 * tone) > 0.02 * max(grey.shape)
        runs_off = any(
            span.start == 0 or span.stop == side for span, side in zip(box, grey.shape, strict=True)
        )
        is_shadow[label] = (
            opens_into_shadow or (has_its_tone and (is_soft or runs_off)) or (runs_off and is_written_on)
        )
    if not is_shadow.any():
        return paper
    is_wide[is_wide] = ~is_shadow[labels[is_wide]]
    return np.where(maximum_filter(is_wide, size=5), paper, unwritten)


def _without_thin_strokes(grey: Grey) -> Grey:
    """The finest closing that fills the thin strokes, with a wider one near them for where they cross."""
    closed = finest = closing(grey, PENS[0])
    for pen in PENS[1:]:
        wider, filled = closing(grey, pen), closed - grey
        strokes = filled >= 0.5 * filled.max()
        if (
            filled.max() > DARK * grey.max()
            and filled[strokes].mean() > 0.85 * (wider - grey)[strokes].mean()
        ):
            return np.where(maximum_filter(strokes, round(pen * max(grey.shape)) + 3), wider, closed)
        closed = wider
    return finest
