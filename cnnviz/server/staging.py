"""An uploaded model, from its arrival until its owner has answered the questions about it."""

import json
import secrets
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio

from cnnviz.errors import CnnvizError
from cnnviz.importers import reading
from cnnviz.server.access.limits import size_limits
from cnnviz.server.lines import Line
from cnnviz.server.reader import Reader
from cnnviz.storage.workspace import Workspace

KEPT = 2  # for each workspace, so that two tabs do not clash
KEPT_SECONDS = 3600
ANSWER, READY = "answer.json", "ready.safetensors"
GONE = "The server no longer has that file. Please choose it again."

CHILD = Reader()
READER = Line(1)  # one file at a time, so a class's uploads cannot add up in memory
OWN_READER = Line(1)  # cnnviz's own files need no child, and do not wait for one
_waiting: Counter[Workspace] = Counter()


def begin(workspace: Workspace) -> Path:
    """A new folder, whose name starts with the time. Older ones that were abandoned are deleted."""
    others = sorted((workspace.folder / "importing").glob("*"), reverse=True)
    for position, other in enumerate(others, 1):
        if position >= KEPT or other.name < f"{int(time.time() - KEPT_SECONDS) * 1000:016x}":
            remove(other)
    folder = workspace.folder / "importing" / f"{time.time_ns() // 10**6:016x}{secrets.token_hex(4)}"
    folder.mkdir(parents=True)
    return folder


def find(key: str, workspace: Workspace, holding: str = "") -> Path:
    folder = workspace.folder / "importing" / key
    if not (key.isalnum() and (folder / holding).exists()):
        raise CnnvizError(GONE)
    return folder


@contextmanager
def inside(key: str, workspace: Workspace) -> Iterator[Path]:
    """The folder, which Cancel may remove at any moment."""
    try:
        yield find(key, workspace)
    except FileNotFoundError as error:
        raise CnnvizError(GONE) from error


def remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


def place_of(workspace: Workspace) -> int:
    """Among those whose files wait to be read, or 0."""
    return READER.first_place_of(workspace) or OWN_READER.first_place_of(workspace)


def _line_for(key: str, workspace: Workspace) -> Line:
    with inside(key, workspace) as folder:
        return OWN_READER if reading.is_model_file(folder / reading.UPLOAD) else READER


async def read(key: str, size: str, workspace: Workspace) -> dict[str, Any]:
    """What `reading.read` makes of it. A file that is refused is deleted."""
    folder = find(key, workspace, reading.UPLOAD)
    if _waiting[workspace] >= KEPT:
        raise CnnvizError("Your other files are still being read. Try again in a moment.")
    _waiting[workspace] += 1
    try:
        line = await anyio.to_thread.run_sync(_line_for, key, workspace)
        answer = await line.run(workspace, _read, folder, size, workspace)
    except CnnvizError:
        await anyio.to_thread.run_sync(remove, folder)
        raise
    finally:
        _waiting[workspace] -= 1
    return answer


def _read(folder: Path, size: str, workspace: Workspace) -> dict[str, Any]:
    with inside(folder.name, workspace):
        if reading.is_model_file(folder / reading.UPLOAD):
            answer = reading.read_staged(folder, size_limits(workspace))
        else:
            answer = CHILD.read(folder, size, workspace, lambda: find(folder.name, workspace, reading.UPLOAD))
        if (folder / reading.FOUND).is_file():
            for name in (reading.UPLOAD, reading.SIDE_FILE):
                (folder / name).unlink(missing_ok=True)
            workspace.check_room()
            (folder / ANSWER).write_text(json.dumps(answer))
    return answer
