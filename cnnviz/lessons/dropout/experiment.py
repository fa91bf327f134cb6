"""The same network trained twice on a few digits: without dropout, and with it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cnnviz.building.design import Design, architecture_of
from cnnviz.building.presets import FLATTEN, POOL, RELU, conv, dense
from cnnviz.datasets import public
from cnnviz.datasets.own import DRAWINGS
from cnnviz.lessons.kit.experiment import write_result
from cnnviz.network import Network
from cnnviz.training import Settings, report_on, train

STEPS, POINTS, BATCH_SIZE = 600, 30, 50
VALIDATION = 1000


def design(rate: float) -> Design:
    dropout = {"kind": "dropout", "rate": rate}
    return Design(layers=[conv(16, 6, stride=2), RELU, POOL, FLATTEN, dropout, dense(128), RELU, dropout])


def epochs_for(images: int) -> int:
    return STEPS // (images // BATCH_SIZE)


def is_finished(images: int, runs: dict[str, list[dict[str, Any]]]) -> bool:
    last = epochs_for(images) * (images // BATCH_SIZE)
    return all(points and points[-1]["step"] >= last for points in runs.values())


def compare(folder: Path, images: int, rate: float, seed: int) -> Iterator[None]:
    data = public.load("mnist")
    parts = {"training": data["train"].sample(images), "validation": data["validation"].sample(VALIDATION)}
    epochs = epochs_for(images)
    settings = Settings(rate=0.004, schedule="constant", epochs=epochs, batch_size=BATCH_SIZE, seed=seed)
    runs: dict[str, list[dict[str, Any]]] = {"without": [], "with": []}
    for points, own_rate in zip(runs.values(), (0, rate), strict=True):
        start = Network.untrained(architecture_of(design(own_rate), DRAWINGS, data.classes), seed)
        for step in train(start, parts["training"], settings):
            if step.number % (STEPS // POINTS) == 0 or step.number == step.steps:
                # Both are measured with every neuron on, so that the two runs can be compared.
                reports = {name: report_on(step.network, part) for name, part in parts.items()}
                figures = {name: {"loss": x.loss, "accuracy": x.accuracy} for name, x in reports.items()}
                points.append({"step": step.number, **figures})
                write_result(folder, images=images, rate=rate, seed=seed, runs=runs)
            yield
