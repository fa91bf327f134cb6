"""A lesson's settings. They are its whole state, and each is one parameter of its URL."""

from collections.abc import Mapping, Set
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, Picture
from cnnviz.interpret.edits import MAX_TYPED

Rows = tuple[tuple[float, ...], ...]
Number = Annotated[float, Field(ge=-MAX_TYPED, le=MAX_TYPED)]


def _number(text: str) -> float:
    top, divided, bottom = text.partition("/")
    return float(top) / float(bottom) if divided else float(top)


def rows(text: str) -> Rows:
    """A matrix as a URL has it: 1,2;0.5,1/9. The browser brings whatever was pasted into this form."""
    try:
        matrix = tuple(tuple(map(_number, row.split(","))) for row in text.split(";"))
    except (ValueError, ZeroDivisionError):
        raise ValueError("A matrix has something in it that is not a number.") from None
    if len(set(map(len, matrix))) > 1:
        raise ValueError("A matrix's rows are not all the same length.")
    return matrix


Matrix = Annotated[tuple[tuple[Number, ...], ...], BeforeValidator(rows)]


@dataclass(frozen=True)
class Fits:
    """Limits on a matrix's rows and columns. A column is taken where a row is wanted."""

    least: tuple[int, int]
    most: tuple[int, int]
    square: bool

    def __call__(self, matrix: Rows) -> Rows:
        if self.most[0] == 1 and len(matrix[0]) == 1:
            matrix = (tuple(row[0] for row in matrix),)
        height, width = len(matrix), len(matrix[0])
        inside = self.least[0] <= height <= self.most[0] and self.least[1] <= width <= self.most[1]
        if not inside or (self.square and height != width):
            raise ValueError(f"That matrix is {height}×{width}, and this one must be {self}.")
        return matrix

    def __str__(self) -> str:
        ends = dict.fromkeys(f"{height}×{width}" for height, width in (self.least, self.most))
        return f"{'square, ' if self.square else ''}{' to '.join(ends)} (rows × columns)"


def sized(
    least: tuple[int, int], most: tuple[int, int] | None = None, square: bool = False
) -> AfterValidator:
    return AfterValidator(Fits(least, most or least, square))


def _in_plain_words(error: ValidationError) -> str:
    problem = error.errors()[0]
    key, reason = problem["loc"][0], problem["msg"]
    if problem["type"] == "extra_forbidden":
        return f"This lesson has no setting named “{key}”."
    if problem["type"] == "value_error":  # one of our own
        return reason.removeprefix("Value error, ")
    return f"The setting “{key}” cannot be “{problem['input']}”."


class Own(NamedTuple):
    """What is the learner's own, and so never goes into a link."""

    picture: Picture | None = None
    drawing: Drawing | None = None
    trained: Path | None = None  # the folder of their own run of the lesson's experiment
    moving: bool = False  # the pen is down, so the view need give only the section with the pad


class LessonSettings(BaseModel):
    """A lesson adds its own fields. Their defaults are its first worked example."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    step: Annotated[int, Field(ge=0, le=1000)] | None = None  # None shows the finished picture
    exercise: Annotated[int, Field(ge=0, le=10**9)] = 0  # the seed of its numbers
    turn: Annotated[int, Field(ge=0, le=3)] = 0  # quarter turns of the learner's own picture, clockwise
    _own: Own = PrivateAttr(Own())

    @field_validator("*", mode="before")
    @classmethod
    def _takes_a_fraction(cls, given: Any, known: ValidationInfo) -> Any:
        if isinstance(given, str) and cls.model_fields[known.field_name or ""].annotation is float:
            with suppress(ValueError, ZeroDivisionError):  # the field itself then refuses it, by name
                return _number(given)
        return given

    @classmethod
    def read(cls, parameters: Mapping[str, str], own: Own | None = None) -> Self:
        try:
            settings = cls.model_validate(parameters)
        except ValidationError as error:
            raise CnnvizError(_in_plain_words(error)) from error
        settings._own = own or Own()
        return settings

    @property
    def own(self) -> Own:
        return self._own

    @classmethod
    def names(cls) -> Set[str]:
        return cls.model_fields.keys()

    @classmethod
    def bounds(cls, key: str) -> tuple[Any, Any]:
        limits = {
            name: getattr(x, name)
            for x in cls.model_fields[key].metadata
            for name in ("ge", "le")
            if hasattr(x, name)
        }
        return limits["ge"], limits["le"]

    @classmethod
    def fits(cls, key: str) -> Fits:
        field = cls.model_fields[key]
        optional = [x for choice in get_args(field.annotation) for x in get_args(choice)]
        checks = [getattr(x, "func", None) for x in (*field.metadata, *optional)]
        return next(check for check in checks if isinstance(check, Fits))

    def at(self, count: int, resting: int = 0) -> int:
        """The step, kept in range when a change leaves fewer of them."""
        return min(resting if self.step is None else self.step, count - 1)
