"""Linear probes (Alain and Bengio, 2016): what the network would answer if it stopped at each layer.

A probe is one dense layer and a softmax, fitted to a layer's outputs. The network itself is not changed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.kept import Kept
from cnnviz.errors import CnnvizError
from cnnviz.interpret.data import affordable, flattened, in_split, labels_of, only, passes_over, sample
from cnnviz.network import Network, Trace
from cnnviz.network.layers import Dropout, Flatten
from cnnviz.work import Work, between

TRAINING_IMAGES, TEST_IMAGES = 20_000, 10_000
MULTIPLICATIONS = 2e12  # a slow network gets fewer images
MAX_EPOCHS = 10  # over a small data set
MIN_STEPS, MAX_BATCH = 100, 128
MAX_FEATURES = 16_384  # larger layers are averaged down first
RATE = 0.4  # divided by √features, so that a step moves the scores about as far in every layer
FITTING = 0.7  # its share of the time; testing takes the rest


def features(output: Tensor) -> Tensor:
    return flattened(output, MAX_FEATURES)


@dataclass
class Probe:
    mean: Tensor
    spread: Tensor
    weight: Tensor
    bias: Tensor
    accuracy: float = 0.0
    tested: int = 0  # how many test images that is over

    @classmethod
    def starting_from(cls, x: Tensor, classes: int) -> "Probe":
        weight, bias = x.new_zeros(classes, x.shape[1]), x.new_zeros(classes)
        spread = (x - x.mean(0)).square().mean().sqrt().clamp(min=1e-6)
        return cls(x.mean(0), spread, weight.requires_grad_(), bias.requires_grad_())

    def scores(self, output: Tensor) -> Tensor:
        x = features(output.to(self.mean.device))
        return F.linear((x - self.mean) / self.spread, self.weight, self.bias)


def probed_layers(network: Network) -> list[str]:
    """The input, and each layer up to the scores that does more than pass values on."""
    passing_on = {layer.name for layer in network.layers if isinstance(layer, Flatten | Dropout)}
    names = list(network.architecture.shapes)
    return [name for name in names[: names.index(network.architecture.scores) + 1] if name not in passing_on]


def _features_of(network: Network, data: Kept, layers: Sequence[str]) -> Work[dict[str, Tensor]]:
    parts = []
    for done, outputs, _ in passes_over(network, data):
        parts.append({name: features(outputs[name]) for name in layers})
        yield done
    return parts[0] if len(parts) == 1 else {name: torch.cat([x[name] for x in parts]) for name in layers}


def _batches(network: Network, data: Kept) -> tuple[Tensor, ...]:
    """The rows for each step, shuffled, since people's own data comes sorted by class."""
    rows, generator = in_split(data, "train").rows, torch.Generator().manual_seed(0)
    if len(rows) == 0:
        raise CnnvizError(f"“{data.title}” has no training pictures to fit probes to.")
    count = min(affordable(network, MULTIPLICATIONS, TRAINING_IMAGES), MAX_EPOCHS * len(rows))
    epochs = [torch.randperm(len(rows), generator=generator) for _ in range(math.ceil(count / len(rows)))]
    return torch.split(rows[torch.cat(epochs)[:count]], min(max(count // MIN_STEPS, 4), MAX_BATCH))


def fit_probes(network: Network, data: Kept, layers: Sequence[str] = ()) -> Work[dict[str, Probe]]:
    """Logistic regression on training images, and then a score on test images. The classes are the data's."""
    layers, batches = layers or probed_layers(network), _batches(network, data)
    first = yield from between(0, 0, _features_of(network, only(data, torch.cat(batches)[:32]), layers))
    probes = {name: Probe.starting_from(x, len(data.classes)) for name, x in first.items()}
    optimizer = torch.optim.Adam(
        {"params": [probe.weight, probe.bias], "lr": RATE / math.sqrt(len(probe.mean))}
        for probe in probes.values()
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, len(batches))
    for step, rows in enumerate(batches):
        batch, (start, end) = only(data, rows), (FITTING * at / len(batches) for at in (step, step + 1))
        outputs = yield from between(start, end, _features_of(network, batch, layers))
        optimizer.zero_grad()
        for name, probe in probes.items():
            F.cross_entropy(probe.scores(outputs[name]), labels_of(batch).to(network.device)).backward()
        optimizer.step()
        schedule.step()

    test = sample(in_split(data, "test"), affordable(network, MULTIPLICATIONS / 2, TEST_IMAGES))
    for done, outputs, labels in passes_over(network, test):
        for name, probe in probes.items():
            probe.accuracy += int((probe.scores(outputs[name]).argmax(1) == labels).sum()) / len(test.rows)
            probe.tested += len(labels)
        yield FITTING + (1 - FITTING) * done
    return probes


@torch.no_grad()
def read_out(probes: dict[str, Probe], trace: Trace) -> dict[str, Tensor]:
    """Each probe's probabilities."""
    return {name: probe.scores(trace[name][None])[0].softmax(0).cpu() for name, probe in probes.items()}
