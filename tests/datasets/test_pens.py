"""Line drawings in any colour are drawings, unless the colour is what tells their classes apart."""

import io
import itertools

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps

from cnnviz.datasets import own
from cnnviz.inputs import Picture
from tests.datasets.pictures import drawn, zipped
from tests.datasets.test_own import from_zip
from tests.inputs.kinds import encode

BALLPOINT, PENS = "#1e2890", ["black", "#1e2890", "red", "green", "orange", "purple", "cyan"]


def data_of(classes, form="PNG", count=6, **options):
    """Each class is a shape, the pens that take turns to draw it, and its paper."""
    files = {}
    for label, (shape, pens, paper) in enumerate(classes):
        for i, pen in zip(range(count), itertools.cycle(pens)):
            lines = Image.open(io.BytesIO(drawn(shape, 100 * label + i))).reduce(2)
            files[f"{label}/{i}"] = encode(ImageOps.colorize(lines, pen, paper), form)
    return from_zip(zipped(files), **options)[0]


@pytest.mark.parametrize(
    ("pen", "paper"),
    [(BALLPOINT, "white"), ("blue", "ivory"), ("red", "white"), ("yellow", "white"), ("lime", "black")],
)
def test_any_pen_gives_the_data_that_a_black_one_does(pen, paper):
    black, coloured = (
        data_of([("ring", [ink], ground), ("square", [ink], ground)], count=3)
        for ink, ground in (("black", "white"), (pen, paper))
    )
    assert coloured.preparation == "handwriting"
    pair = (x.examples.images.flatten(1).float() for x in (black, coloured))
    assert torch.cosine_similarity(*pair).min() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_pens_picked_up_at_random_do_not_matter(seed):
    random = np.random.default_rng(seed)
    classes = [(shape, random.choice(PENS, 6).tolist(), "white") for shape in ("ring", "square", "triangle")]
    assert data_of(classes, "JPEG").preparation == "handwriting"


@pytest.mark.parametrize(
    "classes",
    [
        [("ring", ["red"], "white"), ("ring", ["blue"], "white")],
        [("ring", ["black"], "white"), ("ring", [BALLPOINT], "white")],
        [("ring", ["red", "green"], "white"), ("ring", ["blue", "black"], "white")],
        [("ring", ["blue"], "white"), ("square", ["blue"], "white"), ("ring", ["green"], "white")],
        [("ring", ["black"], "pink"), ("ring", ["black"], "lightgreen")],
    ],
    ids=["two pens", "ballpoint", "two pens each", "only one pair", "paper"],
)
def test_colour_that_tells_classes_apart_is_kept(classes):
    dataset = data_of(classes, "JPEG", 4)
    assert (dataset.preparation, dataset.summary.shape[0]) == ("photo", 3)
    assert data_of(classes, count=3, preparation="handwriting").preparation == "handwriting"


def test_a_class_in_which_no_ink_is_found_is_not_lost():
    dataset = data_of([*[("ring", ["black"], "white")] * 5, ("ring", ["white"], "white")], count=3)
    assert (dataset.preparation, len(dataset.classes)) == ("photo", 6)


@pytest.mark.parametrize("sides", [3, 4, 12])
def test_a_filled_shape_is_no_line_drawing(sides):
    for fill, expected in (("red", False), (None, True)):
        image = Image.new("RGB", (200, 200), "white")
        ImageDraw.Draw(image).regular_polygon((100, 100, 50), sides, 10, fill, outline="red", width=3)
        assert own.is_drawn(Picture.from_image(image)) == expected
