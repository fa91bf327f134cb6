"""The course as a whole: its parts, its questions, and the links between its lessons."""

import json
import re
from collections import Counter

import pytest

from cnnviz.lessons import COURSE, PARTS
from cnnviz.zoo.famous import FAMOUS
from tests.lessons.shown import Shown

QUESTIONS = {path: lesson.question.shown for path, lesson in COURSE.items()}


def test_each_lesson_is_in_one_part_under_its_own_path():
    assert [path for part in PARTS for path in part.paths] == [lesson.path for lesson in COURSE.values()]


@pytest.mark.parametrize("path", COURSE)
def test_a_question_has_one_right_choice_and_answers_each_with_a_reason(path):
    choices = QUESTIONS[path]["choices"]
    assert QUESTIONS[path]["text"].endswith("?")
    assert not any(choice["text"].endswith(".") for choice in choices)
    assert sorted(choice["right"] for choice in choices) == [False, False, False, True]
    assert len({choice["why"] for choice in choices}) == len({choice["text"] for choice in choices}) == 4
    assert all(len(choice["why"].split()) > 5 and not choice["text"].endswith(".") for choice in choices)
    assert Shown(path, exercise=7).page["question"] == QUESTIONS[path]  # a class sees the same letters


@pytest.mark.parametrize(
    "order", [list, lambda choices: sorted(choices, key=lambda x: len(x["text"]))], ids=["place", "length"]
)
def test_the_right_choice_cannot_be_guessed_by(order):
    places = Counter([x["right"] for x in order(each["choices"])].index(True) for each in QUESTIONS.values())
    assert len(places) == 4 and max(places.values()) < len(COURSE) / 2


def test_links_between_lessons_lead_somewhere():
    links = {path: set(re.findall(r"\]\(([^)]*)\)", Shown(path).text)) for path in COURSE}
    pages = {*COURSE, "train", "build", "evaluate", "architectures", "models"}
    assert set().union(*links.values()) <= pages | {f"architectures?network={name}" for name in FAMOUS}
    assert "architectures?network=vgg16" in links["receptive-field"]
    assert "architectures?network=mobilenetv3-small" in links["efficient-convolutions"]
    assert "batch-norm" in links["normalization"]


@pytest.mark.parametrize("path", COURSE)
def test_each_click_of_a_clicker_changes_its_section_and_can_be_recognised_again(path):
    first, *later = Shown(path).page["sections"]
    assert not first["clicks"]  # it has the player's steps
    assert len({section["title"] for section in (first, *later)}) == 1 + len(later)
    for number, section in enumerate(later, 1):
        clicks, before = section["clicks"], section
        assert all(clicks) and len(set(map(json.dumps, clicks))) == len(clicks)
        for click in clicks:
            now = Shown(path, **click).page["sections"][number]
            assert "step" not in click and now["clicks"] == clicks
            assert now["instrument"] != before["instrument"], click
            before = now
