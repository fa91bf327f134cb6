"""Uploaded pictures. They stay in memory only, and the browser sends again one that was forgotten."""

import secrets
from collections.abc import AsyncIterator, Callable, Hashable
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, TypedDict, TypeVar

from cnnviz.caching import Cache
from cnnviz.figures.thumbnails import data_url
from cnnviz.inputs import MAX_FILE_BYTES, Picture, read_picture
from cnnviz.inputs.files import count_pixels
from cnnviz.network import InputSpec
from cnnviz.server.executors import SOME_CORES
from cnnviz.server.lines import Line
from cnnviz.server.messages import Scene, Stale
from cnnviz.storage.workspace import Workspace

KEPT_EACH, KEPT_BYTES = 8, 600 * 10**6
PREVIEW_SIDE = 400
EXACT_SIDE = 128  # a picture this small is looked at pixel by pixel
SMALL_PIXELS, SMALL_BYTES = 640 * 640, 10**6
WAITING_BYTES = 2**18  # a larger file waits on the disk

T = TypeVar("T")
_kept: Cache[Picture] = Cache(KEPT_BYTES)
_turned: Cache[Picture] = Cache(KEPT_BYTES // 4)
_used: Cache[bool] = Cache(10_000)  # what each picture has been made ready for
# Decoding the largest picture takes hundreds of megabytes, and finding its ink can take a second.
# So photos wait their turn for both, and small pictures have a line of their own.
DECODING, FIRST_USES, SMALL = Line(SOME_CORES), Line(SOME_CORES), Line(1)


class KeptPicture(TypedDict):
    id: str
    preview: str


class NamedPicture(KeptPicture):
    name: str


def _decode(file: BinaryIO) -> tuple[Picture, str]:
    picture = read_picture(file)
    preview = picture.preview()
    preview.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE))
    # A photo's PNG is ten times as large, and storing it for Undo took the browser longer than a pass takes.
    return picture, data_url(preview, "png" if max(preview.size) <= EXACT_SIDE else "jpeg")


def _size(picture: Picture) -> int:
    return 3 * picture.pixels.nbytes  # with the ink that is found in it


async def receive(chunks: AsyncIterator[bytes], workspace: Workspace) -> KeptPicture:
    """Keep an uploaded picture, and return its id and a preview."""
    with SpooledTemporaryFile(max_size=WAITING_BYTES) as file:
        async for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_FILE_BYTES:
                break  # read_picture refuses it
        is_small = (
            file.tell() <= SMALL_BYTES and await SMALL.run(workspace, count_pixels, file) <= SMALL_PIXELS
        )
        picture, preview = await (SMALL if is_small else DECODING).run(workspace, _decode, file)
    picture_id = secrets.token_hex(8)
    own = [key for key in _kept.listed() if isinstance(key, tuple) and key[0] == workspace]
    for key in own[: -KEPT_EACH + 1]:
        _kept.drop(key)
    _kept.put((workspace, picture_id), picture, _size(picture))
    return {"id": picture_id, "preview": preview}


def get(picture_id: str, workspace: Workspace, turn: int = 0) -> Picture:
    """Turned clockwise by this many quarters. That is kept too, so that its ink is found only once."""
    if (picture := _kept.get((workspace, picture_id))) is None:
        raise Stale("picture", "The server no longer has that picture. Please choose it again.")
    if turn == 0:
        return picture
    turned = _turned.get((picture_id, turn)) or picture.turned(turn)
    _turned.put((picture_id, turn), turned, _size(turned))
    return turned


def line_for(picture_id: str | None, workspace: Workspace) -> Line | None:
    """Where slow work on it waits, if it is an upload."""
    if (picture := _kept.get((workspace, picture_id))) is None:
        return None
    height, width, _ = picture.pixels.shape
    return SMALL if height * width <= SMALL_PIXELS else FIRST_USES


async def first_use(
    picture_id: str | None, workspace: Workspace, use: Hashable, act: Callable[[], T]
) -> T | None:
    """An upload's first use of each kind is the slow one, and waits its turn. Anything else gives None."""
    if _used.get((picture_id, use)) or (line := line_for(picture_id, workspace)) is None:
        return None
    result = await line.run(workspace, act)
    _used.put((picture_id, use), True, 1)
    return result


async def find_ink(scene: Scene, spec: InputSpec, workspace: Workspace) -> None:
    """In an upload, so that the threads which everyone's frames and jobs share need not."""

    def find() -> object:
        picture = get(str(scene.picture), workspace, scene.turn)
        is_one_digit = spec.preparation == "handwriting" and (picture.ink is None or picture.ink.is_alone)
        return is_one_digit or picture.writing

    if scene.picture and spec.preparation != "photo" and not scene.as_is:
        await first_use(scene.picture, workspace, (scene.turn, spec.preparation), find)
