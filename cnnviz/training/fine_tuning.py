"""Starting a run. A pretrained network's new last layer comes first, and may be all that is trained."""

import time
from dataclasses import replace

from torch import Tensor

from cnnviz.datasets.dataset import Dataset, Examples
from cnnviz.network import Network
from cnnviz.training.last_layer import (
    features,
    fit_last_layer,
    new_head,
    old_scores,
    with_head,
    with_old_scores,
)
from cnnviz.training.run import Outcome, Run, Setup
from cnnviz.work import Work, between

FITTED_FIRST = 5000  # pictures are plenty for a last layer that is going to be trained further


class LastLayerRun(Run):
    """The same loop, curves and test, with the head for a network and features for pictures."""

    def __init__(self, base: Network, old: Tensor, setup: Setup, test: Examples, began: float) -> None:
        super().__init__(setup, began)
        self._base, self._old, self._test = base, old, test

    @property
    def model(self) -> Network:
        return with_head(self._base, self.network, self._old)

    def conclude(self, test: Examples) -> Outcome:
        """The test pictures' features were made at the start."""
        outcome = super().conclude(self._test)
        return replace(outcome, network=with_head(self._base, outcome.network, self._old))


def begin(setup: Setup, dataset: Dataset) -> Work[Run]:
    """The work is in making features, if it needs any."""
    base, began = setup.start, time.perf_counter()
    if setup.last_layer == "only":
        # The test pictures' too, so that one bar covers all.
        parts = yield from _features_of(base, [setup.training, setup.validation, dataset["test"]])
        old = old_scores(setup.old_weight, parts[0].images)
        training, validation, test = (with_old_scores(part, old) for part in parts)
        head = Setup(new_head(base, training.images), training, validation, setup.settings)
        return LastLayerRun(base, old, head, test, began)
    if setup.last_layer == "first":  # a random last layer's gradients would spoil the layers before it
        (training,) = yield from _features_of(base, [setup.training.sample(FITTED_FIRST)])
        setup = replace(setup, start=fit_last_layer(base, training, setup.old_weight))
    return Run(setup, began)


def _features_of(network: Network, parts: list[Examples]) -> Work[list[Examples]]:
    made: list[Examples] = []
    total = sum(map(len, parts))
    for part in parts:
        done = sum(map(len, made))
        rows = yield from between(done / total, (done + len(part)) / total, features(network, part.images))
        made.append(Examples(rows, part.labels))
    return made
