"""Prepare a drawing or a picture in the way that a network's input asks for."""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from PIL import Image, ImageOps
from torch import Tensor

from cnnviz.inputs import scene
from cnnviz.inputs.drawing import Drawing
from cnnviz.inputs.handwriting import Steps, lay_out
from cnnviz.inputs.picture import Picture
from cnnviz.inputs.raster import Grey
from cnnviz.network import InputSpec
from cnnviz.network.explanation import Shape

ALL_STEPS = Steps()
NO_STEPS = Steps(crop=False, centre=False, even_width=False)
MNIST = (28, 28)
PLAIN = 0.1  # a ground within this of black or white is not a photo's
PAPER = 0.7  # a ground brighter than this is not what lies behind a light thing


def prepare(source: Drawing | Picture, spec: InputSpec, steps: Steps = ALL_STEPS) -> Tensor | None:
    """A C×H×W float32 tensor, or None if there is no ink. The steps apply to handwriting only."""
    spec.check_known()
    pixels = pixels_of(source, spec, steps)
    return None if pixels is None else spec.from_pixels(pixels)


def pixels_of(source: Drawing | Picture, spec: InputSpec, steps: Steps = ALL_STEPS) -> Tensor | None:
    """The first half of that: upright, at the input's size, and from 0 to 1."""
    _, height, width = spec.picture_shape
    if spec.preparation == "scene":  # an empty scene is a scene too
        values = _scene(source, height, width)
    elif isinstance(source, Drawing) and len(source.points) == 0:
        return None
    elif isinstance(source, Picture) and (ready := as_it_is(source, spec)) is not None:
        return ready
    elif spec.kept_at:
        first = InputSpec(spec.kept_at, spec.preparation, stretched=spec.stretched, levels=spec.levels)
        kept = pixels_of(source, first, steps)
        return None if kept is None else at_input_size((255 * kept[None]).round() / 255, spec)[0]
    elif spec.preparation == "photo":
        values = _photo(source, spec)
    elif (ink := source if isinstance(source, Drawing) else source.ink) is not None:
        values = lay_out(ink, height, width, steps)
        if isinstance(source, Picture):  # in whole bytes, as it would be kept in a data set
            values = (np.rint(255 * values) / 255).astype(np.float32)
    else:
        return None
    pixels = torch.from_numpy(values)
    pixels = pixels if pixels.shape == spec.picture_shape else pixels.expand(spec.picture_shape)
    if spec.on_black and not spec.inverted and _ground(pixels.numpy()) > PAPER:
        pixels = 1 - pixels
    if spec.enlarged > 1:
        pixels = bicubic(
            bicubic(pixels, -(-height // spec.enlarged), -(-width // spec.enlarged)), height, width
        )
    return pixels


def as_it_is(picture: Picture, spec: InputSpec) -> Tensor | None:
    """A picture like those that an imported model learnt from. Prepared again, its answer could change."""
    channels, height, width = spec.picture_shape
    size, handwriting = picture.pixels.shape[:2], spec.preparation == "handwriting"
    if not (spec.as_is and (size in ((height, width), spec.shape[1:]) or (handwriting and size == MNIST))):
        return None
    values = _as_values(_as_maps(picture.within(spec.levels), channels))
    ground = _ground(values) if handwriting or spec.inverted else 0.5
    if handwriting and (PLAIN < ground < 1 - PLAIN or values.max() - values.min() < PLAIN):
        return None  # a photo of paper, or a blank
    # Ink becomes light, and a negative a positive, which is what `from_pixels` starts from.
    is_negative = ground > 0.5 if handwriting else spec.inverted and ground < PLAIN
    pixels = torch.from_numpy(1 - values if is_negative else values)
    if size == (height, width):
        return pixels
    if size == spec.shape[1:]:  # it has its border already
        return pixels[:, spec.border :, spec.border :][:, :height, :width]
    return F.interpolate(pixels[None], (height, width), mode="bilinear", antialias=True)[0]


def _ground(values: Grey) -> float:
    """The median of the outermost pixels. For one small picture NumPy is several times as fast."""
    edges = np.concatenate([values[:, 0], values[:, -1], values[..., 0], values[..., -1]], axis=None)
    edges.sort()
    return float(edges[(len(edges) - 1) // 2])


def edges_of(pixels: Tensor) -> Tensor:
    """The outermost pixels of each map, in a row."""
    return torch.cat([pixels[..., 0, :], pixels[..., -1, :], pixels[..., 0], pixels[..., -1]], -1)


def resized(pixels: Tensor, shape: Shape) -> Tensor:
    """A batch with the channels and size of `shape`."""
    if pixels.shape[2:] != shape[1:]:
        pixels = F.interpolate(pixels, shape[1:], mode="bilinear", antialias=True)
    if pixels.shape[1] == 3 != shape[0]:
        red, green, blue = pixels.split(1, dim=1)
        pixels = 0.299 * red + 0.587 * green + 0.114 * blue  # as an upload is made grey
    return pixels.expand(-1, shape[0], -1, -1)


def at_input_size(pixels: Tensor, spec: InputSpec) -> Tensor:
    """A batch from 0 to 1, with the channels and size of the input's picture."""
    if spec.kept_at and spec.resampling == "bicubic" and pixels.shape[2:] == spec.kept_at[1:]:
        pixels = F.interpolate(pixels, spec.picture_shape[1:], mode="bicubic").clamp(0, 1)
    return resized(pixels, spec.picture_shape)


def bicubic(pixels: Tensor, height: int, width: int) -> Tensor:
    """Resize C×H×W values as a picture editor would, and keep them to what a file can hold."""
    resized = F.interpolate(pixels[None], (height, width), mode="bicubic", antialias=True)[0]
    return (255 * resized.clamp(0, 1)).round() / 255


def _scene(source: Drawing | Picture, height: int, width: int) -> Grey:
    if isinstance(source, Drawing) and len(source.points):
        return scene.from_drawing(source, height, width)
    if isinstance(source, Picture) and source.writing:
        return scene.from_writing(source.writing, height, width).pixels
    return np.zeros((height, width), np.float32)


def _centre_crop(size: tuple[int, int], side: int, crop: float) -> tuple[float, float, float, float]:
    """The box that torchvision's Resize and CenterCrop keep, with their rounding, which changes answers."""
    shorter = int(side / crop + 1e-6)
    edges = []
    for length in size:
        resized_length = shorter * length // min(size)
        start = round((resized_length - side) / 2)
        edges.append([edge * length / resized_length for edge in (start, start + side)])
    (left, right), (top, bottom) = edges
    return left, top, right, bottom


def _photo(source: Drawing | Picture, spec: InputSpec) -> Grey:
    """A drawing becomes dark ink on white."""
    if isinstance(source, Drawing):
        return 1 - lay_out(source, *spec.picture_shape[1:], NO_STEPS)
    return _as_values(photo_bytes(source, spec))


def photo_bytes(picture: Picture, spec: InputSpec) -> NDArray[np.uint8]:
    """C×H×W. It is stretched, or else resized and cropped to the centre."""
    channels, height, width = spec.picture_shape
    pixels = picture.within(spec.levels)
    if pixels.shape[:2] == (height, width) and (spec.stretched or spec.crop == 1):
        return _as_maps(pixels, channels)
    image = Image.fromarray(pixels) if channels == 3 else Image.fromarray(pixels).convert("L")
    method = Image.Resampling[spec.resampling.upper()]
    if spec.stretched:
        fitted = image.resize((width, height), method)
    elif spec.crop < 1 and height == width:
        fitted = image.resize((width, height), method, _centre_crop(image.size, width, spec.crop))
    else:
        fitted = ImageOps.fit(image, (width, height), method, bleed=(1 - spec.crop) / 2)
    return _as_maps(np.asarray(fitted), channels)


def _as_maps(pixels: NDArray[np.uint8], channels: int) -> NDArray[np.uint8]:
    """From H×W or H×W×3 to C×H×W."""
    if pixels.ndim == 3 != channels:
        pixels = np.asarray(Image.fromarray(pixels).convert("L"))
    return pixels.transpose(2, 0, 1) if pixels.ndim == 3 else pixels[None]


def _as_values(maps: NDArray[np.uint8]) -> Grey:
    """Between 0 and 1."""
    values: Grey = np.divide(maps, 255, dtype=np.float32, order="C")
    return values
