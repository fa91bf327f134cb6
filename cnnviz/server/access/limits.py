"""What one visitor may take of the server, and all of them together. docs/classroom.md lists every limit."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.importers import limits as sizes
from cnnviz.storage.workspace import Workspace

VISITOR_SECONDS = 600  # for a training run, pauses included, or for any other slow job


@dataclass
class AtOnce:
    what: str
    each: int
    in_all: int
    _held: Counter[Workspace] = field(default_factory=Counter)

    @contextmanager
    def held_by(self, workspace: Workspace) -> Iterator[None]:
        if workspace.visitor and self._held[workspace] >= self.each:
            raise CnnvizError(f"You have too many {self.what} at once. The limit is {self.each}.")
        if not workspace.teaches and self._held.total() >= self.in_all:
            raise CnnvizError(f"The server has too many {self.what} just now. Try again in a moment.")
        self._held[workspace] += 1
        try:
            yield
        finally:
            self._held[workspace] -= 1
            if not self._held[workspace]:
                del self._held[workspace]


@dataclass
class Rate:
    """A leaky bucket for each visitor."""

    a_second: float
    burst: float
    shared: bool = False  # one bucket for all visitors together
    _drained: Cache[float] = field(default_factory=lambda: Cache(100_000, 3600))  # when each will be empty

    def wait(self, workspace: Workspace, amount: float = 1) -> float:
        """Count a use, and return how many seconds the visitor must wait to be within the rate again."""
        if workspace.visitor is None:
            return 0
        now, whose = time.monotonic(), None if self.shared else workspace
        drained = max(self._drained.get(whose) or now, now) + amount / self.a_second
        self._drained.put(whose, drained, 1)
        return max(0, drained - now - self.burst / self.a_second)

    def check(self, workspace: Workspace, what: str, amount: float = 1) -> None:
        if seconds := self.wait(workspace, amount):
            self.wait(workspace, -amount)  # what is refused does not count
            raise CnnvizError(f"That is too many {what}. Try again in {seconds + 1:.0f} s.")


SOCKETS = AtOnce("pages open", each=16, in_all=1200)
LISTENERS = AtOnce("pages open", each=16, in_all=1200)
REQUESTS = AtOnce("requests", each=24, in_all=2000)
UPLOADS = AtOnce("uploads", each=1, in_all=600)  # that are arriving. They go straight to the disk
JOBS = AtOnce("slow jobs", each=12, in_all=2000)  # nearly all of them wait, and hold only their requests
DOWNLOADS = AtOnce("downloads", each=1, in_all=300)
CAMERAS = AtOnce("cameras on", each=2, in_all=300)

FRAME_RATE = Rate(125, burst=10)  # over all of a visitor's sockets
BYTES_A_FRAME = 8000  # a longer message counts as more than one
VIDEO_RATE = Rate(30, burst=3)
CLASS_VIDEO_RATE = Rate(90, burst=10, shared=True)  # past it, every camera slows down alike
RECORDING_RATE = Rate(16, burst=240)  # frames. A page records half as many
REQUEST_RATE = Rate(40, burst=200)
SCRIPT_RATE = Rate(5, burst=40)  # runs of a page's script. Past it they wait, and are not refused
DOWNLOAD_RATE = Rate(10 / 3600, burst=10)


def size_limits(workspace: Workspace) -> sizes.Limits:
    """For one's own models."""
    return sizes.VISITOR if workspace.visitor else sizes.OWNER
