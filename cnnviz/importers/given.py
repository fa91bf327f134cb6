"""What a program gives to `cnnviz.show` or `cnnviz.widget`: a model, and perhaps an example or data."""

import hashlib
import math
import os
import re
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from torch import Tensor, nn

from cnnviz import zoo
from cnnviz.datasets import library
from cnnviz.datasets.contents import Contents
from cnnviz.datasets.in_python import is_labelled, stream_of, title_of
from cnnviz.datasets.opening import keep_contents
from cnnviz.datasets.streams import LabelledArrays, Stream
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import match
from cnnviz.importers.pytorch.convert import as_batch, as_pictures, from_torch
from cnnviz.importers.pytorch.with_data import from_torch_and_data
from cnnviz.importers.source import with_input
from cnnviz.network import InputSpec, Network
from cnnviz.network.architecture import shape_text
from cnnviz.storage.workspace import Workspace
from cnnviz.terminal import say, with_bar
from cnnviz.zoo import shown
from cnnviz.zoo.attached import Attachment

MOST_PICTURES, MOST_VALUES = 10_000, 75_000_000  # that is about 500 colour photos of 224 pixels

AnyModel = nn.Module | Network | str | os.PathLike[str]


@dataclass(frozen=True)
class _Scratch(Workspace):
    """Somewhere to make a data set that is not among the user's own."""

    place: Path = field(default_factory=Path)

    @property
    def folder(self) -> Path:
        return self.place

    @property
    def shown(self) -> None:
        return None


@dataclass(frozen=True)
class Given:
    network: Network
    example: Tensor | None = None  # C×H×W, as the network takes it
    data: object = None  # labelled pictures, in any of their forms
    is_as_fed: bool = False  # those are just as a module takes them
    name: str | None = None  # if the app has the model already, and there is nothing to add

    @property
    def as_fed(self) -> Network:
        """To score the data with: it takes a module's own floats as they are, and prepares nothing."""
        spec = self.network.architecture.input
        plain = InputSpec(spec.shape, "photo", one_size=spec.one_size, unknown=("scaling", "preparation"))
        return with_input(self.network, plain) if self.is_as_fed else self.network

    def hand_over(self, folder: Path) -> tuple[str, str]:
        """Put it in a process's shown folder. Returns its name there, and the query that opens it."""
        title = re.sub(r"[^\w ()+,-]", "_", self.network.title)[:50]
        model = self.name or shown.write(folder, title, self.network, self.example, self._attachment(folder))
        query = {"model": model} | ({} if self.example is None else {"example": "shown"})
        return model, urlencode(query, quote_via=quote)

    def _attachment(self, folder: Path) -> str:
        """Labels that do not suit the model do not keep it from being shown."""
        if self.data is None or self.network.architecture.task != "classes":
            return ""
        try:
            return Attachment(chosen=True, data=self._kept_in(folder), trained_on=()).model_dump_json()
        except CnnvizError as error:
            say(f"The model is shown without its data. {error}")
            return ""

    def _kept_in(self, folder: Path) -> str:
        """Its key, which is the same for the same pictures."""
        most = max(min(MOST_PICTURES, MOST_VALUES // math.prod(self.network.input_shape)), 1)
        stream = stream_of(self.data, most)
        stream = _upright(stream, self.network.architecture.input) if self.is_as_fed else stream
        match(stream.classes, self.network.classes, stream.numbered)  # before the slow part
        with tempfile.TemporaryDirectory(dir=folder) as place:
            scratch, found = _Scratch(place=Path(place)), Contents([], [stream], [])
            work = keep_contents(found, title_of(self.data), scratch, None, for_training=False)
            key, _ = with_bar("Reading the pictures", work)
            summary, path = library.summary(key, scratch), library.path_of(key, scratch)
            match(summary.classes, self.network.classes, stream.numbered)
            with path.open("rb") as file:
                key = f"shown-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
            if not (kept := shown.data_path(folder, key)).exists():
                kept.parent.mkdir(exist_ok=True)
                path.replace(kept)
        if (taken := sum(summary.sizes)) == most != stream.count:
            whole = f"{stream.count:,}" if stream.count else "the"
            say(f"Using {taken:,} of {whole} pictures. cnnviz.evaluate scores them all.")
        return key


def read_given(model: AnyModel, example: Any = None, **about: Any) -> Given:
    """`about` is `from_torch`'s keywords, which only a module needs."""
    data = example if _is_data(example) else None
    if not isinstance(model, Network | str | os.PathLike):
        if example is None and isinstance(model, nn.Module):
            raise CnnvizError("A module needs an example too: a batch as it takes one, or a Dataset.")
        if data is None:
            return Given(from_torch(model, example, **about), as_pictures(as_batch(example))[0])
        network, batch, is_as_fed = from_torch_and_data(model, data, **about)
        return Given(network, as_pictures(batch)[0], data, is_as_fed)
    if about:
        raise CnnvizError(f"{next(iter(about))}= is for a torch.nn.Module. A network has its own settings.")
    network = model if isinstance(model, Network) else zoo.load(model, "cpu")
    if example is None:
        return Given(network, name=model if isinstance(model, str) and model in zoo.available() else None)
    return Given(network, _input_for(network, example), data)


def _is_data(example: object) -> bool:
    """A list of (image, label) and a dict of the two count too."""
    is_list = isinstance(example, list) and bool(example) and isinstance(example[0], tuple | dict)
    return is_list or isinstance(example, dict) or is_labelled(example)


def _upright(stream: Stream, spec: InputSpec) -> Stream:
    """Plain pixels are kept upright and red first, and are arranged for a network as it reads them."""
    if not (spec.transposed or spec.bgr) or "scaling" in spec.unknown or not stream.surveyed().coding.white:
        return stream
    arranged = replace(spec, inverted=False).arranged
    return replace(stream, chunks=lambda: (x._replace(images=arranged(x.images)) for x in stream.chunks()))


def _input_for(network: Network, example: Any) -> Tensor:
    if _is_data(example):
        pictures = LabelledArrays("", stream_of(example), "all")
        return next(pictures.batches(network.architecture.input, 1)).inputs[0]
    if (x := as_pictures(as_batch(example))[0]).shape != network.input_shape:
        takes = shape_text(network.input_shape)
        raise CnnvizError(f"The network takes {takes}, and the example's pictures are {shape_text(x.shape)}.")
    return x
