"""What decides a model's answers and is not in its file. Each is a question in the dialog, and an option.

An answer is text, as it is typed or chosen.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pydantic import ValidationError

from cnnviz.errors import CnnvizError, first_problem
from cnnviz.importers import scaling
from cnnviz.importers.weights.layouts import checked_layout
from cnnviz.network import InputSpec
from cnnviz.network.input_spec import Unknown

Answers = dict[str, str]
MAX_SIDE = 4096


class Question(NamedTuple):
    title: str
    options: dict[str, str]  # each answer's caption, the likeliest first
    usual: str | None = None  # what it is unless something says otherwise. Most have no such answer
    typed: Callable[[str], str] | None = None  # checks and tidies an answer that is not among the options
    example: str = ""


def size_from(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"\(?([0-9]{1,4})(?:\s*[x×*,\s]\s*([0-9]{1,4}))?\)?\s*(px|pixels)?", text):
        height, width = int(found[1]), int(found[2] or found[1])
        if 1 <= min(height, width) <= max(height, width) <= MAX_SIDE:
            return height, width
    raise CnnvizError(f"A size is like 224, or 96×128 with the height first. A side is up to {MAX_SIDE}.")


def size_text(size: tuple[int, ...]) -> str:
    return f"{size[-2]}×{size[-1]}"


def _crop(text: str) -> str:
    try:
        share = float(text.replace(",", ".").removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = 0
    if not 0.25 <= share <= 1:
        raise CnnvizError(
            "The crop is “none”, or the share of the shorter side that is kept, from 0.25 to 1."
        )
    return f"{share:.15g}"


def _border(text: str) -> str:
    if not re.fullmatch("[0-9]{1,4}", text):
        raise CnnvizError("The border is a whole number of pixels.")
    return str(int(text))


_ACTIVATIONS = {
    "relu": "ReLU",
    "tanh": "Tanh",
    "sigmoid": "Sigmoid",
    "leaky_relu": "Leaky ReLU, slope 0.01",
    "leaky_relu-0.1": "Leaky ReLU, slope 0.1",
    "leaky_relu-0.2": "Leaky ReLU, slope 0.2",
    "elu": "ELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "relu6": "ReLU6",
    "none": "None",
}
_ORDERS = (
    "norm,activation,pool activation,norm,pool activation,pool,norm "
    "norm,pool,activation pool,norm,activation pool,activation,norm"
)
_NO_YES = {"no": "No", "yes": "Yes"}

QUESTIONS = {
    "layout": Question(
        "Padding, stride and pool of each convolution", {}, None, checked_layout, "pad 1, pool 2; pad 0"
    ),
    "activation": Question("Activation", _ACTIVATIONS),
    "pooling": Question("Pooling", {"max": "Max", "average": "Average"}),
    "dense_activation": Question(
        "Activation between dense layers", {"same": "The same"} | _ACTIVATIONS, "same"
    ),
    "order": Question(
        "Order after each convolution",
        {order: order.replace(",", ", ").capitalize() for order in _ORDERS.split()},
        "norm,activation,pool",
    ),
    "dense_order": Question(
        "Order after each dense layer",
        {"norm,activation": "Norm, activation", "activation,norm": "Activation, norm"},
        "norm,activation",
    ),
    "ending": Question(
        "It ends in", {"softmax": "A softmax", "sigmoid": "A sigmoid for each class"}, "softmax"
    ),
    "segmentation": Question(
        "Its last maps are",
        {"yes": "Scores for each pixel's class", "no": "Something else, with no softmax"},
        "yes",
    ),
    "size": Question("Size of its input", {}, None, lambda text: size_text(size_from(text)), "224"),
    "preparation": Question("It looks at", {"handwriting": "Handwriting, as in MNIST", "photo": "Photos"}),
    "scaling": Question(
        "Pixels in training",
        {name: title for name, (title, _) in scaling.USUAL.items()},
        typed=lambda text: scaling.scaling_from(text).text,
    ),
    "crop": Question(
        "Crop",
        {
            "1": "The middle, at full size",
            "none": "None: the whole picture is squeezed",
            "0.875": "The middle 87.5%, as 224 of 256",
            "0.8": "The middle 80%, as 32 of 40",
            "0.9": "The middle 90%",
            "0.95": "The middle 95%",
        },
        None,
        _crop,
        "0.75",
    ),
    "resampling": Question(
        "Resampling", {"bilinear": "Bilinear", "bicubic": "Bicubic", "nearest": "Nearest"}, "bilinear"
    ),
    "border": Question("Empty border", {"0": "None", "2": "2 pixels, as 28 in 32"}, "0", _border, "4"),
    "inverted": Question("Inverted: dark ink on white, or negatives", _NO_YES, "no"),
    "transposed": Question("Transposed, as EMNIST is", _NO_YES, "no"),
    "on_black": Question("Things are on black, as in Fashion-MNIST", _NO_YES, "no"),
    "bgr": Question("Blue first, as OpenCV reads", _NO_YES, "no"),
}
ABOUT_LAYERS = ("layout", "activation", "pooling", "dense_activation", "order", "dense_order", "ending")
ABOUT_PHOTOS, ABOUT_HANDWRITING = ("crop", "resampling", "on_black", "bgr"), ("border",)
_SWITCHES = ("inverted", "transposed", "on_black", "bgr")


def stated(given: Mapping[str, Any]) -> Answers:
    """From what a user gave, where None or nothing is no answer. A mean and a std make the scaling."""
    said = {
        name: x for name, x in given.items() if x is not None and not (isinstance(x, str) and not x.strip())
    }
    if said.keys() & {"mean", "std"}:
        if "scaling" in said:
            raise CnnvizError("Give the scaling by its name or as a mean and a std, and not both.")
        said["scaling"] = scaling.stated_scaling(said.pop("mean", None), said.pop("std", None)).text
    return {name: _checked(name, x) for name, x in said.items()}


def _checked(name: str, answer: Any) -> str:
    if name not in QUESTIONS:
        raise CnnvizError(f"There is no question “{name}”.")
    question = QUESTIONS[name]
    text = _yes_or_no(answer) if isinstance(answer, bool) else str(answer).strip().lower()
    if text in question.options:
        return text
    if question.typed is None:
        raise CnnvizError(f"“{text}” is no answer for {name}. Choose from: {', '.join(question.options)}.")
    return question.typed(text)


def _yes_or_no(value: bool) -> str:
    return "yes" if value else "no"


def option_for(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def how_to_settle(unknown: Sequence[str]) -> str:
    """`unknown` has questions, or a model file's words for them."""
    layers = ("layout", "activation", "pooling")
    names = [x for name in unknown for x in (layers if name == "activations" else [name]) if x != "crop"]
    options = [option_for(name) for name in names]
    if "crop" in unknown or "preparation" in unknown:
        options.append("for photos --crop (1 or none)")
    return f"Give `cnnviz import` labelled pictures with --data FOLDER, or answer {', '.join(options)}."


def answers_in(spec: InputSpec) -> Answers:
    """Those that it knows."""
    answers = {
        "size": size_text(spec.shape),
        "preparation": spec.preparation,
        "scaling": scaling.Scaling(spec.mean, spec.std).text,
        "crop": "none" if spec.stretched else f"{spec.crop:.15g}",
        "resampling": spec.resampling,
        "border": str(spec.border),
    } | {name: _yes_or_no(getattr(spec, name)) for name in _SWITCHES}
    return {
        name: answer
        for name, answer in answers.items()
        if name not in spec.unknown and not (spec.unknown and answer == QUESTIONS[name].usual)
    }


def spec_with(spec: InputSpec, answers: Answers, unknown: tuple[Unknown, ...] = ()) -> InputSpec:
    """Whatever is not answered stays as it is."""
    changes: dict[str, Any] = {name: answers[name] == "yes" for name in _SWITCHES if name in answers}
    changes |= {name: answers[name] for name in ("preparation", "resampling", "border") if name in answers}
    if "scaling" in answers:
        changes |= scaling.scaling_from(answers["scaling"])._asdict()
    if crop := answers.get("crop"):
        changes |= {"stretched": crop == "none", "crop": 1.0 if crop == "none" else float(crop)}
    try:
        return replace(spec, **changes, unknown=unknown)
    except ValidationError as error:
        raise CnnvizError(f"That does not describe an input ({first_problem(error)}).") from None
