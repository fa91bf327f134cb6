"""The sliding window that convolution, pooling and local normalization share."""

from typing import Annotated, NamedTuple

from pydantic import Field
from torch import Tensor
from torch.nn.functional import unfold

from cnnviz.errors import CnnvizError

Pair = tuple[int, int]
Positive = Annotated[int, Field(ge=1, le=4096)]
Natural = Annotated[int, Field(ge=0, le=4096)]
# One number for both axes, or (rows, columns), as in PyTorch.
Size = Positive | tuple[Positive, Positive]
Margin = Natural | tuple[Natural, Natural]


def pair(setting: int | Pair) -> Pair:
    return (setting, setting) if isinstance(setting, int) else setting


class Window(NamedTuple):
    size: Pair
    stride: Pair = (1, 1)
    padding: Pair = (0, 0)
    dilation: Pair = (1, 1)

    def span(self, axis: int) -> int:
        return self.dilation[axis] * (self.size[axis] - 1) + 1

    def output_size(self, height: int, width: int) -> Pair:
        """How many places the window fits in. As in PyTorch, a last partial step is dropped."""
        rows, columns = (
            (length + 2 * self.padding[axis] - self.span(axis)) // self.stride[axis] + 1
            for axis, length in enumerate((height, width))
        )
        if min(rows, columns) < 1:
            raise CnnvizError(
                f"its {self.span(0)}×{self.span(1)} window does not fit in its {height}×{width} input"
            )
        return rows, columns

    def covers(self, row: int, column: int) -> tuple[range, range]:
        """The input's rows and columns under the window, for one output cell."""

        def along(axis: int, position: int) -> range:
            start = position * self.stride[axis] - self.padding[axis]
            return range(start, start + self.span(axis), self.dilation[axis])

        return along(0, row), along(1, column)

    def patches(self, x: Tensor) -> Tensor:
        """Every window of a zero-padded batch, as batch × channel × row × column × cells."""
        columns = unfold(x, self.size, self.dilation, self.padding, self.stride)
        return columns.view(*x.shape[:2], -1, *self.output_size(*x.shape[2:])).movedim(2, -1)
