"""One picture of a data set on Explore's pad. It goes into the network just as it does when it is scored."""

import re
from typing import cast

import numpy as np
from torch import Tensor

from cnnviz.datasets import library, public
from cnnviz.datasets.dataset import Summary
from cnnviz.datasets.kept import Kept, Part, open_file, open_kept
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import is_unnamed, match
from cnnviz.figures.thumbnails import data_url
from cnnviz.inputs import Picture, Steps, prepare
from cnnviz.network import Architecture
from cnnviz.server.pictures import EXACT_SIDE, PREVIEW_SIDE, NamedPicture
from cnnviz.storage.workspace import Workspace
from cnnviz.training.record import Gallery, Record

# A run keeps copies of a few pictures. RUN/GALLERY passes for a data key, and RUN/GALLERY/ROW for an id.
_GALLERY = r"(run:\w+)/(samples|mistakes)"
_ID = re.compile(r"data:(?P<key>.+):(?P<row>[0-9]{1,9}):(?P<fingerprint>[0-9]{1,10})")
_RUNS_ID = re.compile(rf"(?P<key>{_GALLERY})/(?P<row>[0-9]{{1,9}})")


class LabelledPicture(NamedPicture):
    data: str
    public: bool  # everyone on this server has the data
    row: int
    label: str
    trueClass: int | None  # the model's number for that, if it has the data's classes


def is_gallery(key: str) -> bool:
    return re.fullmatch(_GALLERY, key) is not None


def data_at(key: str, workspace: Workspace, part: Part = "all") -> Kept:
    if named := re.fullmatch(_GALLERY, key):
        return open_file(Record.find(named[1], workspace).gallery_file(cast(Gallery, named[2])))
    return open_kept(key, workspace, part)


def fingerprint(data: Kept, row: int) -> int:
    return library.fingerprint(data.store.prepared([row])[0])


def rows_of(data: Kept, wanted: int) -> list[int]:
    """Those whose pictures have this fingerprint."""
    return [
        row
        for rows in (some.tolist() for some in data.rows.split(100) if len(some))
        for row, image in zip(rows, data.store.prepared(rows), strict=True)
        if library.fingerprint(image) == wanted
    ]


def is_labelled(picture_id: str) -> bool:
    return bool(_ID.fullmatch(picture_id) or _RUNS_ID.fullmatch(picture_id))


def row_in(key: str, picture_id: str) -> int | None:
    """The row that an id names, if it is of this data. No file is read."""
    named = _ID.fullmatch(picture_id)
    return int(named["row"]) if named and named["key"] == key else None


def locate(picture_id: str, workspace: Workspace) -> tuple[str, int]:
    """Its data's key, and its row now. Rows change when a picture is deleted, so an id has a fingerprint."""
    if named := _RUNS_ID.fullmatch(picture_id):
        return named["key"], int(named["row"])
    if not (named := _ID.fullmatch(picture_id)):
        raise CnnvizError("That picture has no label.")
    data, row, wanted = data_at(named["key"], workspace), int(named["row"]), int(named["fingerprint"])
    if row < len(data.rows) and fingerprint(data, row) == wanted:
        return named["key"], row
    if not (rows := rows_of(data, wanted)):
        raise CnnvizError("That picture is no longer in its data set.")
    return named["key"], rows[0]


def class_numbers(data: Kept, architecture: Architecture) -> list[int]:
    """The model's number for each of the data's classes."""
    return match(data.classes, architecture.classes, data.numbered)


def class_names(data: Kept, architecture: Architecture) -> list[str]:
    """The model's. Where it has only numbers, the data's names stand in for them."""
    names = list(architecture.classes)
    if is_unnamed(names):
        for number, name in zip(class_numbers(data, architecture), data.classes, strict=True):
            names[number] = name
    return names


def is_foreign(data: Summary, architecture: Architecture) -> bool:
    """MNIST's classes are digits, though their names would pass for any model's class numbers."""
    return (
        data.name == "mnist" and architecture.input.preparation == "photo" and "0" not in architecture.classes
    )


def true_class(data: Kept, row: int, architecture: Architecture) -> int | None:
    """None if the picture has stayed on the pad, and the user has chosen a model with other classes."""
    label = data.label_of(row)
    if architecture.task != "classes" or is_foreign(data.summary, architecture):
        return None
    try:
        return class_numbers(data, architecture)[label]
    except CnnvizError:
        return None


def describe(key: str, data: Kept, row: int, architecture: Architecture) -> LabelledPicture:
    image, number = data.image_of(row), true_class(data, row, architecture)
    image.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    return {
        "id": f"data:{key}:{row}:{fingerprint(data, row)}",
        "name": data.name_of(row),
        "preview": data_url(image, "png" if max(image.size) <= EXACT_SIDE else "jpeg"),
        "data": key,
        "public": key in public.SOURCES,
        "row": row,
        "label": data.classes[data.label_of(row)]
        if number is None
        else class_names(data, architecture)[number],
        "trueClass": number,
    }


def input_of(
    picture_id: str, architecture: Architecture, steps: Steps, workspace: Workspace
) -> Tensor | None:
    key, row = locate(picture_id, workspace)
    data = data_at(key, workspace)
    if architecture.task == "classes":
        return data.input_of(row, architecture.input)
    return prepare(Picture.from_array(np.asarray(data.image_of(row))), architecture.input, steps)
