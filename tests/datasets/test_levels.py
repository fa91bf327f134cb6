"""A data set of 16-bit or float pictures shares one range."""

import numpy as np
import pytest
import torch

from tests.datasets.pictures import zipped
from tests.datasets.test_own import from_zip, same
from tests.inputs.test_depth import FORMS, GREY_AS_COLOUR, saved


def greys(dark=(0, 100), bright=(150, 255)):
    random = np.random.default_rng(0)
    return {
        f"{name}/{i}.tif": random.integers(low, high + 1, (32, 32))
        for name, (low, high) in {"bright": bright, "dark": dark}.items()
        for i in range(20)
    }


def data_of(pictures, *forms):
    """The forms take turns."""
    files = {name: forms[i % len(forms)](grey) for i, (name, grey) in enumerate(pictures.items())}
    dataset, skipped = from_zip(zipped(files))
    assert skipped == []
    return dataset


def eight_bits(grey):
    return saved(grey, "u1")


def twelve_bits(grey):
    return saved(np.rint(grey / 255 * 4095), "u2")


@pytest.mark.parametrize(
    ("form", "levels"),
    [
        (twelve_bits, (0, 4095)),
        (lambda grey: GREY_AS_COLOUR["RGB PNG"](16 * grey), (0, 4080)),
        (lambda grey: saved(30_000 + grey, "u2"), (30_000, 30_255)),
        (lambda grey: saved(16 * grey - 1024, "i4"), (-1024, 3056)),
        (lambda grey: saved(grey / 2**20, "f4"), (0, 255 / 2**20)),
        (lambda grey: saved(4.0 * grey - 500, "f4"), (-500, 520)),
        (lambda grey: saved(4.0 * grey, "f4"), (0, 1020)),
    ],
)
def test_any_range_gives_the_data_that_bytes_would(form, levels):
    dataset = data_of(greys(), form)
    assert same(dataset, data_of(greys(), eight_bits)) and dataset.levels == levels


@pytest.mark.parametrize(
    "forms",
    [
        [FORMS["16-bit PNG"]],
        [FORMS["floats to 255"]],
        [FORMS["16-bit PNG"], eight_bits],
        [twelve_bits, eight_bits],
        [FORMS["floats to 1"], eight_bits],
        [FORMS["floats to 1"], FORMS["16-bit PNG"], eight_bits],
        [FORMS["PGM to 4,095"], FORMS["16-bit TIFF"]],
    ],
)
def test_pictures_that_fill_their_range_equal_their_8_bit_copies_in_any_mixture(forms):
    pictures = greys((20, 60), (170, 230))
    assert same(data_of(pictures, *forms), data_of(pictures, eight_bits))


def test_a_nearly_black_float_picture_takes_the_range_of_the_others():
    pictures = greys((0, 1))
    assert same(data_of(pictures, FORMS["floats to 255"]), data_of(pictures, eight_bits))


def test_the_range_comes_from_every_picture():
    pictures = greys((1000, 1100), (1200, 1300))
    pictures["dark/11.tif"] += 2000
    assert data_of(pictures, lambda grey: saved(grey, "u2")).levels == (1000, 3100)


def test_hot_pixels_do_not_flatten_the_rest_and_small_details_are_not_lost():
    noisy, flat = greys((0, 1000), (3000, 4000)), greys((500, 500), (500, 500))
    for name in noisy:
        noisy[name][3, 4], flat[name][3, 4] = 65535, 900 if "bright" in name else 600
    assert data_of(noisy, lambda grey: saved(grey, "u2")).levels[1] <= 8000
    assert data_of(flat, lambda grey: saved(grey, "u2")).levels == (500, 900)


@pytest.mark.parametrize("every", [1, 20])
@pytest.mark.parametrize(("white", "edge"), [(65535, 65535), (60_000, 60_000), (65535, 20_000)])
@pytest.mark.parametrize("top", [1023, 4095, 16383])
def test_white_labels_leave_the_range_as_it_was(every, white, edge, top):
    pictures = {name: np.rint(grey / 255 * top) for name, grey in greys().items()}
    clean = data_of(pictures, lambda grey: saved(grey, "u2"))
    for values in list(pictures.values())[::every]:
        values[:7, :11] = edge
        values[:6, :10] = white
    labelled = data_of(pictures, lambda grey: saved(grey, "u2"))
    assert labelled.levels == clean.levels == (0, top)
    assert torch.equal(labelled.examples.images[..., 7:, :], clean.examples.images[..., 7:, :])


@pytest.mark.parametrize(
    "patch", [np.full((16, 16), 255), np.linspace(60, 255, 8 * 32).round().reshape(8, 32)]
)
def test_a_large_white_shape_or_a_highlight_is_no_label(patch):
    pictures = greys((0, 20), (30, 60))
    for grey in pictures.values():
        grey[: len(patch), : patch.shape[1]] = patch
    assert same(data_of(pictures, FORMS["16-bit PNG"]), data_of(pictures, eight_bits))


def test_plain_pictures_and_ones_with_no_numbers():
    files = {f"{name}/{i}.tif": saved(np.ones((8, 8)), "f4") for name in "ab" for i in range(3)}
    dataset, skipped = from_zip(zipped(files | {"a/x.tif": saved(np.full((8, 8), np.nan), "f4")}))
    assert torch.all(dataset.examples.images == 255)
    assert skipped == [("a/x.tif", "None of its values is a number.")]
