"""Each step does its own job and no other's, on drawings and pictures alike."""

import itertools

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from cnnviz.inputs import PEN_WIDTH, Drawing, Picture, Steps, prepare
from cnnviz.inputs.raster import bounding_box, stroke_width
from cnnviz.network import InputSpec
from tests.inputs.digits import DIGITS, SPEC, drawing, likeness, render

# A 7 that is 0.3 of the pad high, up and to the left of the middle.
SMALL_SEVEN = Drawing([(stroke - 0.5) / 2 + 0.4 for stroke in DIGITS[7].strokes])
PAGE = render(SMALL_SEVEN, 10, 120, (400, 400), at=(0.4, 0.4))
SOURCES = {"drawing": SMALL_SEVEN, "picture": Picture.from_array(np.asarray(PAGE))}
COMBINATIONS = [Steps(*switches) for switches in itertools.product([False, True], repeat=3)]
NO_STEPS = COMBINATIONS[0]


@pytest.mark.parametrize("steps", COMBINATIONS, ids=str)
@pytest.mark.parametrize("source", SOURCES)
def test_each_step_has_its_own_effect(source, steps):
    x = prepare(SOURCES[source], InputSpec((1, 84, 84)), steps)[0].numpy()
    rows, columns = bounding_box(x > 0.25)

    height = (rows.stop - rows.start) / 84
    assert height == pytest.approx(20 / 28, abs=0.03) if steps.crop else 0.3 < height < 0.43

    if steps.centre:
        assert ndimage.center_of_mass(x) == pytest.approx((41.5, 41.5), abs=0.6)
    else:
        assert (columns.start + columns.stop) / 2 / 84 == pytest.approx(0.4, abs=0.02)

    as_drawn = (PEN_WIDTH if source == "drawing" else 10 / 400) * (2.1 if steps.crop else 1)
    assert stroke_width(x) / 84 == pytest.approx(2.5 / 28 if steps.even_width else as_drawn, abs=0.018)


def test_with_no_steps_a_picture_is_simply_shrunk():
    shrunk = torch.tensor(np.asarray(PAGE.resize((28, 28), Image.Resampling.BOX)) / 255)
    assert likeness(prepare(SOURCES["picture"], SPEC, NO_STEPS), shrunk) > 0.95


def test_size_and_place_on_the_pad_do_not_matter():
    assert likeness(prepare(SMALL_SEVEN, SPEC), prepare(DIGITS[7], SPEC)) > 0.99


def test_a_fat_pen_is_thinned_without_losing_a_thin_stroke():
    fat, thin = render(drawing([(0, 0), (0, 1)]), 75), render(drawing([(0, 0), (1, 0)]), 14)
    x = prepare(Picture.from_array(np.maximum(fat, thin)), SPEC)[0]
    assert x[8].sum() < 4.4  # Nearly five pixels before thinning.
    assert x[:, 7].max() > 0.4


@pytest.mark.parametrize("strokes", [[], [np.empty((0, 2))]])
def test_a_blank_pad_has_no_input(strokes):
    assert prepare(Drawing(strokes), SPEC) is None


@pytest.mark.parametrize("steps", COMBINATIONS, ids=str)
@pytest.mark.parametrize(
    "strokes",
    [
        [[(0.5, 0.5)]],
        [[(0.2, 0.5), (0.8, 0.5)]],
        [[(-0.2, -0.2), (1.2, 1.2)]],
        [[(0.5, 0.5), (1e9, 0.5)]],
        np.random.default_rng(0).random((1, 20_000, 2)),
        np.random.default_rng(0).random((2_000, 1, 2)),
    ],
    ids=["dot", "dash", "past the edges", "far past an edge", "scribble", "many dots"],
)
def test_odd_drawings_give_a_valid_input(strokes, steps):
    x = prepare(Drawing([np.array(stroke) for stroke in strokes]), SPEC, steps)
    assert (x.shape, x.dtype) == ((1, 28, 28), torch.float32)
    assert x.min() >= 0 and 0.3 < x.max() <= 1


@pytest.mark.parametrize("shape", [(1, 8, 8), (1, 32, 32), (3, 48, 96), (1, 70, 50), (3, 224, 224)])
@pytest.mark.parametrize("source", SOURCES)
def test_handwriting_fits_any_input_shape(source, shape):
    x = prepare(SOURCES[source], InputSpec(shape))
    assert x.shape == shape
    assert x.min() >= 0 and x.max() <= 1
    assert torch.equal(x[0], x[-1])
    assert np.divide(x[0][bounding_box(x[0].numpy() > 0.2)].shape, shape[1:]).max() == pytest.approx(
        20 / 28, abs=0.1
    )


def test_a_photo_is_cropped_to_its_centre_and_standardized():
    pixels = np.zeros((40, 120, 3), np.uint8)
    pixels[:, 30:90] = (255, 51, 0)
    x = prepare(Picture.from_array(pixels), InputSpec((3, 8, 8), "photo", (0.5, 0.1, 0.0), (0.25, 0.5, 1.0)))
    torch.testing.assert_close(x, torch.tensor([2.0, 0.2, 0.0]).view(3, 1, 1).expand(3, 8, 8))


def test_a_photo_is_grey_for_one_channel():
    green = Picture.from_array(np.full((9, 9, 3), (0, 255, 0), np.uint8))
    assert prepare(green, InputSpec((1, 4, 4), "photo")).numpy() == pytest.approx(0.587, abs=0.01)


def test_a_drawing_as_a_photo_is_dark_ink_on_white():
    x = prepare(SMALL_SEVEN, InputSpec((3, 28, 28), "photo"))
    torch.testing.assert_close(x, 1 - prepare(SMALL_SEVEN, SPEC, NO_STEPS).expand(3, 28, 28))
