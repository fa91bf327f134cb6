"""Measure a digit model on test data, by the same path that the app takes.

python -m benchmarks.accuracy --pen-digits FILE --scans WHEELS --pictures FOLDER
"""

import argparse
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps

from benchmarks import scans
from cnnviz.datasets import mnist, pen_digits
from cnnviz.datasets.dataset import Examples
from cnnviz.inputs import Drawing, Picture, Steps, prepare, read_picture
from cnnviz.network import Network
from cnnviz.recipes.digits import WEIGHTS
from cnnviz.training import report_on
from tests.inputs.digits import render
from tests.inputs.kinds import KINDS, encode, photo

Labelled = Iterable[tuple[Drawing | Picture, int]]
ALL_STEPS = Steps()
FEWER_STEPS = {
    "no crop": Steps(crop=False),
    "no centring": Steps(centre=False),
    "no even width": Steps(even_width=False),
    "no steps": Steps(crop=False, centre=False, even_width=False),
}


def report(network: Network, name: str, examples: Examples, inkless: int = 0) -> None:
    """A line of the table. A picture in which no ink was found counts as misread."""
    result, count = report_on(network, examples), len(examples) + inkless
    right = round(result.accuracy * len(examples))
    print(
        f"| {name} | {count:,} | {count - right} | {right / count:.2%} "
        f"| {result.calibration_error:.2%} | {result.confidence_when_right:.2%} |",
        flush=True,
    )


def measure(network: Network, name: str, sources: Labelled, steps: Steps = ALL_STEPS) -> None:
    prepared = [(prepare(source, network.architecture.input, steps), label) for source, label in sources]
    inputs, labels = zip(*((x, label) for x, label in prepared if x is not None), strict=True)
    report(network, name, Examples(torch.stack(inputs), torch.tensor(labels)), len(prepared) - len(labels))


def opened(data: bytes) -> Picture:
    return read_picture(io.BytesIO(data))


def as_files(images: Iterable[tuple[Image.Image, int]]) -> Iterator[tuple[Picture, int]]:
    """Through PNG files, every other one with its polarity reversed."""
    for index, (image, label) in enumerate(images):
        yield opened(encode(ImageOps.invert(image) if index % 2 else image)), label


def measure_mnist(network: Network) -> None:
    images, labels = mnist.load("test")
    report(network, "MNIST, as tensors", Examples(images[:, None] / 255, labels))
    pictures = zip(map(Image.fromarray, images.numpy()), labels.tolist(), strict=True)
    measure(network, "MNIST, as files", as_files(pictures))


def measure_pen(network: Network, digits: list[tuple[Drawing, int]], per_kind: int) -> None:
    random = np.random.default_rng(0)
    measure(network, "Pen digits, as strokes", digits)
    drawn = ((render(digit, random.uniform(2, 36)), label) for digit, label in digits)
    measure(network, "Pen digits, as files, pen 1% to 15% of the digit", as_files(drawn))
    for name, steps in FEWER_STEPS.items():
        measure(network, f"Pen digits, as strokes, {name}", digits, steps)

    sample = [digits[index] for index in random.permutation(len(digits))[:per_kind]]
    measure(network, "Sample, as strokes", sample)
    for name, make in KINDS.items():
        measure(network, f"Sample, {name}", ((opened(make(digit, random)), label) for digit, label in sample))


def count_false_ink(pages: int) -> None:
    random = np.random.default_rng(0)
    kinds = [photo(), photo(ruling="ruled"), photo(ruling="squared"), photo(specks=30), photo(table=True)]
    found = sum(opened(kinds[index % len(kinds)](None, random)).ink is not None for index in range(pages))
    print(f"\nInk was found on {found} of {pages} blank pages.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure a digit model. Data not given is skipped.")
    parser.add_argument("--model", type=Path, default=WEIGHTS)
    parser.add_argument("--pen-digits", type=Path, help="the pen digits, as .jsonl.gz")
    parser.add_argument("--scans", type=Path, help="a folder with the scikit-learn and mvlearn wheels")
    parser.add_argument("--pictures", type=Path, help="a folder of files whose names start with their digit")
    parser.add_argument("--per-kind", type=int, default=100, help="digits for each kind of file")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    network = Network.read(arguments.model)

    print("| Data | Digits | Misread | Accuracy | Calibration error | Median confidence when right |")
    print("|---|--:|--:|--:|--:|--:|")
    measure_mnist(network)
    if arguments.scans:
        for name, images in scans.load(arguments.scans).items():
            measure(network, name, as_files(images))
    if arguments.pictures:
        paths = sorted(arguments.pictures.glob("[0-9]*"))
        measure(network, "Pictures", ((opened(path.read_bytes()), int(path.name[0])) for path in paths))
    if arguments.pen_digits:
        measure_pen(network, pen_digits.load(arguments.pen_digits, "test"), arguments.per_kind)
    count_false_ink(arguments.per_kind)


if __name__ == "__main__":
    main()
