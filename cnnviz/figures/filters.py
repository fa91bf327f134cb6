"""A network's first filters as one picture."""

import numpy as np
from PIL import Image, ImageColor, ImageOps

from cnnviz.figures.colours import CHART_COLOURS, RAMPS, Theme
from cnnviz.figures.encoding import FULL
from cnnviz.figures.preview import first_filters
from cnnviz.network import Network

COUNT = 8
SIDE, GAP, BORDER = 72, 12, 2  # in pixels, for a screen of twice the usual density


def filter_strip(network: Network, theme: Theme) -> Image.Image | None:
    """Filters on a colour picture are in its colours, with grey for zero. Others use the weight ramp."""
    if (filters := first_filters(network, COUNT)) is None:
        return None
    levels = np.array(filters["cells"])
    levels = levels.reshape(len(levels) // filters["planes"], filters["planes"], -1, filters["width"])
    shares = (levels + FULL) / (2 * FULL)
    if filters["planes"] == 3:
        pixels = 255 * np.moveaxis(shares, 1, -1)
    else:
        ramp = np.array([ImageColor.getrgb(colour) for colour in RAMPS[theme]["weight"]])
        stops = np.linspace(0, 1, len(ramp))
        pixels = np.stack([np.interp(shares[:, 0], stops, channel) for channel in ramp.T], -1)

    framed = SIDE + 2 * BORDER
    strip = Image.new("RGBA", (COUNT * (framed + GAP) - GAP, framed))
    for place, cells in enumerate(pixels.round().astype(np.uint8)):
        tile = ImageOps.contain(Image.fromarray(cells), (SIDE, SIDE), Image.Resampling.NEAREST)
        strip.paste(ImageOps.expand(tile, BORDER, CHART_COLOURS[theme].line), (place * (framed + GAP), 0))
    return strip
