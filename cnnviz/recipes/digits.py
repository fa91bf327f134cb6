"""The bundled `digits` model, and the recipe that trains it.

python -m cnnviz.recipes.digits --pen-digits pen-digits.jsonl.gz
"""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from cnnviz.datasets import mnist, pen_digits
from cnnviz.datasets.dataset import Examples
from cnnviz.datasets.variations import as_coarse_scan, in_another_hand
from cnnviz.inputs import Drawing, Picture, prepare
from cnnviz.network import Architecture, InputSpec, Network, choose_device
from cnnviz.network.layers import BatchNorm, Conv, Dense, Flatten, MaxPool, ReLU, Softmax
from cnnviz.training import Settings, calibrate, fold_batch_norm, report_on, scores, snapshot, train
from cnnviz.training.augmentation import Warp, vary_ink
from cnnviz.zoo import BUNDLED

WEIGHTS = BUNDLED["digits"]

ARCHITECTURE = Architecture(
    InputSpec((1, 28, 28), "handwriting"),
    [
        Conv("conv1", filters=8, size=5),
        ReLU("relu1"),
        MaxPool("pool1"),
        Conv("conv2", filters=24, size=5),
        ReLU("relu2"),
        MaxPool("pool2"),
        Flatten("flatten"),
        Dense("dense1", units=64),
        ReLU("relu3"),
        Dense("scores", units=10),
        Softmax("softmax"),
    ],
    classes=tuple("0123456789"),
)

# The same network, as it is trained. Batch norm helps it learn and is folded away afterwards. ReLU
# and max pooling give the same result in either order, and pooling first is quicker.
TRAINING_ORDER = [
    *("conv1", "pool1", "relu1"),
    *("conv2", "norm2", "pool2", "relu2"),
    *("flatten", "dense1", "norm3", "relu3", "scores", "softmax"),
]

SETTINGS = Settings(
    optimizer="muon", rate=0.005, epochs=40, batch_size=192, weight_decay=0.03, smoothing=0.05, warm_up=0.05
)
HANDS_PER_PEN_DIGIT = 4
SCANS_PER_SOURCE = 15_000


def examples_from(sources: Iterable[tuple[Drawing | Picture, int]]) -> Examples:
    """Prepared exactly as the app prepares them. One with no ink is left out."""
    prepared = [(prepare(source, ARCHITECTURE.input), label) for source, label in sources]
    inputs, labels = zip(*((x, label) for x, label in prepared if x is not None), strict=True)
    return Examples(torch.stack(inputs), torch.tensor(labels))


def varied_examples(
    images: Tensor, labels: Tensor, drawings: list[tuple[Drawing, int]], hands: int, scans: int
) -> dict[str, Examples]:
    """MNIST as it is, pen digits in several hands, and coarse scans of both."""
    random = np.random.default_rng(SETTINGS.seed)
    plain = Examples(images[:, None] / 255, labels)
    redrawn = [(in_another_hand(drawing, random), label) for drawing, label in drawings * (hands - 1)]
    pen = examples_from(drawings + redrawn)
    scanned = examples_from(
        (as_coarse_scan(source.images[index, 0].numpy(), random), int(source.labels[index]))
        for source in (plain, pen)
        for index in _rows_to_scan(source.labels, scans, random)
    )
    return {"MNIST": plain, "pen": pen, "scans": scanned}


def _rows_to_scan(labels: Tensor, count: int, random: np.random.Generator) -> list[int]:
    """Stretching changes a 1 far more than any other digit, so 1s are picked three times as often."""
    odds = np.where(labels.numpy() == 1, 3.0, 1.0)
    return list(random.choice(len(labels), count, p=odds / odds.sum()))


def training_architecture() -> Architecture:
    layers = {layer.name: replace(layer, inputs=()) for layer in ARCHITECTURE.layers}
    layers |= {name: BatchNorm(name, momentum=0.02) for name in ("norm2", "norm3")}
    return Architecture(ARCHITECTURE.input, [layers[name] for name in TRAINING_ORDER], ARCHITECTURE.classes)


def augment(batch: Tensor, generator: torch.Generator) -> Tensor:
    return vary_ink(Warp(degrees=6, stretch=0.055, shift=0.025, bend=0.022)(batch, generator), generator)


def build(pen_path: Path, device: torch.device) -> Network:
    """Train on the training splits and calibrate on the validation splits. No test split is read."""
    mnist_train, mnist_validation = mnist.train_and_validation()
    pen_train, pen_validation = pen_digits.load(pen_path, "train"), pen_digits.load(pen_path, "validation")
    training = varied_examples(*mnist_train, pen_train, HANDS_PER_PEN_DIGIT, SCANS_PER_SOURCE)
    images, labels = mnist.harder_training_digits()
    training["harder MNIST, a second time"] = Examples(images[:, None] / 255, labels)
    validation = varied_examples(*mnist_validation, pen_validation, hands=1, scans=1000)

    network = Network.untrained(training_architecture(), SETTINGS.seed, "Digits", "mnist").to(device)
    for step in train(network, Examples.join(training.values()), SETTINGS, augment=augment):
        if step.epoch.is_integer():
            network = snapshot(step.network)
            accuracies = (
                f"{name} {report_on(network, part).accuracy:.2%}" for name, part in validation.items()
            )
            print(f"epoch {step.epoch:.0f}: validation", *accuracies, flush=True)
    network = replace(fold_batch_norm(network), architecture=ARCHITECTURE)
    # Label smoothing leaves even clear digits short of certainty. Calibration undoes that.
    held_out = Examples.join(validation.values())
    return calibrate(network, scores(network, held_out.images), held_out.labels)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the bundled digits model.")
    parser.add_argument("--pen-digits", type=Path, required=True, help="the pen digits, as .jsonl.gz")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    parser.add_argument("--device", help="cpu, cuda or mps (default: CUDA if it works, or else the CPU)")
    arguments = parser.parse_args()
    torch.set_num_threads(1)  # The result then does not depend on the number of cores.
    build(arguments.pen_digits, choose_device(arguments.device)).save(arguments.out)


if __name__ == "__main__":
    main()
