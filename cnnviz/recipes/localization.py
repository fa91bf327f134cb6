"""Localization: is there a digit, where, and which? The answer is one vector.

    [pc, bx, by, bh, bw, c0, …, c9]

pc says that a digit is present. The box's middle and size are shares of the picture.
"""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.dataset import Examples, Split
from cnnviz.datasets.digit_scenes import Composed, Composer
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.recipes.boxes import from_middle, iou, to_middle
from cnnviz.recipes.layers import to_a_vector
from cnnviz.training import Settings, fit, outputs
from cnnviz.work import Work, between, gather

SIDE = 64
CLASSES = tuple("0123456789")
PARTS = ("pc", "bx", "by", "bh", "bw")
PRESENT, BOX, WHICH = 0, slice(1, 5), slice(5, None)
ARCHITECTURE = Architecture(InputSpec((1, SIDE, SIDE), "scene"), to_a_vector(15), CLASSES, "boxes")
SETTINGS = Settings(optimizer="muon", rate=0.005, epochs=3, batch_size=96, weight_decay=0.03, warm_up=0.05)
SCENES = 160_000


def target(scene: Composed) -> Tensor:
    """What the network should say. For an empty scene it is all zeros, and only the first one matters."""
    if len(scene.labels) == 0:
        return torch.zeros(15)
    box = torch.stack(to_middle(scene.boxes[0])) / SIDE
    return torch.cat([torch.ones(1), box, F.one_hot(scene.labels[0], len(CLASSES))])


def box_of(vector: Tensor) -> Tensor:
    """In shares of the picture."""
    return from_middle(*vector[..., BOX].unbind(-1))


def losses(scores: Tensor, targets: Tensor, box: Tensor, true_box: Tensor) -> tuple[Tensor, Tensor]:
    """The loss for pc, and that for the box and the class, which count only where there is a digit."""
    surprise = F.binary_cross_entropy_with_logits(scores, targets, reduction="none")
    distance = (box - true_box).abs().sum(-1)  # unlike IoU, this still pulls when the boxes do not meet
    miss = 1 - iou(box, true_box) + distance
    return surprise[..., PRESENT], targets[..., PRESENT] * (3 * miss + surprise[..., WHICH].sum(-1))


def loss(scores: Tensor, targets: Tensor) -> Tensor:
    presence, digit = losses(scores, targets, box_of(scores.sigmoid()), box_of(targets))
    return presence + digit


def examples(split: Split, pen_file: Path | None, count: int) -> Work[Examples]:
    composer = Composer(split, pen_file)
    scenes = yield from gather(count, lambda: composer.scene(SIDE, SIDE, most=1))
    return Examples(torch.stack([x.image for x in scenes]), torch.stack([target(x) for x in scenes]))


def build(start: Network, pen_file: Path | None) -> Work[Network]:
    training = yield from between(0, 0.1, examples("train", pen_file, SCENES))
    return (yield from between(0.1, 1, fit(start, training, SETTINGS, loss)))


def score(network: Network, pen_file: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    unseen = yield from examples(split, pen_file, 5000)
    said, true = outputs(network, unseen.images), unseen.labels
    there = true[:, PRESENT] == 1
    return {
        "mean_iou": float(iou(box_of(said), box_of(true))[there].mean()),
        "class_accuracy": float(
            (said[:, WHICH].argmax(1) == true[:, WHICH].argmax(1))[there].double().mean()
        ),
        "presence_accuracy": float(((said[:, PRESENT] >= 0.5) == there).double().mean()),
    }
