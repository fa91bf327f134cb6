"""The blocks that change a lesson's settings."""

from collections.abc import Mapping
from typing import Literal, Unpack

from torch import Tensor

from cnnviz.datasets import photos
from cnnviz.inputs import Drawing, Picture, prepare
from cnnviz.lessons.kit.block_types import (
    Block,
    ButtonsBlock,
    EditableBlock,
    GroupBlock,
    GroupOptions,
    MatrixOptions,
    PadBlock,
    PadOptions,
    SliderBlock,
)
from cnnviz.lessons.kit.blocks import matrix, row, text
from cnnviz.lessons.kit.caching import cached
from cnnviz.lessons.kit.maths import typed
from cnnviz.lessons.kit.options import Changes, Colours, checked
from cnnviz.lessons.kit.settings import LessonSettings

NO_PICTURE = "Links never carry anyone's own picture, so this is a sample."
Photo = Literal["astronaut", "cat", "coffee", "own"]
PHOTOS = {"astronaut": "Astronaut", "cat": "Cat", "coffee": "Coffee"}

prepared = cached(prepare)


def slider(settings: LessonSettings, key: str, label: str, step: float = 1) -> SliderBlock:
    (least, most), value = settings.bounds(key), getattr(settings, key)
    return {
        "type": "slider",
        "key": key,
        "label": label,
        "min": least,
        "max": most,
        "step": step,
        "value": value,
        "text": typed(value),
    }


def counter(settings: LessonSettings, key: str, label: str) -> SliderBlock:
    """A whole number with − and +."""
    return {**slider(settings, key, label), "type": "counter"}


def buttons(label: str, options: Mapping[str, Changes], chosen: str | None = None) -> ButtonsBlock:
    return {"type": "buttons", "label": label, "options": list(options.items()), "chosen": chosen}


def choice(settings: LessonSettings, key: str, label: str, captions: Mapping[str, str]) -> ButtonsBlock:
    options = {caption: {key: value} for value, caption in captions.items()}
    return buttons(label, options, captions.get(getattr(settings, key)))


def editable(
    settings: LessonSettings,
    key: str,
    title: str,
    ramp: Colours = "activation",
    limit: float = 0,
    **style: Unpack[MatrixOptions],
) -> EditableBlock:
    fits = settings.fits(key)
    return {
        **matrix(title, getattr(settings, key), key, ramp, limit, as_typed=True, **style),
        "key": key,
        "fits": {"least": fits.least, "most": fits.most, "square": fits.square, "words": str(fits)},
    }


def problem(words: str, offers: Mapping[str, Changes], **style: Unpack[GroupOptions]) -> GroupBlock:
    """Why a setting does not work, and the nearest that do."""
    return {**row(text(words), buttons("", offers), **style), "type": "problem"}


def pad(settings: LessonSettings, sample: Drawing, **style: Unpack[PadOptions]) -> tuple[Drawing, PadBlock]:
    """The learner's drawing, or the sample until there is one, and the pad that shows it."""
    own = settings.own.drawing
    strokes = None if own else sample.in_pad_units()  # it is read as the pad has it, as Explore will get it
    drawing = own or Drawing.from_pad_units(strokes or [])
    return drawing, {"type": "pad", "sample": strokes, **checked(style, PadOptions)}


def upload(settings: LessonSettings, shown: bool) -> list[Block]:
    """The button that takes the learner's own picture and, while that is shown, the one that turns it."""
    turn = buttons("", {"Turn": {"turn": (settings.turn + 1) % 4 or None}})
    return [{"type": "upload"}, *([turn] if shown and settings.own.picture else [])]


def photo_control(settings: LessonSettings, name: str, samples: Mapping[str, str] = PHOTOS) -> Block:
    """It sets `photo` to one of the samples, or to "own"."""
    own = settings.own.picture
    captions = {**samples, **({"own": "Yours"} if own else {})}
    missing = text(NO_PICTURE) if name == "own" and not own else None
    return row(choice(settings, "photo", "Picture", captions), *upload(settings, name == "own"), missing)


def chosen_photo(settings: LessonSettings, name: str, instead: str = "astronaut") -> Picture:
    """`instead` stands in for the learner's own picture while they have none."""
    return (settings.own.picture or photos.picture(instead)) if name == "own" else photos.picture(name)


def photo_chooser(settings: LessonSettings, name: Photo) -> tuple[Picture, Block]:
    return chosen_photo(settings, name), photo_control(settings, name)


@cached
def _square(picture: Picture, side: int) -> Tensor:
    return photos.square(picture.preview(), side)


def photo(settings: LessonSettings, name: Photo, side: int) -> tuple[Tensor, Block]:
    """The chosen picture as 3×side×side, and the control that chooses it."""
    chosen, control = photo_chooser(settings, name)
    return _square(chosen, side), control


def photo_code(settings: LessonSettings, name: Photo) -> list[str]:
    """Lines that make `photo`, the chosen picture as the page has it."""
    imports = "from cnnviz.datasets import photos\n"
    if name != "own" or not settings.own.picture:
        return [imports, f'photo = photos.picture("{name.replace("own", "astronaut")}").preview()']
    turned = f".turned({settings.turn})" if settings.turn else ""
    return [
        f"{imports}from cnnviz.inputs import read_picture\n",
        'with open("your-picture.jpg", "rb") as file:  # it is turned upright, and shrunk if it is large',
        f"    photo = read_picture(file){turned}.preview()",
    ]
