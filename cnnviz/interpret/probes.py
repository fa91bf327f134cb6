"""Linear probes (Alain and Bengio, 2016): what the network would answer if it stopped at each layer.

A probe is one dense layer and a softmax, fitted to a layer's outputs. The network itself is not changed.
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.interpret.data import batch_size, examples_of, passes
from cnnviz.network import Network, Trace
from cnnviz.network.layers import AdaptivePool, Dropout, Flatten
from cnnviz.work import Work

TRAINING_IMAGES = 20_000
MAX_FEATURES = 16_384  # larger layers are averaged down first
RATE = 0.4  # divided by √features, so that a step moves the scores about as far in every layer
FITTING = 0.7  # its share of the time; testing takes the rest


def features(output: Tensor) -> Tensor:
    if output.ndim == 4 and output[0].numel() > MAX_FEATURES:
        side = max(math.isqrt(MAX_FEATURES // output.shape[1]), 1)
        output = AdaptivePool("smaller", side).forward([output], {}, training=False)
    return output.flatten(1)


@dataclass
class Probe:
    mean: Tensor
    spread: Tensor
    weight: Tensor
    bias: Tensor
    accuracy: float = 0.0  # on the test set

    @classmethod
    def starting_from(cls, output: Tensor, classes: int) -> "Probe":
        x = features(output)
        weight, bias = x.new_zeros(classes, x.shape[1]), x.new_zeros(classes)
        spread = (x - x.mean(0)).square().mean().sqrt().clamp(min=1e-6)
        return cls(x.mean(0), spread, weight.requires_grad_(), bias.requires_grad_())

    def scores(self, output: Tensor) -> Tensor:
        x = features(output.to(self.mean.device))
        return F.linear((x - self.mean) / self.spread, self.weight, self.bias)


def probed_layers(network: Network) -> list[str]:
    """The input, and each layer before the scores that does more than pass values on."""
    passing_on = {layer.name for layer in network.layers if isinstance(layer, Flatten | Dropout)}
    names = list(network.architecture.shapes)
    return [name for name in names[: names.index(network.architecture.scores)] if name not in passing_on]


def fit_probes(network: Network) -> Work[dict[str, Probe]]:
    """One pass of logistic regression over training images, and then a score on the test set."""
    _, outputs, _ = next(passes(network, "train"))
    probes = {
        name: Probe.starting_from(outputs[name], len(network.classes)) for name in probed_layers(network)
    }
    optimizer = torch.optim.Adam(
        {"params": [probe.weight, probe.bias], "lr": RATE / math.sqrt(len(probe.mean))}
        for probe in probes.values()
    )
    steps = math.ceil(TRAINING_IMAGES / batch_size(network))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for done, outputs, labels in passes(network, "train", TRAINING_IMAGES):
        optimizer.zero_grad()
        for name, probe in probes.items():
            F.cross_entropy(probe.scores(outputs[name]), labels).backward()
        optimizer.step()
        schedule.step()
        yield FITTING * done

    tested = len(examples_of(network, "test"))
    for done, outputs, labels in passes(network, "test"):
        for name, probe in probes.items():
            probe.accuracy += int((probe.scores(outputs[name]).argmax(1) == labels).sum()) / tested
        yield FITTING + (1 - FITTING) * done
    return probes


@torch.no_grad()
def read_out(probes: dict[str, Probe], trace: Trace) -> dict[str, Tensor]:
    """Each probe's probabilities."""
    return {name: probe.scores(trace[name][None])[0].softmax(0).cpu() for name, probe in probes.items()}
