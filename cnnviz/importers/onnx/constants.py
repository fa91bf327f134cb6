"""Steps on constants, which exporters use to work out a shape or to rearrange a weight."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from cnnviz.importers.limits import Budget
from cnnviz.importers.nodes import Unsupported
from cnnviz.importers.onnx import original
from cnnviz.importers.onnx.tensors import FLOATS, WHOLE, Array, numbers

_REARRANGING = "Identity Reshape Flatten Squeeze Unsqueeze Transpose Slice Split Concat Gather Expand Tile"
_OF_ONE = "Cast Neg Abs Not Sqrt Reciprocal Floor Ceil Exp Sin Cos Relu Sigmoid ReduceProd ReduceSum Range"
_BROADCAST = "Add Sub Mul Div Mod Pow Max Min Equal Less Greater And Or Where"
_RUN = set(f"{_REARRANGING} {_OF_ONE} {_BROADCAST}".split())
OF_SHAPES = {"Shape", "Size"}  # these give a constant even for what comes from the picture
ON_CONSTANTS = {*_RUN, *OF_SHAPES, "Constant", "ConstantOfShape", "CastLike"}


def _count(shape: Sequence[int]) -> int:
    """An empty axis counts as 1, since a sum along it would leave the others."""
    return math.prod(max(abs(length), 1) for length in shape)


def broadcast_count(inputs: Sequence[Array]) -> int:
    return _count(np.broadcast_shapes(*{x.shape for x in inputs}))


def _largest_result(kind: str, inputs: Sequence[Array], settings: dict[str, Any]) -> int:
    """The most values that a step can make, known before it is run."""
    shape = inputs[0].shape
    if kind in _BROADCAST.split():
        return broadcast_count(inputs) * max(len(inputs) - 1, 1)
    if kind == "Gather":
        return _count(shape) // max(shape[settings.get("axis", 0)], 1) * _count(inputs[1].shape)
    if kind == "Expand":
        return _count(np.broadcast_shapes(shape, numbers(inputs[1]))) + _count(numbers(inputs[1]))
    if kind == "Tile":
        return _count(shape) * _count(numbers(inputs[1]))
    if kind == "Range":
        start, stop, step = (x.item() for x in inputs)
        return math.ceil(abs(float(stop - start) / float(step)))
    return sum(_count(x.shape) for x in inputs)


def computed(
    kind: str, inputs: list[Array | None], settings: dict[str, Any], opset: int, budget: Budget
) -> list[Array]:
    present = [x for x in inputs if x is not None]
    if kind == "Constant":
        ((name, value),) = settings.items()
        return [value if name == "value" else np.array(value, "f4" if "float" in name else "i8")]
    if kind == "Shape":
        return [np.array(present[0].shape[settings.get("start") : settings.get("end")], np.int64)]
    if kind == "Size":
        return [np.array(present[0].size, np.int64)]
    if kind == "ConstantOfShape":
        budget.spend(_count(shape := numbers(present[0])))
        return [np.full(shape, settings.get("value", np.zeros(1, "f4")).flatten()[0])]
    if kind == "CastLike":
        kind, settings = "Cast", {"to": helper.np_dtype_to_tensor_dtype(present.pop().dtype)}
        inputs = [*present]
    if kind not in _RUN or (kind == "Cast" and settings["to"] not in FLOATS | WHOLE):
        raise Unsupported("on a constant")
    if kind == "Cast" and settings["to"] in FLOATS:
        settings = {"to": TensorProto.FLOAT}
    budget.spend(_largest_result(kind, present, settings))
    return original.run(kind, inputs, settings, opset)
