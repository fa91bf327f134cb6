"""Numbers written out for formulas, matrices and code."""

import math
import re
from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from cnnviz.lessons.kit.by_hand import TRUE_DIGITS, tensor

# web/common/explanation/notation.js writes a cell's explanation by the same rules.
DECIMALS = 3
LARGEST_DENOMINATOR = 1000
_AT_SCHOOL = Context(prec=400, rounding=ROUND_HALF_UP)
_remembered = lru_cache(maxsize=20_000)  # decimal arithmetic is slow, and the next step has the same numbers


def _decimal(value: float | Tensor) -> Decimal:
    """Digits after the 15th are binary error."""
    return Decimal(f"{float(value):.15g}")


def exact_decimals(value: float | Tensor) -> int | None:
    """How many decimals a number has, or None if it has more digits than anyone would write out."""
    return _exact_decimals(float(value))


@_remembered
def _exact_decimals(value: float) -> int | None:
    number = _decimal(value).normalize()
    digits = len(number.as_tuple().digits)
    decimals = max(digits - number.adjusted() - 1, 0)
    return decimals if decimals <= 6 or (digits <= 7 and decimals <= 14) else None


def fixed(value: float | Tensor, decimals: int) -> str:
    """Halves round away from zero, as at school."""
    rounded = _AT_SCHOOL.quantize(_decimal(value), Decimal(10) ** -decimals)
    return f"{rounded:zf}".replace("-", "−")


def num(value: float | Tensor, decimals: int | None = None) -> str:
    """With no needless zeros. Unless `decimals` is given, a number that ends soon is written whole."""
    return _num(float(value), decimals)


@_remembered
def _num(value: float, decimals: int | None) -> str:
    if decimals is None:
        decimals = exact_decimals(value) or DECIMALS
    whole, _, fraction = fixed(value, decimals).partition(".")
    return f"{whole}.{fraction.rstrip('0')}".rstrip(".")


def significant(value: float | Tensor, digits: int) -> str:
    """With all of its whole part, and enough decimals to have this many digits."""
    return num(value, min(max(digits - 1 - _decimal(value).adjusted(), 0), TRUE_DIGITS))


def power_of_ten(power: int) -> str:
    return num(10.0**power) if abs(power) < 3 else f"10^{{{num(power)}}}"


def rough(size: float, digits: int = 2) -> str:
    """A number of any size in a short formula: 0.53, 270 or 4.1×10^{−5}."""
    if size == 0 or 0.001 <= abs(size) < 10_000:
        return re.sub(r"^(−?\d)(\d{3})", r"\1,\2", significant(size, digits))
    first, power = f"{size:.{digits - 1}e}".split("e")
    return re.sub(r"^(−?)1×", r"\1", f"{num(float(first))}×{power_of_ten(int(power))}")


@_remembered
def _as_fraction(value: float) -> Fraction | None:
    """For a number such as 1/9, which no decimal can hold."""
    if exact_decimals(value) is not None:
        return None
    near = Fraction(value).limit_denominator(LARGEST_DENOMINATOR)
    return near if near.denominator > 1 and math.isclose(near, value, rel_tol=1e-15) else None


def typed(value: float | Tensor) -> str:
    """A number that a sum uses: as a person would type it."""
    near = _as_fraction(float(value))
    return str(near).replace("-", "−") if near else num(value)


def term(value: float | Tensor) -> str:
    """A number that follows an operator: in brackets if it is negative."""
    text = typed(value)
    return f"({text})" if text.startswith("−") else text


def equals(*values: Any, terms: Any = ()) -> str:
    """≈ if writing any of these rounds it, and otherwise =. The `terms` may be written as fractions."""
    numbers = torch.cat([tensor(value).flatten() for value in values]).tolist()
    numbers += [x for x in tensor(terms).flatten().tolist() if _as_fraction(x) is None]
    return "≈" if None in map(exact_decimals, numbers) else "="


def fraction(top: object, bottom: object) -> str:
    return rf"\frac{{{top}}}{{{bottom}}}"


def softmax_fraction(scores: Iterable[float | Tensor], index: int) -> str:
    powers = [f"e^{{{typed(score)}}}" for score in scores]
    return fraction(powers[index], " + ".join(powers))


def products(left: Iterable[float | Tensor], right: Iterable[float | Tensor]) -> str:
    return " + ".join(f"{term(a)} × {term(b)}" for a, b in zip(left, right, strict=True))


def literal(name: str, values: Any, learnt: bool = False) -> str:
    """A line of PyTorch that makes this tensor: in 32 bits if it came from a real network, or else in 64."""
    single = isinstance(values, Tensor) and values.dtype == torch.float32

    def nested(x: Any) -> str:
        if isinstance(x, list):
            return f"[{', '.join(map(nested, x))}]"
        return f"{x:z.7g}" if single else str(_as_fraction(x) or f"{x:z.15g}")

    made = (
        f"torch.tensor({nested(tensor(values).tolist())}{').float()' if single else ', dtype=torch.float64)'}"
    )
    return f"{name} = {made}{'.requires_grad_()' if learnt else ''}"


def held_in_binary(*values: Any) -> bool:
    """True of halves and quarters, whose sums need no cleaning."""
    return not any((tensor(value) * 1024).frac().any() for value in values)


def percent(share: float) -> str:
    """Never rounded up to certainty."""
    return ">99.9%" if share >= 0.9995 else f"{fixed(100 * share, 1)}%"


def a_digit(digit: int) -> str:
    return f"{'an' if digit == 8 else 'a'} {digit}"
