"""The data set that goes with a model."""

from cnnviz.datasets import kept, public
from cnnviz.datasets.kept import Part
from cnnviz.network import model_file
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo.finding import locate


def data_of(model: str, workspace: Workspace) -> str | None:
    """Its key."""
    own = model_file.read_header(locate(model, workspace)).dataset
    return own if own in public.SOURCES else None


def unseen_part(model: str, data: str, workspace: Workspace) -> Part:
    """The pictures that are a fair test of the model: never those that it was trained on."""
    return kept.usual_part(data, workspace)
