"""Super-resolution after SRCNN (Dong and others, 2014): enlarge by bicubic, then let three convolutions
sharpen the result. These learn only the correction, which is added on, and so they learn much sooner.
"""

import io
import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw
from torch import Tensor

from cnnviz.datasets import photos
from cnnviz.datasets.dataset import Examples, Split
from cnnviz.errors import CnnvizError
from cnnviz.inputs import read_picture
from cnnviz.inputs.preparation import bicubic
from cnnviz.network import INPUT, Architecture, InputSpec, Network
from cnnviz.network.layers import Add, Conv, ReLU
from cnnviz.training import Settings, snapshot, train
from cnnviz.work import Work, between, gather

FACTOR = 2
SPEC = InputSpec((3, 64, 64), "photo", mean=(0.5,), std=(0.25,), resampling="bicubic", enlarged=FACTOR)
ARCHITECTURE = Architecture(
    SPEC,
    [
        *(Conv("conv1", 48, 5, padding=2), ReLU("relu1")),
        *(Conv("conv2", 24, 3, padding=1), ReLU("relu2")),
        *(Conv("conv3", 3, 5, padding=2), Add("output", inputs=(INPUT, "conv3"))),
    ],
    task="image",
)
PHOTOS = {  # the lesson shows only those that it never learnt from
    "train": ("bird", "dog", "horse", "moose"),
    "validation": ("toad",),
    "test": ("astronaut", "cat", "coffee"),
}
SETTINGS = Settings(optimizer="muon", rate=0.003, epochs=3, batch_size=16, warm_up=0.05)
PATCHES, PATCH = 50_000, 32


def as_tensor(image: Image.Image) -> Tensor:
    return torch.tensor(np.asarray(image)).permute(2, 0, 1) / 255


def shrunk(pixels: Tensor) -> Tensor:
    return bicubic(pixels, pixels.shape[1] // FACTOR, pixels.shape[2] // FACTOR)


def enlarged(pixels: Tensor) -> Tensor:
    return bicubic(pixels, pixels.shape[1] * FACTOR, pixels.shape[2] * FACTOR)


def sharpened(network: Network, blurred: Tensor) -> Tensor:
    spec = network.architecture.input
    return spec.denormalize(network.trace(spec.normalize(blurred)).output).clamp(0, 1)


def squared_error(pixels: Tensor, original: Tensor) -> float:
    return float((pixels - original).square().mean())


def psnr(pixels: Tensor, original: Tensor) -> float:
    """Peak signal-to-noise ratio in decibels, over red, green and blue. The peak is 1."""
    return -10 * math.log10(max(squared_error(pixels, original), 1e-10))


def dead_leaves(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    """Shapes of all sizes heaped on one another, in a photo's colours. They have a photo's edges."""
    colours, image = np.asarray(photo).reshape(-1, 3), photo.resize((512, 512))
    canvas = ImageDraw.Draw(image)
    for radius in (4 / np.sqrt(random.uniform(0.001, 1, 2500))).tolist():
        (x, y), colour = random.uniform(0, 512, 2), tuple(colours[random.integers(len(colours))])
        if random.random() < 0.5:
            canvas.circle((x, y), radius, colour)
        else:
            canvas.polygon((np.array([x, y]) + random.normal(0, 2 * radius, (3, 2))).ravel().tolist(), colour)
    return image.resize([int(random.integers(128, 256))] * 2)


def examples() -> Work[Examples]:
    random = np.random.default_rng(0)
    originals = [photos.picture(name).preview() for name in PHOTOS["train"]]
    # Four photos are too few by themselves, so half the patches come from pictures that are made up.
    sources = [as_tensor(x.resize((side, side))) for x in originals for side in (160, 200, 256)] * 25
    sources += [as_tensor(dead_leaves(x, random)) for x in originals * 75]

    def patch() -> Examples:
        source = sources[random.integers(len(sources))]
        top, left = random.integers(0, source.shape[1] - PATCH, 2)
        sharp = source[random.permutation(3), top : top + PATCH, left : left + PATCH]
        sharp = (sharp.flip(2) if random.random() < 0.5 else sharp).rot90(int(random.integers(4)), (1, 2))
        return Examples(enlarged(shrunk(sharp))[None], SPEC.normalize(sharp)[None])

    return Examples.join((yield from gather(PATCHES, patch)))


def loss(output: Tensor, original: Tensor) -> Tensor:
    """The root of each patch's squared error, so that smooth patches count beside busy ones, as in PSNR."""
    return ((output - original).square().mean((1, 2, 3)) + 1e-5).sqrt()


def build(start: Network, data: Path | None) -> Work[Network]:
    training = yield from between(0, 0.1, examples())
    network = Network.untrained(start.architecture.resized((3, PATCH, PATCH)), SETTINGS.seed).to(start.device)
    for step in train(network, training, SETTINGS, loss=loss):
        network = step.network
        yield 0.1 + 0.9 * step.number / step.steps
    return start.with_weights(snapshot(network).weights)


def _photos_in(folder: Path) -> list[Image.Image]:
    files = sorted(path for path in folder.glob("[!.]*") if path.is_file())
    if not files:
        raise CnnvizError(f"{folder} is not a folder of photos.")
    return [read_picture(io.BytesIO(path.read_bytes())).preview() for path in files]


def score(network: Network, folder: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    images = _photos_in(folder) if folder else [photos.picture(name).preview() for name in PHOTOS[split]]
    rows = []
    for number, image in enumerate(images):
        yield number / len(images)
        original = as_tensor(
            image.crop((0, 0, image.width // FACTOR * FACTOR, image.height // FACTOR * FACTOR))
        )
        blurred = enlarged(shrunk(original))
        rows.append((psnr(blurred, original), psnr(sharpened(network, blurred), original)))
    plain, ours = torch.tensor(rows).T
    gains = ours - plain
    return {
        "bicubic_db": float(plain.mean()),
        "gain_db": float(gains.mean()),
        "least_gain_db": float(gains.min()),
    }
