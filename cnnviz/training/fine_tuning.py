"""Starting a run. A pretrained network's new last layer comes first, and may be all that is trained."""

import time
from dataclasses import replace

from cnnviz.datasets.dataset import Dataset, Examples
from cnnviz.network import Network
from cnnviz.training.last_layer import features, fit_last_layer, new_head, with_head
from cnnviz.training.run import Outcome, Run, Setup
from cnnviz.work import Work, between

FITTED_FIRST = 5000  # pictures are plenty for a last layer that is going to be trained further


class LastLayerRun(Run):
    """The same loop, curves and test, with the head for a network and features for pictures."""

    def __init__(self, base: Network, setup: Setup, test: Examples, began: float) -> None:
        super().__init__(setup, began)
        self._base, self._test = base, test

    @property
    def model(self) -> Network:
        return with_head(self._base, self.network)

    def conclude(self, test: Examples) -> Outcome:
        """The test pictures' features were made at the start."""
        outcome = super().conclude(self._test)
        return replace(outcome, network=with_head(self._base, outcome.network))


def begin(setup: Setup, dataset: Dataset) -> Work[Run]:
    """The work is in making features, if it needs any."""
    base, began = setup.start, time.perf_counter()
    if setup.last_layer == "only":
        parts = [
            setup.training,
            setup.validation,
            dataset["test"],
        ]  # the test's too, so that one bar covers all
        training, validation, test = yield from _features_of(base, parts)
        head = Setup(new_head(base, training.images), training, validation, setup.settings)
        return LastLayerRun(base, head, test, began)
    if setup.last_layer == "first":  # a random last layer's gradients would spoil the layers before it
        (training,) = yield from _features_of(base, [setup.training.sample(FITTED_FIRST)])
        setup = replace(setup, start=fit_last_layer(base, training))
    return Run(setup, began)


def _features_of(network: Network, parts: list[Examples]) -> Work[list[Examples]]:
    made: list[Examples] = []
    total = sum(map(len, parts))
    for part in parts:
        done = sum(map(len, made))
        rows = yield from between(done / total, (done + len(part)) / total, features(network, part.images))
        made.append(Examples(rows, part.labels))
    return made
