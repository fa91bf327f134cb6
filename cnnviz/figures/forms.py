"""The forms in which a cell's explanation reaches the browser. explanation.py fills them in."""

from typing import Literal, NotRequired, TypedDict

from cnnviz.figures.encoding import Heat
from cnnviz.network.explanation import Index, Shape

Ranges = list[list[int]]  # a region: for each axis, its start, count and step


class Located(TypedDict):
    layer: str
    index: Index
    value: float
    sources: list[str]  # those of the layer's inputs that this cell reads
    reads: list[Ranges]  # one in each of those. Empty if it reads nothing, or if that is not known
    field: Ranges | None  # on the input. None likewise


class Rest(TypedDict):
    """The terms that are not listed, as one."""

    count: int
    sum: float


class PixelForm(Located):
    form: Literal["pixel"]
    around: Ranges
    inputs: list[float]


class Channel(TypedDict):
    kernel: int
    inputs: list[float]
    weights: list[float]
    products: list[float]
    sum: float
    whole: NotRequired[list[float]]  # the kernel, where `weights` are only some of it


class ChannelPage(TypedDict):
    first: int  # the rank of its first channel
    previous: int  # a kernel on the page before
    next: int


class ConvolutionForm(Located):
    form: Literal["convolution"]
    channels: list[Channel]
    taps: (
        list[int] | None
    )  # in a transposed convolution, where each of the weights is in its flattened kernel
    page: ChannelPage | None
    rest: Rest | None
    bias: float


class Term(TypedDict):
    index: int
    input: float
    weight: float
    product: float


class Folded(Heat):
    source: Shape | None  # of the maps that the weights were folded back into


class DenseForm(Located):
    form: Literal["dense"]
    terms: list[Term]
    rest: Rest | None
    bias: float
    folded: Folded


class PoolingForm(Located):
    form: Literal["pooling"]
    rule: Literal["max", "average", "median"]
    inputs: list[float] | None  # None if the window is too large to list
    order: list[int] | None
    chosen: list[int]
    count: int  # how many values the result is the mean of
    leftOut: list[int]  # the padding that an average does not count
    sum: float


class SoftmaxForm(Located):
    form: Literal["softmax"]
    classes: list[int]
    scores: list[float]
    shift: float
    exponentials: list[float]
    probabilities: list[float]
    rest: Rest | None
    total: float
    trueClass: int | None
    loss: float | None


class FormulaLine(TypedDict):
    name: str
    formula: str
    value: float


class FormulaForm(Located):
    form: Literal["formula"]
    inputs: list[float] | None  # None if there are too many to list
    names: list[str]  # what the formula calls each of them, or "" if nothing
    given: dict[str, float]
    lines: list[FormulaLine]
    curve: tuple[list[float], list[float]] | None  # its xs, and its ys


class UnworkedForm(Located):
    form: Literal["unworked"]
    operation: str


CellExplanation = (
    PixelForm | ConvolutionForm | DenseForm | PoolingForm | SoftmaxForm | FormulaForm | UnworkedForm
)
