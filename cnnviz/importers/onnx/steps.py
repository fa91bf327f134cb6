"""What each of ONNX's operators means. A method has the operator's name, inputs and attributes."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import UNNAMED, Unsupported, Value
from cnnviz.network import layers as kinds
from cnnviz.network.layers.window import brief, same_padding

# These go to arithmetic.py, under PyTorch's names.
CELL_BY_CELL = {
    **{kind: kind.lower() for kind in ("Add", "Sub", "Mul", "Div", "Neg", "Pow", "Exp", "Log", "Erf")},
    **{kind: kind.lower() for kind in ("Erfc", "Where", "Relu", "Sigmoid", "Tanh")},
    **{"Sum": "add", "Max": "maximum", "Min": "minimum", "Greater": "gt", "Less": "lt"},
    **{"GreaterOrEqual": "ge", "LessOrEqual": "le"},
}


def _axes(given: Tensor | Sequence[int] | None) -> list[int]:
    """Older files have them as an attribute, and newer ones as an input."""
    return given.flatten().tolist() if isinstance(given, Tensor) else list(given or ())


def _window(x: Value, size: Sequence[int], settings: dict[str, Any]) -> dict[str, Any]:
    if len(size) != 2 or x.cells.ndim != 4:
        raise Unsupported("unless it is two-dimensional")
    strides, dilations = settings.get("strides", [1, 1]), settings.get("dilations", [1, 1])
    pads, mode = settings.get("pads", [0] * 4), settings.get("auto_pad", "NOTSET")
    before, after = pads[:2], pads[2:]
    if mode.startswith("SAME"):
        sides = (
            same_padding(x.cells.shape[2 + i], dilations[i] * (size[i] - 1) + 1, strides[i]) for i in (0, 1)
        )
        before, after = list(zip(*sides, strict=True))[:: 1 if mode == "SAME_UPPER" else -1]
    uneven = None if before == after else brief(after)
    return {"stride": brief(strides), "padding": brief(before), "padding_after": uneven}


class Operators:
    def __init__(self, graph: Graph, opset: int) -> None:
        self.graph, self.opset = graph, opset

    def Conv(self, x: Value, weight: Tensor, bias: Tensor | None = None, /, **settings: Any) -> Value:
        window, dilation = _window(x, weight.shape[2:], settings), brief(settings.get("dilations", [1, 1]))
        return self.graph.conv(x, weight, bias, dilation=dilation, groups=settings.get("group", 1), **window)

    def Gemm(
        self,
        x: Value,
        weight: Tensor,
        bias: Tensor | None = None,
        /,
        alpha: float = 1,
        beta: float = 1,
        transA: int = 0,
        transB: int = 0,
    ) -> Value:
        if transA:
            raise Unsupported("on a transposed input")
        weight = weight if transB else weight.t()
        bias = None if bias is None else beta * bias.flatten().expand(len(weight))
        return self.graph.dense(x, weight if alpha == 1 else alpha * weight, bias)

    def MatMul(self, x: Value, weight: Tensor) -> Value:
        return self.graph.dense(x, weight.t(), None)

    def BatchNormalization(
        self, x: Value, *tensors: Tensor, epsilon: float = 1e-5, training_mode: int = 0, **_: Any
    ) -> Value:
        if training_mode:
            raise Unsupported("in training mode. Call model.eval() before exporting")
        names = ("weight", "bias", "running_mean", "running_var")
        return self.graph.batch_norm(x, dict(zip(names, tensors, strict=True)), epsilon)

    def LRN(self, x: Value, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1) -> Value:
        return self.graph.on_maps(kinds.LocalResponseNorm(UNNAMED, size, alpha, beta, bias), x)

    def _pool(self, kind: Any, x: Value, settings: dict[str, Any], **more: Any) -> Value:
        if set(settings.get("dilations", [1])) != {1}:
            raise Unsupported("with dilation")
        size, ceil = settings["kernel_shape"], bool(settings.get("ceil_mode"))
        window = _window(x, size, settings)
        return self.graph.on_maps(kind(UNNAMED, brief(size), ceil=ceil, **window, **more), x)

    def MaxPool(self, x: Value, **settings: Any) -> Value:
        return self._pool(kinds.MaxPool, x, settings)

    def AveragePool(self, x: Value, **settings: Any) -> Value:
        return self._pool(kinds.AvgPool, x, settings, count_padding=bool(settings.get("count_include_pad")))

    def GlobalAveragePool(self, x: Value) -> Value:
        return self.graph.reduce(x, "average", range(2, x.cells.ndim), True)

    def GlobalMaxPool(self, x: Value) -> Value:
        return self.graph.reduce(x, "max", range(2, x.cells.ndim), True)

    def ReduceMean(self, x: Value, axes: Any = None, keepdims: int = 1, **_: Any) -> Value:
        return self.graph.reduce(x, "average", _axes(axes), bool(keepdims))

    def ReduceMax(self, x: Value, axes: Any = None, keepdims: int = 1, **_: Any) -> Value:
        return self.graph.reduce(x, "max", _axes(axes), bool(keepdims))

    def Pad(self, x: Value, pads: Any, value: Any = None, axes: Any = None, mode: str = "constant") -> Value:
        if mode != "constant":
            raise Unsupported(f"in {mode[:20]} mode")
        amounts, sides = _axes(pads), [(0, 0)] * x.cells.ndim
        for i, axis in enumerate(_axes(axes) or range(x.cells.ndim)):
            sides[axis] = (amounts[i], amounts[i + len(amounts) // 2])
        if not any(amounts):
            return x
        last = x.cells.ndim == 4 and not (x.in_order and sides[1] == (0, 0))  # Keras pads channels last
        batch, channels, rows, columns = (sides[i] for i in ((0, 3, 1, 2) if last else range(len(sides))))
        if (value is not None and value != 0) or any(batch + channels) or min(amounts) < 0:
            raise Unsupported("unless it puts zeros round a map")
        before, after = zip(rows, columns, strict=True)
        layer = kinds.Pad(UNNAMED, brief(before), None if before == after else brief(after))
        if not last:
            return self.graph.on_maps(layer, x)
        return self.graph.permute(
            self.graph.on_maps(layer, self.graph.permute(x, (0, 3, 1, 2))), (0, 2, 3, 1)
        )

    def Concat(self, *parts: Value, axis: int) -> Value:
        return self.graph.concat(parts, axis)

    def Dropout(self, x: Value, ratio: Any = 0.5, *_: Any, **__: Any) -> Value:
        return self.graph.on_cells(kinds.Dropout(UNNAMED, 0.5 if ratio is None else float(ratio)), x)

    def LeakyRelu(self, x: Value, alpha: float = 0.01) -> Value:
        return self.graph.on_cells(kinds.LeakyReLU(UNNAMED, alpha), x)

    def Elu(self, x: Value, alpha: float = 1) -> Value:
        return self.graph.on_cells(kinds.ELU(UNNAMED, alpha), x)

    def Gelu(self, x: Value, approximate: Any = "none") -> Value:
        return self.graph.on_cells(kinds.GELU(UNNAMED, approximate), x)

    def Swish(self, x: Value, alpha: float = 1) -> Value:
        if alpha != 1:
            raise Unsupported("unless its alpha is 1")
        return self.graph.on_cells(kinds.SiLU(UNNAMED), x)

    def Clip(self, x: Value, min: Any = None, max: Any = None) -> Value:
        top = math.inf if max is None else float(max)
        if min is None or float(min) != 0 or not (top == 6 or top > 1e38):
            raise Unsupported("unless it is a ReLU or a ReLU6")
        return self.graph.on_cells((kinds.ReLU6 if top == 6 else kinds.ReLU)(UNNAMED), x)

    def Softmax(self, x: Value, axis: int | None = None) -> Value:
        return self.graph.softmax(x, axis if axis is not None else -1 if self.opset >= 13 else 1)

    def LogSoftmax(self, x: Value, axis: int | None = None) -> Value:
        shares = self.Softmax(x, axis)
        return Value(shares.node, shares.cells, logged=True)

    def Reshape(self, x: Value, shape: Tensor, allowzero: int = 0) -> Value:
        sizes = [size or x.cells.shape[axis] for axis, size in enumerate(_axes(shape[:9]))]
        if -1 not in sizes and math.prod(sizes) != x.cells.numel():
            raise Unsupported(f"because {x.cells.numel():,} values do not make the shape {sizes}")
        return self.graph.reshape(x, sizes)

    def Flatten(self, x: Value, axis: int = 1) -> Value:
        return self.graph.reshape(x, (math.prod(x.cells.shape[:axis]), -1))

    def Squeeze(self, x: Value, axes: Any = None) -> Value:
        return self.graph.reshape(
            x, torch.squeeze(x.cells, _axes(axes) or list(range(x.cells.ndim))).shape or (1,)
        )

    def Gather(self, x: Value, indices: Tensor, axis: int = 0) -> Value:
        """As in x[:, :, 0, 0] after a global pool."""
        if indices.ndim or x.cells.shape[axis] != 1:
            raise Unsupported("when it picks some cells out")
        return self.Squeeze(x, [axis])

    def Unsqueeze(self, x: Value, axes: Any) -> Value:
        sizes, places = list(x.cells.shape), _axes(axes)[:9]
        for axis in sorted(place % (len(sizes) + len(places)) for place in places):
            sizes.insert(axis, 1)
        return self.graph.reshape(x, sizes)
