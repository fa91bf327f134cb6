"""The data that is attached to a model, as Explore's samples, maps, probes, patches and accuracy use it."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

from cnnviz.datasets import library, public
from cnnviz.datasets.kept import Kept, Part, open_kept, version_of
from cnnviz.errors import CnnvizError
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import attached

FEW_PICTURES = 100  # with fewer unseen ones, those that the model learnt from are shown too


class PicturesShown(TypedDict):
    title: str
    onlyTest: bool
    withTraining: bool  # the model learnt from some of them


@dataclass(frozen=True)
class ModelData:
    key: str
    part: Part  # that the model has not learnt from
    workspace: Workspace

    @cached_property
    def version(self) -> str:
        """It changes whenever the pictures may have, and is known without reading them."""
        return f"{version_of(self.key, self.workspace)}/{self.part}"

    @cached_property
    def title(self) -> str:
        return library.summary(self.key, self.workspace).title

    @cached_property
    def whole(self) -> Kept:
        return open_kept(self.key, self.workspace, "all")

    @cached_property
    def unseen(self) -> Kept:
        return open_kept(self.key, self.workspace, self.part)

    @cached_property
    def shown(self) -> Kept:
        """For maps and patches, which need plenty."""
        return self.unseen if len(self.unseen.rows) >= FEW_PICTURES else self.whole

    @property
    def about_shown(self) -> PicturesShown:
        part = self.shown.part
        return {"title": self.title, "onlyTest": part == "test", "withTraining": part != self.part}


class Download(TypedDict):
    data: str
    title: str
    megabytes: int


def download_for(model: str, workspace: Workspace) -> Download | None:
    """If the model's data is a public set that is not here yet."""
    key = attached.data_of(model, workspace) or ""
    if (source := public.SOURCES.get(key)) is None or source.is_here:
        return None
    return {"data": key, "title": source.summary.title, "megabytes": round(source.size / 10**6)}


def find(model: str, workspace: Workspace) -> ModelData | None:
    key = attached.data_of(model, workspace)
    if key is None or (key in public.SOURCES and not public.SOURCES[key].is_here):
        return None
    return ModelData(key, attached.unseen_part(model, key, workspace), workspace)


def why_none(model: str, workspace: Workspace) -> str:
    if download := download_for(model, workspace):
        return f"This model's data set is {download['title']}, a download of {download['megabytes']} MB."
    if (wanted := attached.wanted_by(model, workspace)) in library.catalogue(workspace):
        try:
            attached.check_fit(model, str(wanted), workspace)
        except CnnvizError as error:
            return f"This model's data set no longer fits it. {error}"
    return "This model has no data set attached."


def get(model: str, workspace: Workspace) -> ModelData:
    if (data := find(model, workspace)) is None:
        raise CnnvizError(why_none(model, workspace))
    return data
