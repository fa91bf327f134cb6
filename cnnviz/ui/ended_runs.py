"""The runs that can be compared: those that have ended, and whose files are whole."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cnnviz.network import Architecture, model_file
from cnnviz.server.api.train import state_of
from cnnviz.storage.workspace import Workspace
from cnnviz.training.record import Heading, Record

MOST_COMPARED = 6
ENDINGS = ("finished", "stopped", "diverged", "failed", "interrupted")


@dataclass
class EndedRun:
    record: Record
    heading: Heading
    status: str
    message: str | None

    @property
    def title(self) -> str:
        return f"Run {self.heading.number}"

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        return self.record.points

    @cached_property
    def result(self) -> dict[str, Any] | None:
        """A run that failed or was interrupted has none."""
        return self.record.result

    @property
    def architecture(self) -> Architecture | None:
        """None if the run ended before it had a network."""
        first = self.record.snapshot_file(0)
        return model_file.read_header(first).architecture if first.is_file() else None


def ended_runs(workspace: Workspace) -> dict[str, EndedRun]:
    """By their ids, oldest first."""
    runs = []
    for record in Record.all(workspace):
        state = state_of(record)
        if state["status"] in ENDINGS and (heading := record.heading):
            runs.append(EndedRun(record, heading, state["status"], state.get("message")))
    return {run.record.folder.name: run for run in sorted(runs, key=lambda run: run.heading.number)}
