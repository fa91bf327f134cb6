"""Separate marks from the page they are on: its colour, its shadows and the table round it."""

import math

import numpy as np
from scipy import ndimage

from cnnviz.inputs.filters import (
    closing,
    edges,
    gaussian_filter,
    maximum_filter,
    median_filter,
    minimum_filter,
    sparse_means,
)
from cnnviz.inputs.forms import remove_boxes, without_boxes_at_border
from cnnviz.inputs.raster import Grey, Mask, border, bounding_box, percentile, rescale, resize
from cnnviz.inputs.ruling import remove_ruling
from cnnviz.inputs.shadows import darkest_paper, is_streak, with_strips_of_shadow

WIDEST_STROKE = 0.2
"""As a share of the picture's longer side. Anything wider belongs to the background."""

MIN_CONTRAST = 0.03
SHARP_SIDE, BLUR = 200, 0.7  # a larger picture is blurred by this many pixels, against its grain
CLEAR = 0.25  # a mark with this much contrast is no smudge


def lift_off_paper(grey: Grey) -> tuple[Grey, float]:
    """How far each pixel stands out from the paper, and how far it must to be more than grain."""
    if _is_plain(grey):  # so there is no table, shadow or grain to look for
        return _without_print(_off_plain_paper(grey), MIN_CONTRAST)
    if max(grey.shape) > SHARP_SIDE:
        grey = gaussian_filter(grey, BLUR)
    is_table = _patterned(grey)
    if _ink_is_light(grey) and not is_streak(grey, 1 - closing(1 - grey, WIDEST_STROKE)):
        grey = 1 - grey
    paper = closing(grey, WIDEST_STROKE)
    darkest = darkest_paper(paper, grey)
    paper = without_boxes_at_border(with_strips_of_shadow(paper, grey, darkest), grey)
    brightest = max(float(paper.max()), 0.1)
    # A shadow dims ink and paper alike, so their ratio stays the same.
    marks = (paper - grey) / paper.clip(0.4 * brightest, np.inf)
    on_page = ~is_table & (paper >= darkest)
    if not on_page.any():
        return np.zeros_like(grey), MIN_CONTRAST

    sample = marks[on_page][::7]
    usual = percentile(sample, 50)
    grain = 1.48 * float(percentile(np.abs(sample - usual), 50))  # The standard deviation, ignoring the ink.
    marks = (marks - usual).clip(0, np.inf) * on_page

    page = bounding_box(on_page)
    marks[page], floor = _without_print(marks[page], max(MIN_CONTRAST, 4 * grain))
    marks[_slivers(marks > floor, grey, paper)] = 0
    return marks, floor


def _is_plain(grey: Grey) -> bool:
    """As a drawing program saves it: clear strokes, on paper that is one exact tone all round them."""
    tone, darkest, lightest = grey[0, 0], grey.min(), grey.max()
    if tone not in (darkest, lightest) or lightest - darkest < CLEAR:
        return False
    inked = grey != tone
    if border(inked).any() or np.count_nonzero(inked) > inked.size / 4:
        return False
    # A wide patch may be a photo or a board, with the writing on it.
    return not minimum_filter(inked, math.ceil(WIDEST_STROKE / 2 * max(grey.shape))).any()


def _off_plain_paper(grey: Grey) -> Grey:
    marks, tone = np.zeros_like(grey), grey[0, 0]
    box = bounding_box(maximum_filter(grey != tone, size=7))  # with room for the blur
    ink = np.abs(grey[box] - tone) / (tone if tone == grey.max() else 1 - tone)
    marks[box] = gaussian_filter(ink, BLUR) if max(grey.shape) > SHARP_SIDE else ink
    return marks


def _without_print(marks: Grey, floor: float) -> tuple[Grey, float]:
    """Without boxes and ruling, and with a floor above what is left of them."""
    marks, ruling = remove_ruling(remove_boxes(marks, floor), floor)
    return marks, max(floor, 0.25 * ruling)


def _patterned(grey: Grey) -> Mask:
    """Wide areas at the border that are far rougher than the paper, such as a wooden table."""
    step = math.ceil(max(grey.shape) / 100)
    if step < 4 or min(grey.shape) < 25 * step:  # So small or narrow, the writing would look like a pattern.
        return np.zeros(grey.shape, bool)
    # A shadow dims the ruling but not the sensor's noise. The square root is halfway between the two.
    tone = np.sqrt(grey + 0.1)
    detail = np.abs(tone[::step, ::step] - sparse_means(tone, step))
    roughness = ndimage.uniform_filter(median_filter(detail, size=7), size=5)
    rough = roughness > 2 * percentile(roughness, 20) + 0.0015
    labels, count = ndimage.label(rough)
    on_border = border(labels)
    is_table = np.bincount(on_border, minlength=count + 1) > 0.1 * len(on_border)
    rough &= is_table[labels]
    if not rough.any() or _is_same_paper(grey, rough, step):
        return np.zeros(grey.shape, bool)
    table = maximum_filter(rough, size=7)
    return np.asarray(table.repeat(step, axis=0).repeat(step, axis=1)[: len(grey), : grey.shape[1]])


def _is_same_paper(grey: Grey, rough: Mask, step: int) -> bool:
    """Dense writing is rough too, but between its strokes is paper as light and smooth as the rest."""
    tone, grain = grey[::step, ::step], edges(grey)[::step, ::step]
    is_paper = (np.abs(tone - np.median(tone[~rough])) < 0.06) & (grain <= np.median(grain[~rough]) + 0.01)
    return bool(is_paper[rough].mean() > 0.25)


def _slivers(marked: Mask, grey: Grey, paper: Grey) -> Mask:
    """The narrow tips of shadows and of the table. Ink has paper all round it, and these do not."""
    labels = ndimage.label(marked)[0][marked]
    paper_edges, mark_edges = (np.bincount(labels, edges(x)[marked] ** 2) for x in (paper, paper - grey))
    slivers = np.zeros_like(marked)
    slivers[marked] = (paper_edges > 0.12 * mark_edges)[labels]
    return slivers


def _ink_is_light(grey: Grey) -> bool:
    """Ink is rarer than paper, so it lies on the far side of the local median."""
    small = rescale(grey, min(1, 320 / max(grey.shape)))
    median = median_filter(rescale(small, 32 / max(small.shape)), size=13)
    # A page's corner is lighter than the table on either side, but not than the page beside it.
    lightest_nearby = resize(maximum_filter(median, size=11), *small.shape)
    return _evidence(1 - small, 1 - lightest_nearby) > _evidence(small, resize(median, *small.shape))


def _evidence(grey: Grey, median: Grey) -> float:
    """How much sharp, dark outline there is that the background does not account for."""
    paper = closing(grey, WIDEST_STROKE)
    marks = (np.minimum(paper, median) - grey).clip(0, 1)
    sharp = edges(marks) * ~_slivers(marks > max(0.3 * marks.max(), 0.004), grey, paper)
    unexplained = (sharp - 2 * edges(paper)).clip(0, np.inf)
    return float((unexplained * unexplained * unexplained).sum())
