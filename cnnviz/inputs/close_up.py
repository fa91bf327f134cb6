"""Pictures that the digit fills, such as tightly cropped scans.

They show too little paper to follow its shading, and may hold more ink than paper. So they are
split into two tones, and the shapes of the two say which is the ink.
"""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from cnnviz.inputs.raster import Grey, Mask, bounding_box, rescale

THUMBNAIL_SIDE = 48
MIN_CONTRAST = 0.1
TOUCHING = np.ones((3, 3), bool)


def close_up_ink(grey: Grey) -> Grey | None:
    """Ink 1 on paper 0, or None if the picture is not a close-up of a digit."""
    scale = THUMBNAIL_SIDE / max(grey.shape)
    small = rescale(grey, scale).clip(grey.min(), grey.max())
    if np.ptp(small) < MIN_CONTRAST:
        return None
    is_ink = small > (small.min() + small.max()) / 2
    if _ink_score(~is_ink) > _ink_score(is_ink):
        grey, small, is_ink = 1 - grey, 1 - small, ~is_ink
    low, paper, high = np.percentile(small[~is_ink], [10, 30, 50])
    contrast = small.max() - paper

    has_room_for_a_page = scale < 1
    if has_room_for_a_page and (high - low > 0.1 * contrast or not _is_one_large_digit(is_ink)):
        return None
    if not has_room_for_a_page and not _has_strokes(grey):
        return None
    # The faintest tenth is the paper's grain. The darkest few pixels need not set the level of the ink.
    ink = (grey - paper) / (grey.max() - paper)
    ink /= np.percentile(ink[ink > 0.5], 75)
    return np.where(ink > 0.1, ink.clip(0, 1), 0).astype(np.float32)


def _ink_score(tone: Mask) -> float:
    """Ink is one connected shape that keeps out of the corners and off most of the border."""
    border = np.concatenate([tone[0], tone[-1], tone[:, 0], tone[:, -1]])
    corners = tone[[0, 0, -1, -1], [0, -1, 0, -1]]
    return _largest_share(tone) - 2 * float(border.mean()) - 0.5 * float(corners.mean())


def _largest_share(tone: Mask) -> float:
    areas = np.bincount(ndimage.label(tone, TOUCHING)[0].ravel())[1:]
    return float(areas.max() / areas.sum())


def _has_strokes(grey: Grey) -> bool:
    """Neighbours are unrelated in noise and all but equal in a shadow. Strokes lie between."""
    if min(grey.shape) < 3:
        return False
    down, across = np.diff(grey, axis=0), np.diff(grey, axis=1)
    is_noise = min(down.var(), across.var()) > 1.5 * grey.var()
    is_shadow = max(np.abs(down).max(), np.abs(across).max()) < 0.15 * np.ptp(grey)
    return not (is_noise or is_shadow)


def _is_one_large_digit(ink: Mask) -> bool:
    """Tell a digit from the other things that can fill a picture: a page, a frame, a shadow or a grid."""
    shape = ink[bounding_box(ink)]
    if max(np.divide(shape.shape, ink.shape)) < 0.6 or _largest_share(ink) < 0.8:
        return False
    paper_runs = np.concatenate([_runs(~ink), _runs(~ink.T)])
    if (paper_runs > 1).mean() < 0.15 or paper_runs.mean() > 3.5:
        return False  # A stroke has paper on both sides, unlike a shadow. A grid has it in many pieces.
    if shape.shape[1] < 0.55 * shape.shape[0]:
        return True  # Only a 1 is both solid and narrow.
    pixel_corners = np.argwhere(shape)[:, None] + [[0, 0], [0, 1], [1, 0], [1, 1]]
    hull_area = ConvexHull(pixel_corners.reshape(-1, 2)).volume
    return bool(shape.sum() < 0.85 * hull_area and hull_area < 0.98 * shape.size)


def _runs(tone: Mask) -> np.ndarray:
    """How many separate stretches of the tone each row has."""
    return np.asarray(tone[:, 0] + (tone[:, 1:] & ~tone[:, :-1]).sum(axis=1))
