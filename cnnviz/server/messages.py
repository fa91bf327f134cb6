"""What the browser may send. It sends its state whole, so the server need remember nothing."""

import errno
import io
import logging
from functools import cached_property
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import (
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    ValidationError,
    field_validator,
)
from pydantic.alias_generators import to_camel

from cnnviz.errors import CnnvizError, Question, first_problem
from cnnviz.inputs import Picture, read_picture
from cnnviz.inputs.drawing import PAD_UNITS
from cnnviz.interpret.distortion import NONE, Distortion
from cnnviz.interpret.edits import Edit

MAX_POINTS = 20_000
MAX_SHOT_SIDE, MAX_SHOT_BYTES = 640, 400_000
MAX_MAP_SIDE = 1024
MAX_MAPS_A_VIEW = 512
MAX_FILTERS_A_PAGE = 512

Name = Annotated[str, Field(max_length=300)]
Coordinate = Annotated[int, Field(ge=0, le=PAD_UNITS)]
# Not a list, since pydantic would copy an empty one for each view of each frame.
Channels = Annotated[tuple[NonNegativeInt, ...], Field(max_length=MAX_MAPS_A_VIEW)]


class Stale(CnnvizError):
    """The browser spoke of something that the server no longer has. It can catch up by itself."""

    def __init__(self, what: Literal["picture", "model"], text: str) -> None:
        super().__init__(text)
        self.what = what


class Failure(TypedDict):
    error: str
    cause: NotRequired[Literal["question"]]
    stale: NotRequired[Literal["picture", "model"]]


def failure(error: Exception) -> Failure:
    """What the browser is told. Only errors meant for people keep their text."""
    if isinstance(error, ValidationError):
        return {"error": f"The request is not valid ({first_problem(error)})."}
    if isinstance(error, Question):
        return {"error": str(error), "cause": "question"}
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return {"error": "The server's disk is full."}
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS):
        return {"error": f"The server cannot use its own folder: {error.strerror}."}
    if isinstance(error, Stale):
        return {"error": str(error), "stale": error.what}
    if isinstance(error, CnnvizError):
        return {"error": str(error)}
    logging.error("A request failed", exc_info=error)
    return {"error": "Something went wrong. The server's terminal has the details."}


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, alias_generator=to_camel)


class Subject(Message):
    """Which network, and this person's own edits to it."""

    model: Name
    stamp: Name | None = None  # which saving of its file the browser has laid out
    edits: Annotated[list[Edit], Field(max_length=1024)] = []


class Preparation(Message):
    crop: bool = True
    centre: bool = True
    even_width: bool = True


class Input(Message):
    """A picture's id, or else strokes as x, y, x, y, …"""

    picture: Name | None = None
    strokes: list[Annotated[list[Coordinate], Field(min_length=2)]] = []

    @field_validator("strokes")
    @classmethod
    def whole_points(cls, strokes: list[list[int]]) -> list[list[int]]:
        if any(len(stroke) % 2 for stroke in strokes) or sum(map(len, strokes)) > 2 * MAX_POINTS:
            raise ValueError(f"a drawing is up to {MAX_POINTS:,} pairs of x and y")
        return strokes


class Shot(Message):
    """One frame of the camera's video. It comes with the request, and is gone when that is answered."""

    jpeg: Base64Bytes

    @cached_property
    def picture(self) -> Picture:
        """Read as any file is, so that freezing it, which uploads these bytes, gives the same pixels."""
        if len(self.jpeg) > MAX_SHOT_BYTES:
            raise CnnvizError(f"A frame of video can be at most {MAX_SHOT_BYTES // 1000} kB.")
        return read_picture(io.BytesIO(self.jpeg), MAX_SHOT_SIDE)


class Scene(Subject, Input):
    """A network, and what it is looking at."""

    shot: Shot | None = None  # in place of a picture or strokes
    turn: Annotated[int, Field(ge=0, le=3)] = 0  # quarter turns of an upload, clockwise
    as_is: bool = False  # the upload is a lesson's input, and is not prepared again
    steps: Preparation = Preparation()
    distortion: Distortion = NONE

    @property
    def undistorted(self) -> "Scene":
        return self.model_copy(update={"distortion": NONE})


class LayerView(Message):
    """Part of a layer that is on screen: the maps listed, or else the first `count` of its ranking."""

    layer: Name
    channels: Annotated[list[NonNegativeInt], Field(min_length=1, max_length=MAX_MAPS_A_VIEW)] | None = None
    count: Annotated[int, Field(ge=1, le=MAX_MAPS_A_VIEW)] = MAX_MAPS_A_VIEW
    including: Channels = ()  # among those, however quiet
    keeping: Channels = ()  # on screen now. Each keeps its place, unless it has fallen far down the ranking
    side: Annotated[int, Field(ge=1, le=MAX_MAP_SIDE)] = MAX_MAP_SIDE  # larger maps are averaged down to this


class CellRequest(Message):
    """With no index, the layer's cell on the strongest path to the answer."""

    layer: Name
    index: Annotated[tuple[NonNegativeInt, ...], Field(max_length=3)] | None = None
    kernel: NonNegativeInt | None = None  # a convolution's open input channel. None is the first listed
    true_class: NonNegativeInt | None = None


class OverVideoRequest(Message):
    cam_layer: Name | None = None  # with none, there is no Grad-CAM
    target: NonNegativeInt | None = None  # None means the class predicted


class FrameRequest(Message):
    """One request on the live socket."""

    scene: Scene
    shape: tuple[int, int, int] | None = None  # of the input that the browser has laid out
    views: Annotated[list[LayerView], Field(max_length=1100)] = []
    cell: CellRequest | None = None  # to work out in full
    hover: CellRequest | None = None  # only to locate
    moving: bool = False  # the pen is down, so a busy server may leave the explanation until it lifts
    extra: Literal["changes"] | None = None
    map_layers: Annotated[list[Name], Field(max_length=40)] | None = None  # whose data maps are on screen
    maps_for: NonNegativeInt | None = None  # show the maps that matter most to this class
    over_video: OverVideoRequest | None = None  # the camera's picture is on screen, live or frozen


class Why(Scene):
    method: Literal["gradcam", "saliency", "occlusion"]
    target: NonNegativeInt | None = None  # None means the class predicted
    layer: Name = ""  # for Grad-CAM


class LessonRequest(Input):
    """One request on the lessons' socket, with the learner's own picture and drawing."""

    lesson: Name
    moving: bool = False
    settings: Annotated[dict[Name, Annotated[str, Field(max_length=4000)]], Field(max_length=40)] = {}
    have: Annotated[list[int], Field(max_length=100)] = []  # pictures that need not be sent again


class Filters(Subject):
    """A page of one convolution's filters."""

    layer: Name
    first: NonNegativeInt = 0
    count: Annotated[int, Field(ge=1, le=MAX_FILTERS_A_PAGE)] = MAX_FILTERS_A_PAGE
