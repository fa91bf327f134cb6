"""Grad-CAM as the page draws it."""

import re

import numpy as np
from PIL import Image
from scipy.interpolate import RegularGridInterpolator

from tests.browser.explore import PIXELS

DARKEST = 0.5


def lights(part, cam, margin=0):
    """The veil and the contours in this part of the page are those of this map, inside a margin."""
    shares = (cam / cam.max()).numpy()
    centres = [margin + (1 - 2 * margin) * (np.arange(cells) + 0.5) / cells for cells in shares.shape]
    (veil,) = part.locator(".spotlight:visible canvas").evaluate_all(PIXELS) or [[]]
    assert veil
    side = round((len(veil) / 4) ** 0.5)
    veil, points = np.reshape(veil, (side, side, 4)), (np.arange(side) + 0.5) / side
    assert not veil[..., :3].any()  # it is black, and so adds no colour
    opacity = RegularGridInterpolator([points, points], veil[..., 3] / 255)
    at_cells = opacity(np.stack(np.meshgrid(*centres, indexing="ij"), -1))
    assert np.abs(at_cells - DARKEST * (1 - 2 * shares).clip(0, 1)).max() < 0.06
    fine = np.asarray(Image.fromarray(shares).resize((200, 200), Image.Resampling.BICUBIC))
    between = RegularGridInterpolator(
        [margin + (1 - 2 * margin) * (np.arange(200) + 0.5) / 200] * 2, fine, bounds_error=False
    )
    for kind, level in (("thin", 0.5), ("thick", 0.8)):
        path = part.locator(f".spotlight .{kind}.line").get_attribute("d")
        on_line = np.reshape(re.findall(r"[\d.]+", path), (-1, 2)).astype(float)[:, ::-1] / side
        assert len(on_line) and abs(np.nanmedian(between(on_line)) - level) < 0.03
