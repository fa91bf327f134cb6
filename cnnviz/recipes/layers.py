"""Layers that several of the tasks' networks share."""

from cnnviz.network.layers import Conv, Dense, Flatten, Layer, MaxPool, ReLU, Sigmoid


def features(*filters: int, pools: int) -> list[Layer]:
    """A first convolution that halves the picture, and then 3×3 ones, of which the first few are pooled."""
    layers: list[Layer] = [Conv("conv1", filters[0], 5, stride=2, padding=2), ReLU("relu1")]
    for n, count in enumerate(filters[1:], 2):
        layers += [Conv(f"conv{n}", count, 3, padding=1), ReLU(f"relu{n}")]
        layers += [MaxPool(f"pool{n}")] if n - 1 <= pools else []
    return layers


def to_a_vector(length: int) -> list[Layer]:
    """From a 64×64 picture to some numbers between 0 and 1."""
    head = [
        Flatten("flatten"),
        Dense("dense1", 160),
        ReLU("relu5"),
        Dense("dense2", length),
        Sigmoid("output"),
    ]
    return [*features(16, 24, 48, 64, pools=3), *head]
