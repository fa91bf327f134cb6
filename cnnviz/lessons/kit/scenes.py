"""What the lessons beyond classification share: their networks, a scene to draw, and marks over it."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Unpack

from torch import Tensor

from cnnviz import zoo
from cnnviz.evaluation.scoring import in_fastest_layout
from cnnviz.figures.overlay import Box, BoxStyle, Overlay
from cnnviz.inputs import Drawing, prepare, scene
from cnnviz.lessons.kit.block_types import Block, PadBlock
from cnnviz.lessons.kit.blocks import formula
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import pad
from cnnviz.lessons.kit.maths import equals, fraction, num
from cnnviz.lessons.kit.onward import Given
from cnnviz.lessons.kit.options import checked
from cnnviz.lessons.kit.pictures import Handle, PictureBlock, PictureOptions, picture
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network import InputSpec, Network
from cnnviz.recipes.boxes import Found, area, intersection
from cnnviz.recipes.reading import page_input


@cache
def model(name: str) -> Network:
    return zoo.load(name, "cpu")


@cache
def _quickest(name: str) -> Network:
    return in_fastest_layout(model(name))


def pad_model(settings: LessonSettings, name: str) -> Network:
    """Only under the pen has it the fastest layout, whose sixth decimal is not that of plain PyTorch."""
    return _quickest(name) if settings.own.moving else model(name)


class Stage(NamedTuple):
    """A scene, and its pad unless it was uploaded. The browser's overlay.js draws the marks."""

    pixels: Tensor
    pad: PadBlock | None = None
    given: Given = "upload"  # for Explore

    def box(self, box: Tensor | Sequence[float], style: BoxStyle = "found") -> Box:
        _, height, width = self.pixels.shape
        shares = [round(float(at) / length, 4) for at, length in zip(box, (width, height) * 2, strict=True)]
        return {"box": shares, "style": style}

    def outlines(self, found: Found, style: BoxStyle = "faint") -> list[Box]:
        return [self.box(box, style) for box in found.boxes.tolist()]

    def labelled(self, found: Found, style: BoxStyle = "found") -> list[Box]:
        each = zip(*(part.tolist() for part in found), strict=True)
        return [{**self.box(box, style), "text": str(label), "score": score} for box, score, label in each]

    def picture(self, title: str, side: int, name: str = "", **style: Unpack[PictureOptions]) -> PictureBlock:
        _, height, width = self.pixels.shape
        return picture(title, self.pixels, name, "ink", side=min(side, 380 * width // height), **style)

    def surface(self, side: int, focus: bool = False, **marks: Unpack[Overlay]) -> Block:
        if self.pad is None:
            return self.picture("Your picture, as the network sees it", side, marks=marks, focus=focus)
        return self.pad | {"side": side, "marks": checked(marks, Overlay), "focus": focus}


@cached
def uploaded(settings: LessonSettings, network: Network) -> Stage | None:
    own = settings.own.picture
    return Stage(page_input(own, network.architecture)[0]) if own else None


@cached
def stage(settings: LessonSettings, sample: Drawing, spec: InputSpec, stays: bool = False) -> Stage:
    _, height, width = spec.shape
    drawing, surface = pad(settings, sample, aspect=width / height, pen=scene.pen_for(spec), stays=stays)
    pixels = prepare(drawing, spec)
    assert pixels is not None  # an empty scene is a scene too
    return Stage(pixels, surface, "drawing" if settings.own.drawing else drawing)


def handle(
    label: str, at: Sequence[float], key: str, values: Tensor, moves: Sequence[int], units: int
) -> Handle:
    """Dragging it moves some of the points in a setting, which has `units` across the picture."""
    return {
        "label": label,
        "at": at,
        "key": key,
        "values": values.view(-1, 2).tolist(),
        "moves": moves,
        "units": units,
    }


def iou_arithmetic(a: Tensor, b: Tensor) -> list[Block]:
    """For boxes on whole pixels."""
    width, height = (intersection(a, b)[2:] - intersection(a, b)[:2]).clamp(min=0)
    common, union = width * height, area(a) + area(b) - width * height
    share = float(common) / max(float(union), 1)
    return [
        formula(f"intersection: {num(width)} × {num(height)} = {num(common)}"),
        formula(f"union: {num(area(a))} + {num(area(b))} − {num(common)} = {num(union)}"),
        formula(f"IoU: {fraction(num(common), num(max(union, 1)))} {equals(share)} {num(share)}"),
    ]
