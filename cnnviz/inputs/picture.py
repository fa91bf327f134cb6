"""A picture ready to be prepared for any network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from cnnviz.inputs.ink import Ink, Writing, find_ink, find_writing
from cnnviz.inputs.pixels import working_copy


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright, opaque working copy of a picture: H×W×3 bytes, of bounded size."""

    pixels: NDArray[np.uint8]
    file_size: tuple[int, int] | None = None  # the upright width and height of the file that it came from

    @classmethod
    def from_array(cls, array: ArrayLike) -> "Picture":
        """From H×W (grey) or H×W×3 (RGB) bytes."""
        return cls(np.asarray(working_copy(Image.fromarray(np.asarray(array)))))

    def turned(self, quarters: int) -> "Picture":
        """Clockwise."""
        size = self.file_size and (self.file_size[::-1] if quarters % 2 else self.file_size)
        return Picture(np.ascontiguousarray(np.rot90(self.pixels, -quarters)), size)

    def preview(self) -> Image.Image:
        return Image.fromarray(self.pixels)

    @cached_property
    def ink(self) -> Ink | None:
        """The handwriting in the picture, found once, or None if there is none."""
        return find_ink(self.pixels)

    @cached_property
    def writing(self) -> Writing | None:
        """Likewise, where there may be several digits."""
        return find_writing(self.pixels)
