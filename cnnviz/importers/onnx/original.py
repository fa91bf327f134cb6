"""Running the file's own steps, one at a time, with ONNX's reference implementation in NumPy.

Where that lacks a step, or would loop over its cells for minutes, it is written here from the specification.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from onnx import helper
from onnx.reference import ReferenceEvaluator

from cnnviz.importers.onnx import windows
from cnnviz.importers.onnx.tensors import Array, numbers


def run(kind: str, inputs: Sequence[Array | None], settings: dict[str, Any], opset: int) -> list[Array]:
    """Only a split has more than one result."""
    x = inputs[0]
    assert x is not None
    if kind == "Split":
        return _split(*inputs, **settings)  # type: ignore[arg-type]
    if kind in WRITTEN_HERE:
        return [np.asarray(WRITTEN_HERE[kind](*inputs, **settings), np.float32)]
    if kind in ("Softmax", "LogSoftmax") and opset < 13:  # the reference gives these their later meaning
        rows = x.reshape(*x.shape[: settings.get("axis", 1)], -1)
        return [_by_reference(kind, [rows], {"axis": -1}, 13).reshape(x.shape)]
    if kind == "BatchNormalization":  # given a momentum, the older reference takes it to be training
        settings, opset = {"epsilon": settings.get("epsilon", 1e-5)}, 15
    return [_by_reference(kind, inputs, settings, opset)]


def _by_reference(kind: str, inputs: Sequence[Array | None], settings: dict[str, Any], opset: int) -> Array:
    names = ["" if x is None else f"input{i}" for i, x in enumerate(inputs)]
    node = helper.make_node(kind, names, ["output"], **{k: v for k, v in settings.items() if v != []})
    feeds = {name: x for name, x in zip(names, inputs, strict=True) if name}
    into, out = ([helper.make_empty_tensor_value_info(name) for name in end] for end in (feeds, node.output))
    graph = helper.make_graph([node], kind, into, out)
    results: Any = ReferenceEvaluator(graph, opsets={"": opset}).run(None, feeds)
    return np.asarray(results[0])


def _split(x: Array, split: Any = None, axis: int = 0, num_outputs: int = 1) -> list[Array]:
    sizes = numbers(split, num_outputs) or [math.ceil(x.shape[axis] / num_outputs)] * num_outputs
    if min(sizes) < 0:
        raise ValueError("a part's size is below zero")
    return np.split(x, np.cumsum(sizes)[:-1], axis)


def _pool(reduce: Callable[..., Array], x: Array, kernel_shape: list[int], **settings: Any) -> Array:
    """NaN is a cell left out."""
    sides, strides = windows.padding(x.shape[2:], kernel_shape, settings), settings.get("strides", [1, 1])
    rounded, places = math.ceil if settings.get("ceil_mode") else math.floor, []
    for length, size, stride, (before, after) in zip(x.shape[2:], kernel_shape, strides, sides, strict=True):
        fitting = rounded((length + before + after - size) / stride) + 1
        places.append(slice(0, min(fitting, math.ceil((length + before) / stride)) * stride, stride))
    x = np.pad(
        x, [(0, 0), (0, 0), *sides], constant_values=0 if settings.get("count_include_pad") else np.nan
    )
    x = np.pad(x, [(0, 0), (0, 0), *((0, size - 1) for size in kernel_shape)], constant_values=np.nan)
    every_window = np.lib.stride_tricks.sliding_window_view(x, tuple(kernel_shape), (2, 3))
    return reduce(every_window[:, :, *places], axis=(4, 5))


def _transposed_conv(x: Array, weight: Array, bias: Array | None = None, /, **settings: Any) -> Array:
    groups, maps, size = settings.get("group", 1), x.shape[2:], weight.shape[2:]
    by_group = weight.reshape(groups, len(weight) // groups, -1).transpose(0, 2, 1)
    stamps = (by_group @ x.reshape(groups, -1, math.prod(maps))).reshape(-1, *size, *maps)
    strides, gaps = settings.get("strides", [1, 1]), settings.get("dilations", [1, 1])
    rows, columns = (
        np.add.outer(np.arange(size[i]) * gaps[i], np.arange(maps[i]) * strides[i]) for i in (0, 1)
    )
    more_rows, more_columns = settings.get("output_padding", [0, 0])
    height, width = rows.max() + 1 + more_rows, columns.max() + 1 + more_columns
    landing = (rows[:, None, :, None] * width + columns[None, :, None, :]).flatten()
    uncut = np.empty((1, len(stamps), height, width), np.float32)
    for unit, stamp in enumerate(stamps):
        uncut[0, unit] = np.bincount(landing, stamp.flatten(), height * width).reshape(height, width)
    (top, bottom), (left, right) = windows.transposed_padding(maps, size, settings)
    cut: Array = uncut[:, :, top : height - bottom, left : width - right]
    return cut if bias is None else cut + bias[:, None, None]


def _resize(x: Array, roi: Any, scales: Any = None, sizes: Any = None, /, **settings: Any) -> Array:
    shape = windows.resized_shape(x.shape, scales, sizes, settings)
    changed = [axis for axis in range(x.ndim) if shape[axis] != x.shape[axis]]
    # An axis that shrinks goes first, so that nothing is ever larger than both the input and the result.
    for axis in sorted(changed, key=lambda axis: shape[axis] / x.shape[axis]):
        lines, blended = np.moveaxis(x, axis, -1), np.zeros((), np.float32)
        for cells, shares in _taps(x.shape[axis], shape[axis], settings):
            blended = blended + lines[..., cells.astype(int).clip(0, x.shape[axis] - 1)] * shares.astype("f4")
        x = np.moveaxis(blended, -1, axis)
    return x


def _taps(old: int, new: int, settings: dict[str, Any]) -> list[tuple[Array, Array]]:
    """The old cells that each new cell blends, and their shares."""
    steps, ratio = np.arange(new, dtype=np.float32), np.float32(old) / np.float32(new)
    centres = (steps + np.float32(0.5)) * ratio
    places: Array = {
        "asymmetric": steps * ratio,
        "align_corners": steps * (old - 1) / max(new - 1, 1),
        "half_pixel": centres - 0.5,
        "pytorch_half_pixel": (centres - 0.5) * (new > 1),
        "tf_half_pixel_for_nn": centres,
    }[settings.get("coordinate_transformation_mode", "half_pixel")]
    mode, before = settings.get("mode", "nearest"), np.floor(places)
    if mode == "nearest":
        rounded = {"floor": before, "round_prefer_floor": np.ceil(places - 0.5)}
        nearest = rounded.get(settings.get("nearest_mode", "round_prefer_floor"), np.floor(places + 0.5))
        return [(nearest, np.ones(new))]
    if mode == "linear":
        return [(before, 1 - (places - before)), (before + 1, places - before)]
    return [(before + step, _cubic(abs(before + step - places))) for step in (-1, 0, 1, 2)]


def _cubic(distance: Array, a: float = -0.75) -> Array:
    near = (a + 2) * distance**3 - (a + 3) * distance**2 + 1
    far = a * (distance**3 - 5 * distance**2 + 8 * distance - 4)
    return np.asarray(np.where(distance <= 1, near, far))


def _pad(x: Array, pads: Any, value: Any = None, axes: Any = None, mode: Any = "constant") -> Array:
    """Padding below zero crops."""
    sides = np.zeros((x.ndim, 2), np.int64)
    sides[numbers(axes) or slice(None)] = np.reshape(numbers(pads), (2, -1)).T
    cuts = np.maximum(-sides, 0)
    kept = x[*(slice(before, length - after) for (before, after), length in zip(cuts, x.shape, strict=True))]
    fill = {"constant_values": 0 if value is None else np.asarray(value).item()} if mode == "constant" else {}
    padded: Array = np.pad(kept, np.maximum(sides, 0), mode, **fill)
    return padded


def _group_norm(
    x: Array, scale: Array, bias: Array, num_groups: int, epsilon: float = 1e-5, **_: Any
) -> Array:
    groups = x.reshape(num_groups, -1)
    standard = (groups - groups.mean(1, keepdims=True)) / np.sqrt(groups.var(1, keepdims=True) + epsilon)
    scaled: Array = standard.reshape(scale.size, -1) * scale.reshape(-1, 1) + bias.reshape(-1, 1)
    return scaled.reshape(x.shape)


def _response_norm(x: Array, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1.0) -> Array:
    near = [x[:, max(c - (size - 1) // 2, 0) : c + size // 2 + 1] for c in range(x.shape[1])]
    return np.asarray(x / (bias + alpha / size * np.stack([(each**2).sum(1) for each in near], 1)) ** beta)


def _erf(x: Array) -> Array:
    return torch.from_numpy(np.array(x)).erf().numpy()  # NumPy has none


def _gelu(x: Array, approximate: str = "none") -> Array:
    if approximate == "tanh":
        curve = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
    else:
        curve = _erf(x / math.sqrt(2))
    return np.asarray(x / 2 * (1 + curve))


WRITTEN_HERE: dict[str, Callable[..., Array]] = {
    "MaxPool": partial(_pool, np.nanmax),
    "AveragePool": partial(_pool, np.nanmean),
    "ConvTranspose": _transposed_conv,
    "Resize": _resize,
    "Pad": _pad,
    "GroupNormalization": _group_norm,
    "LRN": _response_norm,
    "Erf": _erf,
    "Erfc": lambda x: 1 - _erf(x),  # not one of ONNX's, but Keras's GELU is exported with it
    "Gelu": _gelu,
    "Softplus": lambda x: np.logaddexp(0, x),  # the reference's overflows
    "Mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "HardSwish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Dropout": lambda x, *_, **__: x,
}
