"""`cnnviz.show`."""

import atexit
import os
import re
import shutil
import sys
import tempfile
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from cnnviz import children
from cnnviz.errors import CnnvizError
from cnnviz.importers.given import AnyModel, read_given
from cnnviz.storage.workspace import SHOWN_VARIABLE
from cnnviz.terminal import notebook_shell, stop_key

STARTING_SECONDS = 180
REMOTE_VARIABLES = ("JUPYTERHUB_USER", "KAGGLE_KERNEL_RUN_TYPE", "BINDER_LAUNCH_HOST", "SSH_CONNECTION")
REMOTE_ADVICE = (
    "This kernel seems to be on another machine, where your browser may not reach that link. "
    "cnnviz.widget(model, example) shows Explore here in the cell."
)


class Server:
    """`cnnviz serve` as a child process. Each call of `show` in a notebook uses the same one."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cnnviz-"))
        self.log = self.folder / "log.txt"
        private = {SHOWN_VARIABLE: str(self.folder), "CNNVIZ_CLASSROOM": "", "CNNVIZ_PUBLIC_URL": ""}
        with self.log.open("wb") as log:
            self.process = children.start(
                "cnnviz",
                "serve",
                "--host=127.0.0.1",
                "--no-browser",
                env=private,
                stdout=log,
                stderr=log,
                start_new_session=True,  # so that interrupting a notebook's cell does not stop the server
            )
        atexit.register(self.stop)

    @property
    def output(self) -> str:
        return self.log.read_text("utf-8", errors="replace")

    def link(self) -> str:
        deadline = time.monotonic() + STARTING_SECONDS
        while not (found := re.search(r"Open cnnviz at (\S+)\s", self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                output = self.output
                self.stop()
                raise CnnvizError(f"The server did not start.\n{output}".strip())
            time.sleep(0.1)
        return found[1]

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()
        shutil.rmtree(self.folder, ignore_errors=True)
        atexit.unregister(self.stop)


class PrintedLink(str):
    """The cell that printed it does not show it again as its result."""

    def __init__(self, link: str) -> None:
        self._cell = notebook_shell().execution_count

    def _ipython_display_(self) -> None:
        if notebook_shell().execution_count != self._cell:
            print(self)


_server: Server | None = None


def is_interactive() -> bool:
    """In a notebook or at a prompt, where Python carries on after the call."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return bool(shell or hasattr(sys, "ps1") or sys.flags.interactive or "marimo" in sys.modules)


def is_remote() -> bool:
    """On another machine than the browser, as far as a kernel can tell."""
    return "google.colab" in sys.modules or any(name in os.environ for name in REMOTE_VARIABLES)


def show(
    module: AnyModel, example: Any = None, *, block: bool | None = None, browser: bool = True, **about: Any
) -> str:
    """Open the app on `module`, looking at the first picture of `example`. Returns the link.

    `example` is a batch as the module takes it, or labelled pictures: a Dataset, a DataLoader or
    (images, labels). A Network, a name or a path needs none.
    In a script it waits for Ctrl+C. In a notebook it returns, and the server ends with the kernel.
    The other keywords are `from_torch`'s, such as classes, mean and std.
    """
    global _server
    given = read_given(module, example, **about)
    if _server is not None and _server.process.poll() is not None:
        _server.stop()
        _server = None
    server = _server = _server or Server()
    _, query = given.hand_over(server.folder)
    link = f"{server.link()}?{query}"
    block = not is_interactive() if block is None else block
    try:
        print(f"Open cnnviz at {link}" + (f"\nPress {stop_key()} to stop." if block else ""), flush=True)
        if notebook_shell() and is_remote():
            print(REMOTE_ADVICE, flush=True)
        if browser:
            with suppress(webbrowser.Error):
                webbrowser.open(link)
        while block and server.process.poll() is None:
            time.sleep(0.2)
    except KeyboardInterrupt:
        server.stop()
        return link
    if block:
        raise CnnvizError(f"The server stopped.\n{server.output}")
    return PrintedLink(link) if notebook_shell() else link
