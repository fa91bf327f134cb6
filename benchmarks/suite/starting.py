"""How long the command and the package take to start."""

import sys
from collections.abc import Iterator
from functools import partial

from benchmarks.suite.kit import Figure, Target, Version, median_seconds


def starting(version: Version) -> Iterator[Figure]:
    def python(code: str) -> float:
        return median_seconds(partial(version.run, sys.executable, "-c", code), 3)

    def command(words: str) -> float:
        return median_seconds(partial(version.cnnviz, *words.split()), 3)

    bare, with_torch = ("Python", python("pass")), ("`import torch`", python("import torch"))
    yield Figure("`import cnnviz`", "Python", python("import cnnviz"), "s", bare, Target(0.2, 1.8))
    yield Figure("`cnnviz --help`", "command", command("--help"), "s", bare, Target(0.2, 2.6))
    yield Figure("Loading `digits`", "Python", python("import cnnviz; cnnviz.load()"), "s", with_torch)
    for words in ("summary digits", "train --help"):
        yield Figure(f"`cnnviz {words}`", "command", command(words), "s", with_torch)


CASES = [starting]
