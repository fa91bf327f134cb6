"""From a picture's file to the answer of `digits`, beside decoding the file and one pass of the network."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from benchmarks.suite.kit import Figure, Target, Version
from cnnviz.inputs import Drawing
from tests.harness import CNNVIZ, Server
from tests.inputs.digits import DIGITS, render
from tests.inputs.pages import photograph
from tests.server.client import live, look, post

PREDICTING = """
    import cnnviz, torch
    from PIL import Image
    from cnnviz.cli.predict import read

    network, files = cnnviz.load("digits"), {files!r}

    def bare(file):
        image = Image.open(file)
        image.draft(None, (1000, 750))
        image.load()
        network.trace(torch.zeros(1, 28, 28))
"""


def clean(side: int, digit: Drawing, random: Generator) -> Image.Image:
    """As a drawing program saves it."""
    ink = render(digit, side * random.uniform(0.01, 0.05), int(side * random.uniform(0.4, 0.7)), (side, side))
    return ImageOps.invert(ink).convert("RGB")


def photo(width: int, digit: Drawing, random: Generator) -> Image.Image:
    """Ballpoint on a page with a shadow, which is ruled half of the time. Each pixel has its own noise."""
    page = photograph(digit, random, ruling="ruled" if DIGITS.index(digit) % 2 else None)
    pixels = np.array(
        page.resize((width, width * 3 // 4), Image.Resampling.BILINEAR).point(lambda x: min(x, 248))
    )
    pixels += random.integers(8, size=(*pixels.shape[:2], 1), dtype=np.uint8)
    return Image.fromarray(pixels)


class Kind(NamedTuple):
    title: str
    name: str
    make: Callable[[Drawing, Generator], Image.Image]
    digits: int  # how many files, each of another digit
    target: Target | None = None

    def files(self, version: Version) -> list[str]:
        paths = [version.scratch / f"{digit}-{self.name}" for digit in range(self.digits)]
        for number, path in enumerate(paths):
            if not path.exists():
                self.make(DIGITS[number], np.random.default_rng(number)).save(path, quality=90)
        return list(map(str, paths))


KINDS = (
    Kind("A clean 500×500 PNG", "500.png", partial(clean, 500), 10, Target(10, 54)),
    Kind("A clean 1600×1600 PNG", "1600.png", partial(clean, 1600), 4),
    Kind("A 12-megapixel JPEG", "12.jpg", partial(photo, 4032), 4, Target(90, 180)),
    Kind("A 108-megapixel JPEG", "108.jpg", partial(photo, 12000), 1),
)


def predicting(version: Version) -> Iterator[Figure]:
    for kind in KINDS:
        files = kind.files(version)
        statements = "[read(network, x) for x in files]", "[bare(x) for x in files]"
        seconds = version.seconds(PREDICTING.format(files=files), *statements, rounds=3)
        ours, bare = (1000 * x / len(files) for x in seconds)
        yield Figure(kind.title, "Python", ours, "ms", ("Decoding and a pass", bare), kind.target)


def many_files(version: Version) -> Iterator[Figure]:
    """The time from each line that the command prints to the next, which leaves out its start."""
    for kind in KINDS[::2]:
        command = [*CNNVIZ, "predict", "--json", *kind.files(version) * 3]
        env = os.environ | version.env
        with subprocess.Popen(command, cwd=version.root, env=env, stdout=subprocess.PIPE) as process:
            gaps = np.diff([time.perf_counter() for _ in process.stdout or ()])
        assert process.returncode == 0
        yield Figure(kind.title, "command", 1000 * gaps.mean(), "ms", None, kind.target)


def uploaded(server: Server, file: str) -> float:
    """Seconds from sending the file to Explore's answer."""
    content = Path(file).read_bytes()
    with live(server) as socket:
        began = time.perf_counter()
        header, _ = look(socket, picture=post(server, "picture", content).json()["id"])
        assert "error" not in header, header
        return time.perf_counter() - began


def uploads(version: Version) -> Iterator[Figure]:
    with version.server() as server:
        for kind in KINDS:
            files = kind.files(version)
            each = (statistics.median(uploaded(server, file) for _ in range(3)) for file in files)
            yield Figure(kind.title, "socket", 1000 * statistics.mean(each), "ms")


CASES = [predicting, many_files, uploads]
