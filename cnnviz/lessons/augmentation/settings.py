"""The lesson's settings, and the digit that every section works on."""

from typing import Annotated, Literal

from pydantic import Field
from torch import Tensor

from cnnviz.datasets.own import DRAWINGS
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.lessons.kit.controls import prepared
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.training.augmentation import Warp

SIDE = DRAWINGS.shape[-1]
MIDDLE = SIDE // 2
SPAN = SIDE - 1  # pixels, from the first one's centre to the last's. A warp measures in shares of this


class AugmentationSettings(LessonSettings):
    sample: Literal["6", "3", "4"] = "6"
    shift: Annotated[float, Field(ge=0, le=6)] = 2  # pixels
    degrees: Annotated[int, Field(ge=0, le=180)] = 15
    stretch: Annotated[int, Field(ge=0, le=30)] = 8  # percent
    bend: Annotated[float, Field(ge=0, le=3)] = 0.8  # pixels
    batch: Annotated[int, Field(ge=1, le=99)] = 1  # the seed of the copies on show
    images: Annotated[int, Field(ge=50, le=1000)] = 300
    seed: Annotated[int, Field(ge=0, le=999)] = 0
    row: Annotated[int, Field(ge=0, lt=SIDE)] = MIDDLE  # where the digit's middle is dragged to
    column: Annotated[int, Field(ge=0, lt=SIDE)] = MIDDLE
    angle: Annotated[int, Field(ge=0, le=180)] = 0

    @property
    def changes(self) -> dict[str, float]:
        return {"shift": self.shift, "degrees": self.degrees, "stretch": self.stretch, "bend": self.bend}

    @property
    def digit(self) -> Tensor | None:
        """The drawing as a network gets it, or None if the pad is empty."""
        return prepared(self.own.drawing or DIGITS[self.sample], DRAWINGS)


def warp(shift: float = 0, degrees: float = 0, stretch: float = 0, bend: float = 0) -> Warp:
    """From the sliders' units."""
    return Warp(degrees, stretch / 100, shift / SPAN, bend / SPAN)
