"""Where a chain of convolutions pads, strides and pools. The weights say only what size comes out.

A layout is text with a part for each convolution, as in "pad 1, pool 2; pad 0, stride 2, global average".
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from cnnviz.errors import CnnvizError

AS_GIVEN = "as given"
# The usual changes to a ResNet's first layers, for small pictures.
STEMS = (AS_GIVEN, "first stride 1, no first pool", "first stride 1", "no first pool")
ENDINGS = ("global average", "global max", "adaptive average")
KEPT_A_SIZE, MOST_UNUSUAL = 24, 7

Size = tuple[int, int]


class Stage(NamedTuple):
    padding: int = 0
    stride: int = 1
    pool: int = 1  # the window's side
    pool_stride: int = 1

    def size_after(self, size: Size, kernel: Size) -> Size:
        height, width = (
            (x + 2 * self.padding - k) // self.stride + 1 for x, k in zip(size, kernel, strict=True)
        )
        return (height - self.pool) // self.pool_stride + 1, (width - self.pool) // self.pool_stride + 1

    @property
    def text(self) -> str:
        parts = [f"pad {self.padding}"]
        if self.stride > 1:
            parts.append(f"stride {self.stride}")
        if self.pool > 1:
            stride = "" if self.pool_stride == self.pool else f"/{self.pool_stride}"
            parts.append(f"pool {self.pool}{stride}")
        return ", ".join(parts)


class Layout(NamedTuple):
    stages: tuple[Stage, ...]
    ending: str = ""  # with none, the last maps are flattened as they are

    @property
    def text(self) -> str:
        return (
            ", ".join(filter(None, ["; ".join(stage.text for stage in self.stages), self.ending])) or "flat"
        )


_NUMBER = r"\s*([1-9][0-9]?)"
_STAGE = re.compile(
    rf"(?:pad(?:ding)?\s*([0-9][0-9]?))?[\s,]*(?:stride{_NUMBER})?[\s,]*(?:pool{_NUMBER}(?:/{_NUMBER})?)?"
)


def layout_from(text: str) -> Layout:
    ending = next((each for each in ENDINGS if text.endswith(each)), "")
    stages = []
    for part in () if text == "flat" else text.removesuffix(ending).rstrip(",; ").split(";"):
        if not (found := _STAGE.fullmatch(part.strip(", "))):
            raise CnnvizError(
                f"“{part.strip()}” is not like “pad 1, stride 2, pool 2”. A layout has such a part for each "
                f"convolution, with semicolons between, and may end in {' or '.join(ENDINGS)}."
            )
        pool = int(found[3] or 1)
        stages.append(Stage(int(found[1] or 0), int(found[2] or 1), pool, int(found[4] or pool)))
    return Layout(tuple(stages), ending)


def checked_layout(text: str) -> str:
    return text if text in STEMS else layout_from(text).text


Ways = list[tuple[float, tuple[Stage, ...]]]
# The ways that maps shrink after a convolution, and how unusual each is.
_SHRINKING = {
    Stage(pool=2, pool_stride=2): 0,
    Stage(): 0.3,
    Stage(stride=2): 1,
    Stage(stride=2, pool=2, pool_stride=2): 2,
    Stage(pool=3, pool_stride=2): 2,
    Stage(pool=3, pool_stride=3): 2,
    Stage(pool=4, pool_stride=4): 2,
    Stage(stride=4, pool=3, pool_stride=2): 3,
}


def _stages(kernel: Size, has_room: bool | None) -> Iterator[tuple[float, Stage]]:
    """Each way to go through one convolution, and how unusual it is."""
    same = (min(kernel) - 1) // 2
    for padding in sorted({0, same, min(1, same), min(2, same + 1)}):
        for stage, unusual in _SHRINKING.items():
            against = has_room is not None and has_room != (stage.pool > 1)
            yield unusual + against + 2 * (padding not in (0, same)), stage._replace(padding=padding)


@lru_cache(maxsize=64)
def layouts(
    size: Size, kernels: tuple[Size, ...], room: tuple[bool | None, ...], places: int
) -> list[tuple[float, Layout]]:
    """Those that leave `places` cells in each last map, each with how unusual it is.

    `room` says for each convolution whether a Sequential's numbering leaves room for a pool after it.
    """
    ways: dict[Size, Ways] = {size: [(0, ())]}  # the likeliest few that lead to each size
    for depth, (kernel, has_room) in enumerate(zip(kernels, room, strict=True)):
        further: dict[Size, Ways] = defaultdict(list)
        for (unusual, stage), (before, some) in product(_stages(kernel, has_room), ways.items()):
            if min(after := stage.size_after(before, kernel)) >= 1:
                further[after] += [(cost + unusual + _change(x, stage), (*x, stage)) for cost, x in some]
        likely = {
            after: [x for x in some if x[0] <= MOST_UNUSUAL + depth / 3] for after, some in further.items()
        }
        ways = {after: sorted(some)[:KEPT_A_SIZE] for after, some in likely.items() if some}

    found = []
    for (height, width), some in ways.items():
        endings = {"": 0.0} if height * width == places else {}
        if places == 1 < height * width:
            endings = {"global average": 0, "global max": 2}
        elif height * width > places == round(places**0.5) ** 2:
            endings = {"adaptive average": 4}
        found += [
            (cost + more, Layout(stages, end)) for cost, stages in some for end, more in endings.items()
        ]
    return sorted(found)


def _change(stages: tuple[Stage, ...], stage: Stage) -> float:
    """People pad all their convolutions or none, and keep to one kind of pool and stride."""
    if not stages:
        return 0
    repeated = stage[1:] == stages[-1][1:] and stage[1:] not in ((1, 1, 1), (1, 2, 2))
    return (bool(stage.padding) != bool(stages[-1].padding)) - 0.8 * repeated
