"""Filters that look at the square round each pixel.

They give what those of `scipy.ndimage` do. SciPy visits one pixel at a time, and these take a few passes over
the whole picture, which is several times as fast.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cnnviz.inputs.raster import Grey, Mask, Value, block_means


def maximum_filter(values: NDArray[Value], size: int) -> NDArray[Value]:
    return _extremes(_with_border(values, size // 2, (size - 1) // 2), size, np.maximum)


def minimum_filter(values: NDArray[Value], size: int) -> NDArray[Value]:
    return _extremes(_with_border(values, size // 2, (size - 1) // 2), size, np.minimum)


def closing(grey: Grey, width: float) -> Grey:
    """Fill in whatever is dark and narrower than this share of the longer side. Wide edges stay sharp."""
    reach = round(width * max(grey.shape) / 2) + 1
    # Repeating the border outwards makes a sliver of table along it as wide as a table.
    lightest = _extremes(_with_border(grey, 2 * reach, 2 * reach), 2 * reach + 1, np.maximum)
    return np.ascontiguousarray(_extremes(lightest, 2 * reach + 1, np.minimum))


def edges(grey: Grey) -> Grey:
    """How much the tone changes across each pixel and its neighbours: the morphological gradient."""
    padded = _with_border(grey, 1, 1)
    return _extremes(padded, 3, np.maximum) - _extremes(padded, 3, np.minimum)


def dilation(values: NDArray[Value], tip: Mask) -> NDArray[Value]:
    """The highest value under a round tip."""
    return _under_tip(values, tip, np.maximum)


def erosion(values: NDArray[Value], tip: Mask) -> NDArray[Value]:
    return _under_tip(values, tip, np.minimum)


def median_filter(grey: Grey, size: int) -> Grey:
    """For small pictures, since it copies each pixel's square. The size is odd."""
    squares = sliding_window_view(np.pad(grey, size // 2, "symmetric"), (size, size))
    return np.sort(squares.reshape(*grey.shape, -1))[..., size**2 // 2].copy()


def gaussian_filter(grey: Grey, sigma: float) -> Grey:
    reach = round(4 * sigma)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    blurred, weights = np.pad(grey, reach, "symmetric"), (weights / weights.sum()).astype(np.float32)
    for axis in (0, 1):
        blurred = np.einsum("ijk,k->ij", sliding_window_view(blurred, len(weights), axis), weights)
    return blurred


def sparse_means(grey: Grey, step: int) -> Grey:
    """The mean of the square round every `step`th pixel, whose side is that step."""
    height, width = (-(-side // step) * step for side in grey.shape)
    return block_means(np.pad(grey, (step // 2, step), "symmetric")[:height, :width], step)


def _with_border(values: NDArray[Value], before: int, after: int) -> NDArray[Value]:
    """With its outermost pixels repeated. On a small picture, `np.pad` takes longer than the filter."""
    height, width = values.shape
    padded = np.empty((before + height + after, before + width + after), values.dtype)
    rows = padded[before : before + height]
    rows[:, before : before + width] = values
    rows[:, :before], rows[:, before + width :] = values[:, :1], values[:, -1:]
    padded[:before], padded[before + height :] = rows[0], rows[-1]
    return padded


def _extremes(values: NDArray[Value], size: int, of_two: np.ufunc) -> NDArray[Value]:
    """Of each square that fits. Two runs side by side give one twice as long, so few passes are needed."""
    height, width = values.shape
    flat, count = values.ravel(), values.size
    result, spare = np.empty_like(flat), np.empty_like(flat)
    for stride in (width, 1):  # down, and then across
        covered = 1
        while covered < size:
            step = min(covered, size - covered)
            covered, count = covered + step, count - step * stride
            of_two(flat[:count], flat[step * stride :][:count], out=result[:count])
            flat, result, spare = result, spare, result
    return flat.reshape(height, width)[: height - size + 1, : width - size + 1]


def _under_tip(values: NDArray[Value], tip: Mask, of_two: np.ufunc) -> NDArray[Value]:
    """A round tip is a stack of runs, which are found from the shortest to the longest."""
    reach, (height, width) = len(tip) // 2, values.shape
    padded = _with_border(values, reach, reach)
    runs, half, result = padded[:, reach : reach + width].copy(), 0, values.copy()
    for wanted, row in sorted(zip((tip.sum(axis=1) // 2).tolist(), range(len(tip)), strict=True)):
        while half < wanted:
            half += 1
            of_two(runs, padded[:, reach - half :][:, :width], out=runs)
            of_two(runs, padded[:, reach + half :][:, :width], out=runs)
        of_two(result, runs[row : row + height], out=result)
    return result
