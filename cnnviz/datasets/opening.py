"""From whatever someone gives as their data to pictures to score, to train on, or to keep.

A source is a path, a data set's name, a Dataset, a DataLoader, or (images, labels).
"""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from cnnviz.datasets import contents, in_python, library, own, own_arrays, public
from cnnviz.datasets.contents import Contents
from cnnviz.datasets.dataset import SPLITS, TRAIN
from cnnviz.datasets.kept import open_kept, usual_part
from cnnviz.datasets.labelled import Labelled, part_to_score
from cnnviz.datasets.layout import ADVICE, Skipped
from cnnviz.datasets.originals import Originals
from cnnviz.datasets.picture_files import LabelledFiles
from cnnviz.datasets.split_names import split_in
from cnnviz.datasets.streams import LabelledArrays
from cnnviz.datasets.titles import fitted
from cnnviz.errors import CnnvizError
from cnnviz.network.input_spec import Preparation
from cnnviz.storage.workspace import OWNER, Workspace
from cnnviz.terminal import say, with_bar
from cnnviz.work import Work

NO_ROOM = (
    "There was no room to keep its pictures as they came. Other models are scored on the prepared copies, "
    "so their numbers may differ a little from those of the files."
)


def key_of(source: object) -> str | None:
    """That of the public or kept data set that is meant. None for files, and for data in Python."""
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    exists = os.path.exists(os.path.expanduser(name))  # noqa: PTH110, PTH111
    spellings = {key.replace("-", ""): key for key in public.SOURCES}
    key = spellings.get(name.lower().replace("-", "").replace("_", "")) if isinstance(source, str) else None
    if key and (name == key or not exists):  # a folder named MNIST or cifar-10 is what was meant
        if exists:
            say(f"Using the public data set. For the folder here, write ./{name}")
        for other, data in library.summaries(OWNER).items():
            if data.title == name and other != key:
                say(f"Using the public data set. For your own of that name, write {other}")
        return key
    if exists and name:
        return None
    listed = library.catalogue(OWNER)
    for title in (name, name + library.DAMAGED):  # opening a damaged one says what is wrong
        if found := next((key for key, entry in listed.items() if title in (key, entry.title)), None):
            return found
    names = [key if key in public.SOURCES else entry.title for key, entry in listed.items()]
    raise CnnvizError(f"There is no folder or file at {name}. The data sets are: {', '.join(names)}.")


def download(key: str) -> None:
    """If it is a public data set that is not here yet."""
    if (source := public.SOURCES.get(key)) and not source.is_here:
        with_bar(f"Downloading {source.size / 10**6:.0f} MB", public.download(key))


@contextmanager
def contents_of(source: object) -> Iterator[tuple[Contents, str]]:
    """With its title. The source is not a data set's name."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        with contents.at(path) as found:
            yield (
                found,
                fitted(
                    path.resolve().name if path.is_dir() else path.name.removesuffix(".gz").rsplit(".", 1)[0]
                ),
            )
    else:
        yield Contents([], [in_python.stream_of(source)], []), in_python.title_of(source)


@contextmanager
def open_data(source: object) -> Iterator[Labelled]:
    """To score a model on: its test part if it came with one, or else its validation part, or else all."""
    if key := key_of(source):
        download(key)
        yield open_kept(key, OWNER, usual_part(key, OWNER))
        return
    with contents_of(source) as (found, title):
        part = part_to_score(found.splits)
        files = [file for file in found.files if part in ("all", SPLITS[file.split])]
        if stream := next((x for x in found.streams if part in ("all", SPLITS[x.split])), None):
            yield LabelledArrays(title, stream, part, found.skipped)
        elif files:
            others = set(SPLITS) - {part} if part != "all" else set()
            skipped = [x for x in found.skipped if SPLITS[split_in(x.path) or TRAIN] not in others]
            yield LabelledFiles(title, files, part, skipped)
        else:
            raise CnnvizError(f"It has no labelled pictures. {ADVICE}")


def training_data(source: object, preparation: Preparation | None = None) -> Work[own.Imported]:
    if key := key_of(source):
        download(key)
        return library.load(key, OWNER), []
    with contents_of(source) as (found, title):
        # To name a test folder or file outright is to ask for it.
        is_held_out = isinstance(source, str | os.PathLike) and bool(split_in(title))
        if is_held_out and len(found.streams) == 1:
            found = found._replace(streams=[replace(found.streams[0], split=TRAIN)])
        imported = yield from as_dataset(found, title, own.Wanted(preparation))
    if is_held_out:
        say(
            f"By its name, {source} holds test or validation pictures. Once trained on, they are no fair "
            "test."
        )
    return imported


def as_dataset(found: Contents, title: str, wanted: own.Wanted) -> Work[own.Imported]:
    if found.streams:
        dataset, skipped = yield from own_arrays.from_streams(found.streams, title, wanted)
    else:
        dataset, skipped = yield from own.from_files(found.files, title, wanted)
    return dataset, found.skipped + skipped


def keep_contents(
    found: Contents, title: str, workspace: Workspace, preparation: Preparation | None, for_training: bool
) -> Work[tuple[str, list[Skipped]]]:
    """Its key in the workspace, where it is scored just as it would be from where it came."""
    workspace.folder.mkdir(parents=True, exist_ok=True)
    with closing(Originals(workspace.folder, workspace.room())) as originals:
        dataset, skipped = yield from as_dataset(
            found, title, own.Wanted(preparation, for_training, originals)
        )
        if originals.size + dataset.examples.images.numel() > workspace.room():
            originals.drop()
        if originals.dropped:
            skipped.insert(0, Skipped(dataset.title, NO_ROOM))
        return library.keep(dataset, workspace), skipped
