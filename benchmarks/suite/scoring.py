"""`cnnviz.evaluate` beside a bare batched PyTorch loop, and the memory that `cnnviz score` takes."""

import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.csv
import torch
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

import cnnviz
from benchmarks.suite.folders import share_of
from benchmarks.suite.kit import Figure, Target, Version
from cnnviz.datasets import mnist
from tests.harness import CNNVIZ

ROUNDS = 3
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
Batches = Callable[[], Iterable[Any]]


def student(channels: int, side: int) -> nn.Module:
    """As in many courses. Its weights make no difference to its speed."""
    return nn.Sequential(
        *(nn.Conv2d(channels, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(32 * (side // 4) ** 2, 64), nn.ReLU(), nn.Linear(64, 10)),
    ).eval()


class Bare(nn.Module):
    """A bundled network's pass, with no preparation."""

    def __init__(self, network: cnnviz.Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Tensor:
        return self.network.forward(x)[self.network.architecture.scores]


@torch.no_grad()
def bare_loop(module: nn.Module, batches: Batches) -> int:
    return sum(int((module(x).argmax(1) == y).sum()) for x, y in batches())


def sliced(images: Tensor, labels: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    return ((x / 255, y) for x, y in zip(images.split(256), labels.split(256), strict=True))


def image_folder(folder: Path, side: int, mode: str = "RGB") -> Iterator[Any]:
    """What torchvision's ImageFolder does with Resize and ToTensor."""
    names = sorted(path.name for path in folder.iterdir())
    files = [(path, names.index(path.parent.name)) for path in sorted(folder.glob("*/*"))]

    def collate(some: list[tuple[Path, int]]) -> tuple[Tensor, Tensor]:
        images = [
            Image.open(path).convert(mode).resize((side, side), Image.Resampling.BILINEAR) for path, _ in some
        ]
        return torch.from_numpy(np.array(images)).view(len(some), side, side, -1).permute(
            0, 3, 1, 2
        ).contiguous() / 255, torch.tensor([label for _, label in some])

    return iter(DataLoader(files, 256 if side < 100 else 32, collate_fn=collate))  # type: ignore[arg-type]


def from_npz(path: Path) -> Iterator[tuple[Tensor, Tensor]]:
    with np.load(path) as file:
        return sliced(torch.from_numpy(file["images"])[:, None], torch.from_numpy(file["labels"]))


def from_csv(path: Path) -> Iterator[tuple[Tensor, Tensor]]:
    table = torch.tensor(pyarrow.csv.read_csv(path).to_pandas().to_numpy())
    return sliced(table[:, 1:].reshape(-1, 1, 28, 28), table[:, 0])


def digits_as_files(folder: Path, count: int) -> dict[str, Path]:
    images, labels = (part[:count].numpy() for part in mnist.load("train"))
    files = {"npz": folder / f"{count}.npz", "csv": folder / f"{count}.csv"}
    if files["csv"].exists():
        return files
    np.savez_compressed(files["npz"], images=images, labels=labels)
    header = ",".join(["label", *(f"pixel{number}" for number in range(784))])
    np.savetxt(files["csv"], np.c_[labels, images.reshape(-1, 784)], "%d", ",", header=header, comments="")
    return files


def digits_as_pictures(folder: Path, count: int) -> Path:
    for row, (image, label) in enumerate(zip(*(part[:count] for part in mnist.load("test")), strict=True)):
        (own := folder / str(int(label))).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.numpy()).save(own / f"{row}.png")
    return folder


def converted(module: nn.Module, shape: tuple[int, ...], **about: Any) -> cnnviz.Network:
    return cnnviz.from_torch(module, torch.rand(2, *shape), mean=0, std=1, preparation="photo", **about).to(
        "cpu"
    )


def compare(title: str, module: nn.Module, network: cnnviz.Network, data: Any, batches: Batches) -> Figure:
    bare, ours = [], []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        bare_loop(module, batches)
        bare.append(time.perf_counter() - began)
        count = cnnviz.evaluate(network, data).count
        ours.append(time.perf_counter() - began - bare[-1])
    seconds, floor = statistics.median(ours), statistics.median(bare)
    title = f"Scoring {title}, {count:,} pictures"
    return Figure(title, "Python", seconds, "s", ("A bare loop", floor), Target(1.3 * floor))


def arrays(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    images, labels = mnist.load("test")
    images, module = images[:, None], student(1, 28)
    network = converted(module, (1, 28, 28))
    for count in (1000, 10_000):
        pair = images[:count], labels[:count]
        yield compare("a small CNN on tensors", module, network, pair, partial(sliced, *pair))
    loader = DataLoader(TensorDataset(images / 255, labels), 256)
    yield compare("a small CNN on a `DataLoader`", module, network, loader, lambda: loader)
    files = digits_as_files(version.scratch, 10_000)
    for form, batches in (("npz", from_npz), ("csv", from_csv)):
        yield compare(
            f"a small CNN on a `.{form}`", module, network, files[form], partial(batches, files[form])
        )


def files(version: Version) -> Iterator[Figure]:
    """`digits` finds and centres the ink in each picture, as the loop does not."""
    if version.is_earlier:
        return
    digits = cnnviz.load("digits", "cpu")
    for count in (300, 3000):
        folder = digits_as_pictures(version.scratch / f"digits-{count}", count)
        yield compare(
            "`digits` on PNGs", Bare(digits), digits, folder, partial(image_folder, folder, 28, "L")
        )
    if not (cifar := version.cifar()):
        return
    names, module = sorted(path.name for path in (cifar / "test").iterdir()), student(3, 32)
    network = converted(module, (3, 32, 32), classes=names)
    for folder in (share_of(cifar, version.scratch / "cifar-tenth", 10) / "test", cifar / "test"):
        yield compare("a small CNN on JPEGs", module, network, folder, partial(image_folder, folder, 32))
    from tests.importers.published import made  # timm takes seconds, which other cases should not wait for

    resnet = made("torchvision", "resnet18", num_classes=10).eval()
    network = converted(resnet, (3, 224, 224), classes=names)
    folder = share_of(cifar, version.scratch / "cifar-hundredth", 100) / "test"
    yield compare("ResNet-18 on JPEGs", resnet, network, folder, partial(image_folder, folder, 224))


def memory(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    converted(student(1, 28), (1, 28, 28)).save(model := version.scratch / "student.safetensors")

    def peak(data: Path) -> float:
        """Through a small process, since a child's peak starts from the size of its parent."""
        return int(version.run(sys.executable, "-c", PEAK, *CNNVIZ, "score", model, "--data", data)) / 1000

    few, many = (digits_as_files(version.scratch, count) for count in (10_000, 50_000))
    for form in few:
        title = f"Peak memory of scoring a `.{form}` of 50,000 pictures"
        yield Figure(title, "command", peak(many[form]), "MB", ("With 10,000", peak(few[form])))


CASES = [arrays, files, memory]
