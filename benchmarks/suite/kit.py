"""What a case is made of. It runs here, and times one version of cnnviz in other processes."""

import os
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tests.harness import CLASSROOM, CNNVIZ, Server

Interface = Literal["page", "socket", "command", "Python", "notebook"]
Unit = Literal["ms", "s", "MB", "%", "times", "frames/s"]


@dataclass(frozen=True)
class Target:
    value: float
    earlier: float | None = None  # what the earlier commit measured where the target was set, to scale it by
    at_least: bool = False


@dataclass(frozen=True)
class Figure:
    name: str
    interface: Interface
    value: float
    unit: Unit
    floor: tuple[str, float] | None = None  # the least that the job could cost, or a peer, in the same unit
    target: Target | None = None


@dataclass(frozen=True)
class Version:
    """The cnnviz that is being timed."""

    root: Path
    scratch: Path  # for a case's inputs. Both versions get the same folder, so that they are made once
    home: Path
    data: Path | None  # the folder of cifar10-jpeg.tar.xz and pen-digits.jsonl.gz, if it was given
    is_earlier: bool = False  # a case leaves out what the earlier commit could not do

    @property
    def env(self) -> dict[str, str]:
        return {"PYTHONPATH": str(self.root), "CNNVIZ_HOME": str(self.home), "CNNVIZ_DEVICE": "cpu"}

    def run(self, *command: str | Path) -> str:
        done = subprocess.run(
            command, cwd=self.root, env=os.environ | self.env, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        return done.stdout

    def cnnviz(self, *arguments: str | Path) -> str:
        return self.run(*CNNVIZ, *arguments)

    def python(self, code: str) -> str:
        return self.run(sys.executable, "-c", textwrap.dedent(code))

    def seconds(self, setup: str, *statements: str, rounds: int = 7) -> list[float]:
        """Each statement's median time in one Python. They take turns, after a round that warms them up."""
        timing = f"""
            import statistics, timeit
            timers = [timeit.Timer(x, "import gc; gc.enable()", globals=globals()) for x in {statements!r}]
            times = [[timer.timeit(1) for timer in timers] for _ in range({rounds + 1})]
            print(*map(statistics.median, zip(*times[1:])))
        """
        output = self.python(f"{textwrap.dedent(setup)}\n{textwrap.dedent(timing)}")
        return [*map(float, output.splitlines()[-1].split())]

    @contextmanager
    def server(self, classroom: bool = False) -> Iterator[Server]:
        """With a home of its own, so that nothing is left from the last."""
        with tempfile.TemporaryDirectory() as home:
            env = self.env | {"CNNVIZ_HOME": home}
            with Server(home, CLASSROOM if classroom else None, cwd=self.root, env=env) as server:
                yield server
                assert "Traceback" not in server.output, server.output

    def cifar(self) -> Path | None:
        """The folder of a JPEG copy of CIFAR-10, with `train` and `test` in it."""
        folder = self.scratch / "cifar"
        if self.data and not folder.exists():
            folder.mkdir()
            subprocess.run(["tar", "xf", self.data / "cifar10-jpeg.tar.xz", "-C", folder], check=True)
        return next(folder.rglob("train")).parent if self.data else None


Case = Callable[[Version], Iterator[Figure]]


def median_seconds(action: Callable[[], object], rounds: int = 5) -> float:
    def once() -> float:
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(rounds))
