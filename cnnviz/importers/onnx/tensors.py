"""Reading an ONNX file's bytes. A path in the file is only ever a word to show: it is never opened."""

import math
import os
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
import onnx
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers.limits import Budget
from cnnviz.network.layers.operation_shapes import MAX_AXES

Array = NDArray[Any]
FLOATS = {TensorProto.FLOAT, TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.DOUBLE}
WHOLE = {TensorProto.INT64, TensorProto.INT32, TensorProto.INT8, TensorProto.UINT8, TensorProto.BOOL}
MOST_FIELDS = 2_000_000
DAMAGED = "It is cut short, or is not an ONNX file."
WRONG_SIDE_FILE = "The side file of weights is cut short, or belongs to another model."


def parse(content: bytes) -> onnx.ModelProto:
    try:
        _count_fields(memoryview(content), onnx.ModelProto.DESCRIPTOR, Budget(MOST_FIELDS, "parts"), 0)
        model: onnx.ModelProto = onnx.ModelProto.FromString(content)
    except (DecodeError, IndexError) as error:
        raise CnnvizError(DAMAGED) from error
    if not (model.graph.node and model.graph.output and model.opset_import):
        raise CnnvizError(DAMAGED)
    return model


def _count_fields(data: memoryview, message: Any, budget: Budget, depth: int) -> None:
    """Two bytes in the file can become hundreds in memory, so the parts are counted before it is parsed."""
    at = 0

    def number() -> int:
        nonlocal at
        value = 0
        for shift in range(0, 70, 7):
            byte, at = data[at], at + 1
            value |= (byte & 127) << shift
            if byte < 128:
                return value
        raise CnnvizError(DAMAGED)

    while at < len(data):
        budget.spend(1)
        tag, form = divmod(number(), 8)
        if form not in (0, 1, 2, 5) or depth > 30:
            raise CnnvizError(DAMAGED)
        if form == 0:
            number()
            continue
        length = number() if form == 2 else 8 if form == 1 else 4
        field = message.fields_by_number.get(tag) if form == 2 and tag < 1000 else None
        if field and field.message_type:
            _count_fields(data[at : at + length], field.message_type, budget, depth + 1)
        elif field and field.type in (field.TYPE_INT64, field.TYPE_UINT64, field.TYPE_INT32):
            budget.spend(length // 16)
        at += length


def _stored_outside(model: onnx.ModelProto) -> Iterator[dict[str, str]]:
    constants = (attribute.t for node in model.graph.node for attribute in node.attribute)
    for tensor in (*model.graph.initializer, *constants):
        if tensor.data_location == TensorProto.EXTERNAL:
            yield {entry.key: entry.value for entry in tensor.external_data}


def side_file_name(model: onnx.ModelProto) -> str | None:
    """What the exporter called the second file, if it wrote one."""
    names = {str(where.get("location", "")) for where in _stored_outside(model)}
    if len(names) > 1:
        raise CnnvizError("Its weights are spread over several side files. Export it with one, or none.")
    return (names.pop().replace("\\", "/").rpartition("/")[2][:200] or "weights") if names else None


def check_side_file(model: onnx.ModelProto, side: BinaryIO) -> None:
    """Its size is all that tells one export's side file from another's."""
    ends = [int(x.get("offset", 0)) + int(x["length"]) for x in _stored_outside(model) if "length" in x]
    if ends and max(ends) != side.seek(0, os.SEEK_END):
        raise CnnvizError(WRONG_SIDE_FILE)


def read(tensor: TensorProto, side: BinaryIO | None, budget: Budget) -> Array:
    if (
        tensor.data_type not in FLOATS | WHOLE
        or min(tensor.dims, default=0) < 0
        or len(tensor.dims) > MAX_AXES
    ):
        raise CnnvizError(f"The tensor “{tensor.name[:200]}” does not hold ordinary numbers.")
    budget.spend(count := math.prod(tensor.dims))
    if tensor.data_location != TensorProto.EXTERNAL:
        array = numpy_helper.to_array(tensor)
    else:
        dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
        offset = int({entry.key: entry.value for entry in tensor.external_data}.get("offset", 0))
        if side is None or not 0 <= offset <= side.seek(0, os.SEEK_END) - count * dtype.itemsize:
            raise CnnvizError(WRONG_SIDE_FILE)
        side.seek(offset)
        array = np.frombuffer(side.read(count * dtype.itemsize), dtype).reshape(tensor.dims)
    return array.astype(np.float32 if tensor.data_type in FLOATS else array.dtype)


def numbers(given: Array | Tensor | Sequence[Any] | None, most: int = 2 * MAX_AXES) -> list[Any]:
    """A shape, some axes or the like. Older files have them as an attribute, and newer ones as an input."""
    array = np.asarray(() if given is None else given)
    if array.ndim > 1 or array.size > most:
        raise ValueError("it is not a short list of numbers")
    found: list[Any] = array.flatten().tolist()
    return found
