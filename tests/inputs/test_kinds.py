"""Whatever the file, the network must see what it would see had the digit been drawn on the pad."""

import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw, ImageOps
from scipy.ndimage import gaussian_filter

from cnnviz.inputs import Drawing, Picture, prepare, read_picture
from tests.inputs import pages
from tests.inputs.digits import DIGITS, SPEC, likeness, render
from tests.inputs.kinds import COLOUR_PAIRS, KINDS, STORED, encode, oriented, photo

THIN_ONE, FIVE_IN_TWO_STROKES, SEVEN = DIGITS[1], DIGITS[5], DIGITS[7]


def seen(data: bytes) -> torch.Tensor | None:
    return prepare(read_picture(io.BytesIO(data)), SPEC)


def assert_shows(data: bytes, digit: Drawing) -> None:
    x = seen(data)
    assert x is not None
    scores = [likeness(x, prepare(other, SPEC)) for other in DIGITS]
    assert DIGITS[np.argmax(scores)] is digit
    assert max(scores) > 0.85


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_file_shows_its_digit(kind):
    random = np.random.default_rng(0)
    for digit in (DIGITS[0], THIN_ONE, FIVE_IN_TWO_STROKES, SEVEN):
        assert_shows(KINDS[kind](digit, random), digit)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_is_undone_exactly_once(orientation, format):
    image = render(SEVEN, 6, 60, (96, 128)).convert("RGB")
    data = oriented(image, orientation, format)
    assert read_picture(io.BytesIO(data)).preview().size == (96, 128)
    assert_shows(data, SEVEN)


@pytest.mark.parametrize(("ink", "paper"), COLOUR_PAIRS)
def test_any_colours(ink, paper):
    assert_shows(encode(ImageOps.colorize(render(SEVEN, 12), paper, ink)), SEVEN)


def test_the_name_of_a_file_does_not_matter(tmp_path):
    path = tmp_path / "photo.jpg"
    path.write_bytes(KINDS["HEIC"](SEVEN, np.random.default_rng(0)))
    with path.open("rb") as file:
        assert likeness(prepare(read_picture(file), SPEC), prepare(SEVEN, SPEC)) > 0.9


def test_a_200_megapixel_jpeg_is_read_into_a_small_copy():
    page = Image.new("L", (16320, 12240), 220)
    page.paste(30, (6000, 4000), render(SEVEN, 10).resize((3000, 3000)))
    data = encode(page, "JPEG")
    assert read_picture(io.BytesIO(data)).pixels.nbytes < 5_000_000
    assert_shows(data, SEVEN)


def test_a_hairline_survives_shrinking_to_a_sixth():
    page = Image.new("L", (7000, 5000), 255)
    page.paste(0, (2000, 1000), render(SEVEN, 1, 2000, (2400, 2400)))
    assert_shows(encode(page, compress_level=1), SEVEN)


def test_nan_may_be_the_whole_background():
    values = np.where(np.asarray(render(SEVEN, 12)) > 127, 7.5, np.nan).astype(np.float32)
    assert_shows(encode(Image.fromarray(values), "TIFF"), SEVEN)


@pytest.mark.parametrize("enlarged", [16, 256])
@pytest.mark.parametrize("inverted", [False, True])
def test_a_scan_with_more_ink_than_paper_keeps_its_polarity(inverted, enlarged):
    image = render(DIGITS[8], 55)
    image = image.crop(image.getbbox()).resize((16, 16)).resize((enlarged, enlarged))
    assert np.mean(image) > 140
    x = seen(encode(ImageOps.invert(image) if inverted else image))
    shown = Image.fromarray(x[0, 4:24, 4:24].numpy()).resize(image.size)
    assert np.corrcoef(np.ravel(shown), np.ravel(image))[0, 1] > 0.6


@pytest.mark.parametrize(
    "features",
    [
        {},
        {"ruling": "ruled"},
        {"ruling": "squared"},
        {"specks": 30},
        {"table": True},
        {"paper": pages.SLATE},
        {"streaks": 1},
    ],
    ids=str,
)
def test_a_page_with_nothing_written_on_it_has_no_ink(features):
    random = np.random.default_rng(0)
    assert [seen(photo(**features)(None, random)) for _ in range(3)] == [None] * 3


@pytest.mark.parametrize("size", [(1, 1), (1, 300), (300, 1), (28, 28), (300, 200)])
@pytest.mark.parametrize(
    ("mode", "colour"), [("L", 0), ("L", 255), ("RGBA", 0), ("I;16", 900), ("F", np.nan)]
)
def test_a_plain_picture_has_no_ink(mode, colour, size):
    assert seen(encode(Image.new(mode, size, colour), "TIFF")) is None


@pytest.mark.parametrize("side", [28, 300])
def test_noise_and_shading_are_not_ink(side):
    noise = np.random.default_rng(0).normal(180, 12, (side, side))
    shading = np.tile(np.linspace(90, 230, side), (side, 1))
    for values in (noise, shading):
        assert prepare(Picture.from_array(values.astype(np.uint8)), SPEC) is None


@pytest.mark.parametrize("colour", ["black", "white", "yellow"])
def test_the_preview_shows_ink_on_a_transparent_background(colour):
    data = KINDS[f"{colour} on transparent"](SEVEN, np.random.default_rng(0))
    preview = read_picture(io.BytesIO(data)).preview()
    assert preview.mode == "RGB"
    assert np.ptp(preview.convert("L")) > 200


@pytest.mark.parametrize("side", [64, 100])
def test_a_tiny_scan_enlarged_into_blocks_reads_as_the_original(side):
    image = render(DIGITS[3], 30)
    scan = ImageOps.pad(image.crop(image.getbbox()), (8, 8))
    assert torch.equal(seen(encode(scan.resize((side, side), Image.Resampling.NEAREST))), seen(encode(scan)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_garbled_exif_data_is_ignored(format):
    assert_shows(encode(render(SEVEN, 12), format, exif=b"Exif\0\0not what EXIF looks like"), SEVEN)


@pytest.mark.parametrize("width", [3, 25])
def test_a_dark_edge_along_two_sides_is_not_ink(width):
    page = np.array(ImageOps.invert(render(SEVEN, 25)))
    page[:, :3] = page[-width:] = 30
    assert_shows(encode(Image.fromarray(page)), SEVEN)


@pytest.mark.parametrize("light", [200, 110])
def test_a_wide_stroke_across_a_shadows_edge_is_all_ink(light):
    page = 1 - np.asarray(render(SEVEN, 28)) / 255 * light / 240
    shadow = np.interp(np.arange(400), [190, 210], [0.55, 1])
    assert_shows(encode(Image.fromarray((240 * page * shadow).astype(np.uint8))), SEVEN)


def test_a_sharp_streak_does_not_make_a_hairline_the_background():
    y, x = np.ogrid[:900, :700]
    light = np.where((x + 0.2 * y < 380) & (np.hypot((x - 200) / 12, (y - 450) / 150) > 1), 95.0, 185.0)
    ink = np.asarray(render(SEVEN, 2, 380, (700, 900))) / 255
    assert_shows(
        encode(Image.fromarray((gaussian_filter(light, 2.5) * (1 - 0.6 * ink)).astype(np.uint8))), SEVEN
    )


def streaked(digit: Drawing | None, shade: float, blur: float, shadow_from: int = 200) -> bytes:
    """The light grows to the right, so the streak is lighter than any paper outside the shadow."""
    y, x = np.ogrid[:440, :560]
    light = np.where((x > shadow_from + 0.05 * y) & (np.abs(x - 480 - 0.03 * y) > 6), shade, 1.0)
    ink = 0 if digit is None else np.asarray(render(digit, 4, 150, (560, 440), (0.6, 0.5))) / 255
    page = 240 * gaussian_filter(light, blur) * np.linspace(0.75, 1, 560) * (1 - 0.8 * ink)
    return encode(Image.fromarray(page.astype(np.uint8)))


@pytest.mark.parametrize("blur", [1, 4])
@pytest.mark.parametrize("shade", [0.35, 0.5])
def test_a_streak_on_an_unevenly_lit_page_is_not_ink(shade, blur):
    assert_shows(streaked(SEVEN, shade, blur), SEVEN)
    assert seen(streaked(None, shade, blur)) is None


@pytest.mark.parametrize(("shade", "shadow_from"), [(0.24, 200), (0.4, -100)], ids=["deep", "all over"])
def test_dark_writing_shows_that_a_streaked_shadow_is_paper(shade, shadow_from):
    assert_shows(streaked(SEVEN, shade, 2, shadow_from), SEVEN)


def test_the_gap_in_a_fat_light_digit_is_not_dark_writing():
    page = Image.new("L", (400, 400), 50)
    page.paste(235, (160, 50, 240, 350))
    page.paste(50, (197, 90, 203, 310))
    assert Picture.from_array(page).ink.size == pytest.approx([80, 300], abs=3)


def test_a_chalk_one_is_not_a_streak():
    board = Image.new("L", (600, 450), 225)
    board.paste(85, (0, 0, 420, 450))
    board.paste(215, mask=render(THIN_ONE, 9, 230, board.size, (0.35, 0.5)))
    assert_shows(encode(board), THIN_ONE)


def test_blurred_chalk_beside_a_lighter_wall_is_not_a_streak():
    board = Image.new("L", (600, 450), 225)
    board.paste(85, (0, 0, 420, 450))
    board.paste(215, mask=render(DIGITS[3], 9, 230, board.size, (0.35, 0.5)))
    assert_shows(encode(Image.fromarray(gaussian_filter(np.asarray(board), 3))), DIGITS[3])


@pytest.mark.parametrize("tilt", [-4, 3])
def test_a_margin_is_no_second_digit_beside_a_darker_stem_that_leans_another_way(tilt):
    page = Image.new("L", (1200, 1000), 210)
    canvas = ImageDraw.Draw(page)
    for y in range(0, 1000, 60):
        canvas.line([0, y, 1200, y], 160, 3)
    canvas.line([250, 0, 250, 1000], 110, 3)
    canvas.line([630, 310, 590, 690], 30, 8)
    page = page.rotate(tilt, Image.Resampling.BILINEAR).crop((100, 125, 1100, 875))
    ink = Picture.from_array(np.asarray(page)).ink
    assert ink.is_alone and ink.size[1] == pytest.approx(385, abs=10)
