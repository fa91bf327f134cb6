"""The recipe for the bundled `lenet5`."""

from pathlib import Path

import torch.nn.functional as F

from cnnviz.datasets import public
from cnnviz.datasets.dataset import Examples, Split, as_pixels
from cnnviz.network import InputSpec, Network
from cnnviz.training import Settings, calibrate, fit, report_on, scores
from cnnviz.work import Work

SETTINGS = Settings(
    optimizer="muon",
    rate=0.005,
    epochs=8,
    weight_decay=0.03,
    smoothing=0.05,
    augmentation="warp",
    warm_up=0.05,
)


def digits(split: Split) -> dict[str, Examples]:
    """MNIST brought to 32×32 in both ways: padded as in the paper, and stretched as cnnviz does."""
    examples = public.load("mnist")[split]
    stretched = (255 * as_pixels(examples.images, InputSpec((1, 32, 32)))).round().byte()
    return {
        "test_accuracy": Examples(stretched, examples.labels),
        "padded_accuracy": Examples(F.pad(examples.images, [2] * 4), examples.labels),
    }


def build(start: Network, data: Path | None) -> Work[Network]:
    network = yield from fit(start, Examples.join(digits("train").values()), SETTINGS)
    held_out = Examples.join(digits("validation").values())
    return calibrate(network, scores(network, held_out.images), held_out.labels)[0]


def score(network: Network, data: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    yield 0
    return {name: report_on(network, examples).accuracy for name, examples in digits(split).items()}
