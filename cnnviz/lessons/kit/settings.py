"""A lesson's settings. They are its whole state, and each is one parameter of its URL."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    ValidationError,
)

from cnnviz.errors import CnnvizError
from cnnviz.inputs import Drawing, Picture

Rows = tuple[tuple[float, ...], ...]
Number = Annotated[float, Field(ge=-1000, le=1000)]


def rows(text: str) -> Rows:
    """A matrix as a URL has it: 1,2;3,4. The browser brings whatever was pasted into this form."""
    try:
        matrix = tuple(tuple(map(float, row.split(","))) for row in text.split(";"))
    except ValueError:
        raise ValueError("A matrix has something in it that is not a number.") from None
    if len(set(map(len, matrix))) > 1:
        raise ValueError("A matrix's rows are not all the same length.")
    return matrix


Matrix = Annotated[tuple[tuple[Number, ...], ...], BeforeValidator(rows)]


def sized(
    least: tuple[int, int], most: tuple[int, int] | None = None, square: bool = False
) -> AfterValidator:
    """Limits on a matrix's rows and columns. A column is taken where a row is wanted."""
    high = most or least

    def check(matrix: Rows) -> Rows:
        if high[0] == 1 and len(matrix[0]) == 1:
            matrix = (tuple(row[0] for row in matrix),)
        found = f"That matrix is {len(matrix)}×{len(matrix[0])}"
        if not (least[0] <= len(matrix) <= high[0] and least[1] <= len(matrix[0]) <= high[1]):
            span = "" if most is None else f" to {high[0]}×{high[1]}"
            raise ValueError(f"{found}, and this one must be {least[0]}×{least[1]}{span} (rows × columns).")
        if square and len(matrix) != len(matrix[0]):
            raise ValueError(f"{found}, and this one must be square.")
        return matrix

    return AfterValidator(check)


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
    moving: bool = False  # the pen is down, so only the first section need be quick to follow it


class Settings(BaseModel):
    """A lesson adds its own fields. Their defaults are its first worked example."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    step: Annotated[int, Field(ge=0, le=1000)] | None = None  # None shows the finished picture
    exercise: Annotated[int, Field(ge=0, le=10**9)] = 0  # the seed of its numbers
    turn: Annotated[int, Field(ge=0, le=3)] = 0  # quarter turns of the learner's own picture, clockwise
    _own: Own = PrivateAttr(Own())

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
    def bounds(cls, key: str) -> tuple[Any, Any]:
        limits = {
            name: getattr(x, name)
            for x in cls.model_fields[key].metadata
            for name in ("ge", "le")
            if hasattr(x, name)
        }
        return limits["ge"], limits["le"]

    def at(self, count: int, resting: int = 0) -> int:
        """The step, kept in range when a change leaves fewer of them."""
        return min(resting if self.step is None else self.step, count - 1)
