"""Earlier releases did not record what a saved model learnt from, so its data is known only by its looks."""

from pathlib import Path

from cnnviz.datasets import data_file, library, public
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo.finding import header_of

RECORDED_SINCE = 3  # a model that learnt from a data file of this version says so


def could_have_trained(model: Path, workspace: Workspace) -> list[str]:
    """The keys of such data with the model's classes, in its order, and with its kind of picture."""
    architecture = header_of(model).architecture
    wanted = architecture.classes, architecture.input.preparation, architecture.input.stretched
    alike = [
        key
        for key, data in library.summaries(workspace).items()
        if key not in public.SOURCES and (data.classes, data.preparation, data.stretched) == wanted
    ]
    earlier = [
        key
        for key in alike
        if data_file.read_summary(library.path_of(key, workspace)).version < RECORDED_SINCE
    ]
    # A collection's file is written anew with each example, so it may be older than its version.
    return sorted(earlier or [key for key in alike if key.startswith("collected-")])
