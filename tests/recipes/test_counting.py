"""A classifier of digits is not asked about several, and one digit in several strokes is still one."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

from cnnviz import zoo
from cnnviz.datasets import mnist
from cnnviz.datasets.sample_drawings import DIGITS, PUZZLES
from cnnviz.inputs import Drawing, Picture
from cnnviz.network import Architecture
from cnnviz.recipes.counting import has_several_digits
from tests.inputs import numbers
from tests.inputs.digits import drawing, render
from tests.server.client import live, look

CLASSIFIER, DETECTOR = zoo.load("digits", "cpu"), zoo.load("digit-detector", "cpu")
IN_SEVERAL_STROKES = {
    "an open 4": drawing([(38, 20), (30, 55), (56, 55)], [(63, 22), (61, 82)]),
    "a 5 with its bar apart": drawing(
        [(38, 24), (35, 47), (60, 50), (64, 70), (32, 80)], [(48, 19), (76, 17)]
    ),
    "a flagged 1 with a foot": drawing([(32, 42), (49, 22)], [(54, 18), (52, 78)], [(34, 84), (70, 84)]),
    "a 7 in three strokes": drawing([(28, 20), (66, 20)], [(71, 22), (44, 84)], [(40, 53), (74, 51)]),
    "a 1 cut by the eraser": drawing([(50, 15), (50, 43)], [(50, 57), (50, 85)]),
    "a 7 cut by the eraser": drawing([(30, 20), (70, 20), (59, 46)], [(53, 60), (43, 85)]),
    **DIGITS,
    **{name: digit for name, digit in PUZZLES.items() if name != "A face"},
}


def several(source, classifier=CLASSIFIER):
    return has_several_digits(source, classifier, DETECTOR)


def as_picture(digit, pen=4):
    return Picture.from_array(ImageOps.invert(render(digit, pen, 150, (200, 200))))


def row(text, gap=0.2, tilt=0):
    return numbers.number([DIGITS[name] for name in text], gap, np.random.default_rng(0), tilt)


@pytest.mark.parametrize("name", IN_SEVERAL_STROKES)
def test_one_digit_is_one_after_each_of_its_strokes_and_with_a_broken_line(name):
    digit = IN_SEVERAL_STROKES[name]
    assert not any(several(Drawing(digit.strokes[:count])) for count in range(len(digit.strokes) + 1))
    broken = numbers.broken(digit, np.random.default_rng(0))
    assert not any(map(several, [broken, as_picture(digit), as_picture(broken)]))


@pytest.mark.parametrize("text", ["11", "10", "47", "382", "2027", "90561", "314159"])
@pytest.mark.parametrize(("gap", "tilt"), [(0.6, 0), (0.1, 0), (0.3, -12)])
def test_a_number_is_several(text, gap, tilt):
    assert several(row(text, gap, tilt)) and several(as_picture(row(text, gap, tilt), pen=2))


def test_digits_that_touch_are_several():
    assert several(row("20", gap=-0.02)) and several(as_picture(row("20", gap=-0.02)))


@pytest.mark.parametrize("rows", [["3", "7"], ["5", "2", "9"], ["1234", "5678", "9012", "3456"]])
def test_rows_and_columns_are_several(rows):
    page = numbers.rows_of([[DIGITS[name] for name in each] for each in rows], 0, np.random.default_rng(0))
    assert several(Picture.from_array(page))


@pytest.mark.parametrize("text", ["868", "2283", "1107", "475771"])
@pytest.mark.parametrize("tilt", [0, 12])
def test_a_close_column_is_several_though_it_looks_like_a_one_from_afar(text, tilt):
    strokes = [
        stroke @ numbers.rotation(tilt)
        for i, name in enumerate(text)
        for stroke in numbers.sized(DIGITS[name], 60, (0, 78 * i))
    ]
    assert several(Picture.from_array(numbers.inked([(stroke, 3, 20) for stroke in strokes], 20)))
    assert several(Drawing([stroke / 600 + (0.5, 0.1) for stroke in strokes]))


@pytest.mark.parametrize("text", ["51", "66", "382"])
@pytest.mark.parametrize("quarters", [1, 3])
def test_a_number_on_its_side_is_several(text, quarters):
    assert several(as_picture(row(text), pen=2).turned(quarters))


def test_a_two_of_straight_lines_is_not_one_digit_above_another():
    corners = np.array([(0, 0), (140, 0), (140, 150), (0, 150), (0, 300), (140, 300)])
    assert not several(Picture.from_array(numbers.inked([(corners, 12, 0)], 100)))


def test_the_face_among_the_samples_still_gets_a_class():
    assert not several(PUZZLES["A face"])


def test_a_digit_on_its_side_is_one():
    assert not any(several(as_picture(DIGITS["3"], 8).turned(quarters)) for quarters in (1, 3))


def test_mnist_files_are_one_each():
    assert not any(several(Picture.from_array(image)) for image in mnist.load("test")[0][:100].numpy())


def test_a_classifier_of_other_drawings_takes_any_marks_as_one():
    own = CLASSIFIER.architecture
    doodles = Architecture(own.input, own.layers, [f"doodle {i}" for i in range(10)])
    assert not several(row("101"), replace(CLASSIFIER, architecture=doodles, dataset=None))
    assert several(row("101"), replace(CLASSIFIER, dataset=None))


def test_a_picture_that_goes_in_as_it_is_is_not_examined():
    own = CLASSIFIER.architecture
    imported = Architecture(replace(own.input, as_is=True), own.layers, own.classes)
    picture = Picture.from_array(render(row("47"), 12).resize((28, 28), Image.Resampling.BOX))
    assert several(picture) and not several(picture, replace(CLASSIFIER, architecture=imported))


def test_under_the_pen_only_finished_strokes_count(server):
    strokes = row("60").in_pad_units()
    with live(server) as socket:

        def says(strokes, moving):
            return look(socket, more={"moving": moving}, strokes=strokes)[0].get("several", False)

        assert [says(strokes, True), says(strokes, False)] == [False, True]
        assert says([*strokes, [0, 0, 1000, 1000, 0, 1000, 1000, 0]], True)
        assert not says(strokes[:1], False)
