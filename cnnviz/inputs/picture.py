"""A picture ready to be prepared for any network."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from cnnviz.inputs.depth import Deep, Levels, deep_copy, is_deep
from cnnviz.inputs.ink import Ink, Writing, find_ink, find_writing
from cnnviz.inputs.pixels import working_copy

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright, opaque working copy of a picture: H×W×3 bytes, of bounded size."""

    pixels: NDArray[np.uint8]
    file_size: tuple[int, int] | None = None  # the upright width and height of the file that it came from
    deep: Deep | None = None  # a 16-bit or float file's own values

    @classmethod
    def from_image(cls, image: Image.Image) -> "Picture":
        if not is_deep(image):
            return cls(np.asarray(working_copy(image)))
        deep = deep_copy(image)
        return cls(deep.as_bytes(deep.levels), deep=deep)

    @classmethod
    def from_array(cls, array: ArrayLike) -> "Picture":
        """From H×W (grey) or H×W×3 (RGB) bytes."""
        return cls.from_image(Image.fromarray(np.asarray(array)))

    def turned(self, quarters: int) -> "Picture":
        """Clockwise."""
        size = self.file_size and (self.file_size[::-1] if quarters % 2 else self.file_size)
        deep = self.deep and replace(self.deep, values=np.rot90(self.deep.values, -quarters))
        return Picture(np.ascontiguousarray(np.rot90(self.pixels, -quarters)), size, deep)

    def within(self, levels: Levels | None) -> NDArray[np.uint8]:
        """The pixels, given a data set's black and white. Those of an 8-bit file are as they are."""
        return self.deep.as_bytes(levels) if self.deep and levels else self.pixels

    @property
    def at_full_contrast(self) -> NDArray[np.uint8]:
        """For finding ink, which in a 16-bit file can be fainter than one step of a byte."""
        return self.within(self.deep.used) if self.deep else self.pixels

    def preview(self) -> Image.Image:
        """For people to look at. 12 bits in a 16-bit file would be all but black."""
        return Image.fromarray(self.at_full_contrast if self.deep and self.deep.is_faint else self.pixels)

    @property
    def ink(self) -> Ink | None:
        """The handwriting in the picture, found once, or None if there is none."""
        return self._found(find_ink)

    @property
    def writing(self) -> Writing | None:
        """Likewise, where there may be several digits."""
        ink: Ink | None = vars(self).get(find_ink.__name__)
        return (ink and ink.writing) or self._found(find_writing)

    def _found(self, find: Callable[[NDArray[np.uint8]], T]) -> T:
        """Python 3.11's `cached_property` has one lock for all pictures, so they would all queue."""
        if find.__name__ not in vars(self):
            vars(self)[find.__name__] = find(self.at_full_contrast)
        return cast(T, vars(self)[find.__name__])
