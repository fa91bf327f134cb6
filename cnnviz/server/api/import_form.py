"""What the import dialog shows: the model's layers, its trial, and each question with its answer so far."""

from typing import Any

from cnnviz.figures.thumbnails import thumbnail
from cnnviz.importers.endings import gives_one_number
from cnnviz.importers.questions import QUESTIONS, Answers
from cnnviz.importers.report import Tried
from cnnviz.importers.scaling import usual_scalings
from cnnviz.importers.settling import Settled, can_be_kept, missing
from cnnviz.importers.source import Source
from cnnviz.importers.weights.layouts import AS_GIVEN


def form(source: Source, stated: Answers, settled: Settled) -> dict[str, Any]:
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
        "classes": settled.classes,
        "tried": settled.tried and _tried(settled.tried),
        "answers": {
            x: answers[x] for x in source.questions(answers) if answers.get(x) != source.known.get(x)
        },
        "questions": [_question(name, source, stated, settled) for name in QUESTIONS],
        "missing": missing(source, answers),
        "canBeKept": is_ready,
    }


def _tried(tried: Tried) -> dict[str, Any]:
    examples = [
        x._asdict() | {"pixels": thumbnail((255 * x.pixels).round().byte(), x.preparation)}
        for x in tried.examples
    ]
    return tried._asdict() | {"examples": examples}


def _question(name: str, source: Source, stated: Answers, settled: Settled) -> dict[str, Any]:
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
