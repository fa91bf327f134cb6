"""Numbers as people read them."""

import math
from collections.abc import Sequence

from cnnviz.network.architecture import shape_text


def share(fraction: float) -> str:
    """It says 0% and 100% only when they are exact."""
    if 0 < fraction < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < fraction < 1 else f"{fraction:.1%}"


def _significant(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):g}"


def file_size(size: int) -> str:
    return f"{math.ceil(size / 1e3)} kB" if size < 1e6 else f"{_significant(size / 1e6, 3)} MB"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{_significant(seconds, 2)} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{_significant(seconds / 3600, 2)} h"


def size(shape: Sequence[int]) -> str:
    return f"{shape[0]:,}" if len(shape) == 1 else shape_text(shape)
