"""Files that cannot be read get a message that names the cause."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile

from cnnviz.errors import CnnvizError
from cnnviz.inputs import MAX_FILE_BYTES, read_picture
from tests.inputs.kinds import encode

NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8))


def refusal(data: bytes) -> str:
    with pytest.raises(CnnvizError) as caught:
        read_picture(io.BytesIO(data))
    return str(caught.value)


def png_claiming(width: int, height: int) -> bytes:
    data = encode(NOISE)
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def jpeg_claiming(width: int, height: int) -> bytes:
    data = encode(NOISE, "JPEG")
    size_at = data.index(b"\xff\xc0") + 5
    return data[:size_at] + struct.pack(">HH", height, width) + data[size_at + 4 :]


@pytest.fixture
def no_decoding(monkeypatch):
    """Decoding is what takes time and memory, so a quick refusal is one that never starts it."""
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: pytest.fail("The file was decoded."))


def test_an_empty_file():
    assert "empty" in refusal(b"")


@pytest.mark.parametrize(
    "data", [b"hello", b"%PDF-1.7\n", b"<svg/>", bytes(1000), encode(NOISE, "EPS")[:300]]
)
def test_a_file_that_is_not_a_picture(data):
    assert "not a picture" in refusal(data)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
@pytest.mark.parametrize("format", ["PNG", "JPEG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "HEIF"])
def test_a_truncated_file(format, share):
    data = encode(NOISE, format)
    assert "cut short" in refusal(data[: int(len(data) * share)])


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_truncation_is_noticed_without_decoding(format, no_decoding):
    assert "cut short" in refusal(encode(NOISE, format)[:-200])


def test_too_many_bytes(no_decoding):
    assert "64 MB" in refusal(encode(NOISE).ljust(MAX_FILE_BYTES + 1, b"\0"))


@pytest.mark.parametrize(
    "data",
    [
        png_claiming(10_001, 10_000),
        png_claiming(20_000, 20_000),
        png_claiming(60_000, 60_000),
        png_claiming(1_000_000, 1),
        jpeg_claiming(16_000, 16_000),
    ],
    ids=["just over", "400 megapixels", "3600 megapixels", "one long row", "JPEG"],
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_too_many_pixels(data, no_decoding):
    assert "megapixels" in refusal(data)
