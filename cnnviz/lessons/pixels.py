"""A picture is a grid of numbers."""

import random
from typing import Annotated

from pydantic import Field
from torch import Tensor

from cnnviz.datasets import mnist
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import formula, matrix, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import Photo, buttons, counter, photo, photo_code
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.pictures import PictureBlock, picture
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.settings import LessonSettings

SIDE = 512
ZOOMS = [256, 128, 64, 32, 16, 8, 5]  # how many pixels the close-up spans
COLOURS = {"red": 0, "green": 1, "blue": 2}
STRIP = 12
PATCH = 8


class PixelsSettings(LessonSettings):
    photo: Photo = "astronaut"
    row: Annotated[int, Field(ge=0, le=SIDE - 1)] = 359
    column: Annotated[int, Field(ge=0, le=SIDE - 1)] = 146
    digit: Annotated[int, Field(ge=1, le=70_000)] = 1
    digit_row: Annotated[int, Field(ge=0, le=27)] = 10
    digit_column: Annotated[int, Field(ge=0, le=27)] = 12


def around(centre: int, span: int, length: int) -> slice:
    start = min(max(centre - span // 2, 0), length - span)
    return slice(start, start + span)


def box(*spans: slice) -> list[list[int]]:
    return [[span.start, span.stop - span.start, 1] for span in spans]


def plane(close_up: Tensor, name: str) -> Block:
    """One colour by itself: as numbers once they fit."""
    channel = COLOURS[name]
    values = (255 * close_up[channel]).round()
    if len(values) == ZOOMS[-1]:
        return matrix(name.title(), values, name, limit=255, light=channel)
    return picture(name.title(), values[None], name, limit=255, light=channel, side=150)


def digit(number: int) -> tuple[Tensor, int]:
    """An image and its label, counting from 1 through the training digits and on through the test ones."""
    images, labels = mnist.load("train")
    if number > len(labels):
        number, (images, labels) = number - len(labels), mnist.load("test")
    return images[number - 1], int(labels[number - 1])


@cached
def digits(s: PixelsSettings) -> Section:
    training, test = (len(mnist.load(split)[1]) for split in ("train", "test"))
    total = training + test
    image, label = digit(s.digit)
    first = min((s.digit - 1) // STRIP * STRIP + 1, total - STRIP + 1)
    strip = [
        picture("", digit(n)[0][None] / 255, ramp="ink", side=46, sets={"digit": n}, chosen=n == s.digit)
        for n in range(first, first + STRIP)
    ]
    down, across = around(s.digit_row, PATCH, 28), around(s.digit_column, PATCH, 28)
    return Section(
        "A data set of digits",
        [
            f"**MNIST** is a collection of {total:,} handwritten digits. Each is 28×28 pixels with one "
            "channel, from 0 for paper to 255 for ink. Each comes with its **label**, the right answer.",
            f"A network learns from the first {training:,}. The other {test:,} are kept back, to test it.",
        ],
        [
            row(counter(s, "digit", "Image number"), *strip),
            row(
                picture(
                    f"Labelled {label}. Click to move the box",
                    image[None] / 255,
                    ramp="ink",
                    side=224,
                    window=box(down, across),
                    point=["digit_row", "digit_column"],
                ),
                sign("→"),
                matrix("Inside the box", image[down, across], "patch", "ink", 255, cell=28),
                readout("Images in MNIST", total, "images"),
            ),
        ],
    )


@cached
def whole_picture(s: PixelsSettings) -> PictureBlock:
    title = f"{SIDE}×{SIDE} pixels. Click to move the box"
    return picture(title, photo(s, s.photo, SIDE)[0], "whole", side=230, point=["row", "column"])


def view(s: PixelsSettings) -> View:
    (whole, chooser), zoom = photo(s, s.photo, SIDE), s.at(len(ZOOMS), resting=2)
    span = ZOOMS[zoom]
    down, across = around(s.row, span, SIDE), around(s.column, span, SIDE)
    close_up = whole[:, down, across]
    zooms = {f"{size}": {"step": step} for step, size in enumerate(ZOOMS)}
    first = Section(
        "",
        [
            "Press **Step** to zoom in. A picture is a grid of tiny squares, the **pixels**, and each has "
            "one colour.",
            "A colour is three numbers from 0 to 255: how much red, green and blue light there is. So a "
            "colour picture is three grids of numbers, called **channels**.",
            formula(
                f"{SIDE} × {SIDE} × 3 = {whole.numel():,}"
                if s.step is None
                else f"in the box: {span} × {span} × 3 = {close_up.numel():,}"
            ),
            "Those numbers are all that a network is given. It has to find edges, eyes and faces in them "
            "by arithmetic.",
            "From here on, a photo's numbers are divided by 255, so that 0 is black and 1 is white.",
        ],
        [
            row(chooser, buttons("Pixels across", zooms, str(span))),
            row(
                whole_picture(s) | {"window": box(down, across)},
                sign("→"),
                picture(f"Inside the box: {span}×{span} pixels", close_up, "close_up", side=230, focus=True),
                readout("Numbers in the picture", whole.numel(), "count"),
            ),
            row(*(plane(close_up, name) for name in COLOURS), focus=span == ZOOMS[-1]),
        ],
    )
    code = [
        *photo_code(s, s.photo),
        f"whole = photos.square(photo, {SIDE})",
        "count = whole.numel()",
        f"close_up = whole[:, {down.start}:{down.stop}, {across.start}:{across.stop}]",
        "red, green, blue = (255 * close_up).round()",
    ]
    given = digit(s.digit)[0][None] / 255
    return View([first, digits(s)], code, steps=len(ZOOMS), first_step=3, patience=4, given=given)


def exercise(rng: random.Random) -> Exercise:
    height, width = rng.choice([10, 20, 30, 50]), rng.choice([8, 12, 40, 100])
    return Exercise(
        f"A colour picture is {height} pixels high and {width} wide. How many numbers is it made of?",
        [],
        height * width * 3,
        [
            formula(f"pixels = {height} × {width} = {height * width:,}"),
            text("Each pixel has a red, a green and a blue number."),
            formula(f"{height * width:,} × 3 = {height * width * 3:,}"),
        ],
    )


QUESTION = Question(
    "The same cat is photographed twice, and the camera moves a little in between. What does a network get?",
    (
        "Two sets of numbers that differ almost everywhere",
        "Each place now shows another bit of the cat. To give one answer for such different numbers is the "
        "hard part of seeing.",
    ),
    {
        "The same numbers twice, since it is the same cat": (
            "The numbers measure light at each place. They know nothing of what the light came from."
        ),
        "A list of the cat's outlines, and where each has moved to": (
            "You see outlines, but the picture holds only colours. A network must work shapes out for itself."
        ),
        "Numbers that differ only at the picture's border": (
            "The border gains and loses a strip, but everything inside moves too, onto other pixels."
        ),
    },
)

LESSON = Lesson(
    "pixels",
    "Pictures are numbers",
    "Zoom in until there is nothing but red, green and blue.",
    PixelsSettings,
    view,
    exercise,
    {"A 512×512 photo": {}, "Down to the numbers": {"step": "6"}},
    ("Give this MNIST digit's pixels to a real network", "layer=input"),
    ["close_up", "red"],
    question=QUESTION,
)
