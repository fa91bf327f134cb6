import pytest

from cnnviz import CnnvizError
from cnnviz.evaluation.matching import match

PETS = ["cat", "dog", "guinea pig"]
DIGITS = list("0123456789")


@pytest.mark.parametrize(
    "data, model, numbers",
    [
        (["dog", "cat"], PETS, [1, 0]),
        (["Cat", " DOG ", "guinea_pig", "Guinea-Pig"], PETS, [0, 1, 2, 2]),
        (["cafe\u0301"], ["thé", "café"], [1]),
        (["T-shirt_top"], ["Coat", "T-shirt/top"], [1]),  # a folder's name can have no slash
        (["a", "A"], ["A", "a"], [1, 0]),
        (["-1", "1"], ["1", "-1"], [1, 0]),
        (["tabby cat"], ["tiger", "tabby, tabby cat"], [1]),
        (["tench, Tinca tinca"], ["goldfish", "tench"], [1]),
        (["7 - seven", "0 - zero"], DIGITS, [7, 0]),
        (["2", "0"], PETS, [2, 0]),
        (["07"], DIGITS, [7]),
        (["2", "10"], ["1", "10", "2"], [2, 1]),  # as ImageFolder sorts them
        (["0", "1", "2"], ["1", "10", "2"], [0, 1, 2]),  # never some by name and some by number
        (["crane", "crane"], ["crane", "crane"], [0, 1]),
    ],
)
def test_classes_are_matched_by_name_or_else_by_number(data, model, numbers):
    assert match(data, model) == numbers


@pytest.mark.parametrize(
    "data, model, words",
    [
        (
            ["cat", "dogs", "fox"],
            PETS,
            "no class named “dogs” or “fox”. Its classes are “cat”, “dog” and “guinea pig”",
        ),
        (["cat", "1"], PETS, "no class named “1”"),
        (["1", "2", "3"], PETS, "the label 3, but the model's 3 classes are numbered 0 to 2"),
        (["crane"], ["crane", "cat", "crane"], r"could be the model's class 0 \(“crane”\) or 2"),
        (["Apple - healthy"], ["Tomato - healthy", "Tomato - blight"], "no class named “Apple - healthy”"),
        (["Apple, red"], ["Cherry, red", "Pear"], "no class named “Apple, red”"),
        (PETS, ["0", "1", "2"], "give it the names in its own order"),
    ],
)
def test_a_mismatch_is_named(data, model, words):
    with pytest.raises(CnnvizError, match=words):
        match(data, model)


def test_a_model_without_names_takes_the_numbers_that_the_data_came_with():
    assert match(PETS, ["0", "1", "2"], numbered=True) == [0, 1, 2]
    for model in (DIGITS, ["ant", "bee", "fly"]):
        with pytest.raises(CnnvizError, match="no class named “cat”"):
            match(PETS, model, numbered=True)
