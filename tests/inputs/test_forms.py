"""A form's boxes are not ink, and what is written in them is."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import gaussian_filter

from cnnviz import zoo
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.inputs import Picture, prepare
from cnnviz.inputs.forms import remove_boxes
from cnnviz.recipes.reading import find_in_picture
from tests.inputs import numbers
from tests.inputs.digits import SPEC, drawing, likeness, render

DETECTOR = zoo.load("digit-detector", "cpu")


def read(page):
    return "".join(map(str, find_in_picture(DETECTOR, Picture.from_array(page)).labels.tolist()))


def form(text, style, seed=0, **options):
    return numbers.form([DIGITS[name] for name in text], style, np.random.default_rng(seed), **options)


@pytest.mark.parametrize("style", numbers.FORMS)
@pytest.mark.parametrize("photographed", [False, True])
@pytest.mark.parametrize(("text", "touching"), [("20483", False), ("17061", True)])
def test_a_form_reads_as_its_digits(text, touching, photographed, style):
    assert read(form(text, style, len(style), touching=touching, photographed=photographed)) == text


@pytest.mark.parametrize("style", numbers.FORMS)
@pytest.mark.parametrize("photographed", [False, True])
def test_a_classifier_sees_one_boxed_digit_without_its_box(style, photographed):
    for seed, (name, spare, touching) in enumerate([("1", 0, False), ("4", 0, True), ("0", 3, False)]):
        page = form(name, style, seed, spare=spare, touching=touching, photographed=photographed)
        assert likeness(prepare(Picture.from_array(page), SPEC), prepare(DIGITS[name], SPEC)) > 0.7


@pytest.mark.parametrize("style", numbers.FORMS)
def test_an_empty_form_has_no_ink(style):
    assert Picture.from_array(form("", style, spare=6, photographed=True)).ink is None


def test_a_long_form_whose_ends_are_out_of_the_picture():
    page = form("20483", "comb", spare=20)
    assert read(page) == "20483"
    assert read(page.crop((page.width // 70, 0, page.width * 3 // 4, page.height))) == "20483"


@pytest.mark.parametrize("style", ["separate boxes", "joined boxes", "comb", "table"])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_form_cropped_exactly_to_its_boxes(style, seed):
    page = form("43028", style, seed, spare=0)
    assert read(page.crop(page.point(lambda grey: grey < 200).getbbox())) == "43028"


def test_ones_as_tall_as_their_boxes_stay():
    page = Image.new("L", (560, 140), 255)
    canvas = ImageDraw.Draw(page)
    for left in range(30, 530, 100):
        canvas.rectangle([left, 20, left + 100, 120], outline=0)
    canvas.line([180, 20, 180, 120], fill=0, width=6)
    assert read(page) == "1"


@pytest.mark.parametrize(
    "strokes",
    [
        [[(30, 20), (30, 55), (70, 55)], [(70, 20), (70, 85)]],
        [[(70, 50), (30, 50), (30, 20), (70, 20), (70, 85)]],
        [[(30, 20), (70, 20), (70, 50), (30, 50), (30, 85), (70, 85)]],
        [[(30, 20), (70, 20), (70, 85), (30, 85)], [(30, 52), (70, 52)]],
    ],
    ids=["4", "9", "2", "3"],
)
def test_a_digit_made_of_straight_lines_is_not_a_box(strokes):
    digit = drawing(*strokes)
    picture = Picture.from_array(ImageOps.invert(render(digit, 4)))
    assert likeness(prepare(picture, SPEC), prepare(digit, SPEC)) > 0.9


@pytest.mark.parametrize(("text", "tilt"), [("9", 4), ("53602", 0)])
def test_bold_boxes_that_fill_the_picture(text, tilt):
    page = Image.new("L", (64 * len(text) + 12, 100), 255)
    canvas = ImageDraw.Draw(page)
    for i, name in enumerate(text):
        canvas.rectangle([4 + 64 * i, 4, 71 + 64 * i, 95], outline=0, width=4)
        for stroke in numbers.sized(DIGITS[name], 42, (38 + 64 * i, 50)):
            canvas.line(stroke.ravel().tolist(), fill=20, width=4, joint="curve")
    assert read(page.rotate(tilt, Image.Resampling.BICUBIC, expand=True, fillcolor=255)) == text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("grain", [(1, 1), (1, 12), (4, 4)])
def test_a_texture_loses_next_to_nothing_as_boxes(grain):
    marks = gaussian_filter(np.random.default_rng(0).normal(size=(200, 300)), grain).astype(np.float32)
    marks = (marks / marks.max()).clip(0)
    assert remove_boxes(marks, 0.03).sum() > 0.95 * marks.sum()


def test_a_drawing_of_a_house_keeps_its_walls():
    house = drawing([(25, 45), (75, 45), (75, 90), (25, 90), (25, 45), (50, 15), (75, 45)])
    picture = Picture.from_array(ImageOps.invert(render(house, 4)))
    assert likeness(prepare(picture, SPEC), prepare(house, SPEC)) > 0.9
