"""Stamps that overlap unevenly leave a checkerboard (Odena, Dumoulin and Olah, 2016)."""

from functools import cache

import torch
from torch import Tensor

from cnnviz.datasets import photos
from cnnviz.lessons.kit.blocks import matrix, row, text
from cnnviz.lessons.kit.by_hand import run
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import choice, counter
from cnnviz.lessons.kit.lesson import Section
from cnnviz.lessons.kit.pictures import picture
from cnnviz.lessons.segmentation.settings import SegmentationSettings
from cnnviz.lessons.segmentation.upsampling import transposed
from cnnviz.network.layers import Conv, Upsample

FLAT, SIDE = 4, 32  # the sides of the map of ones, and of the photo


@cache
def grey_photo() -> Tensor:
    return photos.load("astronaut", SIDE).mean(0, keepdim=True)


def grown(s: SegmentationSettings, values: Tensor) -> Tensor:
    ones = torch.ones(s.window, s.window)
    if s.growth == "transposed":
        return transposed(values, ones, s.stride).output
    layers = [Upsample("larger", s.stride), Conv("output", 1, s.window, bias=False)]
    return run(values, layers, {"output.weight": ones}).output


def finding(s: SegmentationSettings, counts: Tensor) -> str:
    if s.growth == "resize":
        return (
            "Nearest upsampling only copies, and the ordinary convolution after it treats every cell alike. "
            f"Each adds up {int(counts.max())} products, so there is no checkerboard, at any size."
        )
    inner = counts[0, s.window - 1 : 1 - s.window, s.window - 1 : 1 - s.window]
    least, most = int(inner.min()), int(inner.max())
    if least == most:
        return (
            f"The stride divides the filter's size exactly, so away from the border every cell gets {most} "
            f"stamp{'s' * (most > 1)}. The checkerboard is gone."
        )
    if least == 0:
        return "The stride is longer than the filter, so no stamp reaches the cells in between. They stay 0."
    return (
        f"A stride of {s.stride} does not divide a filter size of {s.window}, so some cells get {most} "
        f"stamps and others only {least}. That prints a **checkerboard** which was never in the picture."
    )


@cached
def section(s: SegmentationSettings) -> Section:
    counts = grown(s, torch.ones(FLAT, FLAT))
    most = float(counts.max())
    ways = {"transposed": "Transposed convolution", "resize": "Nearest, then convolution"}
    return Section(
        "A checkerboard from nowhere",
        [
            "Make every input 1, and every weight 1. Each output of a transposed convolution then counts the "
            "stamps that reach it. A flat map ought to stay flat.",
            row(text(finding(s, counts)), note=True),
            "Stamps land evenly if the stride divides the size. The U-Net below has 2 for both. Unequal "
            "weights can still print a pattern then, so a surer cure is to copy cells, and then convolve.",
        ],
        [
            row(
                choice(s, "growth", "", ways),
                counter(s, "window", "Filter size"),
                counter(s, "stride", "Stride"),
            ),
            row(
                matrix(
                    f"From a {FLAT}×{FLAT} map of ones",
                    counts[0],
                    "counts",
                    cell=max(24, min(30, 280 // len(counts[0]))),
                ),
                picture("From a photo", grown(s, grey_photo()), "photo", limit=most, side=312),
                picture("The photo", grey_photo(), side=80),
            ),
        ],
        clicks=[{"window": 4}, {"growth": "resize"}],
    )


def code(s: SegmentationSettings) -> list[str]:
    transposing = f"F.conv_transpose2d(x, ones, stride={s.stride})"
    resizing = f"F.conv2d(F.interpolate(x, scale_factor={s.stride}), ones)"
    return [
        f"def grow(x, ones=torch.ones(1, 1, {s.window}, {s.window})):",
        f"    return {transposing if s.growth == 'transposed' else resizing}\n",
        f"counts = grow(torch.ones(1, 1, {FLAT}, {FLAT}))",
        f'photo = grow(photos.load("astronaut", {SIDE}).mean(0)[None, None])',
    ]
