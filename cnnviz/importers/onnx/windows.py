"""The padding and sizes that ONNX's attributes come to, for convolutions, pools and resizing."""

import math
from collections.abc import Sequence
from typing import Any

from cnnviz.importers.nodes import Unsupported
from cnnviz.importers.onnx.tensors import numbers
from cnnviz.network.layers.window import Pair, same_padding

Settings = dict[str, Any]
SAME = ("SAME_UPPER", "SAME_LOWER")


def _spans(size: Sequence[int], settings: Settings) -> list[int]:
    if list(settings.get("kernel_shape", size)) != list(size):
        raise Unsupported("because its kernel_shape is not that of its weights")
    return [
        gap * (length - 1) + 1 for gap, length in zip(settings.get("dilations", [1, 1]), size, strict=True)
    ]


def _stated_padding(settings: Settings) -> list[Pair]:
    mode = settings.get("auto_pad", "NOTSET")
    if mode not in ("NOTSET", "VALID"):
        raise Unsupported("with an unknown auto_pad")
    top, left, bottom, right = settings.get("pads", [0] * 4) if mode == "NOTSET" else [0] * 4
    return [(top, bottom), (left, right)]


def padding(maps: Sequence[int], size: Sequence[int], settings: Settings) -> list[Pair]:
    """Before and after, for the rows and then for the columns."""
    spans, mode = _spans(size, settings), settings.get("auto_pad")
    if mode not in SAME:
        return _stated_padding(settings)
    sides = [same_padding(*each) for each in zip(maps, spans, settings.get("strides", [1, 1]), strict=True)]
    return sides if mode == "SAME_UPPER" else [(after, before) for before, after in sides]


def transposed_padding(maps: Sequence[int], size: Sequence[int], settings: Settings) -> list[Pair]:
    """What a transposed convolution cuts from its output, before and after."""
    spans, mode = _spans(size, settings), settings.get("auto_pad")
    if mode not in SAME and "output_shape" not in settings:
        return _stated_padding(settings)
    sides = []
    for axis, stride in enumerate(settings.get("strides", [1, 1])):
        uncut = (maps[axis] - 1) * stride + spans[axis] + settings.get("output_padding", [0, 0])[axis]
        wanted = settings["output_shape"][-2:][axis] if "output_shape" in settings else maps[axis] * stride
        half, rest = (uncut - wanted) // 2, (uncut - wanted + 1) // 2
        sides.append((half, rest) if mode == "SAME_UPPER" else (rest, half))
    return sides


def resized_shape(shape: Sequence[int], scales: Any, sizes: Any, settings: Settings) -> list[int]:
    """The batch stays as it is, whatever size of batch the file was exported with."""
    new, scales = list(shape), numbers(settings.get("scales", scales))
    axes = numbers(settings.get("axes")) or range(len(shape))
    for axis, given in zip(axes, scales or numbers(sizes), strict=True):
        exact = shape[axis] * given if scales else given
        if not math.isclose(exact, round(exact), rel_tol=1e-6):
            raise Unsupported("with a scale that does not give a whole size")
        new[axis] = round(exact)
    return [shape[0], *new[1:]]
