"""Linear probes (Alain and Bengio, 2016): what the network would answer if it stopped at each layer.

A probe is one dense layer and a softmax, fitted to a layer's outputs. The network itself is not changed.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.kept import Kept
from cnnviz.errors import CnnvizError
from cnnviz.interpret.data import (
    affordable,
    at_most,
    batch_size,
    flattened,
    in_split,
    one_ahead,
    only,
    outputs_for,
    passes_over,
    sample,
    seconds_for,
)
from cnnviz.network import INPUT, Network, Trace
from cnnviz.network.layers import Dropout, Flatten
from cnnviz.training.optimizers import Adam
from cnnviz.work import Work, between

TRAINING_IMAGES, TEST_IMAGES = 20_000, 10_000
MULTIPLICATIONS = 2e12  # a slow network gets fewer images
MAX_EPOCHS = 10  # over a small data set
MIN_STEPS, MAX_BATCH = 100, 128
MAX_FEATURES = 16_384  # larger layers are averaged down first
RATE = 0.4  # divided by √features, so that a step moves the scores about as far in every layer
SKETCH, ALIKE = 64, 0.02  # pictures are one if, averaged down to 64 values, none differs by 2% of the spread
FITTING = 0.7  # its share of the time; testing takes the rest


def features(output: Tensor) -> Tensor:
    """A row for each picture, with channels last. That is how a quick pass leaves them, so none is copied."""
    return at_most(output, MAX_FEATURES).movedim(1, -1).flatten(1)


@dataclass
class Probe:
    """Its scores are weight · (x − mean) ÷ spread + bias. That is multiplied out, so as not to copy x."""

    mean: Tensor
    spread: Tensor
    weight: Tensor
    bias: Tensor
    accuracy: float = 0.0
    tested: int = 0  # how many test images that is over

    @classmethod
    def starting_from(cls, x: Tensor, classes: int) -> "Probe":
        mean, least = x.mean(0), 1e-6 + 1e-4 * x.abs().mean()  # or a constant layer's rounding would count
        spread = (x - mean).square().mean().sqrt().clamp(min=least)
        return cls(mean, spread, x.new_zeros(classes, x.shape[1]), x.new_zeros(classes))

    def scores(self, output: Tensor) -> Tensor:
        x = features(output.to(self.mean.device))
        return ((self.weight @ x.T).T - self.weight @ self.mean) / self.spread + self.bias

    def gradients(self, output: Tensor, labels: Tensor, shares: Tensor) -> tuple[Tensor, Tensor]:
        """For the weight and the bias, of a cross-entropy in which each picture has its share."""
        x, truth = features(output), F.one_hot(labels, len(self.bias)).to(output.device)
        errors = shares[:, None].to(output.device) * (self.scores(x).softmax(1) - truth)
        scaled = errors / self.spread
        return (scaled.T @ x).addr_(scaled.sum(0), self.mean, alpha=-1), errors.sum(0)


ForLayers = dict[str, Probe]


@dataclass
class Probes:
    """A probe can learn its own pictures by heart, even from bare pixels. So it never answers for those."""

    whole: ForLayers  # for each layer, fitted to all of these pictures:
    rows: Tensor
    sketches: Tensor
    half_of: Tensor  # 0 or 1
    halves: list[ForLayers]  # each fitted to only that half, if they were asked for

    def fair_for(self, x: Tensor, row: int | None = None) -> ForLayers | None:
        """Those that have not learnt from this input, nor from the data's picture that it was made of."""
        gaps = (self.sketches - flattened(x[None], SKETCH).cpu()).abs().amax(1)
        is_it = (gaps <= ALIKE * self.sketches.std()) | (self.rows == (-1 if row is None else row))
        if not (among := self.half_of[is_it].unique().tolist()):
            return self.whole
        return self.halves[1 - among[0]] if self.halves and len(among) == 1 else None

    @property
    def size(self) -> int:
        every = [probe for probes in (self.whole, *self.halves) for probe in probes.values()]
        return self.sketches.nbytes + sum(probe.weight.nbytes for probe in every)


def probed_layers(network: Network) -> list[str]:
    """The input, and each layer up to the scores that does more than pass values on."""
    passing_on = {layer.name for layer in network.layers if isinstance(layer, Flatten | Dropout)}
    names = list(network.architecture.shapes)
    return [name for name in names[: names.index(network.architecture.scores) + 1] if name not in passing_on]


def _batches(network: Network, data: Kept) -> tuple[Tensor, ...]:
    """The rows for each step, shuffled, since people's own data comes sorted by class."""
    rows, generator = in_split(data, "train").rows, torch.Generator().manual_seed(0)
    if len(rows) == 0:
        raise CnnvizError(f"“{data.title}” has no training pictures to fit probes to.")
    count = min(affordable(network, MULTIPLICATIONS, TRAINING_IMAGES), MAX_EPOCHS * len(rows))
    epochs = [torch.randperm(len(rows), generator=generator) for _ in range(math.ceil(count / len(rows)))]
    return torch.split(rows[torch.cat(epochs)[:count]], min(max(count // MIN_STEPS, 4), MAX_BATCH))


def _halves(data: Kept, rows: Tensor) -> Tensor:
    """0 or 1 for each of the data's rows. Each class's pictures among these are dealt out in turn."""
    half_of = torch.zeros_like(data.labels)
    half_of[rows[data.labels[rows].argsort(stable=True)]] = torch.arange(len(rows)) % 2
    return half_of


def seconds_to_fit(network: Network, data: Kept) -> float:
    """Fitting the probes to a picture takes about as long as its pass."""
    most = min(TRAINING_IMAGES + TEST_IMAGES, MAX_EPOCHS * len(data.rows))
    return seconds_for(network, 2 * affordable(network, MULTIPLICATIONS, most))


def _untrained(network: Network, data: Kept, layers: Sequence[str], copies: int) -> Work[list[ForLayers]]:
    """Each layer's mean and spread are those of these pictures."""
    parts = []
    for done, outputs, _ in passes_over(network, data):
        parts.append([features(outputs[name]) for name in layers])
        yield done
    values = dict(zip(layers, map(torch.cat, zip(*parts, strict=True)), strict=True))
    return [
        {name: Probe.starting_from(x, len(data.classes)) for name, x in values.items()} for _ in range(copies)
    ]


def _add_gradients(probes: ForLayers, outputs: dict[str, Tensor], labels: Tensor, shares: Tensor) -> None:
    for name, probe in probes.items():
        gradients = probe.gradients(outputs[name], labels, shares)
        for x, gradient in zip((probe.weight, probe.bias), gradients, strict=True):
            x.grad = gradient if x.grad is None else x.grad.add_(gradient)


def _test(probes: ForLayers, labels: Sequence[Tensor], passes: Iterator[dict[str, Tensor]]) -> Work[None]:
    count = sum(map(len, labels))
    for done, (truth, outputs) in enumerate(zip(labels, passes, strict=True), 1):
        for name, probe in probes.items():
            probe.accuracy += int((probe.scores(outputs[name]).argmax(1).cpu() == truth).sum()) / count
            probe.tested += len(truth)
        yield done / len(labels)


def fit_probes(
    network: Network, data: Kept, layers: Sequence[str] = (), in_halves: bool = False, two_cores: bool = False
) -> Work[Probes]:
    """Logistic regression on training images, and then a score on test images. The classes are the data's.

    With `two_cores`, the network runs on one and the probes on the other.
    """

    def passes(parts: Iterable[Tensor]) -> Iterator[dict[str, Tensor]]:
        run = partial(outputs_for, network, data)
        return one_ahead(run, parts) if two_cores else map(run, parts)

    layers, batches = layers or probed_layers(network), _batches(network, data)
    learnt, first = torch.cat(batches).unique(), only(data, torch.cat(batches)[:32])
    half_of, sketches = _halves(data, learnt), dict[int, Tensor]()
    copies = 3 if in_halves and len(learnt) > 1 else 1
    whole, *halves = every = yield from between(0, 0, _untrained(network, first, layers, copies))
    optimizers = [
        (Adam([x.weight, x.bias]), RATE / math.sqrt(len(x.mean))) for y in every for x in y.values()
    ]

    size = min(2 * batch_size(network), MAX_BATCH)  # more than usual, since each part reads all the probes
    training = passes(rows for batch in batches for rows in batch.split(size))
    for step, batch in enumerate(batches):
        for rows, outputs in zip(batch.split(size), training, strict=False):
            sketches |= zip(rows.tolist(), flattened(outputs[INPUT], SKETCH).cpu(), strict=True)
            _add_gradients(whole, outputs, data.labels[rows], torch.ones(len(rows)) / len(batch))
            for half, probes in enumerate(halves):
                if count := int((half_of[batch] == half).sum()):
                    _add_gradients(probes, outputs, data.labels[rows], (half_of[rows] == half) / count)
            yield FITTING * step / len(batches)
        for optimizer, rate in optimizers:
            optimizer.step(rate * (1 - step / len(batches)))
            optimizer.zero_grad()

    test = sample(in_split(data, "test"), affordable(network, MULTIPLICATIONS / 2, TEST_IMAGES)).rows
    parts = test.split(size) if len(test) else ()
    yield from between(FITTING, 1, _test(whole, [data.labels[rows] for rows in parts], passes(parts)))
    return Probes(
        whole, learnt, torch.stack([sketches[row] for row in learnt.tolist()]), half_of[learnt], halves
    )


def read_out(probes: ForLayers, trace: Trace) -> dict[str, Tensor]:
    """Each probe's probabilities."""
    return {name: probe.scores(trace[name][None])[0].softmax(0).cpu() for name, probe in probes.items()}
