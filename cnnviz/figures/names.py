"""Shortening class names so that they can still be told apart."""

import re
from collections import Counter
from functools import lru_cache
from itertools import takewhile


def _shared_start(names: list[list[str]]) -> int:
    return len([*takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))])


def _without_what_all_share(names: list[str]) -> list[str]:
    """Whole words only: "Tomato, early blight" and "Tomato, late blight" become "…early…" and "…late…"."""
    words = [re.findall(r"[^\s_]+[\s_]*", name) for name in names]
    spare = min(map(len, words)) - 1  # each keeps a word
    if spare < 1:
        return names
    start = min(_shared_start(words), spare)
    end = min(_shared_start([each[::-1] for each in words]), spare - start)
    kept = ("".join(each[start : len(each) - end]).strip(" _") for each in words)
    return ["…" * (start > 0) + name + "…" * (end > 0) for name in kept]


@lru_cache(maxsize=64)
def short_names(classes: tuple[str, ...], letters: int) -> list[str]:
    """Each in so many letters. Any that would then look alike get their numbers as well."""
    names = [" ".join(name.split()) for name in classes]
    if max(map(len, names)) > letters:
        names = _without_what_all_share(names)
    tail = (letters - 1) // 2 if letters > 10 else 0  # names often differ at their ends
    short = [
        name
        if len(name) <= letters
        else f"{name[: letters - tail - 1].rstrip()}…{name[len(name) - tail :].lstrip()}"
        for name in names
    ]
    uses = Counter(short)
    return [name if uses[name] == 1 else f"{name} ({number})" for number, name in enumerate(short)]
