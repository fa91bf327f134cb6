"""What has become of the model that a page has open. Any tab or command may have changed its file."""

from dataclasses import dataclass

from cnnviz import zoo
from cnnviz.errors import CnnvizError
from cnnviz.network import model_file
from cnnviz.server import model_data
from cnnviz.server.models import stamp_of
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training.record import is_run


@dataclass(frozen=True)
class ModelChange:
    model: str  # to open now
    words: str


def change_to(name: str, stamp: str | None, workspace: Workspace) -> ModelChange | None:
    """None if the file is still the one that had this stamp."""
    try:
        path = zoo.locate(name, workspace)
    except CnnvizError:
        return _gone(name, stamp, workspace)
    if stamp_of(name, path) == stamp:
        return None
    try:
        model_file.read_header(path)
    except CnnvizError as error:
        what = "The run that was open here" if is_run(name) else f"“{name}”"
        return _to_default(f"{what} is damaged.", f" {error}")
    if is_run(name):
        return ModelChange(name, "This run has trained further. These are its newest weights.")
    return ModelChange(name, f"“{name}” has been replaced. This is the new one.")


def change_to_data(name: str, version: str, workspace: Workspace) -> ModelChange | None:
    """None if the model's data still has this version, which is empty where it had none."""
    data = model_data.find(name, workspace)
    if data is None:
        return (
            ModelChange(name, f"The data has changed. {model_data.why_none(name, workspace)}")
            if version
            else None
        )
    if data.version == version:
        return None
    is_same_set = version.startswith(f"{data.key}/")
    return ModelChange(name, "" if is_same_set else f"“{data.title}” is now this model's data set.")


def renamed(stamp: str | None, workspace: Workspace) -> str | None:
    """The present name of the model whose file had this stamp."""
    return next((name for name, path in zoo.available(workspace).items() if files.stamp(path) == stamp), None)


def _gone(name: str, stamp: str | None, workspace: Workspace) -> ModelChange:
    if is_run(name):
        return _to_default("The run that was open here has been deleted.")
    if other := renamed(stamp, workspace):
        return ModelChange(other, f"“{name}” has been renamed “{other}”.")
    if name.startswith(zoo.OFFERED):
        return _to_default(f"“{name}” has been withdrawn from the class.")
    return _to_default(f"“{name}” has been deleted.")


def _to_default(what: str, details: str = "") -> ModelChange:
    return ModelChange(zoo.DEFAULT, f"{what} This is the Digits model instead.{details}")
