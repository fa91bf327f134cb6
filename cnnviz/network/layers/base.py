"""The contract that every layer kind keeps: its maths, its geometry, its cost and its PyTorch."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import ConfigDict, Field
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError
from cnnviz.network.explanation import Explanation, Index, Region, Shape, gather

Weights = Mapping[str, Tensor]
Shapes = Sequence[Shape]  # one for each of a layer's inputs
Reads = list[Region | None]  # one for each input, with None for an input that is not read
Name = Annotated[str, Field(min_length=1, max_length=200)]
STRICT = ConfigDict(extra="forbid", allow_inf_nan=False)


class Sweep(NamedTuple):
    """How a layer moves over its input, along the rows or along the columns."""

    first: float = 0  # the place in the input that the first cell lies over
    stride: float = 1  # from there to the next cell's
    span: float = 1  # how many cells each one reads: infinite for whole maps
    even: bool = True  # every cell has that span and that stride

    @classmethod
    def shared_out(cls, length: int, cells: int, span: float, even: bool = True) -> "Sweep":
        """`cells` equal shares of an input of `length`."""
        return cls((length / cells - 1) / 2, length / cells, span, even)


@dataclasses.dataclass(frozen=True)
class Cell:
    """One output of a layer, with all that went into it. No tensor has a batch axis."""

    index: Index
    value: float
    inputs: Sequence[Tensor]
    weights: Weights  # on the network's device, since a whole layer's can take 400 MB to copy
    regions: Reads

    @property
    def terms(self) -> list[Tensor]:
        """The values that the cell reads, from each input that it reads."""
        return [gather(x, region) for x, region in zip(self.inputs, self.regions, strict=True) if region]

    @property
    def read(self) -> Tensor:
        return self.terms[0]

    @property
    def region(self) -> Region:
        """Where `read` comes from."""
        return next(filter(None, self.regions))


@dataclass(frozen=True, config=STRICT)
class Layer(ABC):
    """A layer's settings, and all that follows from them. The weights are kept by the network.

    The defaults describe a layer with one input and no weights that works on each cell by itself.
    Every output is a vector or a stack of maps.
    """

    name: Name
    inputs: tuple[Name, ...] = Field(default=(), kw_only=True)  # none means the layer before

    kind: ClassVar[str]  # in model files
    title: ClassVar[str]  # on the page
    sentence: ClassVar[str]  # what it does, for a student
    unit: ClassVar[str | None] = None  # what makes each map or value, if it has weights of its own
    statistics: ClassVar[tuple[str, ...]] = ()  # weights that are measured or fixed, not learnt
    helper: ClassVar[str] = ""  # the source of a module that `module` needs and torch.nn lacks

    # For the views.
    keeps_scale: ClassVar[bool] = False  # outputs are in its input's units, so they share colours
    keeps_maps: ClassVar[bool] = True  # its third map, say, comes from its input's third
    signed: ClassVar[bool] = True  # outputs can be below zero
    ignores_padding: ClassVar[bool] = False  # or else padding counts as 0

    # For the editor.
    offered: ClassVar[dict[str, Any] | None] = None  # the settings shown, as a new one has them
    needs_maps: ClassVar[bool] = False  # it cannot take a vector
    joins: ClassVar[bool] = False  # it takes several inputs
    skip_first: ClassVar[bool] = False  # the skip connection is its first input, not its second

    @property
    def own_title(self) -> str:
        return self.title

    @property
    def own_sentence(self) -> str:
        """What this one does, where its settings make the kind's sentence untrue."""
        return self.sentence

    @property
    def own_settings(self) -> dict[str, Any]:
        """The settings that have an effect on it."""
        names = (field.name for field in dataclasses.fields(self))
        return {name: getattr(self, name) for name in names if name not in ("name", "inputs")}

    # Shapes

    def fit(self, shapes: Shapes) -> Shape:
        """The output's shape, or an error that says why the layer cannot take these inputs."""
        self.check_input_count(len(shapes))
        if self.needs_maps and len(shapes[0]) != 3:
            raise CnnvizError("it needs feature maps, but its input is a vector")
        return self.output_shape(shapes)

    def check_input_count(self, count: int) -> None:
        if (count > 1) != self.joins:
            raise CnnvizError("it takes two inputs or more" if self.joins else "it takes one input")

    def output_shape(self, shapes: Shapes) -> Shape:
        return shapes[0]

    def shape_arithmetic(self, shapes: Shapes) -> str:
        """How the output's shape is worked out, or nothing if there is nothing to work out."""
        return ""

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        """`shape` is the first input's."""
        return {}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {}

    # Maths

    @abstractmethod
    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        """The outputs for a batch. It is differentiable and changes no input."""

    @abstractmethod
    def explain(self, cell: Cell) -> Explanation: ...

    # Geometry

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        """The cells of each input that the output at `index` depends on."""
        return [one_cell(index) for _ in shapes]

    def reads_exactly(self, shapes: Shapes) -> bool:
        """False if `reads` gives more than a cell really depends on."""
        return True

    def box_reads(self, box: Region, shapes: Shapes) -> Reads:
        """For each input, the smallest box round all that a box of outputs reads.

        Most kinds move over their input in order, so the box's first and last cells settle it.
        """
        first, last = (self.reads(tuple(axis[end] for axis in box), shapes) for end in (0, -1))
        return [enclosing(a, b) for a, b in zip(first, last, strict=True)]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        """Axis 0 is the rows, and 1 the columns."""
        return Sweep()

    # Cost, for one picture

    def multiply_adds(self, shapes: Shapes) -> int:
        return 0

    def scratch_values(self, shapes: Shapes) -> int:
        """How many values it may lay out as it runs. A layer with a small output can need very many."""
        return 0

    # PyTorch source

    def module(self, shapes: Shapes) -> str | None:
        """The source that makes it as a module, with the same weights. None if `call` needs no module."""
        return None

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        """The source that runs it, given the variables that hold the module and the inputs."""
        return f"{module}({inputs[0]})"


def shape_text(shape: Sequence[int]) -> str:
    return "×".join(map(str, shape))


def one_cell(index: Index) -> Region:
    return tuple(range(i, i + 1) for i in index)


def whole(shape: Shape) -> Region:
    return tuple(map(range, shape))


def enclosing(a: Region | None, b: Region | None) -> Region | None:
    """The smallest box round two regions."""
    if a is None or b is None:
        return a or b
    return tuple(range(min(x[0], y[0]), max(x[-1], y[-1]) + 1) for x, y in zip(a, b, strict=True))


def across_maps(index: Index, shape: Shape) -> Region:
    """One place in every map, or all of a vector."""
    return (range(shape[0]), *one_cell(index[1:]))


def sweep_across_maps(shape: Shape) -> Sweep:
    return Sweep(span=1 if len(shape) == 3 else math.inf)


def source_of(function: str, *arguments: object, **keywords: tuple[object, object]) -> str:
    """A call. Each keyword is given as its value and PyTorch's default, and is left out if they agree."""
    changed = [f"{key}={value!r}" for key, (value, default) in keywords.items() if value != default]
    return f"{function}({', '.join([*map(repr, arguments), *changed])})"
