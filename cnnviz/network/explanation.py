"""The worked arithmetic of one cell.

There are a few forms of explanation. A layer kind picks one, and so every view can show it.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

import torch
from torch import Tensor

from cnnviz.network.printing import Displayed, number, table

LARGEST_TERMS = 8  # of a long sum, when it is printed

Shape = tuple[int, ...]
Index = tuple[int, ...]
# The cells that one cell reads: a range an axis. Where a range leaves the map, it is padding.
Region = tuple[range, ...]


def gather(x: Tensor, region: Region) -> Tensor:
    """A copy of the values of `x` in `region`, with zeros for padding."""
    if all(axis and 0 <= axis[0] <= axis[-1] < length for axis, length in zip(region, x.shape, strict=False)):
        cells = tuple(slice(axis[0], axis[-1] + 1, axis.step) for axis in region)
        return x[cells].clone(memory_format=torch.contiguous_format)
    for axis, positions in enumerate(region):
        wanted = torch.tensor(positions)
        nearest = wanted.clamp(0, x.shape[axis] - 1)
        x = x.index_select(axis, nearest).index_fill(axis, (wanted != nearest).nonzero().flatten(), 0)
    return x


def on_map(x: Tensor, region: Region) -> Tensor:
    """Which cells of `region` are real, and not padding."""
    return gather(torch.ones(()).expand(x.shape), region).bool()


@dataclass(frozen=True, repr=False)
class Explanation(Displayed):
    value: float  # as the forward pass computed it
    inputs: Tensor  # the values read, shaped like the region they come from
    _: KW_ONLY
    layer: str = ""  # its name
    index: Index = ()


@dataclass(frozen=True, repr=False)
class WeightedSum(Explanation):
    """value = sum(inputs × weights) + bias"""

    weights: Tensor
    bias: float

    @property
    def products(self) -> Tensor:
        return self.inputs.double() * self.weights.double()

    @property
    def largest_terms(self) -> list[list[str]]:
        """As text: an input, its weight and their product. A last row has all the others together."""
        columns = [x.flatten() for x in (self.inputs, self.weights, self.products)]
        count, total = len(columns[2]), float(self.products.sum())
        largest = columns[2].abs().argsort(descending=True, stable=True)[:LARGEST_TERMS].tolist()
        rows = [[number(float(column[i])) for column in columns] for i in largest]
        if count > LARGEST_TERMS:
            rows.append(
                ["", f"{count - LARGEST_TERMS:,} more", number(total - float(columns[2][largest].sum()))]
            )
        return rows

    def __repr__(self) -> str:
        count, total, rows = self.inputs.numel(), float(self.products.sum()), self.largest_terms
        summary = (
            f"sum of {count:,} products {number(total)} + bias {number(self.bias)} ≈ {number(self.value)}"
        )
        return f"{summary}\n{table(['input', 'weight', 'product'], rows, text_columns=0)}"


@dataclass(frozen=True, repr=False)
class Stamped(WeightedSum):
    """In a transposed convolution, each input reaches the cell through another part of the kernel."""

    kernels: Tensor  # whole, one for each input map
    kernel_rows: list[int]  # for each row of `inputs`, the kernel's row that its weights are from
    kernel_columns: list[int]


@dataclass(frozen=True, repr=False)
class Pooled(Explanation):
    """value = the mean of the chosen inputs: the largest one, the middle one or two, or all that count."""

    rule: Literal["max", "average", "median"]
    chosen: list[int]  # positions in the flattened window
    order: list[int]  # the same kind of positions, from the smallest input to the largest

    def __repr__(self) -> str:
        values = self.inputs.flatten()[self.chosen if self.rule == "average" else slice(None)].tolist()
        listed = ", ".join(map(number, values)) if len(values) <= 25 else f"{len(values):,} values"
        return f"{self.rule} of {listed} ≈ {number(self.value)}"


@dataclass(frozen=True)
class Line:
    """One line of a formula. Names in braces stand for given values or for earlier lines."""

    name: str
    formula: str
    value: float


@dataclass(frozen=True, repr=False)
class Formula(Explanation):
    """value = the last line"""

    given: dict[str, float]
    lines: list[Line]

    def __repr__(self) -> str:
        values = self.given | {line.name: line.value for line in self.lines}
        names = {name: name for name in values}
        numbers = {name: f"({number(x)})" if x < 0 else number(x) for name, x in values.items()}
        return "\n".join(
            f"{line.name} = {line.formula.format_map(names)} ≈ {line.formula.format_map(numbers)} "
            f"≈ {number(line.value)}"
            for line in self.lines
        )


@dataclass(frozen=True, repr=False)
class Curve(Formula):
    """A formula of one input, with points along its graph."""

    xs: Tensor
    ys: Tensor


@dataclass(frozen=True, repr=False)
class Share(Explanation):
    """value = this cell's exponential ÷ the sum of all the exponentials. `inputs` is a vector of scores."""

    own: int  # which of the scores is this cell's
    shift: float  # taken from every score first where the exponentials would be unwieldy
    exponentials: Tensor

    def cross_entropy(self, true_class: int) -> float:
        """−ln of the true class's probability, which stays finite where that rounds to 0."""
        return -float(self.inputs.double().log_softmax(0)[true_class])

    def __repr__(self) -> str:
        score = number(float(self.inputs[self.own]) - self.shift)
        shifted = f", after taking {number(self.shift)} from each score" if self.shift else ""
        own, total = number(float(self.exponentials[self.own])), number(float(self.exponentials.sum()))
        return (
            f"exp({score}) ÷ the sum of {len(self.inputs):,} exponentials ≈ {own} ÷ {total} "
            f"≈ {number(self.value)}{shifted}"
        )


@dataclass(frozen=True, repr=False)
class Unworked(Explanation):
    """The result of an operation that has no arithmetic to show. `inputs` is empty."""

    operation: str

    def __repr__(self) -> str:
        return f"{self.operation} gives {number(self.value)}. cnnviz has no arithmetic to show for it."
