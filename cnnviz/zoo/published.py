"""Famous networks' ImageNet weights. They are downloaded on request, and kept as model files in the cache."""

import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import safetensors.torch
import torch

from cnnviz.errors import CnnvizError
from cnnviz.network import model_file
from cnnviz.storage import files
from cnnviz.storage.downloads import HUGGING_FACE, Remote, cache, fetch, locked
from cnnviz.work import Work, between
from cnnviz.zoo.famous import FAMOUS

_VGG_CONVS = [f"features.{n}" for n in (0, 2, 5, 7, 10, 12, 14, 17, 19, 21, 24, 26, 28)]


class Published(NamedTuple):
    remote: Remote
    their_layers: Callable[[list[str]], list[str]]  # from our layers that have weights, in order

    @property
    def megabytes(self) -> int:
        return round(self.remote.size / 10**6)


def _from_timm(name: str, commit: str, size: int, sha256: str) -> Remote:
    url = f"{HUGGING_FACE}/timm/{name}/resolve/{commit}/model.safetensors"
    return Remote(f"{name}.safetensors", url, size, sha256)


PUBLISHED = {
    "resnet18": Published(
        _from_timm(
            "resnet18.a1_in1k",
            "491b427b45c94c7fb0e78b5474cc919aff584bbf",
            46_807_446,
            "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        ),
        lambda ours: [*ours[:-1], "fc"],
    ),
    "mobilenetv3-small": Published(
        _from_timm(
            "mobilenetv3_small_100.lamb_in1k",
            "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
            10_241_912,
            "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
        ),
        lambda ours: [*ours[:-1], "classifier"],
    ),
    "convnext-tiny": Published(
        _from_timm(
            "convnext_tiny.fb_in1k",
            "b43a6303c9fcf176d2d707478a128c2c91e93528",
            114_374_272,
            "08b9dc9c3a3a29421de7996761e176501896d1ae7fc3085cf56a643772329276",
        ),
        lambda ours: [*ours[:-1], "head.fc"],
    ),
    "vgg16": Published(
        _from_timm(
            "vgg16.tv_in1k",
            "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
            553_432_986,
            "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        ),
        lambda ours: [*_VGG_CONVS, "pre_logits.fc1", "pre_logits.fc2", "head.fc"],
    ),
    "alexnet-torchvision": Published(
        Remote(
            "alexnet-owt-7be5be79.pth",
            "https://download.pytorch.org/models/alexnet-owt-7be5be79.pth",
            244_408_911,
            "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02",
        ),
        lambda ours: [*(f"features.{n}" for n in (0, 3, 6, 8, 10)), *(f"classifier.{n}" for n in (1, 4, 6))],
    ),
}


def path_of(name: str) -> Path:
    return cache() / f"{name}.safetensors"


def in_cache() -> dict[str, Path]:
    """Whole or damaged."""
    return {name: path_of(name) for name in PUBLISHED if os.path.lexists(path_of(name))}


def is_whole(name: str) -> bool:
    try:
        _check(path_of(name), files.stamp(path_of(name)))
    except CnnvizError:
        return False
    return True


@lru_cache(maxsize=16)
def _check(path: Path, stamp: str) -> None:
    model_file.read_header(path)  # which also compares the file's length with what the header says


def download(name: str) -> Work[None]:
    """A damaged copy is replaced."""
    if is_whole(name):
        return
    original = yield from between(0, 0.95, fetch(PUBLISHED[name].remote))
    with (yield from between(0.95, 1, locked(name))):
        if not is_whole(name):  # another process may have made it meanwhile, and have it mapped
            files.remove(path_of(name))
            _convert(name, original)
        original.unlink(missing_ok=True)


def _convert(name: str, original: Path) -> None:
    """The original is read and not mapped, since Windows cannot delete a file that is mapped."""
    source, famous = PUBLISHED[name], FAMOUS[name]
    if original.suffix == ".pth":
        theirs = torch.load(original, "cpu", weights_only=True, mmap=False)
    else:
        theirs = safetensors.torch.load_file(original, backend="pread")

    shapes = famous.architecture.weight_shapes
    ours = list(dict.fromkeys(key.rpartition(".")[0] for key in shapes))
    names = dict(zip(ours, source.their_layers(ours), strict=True))
    weights = {}
    for key, shape in shapes.items():
        layer, _, part = key.rpartition(".")
        # A layer scale is a bare parameter, with no ".weight".
        tensor = theirs[names[layer] if names[layer] in theirs else f"{names[layer]}.{part}"]
        weights[key] = tensor.detach().reshape(shape)  # timm's VGG has convolutions for dense layers

    with files.scratch(cache()) as partial:
        try:
            model_file.write_large(
                partial, model_file.Header(famous.architecture, famous.title, "imagenet"), weights
            )
        except safetensors.SafetensorError as error:
            raise CnnvizError(
                f"Could not save {famous.title}. It needs {2 * source.megabytes} MB of disk for a moment."
            ) from error
        partial.replace(path_of(name))
