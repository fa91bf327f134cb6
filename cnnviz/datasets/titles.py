"""Keeping the titles of data sets, and the names of classes, apart."""

from collections.abc import Collection, Iterable
from itertools import count

MAX_LENGTH = 100


def fitted(name: str) -> str:
    """Valid Unicode, which a file's name need not be. A long one keeps its end, where names often differ."""
    name, half = name.encode(errors="replace").decode(), MAX_LENGTH // 2
    return name if len(name) <= MAX_LENGTH else f"{name[: half - 1]}…{name[-half:]}"


def unused(name: str, taken: Collection[str]) -> str:
    """The name itself, or else "pets (2)", "pets (3)" and so on."""
    numbered = (fitted(f"{name} ({number})") for number in count(2))
    return next(each for each in numbered if each not in taken) if name in taken else name


def distinct(names: Iterable[str]) -> list[str]:
    """Only a repeat is numbered."""
    given, found = list(names), list[str]()
    for name in given:
        found.append(unused(name, given + found) if name in found else name)
    return found
