"""Uploaded pictures. They stay in memory only, and the browser sends again one that was forgotten."""

import secrets
from collections.abc import AsyncIterator
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, TypedDict, cast

import anyio

from cnnviz.figures.thumbnails import data_url
from cnnviz.inputs import MAX_FILE_BYTES, Picture, read_picture
from cnnviz.server.memory import Cache
from cnnviz.server.messages import Stale
from cnnviz.storage.workspace import Workspace

KEPT_EACH, KEPT_BYTES = 8, 600 * 10**6
PREVIEW_SIDE = 400
EXACT_SIDE = 128  # a picture this small is looked at pixel by pixel

_kept: Cache[Picture] = Cache(KEPT_BYTES)
_turned: Cache[Picture] = Cache(KEPT_BYTES // 4)
_decoders = anyio.CapacityLimiter(2)  # decoding the largest picture takes hundreds of megabytes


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
    with SpooledTemporaryFile(max_size=2**22) as file:
        async for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_FILE_BYTES:
                break  # read_picture refuses it
        file.seek(0)
        picture, preview = await anyio.to_thread.run_sync(_decode, cast(BinaryIO, file), limiter=_decoders)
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
