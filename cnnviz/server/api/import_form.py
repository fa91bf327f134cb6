"""What the import dialog shows: the model's layers, its trial, and each question with its answer so far."""

from typing import TypedDict

from cnnviz.figures.thumbnails import thumbnail
from cnnviz.importers.endings import classes_as_segmentation, gives_one_number, outputs_in_words
from cnnviz.importers.questions import QUESTIONS, Answers
from cnnviz.importers.report import Tried
from cnnviz.importers.scaling import usual_scalings
from cnnviz.importers.settling import Settled, can_be_kept, missing
from cnnviz.importers.source import Source
from cnnviz.importers.weights.layouts import AS_GIVEN
from cnnviz.network.explanation import Shape


class TriedExample(TypedDict):
    pixels: str
    truth: str
    answer: str
    confidence: float


class TrialReport(TypedDict):
    data: str
    pictures: int
    accuracy: float
    convincing: bool
    examples: list[TriedExample]


class FormQuestion(TypedDict):
    name: str
    title: str
    asked: bool  # it makes a difference to this model
    options: list[tuple[str, str]]  # each answer, and its caption
    answer: str | None
    usual: str | None  # what it is unless something says otherwise
    example: str | None  # of a typed answer, if it takes one
    origin: str  # where the answer comes from


class ImportForm(TypedDict):
    whole: bool  # a cnnviz file that leaves nothing open
    input: Shape | None
    layers: list[str]
    parameters: int
    byOrder: dict[str, str]  # the file's names for the layers that were paired by order
    oneNumber: bool
    pixelClasses: int  # how many classes its last maps are, or could be, the scores of
    outputs: str  # in words, unless it is a plain classifier
    classes: list[str]
    tried: TrialReport | None
    answers: Answers
    questions: list[FormQuestion]
    missing: list[str]
    canBeKept: bool
    data: list[tuple[str, str]]  # the key and title of each data set that it can be tried on


def form(source: Source, stated: Answers, settled: Settled, data: list[tuple[str, str]]) -> ImportForm:
    answers, is_ready = settled.answers, can_be_kept(source, settled.answers)
    architecture = source.network(answers).architecture if is_ready else source.example
    return {
        "whole": source.whole is not None,
        "input": None if "size" in missing(source, answers) else architecture.input.shape,
        "layers": [
            layer.title for layer in architecture.layers if is_ready or architecture.parameters_in(layer)
        ],
        "parameters": architecture.parameters,
        "byOrder": source.given.by_order
        if source.given and answers.get("layout", AS_GIVEN) == AS_GIVEN
        else {},
        "oneNumber": gives_one_number(architecture),
        "pixelClasses": classes_as_segmentation(architecture),
        "outputs": outputs_in_words(architecture),
        "classes": settled.classes,
        "tried": _tried(settled.tried) if settled.tried else None,
        "answers": {
            x: answers[x] for x in source.questions(answers) if answers.get(x) != source.known.get(x)
        },
        "questions": [_question(name, source, stated, settled) for name in QUESTIONS],
        "missing": missing(source, answers),
        "canBeKept": is_ready,
        "data": data,
    }


def _tried(tried: Tried) -> TrialReport:
    examples: list[TriedExample] = [
        {
            "pixels": thumbnail((255 * x.pixels).round().byte(), x.preparation),
            "truth": x.truth,
            "answer": x.answer,
            "confidence": x.confidence,
        }
        for x in tried.examples
    ]
    return {
        "data": tried.data,
        "pictures": tried.pictures,
        "accuracy": tried.accuracy,
        "convincing": tried.convincing,
        "examples": examples,
    }


def _question(name: str, source: Source, stated: Answers, settled: Settled) -> FormQuestion:
    question, answer, is_asked = (
        QUESTIONS[name],
        settled.answers.get(name),
        name in source.questions(settled.answers),
    )
    options = dict(question.options)
    if name == "scaling":
        options = {x: options[x] for x in usual_scalings(source.example.input.shape[0])}
    elif name in ("size", "layout") and is_asked:
        others = {key: x for key, x in stated.items() if key != name}
        options = {shape[name]: shape[name] for _, shape in source.shapes(others, None)}
    if answer and answer not in options:
        options[answer] = f"Mean {answer.replace(' ÷', ' and std')}" if name == "scaling" else answer
    return {
        "name": name,
        "title": question.title,
        "asked": is_asked,
        "options": [(key, caption[0].upper() + caption[1:]) for key, caption in options.items()],
        "answer": answer,
        "usual": None if name in missing(source, settled.answers) else question.usual,
        "example": question.example if question.typed else None,
        "origin": _origin(name, source, stated, settled),
    }


def _origin(name: str, source: Source, stated: Answers, settled: Settled) -> str:
    if name in stated:
        return "your answer"
    is_recorded = name in source.known and source.known[name] == settled.answers.get(name)
    if is_recorded or not (settled.tried and settled.tried.convincing):
        return "from the file" if name in settled.answers else ""
    return "by trial: a close call" if name in settled.tried.close_calls else "by trial"
