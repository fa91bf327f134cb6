"""A question about a lesson's idea. Its wrong choices are things that learners really believe."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypedDict


class Choice(TypedDict):
    text: str
    why: str
    right: bool


class ShownQuestion(TypedDict):
    text: str
    choices: list[Choice]


@dataclass(frozen=True)
class Question:
    text: str
    right: tuple[str, str]  # the choice, and why it is right
    wrong: Mapping[str, str]  # each misconception, and why it is one

    @cached_property
    def shown(self) -> ShownQuestion:
        """Shuffled, so that a choice's place gives nothing away, but alike for a whole class."""
        choices: list[Choice] = [
            {"text": text, "why": why, "right": text not in self.wrong}
            for text, why in (self.right, *self.wrong.items())
        ]
        random.Random(self.text).shuffle(choices)
        return {"text": self.text, "choices": choices}
