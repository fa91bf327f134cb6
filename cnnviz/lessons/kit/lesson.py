"""What a lesson is."""

import json
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypedDict, TypeVar, cast

from cnnviz.lessons.kit.block_types import Block, LinkBlock
from cnnviz.lessons.kit.blocks import replaced, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.onward import Given, into_explore
from cnnviz.lessons.kit.question import Question, ShownQuestion
from cnnviz.lessons.kit.settings import LessonSettings

S = TypeVar("S", bound=LessonSettings)
IMPORTS = "import torch\nimport torch.nn.functional as F\n"
LONGEST_TOUR = 16


@dataclass(frozen=True)
class Section:
    """An instrument, with a few sentences beside it."""

    title: str
    words: Sequence[str | Block]
    instrument: Sequence[Block | None]
    clicks: Sequence[Mapping[str, str | float]] = ()  # after the first section: what a clicker sets, in turn


@dataclass(frozen=True)
class View:
    sections: Sequence[Section]  # the first is on the first screen
    code: Sequence[str]  # lines of PyTorch that compute what is shown
    steps: int = 0  # how many the player has
    tour: Sequence[int] = ()  # the steps that a clicker visits, where all of them would be too many
    first_step: int = 0  # where Step goes from the finished picture
    patience: float = 1  # how many times longer than usual Play stays on a step
    given: Given | None = None  # the input that the link to Explore takes along
    left_behind: str = ""  # what Explore says of settings that it does not take


@dataclass(frozen=True)
class Exercise:
    question: str
    given: Sequence[Block]
    answer: float
    steps: Sequence[Block]  # shown after a wrong guess
    tolerance: float = 0.001


class ShownSection(TypedDict):
    title: str
    words: list[Block]
    instrument: list[Block]
    clicks: list[dict[str, str]]


class Player(TypedDict):
    steps: int
    tour: list[int]
    first: int
    patience: float


class ShownExercise(TypedDict):
    question: str
    given: Sequence[Block]
    answer: float
    steps: Sequence[Block]
    tolerance: float


class LessonPage(TypedDict):
    """A view, a question and an exercise, as the browser gets them."""

    title: str
    examples: list[tuple[str, Mapping[str, str]]]
    sections: list[ShownSection]
    player: Player
    question: ShownQuestion
    exercise: ShownExercise
    code: str
    explore: LinkBlock


def _shown(section: Section) -> ShownSection:
    return {
        "title": section.title,
        "words": [text(x) if isinstance(x, str) else x for x in section.words],
        "instrument": [block for block in section.instrument if block],
        "clicks": [{key: str(x) for key, x in click.items()} for click in section.clicks],
    }


def _out_of_focus(block: Block) -> dict[str, object]:
    return {key: x for key, x in block.items() if key != "focus"}


@cached
def _exercise(make: Callable[[random.Random], Exercise], seed: int) -> ShownExercise:
    return cast(ShownExercise, vars(make(random.Random(seed))))


@dataclass(frozen=True)
class Lesson(Generic[S]):
    path: str
    title: str
    blurb: str
    settings: type[S]
    view: Callable[[S], View]
    exercise: Callable[[random.Random], Exercise]
    examples: Mapping[str, Mapping[str, str]]  # each caption's settings; the first has none
    explore: tuple[str, str]  # what to look for in a real network, and the query that opens it
    cover: Sequence[str] = field(default=())  # the names of the blocks on its card
    retrain: Callable[[S, Path], Iterator[None]] | None = None  # fills a folder, and yields at each step
    rebuild: Callable[[S, Path], Iterator[None]] | None = None  # the same, if more is stored than one run
    question: Question = field(kw_only=True)

    def retrain_into(self, folder: Path, should_continue: Callable[[], bool]) -> None:
        settings = self.settings.read(json.loads((folder / "asked.json").read_bytes()))
        for _ in self.retrain(settings, folder) if self.retrain else ():
            if not should_continue():
                return

    def page(self, settings: S) -> LessonPage:
        view = self.view(settings)
        sections = [_shown(section) for section in view.sections]
        if settings.step is None:  # the finished picture is about no one step
            sections[:1] = replaced(sections[:1], _out_of_focus)
        tour = sorted(set(view.tour)) if view.steps > LONGEST_TOUR else list(range(view.steps))
        return {
            "title": self.title,
            "examples": list(self.examples.items()),
            "sections": sections,
            "player": {
                "steps": view.steps,
                "tour": tour,
                "first": view.first_step,
                "patience": view.patience,
            },
            "question": self.question.shown,
            "exercise": _exercise(self.exercise, settings.exercise),
            "code": "\n".join([IMPORTS, *view.code]),
            "explore": into_explore(*self.explore, view.given, view.left_behind),
        }


def random_rows(rng: random.Random, height: int, width: int, least: int, most: int) -> list[list[int]]:
    return [[rng.randint(least, most) for _ in range(width)] for _ in range(height)]
