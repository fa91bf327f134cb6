"""A training run as someone watches it: curves as it goes, a stop if it diverges, and the test at the end."""

import math
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.dataset import Examples
from cnnviz.network import Network
from cnnviz.training.evaluation import Report, calibrate, can_calibrate, evaluate, scores
from cnnviz.training.loop import Step, batches_in, snapshot, train
from cnnviz.training.settings import Settings

FEWEST_POINTS, MOST_POINTS = 24, 100
DIVERGED = 50  # times the loss of a network that only guesses


@dataclass(frozen=True)
class Setup:
    """All that decides a run's result."""

    start: Network
    training: Examples
    validation: Examples
    settings: Settings
    frozen: Collection[str] = ()

    @property
    def steps(self) -> int:
        return self.settings.epochs * batches_in(len(self.training), self.settings)


@dataclass(frozen=True)
class Point:
    """The losses are plain cross-entropy. The training figures cover the batches since the last point."""

    step: int
    epoch: float
    seconds: float
    rate: float
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
    gradients: dict[str, float]  # each layer's, as a root mean square


def steps_to_measure(steps: int) -> set[int]:
    """Closer together at the start, where most of the change is."""
    count = min(max(steps // 25, FEWEST_POINTS), MOST_POINTS)
    return {1 + round((steps - 1) * (i / (count - 1)) ** 1.5) for i in range(count)}


class Run:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.network = setup.start  # the last good weights
        self.step = 0  # which step they are from
        self.divergence: str | None = None
        self.paused = 0.0  # seconds that are not to be counted
        self._began = time.perf_counter()
        self._latest: Step | None = None
        self._seen: list[tuple[Tensor, Tensor]] = []
        # Checking on many more pictures than this would take longer than the training between two points.
        between_points = setup.steps * setup.settings.batch_size // len(steps_to_measure(setup.steps))
        self.watched = setup.validation.sample(min(max(between_points // 6, 400), 2000))

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began - self.paused

    def __iter__(self) -> Iterator[Point | None]:
        """Something after every step, so that the caller can pause or stop there."""
        setup, measured = self.setup, steps_to_measure(self.setup.steps)
        for step in train(setup.start, setup.training, setup.settings, setup.frozen):
            self._latest = step
            self._seen.append((step.scores, step.labels))
            point = self.measure() if step.number in measured else None
            if self.divergence:
                return
            yield point

    def measure(self) -> Point | None:
        """A point for the latest step, unless it has one or its weights are no good."""
        step, settings = self._latest, self.setup.settings
        if step is None or not self._seen:
            return None
        logits, labels = (torch.cat(parts).cpu() for parts in zip(*self._seen, strict=True))
        self._seen.clear()
        network = snapshot(step.network)
        loss, validation = float(F.cross_entropy(logits, labels)), evaluate(network, self.watched)
        gradients = {  # float32 could not hold the squares of large ones, and MPS has no float64
            key.rpartition(".")[0]: float(weight.grad.cpu().double().square().mean().sqrt())
            for key, weight in step.network.weights.items()
            if weight.grad is not None and weight.ndim > 1
        }
        finite = all(map(math.isfinite, (loss, validation.loss, *gradients.values()))) and all(
            tensor.isfinite().all() for tensor in network.weights.values()
        )
        # Step 1's loss is that of the weights it started from, whatever the settings.
        if not finite or (step.number > 1 and loss > DIVERGED * math.log(len(network.classes))):
            size = f"to {loss:,.0f}" if finite and loss < 1e9 else "too large to hold"
            self.divergence = (
                f"By step {step.number:,} the training loss had grown {size}. "
                "Each step overshot, which made the next gradient larger still. "
                f"Try a learning rate of {min(settings.rate / 10, 0.05):g}."
            )
            return None
        # Weights can blow up one step before the training loss shows it.
        if validation.loss <= DIVERGED * math.log(len(network.classes)) or step.number == step.steps:
            self.network, self.step = network, step.number
        return Point(
            step.number,
            step.epoch,
            self.seconds,
            settings.rate_at(step.number - 1, step.steps),
            loss,
            float((logits.argmax(1) == labels).double().mean()),
            validation.loss,
            validation.accuracy,
            gradients,
        )

    def conclude(self, test: Examples) -> "Outcome":
        """Calibrate on the validation pictures, and then look at the test pictures for the only time."""
        network, validation = self.network, self.setup.validation
        logits = scores(network, validation.images)
        if can_calibrate(network):
            network, factor = calibrate(network, logits, validation.labels)
            logits = factor * logits
        seconds = self.seconds
        tested = scores(network, test.images)
        return Outcome(
            network, seconds, Report.of(logits, validation.labels), Report.of(tested, test.labels), tested
        )


@dataclass(frozen=True)
class Outcome:
    network: Network
    seconds: float  # from the first batch to the last, with all the validation
    validation: Report
    test: Report
    test_scores: Tensor
