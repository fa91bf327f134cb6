"""The kernel's end of the pipe to the widgets' child process.

The handlers run apart from the kernel, so they change nothing of its threads, random numbers or GPU, and a
cell that is training does not hold up the pen.
"""

import atexit
import pickle
import shutil
import subprocess
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from cnnviz import children
from cnnviz.notebook.parts import Part
from cnnviz.storage.workspace import SHOWN_VARIABLE


class Backend:
    """All of a kernel's widgets share one."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cnnviz-"))
        self.process: Any = children.start(
            "cnnviz.notebook.serving",
            env={SHOWN_VARIABLE: str(self.folder), "CNNVIZ_DEVICE": "cpu", "CNNVIZ_CLASSROOM": ""},
            stdout=subprocess.PIPE,
            start_new_session=True,  # so that interrupting a cell does not stop it
        )
        self._answers: dict[str, list[Part]] = {}  # that each view has yet to collect
        self._arrived, self._writing = threading.Condition(), threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        atexit.register(self.stop)

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def _read(self) -> None:
        with self.process.stdout.buffer as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                part = pickle.load(pipe)
                with self._arrived:
                    if part.view in self._answers:
                        self._answers[part.view].append(part)
                        self._arrived.notify_all()

    def exchange(self, view: str, parts: list[Part], seconds: float) -> list[Part]:
        """Pass these on, and return the view's answers so far. If there are none, wait this long for one."""
        with self._arrived:
            self._answers.setdefault(view, [])
        self._write(parts)
        with self._arrived:
            self._arrived.wait_for(lambda: self._answers.get(view), seconds)
            answers, self._answers[view] = self._answers.get(view, []), []
        return answers

    def forget(self, view: str) -> None:
        """End its requests and sockets."""
        with self._arrived:
            self._answers.pop(view, None)
        self._write([Part(view, {"id": 0, "kind": "leave"})])

    def _write(self, parts: list[Part]) -> None:
        with self._writing, suppress(OSError, ValueError):  # it has ended, and `is_running` says so
            self.process.stdin.buffer.write(b"".join(map(pickle.dumps, parts)))
            self.process.stdin.flush()

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()
        shutil.rmtree(self.folder, ignore_errors=True)
        atexit.unregister(self.stop)
