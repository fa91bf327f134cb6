"""Tell one digit from several. A classifier cannot: it gives any input one class, and often confidently.

Counting marks would not do, since a 4 may be two marks and a 20 may be one. So the detector is asked.
"""

import numpy as np
import torch

from cnnviz.inputs import Drawing, Picture, scene
from cnnviz.inputs.filters import maximum_filter
from cnnviz.inputs.preparation import as_it_is
from cnnviz.inputs.raster import Grey, Mask, bounding_box, parts
from cnnviz.network import Network
from cnnviz.recipes.boxes import Found, to_middle
from cnnviz.recipes.reading import boxes_in
from cnnviz.recipes.yolo import CELL

DETECTOR = "digit-detector"
HEIGHT = 25  # pixels. Any larger, and the detector starts to read a digit's strokes as digits of their own
SMALLEST = 0.3  # of the largest mark. What is shorter than this is a bar, a foot or a dot
GAP = 0.12  # of a digit's height. A pencil that skips leaves gaps up to this
DRAWN_SIDE = 120


def classifies_digits(network: Network) -> bool:
    """Other drawings, such as a face or a sun, are often made of several marks."""
    architecture = network.architecture
    is_classifier = architecture.task == "classes" and architecture.input.preparation == "handwriting"
    # An import's classes are numbers whatever it looks at, until someone names them.
    has_digits = set(network.classes) <= set("0123456789") and not architecture.input.as_is
    return is_classifier and (network.dataset == "mnist" or has_digits)


def has_several_digits(source: Drawing | Picture, classifier: Network, detector: Network) -> bool:
    """Whether this is more than a classifier of digits can answer for."""
    if not classifies_digits(classifier):
        return False
    if isinstance(source, Drawing):
        return _may_be_several(source) and _finds_several(_drawn(source), detector)
    if as_it_is(source, classifier.architecture.input) is not None or source.ink is None:
        return False
    # The classifier is given only the most prominent digit, so look at the whole page if there is more on it.
    writing = None if source.ink.is_alone else source.writing
    return _finds_several(writing.page if writing else source.ink.patch, detector, may_be_sideways=True)


def _may_be_several(drawing: Drawing) -> bool:
    """Most digits are one tall stroke, perhaps with a bar. That is far quicker to see than to detect."""
    if len(drawing.points) == 0:
        return False
    width, height = drawing.corners[1] - drawing.corners[0]
    heights = np.array([np.ptp(stroke[:, 1]) for stroke in drawing.strokes if len(stroke)])
    return bool(height > 0 and (width > height or np.sum(heights > SMALLEST * heights.max()) > 1))


def _drawn(drawing: Drawing) -> Grey:
    width, height = drawing.corners[1] - drawing.corners[0]
    # A long row or column is drawn larger, or the pen would join its digits.
    return drawing.draw(DRAWN_SIDE / max(min(height, 3 * width), height / 3, width / 4), pen=3)


def _finds_several(page: Grey, detector: Network, may_be_sideways: bool = False) -> bool:
    ink = page[bounding_box(page > 0.25)]
    (height, width), inked = ink.shape, ink > 0.25
    marks = _shapes(inked, gap=1)

    # First as one row, in which a digit's strokes stay together however broken they are.
    row_height = max(height, min(width, 1.35 * height), width / 12)  # a wide digit is shrunk by its width
    found = _without_pieces(_detect(ink, row_height, detector))
    best, second = _two_best(found if len(marks) > 1 else found.only(_is_beside_best(found)))
    if second >= (0.5 if len(marks) > 1 else 0.7):
        return len(marks) > 1 or second >= 0.98 or not (may_be_sideways and _is_sideways(ink, detector))

    if len(marks) == 1:
        return False

    # Then mark by mark, for digits that are scattered, in a column, or in a row on its side.
    turns = (0, 1, 3) if may_be_sideways else (0,)
    if any(_are_whole_digits(np.rot90(ink, quarters), detector) for quarters in turns):
        return True

    # Less clear ones count too. But if the whole could be a digit, they must stand further apart.
    crossings = np.percentile(np.diff(inked, axis=1).sum(axis=1), 90) / 2
    could_be_one = best > 0.5 and width < 1.5 * height and crossings <= 4
    size = height if could_be_one else max(tall for tall, _ in marks)
    heights = _digit_heights(_shapes(inked, gap=round(GAP * size)))
    if len(heights) < 2:
        return False
    found = _detect(ink, float(np.median(heights)), detector)
    return _two_best(_without_pieces(found) if could_be_one and len(heights) == 2 else found)[1] >= 0.85


def _are_whole_digits(ink: Grey, detector: Network) -> bool:
    """Whether each mark is clearly a digit. The whole proves nothing: a shrunken column passes for a 1."""
    marks = _shapes(ink > 0.25, gap=1)
    heights = _digit_heights(_shapes(ink > 0.25, gap=round(GAP * max(tall for tall, _ in marks))))
    if len(heights) < 2 or len(marks) > 1.5 * len(heights):
        return False
    found = _detect(ink, float(np.median(heights)), detector)
    # The pieces of one digit pass for 1s and 7s, and the two halves of an 8 for 0s.
    found, like_pieces = (_without_pieces(found), {0, 1, 7}) if len(heights) == 2 else (found, {1, 7})
    clear = found.above(0.97).labels.tolist()
    are_read = len(found.above(0.7).labels) >= 0.75 * len(heights)
    return are_read and len(clear) > 1 and not set(clear) <= like_pieces


def _is_sideways(ink: Grey, detector: Network) -> bool:
    """A 3 on its side looks like two digits that touch, but it is a better 3 once it is turned."""
    turned = (_two_best(_detect(np.rot90(ink, quarters), ink.shape[1], detector)) for quarters in (1, 3))
    return any(best > 0.99 and second == 0 for best, second in turned)


def _detect(ink: Grey, height: float, detector: Network) -> Found:
    """The digits, best first, if they are taken to be `height` pixels of the ink tall."""
    laid = scene.at_scale(ink, HEIGHT / height, CELL)
    found = boxes_in(detector.trace(torch.from_numpy(laid.pixels)[None])).above(0)
    heights = found.boxes[:, 3] - found.boxes[:, 1]
    return found.only(heights > 0.45 * heights.numpy().max(initial=0))  # not a 5's bar, or a 7's serif


def _without_pieces(found: Found) -> Found:
    """A piece that an eraser cuts off a digit passes for a 1, above or below the rest."""
    is_one = found.labels == 1
    return found.only(_is_beside_best(found) | ~(is_one | is_one[:1]))


def _is_beside_best(found: Found) -> torch.Tensor:
    x, y, _, _ = to_middle(found.boxes)
    return (x - x[:1]).abs() >= 0.75 * (y - y[:1]).abs()


def _two_best(found: Found) -> list[float]:
    return [*found.scores.tolist(), 0, 0][:2]


def _shapes(inked: Mask, gap: int) -> list[tuple[int, int]]:
    """The height and width of each mark. Ink that is only `gap` pixels apart is one mark."""
    return [inked[box].shape for box in parts(inked, bridges=maximum_filter(inked, size=gap + 1))[1]]


def _digit_heights(shapes: list[tuple[int, int]]) -> list[int]:
    largest = max(max(height, min(width, 3 * height)) for height, width in shapes)
    return [height for height, _ in shapes if height > SMALLEST * largest]
