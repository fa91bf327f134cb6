"""Blocks that compare numbers: tables, bars and curves."""

from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict, Unpack

from torch import Tensor

from cnnviz.figures.encoding import numbers
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.depth import Depth
from cnnviz.lessons.kit.options import Named, Style, checked


class TableOptions(Style, total=False):
    large: int  # the column that matters most
    chosen: int | None  # a row


class TableBlock(TableOptions, Named):
    type: Literal["table"]
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]


class BarsOptions(Style, total=False):
    filled: int | None  # how many have been worked out so far
    chars: int  # the room for a label


class BarsBlock(BarsOptions, Named):
    type: Literal["bars"]
    title: str
    labels: Sequence[str]
    values: list[float]  # from 0 to 1
    texts: Sequence[str]
    chosen: int


class PlotCurve(TypedDict):
    xs: list[float]
    ys: list[float]
    style: Literal["main", "target", "tangent"]


class PlotBlock(Named):
    type: Literal["plot"]
    title: str
    x: tuple[str, float, float]  # its label and its ends
    y: tuple[float, float]
    curves: Sequence[PlotCurve]
    points: list[tuple[float, float]]


class Series(TypedDict):
    label: str
    points: Sequence[Sequence[float]]
    colour: int
    dashed: NotRequired[bool]


class ChartOptions(Style, total=False):
    percent: bool
    zoom: bool  # leave the first, poor points off the bottom
    cursor: float  # a line at this x, where the legend reads its values
    height: int  # in pixels
    stops: Sequence[str]  # labels for x = 0, 1, 2, … Each point is then a dot


class ChartBlock(ChartOptions, Named):
    type: Literal["chart"]
    title: str
    x: tuple[str, float]  # its label and its end
    series: Sequence[Series]


class NumberLineBlock(Named):
    type: Literal["number-line"]
    title: str
    dots: list[float]
    mean: float
    spread: float  # a band reaches this far on each side of the mean
    ends: tuple[float, float]


Charts = TableBlock | BarsBlock | PlotBlock | ChartBlock | NumberLineBlock | Depth


def table(
    heads: Sequence[str], rows: Sequence[Sequence[str]], name: str, **style: Unpack[TableOptions]
) -> TableBlock:
    """The last row is the total."""
    return {"type": "table", "heads": heads, "rows": rows, "name": name, **checked(style, TableOptions)}


def bars(
    title: str,
    labels: Sequence[str],
    values: Tensor,
    texts: Sequence[str],
    chosen: int,
    name: str = "",
    **style: Unpack[BarsOptions],
) -> BarsBlock:
    return {
        "type": "bars",
        "title": title,
        "name": name,
        "labels": labels,
        "values": values.tolist(),
        "texts": texts,
        "chosen": chosen,
        **checked(style, BarsOptions),
    }


def chart(
    title: str, x: tuple[str, float], series: Sequence[Series], name: str, **style: Unpack[ChartOptions]
) -> ChartBlock:
    """Curves that grow as a network trains. `x` is the axis's label and end."""
    lines = [checked(line, Series) for line in series]
    return {
        "type": "chart",
        "title": title,
        "name": name,
        "x": x,
        "series": lines,
        **checked(style, ChartOptions),
    }


@cached
def curve(xs: Tensor, ys: Tensor, style: Literal["main", "target", "tangent"] = "main") -> PlotCurve:
    return {"xs": numbers(xs), "ys": numbers(ys), "style": style}


def plot(
    title: str,
    x: tuple[str, float, float],
    y: tuple[float, float],
    curves: Sequence[PlotCurve],
    points: Sequence[tuple[Any, Any]] = (),
    name: str = "",
) -> PlotBlock:
    """`x` is the axis's label and ends."""
    dots = [(float(across), float(up)) for across, up in points]
    return {"type": "plot", "title": title, "name": name, "x": x, "y": y, "curves": curves, "points": dots}


def number_line(
    title: str, dots: Tensor, mean: float, spread: float, ends: tuple[float, float], **style: Unpack[Named]
) -> NumberLineBlock:
    return {
        "type": "number-line",
        "title": title,
        "dots": numbers(dots),
        "mean": mean,
        "spread": spread,
        "ends": ends,
        **checked(style, Named),
    }
