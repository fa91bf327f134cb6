"""Blocks that show a picture or a feature map."""

import base64
import zlib
from collections.abc import Sequence
from typing import Literal, Required, TypedDict, Unpack

from torch import Tensor

from cnnviz.figures.encoding import levels
from cnnviz.figures.overlay import Mask, Overlay
from cnnviz.lessons.kit.options import Changes, Colours, Named, Style, Window, checked


class Handle(TypedDict, total=False):
    label: Required[str]
    at: Required[Sequence[float]]  # in shares of the picture
    key: Required[str]  # the setting that it changes
    units: Required[float]  # how many of the setting's units span the picture, or the track
    values: list[list[float]]  # the setting's points,
    moves: Sequence[int]  # and which of them follow it
    track: list[list[float]]  # or else it slides between these two points


class PictureOptions(Style, total=False):
    light: int  # its one plane is shown as red, green or blue light, by 0, 1 or 2
    legend: bool
    signed: bool  # False starts the legend at 0
    axes: Sequence[str]  # labels for across and up
    window: Window
    point: Sequence[str]  # the settings that take a cell's row and column, from a press, a drag or the arrows
    at: Sequence[int]  # the cell that the arrows start from, if it is not the middle of the window
    carried: bool  # a drag moves `at` as far as the pointer goes, wherever it was pressed
    sets: Changes  # what a click changes otherwise
    does: str  # that in words, for a screen reader
    chosen: bool
    marks: Overlay
    handles: Sequence[Handle]


class PictureBlock(PictureOptions, Named):
    type: Literal["picture"]
    title: str
    id: int
    planes: list[str] | None  # levels in base 64, or None if the browser said that it has them
    shape: list[int]
    ramp: Colours
    limit: float
    side: int  # its width on the page


class WipeBlock(Named):
    type: Literal["wipe"]
    left: PictureBlock
    right: PictureBlock


class MaskBlock(Named):
    type: Literal["mask"]
    title: str
    mask: Mask
    aspect: float
    side: int


class ClassesBlock(Named):
    """The legend of a mask."""

    type: Literal["classes"]
    title: str
    labels: Sequence[str]
    values: Sequence[int]  # each one's pixels


class UNetBlock(Named):
    type: Literal["unet"]
    title: str
    down: Sequence[PictureBlock]  # from the top
    bottom: PictureBlock
    up: Sequence[PictureBlock]  # from the top too
    off: int  # how many skip connections are switched off, from the top


Pictures = PictureBlock | WipeBlock | MaskBlock | ClassesBlock | UNetBlock


def picture(
    title: str,
    maps: Tensor,
    name: str = "",
    ramp: Colours = "plain",
    limit: float = 1,
    *,
    side: int,
    **style: Unpack[PictureOptions],
) -> PictureBlock:
    """C×H×W values. With the plain ramp they are grey or RGB, from 0 to the limit."""
    checked(style.get("marks", {}), Overlay)
    planes = [plane.tobytes() for plane in levels(maps, limit)]
    return {
        "type": "picture",
        "title": title,
        "name": name,
        "id": zlib.crc32(b"".join(planes)),
        "planes": [base64.b64encode(plane).decode() for plane in planes],
        "shape": list(maps.shape[1:]),
        "ramp": ramp,
        "limit": limit,
        "side": side,
        **checked(style, PictureOptions),
    }


def wipe(left: PictureBlock, right: PictureBlock) -> WipeBlock:
    """Two pictures in one place, with a line between them to drag."""
    return {"type": "wipe", "left": left, "right": right}
