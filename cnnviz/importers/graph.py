"""The steps that the PyTorch and ONNX readers both build a network from.

Each makes a layer of a kind with arithmetic to show where it can, and otherwise an operation.
"""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError
from cnnviz.importers import numbering
from cnnviz.importers.nodes import UNNAMED, Nodes, Unsupported, Value, value_of
from cnnviz.network import layers as kinds
from cnnviz.network.layers import Layer
from cnnviz.network.layers.activations import Activation
from cnnviz.network.layers.window import Pair, brief

Sides = Sequence[Pair]  # the padding before and after, for each of a tensor's axes
LOWEST = -3.4e38  # stands for −∞, which a model file cannot hold


class Graph(Nodes):
    def on_cells(self, layer: Layer, x: Value) -> Value:
        flat = self.flattened_if_row(x)
        recipe = (layer.function, [x]) if isinstance(layer, Activation) else None
        return Value(self.node(layer, [flat.node]), x.cells, recipe=recipe)

    def on_maps(self, layer: Layer, x: Value, weights: Mapping[str, Tensor] | None = None) -> Value:
        if x.cells.ndim == 4 and len(x.cells) > 1 and layer.keeps_maps:  # a picture's tiles, as a batch
            tiles = self.on_maps(layer, self.reshape(x, (1, -1, *x.cells.shape[2:])), weights)
            return self.reshape(tiles, (*x.cells.shape[:2], *tiles.cells.shape[2:]))
        node = self.node(layer, [self.as_maps(x)], weights)
        return value_of(node, (*x.cells.shape[:-3], *node.shape))

    def on_channels(self, layer: Layer, x: Value, axis: int, weights: Mapping[str, Tensor]) -> Value:
        """For a layer that keeps its input's shape, and has weights for each step along one axis."""
        x = self.with_channels_on(self.flattened_if_row(x), axis)
        return Value(self.node(layer, [x.node], weights), x.cells)

    # Weighted sums

    def conv(self, x: Value, weight: Tensor, bias: Tensor | None, **settings: Any) -> Value:
        layer = kinds.Conv(UNNAMED, len(weight), _kernel_size(weight), bias=bias is not None, **settings)
        return self.on_maps(layer, x, _weight_and_bias(weight, bias))

    def transposed_conv(self, x: Value, weight: Tensor, bias: Tensor | None, **settings: Any) -> Value:
        size, filters = _kernel_size(weight), weight.shape[1] * settings.get("groups", 1)
        layer = kinds.TransposedConv(UNNAMED, filters, size, bias=bias is not None, **settings)
        return self.on_maps(layer, x, _weight_and_bias(weight, bias))

    def dense(self, x: Value, weight: Tensor, bias: Tensor | None) -> Value:
        """Along the last axis: of a flattened input, or at each pixel."""
        if weight.ndim != 2:
            raise Unsupported("unless its weights are a matrix")
        weights, units = _weight_and_bias(weight, bias), len(weight)
        if x.cells.numel() != x.cells.shape[-1]:
            x = self.with_channels_on(x, -1)
            node = self.node(kinds.PixelDense(UNNAMED, units, bias=bias is not None), [x.node], weights)
            map_starts = torch.arange(units, dtype=torch.int32) * math.prod(node.shape[1:])
            return Value(node, x.cells[..., :1] + map_starts)
        x = self.flattened_if_row(x, always=True)
        node = self.node(kinds.Dense(UNNAMED, units, bias=bias is not None), [x.node], weights)
        if not x.in_order:
            node = replace(node, weights=_weight_and_bias(weight[:, x.cells.flatten().argsort()], bias))
        return value_of(node, (*x.cells.shape[:-1], units))

    def matmul(self, a: Value | Tensor, b: Value | Tensor) -> Value:
        if isinstance(a, Value) and isinstance(b, Tensor) and b.ndim == 2:
            return self.dense(a, b.t(), None)
        return self.operation("matrix_product", [a, b])

    # Normalization, and other weights for each channel

    def batch_norm(self, x: Value, weights: Mapping[str, Tensor], eps: float) -> Value:
        x = self.flattened_if_row(x)
        if len(x.node.shape) == 1 and x.cells.numel() == x.cells.shape[1]:
            # A row may have been flattened in another order, so its weights are put in ours.
            order = x.cells.flatten().argsort()
            ours = {key: tensor.flatten()[order] for key, tensor in weights.items()}
            return Value(self.node(kinds.BatchNorm(UNNAMED, eps), [x.node], ours), x.cells)
        return self.on_channels(kinds.BatchNorm(UNNAMED, eps), x, 1, weights)

    def layer_norm(
        self, x: Value, axes: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Value:
        """Over the last few `axes`."""
        weights, shape = _scale_and_shift(weight, bias), x.cells.shape
        if axes > 1 and math.prod(shape[-axes:]) == x.cells.numel():
            x = self.flattened_if_row(x)
            ours = {key: self.spread(x, tensor) for key, tensor in weights.items()}
            layer = kinds.LayerNorm(UNNAMED, "all", eps=eps, affine=bool(weights))
            return Value(self.node(layer, [x.node], ours), x.cells)
        layer = kinds.LayerNorm(UNNAMED, eps=eps, affine=bool(weights))
        flat = {key: tensor.flatten() for key, tensor in weights.items()}
        return self.reshape(self.on_channels(layer, self.reshape(x, (*shape[:-axes], -1)), -1, flat), shape)

    def group_norm(
        self, x: Value, groups: int, weight: Tensor | None, bias: Tensor | None, eps: float
    ) -> Value:
        weights = _scale_and_shift(weight, bias)
        return self._on_each_picture(
            kinds.GroupNorm(UNNAMED, groups, eps=eps, affine=bool(weights)), x, weights
        )

    def instance_norm(self, x: Value, weight: Tensor | None, bias: Tensor | None, eps: float) -> Value:
        weights = _scale_and_shift(weight, bias)
        return self._on_each_picture(kinds.InstanceNorm(UNNAMED, eps=eps, affine=bool(weights)), x, weights)

    def _on_each_picture(self, layer: Layer, x: Value, weights: Mapping[str, Tensor]) -> Value:
        if len(x.cells) > 1:
            raise Unsupported("on parts of a picture that are taken as a batch")
        return self.on_channels(layer, x, 1, weights)

    def prelu(self, x: Value, slopes: Tensor, axis: int = 1) -> Value:
        weights = {"weight": slopes.flatten()}
        if slopes.numel() > 1:
            return self.on_channels(kinds.PReLU(UNNAMED), x, axis, weights)
        x = self.flattened_if_row(x)
        return Value(self.node(kinds.PReLU(UNNAMED, shared=True), [x.node], weights), x.cells)

    # Changing the size of maps

    def resize(self, x: Value, size: Pair, mode: Any, corners: bool = False) -> Value:
        """`mode` has PyTorch's meaning: nearest, bilinear, bicubic, nearest-exact or area."""
        old = x.cells.shape[-2:]
        if mode == "area":
            return self.on_maps(kinds.AdaptivePool(UNNAMED, brief(size)), x)
        if mode not in ("nearest", "bilinear"):
            return self.operation("resize", [x], size=tuple(size), mode=mode, corners=corners)
        if size[0] % old[0] or size[1] % old[1]:
            return self.on_maps(kinds.Upsample(UNNAMED, 1, mode, corners, output=brief(size)), x)
        return self.on_maps(
            kinds.Upsample(UNNAMED, brief((size[0] // old[0], size[1] // old[1])), mode, corners), x
        )

    def pad(self, x: Value, sides: Sides, mode: str = "constant", value: float = 0.0) -> Value:
        """`mode` has PyTorch's meaning: constant, reflect or replicate. Padding below zero crops."""
        if min(map(min, sides)) < 0:
            kept = (
                slice(max(-before, 0), length + min(after, 0))
                for (before, after), length in zip(sides, x.cells.shape, strict=True)
            )
            x, sides = self.moved(x, x.cells[*kept]), [(max(a, 0), max(b, 0)) for a, b in sides]
        padded = [axis for axis, amounts in enumerate(sides) if any(amounts)]
        if not padded:
            return x
        is_channels_last = (
            x.cells.ndim == 4 and 3 not in padded and self.are_maps(self.permute(x, (0, 3, 1, 2)))
        )
        if is_channels_last and min(padded) > 0 and not self.are_maps(x):
            channels_first = self.pad(
                self.permute(x, (0, 3, 1, 2)), [sides[i] for i in (0, 3, 1, 2)], mode, value
            )
            return self.permute(channels_first, (0, 2, 3, 1))
        if x.cells.ndim == 4 and min(padded) >= 2 and len(x.cells) == 1 and not value:
            before, after = zip(*sides[2:], strict=True)
            border: Any = "zeros" if mode == "constant" else mode
            return self.on_maps(
                kinds.Pad(UNNAMED, brief(before), None if before == after else brief(after), border), x
            )
        if mode != "constant":
            raise Unsupported(f"in {mode[:20]} mode, unless it is round maps")
        before, after = zip(*sides, strict=True)
        return self.operation("pad", [x], before=before, after=after, value=max(value, LOWEST))

    def are_maps(self, x: Value) -> bool:
        return x.cells.shape == (1, *x.node.shape) and x.in_order

    def max_pool(self, layer: kinds.MaxPool, x: Value) -> Value:
        """A border of −∞ is how some models pad a pool unevenly, so it becomes the pool's own padding."""
        pad, size = x.node.layer, layer.window.output_size(*x.cells.shape[-2:])
        if isinstance(pad, kinds.Operation) and pad.arguments.get("value") == LOWEST and self.are_maps(x):
            amounts: Any = pad.arguments
            before, after, source = amounts["before"], amounts["after"], x.node.inputs[0]
            merged = replace(layer, padding=brief(before[2:]), padding_after=brief(after[2:]))
            is_plain = pad.operands[0].shape == (1, *source.shape) and not any(layer.window.sides)
            with suppress(CnnvizError):
                if is_plain and merged.fit([source.shape]) == (x.node.shape[0], *size):
                    return value_of(self.node(merged, [source]))
        return self.on_maps(layer, x)

    # Along axes

    def concat(self, parts: Sequence[Value | Tensor], axis: int) -> Value:
        parts = [x for x in parts if isinstance(x, Value) or x.numel()]
        values = [self.flattened_if_row(x) for x in parts if isinstance(x, Value)]
        axis %= values[0].cells.ndim
        if len(parts) == 1:
            return values[0]
        if len(values) == len(parts) and axis and all(_has_maps_along(x, axis) for x in values):
            with suppress(Unsupported):
                node = self.node(kinds.Concat(UNNAMED), [x.node for x in values])
                starts = accumulate((x.cells.numel() for x in values), initial=0)
                return Value(
                    node, torch.cat([x.cells + at for x, at in zip(values, starts, strict=False)], axis)
                )
        return self.operation("join", parts, axis=axis)

    def reduce(self, x: Value, rule: str, axes: Sequence[int], keep: bool, **arguments: Any) -> Value:
        """`rule` is "average", "max", or the name of an operation that takes axes. No axes means all."""
        axes = tuple(axis % x.cells.ndim for axis in axes or range(x.cells.ndim))
        if rule in ("average", "max") and (pooled := self._pooled(self.plain(x), rule, axes, keep)):
            return pooled
        name = {"average": "mean", "max": "largest"}.get(rule, rule)
        result = self.operation(name, [x], axes=axes, **arguments)
        return result if keep else self.reshape(result, result.cells.squeeze(axes).shape)

    def _pooled(self, x: Value, rule: Any, axes: tuple[int, ...], keep: bool) -> Value | None:
        """As a pooling layer, if it is over whole maps, or over their rows or their columns."""
        if len(x.node.shape) != 3 or 0 in axes:
            return None
        _, height, width = x.node.shape
        pool = kinds.MaxPool if rule == "max" else kinds.AvgPool
        count, channel = math.prod(x.cells.shape[axis] for axis in axes), x.cells // (height * width)
        for window, targets in (
            ((height, width), channel),
            ((1, width), x.cells // width),
            ((height, 1), channel * width + x.cells % width),
        ):
            if count == math.prod(window) and torch.equal(
                cells := targets.amin(axes, keep), targets.amax(axes, keep)
            ):
                is_global = window == (height, width)
                layer = kinds.GlobalPool(UNNAMED, rule) if is_global else pool(UNNAMED, window)
                return Value(self.node(layer, [x.node]), cells)
        return None

    def softmax(self, x: Value, axis: int, logged: bool = False) -> Value:
        axis %= x.cells.ndim
        if axis == 0 and x.cells.ndim > 1:
            raise Unsupported("over the pictures of a batch")
        is_row, over_maps = (
            x.cells.shape[axis] == x.cells.numel(),
            numbering.has_channels_on(x.cells, axis, x.node.shape),
        )
        if x.logged and (is_row or over_maps):  # the softmax of a log-softmax is that softmax
            return Value(x.node, x.cells, logged)
        if is_row or over_maps or logged:
            x = self.flattened_if_row(x, always=True) if is_row else self.with_channels_on(x, axis)
            return Value(self.node(kinds.Softmax(UNNAMED), [x.node]), x.cells, logged)
        return self.operation("softmax", [x], axis=axis)


def _has_maps_along(x: Value, axis: int) -> bool:
    first_map = x.cells.select(axis, 0) < math.prod(x.node.shape[1:])
    return x.cells.shape[axis] == x.node.shape[0] and (len(x.node.shape) == 1 or bool(first_map.all()))


def _kernel_size(weight: Tensor) -> Pair:
    if weight.ndim != 4:
        raise Unsupported("unless it is two-dimensional")
    return weight.shape[2], weight.shape[3]


def _weight_and_bias(weight: Tensor, bias: Tensor | None) -> dict[str, Tensor]:
    return {"weight": weight} if bias is None else {"weight": weight, "bias": bias}


def _scale_and_shift(weight: Tensor | None, bias: Tensor | None) -> dict[str, Tensor]:
    """A norm has both or neither."""
    if weight is None:
        return {} if bias is None else {"weight": torch.ones_like(bias), "bias": bias}
    return {"weight": weight, "bias": torch.zeros_like(weight) if bias is None else bias}
