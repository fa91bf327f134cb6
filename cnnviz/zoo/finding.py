"""From a name to a model, within one workspace. Pages come through here, so a name is never a path."""

import os
from functools import lru_cache
from pathlib import Path

from cnnviz.errors import CnnvizError
from cnnviz.network import Network, model_file
from cnnviz.storage import files
from cnnviz.storage.workspace import OWNER, Workspace, home
from cnnviz.training.record import Record, is_run, step_in
from cnnviz.zoo import published, shown
from cnnviz.zoo.names import BUNDLED, OFFERED, UNTRAINED, as_text, listed_name, name_of


def models_folder() -> Path:
    return OWNER.models


def saved_in(workspace: Workspace) -> dict[str, Path]:
    return {name_of(path): path for path in sorted(workspace.models.glob("[!.]*.safetensors"))}


def offered() -> dict[str, Path]:
    return {
        OFFERED + as_text(path.stem): path for path in sorted((home() / "offered").glob("[!.]*.safetensors"))
    }


def available(workspace: Workspace = OWNER) -> dict[str, Path]:
    """Each model's file, by name. Any but the bundled ones may be damaged."""
    return BUNDLED | published.in_cache() | offered() | saved_in(workspace)


def available_and_shown(workspace: Workspace) -> dict[str, Path]:
    """With the models that `cnnviz.show` has handed over, which last only as long as its server."""
    return available(workspace) | shown.available(workspace)


def locate(name: str, workspace: Workspace) -> Path:
    """The file of a model by its name, of a run's model as run:ID, or of a snapshot as run:ID:STEP."""
    if is_run(name):
        path = _file_of_run(name, workspace)
    else:  # bundled models come first, so that opening one lists no folders
        path = BUNDLED.get(name) or available_and_shown(workspace).get(listed_name(name, workspace))
    if path is None:
        raise CnnvizError(f"There is no model named “{name}”.")
    return path


def _file_of_run(name: str, workspace: Workspace) -> Path | None:
    record, step = Record.find(name, workspace), step_in(name)
    if step is not None:
        choices = [record.snapshot_file(step)]
    else:  # a run that has not ended has only snapshots
        choices = [record.model_file, *map(record.snapshot_file, record.snapshots[-1:])]
    return next(filter(os.path.lexists, choices), None)


def header_of(path: Path) -> model_file.Header:
    """For what is asked every few seconds. A deep network's takes a while to read."""
    return _header(path, files.stamp(path))


@lru_cache(maxsize=256)
def _header(path: Path, stamp: str) -> model_file.Header:
    return model_file.read_header(path)


def caption(name: str, workspace: Workspace) -> str:
    """The name as people read it: “Run 3, step 40” for a run's snapshot."""
    if not is_run(name):
        return name
    number, step = Record.find(name, workspace).number, step_in(name)
    title = f"Run {number}" if number else "A damaged run"
    return title if step is None else f"{title}, step {step:,}"


def read(name: str | os.PathLike[str], path: Path) -> Network:
    """On the CPU, from the file that was found for this name."""
    network = Network.read(path, mapped=path in published.in_cache().values())  # these never change
    if name == UNTRAINED:
        return Network.untrained(network.architecture, title="Digits, untrained", dataset=network.dataset)
    return network


def open_model(name: str, workspace: Workspace) -> Network:
    return read(name, locate(name, workspace))
