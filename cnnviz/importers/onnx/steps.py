"""What each of ONNX's operators means. A method has the operator's name, inputs and attributes."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from torch import Tensor

from cnnviz.importers import arithmetic
from cnnviz.importers.arithmetic import Term
from cnnviz.importers.graph import Graph
from cnnviz.importers.nodes import UNNAMED, Unsupported, Value
from cnnviz.importers.onnx import windows
from cnnviz.importers.onnx.moves import Moves
from cnnviz.importers.onnx.tensors import numbers
from cnnviz.network import layers as kinds
from cnnviz.network.layers.window import brief

# These go to arithmetic.py, under PyTorch's names.
CELL_BY_CELL = {
    **{kind: kind.lower() for kind in ("Add", "Sub", "Mul", "Div", "Neg", "Pow", "Exp", "Log", "Erf")},
    **{kind: kind.lower() for kind in ("Erfc", "Where", "Relu", "Sigmoid", "Tanh", "Softplus", "Abs")},
    **{kind: kind.lower() for kind in ("Sqrt", "Reciprocal", "Sign", "Sin", "Cos", "Round", "Floor")},
    **{"Sum": "add", "Max": "maximum", "Min": "minimum", "Greater": "gt", "Less": "lt"},
    **{"GreaterOrEqual": "ge", "LessOrEqual": "le"},
}
# In any other step, only the first input may come from the picture.
TAKE_SEVERAL = {*CELL_BY_CELL, "Concat", "MatMul"}
PAD_MODES = {"constant": "constant", "reflect": "reflect", "edge": "replicate"}
HALF_PIXEL = ("half_pixel", "pytorch_half_pixel")


def _window(x: Value, size: Sequence[int], settings: windows.Settings) -> dict[str, Any]:
    if len(size) != 2 or x.cells.ndim != 4:
        raise Unsupported("unless it is two-dimensional")
    before, after = zip(*windows.padding(x.cells.shape[2:], size, settings), strict=True)
    uneven = None if before == after else brief(after)
    return {
        "stride": brief(settings.get("strides", [1, 1])),
        "padding": brief(before),
        "padding_after": uneven,
    }


def _resize_mode(settings: windows.Settings, by_whole_number: bool) -> str:
    """PyTorch's name for it."""
    mode, places = (
        settings.get("mode", "nearest"),
        settings.get("coordinate_transformation_mode", "half_pixel"),
    )
    rounding = settings.get("nearest_mode", "round_prefer_floor")
    is_smooth = places in (*HALF_PIXEL, "align_corners")
    for unknown in ("antialias", "exclude_outside"):
        if settings.get(unknown):
            raise Unsupported(f"with {unknown}")
    if settings.get("keep_aspect_ratio_policy", "stretch") != "stretch":
        raise Unsupported("with keep_aspect_ratio_policy")
    if mode == "linear" and is_smooth:
        return "bilinear"
    if mode == "cubic" and is_smooth and settings.get("cubic_coeff_a", -0.75) == -0.75:
        return "bicubic"
    if mode == "nearest" and (places, rounding) == ("asymmetric", "floor"):
        return "nearest"
    takes_nearest_centre = (places, rounding) == ("tf_half_pixel_for_nn", "floor") or (
        places in HALF_PIXEL and rounding.startswith("round")
    )
    if mode == "nearest" and takes_nearest_centre:
        return "nearest" if by_whole_number else "nearest-exact"
    raise Unsupported(f"in {mode[:20]} mode with {places[:30]} coordinates")


def _reduction(rule: str) -> Callable[..., Value]:
    def method(
        self: "Operators", x: Value, axes: Any = None, keepdims: int = 1, noop_with_empty_axes: int = 0
    ) -> Value:
        if noop_with_empty_axes and not numbers(axes):
            raise Unsupported("over no axes")
        return self.graph.reduce(x, rule, numbers(axes), bool(keepdims))

    return method


class Operators(Moves):
    def __init__(self, graph: Graph, opset: int) -> None:
        super().__init__(graph)
        self.opset = opset

    def _do(self, function: str, *terms: Term | float) -> Value:
        return arithmetic.apply(self.graph, function, terms)

    # Weighted sums

    def Conv(self, x: Value, weight: Tensor, bias: Tensor | None = None, /, **settings: Any) -> Value:
        if weight.ndim == 3:  # along a row, which is a map of one row
            in_2d: windows.Settings = {
                name: [1, *settings.get(name, [1])] for name in ("strides", "dilations")
            }
            before, after = settings.get("pads", [0, 0])
            in_2d |= {
                "pads": [0, before, 0, after],
                "kernel_shape": [1, *settings.get("kernel_shape", weight.shape[2:])],
            }
            maps = self.Conv(self.Unsqueeze(x, [2]), weight[:, :, None], bias, **settings | in_2d)
            return self.Squeeze(maps, [2])
        window, dilation = _window(x, weight.shape[2:], settings), brief(settings.get("dilations", [1, 1]))
        return self.graph.conv(x, weight, bias, dilation=dilation, groups=settings.get("group", 1), **window)

    def ConvTranspose(
        self, x: Value, weight: Tensor, bias: Tensor | None = None, /, **settings: Any
    ) -> Value:
        if weight.ndim != 4 or x.cells.ndim != 4:
            raise Unsupported("unless it is two-dimensional")
        cuts = windows.transposed_padding(x.cells.shape[2:], weight.shape[2:], settings)
        if min(map(min, cuts)) < 0:
            raise Unsupported("with padding below zero")
        both_sides = [min(cut) for cut in cuts]
        maps = self.graph.transposed_conv(
            x,
            weight,
            bias,
            stride=brief(settings.get("strides", [1, 1])),
            padding=brief(both_sides),
            output_padding=brief(settings.get("output_padding", [0, 0])),
            dilation=brief(settings.get("dilations", [1, 1])),
            groups=settings.get("group", 1),
        )
        # Keras's "same" cuts more from one side than from the other.
        rest = [(done - before, done - after) for done, (before, after) in zip(both_sides, cuts, strict=True)]
        self.graph.name = None
        return self.graph.pad(maps, [(0, 0), (0, 0), *rest])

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

    def MatMul(self, a: Term, b: Term, /) -> Value:
        return self.graph.matmul(a, b)

    # Normalization

    def BatchNormalization(
        self, x: Value, *tensors: Tensor, epsilon: float = 1e-5, training_mode: int = 0, **_: Any
    ) -> Value:
        if training_mode:
            raise Unsupported("in training mode. Call model.eval() before exporting")
        names = ("weight", "bias", "running_mean", "running_var")
        return self.graph.batch_norm(x, dict(zip(names, tensors, strict=True)), epsilon)

    def LayerNormalization(
        self,
        x: Value,
        scale: Tensor,
        bias: Tensor | None = None,
        /,
        axis: int = -1,
        epsilon: float = 1e-5,
        stash_type: int = 1,
    ) -> Value:
        shape = x.cells.shape[axis:]
        bias = None if bias is None else bias.expand(shape)
        return self.graph.layer_norm(x, len(shape), scale.expand(shape), bias, epsilon)

    def InstanceNormalization(self, x: Value, scale: Tensor, bias: Tensor, /, epsilon: float = 1e-5) -> Value:
        groups = x.cells.shape[1]
        if scale.shape != bias.shape or scale.shape != (groups,):
            raise Unsupported("unless it has a scale and a shift for each map")
        if (scale != 1).any() or bias.any():
            return self.graph.instance_norm(x, scale, bias, epsilon)
        # PyTorch writes group norm as this, on maps that are reshaped into a row for each group.
        if x.cells.shape[:-1] == (1, groups) and x.in_order and x.node.shape[0] % groups == 0:
            maps = self.graph.reshape(x, (1, *x.node.shape))
            return self.graph.reshape(self.graph.group_norm(maps, groups, None, None, epsilon), x.cells.shape)
        return self.graph.instance_norm(x, None, None, epsilon)

    def GroupNormalization(
        self,
        x: Value,
        scale: Tensor,
        bias: Tensor,
        /,
        num_groups: int,
        epsilon: float = 1e-5,
        stash_type: int = 1,
    ) -> Value:
        """Before opset 21, a scale and a shift are for a whole group."""
        scale, bias = (each.repeat_interleave(x.cells.shape[1] // each.numel()) for each in (scale, bias))
        return self.graph.group_norm(x, num_groups, scale, bias, epsilon)

    def LRN(self, x: Value, size: int, alpha: float = 1e-4, beta: float = 0.75, bias: float = 1) -> Value:
        return self.graph.on_maps(kinds.LocalResponseNorm(UNNAMED, size, alpha, beta, bias), x)

    # Pooling, and other steps along axes

    def _pool(self, kind: Any, x: Value, settings: windows.Settings, **more: Any) -> Value:
        if set(settings.get("dilations", [1])) != {1}:
            raise Unsupported("with dilation")
        size, ceil = settings["kernel_shape"], bool(settings.get("ceil_mode"))
        window = _window(x, size, settings)
        return self.graph.on_maps(kind(UNNAMED, brief(size), ceil=ceil, **window, **more), x)

    def MaxPool(self, x: Value, /, **settings: Any) -> Value:
        return self._pool(kinds.MaxPool, x, settings)

    def AveragePool(self, x: Value, /, **settings: Any) -> Value:
        return self._pool(kinds.AvgPool, x, settings, count_padding=bool(settings.get("count_include_pad")))

    def GlobalAveragePool(self, x: Value) -> Value:
        return self.graph.reduce(x, "average", range(2, x.cells.ndim), True)

    def GlobalMaxPool(self, x: Value) -> Value:
        return self.graph.reduce(x, "max", range(2, x.cells.ndim), True)

    ReduceMean, ReduceMax, ReduceMin = map(_reduction, ("average", "max", "smallest"))
    ReduceSum, ReduceL2 = map(_reduction, ("sum", "length"))

    def Concat(self, *parts: Term, axis: int) -> Value:
        return self.graph.concat(parts, axis)

    def Softmax(self, x: Value, axis: int | None = None) -> Value:
        return self._softmax(x, axis, logged=False)

    def LogSoftmax(self, x: Value, axis: int | None = None) -> Value:
        return self._softmax(x, axis, logged=True)

    def _softmax(self, x: Value, axis: int | None, logged: bool) -> Value:
        """Before opset 13 it is over this axis and all those after it."""
        if self.opset >= 13:
            return self.graph.softmax(x, -1 if axis is None else axis, logged)
        rows = self.graph.reshape(x, (*x.cells.shape[: 1 if axis is None else axis], -1))
        return self.graph.reshape(self.graph.softmax(rows, -1, logged), x.cells.shape)

    # Changing the size of maps

    def Pad(self, x: Value, pads: Any, value: Any = None, axes: Any = None, mode: str = "constant") -> Value:
        if mode not in PAD_MODES:
            raise Unsupported(f"in {mode[:20]} mode")
        amounts, sides = numbers(pads), [(0, 0)] * x.cells.ndim
        befores, afters = amounts[: len(amounts) // 2], amounts[len(amounts) // 2 :]
        for axis, before, after in zip(numbers(axes) or range(x.cells.ndim), befores, afters, strict=True):
            sides[axis] = (before, after)
        return self.graph.pad(x, sides, PAD_MODES[mode], 0.0 if value is None else float(value))

    def Resize(self, x: Value, roi: Any, scales: Any = None, sizes: Any = None, /, **settings: Any) -> Value:
        old = x.cells.shape
        new = windows.resized_shape(old, scales, sizes, settings)
        is_channels_last = len(old) == 4 and new[1] != old[1] and new[3] == old[3]
        if is_channels_last:
            x, size = self.graph.permute(x, (0, 3, 1, 2)), (new[1], new[2])
        elif len(old) == 4 and new[1] == old[1]:
            size = (new[2], new[3])
        else:
            raise Unsupported("unless it changes only the size of maps")
        by_whole_number = all(after % before == 0 for before, after in zip(old, new, strict=True))
        corners = settings.get("coordinate_transformation_mode") == "align_corners"
        maps = self.graph.resize(x, size, _resize_mode(settings, by_whole_number), corners)
        return self.graph.permute(maps, (0, 2, 3, 1)) if is_channels_last else maps

    # Activations

    def Dropout(self, x: Value, ratio: Any = 0.5, *_: Any, **__: Any) -> Value:
        return self.graph.on_cells(kinds.Dropout(UNNAMED, 0.5 if ratio is None else float(ratio)), x)

    def LeakyRelu(self, x: Value, alpha: float = 0.01) -> Value:
        return self.graph.on_cells(kinds.LeakyReLU(UNNAMED, alpha), x)

    def PRelu(self, x: Value, slopes: Tensor, /) -> Value:
        axes = [axis - slopes.ndim for axis, length in enumerate(slopes.shape) if length > 1]
        if len(axes) > 1:  # Keras has a slope for every cell
            return self._do("add", self._do("relu", x), self._do("mul", self._do("minimum", x, 0), slopes))
        return self.graph.prelu(x, slopes, *axes)

    def Elu(self, x: Value, alpha: float = 1) -> Value:
        return self.graph.on_cells(kinds.ELU(UNNAMED, alpha), x)

    def Selu(self, x: Value, alpha: float = 1.673263, gamma: float = 1.050701) -> Value:
        return self._do("mul", self.Elu(x, alpha), gamma)

    def Gelu(self, x: Value, approximate: Any = "none") -> Value:
        return self.graph.on_cells(kinds.GELU(UNNAMED, approximate), x)

    def Swish(self, x: Value, alpha: float = 1) -> Value:
        if alpha != 1:
            raise Unsupported("unless its alpha is 1")
        return self.graph.on_cells(kinds.SiLU(UNNAMED), x)

    def Mish(self, x: Value) -> Value:
        return self.graph.on_cells(kinds.Mish(UNNAMED), x)

    def HardSwish(self, x: Value) -> Value:
        return self.graph.on_cells(kinds.Hardswish(UNNAMED), x)

    def HardSigmoid(self, x: Value, alpha: float = 0.2, beta: float = 0.5) -> Value:
        """With PyTorch's alpha of ⅙, these steps are recognized as its hard sigmoid."""
        return self.Clip(self._do("add", self._do("mul", x, alpha), beta), 0, 1)

    def Softsign(self, x: Value) -> Value:
        return self._do("div", x, self._do("add", self._do("abs", x), 1))

    def Clip(self, x: Value, min: Any = None, max: Any = None) -> Value:
        """Exporters write the largest 32-bit number for a side that has no limit."""
        low, high = (math.inf if each is None else float(each) for each in (min, max))
        x = self._do("maximum", x, low) if abs(low) < 1e38 else x
        return self._do("minimum", x, high) if abs(high) < 1e38 else x
