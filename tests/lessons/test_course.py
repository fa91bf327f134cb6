"""What holds for every lesson."""

import itertools
import json
import math
import random
import re
from functools import lru_cache

import numpy as np
import pytest
import torch

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import FULL
from cnnviz.lessons import COURSE
from cnnviz.lessons.kit.blocks import replaced, walk
from tests.lessons.shown import Shown, random_change

EXAMPLES = [(path, example) for path, lesson in COURSE.items() for example in lesson.examples]
# The PyTorch on these pages does not start from the pad or the face, and so cannot make these pictures.
NOT_IN_THE_CODE = {
    "localization": {"scene"},
    "landmarks": {"figure", "face"},
    "sliding-windows": {"scene", "window", "heat"},
    "yolo": {"scene"},
}
AS_PYTHON = str.maketrans({"×": "*", "−": "-"})


@lru_cache(maxsize=1)  # many steps and controls leave the code as it was
def variables_of(code):
    variables = {}
    exec(code, variables)
    return variables


def computed(shown):
    """Run the PyTorch on the page. Returns its value for each block that is named after a variable."""
    variables = variables_of(shown.page["code"])
    return {
        name: torch.as_tensor(variables[name], dtype=torch.float64).detach().squeeze().numpy()
        for name, block in shown.named.items()
        if name in variables and "key" not in block  # a block with a key is an input
    }


def agrees(shown, name, expected):
    block, values = shown.named[name], np.array(shown[name])
    if block["type"] != "picture":
        return values.ravel() == pytest.approx(expected.ravel(), rel=1e-4, abs=1e-4)
    limit = block["limit"]  # a picture's cells are clipped to it, and rounded to the nearest of FULL levels
    error = 0.6 * limit / FULL
    return values.shape == expected.shape and np.abs(values - expected.clip(-limit, limit)).max() <= error


def check_code(shown):
    """Returns the names of the blocks that were compared."""
    results = computed(shown)
    for name, expected in results.items():
        assert agrees(shown, name, expected), name
    return list(results)


def check_formulas(shown):
    """Each "arithmetic = number" that a student could put into a calculator holds."""
    checked = 0
    for block in shown.blocks:
        text = block["text"] if block["type"] == "formula" else ""
        text = re.sub(r"(?<=\d),(?=\d{3})", "", text.rpartition(": ")[2]).translate(AS_PYTHON)
        text = re.sub(r"e\^\{([^{}]*)\}", r"exp(\1)", text)
        text = re.sub(r"\^\{(\d+)\}", r"**\1", text)
        text = re.sub(
            r"(ln|tanh) (\S+)", r"\1(\2)", re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))", text)
        )
        sides = [
            side for side in re.split("[=≈]", text) if re.fullmatch(r"([-+*/(), .\d]|exp|max|ln|tanh)+", side)
        ]
        names = {"exp": math.exp, "ln": math.log, "tanh": math.tanh, "max": lambda *x: max(x)}
        error = 0.03 if "≈" in text else 1e-6
        for left, right in itertools.pairwise(sides):
            assert eval(left, names) == pytest.approx(eval(right, names), rel=error, abs=error), text
            checked += 1
    return checked


def end_or_middle(slider, rng):
    return rng.choice([slider["min"], slider["max"], (slider["min"] + slider["max"]) // 2 or slider["min"]])


def wander(path, rng):
    """Settings reached by using the controls at random."""
    settings = {}
    for _ in range(12):
        shown = Shown(path, **settings)
        yield shown
        changes = random_change(shown.blocks, rng, end_or_middle)
        settings = {
            key: x for key, x in (settings | changes | {"step": rng.randrange(20)}).items() if x is not None
        }


@pytest.mark.parametrize(("path", "example"), EXAMPLES)
def test_the_pytorch_on_the_page_computes_what_is_shown(path, example):
    assert check_code(Shown(path, example))


@pytest.mark.parametrize("path", COURSE)
def test_one_wrong_number_in_any_compared_block_is_noticed(path):
    shown = Shown(path)
    for name, expected in computed(shown).items():
        block, wrong = shown.named[name], expected.copy()
        at = np.abs(wrong).argmin()  # a picture does not clip this one
        wrong.flat[at] += (
            2 * block["limit"] / FULL if block["type"] == "picture" else 0.001 * (1 + abs(wrong.flat[at]))
        )
        assert not agrees(shown, name, wrong), name


@pytest.mark.parametrize("path", COURSE)
def test_every_named_picture_is_compared(path):
    shown = Shown(path)
    pictures = {name for name, block in shown.named.items() if block["type"] == "picture"}
    assert pictures - set(computed(shown)) == NOT_IN_THE_CODE.get(path, set())


@pytest.mark.parametrize("path", COURSE)
def test_the_page_stays_true_whatever_the_controls_do(path):
    for seed in range(3):
        for shown in wander(path, random.Random(seed)):
            check_code(shown)
            check_formulas(shown)
            words = replaced(shown.page, lambda block: block | {"planes": None})
            assert not re.search(r"\b(nan|inf)\b", json.dumps(words, allow_nan=False))


@pytest.mark.parametrize("path", COURSE)
def test_the_formulas_hold_at_every_step(path):
    steps = min(Shown(path).page["player"]["steps"], 16)
    assert sum(check_formulas(Shown(path, step=step)) for step in range(steps)) >= steps / 2


@pytest.mark.parametrize("path", COURSE)
def test_exercises_have_fresh_numbers_and_their_steps_end_in_the_answer(path):
    exercises = [COURSE[path].exercise(random.Random(seed)) for seed in range(20)]
    assert len({exercise.answer for exercise in exercises}) >= 4
    for exercise in exercises:
        ends = [
            block["explanation"]["value"]
            if block["type"] == "explanation"
            else float(number.replace("−", "-").replace(",", ""))
            for block in walk(exercise.steps)
            for number in re.findall(r"−?[\d,.]*\d", block.get("text", "0"))[-1:]
        ]
        assert pytest.approx(exercise.answer, abs=1e-4) in ends[-2:]


@pytest.mark.parametrize(
    ("path", "settings"),
    [
        ("stride-and-padding", {"size": 3}),
        ("stride-and-padding", {"size": 1, "window": 7, "dilation": 3, "stride": 6}),
        ("stride-and-padding", {"size": 12, "window": 2, "dilation": 3, "stride": 5}),
        ("stride-and-padding", {"image": "1,2;3,4", "filter": "1,1,1;1,1,1;1,1,1"}),
        ("convolution", {"image": "1,2;3,4"}),
        ("pooling", {"window": 6}),
        ("pooling", {"window": 3}),
        ("pooling", {"image": "1,2,3", "window": 6}),
    ],
)
def test_an_impossible_setting_offers_ones_that_work(path, settings):
    offers = Shown(path, **settings).offers
    assert offers
    for changes in offers.values():
        mended = Shown(path, **{key: x for key, x in (settings | changes).items() if x is not None})
        assert not mended.offers and mended.page["player"]["steps"]


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"image": "1,2;3"}, "not all the same length"),
        ({"image": "1,2;3,"}, "not a number"),
        ({"image": "nan"}, "image"),
        ({"image": "1e9"}, "cannot be"),
        ({"filter": ";".join(["1"] * 6)}, "6×1, and this one must be 1×1 to 5×5"),
        ({"step": "-1"}, "step"),
        ({"photo": "../secret"}, "photo"),
        ({"imge": "1"}, "imge"),
    ],
)
def test_a_setting_that_cannot_be_read_is_named(settings, reason):
    with pytest.raises(CnnvizError, match=reason):
        Shown("convolution", **settings)
