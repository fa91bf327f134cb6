"""What the Models page says of each model. A file is read once, and again only when it changes."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple, TypedDict

from cnnviz import zoo
from cnnviz.building.design import is_editable
from cnnviz.datasets import library
from cnnviz.errors import CnnvizError
from cnnviz.figures.colours import Theme
from cnnviz.figures.filters import filter_strip
from cnnviz.figures.thumbnails import data_url
from cnnviz.network import Architecture, model_file
from cnnviz.server.models import group_of
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import attached

PICTURED_BYTES = 60 * 10**6  # a larger model is not read just for its card

Action = Literal["save", "settle", "download"]


class BrowserOrder(TypedDict):
    """Something that only web/models/main.js can do for a card."""

    id: str  # so that it is done once
    action: Action
    model: str
    megabytes: int


class Contents(NamedTuple):
    architecture: Architecture
    is_editable: bool
    filters: str | None  # a picture of the first few, as a data URL


class AttachedData(NamedTuple):
    key: str
    title: str


@dataclass
class Card:
    name: str
    group: str
    shares_name: bool  # with one of cnnviz's own networks
    is_folder: bool
    stamp: str  # of its file, when the card was drawn
    size: int | None = None  # in bytes. A folder, or a link to nothing, has none
    saved: float = 0
    contents: Contents | None = None
    data: AttachedData | None = None
    problem: str = ""  # why there are no contents


@lru_cache(maxsize=256)
def _contents(name: str, path: Path, stamp: str, theme: Theme) -> Contents:
    header = model_file.read_header(path)
    strip = filter_strip(zoo.read(name, path), theme) if path.stat().st_size <= PICTURED_BYTES else None
    return Contents(
        header.architecture,
        is_editable(header.architecture),
        data_url(strip) if strip else None,
    )


def _data_of(name: str, workspace: Workspace) -> AttachedData | None:
    key = attached.data_of(name, workspace)
    return AttachedData(key, library.summary(key, workspace).title) if key else None


def _card(name: str, path: Path, workspace: Workspace, theme: Theme) -> Card:
    is_folder = os.path.isdir(path) and not path.is_symlink()  # noqa: PTH112 (is_dir can raise)
    card = Card(
        name, group_of(name), name == zoo.namesake(path.stem, workspace), is_folder, files.stamp(path)
    )
    with suppress(OSError):
        if path.is_file():
            card.size, card.saved = path.stat().st_size, path.stat().st_mtime
    try:
        card.contents = _contents(name, path, card.stamp, theme)
        card.data = _data_of(name, workspace)
    except CnnvizError as error:
        card.problem = str(error)
    return card


def cards(workspace: Workspace, theme: Theme) -> list[Card]:
    return [_card(name, path, workspace, theme) for name, path in zoo.available(workspace).items()]


def stamps(workspace: Workspace) -> dict[str, str]:
    """It changes whenever a model is added, replaced or removed."""
    return {name: files.stamp(path) for name, path in zoo.available(workspace).items()}


def all_stamps(workspace: Workspace) -> list[dict[str, str]]:
    """Those of the data sets and the attachments too."""
    others = [*workspace.data.glob("*.safetensors"), *attached.folder_of(workspace).glob("*.json")]
    return [stamps(workspace), {path.name: files.stamp(path) for path in others}]
