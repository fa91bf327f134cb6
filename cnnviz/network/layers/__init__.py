"""The layer kinds. To add one, subclass `Layer` and list it in `KINDS`."""

from cnnviz.network.layers.activations import (
    ELU,
    GELU,
    Hardsigmoid,
    Hardswish,
    LeakyReLU,
    Mish,
    PReLU,
    ReLU,
    ReLU6,
    Sigmoid,
    SiLU,
    Softmax,
    Tanh,
    Threshold,
)
from cnnviz.network.layers.base import Layer
from cnnviz.network.layers.joins import Add, Concat, Multiply
from cnnviz.network.layers.local_normalization import LocalContrastNorm, LocalResponseNorm
from cnnviz.network.layers.normalization import BatchNorm, GroupNorm, InstanceNorm, LayerNorm
from cnnviz.network.layers.operation import Operand, Operation
from cnnviz.network.layers.pooling import AdaptivePool, AvgPool, GlobalPool, MaxPool, MedianPool
from cnnviz.network.layers.scaling import LayerScale, Rescale
from cnnviz.network.layers.upsampling import TransposedConv, Upsample
from cnnviz.network.layers.weighted import Conv, Dense, PixelDense
from cnnviz.network.layers.wiring import ChannelShuffle, Dropout, Flatten, Pad, Slice

# The editor lists them in these families, in this order.
FAMILIES: dict[str, tuple[type[Layer], ...]] = {
    "Common": (Conv, ReLU, MaxPool, Flatten, Dense, BatchNorm, Dropout),
    "Joining": (Add, Concat, Multiply),
    "Upsampling": (Upsample, TransposedConv),
    "Pooling": (AvgPool, MedianPool, GlobalPool, AdaptivePool),
    "Activations": (
        *(Tanh, Sigmoid, Threshold, LeakyReLU, PReLU, ReLU6, ELU, GELU, SiLU, Mish),
        *(Hardswish, Hardsigmoid, Softmax),
    ),
    "Normalization": (LayerNorm, GroupNorm, InstanceNorm, LocalContrastNorm, LocalResponseNorm),
    "Others": (PixelDense, Pad, Slice, ChannelShuffle, Rescale, LayerScale, Operation),
}
KINDS = {layer.kind: layer for family in FAMILIES.values() for layer in family}
