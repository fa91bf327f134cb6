"""From an ONNX file to a network. Each step is converted, and then run as the file has it, to compare."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import AttributeProto, helper
from pydantic import ValidationError
from torch import Tensor, nn

from cnnviz.errors import CnnvizError, first_problem, is_out_of_memory
from cnnviz.importers import arithmetic
from cnnviz.importers.assembly import assemble, at_one_size
from cnnviz.importers.graph import Graph
from cnnviz.importers.limits import Budget, Limits, check_count
from cnnviz.importers.nodes import Unsupported, Value
from cnnviz.importers.onnx import constants, names, original, tensors
from cnnviz.importers.onnx.norms import Norms, Step
from cnnviz.importers.onnx.steps import CELL_BY_CELL, TAKE_SEVERAL, Operators
from cnnviz.importers.onnx.tensors import Array
from cnnviz.importers.weights.layouts import Size
from cnnviz.network import Network
from cnnviz.network.layers import AvgPool, Conv, MaxPool, Slice, Upsample
from cnnviz.network.layers.operation_shapes import MAX_AXES

MOST_STEPS = 10_000
OLDEST_OPSET = 7
ADAPTIVE = " PyTorch writes uneven adaptive pooling with that. cnnviz.from_torch takes such a model."
SETTINGS = {
    AttributeProto.INT,
    AttributeProto.INTS,
    AttributeProto.FLOAT,
    AttributeProto.FLOATS,
    AttributeProto.STRING,
    AttributeProto.TENSOR,
}
KNOWN = {
    *CELL_BY_CELL,
    *(name for name in dir(Operators) if name[0].isupper()),
    *constants.ON_CONSTANTS,
    "Upsample",
}


def _input_of(model: onnx.ModelProto) -> Any:
    stored = {tensor.name for tensor in model.graph.initializer}
    inputs = [x for x in model.graph.input if x.name not in stored]
    if len(inputs) != 1:
        raise CnnvizError(f"It has {len(inputs)} inputs, and cnnviz shows networks that take one picture.")
    return inputs[0]


def input_sizes(model: onnx.ModelProto) -> list[int]:
    """The batch's first. A size that the file leaves open is 0."""
    return [max(axis.dim_value, 0) for axis in _input_of(model).type.tensor_type.shape.dim]


def check_operators(model: onnx.ModelProto) -> None:
    check_count(sum(len(x.output) or 1 for x in model.graph.node), MOST_STEPS, "steps")
    used = (x.op_type if x.domain in ("", "ai.onnx") else f"{x.domain}.{x.op_type}" for x in model.graph.node)
    if unknown := [str(kind)[:60] for kind in dict.fromkeys(used) if kind not in KNOWN]:
        raise CnnvizError(
            f"cnnviz cannot show {', '.join(unknown[:8])}.{ADAPTIVE if 'GatherND' in unknown else ''}"
        )


def from_onnx(
    model: onnx.ModelProto, side_file: BinaryIO | None, limits: Limits, size: Size = (0, 0)
) -> Network:
    """`size` is the input's height and width, where the file leaves them open."""
    check_operators(model)
    opset = max((x.version for x in model.opset_import if x.domain in ("", "ai.onnx")), default=0)
    if opset < OLDEST_OPSET:
        raise CnnvizError(f"It uses ONNX opset {opset}. Export it with {OLDEST_OPSET} or later.")
    weights = {x.input[1] for x in model.graph.node if x.op_type in names.WEIGHTED and len(x.input) > 1}
    count = sum(math.prod(x.dims[:MAX_AXES]) for x in model.graph.initializer if x.name in weights)
    check_count(count, limits.weights, "weights")  # before any of the slow work
    try:
        if side_file is not None:
            tensors.check_side_file(model, side_file)
        with np.errstate(all="ignore"):
            return Reading(model, side_file, limits, opset, size).network()
    except (ValueError, TypeError, OverflowError) as error:
        raise CnnvizError("One of its tensors is damaged.") from error


def _in_running_order(nodes: Sequence[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    """As the file lists them, except that each waits for its inputs. Some exporters do not see to that."""
    makers = {name: i for i, node in enumerate(nodes) for name in node.output if name}
    sorter = TopologicalSorter(
        {i: [makers[x] for x in node.input if x in makers] for i, node in enumerate(nodes)}
    )
    try:
        sorter.prepare()
    except CycleError:
        raise CnnvizError("Its steps form a loop.") from None
    ready: list[int] = []
    while sorter.is_active():
        for i in sorter.get_ready():
            heapq.heappush(ready, i)
        sorter.done(i := heapq.heappop(ready))
        yield nodes[i]


class Reading:
    def __init__(
        self, model: onnx.ModelProto, side_file: BinaryIO | None, limits: Limits, opset: int, size: Size
    ) -> None:
        self.model, self.side_file, self.opset = model, side_file, opset
        self.graph, self.stored = Graph(limits), Budget(2 * limits.weights, "stored numbers")
        self.operators, self.norms = Operators(self.graph, opset), Norms(self.graph)
        self.batch_size, *shape = input_sizes(model) or [1]
        sides = iter(size)
        self.start = self.graph.start(tuple(each or next(sides, 0) for each in shape))
        self.picture = torch.randn(self.start.node.shape, generator=torch.Generator().manual_seed(0))
        name = _input_of(model).name
        # The original's numbers: its constants, and all that it has computed from our picture.
        self.arrays: dict[str, Array] = {x.name: self._read(x) for x in model.graph.initializer}
        self.arrays[name] = self.picture.flatten()[self.start.cells].numpy()
        self.values: dict[str, Value] = {name: self.start}
        self.values_read = Budget(8 * limits.values, "values that its steps read")
        self.values_made = Budget(4 * limits.values, "values in its steps")

    def _read(self, tensor: onnx.TensorProto) -> Array:
        return tensors.read(tensor, self.side_file, self.stored)

    def network(self) -> Network:
        for node in _in_running_order(self.model.graph.node):
            refusal = f"cnnviz cannot show {node.op_type}" + (f" (“{node.name[:100]}”)" if node.name else "")
            try:
                self._take(node)
            except Unsupported as error:
                raise CnnvizError(f"{refusal} {error}.") from None
            except CnnvizError:
                raise
            except ValidationError as error:
                raise CnnvizError(f"{refusal} with these settings ({first_problem(error)}).") from None
            except Exception as error:  # any input or attribute may be missing, or of any type or shape
                if is_out_of_memory(error):
                    raise
                raise CnnvizError(f"{refusal} with the inputs and settings that it has here.") from error
        assembled = assemble(self.graph, self._outputs())
        observed = ((x, torch.from_numpy(self.arrays[name].copy())) for name, x in self.values.items())
        assembled.check(self.picture, observed)
        return at_one_size(assembled.network) if _has_sizes_written_in(assembled.copy) else assembled.network

    def _outputs(self) -> dict[Value, str | None]:
        """Names are kept where they tell outputs apart. The older exporter numbers those that have none."""
        found = [x.name for x in self.model.graph.output if x.name in self.values]
        return {
            self.values[x]: None if len(found) == 1 or x.isdigit() or "::" in x else str(x) for x in found
        }

    def _take(self, node: onnx.NodeProto) -> None:
        kind, outputs = node.op_type, node.output[: None if node.op_type == "Split" else 1]
        if any(name in self.arrays for name in outputs):
            raise Unsupported("because its output's name is already taken")
        named = list(node.input)
        settings = {x.name: self._setting(x) for x in node.attribute if x.type in SETTINGS}
        if kind == "Split":
            settings["num_outputs"] = len(outputs)
        if kind == "Upsample" or (kind == "Resize" and self.opset < 11):  # they have only a mode and scales
            kind, named = "Resize", [named[0], "", *named[1:]]
            settings |= {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        inputs = [self.arrays[name] if name else None for name in named]
        values = [self.values.get(name) for name in named]

        if kind in constants.OF_SHAPES or not any(values[: 1 if kind == "CastLike" else None]):
            results = constants.computed(kind, inputs, settings, self.opset, self.stored)
        elif kind in ("Identity", "CastLike") or (kind == "Cast" and settings["to"] in tensors.FLOATS):
            self.values[outputs[0]], array = self.values[named[0]], self.arrays[named[0]]
            self.values_made.spend(0 if array.dtype == np.float32 else array.size)
            results = [array if kind == "Identity" else array.astype(np.float32, copy=False)]
        else:
            if kind in ("Reshape", "Expand", "Gather"):
                inputs[1] = self._for_one_picture(kind, *(self.arrays[name] for name in named))
            terms = [
                value or _as_tensor(x, name) for value, x, name in zip(values, inputs, named, strict=True)
            ]
            self._check_reads(kind, terms, [x for x in inputs if x is not None], len(outputs))
            self.graph.name = names.name_of(node)
            made = self._converted(Step(kind, terms, settings))
            self._check_results(kind, made)
            self.values |= zip(outputs, made, strict=True)
            results = original.run(kind, inputs, settings, self.opset)
        self.arrays |= zip(outputs, results, strict=True)

    def _setting(self, attribute: AttributeProto) -> Any:
        value = helper.get_attribute_value(attribute)
        if isinstance(value, onnx.TensorProto):
            return self._read(value)
        if isinstance(value, float):
            return float(f"{value:.7g}")  # 0.1, and not the nearest 32-bit number
        return value.decode() if isinstance(value, bytes) else value

    def _for_one_picture(self, kind: str, x: Array, given: Array) -> Array:
        """We run one picture, whatever size of batch is written into the file's shapes and indices."""
        if kind == "Gather":  # PyTorch picks from the whole batch laid end to end, for a channels-last pool
            is_of_batch = x.ndim == 1 and given.ndim > 1 and len(given) == self.batch_size
            return given[:1] if is_of_batch else given
        first, *rest = shape = tensors.numbers(given) or [1]
        if self.batch_size and first > 0 and first % self.batch_size == 0:
            first //= self.batch_size
        elif not self.batch_size and first > 1 and math.prod(shape) != x.size:
            first = 1
        return np.array([first, *rest])

    def _check_reads(self, kind: str, terms: list[Any], inputs: list[Array], outputs: int) -> None:
        """A step takes time for all that it reads, however little it gives."""
        if kind in CELL_BY_CELL or kind == "PRelu":
            self.values_read.spend(constants.broadcast_count(inputs) * max(len(inputs) - 1, 1))
        else:
            self.values_read.spend(outputs * sum(x.cells.numel() for x in terms if isinstance(x, Value)))

    def _check_results(self, kind: str, made: list[Value]) -> None:
        """Before the reference makes them."""
        self.values_made.spend(sum(x.cells.numel() for x in made))
        if kind == "Conv" and isinstance(layer := made[0].node.layer, Conv):
            # Older references lay out every window with the gaps of a dilated one filled in.
            node, window = made[0].node, layer.window
            count = node.inputs[0].shape[0] * window.span(0) * window.span(1) * math.prod(node.shape[1:])
            check_count(count, 2 * self.graph.limits.values, "values under one layer's windows")

    def _converted(self, step: Step) -> list[Value]:
        kind, terms, settings = step
        if kind not in TAKE_SEVERAL and any(isinstance(x, Value) for x in terms[1:]):
            raise Unsupported("unless only its first input comes from the picture")
        if norm := self.norms.completed_by(step):
            result: Value | list[Value] = norm
        elif kind in ("Sum", "Max", "Min"):  # of any number of terms
            first, *rest = sorted(terms, key=lambda x: isinstance(x, Tensor))
            result = reduce(
                lambda a, b: arithmetic.apply(self.graph, CELL_BY_CELL[kind], [a, b]), rest, first
            )
        elif kind in CELL_BY_CELL:
            result = arithmetic.apply(self.graph, CELL_BY_CELL[kind], terms)
        elif hasattr(Operators, kind):
            result = getattr(self.operators, kind)(*terms, **settings)
        else:
            raise Unsupported("on what comes from the picture")
        if isinstance(result, list):
            return result
        self.norms.steps.setdefault(result, step)
        return [result]


def _has_sizes_written_in(network: Network) -> bool:
    """An exporter turns a size that was read off a tensor into a number, which is wrong for another input."""
    for layer in network.layers:
        pools_all = isinstance(layer, AvgPool | MaxPool) and 1 in network.architecture.shapes[layer.name][1:]
        if (
            pools_all
            or isinstance(layer, Upsample)
            or (isinstance(layer, Slice) and layer.axis != "channels")
        ):
            return True
    return False


def _as_tensor(array: Array | None, name: str) -> Tensor | None:
    if array is None:
        return None
    tensor = torch.from_numpy(np.require(array, requirements=["C", "W"]))
    # A file does not say which constants were learnt, so a layer scale is known only by its name.
    return nn.Parameter(tensor, requires_grad=False) if names.is_layer_scale(str(name)) else tensor
