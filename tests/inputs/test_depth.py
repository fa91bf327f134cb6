"""A picture of more than 8 bits is its 8-bit copy to a photo model, and faint ink in it can be read."""

import io
import struct
import zlib

import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from cnnviz.inputs import Picture, prepare, read_picture
from cnnviz.network import InputSpec
from tests.inputs.digits import DIGITS, SPEC, likeness, render
from tests.inputs.kinds import encode

PHOTO = InputSpec((3, 24, 24), "photo")


def saved(values, dtype, format="TIFF", **options):
    return encode(Image.fromarray(np.asarray(values).astype(dtype)), format, **options)


def tiff(data, size, bits, signed=False, photometric=1, more=()):
    """In forms that Pillow reads and does not write."""
    tags = {256: size[1], 257: size[0], 258: bits, 262: photometric, 273: 8, 279: len(data), 339: 1 + signed}
    tags.update(more)
    entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in sorted(tags.items()))
    return (
        b"II*\0" + struct.pack("<I", 8 + len(data)) + data + struct.pack("<H", len(tags)) + entries + bytes(4)
    )


def packed_in_12_bits(grey):
    bits = np.unpackbits(np.rint(grey / 255 * 4095).astype(">u2").view(np.uint8)).reshape(-1, 16)
    return tiff(np.packbits(bits[:, 4:]).tobytes(), grey.shape, 12)


def pgm(maxval):
    return lambda grey: (
        f"P5 {grey.shape[1]} {len(grey)} {maxval}\n".encode()
        + np.rint(grey / 255 * maxval).astype(">u2").tobytes()
    )


def colour_png(*channels, exif=b""):
    """16 bits a channel. Each row is stored as its difference from the one above."""
    height, width = np.shape(channels[0])
    rows = np.dstack(channels).astype(">u2").reshape(height, -1).view(np.uint8)
    filtered = np.insert(np.diff(rows, axis=0, prepend=0 * rows[:1]), 0, 2, axis=1)
    header = struct.pack(">IIBB3x", width, height, 16, {2: 4, 3: 2, 4: 6}[len(channels)])
    chunks = [
        b"IHDR" + header,
        *[b"eXIf" + exif] * bool(exif),
        b"IDAT" + zlib.compress(filtered.tobytes()),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(x) - 4) + x + struct.pack(">I", zlib.crc32(x)) for x in chunks
    )


def colour_tiff(values, deflated=False, orientation=1):
    data = np.dstack([values] * 3).astype("<u2").tobytes()
    more = {259: 8 if deflated else 1, 274: orientation, 277: 3}
    return tiff(zlib.compress(data) if deflated else data, values.shape, 16, photometric=2, more=more)


GREY_AS_COLOUR = {
    "RGB PNG": lambda values: colour_png(values, values, values),
    "RGBA PNG": lambda values: colour_png(values, values, values, np.full_like(values, 65535)),
    "grey and alpha PNG": lambda values: colour_png(values, np.full_like(values, 65535)),
    "RGB TIFF": colour_tiff,
    "deflated RGB TIFF": lambda values: colour_tiff(values, deflated=True),
}
FORMS = {
    "16-bit PNG": lambda grey: saved(257 * grey, "u2", "PNG"),
    "16-bit TIFF": lambda grey: saved(257 * grey, "u2"),
    "big-endian TIFF": lambda grey: saved(257 * grey, ">u2"),
    "negative TIFF": lambda grey: tiff(
        (257 * (255 - grey)).astype("<u2").tobytes(), grey.shape, 16, False, 0
    ),
    "12-bit TIFF": packed_in_12_bits,
    "PGM to 1,023": pgm(1023),
    "PGM to 4,095": pgm(4095),
    "PGM to 65,535": pgm(65535),
    "floats to 1": lambda grey: saved(grey / 255, "f4"),
    "floats to 255": lambda grey: saved(grey, "f4"),
    "floats to 65,535": lambda grey: saved(257 * grey, "f4"),
    "PFM": lambda grey: saved(grey / 255, "f4", "PPM"),
    "bytes in 32 bits": lambda grey: saved(grey, "i4"),
    "16 bits in 32": lambda grey: saved(257 * grey, "i4"),
    "signed 32 bits": lambda grey: saved(grey / 255 * (2**31 - 1), "i4"),
    "unsigned 32 bits": lambda grey: tiff((0x01010101 * grey).astype("<u4").tobytes(), grey.shape, 32),
}


def opened(data):
    return read_picture(io.BytesIO(data))


def grey_between(low, high, size=(30, 44)):
    return np.random.default_rng(0).integers(low, high + 1, size)


@pytest.mark.parametrize("form", FORMS)
def test_a_deep_photo_equals_its_8_bit_copy(form):
    for low, high in [(0, 255), (5, 40), (200, 250), (255, 255), (0, 0), (128, 128)]:
        grey = grey_between(low, high)
        expected = prepare(opened(saved(grey, "u1")), PHOTO)
        assert torch.equal(prepare(opened(FORMS[form](grey)), PHOTO), expected), (low, high)


def test_a_large_one_is_within_a_step_of_its_copy():
    grey = grey_between(20, 90, (50, 2700))
    deep, copy = (opened(data).pixels.astype(int) for data in (FORMS["16-bit PNG"](grey), saved(grey, "u1")))
    assert np.abs(deep - copy).max() <= 1


@pytest.mark.parametrize(
    ("values", "dtype", "expected"),
    [
        ([-0.03, 0.4, 1.04], "f4", [0, 102, 255]),  # overshoot
        ([-1, 0.2, 1], "f4", [0, 153, 255]),
        ([100, 200, 500], "f4", [51, 102, 255]),  # no usual range: 0 is still black
        ([-1000, -200, 3000], "f4", [0, 51, 255]),
        ([-32768, 0, 32767], "i4", [0, 128, 255]),
        ([200_000, 400_000, 1_000_000], "i4", [51, 102, 255]),
        ([0, 2570, 4095], "u2", [0, 10, 16]),  # one picture cannot show that it has only 12 bits
    ],
)
def test_other_ranges(values, dtype, expected):
    assert opened(saved([values], dtype)).pixels[0, :, 0].tolist() == expected


def test_a_models_levels_apply_to_deep_pictures_only():
    spec, values = InputSpec((1, 1, 4), "photo", levels=(1000, 2000)), [[500, 1200, 2000, 9000]]
    for dtype in ("u2", "f4", "i4"):
        assert (255 * prepare(opened(saved(values, dtype)), spec)).round().tolist() == [[[0, 51, 255, 255]]]
    assert (255 * prepare(opened(saved([[0, 9, 99, 255]], "u1")), spec)).round().tolist() == [
        [[0, 9, 99, 255]]
    ]


@pytest.mark.parametrize("form", GREY_AS_COLOUR)
def test_grey_saved_as_16_bit_colour_keeps_every_bit(form):
    values = grey_between(0, 65535)
    deep = opened(GREY_AS_COLOUR[form](values)).deep
    assert np.array_equal(deep.values, values) and deep.levels == (0, 65535)


def test_16_bit_colour_and_transparency_are_not_lost_to_grey():
    grey, black = grey_between(0, 255), np.zeros((30, 44), int)
    assert np.array_equal(
        opened(colour_png(257 * grey, black, black)).pixels, np.dstack([grey, black, black])
    )
    assert opened(colour_png(grey, black, black)).deep is None
    assert np.array_equal(opened(colour_png(black, 257 * grey)).pixels[..., 0], 255 - grey)


def test_turning_and_exif_move_the_deep_values_too():
    spec, grey = InputSpec((1, 44, 30), "photo", levels=(0, 2550)), grey_between(0, 255)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    expected = prepare(Picture.from_array(np.rot90(grey, -1).astype("u1")), spec)
    sideways = [opened(saved(10 * grey, "u2", form, exif=exif.tobytes())) for form in ("PNG", "TIFF")]
    sideways.append(opened(colour_png(*[10 * grey] * 3, exif=exif.tobytes()[6:])))
    sideways.append(opened(colour_tiff(10 * grey, orientation=6)))
    for picture in (*sideways, opened(saved(10 * grey, "u2")).turned(1)):
        assert torch.equal(prepare(picture, spec), expected) and picture.file_size == (30, 44)


@pytest.mark.parametrize(
    ("paper", "ink", "dtype"),
    [(4095, 300, "u2"), (0, 255, "u2"), (30_060, 30_000, "u2"), (0.5, 0.501, "f4"), (-900, -950, "i4")],
)
def test_faint_ink_is_read_and_can_be_seen(paper, ink, dtype):
    picture = opened(saved(paper + (ink - paper) * (np.asarray(render(DIGITS[7], 16)) / 255), dtype))
    assert likeness(prepare(picture, SPEC), prepare(DIGITS[7], SPEC)) > 0.9
    assert len(picture.writing.heights) == 1
    assert np.ptp(picture.preview()) == 255


@pytest.mark.parametrize(("low", "high"), [(10, 120), (255, 255)])
def test_a_preview_that_can_be_seen_keeps_its_brightness(low, high):
    grey = grey_between(low, high)
    assert np.array_equal(opened(FORMS["16-bit PNG"](grey)).preview().convert("L"), grey)
