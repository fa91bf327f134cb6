"""The recipe for the bundled `objects`, a colour network that is small enough to see."""

from pathlib import Path

from cnnviz.datasets import public
from cnnviz.datasets.dataset import Dataset, Split
from cnnviz.datasets.opening import training_data
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Dense, Flatten, GlobalPool, Layer, MaxPool, ReLU, Softmax
from cnnviz.training import Settings, calibrate, fit, report_on, scores
from cnnviz.work import Work, between

CIFAR = public.SOURCES["cifar10"].summary
SETTINGS = Settings(
    optimizer="muon",
    rate=0.008,
    epochs=20,
    weight_decay=0.08,
    smoothing=0.1,
    augmentation="shift-flip",
    warm_up=0.05,
)


def architecture() -> Architecture:
    layers: list[Layer] = []
    for n, (filters, size) in enumerate([(16, 5), (48, 3), (96, 3), (128, 3)], 1):
        layers += [Conv(f"conv{n}", filters, size, padding=size // 2), ReLU(f"relu{n}")]
        layers.append(MaxPool(f"pool{n}") if n < 4 else GlobalPool("pool4"))
    layers += [Flatten("flatten"), Dense("scores", 10), Softmax("softmax")]
    return Architecture(InputSpec(CIFAR.shape, "photo", (0.5,), (0.25,)), layers, CIFAR.classes)


def cifar(folder: Path | None) -> Work[Dataset]:
    """From class folders, or else downloaded."""
    if folder is None:
        yield from public.download("cifar10")
        return public.load("cifar10")
    dataset, _ = yield from training_data(folder)
    if dataset.classes != CIFAR.classes:
        raise CnnvizError(f"{folder} is not CIFAR-10.")
    return dataset


def build(start: Network, folder: Path | None) -> Work[Network]:
    dataset = yield from between(0, 0.05, cifar(folder))
    network = yield from between(0.05, 1, fit(start, dataset["train"], SETTINGS))
    held_out = dataset["validation"]
    return calibrate(network, scores(network, held_out.images), held_out.labels)[0]


def score(network: Network, folder: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    report = report_on(network, (yield from cifar(folder))[split])
    return {"test_accuracy": report.accuracy, "calibration_error": report.calibration_error}
