"""Fetching a published file into the cache. It takes its name only once it is whole and checked.

Until then it is a hidden part, from which a later try goes on.
"""

import gzip
import hashlib
import os
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import filelock

from cnnviz.errors import CnnvizError
from cnnviz.storage import files
from cnnviz.storage.transfer import CHUNK, Failure, Interruption, OpenEnded, chunks
from cnnviz.storage.workspace import home
from cnnviz.work import Work

HUGGING_FACE = "https://huggingface.co"
STALL_SECONDS = 30.0
PAUSES = (0.5, 1.0, 2.0)  # seconds before each retry. A try that gets further starts them again
TICK = 0.1  # seconds. While it waits, it reports its progress this often, and so can be cancelled


def cache() -> Path:
    return home() / "downloads"


@dataclass(frozen=True)
class Remote:
    name: str  # in the cache, and on a mirror
    url: str
    size: int
    sha256: str
    """Of a .gz file's content, since copies of one differ in their headers."""

    @property
    def path(self) -> Path:
        return cache() / self.name

    @property
    def part(self) -> Path:
        return cache() / f".{self.name}.part"

    @property
    def received(self) -> int:
        try:
            return self.part.stat().st_size
        except FileNotFoundError:
            return 0

    def progress(self) -> float:
        return min(self.received / self.size, 1)

    @property
    def address(self) -> str:
        if mirror := os.environ.get("CNNVIZ_MIRROR"):
            return f"{mirror.rstrip('/')}/{self.name}"
        hub = os.environ.get("HF_ENDPOINT") or HUGGING_FACE
        return self.url.replace(f"{HUGGING_FACE}/", f"{hub.rstrip('/')}/", 1)

    @property
    def variable(self) -> str | None:
        """The environment variable that changed its address."""
        if self.address == self.url:
            return None
        return "CNNVIZ_MIRROR" if os.environ.get("CNNVIZ_MIRROR") else "HF_ENDPOINT"

    @property
    def host(self) -> str:
        with suppress(ValueError):
            return urlsplit(self.address).hostname or "the mirror"
        return "the mirror"


class Damaged(Failure):
    """What has come is not the published file."""


def fetch(remote: Remote) -> Work[Path]:
    try:
        with (yield from locked(remote.name, remote.progress)):
            if not _is_published_file(remote.path, remote):  # what is there may have been cut since
                cache().mkdir(exist_ok=True)
                files.remove(remote.path)
                yield from _complete(remote)
                remote.part.replace(remote.path)
    except Failure as error:
        raise CnnvizError(
            f"Could not download {remote.name} from {remote.host}: {error}. {_advice(remote, error)}"
        ) from error
    except OSError as error:
        raise CnnvizError(f"Could not save {remote.name}: {error.strerror}.") from error
    return remote.path


def _advice(remote: Remote, error: Failure) -> str:
    advice = [f"That address comes from {remote.variable}."] if remote.variable else []
    if remote.received:
        advice.append("Another try will go on from where it stopped.")
    elif isinstance(error, Interruption | Damaged):
        advice.append("Please try again.")
    return " ".join(advice) or "CNNVIZ_MIRROR can name another source."


def lock_for(name: str) -> filelock.BaseFileLock:
    # Not tied to a thread, since a job may take each of its turns on a different one.
    return filelock.FileLock(home() / "locks" / name, thread_local=False)


def locked(name: str, progress: Callable[[], float] = lambda: 0) -> Work[AbstractContextManager[object]]:
    """Wait until nothing else, in any process, holds the lock of this name. A crash lets go of it."""
    lock = lock_for(name)
    while True:
        with suppress(filelock.Timeout):
            return lock.acquire(timeout=TICK)
        yield progress()


def _complete(remote: Remote) -> Work[None]:
    """Try until the part is the whole file, or more tries seem useless."""
    pauses, furthest, began_again = iter(PAUSES), remote.received, False
    while True:
        resuming = remote.received > 0
        try:
            return (yield from _receive_the_rest(remote))
        except Damaged:
            remote.part.unlink()
            if began_again or not resuming:
                raise
            began_again, furthest = True, 0  # the fault may have been in the part that was there before
        except Interruption:
            if remote.received > furthest:
                pauses, furthest = iter(PAUSES), remote.received
            if (pause := next(pauses, None)) is None:
                raise
            for _ in range(round(pause / TICK)):
                yield remote.progress()
                time.sleep(TICK)
        finally:
            if not remote.received:
                remote.part.unlink(missing_ok=True)


def _receive_the_rest(remote: Remote) -> Work[None]:
    failure: Failure = Damaged("its checksum is not that of the published file")
    with remote.part.open("ab") as file:
        try:
            for position, chunk in chunks(remote.address, remote.received, STALL_SECONDS):
                if position + len(chunk) > remote.size + CHUNK:
                    raise Damaged("it is larger than the published file")
                if position == 0:
                    file.truncate(0)
                file.write(chunk)
                file.flush()
                yield remote.progress()
        except OpenEnded as error:
            if remote.received < remote.size:  # it may yet be whole, since copies of a .gz differ in size
                failure = error
        os.fsync(file.fileno())
    if not _is_published_file(remote.part, remote):
        raise failure


def _is_published_file(path: Path, remote: Remote) -> bool:
    try:
        with gzip.open(path) if remote.name.endswith(".gz") else path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == remote.sha256
    except (OSError, EOFError, zlib.error):
        return False
