"""Each type of block as the browser gets it, and the options that a lesson may give it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, Required, TypedDict, TypeVar

from cnnviz.figures.colours import Ramp
from cnnviz.figures.description import LayerInfo
from cnnviz.figures.forms import CellExplanation
from cnnviz.figures.overlay import Overlay

T = TypeVar("T", bound=Mapping[str, object])
Changes = Mapping[str, str | float | None]  # new settings by key. None restores a setting's default
Window = Sequence[Sequence[int]]  # the rows and the columns to mark, each as start, count and step
Colours = Ramp | Literal["plain"]


def checked(options: T, kind: Any) -> T:
    """Python lets a misspelt key into a TypedDict, and the browser would ignore it."""
    if unknown := options.keys() - kind.__annotations__.keys():
        known = ", ".join(sorted(kind.__annotations__))
        raise TypeError(f"{kind.__name__} has no option “{min(unknown)}”. It has: {known}.")
    return options


class Style(TypedDict, total=False):
    """Options of every block. All but `focus` are classes in web/lessons/blocks.css."""

    focus: bool  # the player's step is about it
    dim: bool
    waiting: bool  # its numbers are not worked out yet
    top: bool  # line the tops of its blocks up
    tight: bool
    lanes: bool
    note: bool
    flowing: bool  # an arrow in motion
    unbroken: bool
    centred: bool


class Named(Style, total=False):
    name: str  # what the lesson's PyTorch calls the same numbers


class GroupOptions(Named, total=False):
    title: str


class GroupBlock(GroupOptions):
    type: Literal["row", "column", "problem"]
    blocks: "list[Block]"


class TextBlock(Named):
    type: Literal["text", "formula"]
    text: str


class SignBlock(Named):
    type: Literal["sign"]
    text: str
    label: str


class ReadoutOptions(Style, total=False):
    width: int  # in pixels


class ReadoutBlock(ReadoutOptions, Named):
    type: Literal["readout"]
    label: str
    text: str
    values: list[float]  # the number that the text rounds, if it is one


class MatrixOptions(Style, total=False):
    cell: int  # a cell's height in pixels
    chars: int  # how many characters to leave room for
    light: int  # shown as red, green or blue light, by 0, 1 or 2
    rowLabels: Sequence[str] | None
    padding: int  # the width of a border of zeros
    dropped: Sequence[int]  # how many of the last rows and of the last columns are never read
    window: Window | None
    overlay: Sequence[str]  # weights to write in the corners of the window's cells
    filled: int | None  # how many cells have been worked out so far
    stepsACell: int  # with this, clicking a cell moves the player to it,
    firstStep: int  # counting from here
    clears: str  # a setting that a paste restores, since it may no longer suit the matrix
    whole: Sequence[Sequence[float]] | None  # all that was typed, if it is shown cropped


class Sizes(TypedDict):
    """The rows and columns that a matrix may have."""

    least: tuple[int, int]
    most: tuple[int, int]
    square: bool
    words: str


class MatrixBlock(MatrixOptions, Named):
    type: Literal["matrix"]
    title: str
    columns: int
    values: list[float]  # row by row
    texts: list[str]
    ramp: Colours
    limit: float


class EditableBlock(MatrixBlock):
    key: str  # the setting that it edits
    fits: Sizes


class Handle(TypedDict, total=False):
    label: Required[str]
    at: Required[Sequence[float]]  # in shares of the picture
    key: Required[str]  # the setting that it changes
    units: Required[float]  # how many of the setting's units span the picture, or the track
    values: list[list[float]]  # the setting's points,
    moves: Sequence[int]  # and which of them follow it
    track: list[list[float]]  # or else it slides between these two points


class PictureOptions(Style, total=False):
    light: int  # its one plane is shown as red, green or blue light, by 0, 1 or 2
    legend: bool
    axes: Sequence[str]  # labels for across and up
    window: Window
    point: Sequence[str]  # the settings that a click puts its row and column in
    sets: Changes  # what a click changes otherwise
    chosen: bool
    marks: Overlay
    handles: Sequence[Handle]


class PictureBlock(PictureOptions, Named):
    type: Literal["picture"]
    title: str
    id: int
    planes: list[str] | None  # levels in base 64, or None if the browser said that it has them
    shape: list[int]
    ramp: Colours
    limit: float
    side: int  # its width on the page


class WipeBlock(Named):
    type: Literal["wipe"]
    left: PictureBlock
    right: PictureBlock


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


class ChartBlock(ChartOptions, Named):
    type: Literal["chart"]
    title: str
    x: tuple[str, float]  # its label and its end
    series: Sequence[Series]


class Neuron(TypedDict, total=False):
    x: Required[float]
    y: Required[float]
    r: float
    square: bool
    value: float
    ramp: Ramp
    text: str
    label: str  # above it
    beside: str
    under: str
    marked: bool
    dim: bool


class Wire(TypedDict, total=False):
    start: Required[int]  # a neuron's number
    end: Required[int]
    weight: float
    text: str
    along: float  # where the text sits, from 0 to 1
    thin: bool
    gone: bool  # it fades away
    flowing: bool


class DiagramOptions(Named, total=False):
    fields: Sequence[Sequence[int]]  # brackets under runs of nodes, by first and last
    notes: Sequence[tuple[float, float, str]]


class DiagramBlock(DiagramOptions):
    type: Literal["diagram"]
    title: str
    size: tuple[int, int]
    nodes: Sequence[Neuron]
    edges: Sequence[Wire]
    limit: float


class NerveBlock(Named):
    type: Literal["nerve"]
    title: str


class ExplanationOptions(Named, total=False):
    parts: int  # how many show
    digits: int
    classes: Sequence[str]


class ExplanationBlock(ExplanationOptions):
    type: Literal["explanation"]
    explanation: CellExplanation
    layers: list[LayerInfo]


class SliderBlock(Named):
    type: Literal["slider", "counter"]
    key: str
    label: str
    min: float
    max: float
    step: float
    value: float
    text: str
    within: NotRequired[Sequence[float]]  # it moves one number of this row,
    at: NotRequired[int]  # this one


class ButtonsBlock(Named):
    type: Literal["buttons"]
    label: str
    options: list[tuple[str, Changes]]
    chosen: str | None


class UploadBlock(Named):
    type: Literal["upload"]


class PadOptions(Named, total=False):
    side: int
    aspect: float
    pen: float
    marks: Overlay


class PadBlock(PadOptions):
    type: Literal["pad"]
    sample: list[list[int]] | None


class RetrainBlock(Named):
    type: Literal["retrain"]
    text: str
    own: bool  # the learner has a run of their own to go back from
    changed: bool  # the settings are not those of the run on show


class Taken(TypedDict, total=False):
    """The input that a link takes into Explore."""

    pixels: str
    strokes: list[list[int]]
    own: Literal["drawing", "upload"]


class LinkBlock(Named):
    type: Literal["link"]
    caption: str
    query: str
    given: Taken | None
    notice: str  # Explore shows it on arrival


Block = (
    GroupBlock
    | TextBlock
    | SignBlock
    | ReadoutBlock
    | MatrixBlock
    | EditableBlock
    | PictureBlock
    | WipeBlock
    | TableBlock
    | BarsBlock
    | PlotBlock
    | ChartBlock
    | DiagramBlock
    | NerveBlock
    | ExplanationBlock
    | SliderBlock
    | ButtonsBlock
    | UploadBlock
    | PadBlock
    | RetrainBlock
    | LinkBlock
)
