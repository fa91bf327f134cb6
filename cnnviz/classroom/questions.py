"""A lesson's exercise or question, put to the room. One is open at a time, and its answers go with it."""

import random
import secrets
import sqlite3
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, TypedDict

from cnnviz.classroom import records
from cnnviz.classroom.pseudonyms import pseudonym
from cnnviz.classroom.roles import check_lecturer
from cnnviz.errors import CnnvizError
from cnnviz.lessons import COURSE
from cnnviz.lessons.kit.block_types import Block
from cnnviz.storage.workspace import Workspace

OPEN_SECONDS = 3 * 3600  # a question that was never closed must not greet next week's class

Task = Literal["question", "exercise"]


class Solution(TypedDict):
    answer: float  # a number, or the place of the right choice
    steps: Sequence[Block]  # an exercise's
    whys: list[str]  # a question's, one for each choice


class Posed(TypedDict):
    title: str  # the lesson's
    text: str
    given: Sequence[Block]
    choices: list[str]  # none, if the answer is a number
    tolerance: float


class QuestionNews(Posed):
    id: str
    lesson: str
    solution: Solution | None  # once the lecturer has shown it


@lru_cache(16)
def _posed(path: str, task: Task, seed: int) -> tuple[Posed, Solution]:
    lesson = COURSE[path]
    if task == "exercise":
        exercise = lesson.exercise(random.Random(seed))
        return (
            Posed(
                title=lesson.title,
                text=exercise.question,
                given=exercise.given,
                choices=[],
                tolerance=exercise.tolerance,
            ),
            Solution(answer=exercise.answer, steps=exercise.steps, whys=[]),
        )
    choices = lesson.question.shown["choices"]
    right = [choice["right"] for choice in choices].index(True)
    return (
        Posed(
            title=lesson.title,
            text=lesson.question.text,
            given=[],
            choices=[x["text"] for x in choices],
            tolerance=0,
        ),
        Solution(answer=right, steps=[], whys=[x["why"] for x in choices]),
    )


def _open(db: sqlite3.Connection) -> sqlite3.Row | None:
    row = db.execute("SELECT * FROM question WHERE asked_at > ?", [time.time() - OPEN_SECONDS]).fetchone()
    return row if row and row["lesson"] in COURSE else None


def news() -> QuestionNews | None:
    with records.reading() as db:
        row = _open(db)
    if row is None:
        return None
    posed, solution = _posed(row["lesson"], row["task"], row["seed"])
    return {
        **posed,
        "id": row["id"],
        "lesson": row["lesson"],
        "solution": solution if row["revealed"] else None,
    }


def preview(lesson: str, task: Task, seed: int) -> QuestionNews:
    return {**_posed(lesson, task, seed)[0], "id": "", "lesson": lesson, "solution": None}


def ask(workspace: Workspace, lesson: str, task: Task, seed: int = 0) -> None:
    check_lecturer(workspace)
    if lesson not in COURSE:
        raise CnnvizError("There is no such lesson.")
    asked = (lesson, task, seed if task == "exercise" else 0)
    with records.writing() as db:
        row = _open(db)
        if row and (row["lesson"], row["task"], row["seed"]) == asked and not row["revealed"]:
            return  # a second click must not throw its answers away
        db.execute("DELETE FROM question")
        db.execute("DELETE FROM answers")
        db.execute(
            "INSERT INTO question VALUES (?, ?, ?, ?, 0, ?)", [secrets.token_hex(8), *asked, time.time()]
        )


def reveal(workspace: Workspace, question: str) -> None:
    """It names the question, since another tab may have asked a new one meanwhile."""
    check_lecturer(workspace)
    with records.writing() as db:
        db.execute("UPDATE question SET revealed = 1 WHERE id = ?", [question])


def close(workspace: Workspace, question: str) -> None:
    check_lecturer(workspace)
    with records.writing() as db:
        if db.execute("DELETE FROM question WHERE id = ?", [question]).rowcount:
            db.execute("DELETE FROM answers")


def answer(workspace: Workspace, question: str, value: float) -> None:
    """It takes the place of this student's earlier answer."""
    with records.writing() as db:
        row = _open(db)
        if row is None or row["id"] != question:
            raise CnnvizError("That question is closed.")
        if row["revealed"]:
            raise CnnvizError("Too late: the answer has been shown.")
        if row["task"] == "question" and value not in range(len(COURSE[row["lesson"]].question.wrong) + 1):
            raise CnnvizError("There is no such choice.")
        db.execute("REPLACE INTO answers VALUES (?, ?)", [pseudonym(workspace, question), value])


def own_answer(workspace: Workspace, question: str) -> float | None:
    with records.reading() as db:
        row = db.execute(
            "SELECT value FROM answers WHERE student = ?", [pseudonym(workspace, question)]
        ).fetchone()
    return row["value"] if row else None


def answers(workspace: Workspace) -> list[float]:
    check_lecturer(workspace)
    with records.reading() as db:
        return [value for (value,) in db.execute("SELECT value FROM answers ORDER BY value")]
