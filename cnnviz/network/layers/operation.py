"""The kind that takes whatever has no kind of its own: one operation from a fixed list, stored as data."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any

import torch
from pydantic import ConfigDict, Field, StrictBool, StrictInt, ValidationError, validate_call
from pydantic.dataclasses import dataclass
from torch import Generator, Tensor

from cnnviz.errors import CnnvizError, first_problem
from cnnviz.network.explanation import Index, Shape, Unworked
from cnnviz.network.layers.base import (
    STRICT,
    Cell,
    Layer,
    Name,
    Reads,
    Shapes,
    Sweep,
    Weights,
    shape_text,
    whole,
)
from cnnviz.network.layers.joins import broadcast_reads
from cnnviz.network.layers.operations import MAX_AXES, OPERATIONS

MAX_OPERANDS = 64
Length = Annotated[int, Field(ge=1, le=2**31)]
Argument = (
    StrictBool | StrictInt | float | Name | Annotated[tuple[StrictInt, ...], Field(max_length=2 * MAX_AXES)]
)


@dataclass(frozen=True, config=STRICT)
class Operand:
    shape: Annotated[
        tuple[Length, ...], Field(min_length=1, max_length=MAX_AXES)
    ]  # as the operation takes it
    constant: bool = False  # it is stored with the weights. Otherwise it is the layer's next input


@cache
def _checked(operation: str) -> Callable[..., Tensor]:
    config = ConfigDict(strict=True, arbitrary_types_allowed=True)
    return validate_call(config=config)(OPERATIONS[operation].function)


def result_shape(operation: str, shapes: Shapes, arguments: Mapping[str, Any]) -> Shape:
    """Found by running it on tensors that have a shape and no values, which takes no memory."""
    if operation not in OPERATIONS:
        raise CnnvizError(f"cnnviz has no operation named {json.dumps(operation)}")
    try:
        return tuple(
            _checked(operation)(*(torch.empty(shape, device="meta") for shape in shapes), **arguments).shape
        )
    except ValidationError as error:
        raise CnnvizError(f"“{operation}” cannot take these arguments ({first_problem(error)})") from None
    except (RuntimeError, ValueError, TypeError, IndexError, AssertionError, ArithmeticError):
        operands = " and ".join(map(shape_text, shapes))
        raise CnnvizError(f"“{operation}” cannot take {operands} with these arguments") from None


@dataclass(frozen=True, config=STRICT)
class Operation(Layer):
    """Inputs are reshaped to the operands' shapes, and the result to `output`, all in reading order."""

    operation: Name
    operands: Annotated[tuple[Operand, ...], Field(min_length=1, max_length=MAX_OPERANDS)]
    output: tuple[Length] | tuple[Length, Length, Length]
    arguments: Annotated[dict[Name, Argument], Field(max_length=8)] = Field(default_factory=dict)

    kind = "operation"
    title = "Operation"
    sentence = "A step that has no kind of its own."
    statistics = tuple(f"constant{number}" for number in range(MAX_OPERANDS))
    keeps_maps = False

    @property
    def own_title(self) -> str:
        return self.operation.replace("_", " ").capitalize()

    @property
    def own_sentence(self) -> str:
        return OPERATIONS[self.operation].sentence

    @property
    def _input_operands(self) -> list[Shape]:
        return [operand.shape for operand in self.operands if not operand.constant]

    def check_input_count(self, count: int) -> None:
        if count != len(self._input_operands):
            raise CnnvizError(f"it has {count} inputs, but takes {len(self._input_operands)}")

    def output_shape(self, shapes: Shapes) -> Shape:
        result = result_shape(self.operation, [operand.shape for operand in self.operands], self.arguments)
        for have, need in zip([*shapes, result], [*self._input_operands, self.output], strict=True):
            if math.prod(have) != math.prod(need):
                raise CnnvizError(f"{shape_text(have)} values do not make the shape {shape_text(need)}")
        return self.output

    def weight_shapes(self, shape: Shape) -> dict[str, Shape]:
        return {f"constant{number}": x.shape for number, x in enumerate(self.operands) if x.constant}

    def initial_weights(self, shape: Shape, generator: Generator) -> dict[str, Tensor]:
        return {name: torch.ones(size) for name, size in self.weight_shapes(shape).items()}

    def _operands(self, inputs: Iterator[Tensor], weights: Weights) -> Iterator[Tensor]:
        for number, operand in enumerate(self.operands):
            yield weights[f"constant{number}"] if operand.constant else next(inputs).reshape(operand.shape)

    def forward(self, inputs: Sequence[Tensor], weights: Weights, training: bool) -> Tensor:
        def for_one_picture(*tensors: Tensor) -> Tensor:
            operands = self._operands(iter(tensors), weights)
            return OPERATIONS[self.operation].function(*operands, **self.arguments).reshape(self.output)

        if len(inputs[0]) == 1:
            return for_one_picture(*(x[0] for x in inputs))[None]
        outputs: Tensor = torch.vmap(for_one_picture)(*(x.contiguous() for x in inputs))
        return outputs

    def explain(self, cell: Cell) -> Unworked:
        return Unworked(cell.value, torch.empty(0), self.own_title)

    def reads_exactly(self, shapes: Shapes) -> bool:
        as_they_are = list(shapes) == self._input_operands and {len(x) for x in shapes} == {len(self.output)}
        return (
            OPERATIONS[self.operation].cell_by_cell
            and as_they_are
            and torch.broadcast_shapes(*(x.shape for x in self.operands)) == self.output
        )

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return broadcast_reads(index, shapes) if self.reads_exactly(shapes) else [whole(x) for x in shapes]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        if self.reads_exactly(shapes):
            return Sweep()
        old, new = ((*shape, 1, 1)[1 + axis] for shape in (max(shapes, key=math.prod), self.output))
        return Sweep.shared_out(old, new, span=math.inf)

    def _costs(self) -> tuple[int, int]:
        return OPERATIONS[self.operation].costs(*(operand.shape for operand in self.operands))

    def multiply_adds(self, shapes: Shapes) -> int:
        return self._costs()[0]

    def scratch_values(self, shapes: Shapes) -> int:
        return max(self._costs()[1], sum(map(math.prod, shapes)))

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        raise CnnvizError(f"cnnviz cannot write the step “{self.name}” as PyTorch.")
