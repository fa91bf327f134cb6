"""Several networks, each trained on its own bootstrap sample, and their vote."""

import random
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Unpack

import torch
from pydantic import Field

from cnnviz.datasets.sample_drawings import DIGITS, PUZZLES
from cnnviz.inputs import Drawing, prepare
from cnnviz.lessons.ensembles import experiment
from cnnviz.lessons.ensembles.disagreement import corrected_by_vote
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, matrix, readout, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.charts import table
from cnnviz.lessons.kit.controls import counter, pad, prepared, slider
from cnnviz.lessons.kit.experiment import Result, read_result, retrain_button, saved_network
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import equals, fraction, num, percent
from cnnviz.lessons.kit.onward import Given
from cnnviz.lessons.kit.pictures import PictureOptions, picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings
from cnnviz.network import Network

SAMPLES = {"barred-7": PUZZLES["A barred 7"], "4-or-9": PUZZLES["A 4 or a 9?"], "3": DIGITS["3"]}
FEW = 10  # digits in the bootstrap sample that is shown


class EnsembleSettings(LessonSettings):
    sample: Literal["corrected", "barred-7", "4-or-9", "3"] = "corrected"
    draw: Annotated[int, Field(ge=1, le=99)] = 1
    draws: Annotated[int, Field(ge=1, le=FEW)] = FEW
    images: Annotated[int, Field(ge=50, le=2000)] = 500
    members: Annotated[int, Field(ge=2, le=9)] = 5
    seed: Annotated[int, Field(ge=0, le=999)] = 0


def members_of(result: Result) -> tuple[Network, ...]:
    return tuple(saved_network(result.folder, f"member{i + 1}") for i in range(len(result.facts["trained"])))


def sample_for(s: EnsembleSettings, members: tuple[Network, ...]) -> tuple[Drawing, str]:
    """The drawing on the pad, and what to say of it before the vote's outcome."""
    if s.sample != "corrected":
        return SAMPLES[s.sample], ""
    if found := corrected_by_vote(members):
        return found.drawing, f"This is a leaning {found.digit}."
    return SAMPLES["4-or-9"], "This vote corrects no member on any of the sample digits, so here is a puzzle."


def outcome(answers: list[int], winner: int) -> str:
    others = [str(number) for number, answer in enumerate(answers, 1) if answer != winner]
    if not others:
        return f"Every member says **{winner}**."
    if any(answers.count(answer) == answers.count(winner) for answer in set(answers) - {winner}):
        return f"The vote is tied. It goes to **{winner}**, which has the higher mean probability."
    who = f"members {', '.join(others[:-1])} and {others[-1]}" if others[1:] else f"member {others[0]}"
    return f"The vote says **{winner}**, and overrules {who}."


def accuracies(result: Result) -> str:
    each, together = [member["accuracy"] for member in result.facts["trained"]], result.facts["together"]
    mean = sum(each) / len(each)
    if len(each) == 1:
        return "One member alone is no ensemble: its answer is the vote."
    verdict = (
        "The vote beats every member."
        if round(together, 3) > round(max(each), 3)
        else "The vote beats the average member, but not the best."
        if round(together, 3) > round(mean, 3)
        else "In this run, voting did not help."
    )
    return (
        f"On MNIST's 10,000 test digits a member is right {percent(mean)} of the time on average, and the "
        f"vote {percent(together)}. {verdict}"
    )


@cached
def opinions(members: tuple[Network, ...], x: torch.Tensor) -> torch.Tensor:
    return torch.stack([member.trace(x).output for member in members])


def voting(s: EnsembleSettings, result: Result) -> Section:
    """Each step asks one member, and the last counts the votes."""
    facts, trained, members = result.facts, result.facts["trained"], members_of(result)
    step = s.at(len(members) + 1, resting=len(members))
    sample, about = sample_for(s, members)
    drawing, surface = pad(s, sample, side=290)
    votes = [*(["", ""] for _ in members), ["", f"? of {len(members)} votes"]]
    said = "Draw a digit, and the members will vote."
    if (x := prepared(drawing, members[0].architecture.input)) is not None:
        probabilities = opinions(members, x)
        confidences, answers = (part.tolist() for part in probabilities.max(1))
        winner = int(experiment.vote(probabilities))
        cast = [[str(answer), percent(p)] for answer, p in zip(answers, confidences, strict=True)]
        cast.append([str(winner), f"{answers.count(winner)} of {len(members)} votes"])
        votes[: step + 1] = cast[: step + 1]
        said = (
            f"Member {step + 1} says **{answers[step]}**."
            if step < len(members)
            else outcome(answers, winner)
        )
        said = said if s.own.drawing else f"{about} {said}".strip()
    heads = [
        *([f"Member {i}", percent(x["share"]), percent(x["accuracy"])] for i, x in enumerate(trained, 1)),
        ["Ensemble", "", percent(facts["together"])],
    ]
    stopped = len(members) < facts["members"]
    count = f"{len(members)} of {facts['members']}" if stopped else len(members)
    describes = f"{count} members, {facts['images']} digits, seed {facts['seed']}"
    return Section(
        "",
        [
            "An **ensemble** is several networks that vote. Each **member** makes mistakes, but not all "
            "the same ones, so the majority is usually right more often than a member is. Draw a digit to "
            "see them vote.",
            "These members differ because each learnt from its own random sample of the same "
            f"{facts['images']} digits. That way of making an ensemble is called **bagging**.",
            accuracies(result),
        ],
        [
            row(
                surface,
                table(
                    ["", "Digits it saw", "Test accuracy", "Its vote", "Confidence"],
                    [head + vote for head, vote in zip(heads, votes, strict=True)],
                    "votes",
                    large=3,
                    chosen=None if s.step is None else step,
                    focus=True,
                ),
            ),
            text(said, name="outcome", centred=True, focus=True),
            row(slider(s, "images", "Digits"), counter(s, "members", "Members"), counter(s, "seed", "Seed")),
            retrain_button(result, s, describes, stopped),
        ],
    )


@cached
def sampling(s: EnsembleSettings) -> Section:
    drawn = experiment.bootstrap(FEW, s.draw)[: s.draws]
    counts, images = drawn.bincount(minlength=FEW), experiment.few_digits(FEW).images / 255

    def digit(index: int, title: str, **style: Unpack[PictureOptions]) -> Block:
        return picture(title, images[index], "", "ink", side=46, **style)

    everyone = [digit(i, f"{int(n)}×", dim=not n, chosen=i == int(drawn[-1])) for i, n in enumerate(counts)]
    share = 1 - (1 - 1 / s.images) ** s.images
    return Section(
        "Bootstrap samples",
        [
            "A **bootstrap sample** is drawn **with replacement**: pick a digit at random, copy it, put it "
            "back, and repeat until the sample is as large as the data. Some digits come twice, and some "
            "never.",
            f"One draw misses a given digit with probability $1 − {fraction(1, 'n')}$, and all $n$ draws "
            f"must miss for it to be left out. So with {s.images} digits, the share that a sample holds is "
            "about",
            formula(f"1 − (1 − {fraction(1, s.images)})^{{{s.images}}} {equals(share)} {num(share)}"),
            f"For large $n$ that comes to $1 − {fraction(1, 'e')}$, or {percent(1 - 1 / torch.e)}.",
        ],
        [
            column(
                row(*everyone, tight=True),
                title=f"{FEW} digits, and how often each was drawn",
                name="drawn_from",
            ),
            column(
                row(*(digit(i, "") for i in drawn.tolist()), tight=True), title="The sample, draw by draw"
            ),
            row(
                slider(s, "draws", "Draws so far"),
                counter(s, "draw", "Sample"),
                readout("Different digits in it", int(counts.count_nonzero()), "different"),
            ),
        ],
    )


def view(s: EnsembleSettings) -> View:
    code = [
        f"generator = torch.Generator().manual_seed({s.draw})",
        f"drawn = torch.randint({FEW}, ({FEW},), generator=generator)[:{s.draws}]",
        "different = len(drawn.unique())",
        "",
        "def vote(members, x):",
        "    answers = torch.stack([member(x).argmax(1) for member in members])",
        "    return answers.mode(0).values  # a tie goes to the lower class here",
    ]
    result = read_result(s, "ensembles", members_of)
    members = members_of(result)
    given: Given = "drawing" if s.own.drawing else sample_for(s, members)[0]
    return View([voting(s, result), sampling(s)], code, len(members) + 1, patience=5, given=given)


def exercise(rng: random.Random) -> Exercise:
    right = rng.choice([0.6, 0.7, 0.75, 0.8, 0.9])
    p, q, answer = num(right), num(1 - right), right**3 + 3 * right**2 * (1 - right)
    return Exercise(
        "Three members choose between two classes, and their mistakes are independent. "
        "How often is the majority right? Answer between 0 and 1, to two decimals.",
        [matrix("How often each member is right", [[right] * 3], ramp="plain")],
        answer,
        [
            text("Either all three are right, or exactly two are, which can happen in three ways."),
            formula(f"{p} × {p} × {p} + 3 × {p} × {p} × {q} {equals(answer)} {num(answer, 5)}"),
        ],
        tolerance=0.006,
    )


QUESTION = Question(
    "Which five networks gain most from voting?",
    (
        "Five good ones that go wrong on different digits",
        "When one is wrong, the others are mostly right and outvote it. The gain comes from their "
        "differences.",
    ),
    {
        "Five exact copies of the best one that you have": (
            "Copies make the same mistakes, so their vote is that one network's answer."
        ),
        "Five that were trained until they always agree": (
            "If they always agree, the vote changes nothing, even when they are all wrong."
        ),
        "Any five, since a vote beats its best member": (
            "Not always. Four poor members can outvote one good one."
        ),
    },
)

LESSON = Lesson(
    "ensembles",
    "Ensembles",
    "Train several networks on random samples, and let them vote on your digit.",
    EnsembleSettings,
    view,
    exercise,
    {
        "The vote corrects a member": {},
        "A 4 or a 9?": {"sample": "4-or-9"},
        "A barred 7": {"sample": "barred-7"},
        "A clear 3": {"sample": "3"},
    },
    ("See how confident one well-trained network is", "layer=softmax"),
    ["drawn_from"],
    lambda s, folder: experiment.bag(folder, s.images, s.members, s.seed),
    question=QUESTION,
)
