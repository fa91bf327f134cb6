"""Numbers as people read them."""

import math
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Decimal

from cnnviz.network.architecture import shape_text


def share(fraction: float) -> str:
    """It says 0% and 100% only when they are exact."""
    if 0 < fraction < 0.001:
        return "<0.1%"
    return ">99.9%" if 0.999 < fraction < 1 else f"{fraction:.1%}"


def fixed(value: float, decimals: int) -> str:
    """As `fixed` in web/common/text/format.js: halves go away from zero, and there is no "−0.0"."""
    rounded = Decimal(f"{value:.15g}").scaleb(decimals).to_integral_value(ROUND_HALF_UP)
    return f"{(rounded + 0).scaleb(-decimals):.{decimals}f}".replace("-", "−")


def probability(value: float) -> str:
    """As Explore writes it beside a bar."""
    return ">99.9%" if value >= 0.9995 else f"{fixed(100 * value, 1)}%"


def score(value: float, limit: float) -> str:
    """As Explore writes it in a column whose colour scale ends at `limit`."""
    if abs(value) >= 1e4:
        power = Decimal(value).adjusted()
        digit = fixed(value / 10**power, 0)
        return f"{digit[:-1]}e{power + 1}" if digit.endswith("10") else f"{digit}e{power}"
    return fixed(value, 0 if abs(value) >= 100 else 2 if limit < 1 else 1)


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
