"""What a run's points.jsonl and result.json hold. Stored runs have these keys, so they are not renamed."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from cnnviz.training.evaluation import Report
from cnnviz.training.run import Point

Ending = Literal["finished", "stopped", "diverged"]


@dataclass(frozen=True)
class LoggedPoint(Point):
    steps: int  # in the whole run


class Gain(BaseModel):
    """How many of the extra examples were read rightly, before the run and after it."""

    count: int
    before: int
    after: int


class Result(BaseModel):
    status: Ending
    message: str | None = None
    step: int
    seconds: float
    device: str
    validation: Report
    test: Report
    seen: int | None = None  # test pictures that have a copy among the training pictures
    recordings: int | None = None  # that test pictures are frames of
    extra: Gain | None = None


class Mistakes(BaseModel):
    """The rest of result.json, which is too long for a list of runs."""

    confusion: list[list[int]]
    mistakes: list[int]  # the cell of the confusion matrix that each kept picture is in
