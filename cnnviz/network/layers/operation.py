"""The kind that takes whatever has no kind of its own: one operation from a fixed list, stored as data."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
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
from cnnviz.network.layers.operation_shapes import MAX_AXES, Length, Lengths
from cnnviz.network.layers.operations import OPERATIONS, Costs

MAX_OPERANDS = 64
MAX_MULTIPLY_ADDS = 10**11
MAX_SCRATCH_VALUES = 250_000_000
Argument = (
    StrictBool | StrictInt | float | Name | Annotated[tuple[StrictInt, ...], Field(max_length=MAX_AXES)]
)


@dataclass(frozen=True, config=STRICT)
class Operand:
    shape: Lengths  # as the operation takes it
    constant: bool = False  # it is stored with the weights. Otherwise it is the layer's next input


@cache
def _checked_rule(operation: str) -> Callable[..., Shape]:
    return validate_call(config=ConfigDict(strict=True))(OPERATIONS[operation].shape)


def result_shape(operation: str, shapes: Shapes, arguments: Mapping[str, Any]) -> Shape:
    if operation not in OPERATIONS:
        raise CnnvizError(f"cnnviz has no operation named {json.dumps(operation)}")
    try:
        return _checked_rule(operation)(*map(tuple, shapes), **arguments)
    except ValidationError as error:
        raise CnnvizError(f"“{operation}” cannot take these arguments ({first_problem(error)})") from None
    except ValueError as error:
        operands = " and ".join(map(shape_text, shapes))
        raise CnnvizError(f"“{operation}” cannot take {operands} ({error})") from None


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
    def own_settings(self) -> dict[str, Any]:
        return {**self.arguments, "output": shape_text(self.output)}

    @property
    def _input_operands(self) -> list[Shape]:
        return [operand.shape for operand in self.operands if not operand.constant]

    @cached_property
    def _result(self) -> Shape:
        return result_shape(self.operation, [operand.shape for operand in self.operands], self.arguments)

    def check_input_count(self, count: int) -> None:
        if count != len(self._input_operands):
            raise CnnvizError(f"it has {count} inputs, but takes {len(self._input_operands)}")

    def output_shape(self, shapes: Shapes) -> Shape:
        for have, need in zip([*shapes, self._result], [*self._input_operands, self.output], strict=True):
            if math.prod(have) != math.prod(need):
                raise CnnvizError(f"{shape_text(have)} values do not make the shape {shape_text(need)}")
        if self.multiply_adds(shapes) > MAX_MULTIPLY_ADDS or self.scratch_values(shapes) > MAX_SCRATCH_VALUES:
            raise CnnvizError("it takes more work or memory than the limit for one operation")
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
        return OPERATIONS[self.operation].is_cell_by_cell and as_they_are and self._result == self.output

    def reads(self, index: Index, shapes: Shapes) -> Reads:
        return broadcast_reads(index, shapes) if self.reads_exactly(shapes) else [whole(x) for x in shapes]

    def sweep(self, axis: int, shapes: Shapes) -> Sweep:
        if self.reads_exactly(shapes):
            return Sweep()
        old, new = ((*shape, 1, 1)[1 + axis] for shape in (max(shapes, key=math.prod), self.output))
        return Sweep.shared_out(old, new, span=math.inf)

    @cached_property
    def _costs(self) -> Costs:
        return OPERATIONS[self.operation].costs(
            self._result, *(x.shape for x in self.operands), **self.arguments
        )

    def multiply_adds(self, shapes: Shapes) -> int:
        return self._costs.multiply_adds

    def scratch_values(self, shapes: Shapes) -> int:
        return max(self._costs.scratch_values, sum(map(math.prod, shapes)))

    def call(self, module: str, inputs: Sequence[str], shapes: Shapes) -> str:
        raise CnnvizError(f"cnnviz cannot write the step “{self.name}” as PyTorch.")
