"""The server's side of the child process that reads uploaded models. `importers/reading.py` is the other.

Starting it takes seconds, and reading a small file milliseconds. So it starts while someone chooses their
file, and stays for the next. It holds PyTorch, so it ends once it is idle.
"""

import json
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

from cnnviz import children
from cnnviz.errors import CnnvizError
from cnnviz.importers import reading
from cnnviz.server.access.limits import size_limits
from cnnviz.storage.workspace import Workspace

IDLE_SECONDS = 180.0
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Reader:
    def __init__(self) -> None:
        self._child: subprocess.Popen[str] | None = None
        self._who = ""  # whose limits the child has taken on
        self._in_use = threading.Lock()
        self._idle: threading.Timer | None = None

    def warm_up(self, workspace: Workspace) -> None:
        self._unless_in_use(lambda: self._child_for(workspace))

    def read(
        self, folder: Path, size: str, workspace: Workspace, check_wanted: Callable[[], object]
    ) -> dict[str, Any]:
        """What `reading.read` makes of the folder's upload.

        If the file is refused or `check_wanted` raises, the child is ended, and the next file gets a new one.
        """
        with self._in_use, ThreadPoolExecutor(1) as thread:
            child, seconds = self._child_for(workspace), size_limits(workspace).seconds
            deadline, reply = time.monotonic() + seconds, thread.submit(_ask, child, [str(folder), size])
            try:
                while not wait([reply], 0.05).done:
                    check_wanted()
                    if time.monotonic() > deadline:
                        raise CnnvizError(f"Reading it took more than the limit of {seconds} seconds.")
                if "error" in (answer := reply.result()):
                    raise CnnvizError(answer["error"])
            except BaseException:
                self._end()
                raise
            self._end_when_idle()
        return answer

    def _child_for(self, workspace: Workspace) -> subprocess.Popen[str]:
        who = "owner" if workspace.visitor is None else "visitor"
        if self._child is None or self._child.poll() is not None or who != self._who:
            self._end()
            self._child = children.start(reading.__name__, who, env=ONE_THREAD, stdout=subprocess.PIPE)
            self._who = who
        self._end_when_idle()
        return self._child

    def _end_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
        self._idle = threading.Timer(IDLE_SECONDS, self._unless_in_use, [self._end])
        self._idle.daemon = True
        self._idle.start()

    def _unless_in_use(self, action: Callable[[], object]) -> None:
        if self._in_use.acquire(blocking=False):
            try:
                action()
            finally:
                self._in_use.release()

    def _end(self) -> None:
        child, self._child = self._child, None
        if child:
            with suppress(OSError), child:  # which closes its pipes, and waits for it
                child.kill()


def _ask(child: subprocess.Popen[str], question: list[str]) -> dict[str, Any]:
    assert child.stdout
    try:
        print(json.dumps(question), file=child.stdin, flush=True)
        answer: dict[str, Any] = json.loads(child.stdout.readline())
    except (OSError, ValueError) as error:  # it has died
        raise CnnvizError("It could not be read. It may be damaged, or too large for memory.") from error
    return answer
