"""What each of PyTorch's functions means. The parameters have PyTorch's names, so a call binds as it is."""

import math
from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.importers import arithmetic
from cnnviz.importers.arithmetic import Term
from cnnviz.importers.nodes import UNNAMED, Unsupported, Value
from cnnviz.importers.pytorch.cell_calls import CellCalls
from cnnviz.network import layers as kinds
from cnnviz.network.layers.window import Pair, brief, same_padding

Sizes = int | Sequence[int]


def _pair(setting: Sizes) -> Pair:
    return (setting[0], setting[-1]) if isinstance(setting, Sequence) else (int(setting), int(setting))


def _brief(setting: Sizes) -> int | Pair:
    return brief(_pair(setting))


def _axes(dim: Sizes | None) -> Sequence[int]:
    return [dim] if isinstance(dim, int) else dim or ()


class Calls(CellCalls):
    """A method for each function that makes a layer. `relu_` is looked up as `relu`."""

    def conv2d(
        self,
        input: Value,
        weight: Term,
        bias: Any = None,
        stride: Sizes = 1,
        padding: Any = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Value:
        if isinstance(weight, Value) or isinstance(bias, Value) or math.prod(input.cells.shape[:-3]) > 1:
            window = {"stride": _pair(stride), "padding": _pair(padding), "dilation": _pair(dilation)}
            sums = self.graph.operation("convolve", [input, weight], groups=groups, **window)
            if bias is None:
                return sums
            by_map = self.graph.reshape(bias, (-1, 1, 1)) if isinstance(bias, Value) else bias.view(-1, 1, 1)
            return arithmetic.apply(self.graph, "add", [sums, by_map])
        settings = {"stride": _brief(stride), "dilation": _brief(dilation), "groups": groups}
        if padding == "same":
            spans = (
                step * (size - 1) + 1 for step, size in zip(_pair(dilation), weight.shape[2:], strict=True)
            )
            padding, after = zip(*(same_padding(1, span) for span in spans), strict=True)
            settings |= {} if after == padding else {"padding_after": _brief(after)}
        return self.graph.conv(
            input, weight, bias, padding=0 if padding == "valid" else _brief(padding), **settings
        )

    def conv_transpose2d(
        self,
        input: Value,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Value:
        sizes = {"stride": stride, "padding": padding, "output_padding": output_padding, "dilation": dilation}
        settings = {name: _brief(size) for name, size in sizes.items()}
        return self.graph.transposed_conv(input, weight, bias, groups=groups, **settings)

    def linear(self, input: Value, weight: Tensor, bias: Tensor | None = None) -> Value:
        return self.graph.dense(input, weight, bias)

    def matmul(self, input: Term, other: Term) -> Value:
        return self.graph.matmul(input, other)

    mm = bmm = matmul

    def batch_norm(
        self,
        input: Value,
        running_mean: Tensor | None,
        running_var: Tensor,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        training: bool = False,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> Value:
        if training or running_mean is None:
            raise Unsupported("when it uses each batch's own statistics")
        weights = {
            "weight": torch.ones_like(running_mean) if weight is None else weight,
            "bias": torch.zeros_like(running_mean) if bias is None else bias,
        }
        return self.graph.batch_norm(
            input, weights | {"running_mean": running_mean, "running_var": running_var}, eps
        )

    def layer_norm(
        self,
        input: Value,
        normalized_shape: Sequence[int],
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        eps: float = 1e-5,
    ) -> Value:
        return self.graph.layer_norm(input, len(normalized_shape), weight, bias, eps)

    def group_norm(
        self,
        input: Value,
        num_groups: int,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        eps: float = 1e-5,
    ) -> Value:
        return self.graph.group_norm(input, num_groups, weight, bias, eps)

    def instance_norm(
        self,
        input: Value,
        running_mean: Tensor | None = None,
        running_var: Any = None,
        weight: Tensor | None = None,
        bias: Tensor | None = None,
        use_input_stats: bool = True,
        momentum: float = 0.1,
        eps: float = 1e-5,
    ) -> Value:
        if use_input_stats:
            return self.graph.instance_norm(input, weight, bias, eps)
        return self.batch_norm(input, running_mean, running_var, weight, bias, eps=eps)

    def local_response_norm(
        self, input: Value, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
    ) -> Value:
        return self.graph.on_maps(kinds.LocalResponseNorm(UNNAMED, size, alpha, beta, k), input)

    def max_pool2d(
        self,
        input: Value,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Value | tuple[Value, Value]:
        if _brief(dilation) != 1:
            raise Unsupported("with dilation")
        layer = kinds.MaxPool(
            UNNAMED, _brief(kernel_size), _brief(stride or kernel_size), _brief(padding), ceil_mode
        )
        pooled = self.graph.max_pool(layer, input)
        if not return_indices:
            return pooled
        size, steps, margin = layer.window[:3]
        settings = {"size": size, "stride": steps, "padding": margin, "ceil": ceil_mode}
        return pooled, self.graph.operation("place_of_largest", [input], **settings)

    def max_unpool2d(
        self,
        input: Value,
        indices: Term,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Value:
        settings = zip(
            input.cells.shape[2:], *map(_pair, (kernel_size, stride or kernel_size, padding)), strict=True
        )
        usual = [(length - 1) * step + size - 2 * margin for length, size, step, margin in settings]
        return self.graph.operation("unpool", [input, indices], size=tuple((output_size or usual)[-2:]))

    def grid_sample(
        self,
        input: Term,
        grid: Term,
        mode: str = "bilinear",
        padding_mode: str = "zeros",
        align_corners: bool | None = None,
    ) -> Value:
        if mode != "bilinear":
            raise Unsupported(f"in {mode} mode")
        return self.graph.operation(
            "sample", [input, grid], outside=padding_mode, corners=bool(align_corners)
        )

    def avg_pool2d(
        self,
        input: Value,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Value:
        if divisor_override is not None:
            raise Unsupported("with divisor_override")
        size, steps, margin = map(_brief, (kernel_size, stride or kernel_size, padding))
        layer = kinds.AvgPool(UNNAMED, size, steps, margin, ceil_mode, count_padding=count_include_pad)
        return self.graph.on_maps(layer, input)

    def _adaptive(self, rule: Any, x: Value, size: Any) -> Value:
        size = _brief([asked or own for asked, own in zip(_pair(size), x.cells.shape[-2:], strict=True)])
        layer = kinds.GlobalPool(UNNAMED, rule) if size == 1 else kinds.AdaptivePool(UNNAMED, size, rule)
        return self.graph.on_maps(layer, x)

    def adaptive_avg_pool2d(self, input: Value, output_size: Any) -> Value:
        return self._adaptive("average", input, output_size)

    def adaptive_max_pool2d(self, input: Value, output_size: Any, return_indices: bool = False) -> Value:
        return self._adaptive("max", input, output_size)

    def interpolate(
        self,
        input: Value,
        size: Sizes | None = None,
        scale_factor: Any = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
        antialias: bool = False,
    ) -> Value:
        if input.cells.ndim != 4 or antialias:
            raise Unsupported("with antialias" if antialias else "unless it is on maps")
        if size is None:
            scales = scale_factor if isinstance(scale_factor, Sequence) else [scale_factor] * 2
            exact = [length * scale for length, scale in zip(input.cells.shape[2:], scales, strict=True)]
            size = [math.floor(length) for length in exact]
            if exact != size and not (recompute_scale_factor or align_corners or mode == "area"):
                raise Unsupported("with a scale that does not give a whole size. Give it size= instead")
        return self.graph.resize(
            input, _pair([int(length) for length in _pair(size)]), mode, bool(align_corners)
        )

    def mean(self, input: Value, dim: Sizes | None = None, keepdim: bool = False, dtype: Any = None) -> Value:
        return self.graph.reduce(input, "average", _axes(dim), keepdim)

    def amax(self, input: Value, dim: Sizes | None = None, keepdim: bool = False) -> Value:
        return self.graph.reduce(input, "max", _axes(dim), keepdim)

    def amin(self, input: Value, dim: Sizes | None = None, keepdim: bool = False) -> Value:
        return self.graph.reduce(input, "smallest", _axes(dim), keepdim)

    max, min = amax, amin

    def sum(self, input: Value, dim: Sizes | None = None, keepdim: bool = False, dtype: Any = None) -> Value:
        return self.graph.reduce(input, "sum", _axes(dim), keepdim)

    def var(
        self,
        input: Value,
        dim: Sizes | None = None,
        unbiased: bool = True,
        keepdim: bool = False,
        correction: int = 1,
    ) -> Value:
        return self.graph.reduce(
            input, "variance", _axes(dim), keepdim, correction=correction if unbiased else 0
        )

    def std(
        self,
        input: Value,
        dim: Sizes | None = None,
        unbiased: bool = True,
        keepdim: bool = False,
        correction: int = 1,
    ) -> Value:
        return self.graph.reduce(
            input, "deviation", _axes(dim), keepdim, correction=correction if unbiased else 0
        )

    def norm(
        self,
        input: Value,
        p: Any = 2,
        dim: Sizes | None = None,
        keepdim: bool = False,
        out: None = None,
        dtype: Any = None,
    ) -> Value:
        if p == 1:
            return self.sum(arithmetic.apply(self.graph, "abs", [input]), dim, keepdim)
        if p not in (2, "fro", None):
            raise Unsupported("unless p is 1 or 2")
        return self.graph.reduce(input, "length", _axes(dim), keepdim)

    def linalg_vector_norm(
        self, x: Value, ord: Any = 2, dim: Sizes | None = None, keepdim: bool = False
    ) -> Value:
        return self.norm(x, ord, dim, keepdim)

    def cumsum(self, input: Value, dim: int) -> Value:
        return self.graph.operation("running_sum", [input], axis=dim % input.cells.ndim)

    def pad(
        self, input: Value, pad: Sequence[int], mode: str = "constant", value: float | None = None
    ) -> Value:
        if mode == "circular":
            return self.graph.moved(input, F.pad(input.cells, list(pad), mode))
        amounts = [*pad, *[0] * (2 * input.cells.ndim - len(pad))]  # PyTorch lists the last axis first
        sides = list(zip(amounts[::2], amounts[1::2], strict=True))[::-1]
        return self.graph.pad(input, sides, mode, value or 0.0)

    def cat(self, tensors: Sequence[Term], dim: int = 0) -> Value:
        return self.graph.concat(tensors, dim)

    concat = concatenate = cat

    def softmax(self, input: Value, dim: int | None = None, *_: Any, **__: Any) -> Value:
        return self.graph.softmax(input, 1 if dim is None else dim)

    def log_softmax(self, input: Value, dim: int | None = None, *_: Any, **__: Any) -> Value:
        return self.graph.softmax(input, 1 if dim is None else dim, logged=True)


# In any other call, only the first tensor may depend on the input.
TAKE_SEVERAL = {
    "conv2d",
    "max_unpool2d",
    "grid_sample",
    "matmul",
    "mm",
    "bmm",
    "cat",
    "concat",
    "concatenate",
}
