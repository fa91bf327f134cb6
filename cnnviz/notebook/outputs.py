"""Which of a notebook's outputs have been replaced, and what its variables still hold."""

import gc
from collections import deque
from types import FunctionType, ModuleType
from typing import NamedTuple

from cnnviz.terminal import notebook_shell

RUNS_KEPT = 8  # where the host does not say which cell is running
DEPTH = 4  # a variable, an object's attributes, a list among them, and what is in that


class Run(NamedTuple):
    """One run of a cell."""

    cell: str | None
    request: str | None


class Outputs:
    def __init__(self) -> None:
        self._latest: dict[str, Run] = {}
        self._unnamed: deque[Run] = deque(maxlen=RUNS_KEPT)

    def note_run(self) -> Run:
        """The running cell's earlier output has gone."""
        shell = notebook_shell()
        message = shell.get_parent() if shell else {}
        run = Run(message.get("metadata", {}).get("cellId"), message.get("msg_id"))
        if run.cell:
            self._latest[run.cell] = run
        return run

    def add(self) -> Run:
        """The running cell makes or shows a widget."""
        run = self.note_run()
        if not run.cell and run not in self._unnamed:
            self._unnamed.append(run)
        return run

    def has(self, run: Run) -> bool:
        return self._latest[run.cell] == run if run.cell else run in self._unnamed


def is_in_a_variable(thing: object) -> bool:
    """IPython's history of results, such as `_` and `Out`, does not count, since it keeps them all."""
    if not (shell := notebook_shell()):
        return True  # there is no telling
    found = [x for name, x in shell.user_ns.items() if shell.user_ns_hidden.get(name) is not x]
    for _ in range(DEPTH):
        if any(x is thing for x in found):
            return True
        # Code leads to its globals, and so back to the history.
        holders = {id(x): x for x in found if not issubclass(type(x), type | ModuleType | FunctionType)}
        found = list(filter(gc.is_tracked, gc.get_referents(*holders.values())))
    return False
