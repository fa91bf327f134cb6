"""A run's folder. The process that trains writes it, and any other can read it at any moment."""

import json
import re
import secrets
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from cnnviz import zoo
from cnnviz.datasets.dataset import Description
from cnnviz.errors import CnnvizError
from cnnviz.importers import shown
from cnnviz.network import Network
from cnnviz.runs.plan import Plan
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training import Settings

MAX_RUNS = 200
_KEY = re.compile(r"run:([0-9a-f]{12})(?::([0-9]{1,9}))?")

Gallery = Literal["samples", "mistakes"]


class Heading(BaseModel):
    """What was known when the run was asked for."""

    version: Literal[1] = 1
    number: int
    plan: Plan
    data: Description
    network: str  # in words
    parameters: int
    examples: int
    settings: Settings


class Record:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.key = f"run:{folder.name}"
        self.points_file = folder / "points.jsonl"
        self.result_file = folder / "result.json"
        self.model_file = folder / "model.safetensors"

    @classmethod
    def find(cls, key: str, workspace: Workspace) -> "Record":
        named = _KEY.fullmatch(key)
        if not (named and (workspace.runs / named[1] / "run.json").is_file()):
            raise CnnvizError("That run is no longer there.")
        return cls(workspace.runs / named[1])

    @classmethod
    def all(cls, workspace: Workspace) -> list["Record"]:
        return [cls(path.parent) for path in workspace.runs.glob("*/run.json")]

    @classmethod
    def create(cls, workspace: Workspace, **facts: Any) -> "Record":
        workspace.check_room()
        if len(others := cls.all(workspace)) >= MAX_RUNS:
            raise CnnvizError(f"You have {MAX_RUNS} runs, which is the limit. Delete some first.")
        number = 1 + max((heading.number for other in others if (heading := other.heading)), default=0)
        record = cls(workspace.runs / secrets.token_hex(6))
        files.write(record.folder / "run.json", Heading(number=number, **facts).model_dump_json().encode())
        return record

    @property
    def heading(self) -> Heading | None:
        try:
            return Heading.model_validate_json((self.folder / "run.json").read_bytes())
        except (OSError, ValidationError):
            return None

    @property
    def points(self) -> list[dict[str, Any]]:
        text = self.points_file.read_text("utf-8") if self.points_file.is_file() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]  # a line with no end is being written

    @property
    def result(self) -> dict[str, Any] | None:
        return json.loads(self.result_file.read_bytes()) if self.result_file.is_file() else None

    @property
    def snapshots(self) -> list[int]:
        return sorted(int(path.stem) for path in self.folder.glob("[0-9]*.safetensors"))

    def snapshot_file(self, step: int) -> Path:
        return self.folder / f"{step}.safetensors"

    def gallery_file(self, gallery: Gallery) -> Path:
        return self.folder / f"{gallery}.safetensors"


def models_of(workspace: Workspace) -> dict[str, Path]:
    return zoo.available(workspace) | shown.available(workspace)


def locate(key: str, workspace: Workspace) -> Path:
    """The file of a model by its name, of a run's model as run:ID, or of a snapshot as run:ID:STEP."""
    if named := _KEY.fullmatch(key):
        record = Record.find(key, workspace)
        path = record.snapshot_file(int(named[2])) if named[2] else record.model_file
        if not (named[2] or path.is_file()) and (steps := record.snapshots):
            path = record.snapshot_file(steps[-1])  # it has not ended, or never did
    else:
        path = zoo.BUNDLED.get(key) or models_of(workspace).get(key, Path())
    if not path.is_file():
        raise CnnvizError(f"There is no model named “{key}”.")
    return path


def open_model(key: str, workspace: Workspace) -> Network:
    return zoo.load(key if key in zoo.BUNDLED else locate(key, workspace))


def caption(key: str, workspace: Workspace) -> str:
    if not (named := _KEY.fullmatch(key)):
        return key
    heading = Record.find(key, workspace).heading
    return f"Run {heading.number if heading else ''}" + (f", step {int(named[2]):,}" if named[2] else "")
