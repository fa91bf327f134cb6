"""`cnnviz.evaluate` beside a bare batched PyTorch loop, and the memory that `cnnviz score` takes.

python -m benchmarks.scoring CIFAR_FOLDER [--device D]
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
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
from cnnviz.datasets import mnist
from cnnviz.network import choose_device
from tests.importers.published import made

ROUNDS = 5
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
def bare_loop(module: nn.Module, batches: Batches, device: torch.device) -> int:
    return sum(int((module(x.to(device)).argmax(1).cpu() == y).sum()) for x, y in batches())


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
    np.savez_compressed(files["npz"], images=images, labels=labels)
    header = ",".join(["label", *(f"pixel{number}" for number in range(784))])
    np.savetxt(files["csv"], np.c_[labels, images.reshape(-1, 784)], "%d", ",", header=header, comments="")
    return files


def digits_as_pictures(folder: Path, count: int) -> Path:
    for row, (image, label) in enumerate(zip(*(part[:count] for part in mnist.load("test")), strict=True)):
        (own := folder / str(int(label))).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.numpy()).save(own / f"{row}.png")
    return folder


def linked(source: Path, folder: Path, each: int) -> Path:
    for own in source.iterdir():
        (folder / own.name).mkdir(parents=True)
        for path in sorted(own.iterdir())[:each]:
            (folder / own.name / path.name).symlink_to(path.resolve())
    return folder


def compare(title: str, module: nn.Module, network: cnnviz.Network, data: Any, batches: Batches) -> None:
    module, bare, ours = module.to(network.device), [], []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        right = bare_loop(module, batches, network.device)
        bare.append(time.perf_counter() - began)
        evaluation = cnnviz.evaluate(network, data)
        ours.append(time.perf_counter() - began - bare[-1])
    ratio = statistics.median(ours) / statistics.median(bare)
    print(
        f"{title:44}{evaluation.count:7,} pictures  {statistics.median(ours):6.3f} s, bare "
        f"{statistics.median(bare):6.3f} s: {ratio:.2f}×  ({int(evaluation.right.sum())} and {right} right)"
    )


def peak_megabytes(model: Path, data: Path) -> float:
    command = [sys.executable, "-m", "cnnviz", "score", str(model), "--data", str(data)]
    # Through a small process, since a child's peak starts from the size of its parent.
    return int(subprocess.check_output([sys.executable, "-c", PEAK, *command])) / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar", type=Path, help="with train/CLASS/ and test/CLASS/")
    parser.add_argument("--device")
    args = parser.parse_args()
    device, names = choose_device(args.device), sorted(path.name for path in (args.cifar / "test").iterdir())

    def converted(module: nn.Module, shape: tuple[int, ...], **about: Any) -> cnnviz.Network:
        return cnnviz.from_torch(
            module, torch.rand(2, *shape), mean=0, std=1, preparation="photo", **about
        ).to(device)

    images, labels = mnist.load("test")
    images = images[:, None]
    grey, colour, resnet = (
        student(1, 28),
        student(3, 32),
        made("torchvision", "resnet18", num_classes=10).eval(),
    )
    small, photos = converted(grey, (1, 28, 28)), converted(colour, (3, 32, 32), classes=names)
    large = converted(resnet, (3, 224, 224), classes=names)
    loader = DataLoader(TensorDataset(images / 255, labels), 256)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        few, many = digits_as_files(folder, 10_000), digits_as_files(folder, 50_000)
        few["folder"], many["folder"] = (
            args.cifar / "test",
            linked(args.cifar / "train", folder / "many", 5000),
        )
        some = linked(args.cifar / "test", folder / "some", 30)
        for count in (300, 10_000):
            pair = images[:count], labels[:count]
            compare("Small CNN, (images, labels)", grey, small, pair, partial(sliced, *pair))
        compare("Small CNN, DataLoader", grey, small, loader, lambda: loader)
        compare("Small CNN, .npz", grey, small, few["npz"], lambda: from_npz(few["npz"]))
        compare("Small CNN, CSV", grey, small, few["csv"], lambda: from_csv(few["csv"]))
        for each in (some, few["folder"]):
            compare("Small CNN, folders of JPEGs", colour, photos, each, partial(image_folder, each, 32))
        compare("ResNet-18 at 224, folders of JPEGs", resnet, large, some, lambda: image_folder(some, 224))
        digits, pictures = cnnviz.load("digits", args.device), digits_as_pictures(folder / "digits", 3000)
        compare(
            "digits, folders of PNGs", Bare(digits), digits, pictures, lambda: image_folder(pictures, 28, "L")
        )

        for form in few:
            (photos if form == "folder" else small).save(model := folder / "model.safetensors")
            first, second = (peak_megabytes(model, each[form]) for each in (few, many))
            print(f"Peak memory, {form}: {first:.0f} MB for 10,000 pictures, and {second:.0f} MB for 50,000")


if __name__ == "__main__":
    main()
