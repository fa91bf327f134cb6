"""From an ONNX file to a network. Each step is converted, and then run as the file has it, to compare."""

import heapq
import math
from collections.abc import Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from onnx import AttributeProto, helper
from pydantic import ValidationError
from torch import Tensor

from cnnviz.errors import CnnvizError, first_problem, is_out_of_memory
from cnnviz.importers import arithmetic
from cnnviz.importers.assembly import assemble
from cnnviz.importers.graph import Graph
from cnnviz.importers.limits import Budget, Limits, check_count
from cnnviz.importers.nodes import Unsupported, Value
from cnnviz.importers.onnx import original, tensors
from cnnviz.importers.onnx.steps import CELL_BY_CELL, Operators
from cnnviz.importers.onnx.tensors import Array
from cnnviz.importers.weights.layouts import Size
from cnnviz.network import Network
from cnnviz.network.layers import Conv

MOST_STEPS = 10_000
OLDEST_OPSET = 7
ADAPTIVE = " PyTorch writes uneven adaptive pooling with that. cnnviz.from_torch takes such a model."
SETTINGS = {
    AttributeProto.INT,
    AttributeProto.INTS,
    AttributeProto.FLOAT,
    AttributeProto.FLOATS,
    AttributeProto.STRING,
}
KNOWN = {
    *CELL_BY_CELL,
    *(name for name in vars(Operators) if name[0].isupper()),
    *original.ON_CONSTANTS,
    *("Constant", "ConstantOfShape", "Shape", "CastLike"),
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
    check_count(len(model.graph.node), MOST_STEPS, "steps")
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
        self.graph, self.budget = Graph(limits), Budget(2 * limits.weights, "stored numbers")
        self.steps = Operators(self.graph, opset)
        self.batch_size, *shape = input_sizes(model) or [1]
        sides = iter(size)
        self.start = self.graph.start(tuple(each or next(sides, 0) for each in shape))
        self.picture = torch.randn(self.start.node.shape, generator=torch.Generator().manual_seed(0))
        name = _input_of(model).name
        # The original's numbers: its constants, and all that it has computed from our picture.
        self.arrays: dict[str, Array] = {x.name: self._read(x) for x in model.graph.initializer}
        self.arrays[name] = self.picture.flatten()[self.start.cells].numpy()
        self.values: dict[str, Value] = {name: self.start}
        self.computed = Budget(4 * limits.values, "values in its steps")

    def _read(self, tensor: onnx.TensorProto) -> Array:
        return tensors.read(tensor, self.side_file, self.budget)

    def network(self) -> Network:
        for node in _in_running_order(self.model.graph.node):
            refusal = f"cnnviz cannot show {node.op_type}" + (f" (“{node.name[:100]}”)" if node.name else "")
            try:
                self._take(node, refusal)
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
        outputs = [self.values[x.name] for x in self.model.graph.output if x.name in self.values]
        assembled = assemble(self.graph, dict.fromkeys(outputs))
        observed = (
            (x, torch.tensor(self.arrays[name])) for name, x in self.values.items() if isinstance(x, Value)
        )
        assembled.check(self.picture, observed)
        return assembled.network

    def _take(self, node: onnx.NodeProto, refusal: str) -> None:
        kind, output = node.op_type, node.output[0]
        if output in self.arrays:
            raise Unsupported("because its output's name is already taken")
        inputs = [self.arrays[name] if name else None for name in node.input]
        settings = {x.name: _setting(x) for x in node.attribute if x.type in SETTINGS}
        if kind == "Shape" or not any(
            name in self.values for name in node.input[: 1 if kind == "CastLike" else None]
        ):
            self.arrays[output] = self._constant(node, [x for x in inputs if x is not None], settings)
            return
        if kind in ("Identity", "CastLike") or (kind == "Cast" and settings["to"] in tensors.FLOATS):
            self.values[output], self.arrays[output] = self.values[node.input[0]], self.arrays[node.input[0]]
            return
        shape = inputs[1] if kind == "Reshape" else None
        if shape is not None and shape[0] > 1 and self.batch_size in (0, shape[0]):
            inputs[1] = np.array([1, *shape[1:9]])  # we run one picture, whatever it was exported with
        terms = [
            self.values.get(name)
            or (None if x is None else torch.from_numpy(np.require(x, requirements="W")))
            for name, x in zip(node.input, inputs, strict=True)
        ]
        value = self.values[output] = self._converted(node, terms, settings, refusal)
        present = [x for x in inputs if x is not None]
        if kind in CELL_BY_CELL:
            self.computed.spend(original.largest_result("Add", present))
        elif isinstance(value, Value):
            self.computed.spend(value.cells.numel())
            if isinstance(layer := value.node.layer, Conv) and kind == "Conv":
                # The reference lays out every window, with the gaps of a dilated one filled in.
                spans = (present[0].shape[1], layer.window.span(0), layer.window.span(1))
                check_count(
                    math.prod((*spans, *value.node.shape[1:])),
                    2 * self.graph.limits.values,
                    "values under one layer's windows",
                )
        self.arrays[output] = (
            present[0] if kind == "Dropout" else original.run(kind, inputs, settings, self.opset)
        )

    def _converted(
        self, node: onnx.NodeProto, terms: list[Any], settings: dict[str, Any], refusal: str
    ) -> Value:
        kind = node.op_type
        stored = node.input[1] if len(node.input) > 1 else ""
        self.graph.name = stored.removesuffix(".weight") if stored.endswith(".weight") else None
        if kind in CELL_BY_CELL:
            return arithmetic.apply(self.graph, CELL_BY_CELL[kind], terms)
        if kind == "Transpose":
            backwards = range(self.arrays[node.input[0]].ndim)[::-1]
            return arithmetic.transposed(terms[0], settings.get("perm", backwards))
        if not hasattr(Operators, kind):
            raise CnnvizError(f"{refusal}.")
        if any(isinstance(x, Tensor) for x in terms[: None if kind == "Concat" else 1]):
            raise Unsupported("on a constant")
        if kind != "Concat" and any(isinstance(x, Value) for x in terms[1:]):
            raise Unsupported("on two tensors that both come from the input")
        value: Value = getattr(self.steps, kind)(*terms, **settings)
        return value

    def _constant(self, node: onnx.NodeProto, inputs: list[Array], settings: dict[str, Any]) -> Array:
        kind, stored = node.op_type, [x.t for x in node.attribute if x.type == AttributeProto.TENSOR]
        if kind == "Constant":
            name = node.attribute[0].name
            return (
                self._read(stored[0])
                if stored
                else np.array(settings[name], "f4" if "float" in name else "i8")
            )
        if kind == "Shape":
            return np.array(inputs[0].shape[settings.get("start") : settings.get("end")], np.int64)
        if kind == "ConstantOfShape":
            self.budget.spend(math.prod(shape := inputs[0][:9].tolist()))
            return np.full(shape, self._read(stored[0]).flatten()[0] if stored else np.float32(0))
        if kind == "CastLike":
            kind, settings = "Cast", {"to": helper.np_dtype_to_tensor_dtype(inputs.pop().dtype)}
        if kind not in original.ON_CONSTANTS or (
            kind == "Cast" and settings["to"] not in tensors.FLOATS | tensors.WHOLE
        ):
            raise Unsupported("on a constant")
        if kind == "Cast" and settings["to"] in tensors.FLOATS:
            settings = {"to": onnx.TensorProto.FLOAT}
        self.budget.spend(original.largest_result(kind, inputs))
        return original.run(kind, inputs, settings, self.opset)


def _setting(attribute: AttributeProto) -> Any:
    value = helper.get_attribute_value(attribute)
    if isinstance(value, float):
        return float(f"{value:.7g}")  # 0.1, and not the nearest 32-bit number
    return value.decode() if isinstance(value, bytes) else value
