"""How often an import with no options gives its owner's answers, and how long it takes.

It trains small MNIST classifiers as students might, each with random layers and preparation.
Run it with `python -m benchmarks.imports [FIRST_SEED] [COUNT]`.
"""

import contextlib
import io
import random
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

import cnnviz
from cnnviz import cli
from cnnviz.datasets import mnist
from cnnviz.inputs import Picture, prepare

SCALINGS = [(0, 1), (0, 1), (0, 1 / 255), (0.5, 0.5), (0.1307, 0.3081), (0.1307, 0.3081), (0.5, 1)]
ACTIVATIONS = [nn.ReLU] * 6 + [nn.Tanh, nn.Tanh, nn.ELU, nn.GELU, nn.LeakyReLU]
TESTED = 500

Transform = Callable[[Tensor], Tensor]


def random_transform(rng: random.Random) -> Transform:
    (mean, std), form = (
        rng.choice(SCALINGS),
        rng.choice(["", "", "", "", "invert", "transpose", "pad", "resize"]),
    )

    def transform(images: Tensor) -> Tensor:
        x = images[:, None] / 255
        x = 1 - x if form == "invert" else x.mT if form == "transpose" else x
        x = F.pad(x, [2] * 4) if form == "pad" else x
        x = F.interpolate(x, 32, mode="bilinear") if form == "resize" else x
        return (x - mean) / std

    return transform


def random_model(rng: random.Random) -> nn.Module:
    size, padded, normed = rng.choice([3, 3, 5]), rng.random() < 0.5, rng.random() < 0.3
    activation, pool = rng.choice(ACTIVATIONS), rng.choice([nn.MaxPool2d] * 3 + [nn.AvgPool2d])
    layers: list[nn.Module] = []
    for number, step in enumerate(rng.choice(["p", "pp", "pp", "-p", "ss", "p-p" if size == 3 else "pp"])):
        layers += [nn.LazyConv2d(8 * (number + 1), size, 2 if step == "s" else 1, padded * (size // 2))]
        layers += [nn.LazyBatchNorm2d()] if normed else []
        layers += [activation(), pool(2)] if step == "p" else [activation()]
    hidden = [nn.LazyLinear(48), activation()] if rng.random() < 0.6 else []
    return nn.Sequential(*layers, nn.Flatten(), *hidden, nn.LazyLinear(10))


def trained(seed: int) -> tuple[nn.Module, Transform]:
    rng, (images, labels) = random.Random(seed), mnist.load("train")
    torch.manual_seed(seed)
    model, transform = random_model(rng), random_transform(rng)
    model(transform(images[:2]))
    optimizer, smoothing = torch.optim.Adam(model.parameters(), 0.002), rng.choice([0, 0, 0, 0.1])
    for rows in torch.randint(len(labels), (rng.choice([150, 400, 800]), 32)):
        optimizer.zero_grad()
        F.cross_entropy(model(transform(images[rows])), labels[rows], label_smoothing=smoothing).backward()
        optimizer.step()
    return model.eval(), transform


def imported(file: Path) -> tuple[Tensor | None, float]:
    """Its probabilities for the test digits as pictures, and the seconds that the import took."""
    out, began = file.with_suffix(".safetensors"), time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        failed = cli.main(["import", str(file), "--out", str(out), "--force"])
    seconds = time.perf_counter() - began
    if failed or (network := cnnviz.load(out, "cpu")).architecture.input.unknown:
        return None, seconds
    pictures = (Picture.from_array(x.numpy()) for x in mnist.load("test")[0][:TESTED])
    inputs = [x for picture in pictures if (x := prepare(picture, network.architecture.input)) is not None]
    return network.forward(torch.stack(inputs))[network.layers[-1].name], seconds


def main(first: int = 100, count: int = 40) -> None:
    warnings.simplefilter("ignore")
    images, labels = (x[:TESTED] for x in mnist.load("test"))
    rows: dict[str, list[tuple[bool, bool, float]]] = {"onnx": [], "pth": []}
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            model, transform = trained(seed)
            torch.onnx.export(model, (transform(images[:1]),), f"{folder}/model.onnx", dynamo=False)
            torch.save(model.state_dict(), f"{folder}/model.pth")
            theirs = model(transform(images)).detach().softmax(1)
            owners = float((theirs.argmax(1) == labels).float().mean())
            line = f"seed {seed}: owner {owners:.1%}"
            for form, results in rows.items():
                ours, seconds = imported(Path(folder, f"model.{form}"))
                accuracy = 0 if ours is None else float((ours.argmax(1) == labels).float().mean())
                same = ours is not None and bool((ours - theirs).abs().max() < 0.002)
                results.append((same, accuracy >= owners - 0.03, seconds))
                line += f", {form} {accuracy:.1%} {'the same' if same else 'DIFFERS'} in {seconds:.1f} s"
            print(line, flush=True)
    for form, results in rows.items():
        same_count, near, times = zip(*results, strict=True)
        print(
            f"{form}: of {count}, {sum(same_count)} give the owner's probabilities and {sum(near)} are "
            f"within three points. Median {statistics.median(times):.1f} s, longest {max(times):.1f} s."
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
