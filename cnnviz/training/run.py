"""A training run as someone watches it: curves as it goes, a stop if it diverges, and the test at the end."""

import math
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.dataset import Examples
from cnnviz.network import Network
from cnnviz.training.evaluation import Report, calibrate, can_calibrate, report_on, scores
from cnnviz.training.loop import Step, batches_in, snapshot, train
from cnnviz.training.settings import Settings

FEWEST_POINTS, MOST_POINTS = 24, 100
DIVERGED = 50  # times the loss of a network that only guesses
BLOWN_UP_HANDICAP = 0.1  # weights with such a loss are kept only if they are this much more accurate
TRAINING_CHECKED = 1000  # pictures, to compare with the validation pictures at the end

LastLayer = Literal["only", "first"] | None
"""A new last layer is fitted to cached features. That is the whole run, or comes first, or is not done."""


@dataclass(frozen=True)
class Setup:
    """All that decides a run's result."""

    start: Network
    training: Examples
    validation: Examples
    settings: Settings
    frozen: Collection[str] = ()
    last_layer: LastLayer = None
    eval_mode: bool = False  # a few pictures' statistics would undo what a pretrained network knows
    old_weight: Tensor | None = None  # of the last layer that a new one replaces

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


class _Candidate(NamedTuple):
    merit: float
    step: int
    network: Network


def loss_text(loss: float) -> str:
    return f"{loss:.2f}" if loss < 100 else f"{loss:,.0f}" if loss < 1e6 else f"{loss:.1e}".replace("e+", "e")


def steps_to_measure(steps: int) -> set[int]:
    """Closer together at the start, where most of the change is."""
    count = min(max(steps // 25, FEWEST_POINTS), MOST_POINTS)
    return {1 + round((steps - 1) * (i / (count - 1)) ** 1.5) for i in range(count)}


def pictures_to_watch(steps: int, settings: Settings) -> int:
    """Checking on many more than this would take longer than the training between two points."""
    between_points = steps * settings.batch_size // len(steps_to_measure(steps))
    return min(max(between_points // 6, 400), 2000)


class Run:
    def __init__(self, setup: Setup, began: float | None = None) -> None:
        self.setup = setup
        self.network = setup.start  # the last good weights or, once it has diverged, the best
        self.step = 0  # which step they are from
        self.points: list[Point] = []
        self.divergence: str | None = None
        self.paused = 0.0  # seconds that are not to be counted
        self._began = began or time.perf_counter()
        self._latest: Step | None = None
        self._seen: list[tuple[Tensor, Tensor]] = []
        self._best: _Candidate | None = None
        self.watched = setup.validation.sample(pictures_to_watch(setup.steps, setup.settings))

    @property
    def model(self) -> Network:
        """The network to save, which takes pictures."""
        return self.network

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._began - self.paused

    def __iter__(self) -> Iterator[Point | None]:
        """Something after every step, so that the caller can pause or stop there."""
        setup, measured = self.setup, steps_to_measure(self.setup.steps)
        for step in train(
            setup.start, setup.training, setup.settings, setup.frozen, eval_mode=setup.eval_mode
        ):
            self._latest = step
            self._seen.append((step.scores, step.labels))
            yield self.measure() if step.number in measured else None
            if self.divergence:
                return

    def measure(self) -> Point | None:
        """A point for the latest step, unless it has one or its numbers are too large to hold."""
        step, settings = self._latest, self.setup.settings
        if step is None or not self._seen:
            return None
        logits, labels = (torch.cat(parts).cpu() for parts in zip(*self._seen, strict=True))
        self._seen.clear()
        network = snapshot(step.network)
        loss, validation = float(F.cross_entropy(logits, labels)), report_on(network, self.watched)
        gradients = {  # float32 could not hold the squares of large ones, and MPS has no float64
            key.rpartition(".")[0]: float(weight.grad.cpu().double().square().mean().sqrt())
            for key, weight in step.network.weights.items()
            if weight.grad is not None and weight.ndim > 1
        }
        finite = all(map(math.isfinite, (loss, validation.loss, *gradients.values()))) and all(
            tensor.isfinite().all() for tensor in network.weights.values()
        )
        # Step 1's loss is that of the weights it started from, whatever the settings.
        first_loss = self.points[0].loss if self.points else loss
        limit = max(DIVERGED * math.log(len(network.classes)), 2 * first_loss)
        if not finite:
            self._diverge(step.number, "training", math.inf)
            return None
        blown_up = validation.loss > limit  # it can, one step before the training loss shows it
        merit = validation.accuracy - BLOWN_UP_HANDICAP * blown_up
        if loss <= limit and (self._best is None or merit > self._best.merit):
            self._best = _Candidate(merit, step.number, network)
        if loss > limit:  # it still gets its point, so that the curve shows the blow-up
            self._diverge(step.number, "training", loss)
        elif not blown_up:
            self.network, self.step = network, step.number
        elif step.number == step.steps:
            self._diverge(step.number, "validation", validation.loss)
        point = Point(
            step.number,
            step.epoch,
            self.seconds,
            settings.learning_rate_at(step.number - 1, step.steps),
            loss,
            float((logits.argmax(1) == labels).double().mean()),
            validation.loss,
            validation.accuracy,
            gradients,
        )
        self.points.append(point)
        return point

    def _diverge(self, step: int, which: str, loss: float) -> None:
        """Go back to the best weights, since the last ones before a blow-up are often ruined already."""
        start = _Candidate(report_on(self.setup.start, self.watched).accuracy, 0, self.setup.start)
        _, self.step, self.network = self._best if self._best and self._best.merit > start.merit else start
        size = f"to {loss_text(loss)}" if math.isfinite(loss) else "too large to hold"
        kept = f"its best weights, from step {self.step:,}" if self.step else "the weights that it began with"
        self.divergence = (
            f"By step {step:,} the {which} loss had grown {size}, because the steps overshot. "
            f"The run keeps {kept}. Try a learning rate of {min(self.setup.settings.rate / 10, 0.05):g}."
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
            network,
            seconds,
            report_on(network, self.setup.training.sample(TRAINING_CHECKED)),
            Report.of(logits, validation.labels),
            Report.of(tested, test.labels),
            tested,
        )


@dataclass(frozen=True)
class Outcome:
    network: Network
    seconds: float  # from the first batch to the last, with all the validation
    training: Report  # on a sample, without augmentation
    validation: Report
    test: Report
    test_scores: Tensor
