"""Designs to start from."""

from typing import Any, NamedTuple

from cnnviz.building.design import Design, Fields

RELU, NORM, FLATTEN = {"kind": "relu"}, {"kind": "batch_norm"}, {"kind": "flatten"}
POOL = {"kind": "max_pool", "size": 2}


def conv(filters: int, size: int, **more: Any) -> Fields:
    return {"kind": "conv", "filters": filters, "size": size, **more}


def dense(units: int) -> Fields:
    return {"kind": "dense", "units": units}


def same(filters: int) -> Fields:
    """A convolution that keeps its input's size."""
    return conv(filters, 3, padding=1)


class Preset(NamedTuple):
    title: str
    design: Design


def _preset(title: str, *layers: Fields) -> Preset:
    return Preset(title, Design(layers=list(layers)))


# Build opens on the first.
PRESETS = {
    "classic": _preset("Classic", conv(8, 5), RELU, POOL, conv(16, 5), RELU, POOL, FLATTEN, dense(64), RELU),
    # Pooling before batch norm and ReLU leaves them a quarter of the work.
    "quick": _preset(
        "Quick",
        *(conv(16, 6, stride=2), POOL, NORM, RELU),
        *(conv(32, 3), NORM, RELU),
        *(FLATTEN, dense(128), NORM, RELU),
    ),
    "photos": _preset(
        "For photos",
        *(conv(16, 5, padding=2), POOL, NORM, RELU),
        *(same(32), POOL, NORM, RELU),
        *(same(64), NORM, RELU),
        *({"kind": "global_pool"}, FLATTEN),
    ),
    # Shrinking the picture to a quarter at once pays for wider layers after it.
    "many-photos": _preset(
        "For many photos",
        *(conv(32, 6, stride=2, padding=2), POOL, NORM, RELU),
        *(same(64), NORM, RELU, same(64), POOL, NORM, RELU),
        *(same(128), NORM, RELU),
        *({"kind": "global_pool"}, FLATTEN),
    ),
    "residual": _preset(
        "With a skip connection",
        *(conv(16, 4, stride=2), NORM, RELU),
        *(same(16), NORM, RELU, same(16), NORM, {"kind": "add", "back": 6}, RELU),
        *(POOL, FLATTEN),
    ),
    "perceptron": _preset("No convolution", FLATTEN, dense(64), RELU),
    "linear": _preset("One layer", FLATTEN),
}
