"""The real pictures of a data map or a gallery: which data set they come from, and each one by its id."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict

import numpy as np
from PIL import Image
from torch import Tensor

from cnnviz import zoo
from cnnviz.datasets import library, mnist, public
from cnnviz.datasets.dataset import TEST, Examples, Summary, as_input
from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import as_image
from cnnviz.inputs import Picture, Steps, prepare
from cnnviz.network import InputSpec, Network
from cnnviz.network.input_spec import Preparation
from cnnviz.server.memory import Cache
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training.record import Record, is_run

PREFIX = "map:"  # of a picture's id, which goes on with its data's key and its fingerprint
MAX_POINTS = 1500
FEW_TEST_PICTURES = 100  # with fewer, the training and validation pictures are used too
TILE = 48  # a thumbnail's longer side, at most


@dataclass(frozen=True, eq=False)
class MapData:
    key: str
    version: str  # changes whenever the pictures may have
    summary: Summary
    examples: Examples

    @property
    def only_test(self) -> bool:
        return self.summary.sizes[TEST] >= FEW_TEST_PICTURES

    def id_of(self, image: Tensor) -> str:
        """A fingerprint, since rows change when a picture is added to the data or deleted from it."""
        return f"{PREFIX}{self.key}:{library.fingerprint(image)}"

    @cached_property
    def by_id(self) -> dict[str, Tensor]:
        return {self.id_of(image): image for image in self.examples.images}


_loaded: Cache[MapData] = Cache(150 * 10**6)


def key_for(name: str, network: Network, workspace: Workspace) -> str | None:
    """The data set with the model's classes. Only a person's own model is matched with their own data.

    A saved model's file does not name such data, so it is the newest that fits, and if possible one that was
    there when the model was saved.
    """
    if network.architecture.task != "classes":
        return None
    wanted = (network.classes, network.architecture.input.preparation)
    known = {} if zoo.is_public(name) else library.summaries(workspace)
    own = [key for key in reversed(known) if key not in public.SOURCES]
    if own:
        saved = zoo.locate(name, workspace).stat().st_mtime
        own.sort(key=lambda key: library.path_of(key, workspace).stat().st_mtime > saved)
    heading = Record.find(name, workspace).heading if is_run(name) else None
    known |= {key: source.summary for key, source in public.SOURCES.items()}
    for key in (network.dataset, heading and heading.plan.data, *own):
        if isinstance(key, str) and key in known and (known[key].classes, known[key].preparation) == wanted:
            return key
    return None


class Download(TypedDict):
    data: str
    title: str
    megabytes: int


def download_for(key: str | None) -> Download | None:
    """If it is a public data set that is not here yet."""
    if (source := public.SOURCES.get(key or "")) is None or source.is_here:
        return None
    return {"data": str(key), "title": source.summary.title, "megabytes": round(source.size / 10**6)}


def load(key: str, workspace: Workspace, most: int = MAX_POINTS) -> MapData:
    path = None if key in public.SOURCES else library.path_of(key, workspace)
    version = f"{key}/{files.stamp(path)}" if path else key
    if data := _loaded.get((path, version, most)):
        return data
    summary = library.summary(key, workspace)
    if key == "mnist":  # without the second that it takes to unpack the training digits
        images, labels = mnist.load("test")
        examples = Examples(images[:, None], labels)
    else:
        dataset = library.load(key, workspace)
        examples = dataset["test"] if summary.sizes[TEST] >= FEW_TEST_PICTURES else dataset.examples
    data = MapData(key, version, summary, examples.sample(most))
    _loaded.put((path, version, most), data, data.examples.images.nbytes)
    return data


def example_as_input(image: Tensor, preparation: Preparation, spec: InputSpec, steps: Steps) -> Tensor | None:
    if preparation == spec.preparation:  # preparing it a second time could change the answer
        return as_input(image[None], spec)[0]
    return prepare(Picture.from_array(np.asarray(as_image(image, preparation))), spec, steps)


def input_of(picture: str, spec: InputSpec, steps: Steps, workspace: Workspace) -> Tensor | None:
    data = load(picture.removeprefix(PREFIX).partition(":")[0], workspace)
    if (image := data.by_id.get(picture)) is None:
        raise CnnvizError("That picture is no longer in its data set.")
    return example_as_input(image, data.summary.preparation, spec, steps)


def contact_sheet(examples: Examples, preparation: Preparation) -> tuple[Image.Image, tuple[int, int]]:
    """Every picture's thumbnail, row by row in one image, and a thumbnail's width and height."""
    tiles = [as_image(image, preparation) for image in examples.images]
    for tile in tiles:
        tile.thumbnail((TILE, TILE))
    (width, height), across = tiles[0].size, math.ceil(math.sqrt(len(tiles)))
    sheet = Image.new(tiles[0].mode, (across * width, math.ceil(len(tiles) / across) * height))
    for i, tile in enumerate(tiles):
        sheet.paste(tile, (i % across * width, i // across * height))
    return sheet, (width, height)
