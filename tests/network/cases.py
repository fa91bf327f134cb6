"""Random layers of every kind, each beside an independent way to compute it."""

import random

import numpy as np
import torch
from torch import nn

from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import (
    Add,
    AvgPool,
    BatchNorm,
    Conv,
    Dense,
    Dropout,
    Flatten,
    GlobalPool,
    LocalContrastNorm,
    LocalResponseNorm,
    MaxPool,
    MedianPool,
    ReLU,
    Sigmoid,
    Softmax,
    Tanh,
    Threshold,
)

NAME = "tested"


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
    layer, reference = {
        "conv": (
            Conv(NAME, filters, size, stride, margin, dilation, groups, bias=bias),
            nn.Conv2d(channels, filters, size, stride, margin, dilation, groups, bias),
        ),
        "dense": (Dense(NAME, filters, bias=bias), nn.Linear(int(np.prod(shape)), filters, bias)),
        "threshold": (Threshold(NAME, level), lambda x: (x > level).float()),
        "relu": (ReLU(NAME), nn.ReLU()),
        "sigmoid": (Sigmoid(NAME), nn.Sigmoid()),
        "tanh": (Tanh(NAME), nn.Tanh()),
        "softmax": (Softmax(NAME), nn.Softmax(1)),
        "max_pool": (MaxPool(NAME, size, stride, half), nn.MaxPool2d(size, stride, half)),
        "avg_pool": (AvgPool(NAME, size, stride, half), nn.AvgPool2d(size, stride, half)),
        "median_pool": (MedianPool(NAME, size, stride, half), median_by_numpy(size, stride, half)),
        "global_pool": (
            GlobalPool(NAME, rule),
            nn.AdaptiveMaxPool2d(1) if rule == "max" else nn.AdaptiveAvgPool2d(1),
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
                weights[f"{NAME}.{key}"] = tensor.uniform_(0.5, 2) if kind == "batch_norm" else tensor
    before = [Tanh("before")] if kind == "add" else []
    if kind in ("dense", "softmax"):
        before, reference = [Flatten("before")], nn.Sequential(nn.Flatten(), reference)
    return network_of(shape, *before, layer, weights=weights), reference, 2 * torch.randn(2, *shape)
