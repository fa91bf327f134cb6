"""The link from a lesson into Explore, and the input that it takes along."""

from typing import Literal, NamedTuple

from torch import Tensor

from cnnviz.figures.thumbnails import as_image, data_url
from cnnviz.inputs import Drawing
from cnnviz.lessons.kit.block_types import LinkBlock, Taken
from cnnviz.lessons.kit.caching import cached


class Sample(NamedTuple):
    """A drawing that is handed over whatever is on the lesson's pad."""

    drawing: Drawing


# A network's input from 0 to 1, a sample, or something of the learner's that the browser holds.
# A plain Drawing is what the pad shows until the learner draws.
Given = Tensor | Sample | Drawing | Literal["drawing", "upload"]


def in_bytes(pixels: Tensor) -> Tensor:
    """Rounded to what a picture file holds, so that Explore can be handed the very same numbers."""
    return (255 * pixels).round() / 255


@cached
def into_explore(caption: str, query: str, given: Given | None = None, notice: str = "") -> LinkBlock:
    """With nothing given, Explore keeps what is on its own pad. It shows the `notice` on arrival."""
    taken: Taken | None = None
    if isinstance(given, Tensor):
        taken = {"pixels": data_url(as_image((255 * given).round().byte(), "photo"))}
    elif isinstance(given, Sample):
        taken = {"strokes": given.drawing.in_pad_units()}
    elif isinstance(given, Drawing):
        taken = {"strokes": given.in_pad_units(), "own": "drawing"}
    elif given:
        taken = {"own": given}
    return {"type": "link", "caption": caption, "query": query, "given": taken, "notice": notice}
