"""What every layer kind provides."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Explanation, Index, Region, Shape, gather

Weights = Mapping[str, Tensor]
Name = Annotated[str, Field(min_length=1, max_length=200)]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


def shape_text(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


@dataclasses.dataclass(frozen=True)
class Cell:
    """One output of a layer, with all that went into it. No tensor has a batch axis."""

    index: Index
    value: float
    inputs: Sequence[Tensor]
    weights: Weights
    region: Region

    @property
    def read(self) -> Tensor:
        """The values that the cell reads from the layer's first input."""
        return gather(self.inputs[0], self.region)


@dataclass(frozen=True, config=STRICT)
class Layer(ABC):
    """A layer's settings and its maths. The weights are kept by the network.

    The defaults describe a layer with no weights that works on each cell by itself.
    """

    name: Name
    inputs: tuple[Name, ...] = Field(default=(), kw_only=True)  # none means the layer before

    kind: ClassVar[str]  # in model files
    title: ClassVar[str]  # on the page
    sentence: ClassVar[str]  # what it does, for a student
    keeps_scale: ClassVar[bool] = False  # outputs are in its input's units, so they share colours
    signed: ClassVar[bool] = True  # outputs can be below zero
    joins: ClassVar[bool] = False  # takes several inputs
    statistics: ClassVar[tuple[str, ...]] = ()  # weights that are measured, not learnt

    @property
    def own_sentence(self) -> str:
        """What this one does, where its settings make the kind's sentence untrue."""
        return self.sentence

    def joined_shape(self, shapes: Sequence[Shape]) -> Shape:
        """Several inputs, taken as one. By default they lie on top of each other."""
        if len(different := dict.fromkeys(shapes)) > 1:
            raise CnnvizError(f"its inputs differ in shape ({' and '.join(map(shape_text, different))})")
        return shapes[0]

    def starts(self, shapes: Sequence[Shape]) -> list[int]:
        """Where each input begins in that one, along the first axis."""
        return [0] * len(shapes)

    def output_shape(self, shape: Shape) -> Shape:
        return shape

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return {}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {}

    @abstractmethod
    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        """The outputs for a batch. It is differentiable and changes no input."""

    def reads(self, index: Index, shape: Shape) -> Region:
        """The cells of an input of `shape` that the output at `index` depends on."""
        return tuple(range(i, i + 1) for i in index)

    @abstractmethod
    def explain(self, cell: Cell) -> Explanation: ...


def expect_maps(shape: Shape) -> Shape:
    if len(shape) != 3:
        raise CnnvizError("it needs feature maps, but its input is a vector")
    return shape


def expect_vector(shape: Shape) -> Shape:
    if len(shape) != 1:
        raise CnnvizError("it needs a vector, so put a flatten layer before it")
    return shape
