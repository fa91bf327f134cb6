"""The import dialog's requests: receive a model, try it, and keep it."""

import json
import shutil
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Literal, TypedDict

from pydantic import Field, NonNegativeInt
from starlette.requests import Request

from cnnviz import zoo
from cnnviz.building.design import Design
from cnnviz.caching import Cache
from cnnviz.datasets import archives, library, public
from cnnviz.datasets.contents import among
from cnnviz.errors import CnnvizError, Question
from cnnviz.figures.thumbnails import data_url
from cnnviz.importers import labelled, opening, reading
from cnnviz.importers.formats import advice_for
from cnnviz.importers.labelled import TrialData
from cnnviz.importers.questions import stated
from cnnviz.importers.settling import finished, settle
from cnnviz.importers.shown_example import example_of
from cnnviz.importers.source import Source
from cnnviz.network import model_file
from cnnviz.server import jobs, staging
from cnnviz.server.access import limits
from cnnviz.server.api.import_form import ImportForm, form
from cnnviz.server.api.models import SavedModel
from cnnviz.server.handlers import Handler, json_handler, size_of, uploading
from cnnviz.server.messages import Message, Name, Subject
from cnnviz.server.pictures import NamedPicture
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work
from cnnviz.zoo import attached, saved, shown
from cnnviz.zoo.famous import FAMOUS

UPLOADED = "uploaded"  # the pictures that were sent for this import alone
WITH_PICTURES = 10  # a trial on labelled pictures takes about this many times as long

_pictures: Cache[TrialData] = Cache(600 * 10**6, staging.KEPT_SECONDS)
_writing = threading.Lock()  # one at a time, since saving holds a model in memory three times over


class Chosen(Message):
    names: Annotated[list[Name], Field(min_length=1, max_length=200)]


class Staged(Message):
    key: Annotated[str, Field(max_length=40)]


class Part(Staged):
    side: bool = False


class Reading(Staged):
    name: Name
    size: Name = ""  # of the input, where an ONNX file leaves it open


class Pictures(Staged):
    title: Annotated[str, Field(max_length=1000)]
    form: Literal["zip", "folder"]


class Weights(Staged):
    state_dict: NonNegativeInt = 0
    design: Design | None = None  # the one in Build


class Choice(Weights):
    architecture: Name = ""  # "design", "model:NAME", a famous network's name, or "proposed"
    data: Name = ""
    classes: Annotated[str, Field(max_length=300_000)] | Annotated[list[Name], Field(max_length=30_000)] = ""
    answers: Annotated[dict[Name, Annotated[str, Field(max_length=2000)]], Field(max_length=30)]


class Keeping(Staged):
    name: Name
    overwrite: bool = False
    settles: Subject | None = None  # the model that this is to take the place of


class KeepingWithData(Keeping):
    data: Name = ""  # the data set that it was tried on


class Finishing(Choice, Keeping):
    pass


class Begun(TypedDict):
    key: str
    send: list[int]  # of the chosen files, the model's place, and then that of a file which goes with it


class Reopened(TypedDict):
    key: str
    stamp: str | None  # None if the model is everyone's, so that a copy is kept


class SizeWanted(TypedDict):
    kind: Literal["size"]
    problem: str | None  # with the size that was given


class SideFileWanted(TypedDict):
    kind: Literal["side-file"]
    sideFile: str


class FileContents(TypedDict):
    kind: Literal["network", "weights"]
    stateDicts: list[str]


class ArchitectureChoices(TypedDict):
    choices: list[tuple[str, str, bool]]  # each one's name and caption, and whether the weights fit it
    likeliest: str


def warm_up(asked: Message, workspace: Workspace) -> None:
    """Someone is choosing a file."""
    staging.CHILD.warm_up(workspace)


def begin(asked: Chosen, workspace: Workspace) -> Begun:
    """The key comes before the upload, so that Cancel always has something to drop."""
    return {"send": reading.model_and_side_file(asked.names), "key": staging.begin(workspace).name}


def reopen(asked: Subject, workspace: Workspace) -> Reopened:
    """A model that was kept with questions still open."""
    path = zoo.locate(asked.model, workspace)
    model_file.read_header(path)  # a damaged one is refused before anything is copied
    folder = staging.begin(workspace)
    workspace.check_room(path.stat().st_size)
    stamp = files.stamp(path)
    shutil.copyfile(path, folder / reading.UPLOAD)
    return {"key": folder.name, "stamp": None if zoo.is_public(asked.model) else stamp}


def receive(asked: Part, file: BinaryIO, workspace: Workspace) -> None:
    name = reading.SIDE_FILE if asked.side else reading.UPLOAD
    with file, staging.inside(asked.key, workspace) as folder, (folder / name).open("wb") as copy:
        shutil.copyfileobj(file, copy)


async def read(request: Request) -> jobs.Stream[FileContents | SizeWanted | SideFileWanted]:
    asked, workspace = Reading.model_validate(dict(request.query_params)), request.scope["workspace"]
    return jobs.in_line(lambda: _read(asked, workspace), lambda: staging.place_of(workspace))


async def _read(asked: Reading, workspace: Workspace) -> FileContents | SizeWanted | SideFileWanted:
    try:
        size = stated({"size": asked.size}).get("size", "")
    except CnnvizError as error:  # it is asked again, and the upload is not lost
        return {"kind": "size", "problem": str(error)}
    try:
        contents = await staging.read(asked.key, size, workspace)
    except CnnvizError as error:
        named = str(error).replace(f"model {reading.UPLOAD}.", f"model {asked.name}.")
        raise CnnvizError(advice_for(named, asked.name)) from error
    if contents["kind"] == "size":
        return {"kind": "size", "problem": None}
    if contents["kind"] == "side-file":
        return {"kind": "side-file", "sideFile": contents["name"]}
    return FileContents(
        kind=contents["kind"], stateDicts=[each["where"] for each in contents.get("sets", ())]
    )


def _contents(key: str, workspace: Workspace) -> tuple[Path, dict[str, Any]]:
    with staging.inside(key, workspace) as folder:
        return folder / reading.FOUND, json.loads((folder / staging.ANSWER).read_bytes())


def _wanted(name: str, design: Design | None, workspace: Workspace) -> opening.Wanted:
    if name.startswith("model:"):
        path = zoo.locate(model := name.removeprefix("model:"), workspace)
        return opening.Like(model_file.read_header(path).architecture, model not in zoo.RESERVED)
    if name == "design" and design:
        return design
    if name not in ("", opening.PROPOSED, *FAMOUS):
        raise CnnvizError(f"There is no architecture “{name}”.")
    return name


def architectures(asked: Weights, workspace: Workspace) -> ArchitectureChoices:
    """Every choice for some weights, and whether their shapes fit it."""
    state_dict = opening.StateDict.of(_contents(asked.key, workspace)[1], asked.state_dict)
    models = (name for name in zoo.available(workspace) if name not in (zoo.UNTRAINED, *FAMOUS))
    captions = {
        opening.PROPOSED: "A plain chain, proposed from the weights",
        **({"design": "The design in Build"} if asked.design else {}),
        **{name: famous.title for name, famous in FAMOUS.items()},
        **{f"model:{name}": f"The same layers as {name}" for name in models},
    }
    choices = []
    for name, caption in captions.items():
        with suppress(CnnvizError):  # a damaged model is no choice
            choices.append((name, caption, state_dict.fits(_wanted(name, asked.design, workspace))))
    return {"choices": choices, "likeliest": state_dict.likeliest()}


def receive_pictures(asked: Pictures, file: BinaryIO, workspace: Workspace) -> jobs.Stream[bool]:
    def work() -> Work[bool]:
        with file:
            entries = archives.in_zip(file) if asked.form == "zip" else archives.in_upload(file)
            data = yield from labelled.from_contents(among(entries), asked.title[:100])
        _pictures.put(staging.find(asked.key, workspace), data, sum(x.pixels.nbytes for x in data.pictures))
        return True

    return jobs.stream(work(), workspace, jobs.seconds_to_read(size_of(file)))


def _data(asked: Choice, workspace: Workspace) -> TrialData | None:
    if asked.data != UPLOADED:
        return labelled.from_dataset(library.load(asked.data, workspace)) if asked.data else None
    if (data := _pictures.get(staging.find(asked.key, workspace))) is None:
        raise CnnvizError("The server no longer has those pictures. Please choose them again.")
    return data


def _source(asked: Choice, workspace: Workspace) -> Source:
    found, contents = _contents(asked.key, workspace)
    wanted = _wanted(asked.architecture, asked.design, workspace)
    with staging.inside(asked.key, workspace):
        return opening.source_of(found, contents, limits.size_limits(workspace), asked.state_dict, wanted)


def _seconds_to_try(asked: Choice, workspace: Workspace) -> float:
    with staging.inside(asked.key, workspace) as folder:
        size = (folder / reading.FOUND).stat().st_size
    return jobs.seconds_to_read(size) * (WITH_PICTURES if asked.data else 1)


def attempt(asked: Choice, workspace: Workspace) -> jobs.Stream[ImportForm]:
    def work() -> Work[ImportForm]:
        source, said = _source(asked, workspace), stated(asked.answers)
        settled = yield from settle(source, said, asked.classes, _data(asked, workspace))
        absent = {name for name, x in public.SOURCES.items() if not x.is_here or name == "mnist"}
        data = [(name, x.title) for name, x in library.summaries(workspace).items() if name not in absent]
        return form(source, said, settled, data)

    return jobs.stream(work(), workspace, _seconds_to_try(asked, workspace))


def _place(asked: Keeping, workspace: Workspace) -> tuple[Path, bool]:
    """Where it goes, and whether what is there may be replaced."""
    if asked.settles is None:
        return saved.path_for(asked.name, workspace), asked.overwrite
    model = zoo.listed_name(asked.settles.model, workspace)
    if (path := (zoo.saved_in(workspace) | shown.available(workspace)).get(model)) is None:
        raise CnnvizError(f"“{model}” has been renamed or deleted meanwhile.")
    if files.stamp(path) != asked.settles.stamp and not asked.overwrite:
        raise Question(f"“{model}” has changed meanwhile. Replace it with the one that you opened here?")
    return path, True


def finish(asked: Finishing, workspace: Workspace) -> jobs.Stream[bool]:
    """The slow part of saving, which leaves the model in its staging folder. Cancel can still stop it."""

    def work() -> Work[bool]:
        network = yield from finished(_source(asked, workspace), stated(asked.answers), asked.classes)
        workspace.check_room(4 * network.architecture.parameters)
        titled = network if asked.settles else replace(network, title=saved.clean_name(asked.name))
        with _writing, staging.inside(asked.key, workspace) as folder:
            titled.save(folder / staging.READY)
            if not (folder / staging.ANSWER).exists():  # it was cancelled, and saving made the folder again
                staging.remove(folder)
        return True

    return jobs.stream(work(), workspace, _seconds_to_try(asked, workspace))


def keep(asked: KeepingWithData, workspace: Workspace) -> SavedModel:
    path, overwrite = _place(asked, workspace)
    with attached.carried_over(asked.settles.model, workspace) if asked.settles else nullcontext():
        saved.move_in(staging.find(asked.key, workspace, staging.READY) / staging.READY, path, overwrite)
    drop(asked, workspace)
    if asked.settles:
        return {"name": asked.settles.model}
    attached.note_import(name := zoo.name_of(path), workspace)
    if asked.data and asked.data not in public.SOURCES:
        with suppress(CnnvizError):  # it is no data set, or its classes are others
            attached.attach(name, asked.data, workspace)
    return {"name": name}


def drop(asked: Staged, workspace: Workspace) -> None:
    folder = staging.find(asked.key, workspace)
    _pictures.drop(folder)
    staging.remove(folder)


def shown_example(asked: Subject, workspace: Workspace) -> list[NamedPicture]:
    """The picture that came with a model from `cnnviz.show`, as Explore's pad keeps one."""
    preview = data_url(example_of(asked.model, workspace).image)
    return [{"id": asked.model, "name": "Your example", "preview": preview}]


def _limited(kind: type[Message], function: Callable[[Any, BinaryIO, Workspace], Any]) -> Handler:
    @wraps(function)
    async def handler(request: Request) -> Any:
        limit = limits.size_limits(request.scope["workspace"]).file_bytes
        return await uploading(kind, function, limit)(request)

    return handler


HANDLERS: dict[str, Handler] = {
    "import-warm-up": json_handler(Message, warm_up),
    "import-begin": json_handler(Chosen, begin),
    "import-reopen": json_handler(Subject, reopen),
    "import-file": _limited(Part, receive),
    "import-read": read,
    "import-architectures": json_handler(Weights, architectures),
    "import-pictures": uploading(Pictures, receive_pictures, archives.MAX_ARCHIVE_BYTES),
    "import-try": json_handler(Choice, attempt),
    "import-finish": json_handler(Finishing, finish),
    "import-keep": json_handler(KeepingWithData, keep),
    "import-drop": json_handler(Staged, drop),
    "shown-example": json_handler(Subject, shown_example),
}
