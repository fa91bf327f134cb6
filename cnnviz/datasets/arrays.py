"""Making sense of arrays: which axis holds the colours, and what the labels are called."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from cnnviz.errors import CnnvizError

CHANNELS = (1, 3, 4)
SHAPES = "N×H×W, N×C×H×W, N×H×W×C, or a row for each square picture"


def as_tensor(values: Any) -> Tensor:
    """Bytes stay bytes, other whole numbers become int32, and the rest float32. It may share their memory."""
    if not isinstance(values, Tensor):
        try:
            array = np.asarray(values)
        except ValueError:  # its rows differ in length
            array = np.empty(0, object)
        if array.dtype.kind not in "buif":
            raise CnnvizError(f"The pictures must be numbers, and these are {type(values).__name__}.")
        kind = np.uint8 if array.dtype == np.uint8 else np.float32 if array.dtype.kind == "f" else np.int32
        values = torch.from_numpy(np.require(array, kind, ["C", "W"]))
    tensor: Tensor = values.detach().cpu()
    return (
        tensor.float()
        if tensor.is_floating_point()
        else tensor
        if tensor.dtype == torch.uint8
        else tensor.int()
    )


def square_shape(count: int) -> tuple[int, int, int] | None:
    """The grey or colour square that has so many values."""
    shapes = [(channels, side := math.isqrt(count // channels), side) for channels in (1, 3)]
    return next((shape for shape in shapes if math.prod(shape) == count and shape[1] > 1), None)


class Arranger:
    """Brings one array's pictures to N×C×H×W, some at a time. The first ones decide how."""

    def __init__(self) -> None:
        self.channels_last: bool | None = None  # in flat rows

    def __call__(self, values: Any) -> Tensor:
        images = as_tensor(values)
        if images.ndim not in (2, 3, 4) or 0 in images.shape[1:]:
            shape = "×".join(map(str, ("N", *images.shape[1:])))
            raise CnnvizError(f"The pictures are {shape}. They must be {SHAPES}.")
        if images.ndim == 2:
            return self._unflattened(images)
        if images.ndim == 3:
            return images[:, None]
        is_last = images.shape[3] in CHANNELS and images.shape[3] < images.shape[1]
        return images.permute(0, 3, 1, 2) if is_last else images

    def _unflattened(self, rows: Tensor) -> Tensor:
        if (shape := square_shape(rows.shape[1])) is None:
            raise CnnvizError(
                f"Each picture is a row of {rows.shape[1]:,} values, which make no square in grey or in "
                "colour. Reshape them to N×H×W or N×H×W×3."
            )
        first = rows.reshape(-1, *shape)
        last = rows.reshape(-1, *shape[1:], shape[0]).permute(0, 3, 1, 2)
        if shape[0] == 3 and self.channels_last is None:
            # Read in the wrong order, a picture is cut up and striped.
            rough = _roughness(first), _roughness(last)
            if max(rough) > 0 and min(rough) > 0.9 * max(rough):
                raise CnnvizError(
                    f"Each picture is a row of {rows.shape[1]:,} values, and they do not show whether all "
                    "the red ones come first, or red, green and blue take turns. Reshape them to "
                    f"N×3×{shape[1]}×{shape[1]} or N×{shape[1]}×{shape[1]}×3, and save them with numpy.savez."
                )
            self.channels_last = rough[1] < rough[0] if max(rough) > 0 else None
        return last if self.channels_last else first


def _roughness(images: Tensor) -> float:
    some = images[:64].float()
    return sum(float(some.diff(dim=axis).abs().mean()) for axis in (2, 3))


def label_names(labels: Any, classes: Sequence[str] = ()) -> list[str]:
    """Of numbers, names, a column of either, or one-hot rows. A number is a place among any `classes`."""
    try:
        array = np.asarray(_plain(labels))
    except ValueError:  # its rows differ in length
        array = np.empty((0, 0, 0))
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    elif array.ndim == 2 and array.dtype.kind in "buif":
        if not (np.allclose(array.sum(1), 1, atol=0.01) and (array >= 0).all()):
            raise CnnvizError(
                f"Each label is a row of {array.shape[1]:,} numbers, but not one-hot. A picture needs "
                "exactly one class."
            )
        array = array.argmax(1)
    if array.ndim != 1:
        raise CnnvizError("Each picture needs one label: a number, a name or a one-hot row.")
    names = [_label_name(label) for label in array.tolist()]
    if not classes or array.dtype.kind not in "buif":
        return names
    if beyond := [name for name in names if not 0 <= int(name) < len(classes)]:
        raise CnnvizError(
            f"One label is {beyond[0]}, but the data names only the classes 0 to {len(classes) - 1}."
        )
    return [classes[int(name)] for name in names]


def _plain(labels: Any) -> Any:
    if isinstance(labels, Tensor):
        return (labels.double() if labels.is_floating_point() else labels).numpy(force=True)
    return [_plain(each) for each in labels] if isinstance(labels, list | tuple) else labels


def _label_name(label: object) -> str:
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if isinstance(label, str) and label.strip():
        return label.strip()
    if isinstance(label, int) or (isinstance(label, float) and label.is_integer()):
        return str(int(label))
    raise CnnvizError(f"A label must be a whole number or a name, and one is {str(label)[:40]!r}.")
