"""Which of a model's classes each of a data set's classes is. They are matched by name."""

import unicodedata
from collections.abc import Sequence

from cnnviz.errors import CnnvizError

LISTED = 6


def _plain(name: str) -> str:
    return " ".join(
        unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split()
    )


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return ", ".join(f"“{name}”" for name in names[:LISTED]) + more


def match(data: Sequence[str], model: Sequence[str]) -> list[int]:
    """The model's number for each of the data's classes."""
    numbers = {str(number): number for number in range(len(model))}
    numbers |= {_plain(name): number for number, name in enumerate(model)}
    if missing := [name for name in data if _plain(name) not in numbers]:
        raise CnnvizError(
            f"The model has no class named {_listed(missing)}. Its classes are {_listed(model)}."
        )
    return [numbers[_plain(name)] for name in data]
