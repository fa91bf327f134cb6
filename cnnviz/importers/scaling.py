"""How a model's pictures were scaled. A wrong scaling gives a wrong picture of a right model."""

from typing import NamedTuple

import torch
from torch import Tensor

from cnnviz.network.explanation import Shape
from cnnviz.network.input_spec import Preparation


class Scaling(NamedTuple):
    """The model takes (pixel − mean) ÷ std, for pixels from 0 to 1."""

    title: str
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def undone(self, batch: Tensor) -> Tensor:
        return batch * torch.tensor(self.std).view(-1, 1, 1) + torch.tensor(self.mean).view(-1, 1, 1)


PLAIN = Scaling("0 to 1, as ToTensor gives", (0.0,), (1.0,))
BYTES = Scaling("0 to 255", (0.0,), (1 / 255,))
USUAL = [
    PLAIN,
    Scaling("−1 to 1", (0.5,), (0.5,)),
    Scaling("MNIST's mean and std", (0.1307,), (0.3081,)),
    Scaling("Fashion-MNIST's mean and std", (0.286,), (0.353,)),
    Scaling("ImageNet's mean and std", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    Scaling("CIFAR-10's mean and std", (0.4914, 0.4822, 0.4465), (0.247, 0.2435, 0.2616)),
    Scaling("CIFAR-10's, with the smaller std", (0.4914, 0.4822, 0.4465), (0.2023, 0.1994, 0.201)),
    BYTES,
]


def usual_scalings(channels: int) -> list[Scaling]:
    return [scaling for scaling in USUAL if len(scaling.mean) in (1, channels)]


def usual_preparation(shape: Shape) -> Preparation:
    return "handwriting" if shape[0] == 1 and max(shape[1:]) <= 32 else "photo"


def scaling_of(batch: Tensor) -> tuple[Scaling, bool]:
    """The scaling that these N×C×H×W examples have had, and whether that is more than a guess."""
    low, high = float(batch.min()), float(batch.max())
    undone = {scaling: scaling.undone(batch) for scaling in usual_scalings(batch.shape[1])}
    possible = {x: pixels for x, pixels in undone.items() if pixels.min() > -1e-3 and pixels.max() < 1.001}
    for scaling, pixels in possible.items():
        if ((pixels * 255).round() - pixels * 255).abs().max() < 0.02:  # whole bytes again
            return scaling, True
    if PLAIN in possible:
        return PLAIN, True
    if low == high or _is_noise(batch):
        return PLAIN, False
    stretched = Scaling("From its own range", (-low / (high - low),), (1 / (high - low),))
    if batch.shape[1] == 1 and (batch == low).float().mean() > 0.3:  # ink on blank paper, which is 0
        blank = [x for x, pixels in possible.items() if pixels.min() < 1e-3 and pixels.max() > 0.7]
        return (blank[0] if blank else stretched), False
    return max(possible, key=lambda scaling: float(possible[scaling].std()), default=stretched), False


def _is_noise(batch: Tensor) -> bool:
    """In a picture, neighbours are alike. In torch.randn, their difference has twice the variance."""
    return batch.shape[3] < 2 or bool(batch.diff().square().mean() > 1.5 * batch.var())
