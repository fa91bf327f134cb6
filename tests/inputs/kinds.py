"""The kinds of file that people save a digit in. Each makes a random one of its kind, as bytes."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from PIL import ExifTags, Image, ImageDraw, ImageOps

from cnnviz.inputs import Drawing
from tests.inputs import pages
from tests.inputs.digits import render

Kind = Callable[[Drawing, Generator], bytes]

# What a camera stores for each EXIF orientation.
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
COLOUR_PAIRS = [
    ("yellow", "white"),
    ("red", "white"),
    ("#eeeee0", "#254535"),
    ("white", "orange"),
    ("blue", "black"),
    ("#ff0000", "#008200"),  # Equally bright.
    ("#999999", "#bbbbbb"),
]


def encode(image: Image.Image, format: str = "PNG", **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def light(digit: Drawing, random: Generator) -> Image.Image:
    size = int(random.integers(120, 300))
    return render(digit, size * random.uniform(0.02, 0.14), size, at=tuple(random.uniform(0.45, 0.55, 2)))


def dark(digit: Drawing, random: Generator) -> Image.Image:
    return ImageOps.invert(light(digit, random))


def saved_as(format: str, mode: str = "RGB", **options: Any) -> Kind:
    return lambda digit, random: encode(dark(digit, random).convert(mode), format, **options)


def on_transparent(colour: str) -> Kind:
    def make(digit: Drawing, random: Generator) -> bytes:
        alpha = light(digit, random)
        image = Image.new("RGB", alpha.size, colour)
        image.putalpha(alpha)
        return encode(image)

    return make


def card(digit: Drawing, random: Generator) -> bytes:
    """An opaque card, light or dark, in transparent margins."""
    image = Image.new("RGBA", (520, 480))
    image.paste(light(digit, random) if random.random() < 0.5 else dark(digit, random), (70, 30))
    return encode(image)


def palette(digit: Drawing, random: Generator) -> bytes:
    image = light(digit, random).point(lambda value: int(value > 127)).convert("P")
    image.putpalette([0, 0, 0, 0, 0, 0])
    return encode(image, "GIF", transparency=0, optimize=False)


def sixteen_bit(digit: Drawing, random: Generator) -> bytes:
    paper, ink = random.permutation([random.integers(300, 20_000), random.integers(21_000, 65_000)])
    return encode(
        Image.fromarray((paper + (ink - paper) * (np.asarray(light(digit, random)) / 255)).astype("u2"))
    )


def floating(digit: Drawing, random: Generator) -> bytes:
    values = (np.asarray(light(digit, random)) / 255 - random.random()) * 10 ** random.uniform(-6, 6)
    values[random.random(values.shape) < 0.002] = np.nan
    return encode(Image.fromarray((values * random.choice([-1, 1])).astype(np.float32)), "TIFF")


def oriented(image: Image.Image, orientation: int, format: str) -> bytes:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return encode(image.transpose(STORED[orientation]), format, exif=exif.tobytes())


def coloured(digit: Drawing, random: Generator) -> bytes:
    ink, paper = COLOUR_PAIRS[random.integers(len(COLOUR_PAIRS))]
    return encode(ImageOps.colorize(light(digit, random), paper, ink))


def hairline(side: int) -> Kind:
    return lambda digit, random: encode(
        ImageOps.invert(render(digit, 1, int(side * random.uniform(0.3, 0.8)), (side, side))),
        compress_level=1,
    )


def in_a_corner(digit: Drawing, random: Generator) -> bytes:
    size, corner = int(random.integers(30, 100)), tuple(random.choice([0.06, 0.94], 2))
    return encode(
        ImageOps.invert(render(digit, size * random.uniform(0.04, 0.1), size, (1600, 1200), corner))
    )


def tightly_cropped(digit: Drawing, random: Generator) -> bytes:
    image = render(digit, random.uniform(3, 45))
    image = image.crop(image.getbbox())
    return encode(image if random.random() < 0.5 else ImageOps.invert(image))


def small_scan(digit: Drawing, random: Generator) -> bytes:
    image = render(digit, random.uniform(20, 40))
    image = ImageOps.pad(image.crop(image.getbbox()), (16, 16))
    return encode(image if random.random() < 0.5 else ImageOps.invert(image))


def framed(digit: Drawing, random: Generator) -> bytes:
    image, inset = ImageOps.expand(dark(digit, random), 30, 255), int(random.choice([0, 15]))
    ImageDraw.Draw(image).rectangle(
        [inset, inset, 459 - inset, 459 - inset], width=int(random.integers(1, 14))
    )
    return encode(image) if inset else encode(ImageOps.expand(image, 8, 0))


def photo(**features: Any) -> Callable[[Drawing | None, Generator], bytes]:
    """With no digit, the page is blank."""
    return lambda digit, random: encode(pages.photograph(digit, random, **features), "JPEG", quality=80)


KINDS: dict[str, Kind] = {
    "dark on white": saved_as("PNG", "L"),
    "white on black": lambda digit, random: encode(light(digit, random)),
    "coloured": coloured,
    "black on transparent": on_transparent("black"),
    "white on transparent": on_transparent("white"),
    "yellow on transparent": on_transparent("yellow"),
    "card with transparent margins": card,
    "palette with transparency": palette,
    "1-bit": saved_as("BMP", "1"),
    "16-bit": sixteen_bit,
    "float": floating,
    "CMYK": saved_as("JPEG", "CMYK"),
    "EXIF orientation": lambda digit, random: oriented(
        dark(digit, random), int(random.integers(2, 9)), "JPEG"
    ),
    "HEIC": saved_as("HEIF", quality=50, enc_params={"preset": "ultrafast"}),
    "AVIF": saved_as("AVIF", quality=50, speed=10),
    "WebP": saved_as("WEBP", quality=50),
    "hairline": hairline(500),
    "hairline in a large picture": hairline(3000),
    "small in a corner": in_a_corner,
    "tightly cropped": tightly_cropped,
    "16×16 scan": small_scan,
    "framed": framed,
    "shadowed page": photo(),
    "pencil": photo(ink=pages.PENCIL),
    "ruled paper": photo(ruling="ruled"),
    "squared paper": photo(ruling="squared"),
    "streak of light": photo(streaks=1),
    "pencil under streaks of light": photo(ink=pages.PENCIL, streaks=3),
    "specks": photo(specks=30),
    "page on a dark table": photo(table=True),
    "page on a wooden table": photo(table=True, wood_grain=5),
    "chalkboard": photo(ink=pages.CHALK, paper=pages.SLATE),
}
