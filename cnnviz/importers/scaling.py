"""How a model's pixels were scaled. A wrong scaling gives a wrong picture of a right model."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from cnnviz.errors import CnnvizError


class Scaling(NamedTuple):
    """The model takes (pixel − mean) ÷ std, for pixels from 0 to 1."""

    mean: tuple[float, ...]
    std: tuple[float, ...]

    def applied(self, pixels: Tensor) -> Tensor:
        return (pixels - torch.tensor(self.mean).view(-1, 1, 1)) / torch.tensor(self.std).view(-1, 1, 1)

    def undone(self, batch: Tensor) -> Tensor:
        return batch * torch.tensor(self.std).view(-1, 1, 1) + torch.tensor(self.mean).view(-1, 1, 1)

    @property
    def text(self) -> str:
        """As an answer: a usual scaling's name, or else the numbers."""
        numbers = " ÷ ".join(", ".join(map(repr, part)) for part in self)
        return next((name for name, (_, usual) in USUAL.items() if usual == self), numbers)


_CIFAR_MEAN, _BYTE = (0.4914, 0.4822, 0.4465), (1 / 255,)
USUAL = {
    "0to1": ("0 to 1, as ToTensor gives", Scaling((0.0,), (1.0,))),
    "0to255": ("0 to 255", Scaling((0.0,), _BYTE)),
    "plus-minus-1": ("−1 to 1", Scaling((0.5,), (0.5,))),
    "mnist": ("MNIST's mean and std", Scaling((0.1307,), (0.3081,))),
    "imagenet": ("ImageNet's mean and std", Scaling((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))),
    "fashion-mnist": ("Fashion-MNIST's mean and std", Scaling((0.286,), (0.353,))),
    "cifar10": ("CIFAR-10's mean and std", Scaling(_CIFAR_MEAN, (0.247, 0.2435, 0.2616))),
    "cifar10-small": ("CIFAR-10's, with the smaller std", Scaling(_CIFAR_MEAN, (0.2023, 0.1994, 0.201))),
    "plus-minus-half": ("−0.5 to 0.5", Scaling((0.5,), (1.0,))),
    "plus-minus-128": ("−128 to 127", Scaling((128 / 255,), _BYTE)),
    "caffe": ("0 to 255 less Caffe's mean, for blue first", Scaling((0.4076, 0.458, 0.485), _BYTE)),
}


def usual_scalings(channels: int) -> dict[str, Scaling]:
    return {name: scaling for name, (_, scaling) in USUAL.items() if len(scaling.mean) in (1, channels)}


def scaling_from(text: str) -> Scaling:
    if text in USUAL:
        return USUAL[text][1]
    if text.count("÷") != 1:
        raise CnnvizError(f"The scaling is one of {', '.join(USUAL)}, or else a mean and a std.")
    return stated_scaling(*text.split("÷"))


def stated_scaling(mean: Any, std: Any) -> Scaling:
    """Whichever is left out changes nothing."""
    return Scaling(
        channel_values(0 if mean is None else mean, "mean"), channel_values(1 if std is None else std, "std")
    )


def channel_values(given: Any, what: str) -> tuple[float, ...]:
    """A number, several, a tensor, or text such as "(0.485, 0.456, 0.406)"."""
    if isinstance(given, str):
        text = re.sub(r"^\s*\w+\s*=|tensor|array", "", given).replace("−", "-").strip()
        text = text.replace(",", ".") if re.fullmatch(r"-?0,\d+([;\s]+-?0,\d+)*", text) else text
        given = re.findall(r"[^\s,;()\[\]]+", text)
    elif hasattr(given, "flatten"):
        given = given.flatten().tolist()
    try:
        if values := tuple(map(float, given if isinstance(given, Iterable) else [given])):
            return values
    except (TypeError, ValueError):
        pass
    raise CnnvizError(f"The {what} must be one number, or one for each channel.")
