"""Which of torchvision's and timm's models open, and how long a trace takes beside a bare pass.

Each is imported with `from_torch`, which checks every layer, and is then saved, loaded and compared again.
Run it with `python -m benchmarks.families [--source timm] [--kept-back] [--device D] [NAME…]`.
"""

import argparse
import statistics
import tempfile
import time
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import nn

import cnnviz
from cnnviz.importers.limits import OWNER
from cnnviz.importers.pytorch.recorder import tensors_in
from cnnviz.network.layers import Operation
from tests.importers.published import made, settled, timm, torchvision

SIDE = 224
LEAST_CONVOLUTIONS = 3  # larger than 1×1. A transformer that only cuts its patches with one does not count


class Subject(NamedTuple):
    source: str
    name: str
    family: str | None = None  # timm's

    @property
    def is_kept_back(self) -> bool:
        """A quarter of the families, which are not looked at while the importer is worked on."""
        return self.family is not None and zlib.crc32(self.family.encode()) % 4 == 0


def convolutional_size(source: str, name: str) -> int | None:
    """Its number of weights, if it is a convolutional model within the limit."""
    with torch.device("meta" if source == "timm" or "regnet" not in name else "cpu"):
        model = made(source, name)
    convolutions = sum(isinstance(x, nn.Conv2d) and x.kernel_size != (1, 1) for x in model.modules())
    size = sum(x.numel() for x in model.parameters())
    return size if convolutions >= LEAST_CONVOLUTIONS and size <= OWNER.weights else None


def subjects(source: str) -> Iterator[Subject]:
    """All of torchvision's. From each of timm's families, the smallest that has published weights."""
    if source == "torchvision":
        for module in (torchvision.models, torchvision.models.segmentation):
            for name in torchvision.models.list_models(module):
                if convolutional_size(source, name):
                    yield Subject(source, name)
        return
    for family in timm.list_modules():
        names = {name.split(".")[0] for name in timm.list_models(module=family, pretrained=True)}
        real = sorted(name for name in names if not name.startswith("test_"))
        if sizes := {name: size for name in real if (size := convolutional_size(source, name))}:
            yield Subject(source, min(sizes, key=sizes.__getitem__), family)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


@torch.no_grad()
def tried(subject: Subject, rounds: int, device: str) -> str:
    model = made(subject.source, subject.name)
    side = model.pretrained_cfg["input_size"][1] if subject.source == "timm" else SIDE
    batch = torch.randn(2, 3, *[299 if subject.name == "inception_v3" else side] * 2)
    model, x = settled(model, batch), batch[1]
    with tempfile.TemporaryDirectory() as folder:
        cnnviz.from_torch(model, batch[:1]).save(path := Path(folder, "model.safetensors"))
        network = cnnviz.load(path, device)
    theirs, ours = next(tensors_in(model(x[None])))[0], network.trace(x)[network.architecture.scores]
    difference = float((theirs - ours).abs().max() / theirs.abs().max())
    if not difference < 1e-3:
        raise cnnviz.CnnvizError(f"After loading, its scores differ by {difference:.1e}.")
    operations = sum(isinstance(layer, Operation) for layer in network.layers)
    row = f"{len(network.layers):6} {operations:10} {difference:10.0e}"
    if rounds:
        model.to(device)
        passes = (lambda: next(tensors_in(model(x[None].to(device)))).cpu(), lambda: network.trace(x))
        times = [[seconds(each) for each in passes] for _ in range(rounds)]
        bare, traced = (statistics.median(column) for column in zip(*times, strict=True))
        row += f" {1000 * bare:8.1f} {1000 * traced:9.1f} {traced / bare:6.2f}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these models")
    parser.add_argument("--source", choices=["torchvision", "timm"], action="append")
    parser.add_argument("--kept-back", action="store_true", help="also the families that are kept back")
    parser.add_argument("--rounds", type=int, default=5, help="of timing")
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for source in args.source or ["torchvision", "timm"]:
        print(f"{source:36} layers operations difference  bare ms  trace ms  ratio")
        opened: dict[bool, list[bool]] = {False: [], True: []}
        for subject in [Subject(source, name) for name in args.names] or subjects(source):
            if subject.is_kept_back and not args.kept_back:
                continue
            try:
                row, opens = tried(subject, args.rounds, args.device), True
            except cnnviz.CnnvizError as error:
                row, opens = f"refused: {error}", False
            opened[subject.is_kept_back].append(opens)
            print(f"{subject.name + '*' * subject.is_kept_back:36} {row}", flush=True)
        for is_kept_back, results in opened.items():
            if results:
                print(f"{sum(results)} of {len(results)} open" + " among those kept back (*)" * is_kept_back)


if __name__ == "__main__":
    main()
