"""Class names, as people type and paste them."""

import ast
import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from cnnviz.errors import CnnvizError

MAX_NAME = 200
MARKS = ",;\t"
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_NUMBER, _SIGN = r"""["']?(?P<number>[0-9]{1,6})["']?""", r"\s*(?:[-=]>|[:=,;|\t→]|\s[-–]\s)\s*"
# With a sign between them, a number beside a name is surely its class's. With only a space, it may be.
_SURELY_NUMBERED = [
    re.compile(rf"{_NUMBER}(?:{_SIGN}|\)\s*|\.(?![0-9])\s*)(?P<name>.+)"),
    re.compile(rf"(?P<name>.+?){_SIGN}{_NUMBER}"),
]
_PERHAPS_NUMBERED = [
    re.compile(rf"{_NUMBER}(?:\s|-(?![0-9]))(?P<name>.+)"),
    re.compile(rf"(?P<name>.+)\s{_NUMBER}"),
]


def numbers_as_names(count: int) -> list[str]:
    return [str(number) for number in range(count)]


def class_names(given: str | Iterable[Any], count: int) -> list[str]:
    """From a list, a dict such as `class_to_idx`, or any of those as text. Nothing gives 0, 1, 2, …"""
    found = _from_text(given, count) if isinstance(given, str) else given
    if isinstance(found, set | frozenset):
        raise CnnvizError("A set has no order. Give the class names as a list.")
    listed: list[Any] = _in_order(list(found.items())) if isinstance(found, Mapping) else list(found)
    if listed and all(isinstance(x, list | tuple) and len(x) == 2 for x in listed):
        # ImageNet's usual file has a code and a name for each class.
        listed = [name for _, name in listed] if isinstance(found, Mapping) else _in_order(listed)
    names = [" ".join(str(name).split()) for name in listed]
    if names and len(names) != count:
        raise CnnvizError(f"The model has {count:,} classes, but the number of names is {len(names):,}.")
    if not all(0 < len(name) <= MAX_NAME and not re.search("[\ud800-\udfff]", name) for name in names):
        raise CnnvizError(f"Each class needs a name of 1 to {MAX_NAME} characters.")
    return names or numbers_as_names(count)


def _in_order(pairs: Sequence[Sequence[Any]]) -> list[Any]:
    """Whichever side holds the numbers. Where both do, whole numbers win over text."""
    sides = [[(a, b) for a, b in pairs], [(b, a) for a, b in pairs]]
    sides = [side for side in sides if all(re.fullmatch("[0-9]{1,6}", str(number)) for number, _ in side)]
    sides.sort(key=lambda side: not all(isinstance(number, int) for number, _ in side))
    problem = "Each class needs its number."
    for side in sides:
        by_number = {int(number): name for number, name in side}
        first = int(0 not in by_number)
        wanted = range(first, first + len(side))
        if not (missing := [number for number in wanted if number not in by_number]):
            return [by_number[number] for number in wanted]
        problem = (
            f"The classes must be numbered from 0 or 1, each once, but none has the number {missing[0]}."
        )
    raise CnnvizError(problem)


def _from_text(text: str, count: int) -> Iterable[Any]:
    text = re.sub(r"^[\w.]+\s*=\s*(?=[\[({])", "", text.strip("\ufeff \t\r\n"))
    lines = [line.strip().rstrip(MARKS) for line in text.splitlines() if line.strip(f" {MARKS}")]
    if count == 2 and re.fullmatch(
        rf"""["']?[01]["']?[{MARKS}][^\n0-9]+|[^\n0-9]+[{MARKS}]\s*["']?[01]["']?""", text
    ):
        raise CnnvizError(f"“{text[:50]}” could be one class and its number. Put each class on a line.")
    if not text.startswith(("[", "(", "{")) and (names := _numbered(lines, count)):
        return names
    for attempt in (text, text.translate(_QUOTES)):
        try:
            # Without commas, Python would run the names together. NumPy prints them so.
            spaced = "," not in attempt and re.findall(r"""(?<!\w)(['"])(.+?)\1""", attempt)
            if spaced and len(spaced) == count and not attempt.startswith("{"):
                return [name for _, name in spaced]
            if isinstance(literal := ast.literal_eval(attempt), list | tuple | dict | set):
                return literal
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            continue
    if text[:1] + text[-1:] in ("[]", "()", "{}"):
        return _from_text(text.strip("[](){}"), count)
    # Lines come first, since ImageNet's names have commas in them. A space divides only if nothing else does.
    ways = [lines, *(_split(lines, mark) for mark in MARKS)]
    if paired := [way for way in ways if len(way) == 2 * count > 2]:  # as in 0,cat,1,dog
        with suppress(CnnvizError):
            return _in_order(list(zip(paired[0][::2], paired[0][1::2], strict=True)))
    if max(map(len, ways)) == 1:
        ways.append(text.split())
    for way in ways:
        if len(way) == count:
            return _numbered(way, count) or way
    return max(ways[: 1 + len(MARKS)], key=len)


def _numbered(lines: list[str], count: int) -> list[str] | None:
    """Names with their numbers before or after them, in any order and perhaps under a heading."""
    for pattern in (*_SURELY_NUMBERED, *_PERHAPS_NUMBERED):
        found = [pattern.fullmatch(line) for line in lines]
        has_heading = len(lines) == count + 1 and found[0] is None
        pairs = [(int(x["number"]), x["name"].strip().strip("\"'")) for x in found if x]
        if len(pairs) < 2 or len(pairs) + has_heading < len(lines):
            continue
        if pattern in _SURELY_NUMBERED:
            if len(pairs) == count or not all(re.fullmatch(f"[0-9 {MARKS}]+", line) for line in lines):
                return _in_order(pairs)
        # "10 cents" and "stage 1" are names.
        elif (
            sorted(dict(pairs)) in ([*range(count)], [*range(1, count + 1)])
            and len({x for _, x in pairs}) > count / 2
        ):
            return _in_order(pairs)
    return None


def _split(lines: list[str], mark: str) -> list[str]:
    try:
        rows = list(csv.reader(lines, delimiter=mark, skipinitialspace=True))
    except csv.Error:
        return lines
    return [cell for row in rows for cell in row if cell.strip()]
