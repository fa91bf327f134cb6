"""Bringing in a model: an ONNX file on a running server and by the command, and a module in Python."""

import json
import sys
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import torch
from torch import nn

import cnnviz
from benchmarks.suite.kit import Figure, Target, Version, median_seconds
from cnnviz.datasets import mnist
from cnnviz.network import Network
from tests.harness import Server
from tests.importers.files import exported
from tests.server.client import post

CHOOSING_SECONDS = 5  # that someone spends in the file chooser
TINY = "a tiny ONNX file"
PHOTO = {"preparation": "photo", "scaling": "imagenet", "crop": "0.875"}


def digit_reader(width: int) -> nn.Module:
    """Trained for a moment, since only a model that reads digits gets the whole trial."""
    torch.manual_seed(0)
    stages = [
        [nn.Conv2d(before, after, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)]
        for before, after in ((1, width), (width, 2 * width))
    ]
    model = nn.Sequential(*stages[0], *stages[1], nn.Flatten(), nn.Linear(2 * width * 49, 10))
    optimizer, (images, labels) = torch.optim.Adam(model.parameters(), 0.005), mnist.load("test")
    for rows in torch.arange(6400).split(64):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images[rows, None] / 255), labels[rows]).backward()
        optimizer.step()
    return model


class ResNet18(nn.Module):
    """Its weights are random, which makes no difference to an import."""

    def __init__(self) -> None:
        super().__init__()
        self.network = Network.untrained(cnnviz.zoo.FAMOUS["resnet18"].architecture)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.network.forward(x)[self.network.architecture.scores]


def files(version: Version) -> Iterator[tuple[str, Path, dict[str, str]]]:
    """Each with what its owner has to say about it. A trial on MNIST finds that out for the first two."""
    for name, make, shape, answers in (
        (TINY, partial(digit_reader, 10), (1, 1, 28, 28), {}),
        ("an ONNX file ten times larger", partial(digit_reader, 58), (1, 1, 28, 28), {}),
        ("ResNet-18 as ONNX", ResNet18, (1, 3, 224, 224), PHOTO),
    ):
        if not (path := version.scratch / f"{name}.onnx").exists():
            path.write_bytes(exported(make(), shape))
        yield name, path, answers


def ask(server: Server, route: str, body: object) -> Any:
    last = json.loads(post(server, route, body).text.splitlines()[-1]) or {}
    assert "error" not in last, last
    return last.get("result", last)


def as_the_dialog_does(server: Server, content: bytes, answers: dict[str, str]) -> None:
    key = ask(server, "import-begin", {"names": ["mine.onnx"]})["key"]
    ask(server, f"import-file?key={key}", content)
    ask(server, f"import-read?key={key}&name=mine.onnx", b"")
    form = ask(server, "import-try", {"key": key, "answers": answers})
    assert not form["missing"], form["missing"]
    ask(server, "import-finish", {"key": key, "name": "mine", "answers": form["answers"]})
    ask(server, "import-keep", {"key": key, "name": "mine", "overwrite": True})


def as_the_earlier_dialog_did(server: Server, content: bytes, answers: dict[str, str]) -> None:
    """It had no trial."""
    key = ask(server, "import-file", content)["key"]
    ask(server, f"import-read?key={key}", b"")
    stated = {"preparation": answers.get("preparation", "handwriting"), "mean": "0", "std": "1"}
    ask(server, "import-keep", {"key": key, "name": "mine", "overwrite": True, **stated})


def on_a_server(version: Version) -> Iterator[Figure]:
    dialog = as_the_earlier_dialog_did if version.is_earlier else as_the_dialog_does
    models = list(files(version))
    with version.server() as server:
        post(server, "import-warm-up", {})  # as a press of Upload does
        time.sleep(CHOOSING_SECONDS)
        for name, path, answers in models:
            bring = partial(dialog, server, path.read_bytes(), answers)
            floor = "onnx.load", median_seconds(partial(onnx.load, path))
            target = Target(0.3, earlier=2) if name == TINY else None
            if target:
                yield Figure(
                    "A server's first import", "socket", median_seconds(bring, 1), "s", floor, target
                )
            yield Figure(f"Importing {name}", "socket", median_seconds(bring, 3), "s", floor, target)


def by_the_command(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    start = median_seconds(partial(version.run, sys.executable, "-c", "import onnx, torch"), 3)
    for name, path, answers in files(version):
        options = ["--name=mine", "--force", *(f"--{x}={answer}" for x, answer in answers.items())]
        seconds = median_seconds(partial(version.cnnviz, "import", path, *options), 3)
        yield Figure(f"Importing {name}", "command", seconds, "s", ("importing PyTorch and ONNX", start))


def in_python(version: Version) -> Iterator[Figure]:
    setup = """
        import cnnviz, torch
        from torch import nn
        def chain(depth):
            convs = [nn.Conv2d(16 if i else 1, 16, 3, padding=1) for i in range(depth)]
            layers = [x for conv in convs for x in (conv, nn.ReLU())]
            return nn.Sequential(*layers, nn.MaxPool2d(4), nn.Flatten(), nn.Linear(784, 10)).eval()
        usual, deep, x = chain(2), chain(20), torch.rand(1, 1, 28, 28)
    """
    calls = (y for x in ("usual", "deep") for y in (f"cnnviz.from_torch({x}, x)", f"torch.jit.trace({x}, x)"))
    seconds = version.seconds(setup, *calls, rounds=3)
    for depth, ours, peer in zip((2, 20), seconds[::2], seconds[1::2], strict=True):
        name = f"`from_torch`, with {depth} convolutions"
        yield Figure(name, "Python", 1000 * ours, "ms", ("torch.jit.trace", 1000 * peer))


CASES = [on_a_server, by_the_command, in_python]
