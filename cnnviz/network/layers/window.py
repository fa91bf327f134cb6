"""The sliding window that convolution, pooling, padding and local normalization share."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field
from torch import Tensor
from torch.nn.functional import pad, unfold

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Index, Shape
from cnnviz.network.layers.base import Layer, Reads, Shapes, Sweep

Pair = tuple[int, int]
Positive = Annotated[int, Field(ge=1, le=4096)]
Natural = Annotated[int, Field(ge=0, le=4096)]
# One number for both axes, or (rows, columns), as in PyTorch.
Size = Positive | tuple[Positive, Positive]
Margin = Natural | tuple[Natural, Natural]


def pair(setting: int | Pair) -> Pair:
    return (setting, setting) if isinstance(setting, int) else setting


def brief(setting: Sequence[int]) -> int | Pair:
    """The other way: one number, where rows and columns agree."""
    rows, columns = setting
    return rows if rows == columns else (rows, columns)


def same_padding(length: int, span: int, stride: int = 1) -> Pair:
    """Before and after, for an output of ⌈length ÷ stride⌉. An odd cell goes after."""
    total = max(span - (length % stride or stride), 0)
    return total // 2, total - total // 2


class Window(NamedTuple):
    size: Pair
    stride: Pair = (1, 1)
    padding: Pair = (0, 0)
    dilation: Pair = (1, 1)
    padding_after: Margin | None = None  # below and to the right, where it differs from above and to the left
    ceil: bool = False  # keep a last step that overhangs the edge

    @property
    def after(self) -> Pair:
        return self.padding if self.padding_after is None else pair(self.padding_after)

    @property
    def lopsided(self) -> bool:
        return self.after != self.padding

    @property
    def sides(self) -> tuple[int, int, int, int]:
        """The padding in PyTorch's order: left, right, top, bottom."""
        return self.padding[1], self.after[1], self.padding[0], self.after[0]

    def span(self, axis: int) -> int:
        return self.dilation[axis] * (self.size[axis] - 1) + 1

    def places(self, axis: int, length: int) -> int:
        """How many places the window fits in. As in PyTorch, a partial step must start on the map."""
        start, stride = self.padding[axis], self.stride[axis]
        steps, spare = divmod(start + length + self.after[axis] - self.span(axis), stride)
        partial = self.ceil and spare > 0 and (steps + 1) * stride < start + length
        return steps + 1 + partial

    def output_size(self, height: int, width: int) -> Pair:
        rows, columns = self.places(0, height), self.places(1, width)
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

    def padded(self, x: Tensor, value: float = 0.0) -> Tensor:
        return pad(x, self.sides, value=value)

    def patches(self, x: Tensor) -> Tensor:
        """Every window of a zero-padded batch, as batch × channel × row × column × cells."""
        columns = unfold(x, self.size, self.dilation, self.padding, self.stride)
        return columns.view(*x.shape[:2], -1, *self.output_size(*x.shape[2:])).movedim(2, -1)


class Windowed(Layer):
    """A layer that slides a window over maps. By default each map is taken by itself."""

    needs_maps = True

    @property
    @abstractmethod
    def window(self) -> Window: ...

    def output_shape(self, shapes: Shapes) -> Shape:
        channels, height, width = shapes[0]
        return (channels, *self.window.output_size(height, width))

    def shape_arithmetic(self, shapes: Shapes) -> str:
        window, sums = self.window, []
        for axis, length in enumerate(shapes[0][1:]):
            before, after, stride = window.padding[axis], window.after[axis], window.stride[axis]
            padding = f" + {before} + {after}" if before != after else f" + 2 × {before}" if before else ""
            steps, places = f"{length}{padding} − {window.span(axis)}", window.places(axis, length)
            whole_steps, spare = divmod(length + before + after - window.span(axis), stride)
            if stride > 1:
                steps = f"({steps}) ÷ {stride}"
            if spare:
                steps = f"⌈{steps}⌉" if places > whole_steps + 1 else f"⌊{steps}⌋"
            sums.append(f"{steps} + 1 = {places}")
        return rows_by_columns(sums)

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        channel, row, column = index
        return [(range(channel, channel + 1), *self.window.covers(row, column))]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        window = self.window
        first = window.covers(0, 0)[axis]
        return Sweep((first[0] + first[-1]) / 2, window.stride[axis], window.span(axis))

    def scratch_values(self, shapes: Shapes) -> int:
        """The padded input, or all its windows side by side."""
        window, (channels, *sides) = self.window, shapes[0]
        padded = math.prod(sides[axis] + window.padding[axis] + window.after[axis] for axis in (0, 1))
        return channels * max(padded, math.prod((*window.output_size(*sides), *window.size)))


def rows_by_columns(sums: Sequence[str]) -> str:
    """The arithmetic for the rows and for the columns, written once if they agree."""
    return " by ".join(dict.fromkeys(sums))
