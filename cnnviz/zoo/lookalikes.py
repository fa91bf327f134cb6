"""Which of a workspace's data sets look like a model's own, where its file names none."""

from pathlib import Path

from cnnviz.datasets import library, public
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo.finding import header_of


def same_classes(model: Path, workspace: Workspace) -> list[str]:
    """The keys of those with the same classes in the same order, and the same kind of picture."""
    architecture = header_of(model).architecture
    return [
        key
        for key, data in library.summaries(workspace).items()
        if key not in public.SOURCES
        and (data.classes, data.preparation) == (architecture.classes, architecture.input.preparation)
    ]


def could_have_trained(model: Path, workspace: Workspace) -> list[str]:
    """Of those, the ones that were here when the model was saved, and that its input is fitted to."""
    spec = header_of(model).architecture.input

    def could(key: str) -> bool:
        data = library.summary(key, workspace)
        # A collection's file is written anew with each example, so its date says nothing.
        is_older = library.path_of(key, workspace).stat().st_mtime <= model.stat().st_mtime
        return (is_older or key.startswith("collected-")) and data.stretched == spec.stretched

    return list(filter(could, same_classes(model, workspace)))
