"""Bicubic enlargement beside a three-layer network's, with a wipe and PSNR."""

import math
import random
from typing import Annotated, Literal

import torch
from PIL import Image
from torch import Tensor

from cnnviz.figures.scales import limit_of
from cnnviz.inputs import Picture
from cnnviz.lessons.kit.block_types import Block
from cnnviz.lessons.kit.blocks import column, formula, readout, row, sign, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.controls import Photo, choice, photo_chooser, photo_code
from cnnviz.lessons.kit.lesson import Exercise, Lesson, Section, View
from cnnviz.lessons.kit.maths import fraction, num
from cnnviz.lessons.kit.pictures import PictureBlock, picture, wipe
from cnnviz.lessons.kit.question import Question
from cnnviz.lessons.kit.scenes import handle, model
from cnnviz.lessons.kit.settings import LessonSettings, Matrix, rows, sized
from cnnviz.network import Trace
from cnnviz.recipes.super_resolution import (
    FACTOR,
    SPEC,
    as_tensor,
    enlarged,
    psnr,
    shrunk,
    squared_error,
)

SIDE = 96  # of the result
THUMBNAIL = 190


class ResolutionSettings(LessonSettings):
    photo: Photo = "astronaut"
    region: Annotated[Matrix, sized((1, 2))] = rows("44,22")  # its middle, in percent
    mode: Literal["test", "enlarge"] = "test"


def region_of(s: ResolutionSettings, image: Image.Image) -> tuple[int, int, int, int]:
    side = SIDE if s.mode == "test" else SIDE // FACTOR
    width, height = (min(side, length - length % FACTOR) for length in image.size)
    left, top = (
        min(max(round(share / 100 * length - own / 2), 0), length - own)
        for share, length, own in zip(s.region[0], image.size, (width, height), strict=True)
    )
    return left, top, left + width, top + height


def large_enough(chosen: Picture) -> Image.Image:
    """Or there would be nothing to halve."""
    image = chosen.preview()
    return image.resize([max(length, 2 * FACTOR) for length in image.size])


@cached
def thumbnail(chosen: Picture) -> PictureBlock:
    small = large_enough(chosen)
    small.thumbnail((THUMBNAIL, THUMBNAIL))
    return picture(
        "Drag to pick a region", as_tensor(small), side=round(THUMBNAIL * small.width / max(small.size))
    )


def picker(chosen: Picture, image: Image.Image, region: tuple[int, int, int, int]) -> Block:
    box = torch.tensor(region) / torch.tensor(image.size * 2)
    middle = box.view(2, 2).mean(0)
    return thumbnail(chosen) | {
        "marks": {"boxes": [{"box": box.tolist(), "style": "chosen"}]},
        "handles": [handle("The region", middle.tolist(), "region", 100 * middle, [0], 100)],
    }


def inside(blurred: Tensor, trace: Trace) -> Section:
    def strongest(layer: str, title: str) -> Block:
        maps = trace[layer][(-trace[layer].numpy().var((1, 2))).argsort()[:4]]
        limit = limit_of(maps)
        tiles = [picture("", x[None], "", "activation", limit, side=72) for x in maps]
        return column(
            row(*tiles[:2], tight=True),
            row(*tiles[2:], tight=True),
            title=f"{title}: 4 of {len(trace[layer])}",
        )

    correction = trace["conv3"].mean(0, keepdim=True) * SPEC.std[0]
    return Section(
        "Three convolutions",
        [
            "As in SRCNN, the first layer finds edges and spots, the second mixes them, and the third "
            "turns them back into red, green and blue. Nothing is pooled, so the maps stay as large as the "
            "picture.",
            "This one learns only a correction, which is added to the bicubic picture. It lightens one "
            "side of each edge and darkens the other. It cannot bring back what shrinking destroyed.",
        ],
        [
            row(
                picture("Bicubic", blurred, side=130),
                sign("→"),
                strongest("relu1", "First"),
                sign("→"),
                strongest("relu2", "Second"),
                sign("→"),
                picture(
                    "The correction",
                    correction,
                    "correction",
                    "activation",
                    limit_of(correction),
                    side=130,
                    legend=True,
                ),
                tight=True,
            )
        ],
    )


def verdict(gain: float) -> str:
    if abs(gain) < 0.1:
        return "On this region the two are about level."
    return f"On this region the network {'beats' if gain > 0 else 'does worse than'} bicubic."


def view(s: ResolutionSettings) -> View:
    chosen, chooser = photo_chooser(s, s.photo)
    image = large_enough(chosen)
    region = region_of(s, image)
    original = as_tensor(image.crop(region))
    small = shrunk(original) if s.mode == "test" else original
    blurred = enlarged(small)
    trace = model("super-resolution").trace(SPEC.normalize(blurred))
    sharp = SPEC.denormalize(trace.output).clamp(0, 1)

    words: list[str | Block] = [
        "**Super-resolution** makes a picture larger. **Bicubic** enlargement only blends nearby pixels, "
        "so edges go soft. A network has seen what sharp edges look like. Drag the wipe to compare.",
    ]
    beside = [picture(f"What they are given: {small.shape[2]}×{small.shape[1]}", small, "given", side=130)]
    scores: Block | None = None
    if s.mode == "test":
        errors = {
            name: 255**2 * squared_error(x, original)
            for name, x in (("bicubic", blurred), ("network", sharp))
        }
        before, after = psnr(blurred, original), psnr(sharp, original)
        words += [
            "To test it, the region is halved first, so that the right answer is known. **PSNR** compares "
            "the brightest value, 255, with the mean squared error. Higher is better, and 3 dB more is "
            "half the error.",
            *(
                formula(f"{name}: 10 log_{{10}} {fraction('255^{2}', num(error, 2))} ≈ {num(db, 1)}")
                for (name, error), db in zip(errors.items(), (before, after), strict=True)
                if error >= 0.01
            ),
        ]
        beside.append(picture("The right answer", original, "original", side=130))
        scores = row(
            readout("Bicubic, dB", before, "bicubic_psnr", 2),
            readout("Network, dB", after, "network_psnr", 2),
            readout("Gain, dB", after - before, "gain", 2),
        )
        if errors["bicubic"] < 0.01:  # its PSNR is infinite, or nearly
            scores = text("This region is so smooth that bicubic is exact. Pick one with more detail.")
        else:
            words.append(verdict(after - before))
    else:
        words.append(
            "Here the picture's own pixels are enlarged. There is no right answer to compare with, so no "
            "PSNR."
        )
    words.append("The network never learnt from these photos.")

    side = round(330 * blurred.shape[2] / max(blurred.shape[1:]))
    both = wipe(picture("Bicubic", blurred, side=side), picture("Network", sharp, "sharp", side=side))
    code = [
        "import cnnviz",
        "from cnnviz.recipes.super_resolution import as_tensor, enlarged, shrunk",
        *photo_code(s, s.photo),
        *([f"photo = photo.resize({image.size})"] if image.size != chosen.pixels.shape[1::-1] else []),
        f"original = as_tensor(photo.crop({region}))",
        f"given = {'shrunk(original)' if s.mode == 'test' else 'original'}",
        "blurred = enlarged(given)",
        'w = cnnviz.load("super-resolution", "cpu").weights',
        'x = F.conv2d((blurred - 0.5) * 4, w["conv1.weight"], w["conv1.bias"], padding=2).relu()',
        'x = F.conv2d(x, w["conv2.weight"], w["conv2.bias"], padding=1).relu()',
        'x = F.conv2d(x, w["conv3.weight"], w["conv3.bias"], padding=2) / 4',
        "correction, sharp = x.mean(0), (blurred + x).clamp(0, 1)",
        *(["network_psnr = -10 * F.mse_loss(sharp, original).log10()"] if s.mode == "test" else []),
    ]
    modes = choice(s, "mode", "", {"test": "Halve it, then enlarge", "enlarge": "Just enlarge"})
    instrument = [row(chooser, modes), row(picker(chosen, image, region), both, column(*beside)), scores]
    return View(
        [Section("", words, instrument), inside(blurred, trace)],
        code,
        given=blurred,
    )


def exercise(rng: random.Random) -> Exercise:
    before, times = rng.randint(18, 30), rng.choice([10, 100])
    after = before + round(10 * math.log10(times))
    return Exercise(
        f"A picture's PSNR is {before} dB. A better method makes its mean squared error {times} times "
        "smaller. What is the PSNR then?",
        [],
        after,
        [
            text("Each factor of ten in the error is 10 dB."),
            formula(f"{before} + {after - before} = {after}"),
        ],
    )


QUESTION = Question(
    "A number plate is a blur of a few pixels. A network enlarges it, and sharp letters appear. Where did "
    "they come from?",
    (
        "They are a guess, based on what it trained on",
        "Many sharp pictures shrink to the same blur. The network gives a likely one, which may not be the "
        "true one.",
    ),
    {
        "They were hidden in the pixels, and it found them": (
            "Shrinking averages pixels together, and that cannot be undone. What told the letters apart may "
            "be gone."
        ),
        "It blended nearby pixels, but with more care": (
            "Blending alone makes soft edges, as bicubic does. The sharpness comes from what was learnt on "
            "other pictures."
        ),
        "It looked the original up among its training photos": (
            "It keeps only its filters, and no photos. It works on pictures that it has never seen."
        ),
    },
)

LESSON = Lesson(
    "super-resolution",
    "Super-resolution",
    "Enlarge a picture with three convolutions, and beat bicubic.",
    ResolutionSettings,
    view,
    exercise,
    {
        "A face": {},
        "A badge": {"region": "33,68"},
        "Whiskers": {"photo": "cat", "region": "30,75"},
        "A spoon": {"photo": "coffee", "region": "62,66"},
    },
    ("See each pixel's correction worked out", "model=super-resolution&layer=output"),
    ["given", "sharp"],
    question=QUESTION,
)
