"""Random layers of every kind, each beside an independent way to compute it."""

import itertools
import random
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import (
    ELU,
    GELU,
    KINDS,
    AdaptivePool,
    Add,
    AvgPool,
    BatchNorm,
    ChannelShuffle,
    Concat,
    Conv,
    Dense,
    Dropout,
    Flatten,
    GlobalPool,
    GroupNorm,
    Hardsigmoid,
    Hardswish,
    InstanceNorm,
    LayerNorm,
    LayerScale,
    LeakyReLU,
    LocalContrastNorm,
    LocalResponseNorm,
    MaxPool,
    MedianPool,
    Mish,
    Multiply,
    Operand,
    Operation,
    Pad,
    PixelDense,
    PReLU,
    ReLU,
    ReLU6,
    Rescale,
    Sigmoid,
    SiLU,
    Slice,
    Softmax,
    Tanh,
    Threshold,
    TransposedConv,
    Upsample,
)

NAME = "tested"
KINDS_WITH_ARITHMETIC = [kind for kind in KINDS if kind != Operation.kind]


def corners_and_others(shape, rng):
    corners = set(itertools.product(*((0, size - 1) for size in shape)))
    return [*corners, *(tuple(rng.randrange(size) for size in shape) for _ in range(4))]


def network_of(shape, *layers, weights=None):
    network = Network.untrained(Architecture(InputSpec(shape), layers, task="image"))
    return network.with_weights(weights or {})


def median_by_numpy(size, stride, padding):
    def pool(x):
        padded = np.pad(x.numpy(), [(0, 0), (0, 0), (padding[0],) * 2, (padding[1],) * 2])
        windows = np.lib.stride_tricks.sliding_window_view(padded, size, axis=(2, 3))
        return torch.from_numpy(np.median(windows[:, :, :: stride[0], :: stride[1]], axis=(4, 5)))

    return pool


def contrast_by_loops(size):
    def normalize(x):
        out, r = torch.empty_like(x), size // 2
        for n, c, i, j in np.ndindex(*x.shape):
            near = x[n, c, max(i - r, 0) : i + r + 1, max(j - r, 0) : j + r + 1].numpy()
            out[n, c, i, j] = (x[n, c, i, j] - near.mean()) / np.sqrt(near.var() + 1e-5)
        return out

    return normalize


def lopsided_pool_by_loops(rule, size, stride, before, after, ceil, count_padding):
    def windows(length, axis):
        end, start = length + after[axis], -before[axis]
        while start + size[axis] <= end or (
            ceil and start < length and start - stride[axis] + size[axis] < end
        ):
            yield slice(max(start, 0), start + size[axis]), min(start + size[axis], end) - start
            start += stride[axis]

    def one(cells, counted):
        if rule == "max":
            return cells.amax((2, 3))
        return cells.sum((2, 3)) / counted if count_padding else cells.mean((2, 3))

    def pool(x):
        rows, columns = (list(windows(x.shape[2 + axis], axis)) for axis in (0, 1))
        return torch.stack(
            [torch.stack([one(x[:, :, i, j], m * n) for j, n in columns], -1) for i, m in rows], -2
        )

    return pool


class ChannelsLast(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class Scaled(nn.Module):
    def __init__(self, channels):
        super().__init__()
        self.weight = nn.Parameter(torch.ones(channels))

    def forward(self, x):
        return torch.einsum("nchw,c->nchw", x, self.weight)


def random_case(kind, seed):
    """A network whose last layer is of this kind, a reference for it, and an input batch."""
    rng = random.Random(seed)
    torch.manual_seed(seed)

    def two(low, high):
        return rng.randint(low, high), rng.randint(low, high)

    groups = rng.randint(1, 3)
    channels, filters = groups * rng.randint(1, 2), groups * rng.randint(1, 3)
    shape = (channels, *two(7, 10))
    size, stride, dilation, bias = two(1, 4), two(1, 3), two(1, 2), rng.random() < 0.7
    margin, half = two(0, 3), (rng.randint(0, size[0] // 2), rng.randint(0, size[1] // 2))
    odd, level, rule = rng.choice([3, 5]), rng.uniform(-1, 1), rng.choice(["average", "max"])
    response = (rng.randint(1, 5), rng.uniform(0.1, 2), rng.uniform(0.5, 1), rng.uniform(1, 2))
    ceil, counts, approximate = rng.random() < 0.5, rng.random() < 0.5, rng.choice(["none", "tanh"])
    output, after, factors = two(1, 12), two(0, 2), [rng.uniform(-2, 2) for _ in range(channels)]
    sides = (margin[1], after[1], margin[0], after[0])
    cut, extra = two(0, 1), tuple(rng.randrange(max(each)) for each in zip(stride, dilation, strict=True))
    border, blends = rng.choice(["zeros", "reflect", "replicate"]), rng.random() < 0.6
    mode, corners, scaled = "bilinear" if blends else "nearest", blends and ceil, seed % 2 == 0
    whole = scaled or channels == 1  # one value by itself has no variance
    axis, (start, stop) = rng.randrange(3), (rng.randrange(channels), rng.choice([None, 7]))
    layer, reference = {
        "transposed_conv": (
            TransposedConv(NAME, filters, size, stride, cut, extra, dilation, groups, bias=bias),
            nn.ConvTranspose2d(channels, filters, size, stride, cut, extra, groups, bias, dilation),
        ),
        "upsample": (
            Upsample(NAME, stride, mode, corners, None if scaled else output),
            nn.Upsample(*((None, stride) if scaled else (output, None)), mode, corners if blends else None),
        ),
        "pixel_dense": (
            PixelDense(NAME, filters, bias=bias),
            ChannelsLast(nn.Linear(channels, filters, bias)),
        ),
        "prelu": (PReLU(NAME, ceil), nn.PReLU(1 if ceil else channels)),
        "mish": (Mish(NAME), nn.Mish()),
        "hard_swish": (Hardswish(NAME), nn.Hardswish()),
        "hard_sigmoid": (Hardsigmoid(NAME), nn.Hardsigmoid()),
        "layer_norm": (
            LayerNorm(NAME, "all" if whole else "channels", affine=bias, eps=0.1),
            nn.LayerNorm(shape, 0.1, bias) if whole else ChannelsLast(nn.LayerNorm(channels, 0.1, bias)),
        ),
        "group_norm": (GroupNorm(NAME, groups, affine=bias), nn.GroupNorm(groups, channels, affine=bias)),
        "instance_norm": (InstanceNorm(NAME, affine=bias), nn.InstanceNorm2d(channels, affine=bias)),
        "layer_scale": (LayerScale(NAME), Scaled(channels)),
        "slice": (
            Slice(NAME, start, stop, stride[0], ("channels", "rows", "columns")[axis]),
            lambda x: x.index_select(1 + axis, torch.arange(shape[axis])[start : stop : stride[0]]),
        ),
        "channel_shuffle": (ChannelShuffle(NAME, groups), nn.ChannelShuffle(groups)),
        "multiply": (
            Multiply(NAME, inputs=("input", "before")),
            lambda x: x * (x.tanh() if seed % 3 == 0 else x.mean((2, 3), keepdim=True)),
        ),
        "operation": (
            Operation(NAME, "running_sum", (Operand((1, *shape)),), shape, {"axis": 1 + axis}),
            lambda x: x.cumsum(1 + axis),
        ),
        "conv": (
            Conv(NAME, filters, size, stride, margin, dilation, groups, bias=bias),
            nn.Conv2d(channels, filters, size, stride, margin, dilation, groups, bias),
        ),
        "dense": (Dense(NAME, filters, bias=bias), nn.Linear(int(np.prod(shape)), filters, bias)),
        "threshold": (Threshold(NAME, level), lambda x: (x > level).float()),
        "relu": (ReLU(NAME), nn.ReLU()),
        "leaky_relu": (LeakyReLU(NAME, level), nn.LeakyReLU(level)),
        "relu6": (ReLU6(NAME), nn.ReLU6()),
        "elu": (ELU(NAME, level + 1), nn.ELU(level + 1)),
        "gelu": (GELU(NAME, approximate), nn.GELU(approximate)),
        "silu": (SiLU(NAME), nn.SiLU()),
        "sigmoid": (Sigmoid(NAME), nn.Sigmoid()),
        "tanh": (Tanh(NAME), nn.Tanh()),
        "softmax": (Softmax(NAME), nn.Softmax(1)),
        "max_pool": (
            MaxPool(NAME, size, stride, half, ceil),
            nn.MaxPool2d(size, stride, half, ceil_mode=ceil),
        ),
        "avg_pool": (
            AvgPool(NAME, size, stride, half, ceil, count_padding=counts),
            nn.AvgPool2d(size, stride, half, ceil, counts),
        ),
        "median_pool": (MedianPool(NAME, size, stride, half), median_by_numpy(size, stride, half)),
        "global_pool": (
            GlobalPool(NAME, rule),
            nn.AdaptiveMaxPool2d(1) if rule == "max" else nn.AdaptiveAvgPool2d(1),
        ),
        "adaptive_pool": (
            AdaptivePool(NAME, output, rule),
            nn.AdaptiveMaxPool2d(output) if rule == "max" else nn.AdaptiveAvgPool2d(output),
        ),
        "rescale": (
            Rescale(NAME, factors, level),
            lambda x: x * torch.tensor(factors)[:, None, None] + level,
        ),
        "pad": (
            Pad(NAME, margin, after, border),
            lambda x: torch.from_numpy(
                np.pad(
                    x.numpy(),
                    [(0, 0), (0, 0), sides[2:], sides[:2]],
                    {"zeros": "constant", "replicate": "edge"}.get(border, border),
                )
            ),
        ),
        "concat": (
            Concat(NAME, inputs=("before", "input", "before")),
            lambda x: torch.cat([x.tanh(), x, x.tanh()], 1),
        ),
        "batch_norm": (BatchNorm(NAME), nn.BatchNorm2d(channels)),
        "local_contrast_norm": (LocalContrastNorm(NAME, odd), contrast_by_loops(odd)),
        "local_response_norm": (LocalResponseNorm(NAME, *response), nn.LocalResponseNorm(*response)),
        "flatten": (Flatten(NAME), nn.Flatten()),
        "add": (Add(NAME, inputs=("input", "before")), lambda x: x + x.tanh()),
        "dropout": (Dropout(NAME, 0.3), nn.Dropout(0.3)),
    }[kind]

    weights = {}
    if isinstance(reference, nn.Module):
        reference.eval().requires_grad_(False)
        for key, tensor in reference.state_dict().items():
            if tensor.is_floating_point():
                is_plain = kind.endswith(("norm", "scale", "prelu"))  # every weight starts the same
                weights[f"{NAME}.{key.removeprefix('inner.')}"] = (
                    tensor.uniform_(0.5, 2) if is_plain else tensor
                )
    before = [Tanh("before")] if layer.joins else []
    if kind == "multiply" and seed % 3:  # a gate, as maps of one cell or as a vector
        before = [GlobalPool("before")] if seed % 3 == 1 else [GlobalPool("pooled"), Flatten("before")]
    if seed % 3 == 2 and kind == "conv":  # more padding on one side than on the other
        layer, reference.padding = replace(layer, padding_after=after), (0, 0)
        reference = nn.Sequential(nn.ZeroPad2d(sides), reference)
    if seed % 3 == 2 and kind in ("max_pool", "avg_pool"):
        layer = replace(layer, padding_after=(size[0] // 2 - half[0], size[1] // 2))
        reference = lopsided_pool_by_loops(layer.rule, size, stride, half, layer.padding_after, ceil, counts)
    if kind == "dense" or (kind == "softmax" and seed % 2):
        before, reference = [Flatten("before")], nn.Sequential(nn.Flatten(), reference)
    return network_of(shape, *before, layer, weights=weights), reference, 2 * torch.randn(2, *shape)
