"""Talking to the terminal. Progress and questions go to standard error, which leaves the output clean.

A notebook paints standard error red, so there they are displays.
"""

import secrets
import shutil
import sys
import time
from collections.abc import Sequence
from typing import Any, TypeVar

from cnnviz.work import Work

T = TypeVar("T")
BAR = 24
SKIPPED_LISTED = 20


def printable(text: str) -> str:
    """File, class and layer names must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def notebook_shell() -> Any:
    """IPython's shell if this process is a notebook's kernel, and otherwise None."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell if hasattr(shell, "kernel") else None


def stop_key() -> str:
    return "the stop button" if notebook_shell() else "Ctrl+C"


def say(text: str) -> None:
    if shell := notebook_shell():
        shell.display_pub.publish({"text/plain": printable(text)})
    else:
        print(printable(text), file=sys.stderr)


def say_skipped(skipped: Sequence[tuple[str, str]]) -> None:
    for file, reason in skipped[:SKIPPED_LISTED]:
        say(f"Skipped {file}: {reason}")
    if len(skipped) > SKIPPED_LISTED:
        say(f"Skipped {len(skipped) - SKIPPED_LISTED:,} more files.")


def agrees(question: str) -> bool:
    """With nobody there to ask, the answer is no."""
    if not sys.stdin.isatty():
        return False
    print(printable(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


class ProgressBar:
    """It redraws itself on a terminal or in a notebook. In a log it adds a line every ten seconds."""

    def __init__(self, doing: str) -> None:
        self.shell, self.display = notebook_shell(), {"display_id": secrets.token_hex(8)}
        self.doing, self.live = doing, bool(self.shell) or sys.stderr.isatty()
        self.is_drawn = False
        self.began = self.drawn = time.monotonic()

    def show(self, share: float, words: str = "") -> None:
        now = time.monotonic()
        if now - self.drawn < (0.1 if self.live else 10) or not share:
            return
        self.drawn, left = now, (now - self.began) * (1 - share) / share
        line = f"{self.doing} [{'#' * round(BAR * share):{BAR}}] {share:4.0%} {left:3.0f} s left  {words}"
        self._write(line) if self.live else say(line)
        self.is_drawn = True

    def close(self) -> None:
        if self.live and self.is_drawn:
            self._write("")

    def _write(self, line: str) -> None:
        if self.shell:
            # It starts empty, so that a console which cannot update a display is left with no stale line.
            if not self.is_drawn:
                self.shell.display_pub.publish({"text/plain": ""}, transient=self.display)
            data = {"text/plain": printable(line)}
            self.shell.display_pub.publish(data, transient=self.display, update=True)
        else:
            width = shutil.get_terminal_size().columns - 1
            print(f"{printable(line)[:width]:{width}}", end="\r", file=sys.stderr, flush=True)


def with_bar(doing: str, work: Work[T]) -> T:
    bar = ProgressBar(doing)
    try:
        while True:
            bar.show(next(work))
    except StopIteration as stop:
        result: T = stop.value
        return result
    finally:
        work.close()
        bar.close()
