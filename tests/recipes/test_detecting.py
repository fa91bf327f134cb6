"""`cnnviz predict --model digit-detector`, on files as people save them."""

import json

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps

from cnnviz.cli import main
from cnnviz.datasets.sample_drawings import DIGITS
from cnnviz.recipes.boxes import iou
from tests.inputs import numbers


def written(size, digits, pen):
    """Each digit is its name, its left and top, and its height. Returns the page and the true boxes."""
    page, boxes = Image.new("L", size, 255), []
    for name, left, top, height in digits:
        points = DIGITS[name].points
        strokes = [
            (x - points.min(0)) * height / np.ptp(points[:, 1]) + (left, top) for x in DIGITS[name].strokes
        ]
        for stroke in strokes:
            ImageDraw.Draw(page).line(stroke.ravel().tolist(), fill=20, width=pen, joint="curve")
        boxes.append([*np.concatenate(strokes).min(0) - pen / 2, *np.concatenate(strokes).max(0) + pen / 2])
    return page, torch.tensor(boxes)


def row_of(text, left, top, height):
    return [(name, left + 0.9 * height * i, top, height) for i, name in enumerate(text)]


PAGES = {
    "wide": ((600, 200), row_of("2027", 60, 40, 120), 10),
    "tall, in ballpoint": ((1500, 2600), row_of("2027", 500, 1900, 200), 6),
    "small": ((120, 50), row_of("2027", 10, 12, 26), 3),
    "cropped close": ((352, 110), row_of("2027", 6, 5, 100), 8),
    "a long strip": ((2400, 160), row_of("3141592653589793238462", 40, 30, 100), 8),
    "mixed sizes": ((900, 700), [("5", 80, 90, 240), ("3", 620, 120, 160), ("8", 380, 500, 100)], 10),
    "two lines": ((700, 400), row_of("314", 90, 40, 110) + row_of("159", 50, 220, 110), 9),
    "one digit": ((300, 300), [("6", 90, 50, 200)], 16),
}


def predicted(path, capsys, model="digit-detector"):
    assert main(["predict", "--model", model, "--json", str(path)]) == 0
    return json.loads(capsys.readouterr().out)["boxes"]


@pytest.mark.parametrize("negative", [False, True])
@pytest.mark.parametrize("name", PAGES)
def test_each_digit_gets_its_label_and_a_box_in_the_files_pixels(name, negative, tmp_path, capsys):
    page, true = written(*PAGES[name])
    (ImageOps.invert(page) if negative else page).save(tmp_path / "page.png")
    found = predicted(tmp_path / "page.png", capsys)
    assert [x["label"] for x in found] == [digit[0] for digit in PAGES[name][1]]
    assert iou(torch.tensor([x["box"] for x in found]), true).min() > 0.5
    assert all(0.3 <= x["score"] <= 1 for x in found)


def test_a_phone_photos_boxes_are_in_its_upright_pixels(tmp_path, capsys):
    page, true = written((3000, 4000), row_of("2027", 500, 2500, 500), 24)
    exif = Image.Exif()
    exif[0x0112] = 6
    page.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "photo.jpg", exif=exif)
    assert iou(torch.tensor([x["box"] for x in predicted(tmp_path / "photo.jpg", capsys)]), true).min() > 0.6


@pytest.mark.parametrize("model", ["digit-detector", "digit-localizer"])
def test_blank_paper_has_no_boxes_and_one_digit_has_one(model, tmp_path, capsys):
    Image.new("RGB", (400, 300), "ivory").save(tmp_path / "blank.png")
    assert predicted(tmp_path / "blank.png", capsys, model) == []
    page, true = written((400, 400), [("4", 220, 40, 150)], 12)
    page.save(tmp_path / "4.png")
    (found,) = predicted(tmp_path / "4.png", capsys, model)
    assert found["label"] == "4" and iou(torch.tensor(found["box"]), true[0]) > 0.6


@pytest.mark.parametrize("tilt", [-15, -4, 4, 15])
@pytest.mark.parametrize("rows", [["23478"], ["90561", "2347", "865320"]])
def test_a_tilted_page_keeps_its_reading_order(rows, tilt, tmp_path, capsys):
    digits = [[DIGITS[name] for name in row] for row in rows]
    numbers.rows_of(digits, tilt, np.random.default_rng(1)).save(tmp_path / "page.png")
    assert "".join(x["label"] for x in predicted(tmp_path / "page.png", capsys)) == "".join(rows)


def test_a_page_of_a_hundred_small_digits_loses_none(tmp_path, capsys):
    lines = [row_of("31415926535897932384", 60, 50 + 70 * row, 36) for row in range(5)]
    written((1200, 900), [digit for line in lines for digit in line], 3)[0].save(tmp_path / "page.png")
    assert "".join(x["label"] for x in predicted(tmp_path / "page.png", capsys)) == "31415926535897932384" * 5


@pytest.mark.parametrize(
    ("rows", "text", "height"), [(3, "31415926", 60), (14, "31415926535", 30), (1, "111", 90)]
)
def test_writing_that_fills_the_picture_is_not_ruling_or_a_pattern(rows, text, height, tmp_path, capsys):
    digits = [x for row in range(rows) for x in row_of(text, 10, 8 + 1.4 * height * row, height)]
    size = int(0.9 * height * len(text)) + 10, int(height * (1.4 * rows - 0.4)) + 16
    written(size, digits, height // 9)[0].save(tmp_path / "page.png")
    assert "".join(x["label"] for x in predicted(tmp_path / "page.png", capsys)) == text * rows
