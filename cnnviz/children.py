"""Child processes: the one that trains, the one that reads an upload, and `cnnviz.show`'s server.

The parent holds a pipe to each child's standard input. It closes however the parent ends, even if the
parent is killed, and the child then ends too.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any


def start(module: str, *arguments: str, env: Mapping[str, str], **options: Any) -> subprocess.Popen[str]:
    """`python -m module`, with this copy of cnnviz. `options` are Popen's."""
    paths = filter(None, [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")])
    return subprocess.Popen(
        # -P keeps files in the working directory, such as a student's torch.py, from being imported.
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), **env},
        stdin=subprocess.PIPE,
        text=True,
        **options,
    )


def follow_parent(
    on_line: Callable[[bytes], object] = lambda line: None, on_end: Callable[[], object] = lambda: None
) -> None:
    """In the child: hand over each line that the parent writes, and exit once the parent has gone."""

    def listen() -> None:
        # Not sys.stdin, whose lock this thread would still hold when the child finishes by itself.
        with open(0, "rb", buffering=0, closefd=False) as pipe:
            for line in pipe:
                on_line(line)
        on_end()
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()


def ignore_ctrl_c() -> None:
    """A terminal sends it to the children too, but it is for the parent to handle."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def lower_priority() -> None:
    """So that whoever is drawing gets the processor first."""
    if hasattr(os, "nice"):
        os.nice(10)
