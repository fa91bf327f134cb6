"""Pick the digit's strokes out of all the marks on a page."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from cnnviz.inputs.filters import maximum_filter
from cnnviz.inputs.raster import Box, Grey, Mask, outline_length, parts, stroke_width
from cnnviz.inputs.shadows import DARK

MIN_SIZE = 7
"""In pixels. Nothing smaller can be read."""

MAX_MARKS = 600


@dataclass(frozen=True, eq=False)
class Mark:
    """One connected patch of ink."""

    box: Box
    strength: Grey
    """How far each pixel in the box stands out from the paper, and 0 for those of other marks."""
    at_border: bool

    @property
    def size(self) -> int:
        return int(max(self.strength.shape))

    @cached_property
    def level(self) -> float:
        """The strength along the middle of the stroke: a mean that favours the strong pixels."""
        cubes = self.strength * self.strength * self.strength
        return float((cubes * self.strength).sum() / cubes.sum())

    @cached_property
    def prominence(self) -> float:
        """Long strokes beat specks and blots. What runs off the picture is seldom its subject."""
        return outline_length(np.sqrt(self.strength)) * (0.1 if self.at_border else 1)

    @cached_property
    def is_speck(self) -> bool:
        return self.size < MIN_SIZE or self.size < 3.2 * stroke_width(self.strength)

    @property
    def is_stubby(self) -> bool:
        """Too short for its width to be a whole digit, as a few specks in a row are."""
        return outline_length(self.strength / self.level) < 20 * stroke_width(self.strength / self.level)

    @property
    def is_rule(self) -> bool:
        """A thin straight line that runs off the picture."""
        is_straight = self.at_border and min(self.strength.shape) < 0.2 * self.size
        return is_straight and self.size > 30 * stroke_width(self.strength / self.level)

    @property
    def is_frame(self) -> bool:
        """An upright rectangle, far too regular for a 0."""
        inked = self.strength > 0
        if min(inked.shape) <= 20 or np.count_nonzero(inked) >= 0.3 * inked.size:
            return False
        # The paper before each row's first ink and after its last is outside, and far quicker to count.
        outside = inked.argmax(axis=1).sum() + inked[:, ::-1].argmax(axis=1).sum()
        return bool(outside < 0.04 * inked.size and ndimage.binary_fill_holes(inked).mean() > 0.96)


@dataclass(frozen=True, eq=False)
class Handwriting:
    """The marks on a page that are as strong as ink."""

    first: Mark  # the most prominent stroke
    marks: list[Mark]
    level: float  # how strong ink is
    shape: tuple[int, ...]  # of the page

    @property
    def digits(self) -> list[Mark]:
        """The marks that could be digits."""
        least = 0.08 * self.first.prominence
        return [x for x in self.marks if x is self.first or (not x.is_speck and x.prominence > least)]

    def near(self, firsts: list[Mark]) -> list[Mark]:
        """These marks, the strokes near each, such as the bar of a 5, and then the strokes near those."""
        gathered = [(first, first) for first in firsts]
        others = [mark for mark in self.marks if mark not in firsts]
        for member, first in gathered:
            for mark in list(others):
                is_stroke = mark.size > 0.15 * first.size and not mark.is_speck
                is_large = mark.size > 0.25 * first.size
                is_near = _gap(member.box, mark.box) < 0.5 * max(first.size, mark.size)
                if (is_stroke or is_large) and is_near and (first.at_border or not mark.at_border):
                    others.remove(mark)
                    gathered.append((mark, first))
        return [mark for mark, _ in gathered]

    def page_of(self, marks: list[Mark]) -> Grey:
        """Only these marks, as ink 1 on paper 0."""
        ink = np.zeros(self.shape, np.float32)
        for mark in marks:
            ink[mark.box] += (mark.strength / (0.85 * self.level)).clip(0, 1)
        return ink


def find_handwriting(strength: Grey, floor: float) -> Handwriting | None:
    """None if nothing on the page is handwriting."""
    marks = [mark for mark in _marks(strength, floor) if not mark.is_speck and mark.level > 1.5 * floor]
    marks = [mark for mark in marks if mark.level > DARK or not mark.at_border]  # or it is only shading
    if not marks:
        return None
    # Now that the ink's level is known, look again without whatever is much fainter.
    level = max(marks, key=lambda mark: mark.prominence).level
    marks = _marks(strength, max(floor, 0.3 * level))
    strokes = [mark for mark in marks if not mark.is_speck]
    if not strokes:
        return None
    first = max(strokes, key=lambda mark: mark.prominence)
    is_small = first.size < 0.04 * max(strength.shape) and first.is_stubby
    if is_small and sum(mark.size > first.size / 4 for mark in marks) > 4:
        return None  # Only the largest of many specks.
    return Handwriting(first, marks, level, strength.shape)


def _marks(strength: Grey, threshold: float) -> list[Mark]:
    """The largest marks. Gaps of a few pixels, as a pencil leaves, do not split one."""
    inked: Mask = strength > threshold
    labels, boxes = parts(inked, bridges=maximum_filter(inked, size=2 + max(inked.shape) // 250))
    areas = np.bincount(labels[inked])[1:]
    marks = []
    for index in np.argsort(-areas)[:MAX_MARKS]:
        box = boxes[index]
        at_border = any(
            span.start <= 1 or span.stop >= side - 1 for span, side in zip(box, inked.shape, strict=True)
        )
        marks.append(Mark(box, strength[box] * (labels[box] == index + 1), at_border))
    return [mark for mark in marks if not (mark.is_frame or mark.is_rule)]


def _gap(a: Box, b: Box) -> float:
    down, across = (max(0, p.start - q.stop, q.start - p.stop) for p, q in zip(a, b, strict=True))
    return math.hypot(down, across)
