"""The layer kinds. To add one, subclass `Layer` and list it in `KINDS`."""

from cnnviz.network.layers.activations import ReLU, Sigmoid, Softmax, Tanh, Threshold
from cnnviz.network.layers.base import Layer
from cnnviz.network.layers.normalization import BatchNorm, LocalContrastNorm, LocalResponseNorm
from cnnviz.network.layers.pooling import AvgPool, GlobalPool, MaxPool, MedianPool
from cnnviz.network.layers.weighted import Conv, Dense
from cnnviz.network.layers.wiring import Add, Dropout, Flatten

KINDS: dict[str, type[Layer]] = {
    layer.kind: layer
    for family in (
        (Conv, Dense),
        (Threshold, ReLU, Sigmoid, Tanh, Softmax),
        (MaxPool, AvgPool, MedianPool, GlobalPool),
        (BatchNorm, LocalContrastNorm, LocalResponseNorm),
        (Flatten, Add, Dropout),
    )
    for layer in family
}
