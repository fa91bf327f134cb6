"""A network as rows of volumes: a face for a map's rows and columns, and a depth for the number of maps.

Everything here is in pixels, from the top left.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import plotly.graph_objects as go

from cnnviz.figures import words
from cnnviz.figures.colours import CHART_COLOURS, Theme
from cnnviz.figures.style import LETTER_WIDTH, label, translucent
from cnnviz.network import INPUT, Architecture
from cnnviz.network.explanation import Shape
from cnnviz.network.labels import SEPARATOR, labels_of

TALLEST = 124
SLANT = 0.36  # how far a map's columns run back, to the right and up
GAP, LINE_HEIGHT, SKIP_HEIGHT = 8, 16, 8
OPACITIES = {"front": 0.62, "lid": 0.18, "face": 0.34}

Point = tuple[float, float]


class Solid(NamedTuple):
    depth: float
    height: float
    back: float

    def sides(self, x: float, y: float) -> dict[str, list[Point]]:
        """The corners of the three sides that show, when its middle is at this point."""
        left, top = x - (self.depth + self.back) / 2, y - (self.height - self.back) / 2
        right, bottom, back = left + self.depth, top + self.height, self.back
        return {
            "front": [(left, top), (right, top), (right, bottom), (left, bottom)],
            "lid": [(left, top), (left + back, top - back), (right + back, top - back), (right, top)],
            "face": [
                (right, top),
                (right + back, top - back),
                (right + back, bottom - back),
                (right, bottom),
            ],
        }


@dataclass
class Volume:
    name: str
    solid: Solid
    caption: list[str]  # its lines
    learns: bool
    details: str
    x: float = 0
    y: float = 0  # of the solid's middle
    top: float = 0  # of its row's tallest solid

    @property
    def width(self) -> float:
        return GAP + max(self.solid.depth + self.solid.back, LETTER_WIDTH * max(map(len, self.caption)))


class Skip(NamedTuple):
    start: int  # a place among the volumes
    end: int
    level: int  # skips that overlap run at different heights


def drawn_layers(architecture: Architecture) -> dict[str, list[str]]:
    """The layers that get a volume, each with the volumes that it reads.

    One that neither multiplies, joins nor changes the shape would only repeat the volume before it.
    """
    drawn: dict[str, list[str]] = {INPUT: []}
    volume_of = {INPUT: INPUT}
    for layer in architecture.layers:
        reshapes = architecture.shapes[layer.name] != architecture.shape_into(layer)
        if reshapes or len(layer.inputs) > 1 or architecture.multiply_adds_in(layer):
            drawn[layer.name] = [volume_of[name] for name in layer.inputs]
        volume_of[layer.name] = layer.name if layer.name in drawn else volume_of[layer.inputs[0]]
    return drawn


def _solid(shape: Shape, all_shapes: Sequence[Shape]) -> Solid:
    """Rows and columns are to scale. Depth goes with the square root, or 512 maps would dwarf 3."""
    if len(shape) != 3:
        longest = max(math.prod(each) for each in all_shapes if len(each) != 3)
        return Solid(7, 8 + (TALLEST - 12) * math.sqrt(math.prod(shape) / longest), 0)
    cell = TALLEST / max(each[1] + SLANT * each[2] for each in all_shapes if len(each) == 3)
    maps, rows, columns = shape
    return Solid(2 + 3.2 * math.sqrt(maps), max(rows * cell, 2.5), SLANT * max(columns * cell, 2.5))


def _volume(
    name: str, architecture: Architecture, labels: dict[str, str], all_shapes: Sequence[Shape]
) -> Volume:
    shape, details, work = architecture.shapes[name], [], 0
    if name != INPUT:
        layer = architecture.layer(name)
        details.append(f"{name}, from {' and '.join(labels[source] for source in layer.inputs)}")
        if work := architecture.multiply_adds_in(layer):
            details += [f"{architecture.parameters_in(layer):,} parameters", f"{work:,} multiply-adds"]
    hover = "<br>".join([f"<b>{label(labels[name])}</b> {words.size(shape)}", *map(label, details)])
    caption = [*labels[name].split(SEPARATOR), words.size(shape)]
    return Volume(name, _solid(shape, all_shapes), caption, work > 0, hover)


def _skips(drawn: dict[str, list[str]]) -> list[Skip]:
    places = {name: place for place, name in enumerate(drawn)}
    spans = sorted((places[source], places[name]) for name, sources in drawn.items() for source in sources)
    skips: list[Skip] = []
    for start, end in spans:
        if end - start > 1:
            taken = {other.level for other in skips if other.end > start}
            skips.append(Skip(start, end, min(set(range(len(taken) + 1)) - taken)))
    return skips


def _lay_out(volumes: list[Volume], width: float, headroom: float) -> float:
    """Place the volumes in rows, as words are placed in a paragraph, and return the height of it all."""
    rows: list[list[Volume]] = [[]]
    for volume in volumes:
        if rows[-1] and sum(each.width for each in rows[-1]) + volume.width > width:
            rows.append([])
        rows[-1].append(volume)
    bottom = 0.0
    for row in rows:
        is_short = row is rows[-1] and len(rows) > 1
        spare = 0 if is_short else (width - sum(volume.width for volume in row)) / len(row)
        height = max(volume.solid.height + volume.solid.back for volume in row)
        left, top = 0.0, bottom + headroom
        for volume in row:
            volume.x, volume.y, volume.top = left + (volume.width + spare) / 2, top + height / 2, top
            left += volume.width + spare
        bottom = top + height + GAP + LINE_HEIGHT * max(len(volume.caption) for volume in row)
    return bottom


def _skip_lines(skip: Skip, volumes: list[Volume], width: float) -> list[list[Point]]:
    """One line for each row that the skip crosses."""
    start, end, lines = volumes[skip.start], volumes[skip.end], []
    for top in dict.fromkeys(volume.top for volume in volumes[skip.start : skip.end + 1]):
        y = top - GAP - SKIP_HEIGHT * (skip.level + 1)
        leaving = [(start.x + 5, top - GAP), (start.x + 5, y)] if top == start.top else [(0, y)]
        arriving = [(end.x - 5, y), (end.x - 5, top - GAP)] if top == end.top else [(width, y)]
        lines.append(leaving + arriving)
    return lines


def _lines(lines: list[list[Point]], colour: str) -> go.Scatter:
    """Many lines as one trace, since Plotly is slow with hundreds of traces."""
    points = [point for line in lines for point in (*line, (None, None))]
    x, y = [x for x, _ in points], [y for _, y in points]
    return go.Scatter(x=x, y=y, mode="lines", line={"color": colour, "width": 1}, hoverinfo="skip")


def volumes(
    architecture: Architecture, beside: Sequence[Architecture], width: float, theme: Theme
) -> go.Figure:
    """Each layer's output, at a scale that is shared with the networks `beside` it.

    The points that can be clicked are in the order of `drawn_layers`.
    """
    colours, drawn = CHART_COLOURS[theme], drawn_layers(architecture)
    all_shapes = [shape for each in (architecture, *beside) for shape in each.shapes.values()]
    labels = labels_of(architecture)
    placed, skips = [_volume(name, architecture, labels, all_shapes) for name in drawn], _skips(drawn)
    headroom = max((2 * GAP + SKIP_HEIGHT * (skip.level + 1) for skip in skips), default=GAP)
    height = _lay_out(placed, width, headroom)

    figure = go.Figure()
    for learns, colour in ((False, colours.activation), (True, colours.weight)):
        solids = [volume.solid.sides(volume.x, volume.y) for volume in placed if volume.learns == learns]
        for side, opacity in OPACITIES.items():
            outlines = _lines([[*solid[side], solid[side][0]] for solid in solids], colour)
            figure.add_trace(outlines.update(fill="toself", fillcolor=translucent(colour, opacity)))

    figure.add_trace(_lines([x for skip in skips for x in _skip_lines(skip, placed, width)], colours.text))
    ends = [placed[skip.end] for skip in skips]
    figure.add_scatter(
        x=[end.x - 5 for end in ends],
        y=[end.top - GAP for end in ends],
        mode="markers",
        marker={"symbol": "triangle-down", "size": 8, "color": colours.text},
        hoverinfo="skip",
    )

    def caption(volume: Volume) -> str:
        *name, size = map(label, volume.caption)
        return f'<b>{"<br>".join(name)}</b><br><span style="color:{colours.muted}">{size}</span>'

    figure.add_scatter(
        x=[volume.x for volume in placed],
        y=[2 * volume.y - volume.top + GAP / 2 for volume in placed],  # under the row's tallest solid
        text=[caption(volume) for volume in placed],
        mode="text",
        textposition="bottom center",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=[volume.x for volume in placed],
        y=[volume.y for volume in placed],
        hovertext=[volume.details for volume in placed],
        mode="markers",
        marker={"opacity": 0, "size": 28, "color": colours.text},  # they are there to be hovered and clicked
        selected={"marker": {"opacity": 0.25}},
        hoverinfo="text",
    )
    figure.update_traces(unselected={"marker": {"opacity": 1}, "textfont": {"color": colours.text}})
    figure.data[-1].unselected.marker.opacity = 0
    figure.update_xaxes(visible=False, range=[0, width])
    figure.update_yaxes(visible=False, range=[height, 0])
    return figure.update_layout(height=height, showlegend=False, hovermode="closest", hoverdistance=60)
