"""Teaching ResNet-18 three classes from 30 pictures of each, beside the same in bare PyTorch.

python benchmarks/fine_tuning.py CIFAR [--draws 5] [--classes bird horse truck] [--unfreeze]

CIFAR has train/CLASS/*.jpg and test/CLASS/*.jpg. Each draw takes other training pictures, and is scored on
300 test pictures of each class. Times are of whole processes, start-up included.
"""

import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from PIL import Image

EACH, TESTED = 30, 300
SIDE = 128
MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]]).view(2, 3, 1, 1)


def read(folders: list[Path]) -> tuple[torch.Tensor, torch.Tensor]:
    files = [
        (file, label) for label, folder in enumerate(folders) for file in sorted(folder.iterdir())[:TESTED]
    ]
    images = np.stack([np.asarray(Image.open(file).convert("RGB")) for file, _ in files])
    return torch.from_numpy(images).permute(0, 3, 1, 2), torch.tensor([label for _, label in files])


def bare_features(weights: dict[str, torch.Tensor], images: torch.Tensor) -> torch.Tensor:
    """ResNet-18 without its last layer, and without cnnviz."""

    def conv(x: torch.Tensor, name: str, norm: str, stride: int = 1) -> torch.Tensor:
        filters = weights[f"{name}.weight"]
        x = F.conv2d(x, filters, stride=stride, padding=filters.shape[-1] // 2)
        mean, variance = weights[f"{norm}.running_mean"], weights[f"{norm}.running_var"]
        return F.batch_norm(x, mean, variance, weights[f"{norm}.weight"], weights[f"{norm}.bias"])

    def forward(batch: torch.Tensor) -> torch.Tensor:
        x = (F.interpolate(batch / 255, SIDE, mode="bicubic").clamp(0, 1) - MEAN) / STD
        x = F.max_pool2d(conv(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
        for name in (f"layer{stage}.{block}" for stage in (1, 2, 3, 4) for block in (0, 1)):
            stride = 2 if f"{name}.downsample.0.weight" in weights else 1
            y = conv(x, f"{name}.conv1", f"{name}.bn1", stride).relu()
            skip = x if stride == 1 else conv(x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
            x = (conv(y, f"{name}.conv2", f"{name}.bn2") + skip).relu()
        return x.mean((2, 3))

    return torch.cat([forward(batch) for batch in images.split(16)])


def bare_teach(weights_file: str, data: str, out: str) -> None:
    """As a course would. It learns from all the pictures, and so has none to validate or test on."""
    images, labels = read(sorted(Path(data).iterdir()))
    features = bare_features(safetensors.torch.load_file(weights_file), images)
    torch.manual_seed(0)
    last = torch.nn.Linear(features.shape[1], int(labels.max()) + 1)
    optimizer = torch.optim.Adam(last.parameters(), 0.01)
    for _ in range(200):
        optimizer.zero_grad()
        F.cross_entropy(last(features), labels).backward()
        optimizer.step()
    safetensors.torch.save_file(last.state_dict(), out)


def timed(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    import cnnviz  # not at the top, where the bare process would wait for it
    from cnnviz.zoo import find

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cifar", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--classes", nargs="+", default=["bird", "horse", "truck"])
    parser.add_argument("--unfreeze", action="store_true", help="measure the second step too")
    args = parser.parse_args()
    classes = sorted(args.classes)

    weights = dict(cnnviz.load("resnet18", "cpu").weights)  # downloaded now, if need be
    images, labels = read([args.cifar / "test" / name for name in classes])
    tested = bare_features(weights, images)
    results: dict[str, list[tuple[float, float]]] = {}
    for draw in range(args.draws):
        with tempfile.TemporaryDirectory() as folder:
            data, out = Path(folder, "data"), Path(folder, "model.safetensors")
            for name in classes:
                (data / name).mkdir(parents=True)
                for file in random.Random(draw).sample(sorted((args.cifar / "train" / name).iterdir()), EACH):
                    shutil.copy(file, data / name)
            for options in ([], ["--unfreeze"])[: 1 + args.unfreeze]:
                command = ["train", "--from", "resnet18", *options]
                seconds = timed(
                    "-m", "cnnviz", *command, "--data", data, "--out", out, "--force", "--device", "cpu"
                )
                accuracy = cnnviz.evaluate(cnnviz.load(out, "cpu"), (images, labels)).accuracy
                results.setdefault(" ".join(["cnnviz", *command]), []).append((accuracy, seconds))
            seconds = timed(__file__, "--bare", find("resnet18"), data, out)
            answers = F.linear(tested, **safetensors.torch.load_file(out)).argmax(1)
            results.setdefault("bare PyTorch", []).append(
                (float((answers == labels).float().mean()), seconds)
            )

    print(f"{', '.join(classes)}: {args.draws} draws of {EACH} each, scored on {len(labels):,} test pictures")
    for name, draws in results.items():
        accuracies, times = zip(*draws, strict=True)
        print(
            f"{name:42} mean {statistics.mean(accuracies):.1%}, worst {min(accuracies):.1%}; "
            f"median {statistics.median(times):.1f} s, slowest {max(times):.1f} s"
        )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--bare"]:
        bare_teach(*sys.argv[2:])
    else:
        main()
