"""The one range that a data set's 16-bit or float pictures share, so that brightness keeps its meaning."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cnnviz.errors import CnnvizError
from cnnviz.inputs.depth import Deep, Levels

STRAY = 0.005  # the share of a picture, at each end of its range, that may be dead or hot pixels
LABEL = 0.1  # the share of a picture that a white label may cover
TWELVE_BITS = 4095


class Range(NamedTuple):
    """What is remembered of a picture until all of them have been seen."""

    used: Levels
    bulk: Levels  # without the strays
    levels: Levels  # when it is taken alone
    is_float: bool

    @classmethod
    def of(cls, deep: Deep) -> "Range":
        if not (known := deep.values[np.isfinite(deep.values) & ~_label(deep)]).size:
            raise CnnvizError("None of its values is a number.")
        low, high = np.quantile(known, [STRAY, 1 - STRAY], method="nearest").tolist()
        return cls((float(known.min()), float(known.max())), (low, high), deep.levels, deep.is_float)


def _label(deep: Deep) -> NDArray[np.bool_]:
    """Where white has been stamped on a picture that is otherwise far darker, as on an X-ray."""
    white = deep.levels[1]  # a float file's may be merely its highest value
    stamped = deep.values > 0.9 * white
    if not deep.is_float and 0 < stamped.mean() <= LABEL:
        label: NDArray[np.bool_] = ndimage.maximum_filter(stamped, size=5)  # with its soft edges
        if (rest := deep.values[~label]).size and (rest > white / 2).mean() <= STRAY:
            return label
    return np.zeros_like(stamped)


def shared_levels(ranges: Sequence[Range], beside_bytes: bool) -> Levels | None:
    """None leaves each picture at its own file's range. `beside_bytes` if there are 8-bit pictures too."""
    floats, integers = ([x.levels for x in ranges if x.is_float == kind] for kind in (True, False))
    if not ranges or (floats and integers and _enclosing(floats) != _enclosing(integers)):
        return None  # 0 to 1 beside 0 to 65,535: their numbers cannot be compared
    black, white = _enclosing([x.levels for x in ranges])
    low, high = _without_strays(ranges)
    if beside_bytes:  # they must match those, so only bits that a sensor left unused are dropped
        has_spare_bits = (black, white) == (0, 65535) and 0 < high <= TWELVE_BITS
        return (0, 2 ** max(8, math.ceil(high).bit_length()) - 1) if has_spare_bits else (black, white)
    # Where they fill half of their files' range, they are left equal to their 8-bit copies.
    suits = black <= low and high <= white and high - low >= (white - black) / 2
    return (black, white) if suits or low == high else (low, high)


def _without_strays(ranges: Sequence[Range]) -> Levels:
    """Small details may stand out from the bulk by as much as its own range. One hot pixel gets no more."""
    (low, high), (bottom, top) = _enclosing([x.used for x in ranges]), _enclosing([x.bulk for x in ranges])
    reach = top - bottom or math.inf
    return max(low, bottom - reach), min(high, top + reach)


def _enclosing(ranges: Sequence[Levels]) -> Levels:
    lows, highs = zip(*ranges, strict=True)
    return min(lows), max(highs)
