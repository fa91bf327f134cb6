"""Pictures that the digit fills, such as tightly cropped scans.

They show too little paper to follow its shading, and may hold more ink than paper. So they are
split into two tones, and the shapes of the two say which is the ink.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cnnviz.inputs.filters import maximum_filter
from cnnviz.inputs.raster import TOUCHING, Grey, Mask, border, bounding_box, largest, percentile, rescale
from cnnviz.inputs.shadows import DEEPEST, dark_strokes

THUMBNAIL_SIDE = 48
"""Shapes are judged at this size. A picture no larger has no room for a page, so it is a close-up."""

MIN_CONTRAST = 0.1


def close_up_ink(grey: Grey) -> Grey | None:
    """Ink 1 on paper 0, or None if the picture is not a close-up of a digit."""
    small = rescale(grey, THUMBNAIL_SIDE / max(grey.shape)).clip(grey.min(), grey.max())
    darkest, lightest = small.min(), small.max()
    if lightest - darkest < MIN_CONTRAST:
        return None
    is_ink, may_be_shaded = small > (darkest + lightest) / 2, darkest > DEEPEST * lightest
    if is_dark := _is_the_paper(is_ink):
        grey, small, is_ink = 1 - grey, 1 - small, ~is_ink
    paper = percentile(small[~is_ink], 30)

    if max(grey.shape) <= THUMBNAIL_SIDE:
        is_close_up = not _is_noise_or_shading(grey)
    else:
        far_from_ink = small[~maximum_filter(is_ink, size=7)]
        paper_is_even = np.sum(np.abs(far_from_ink - paper) > 0.2 * (small.max() - paper)) < 0.04 * small.size
        # Wide ink keeps its full tone in a thumbnail. If something thin is far stronger, that is the ink.
        is_wide = is_ink.mean() > 0.15 or _depth(is_ink) > 0.1
        is_outshone = is_wide and grey.max() - paper > 1.5 * (small.max() - paper)
        # Streaks of light can cut a shadow into any shape, but it still comes in from a corner.
        is_shadow = may_be_shaded and _corners(is_ink).any() and border(is_ink).mean() > 0.25
        is_close_up = (
            paper_is_even
            and _fills_the_picture(is_ink)
            and not (is_outshone or is_shadow or _is_scenery(is_ink))
            and (is_dark or is_wide or not dark_strokes(grey).any())  # not a streak beside the writing
        )
    if not is_close_up:
        return None
    ink = (grey - paper) / (grey.max() - paper)
    ink = (ink / percentile(ink[ink > 0.5], 75)).clip(0, 1)
    return np.asarray(ink * _without_specks(ink > 0.1), np.float32)  # Below a tenth is the paper's grain.


def _is_the_paper(tone: Mask) -> bool:
    if (share := _share(border(tone))) in (0, 1):  # then no shape could outweigh it
        return share == 1
    return _ink_score(~tone) > _ink_score(tone)


def _ink_score(tone: Mask) -> float:
    """Ink is one connected shape that keeps out of the corners and off most of the border."""
    joined = np.count_nonzero(largest(tone)) / np.count_nonzero(tone)
    return joined - _share(border(tone)) - 0.7 * _share(_corners(tone))


def _share(tone: Mask) -> float:
    return np.count_nonzero(tone) / tone.size


def _is_noise_or_shading(grey: Grey) -> bool:
    """Neighbours are unrelated in noise and all but equal in shading. Strokes lie between."""
    if min(grey.shape) < 2:
        return True
    steps = grey[1:] - grey[:-1], grey[:, 1:] - grey[:, :-1]
    is_noise = all(step.var() > 1.5 * grey.var() for step in steps)
    return is_noise or all(np.abs(step).max() < 0.15 * np.ptp(grey) for step in steps)


def _fills_the_picture(ink: Mask) -> bool:
    """One large shape, which reaches the border or is too fat to be told from a background."""
    main = largest(ink)
    span = np.divide(ink[bounding_box(ink)].shape, ink.shape).max()
    return bool(span > 0.5 and main.sum() > 0.6 * ink.sum() and (border(main).any() or _depth(ink) > 0.075))


def _is_scenery(ink: Mask) -> bool:
    """Other things can fill a picture too: a grid, a shadow, the table, the page, a frame or a box."""
    if min(ink.shape) < 0.3 * THUMBNAIL_SIDE and ink.shape[0] > ink.shape[1]:
        return False  # Only a 1 is cropped so narrowly.
    from scipy.spatial import ConvexHull  # slow to import, and few pictures get this far

    main = largest(ink)
    shape = main[bounding_box(main)]
    pixel_corners = np.argwhere(shape)[:, None] + np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    hull_area = ConvexHull(pixel_corners.reshape(-1, 2)).volume
    solidity = shape.sum() / hull_area

    is_grid = max(_runs(ink).mean(), _runs(ink.T).mean()) > 4
    sides = (ink[0], ink[:, 0], ink[-1], ink[:, -1])
    is_shadow = _corners(main).any() and (solidity > 0.8 or _depth(main) > 0.3)
    # The bar of a 7 can cover a whole side too, but then its foot just touches the opposite one.
    covered = [index for index, side in enumerate(sides) if side.all()]
    is_table = len(covered) > 1 or any(not 0 < sides[index - 2].mean() < 0.7 for index in covered)
    is_narrow = shape.shape[1] < 0.55 * shape.shape[0] and shape.shape[0] > 0.5 * len(ink)
    is_page_or_frame = not is_narrow and (solidity > 0.88 or hull_area > 0.985 * shape.size)
    is_box = np.sum(ndimage.binary_fill_holes(main) & ink & ~main) > 0.1 * main.sum()  # with a digit in it
    return bool(is_grid or is_shadow or is_table or is_page_or_frame or is_box)


def _without_specks(ink: Mask) -> Mask:
    labels, count = ndimage.label(ink, TOUCHING)
    if count == 1:
        return ink
    areas = np.bincount(labels[ink])
    return np.asarray((areas > 0.04 * areas.max())[labels])


def _depth(tone: Mask) -> float:
    """The farthest that the tone gets from the other one, as a share of the picture."""
    return float(ndimage.distance_transform_edt(tone).max() / max(tone.shape))


def _corners(tone: Mask) -> Mask:
    return tone[[0, 0, -1, -1], [0, -1, 0, -1]]


def _runs(tone: Mask) -> NDArray[np.int_]:
    """How many separate stretches of the tone each row has."""
    return np.asarray(tone[:, 0] + (tone[:, 1:] & ~tone[:, :-1]).sum(axis=1))
