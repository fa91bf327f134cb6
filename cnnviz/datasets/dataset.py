"""Labelled pictures, kept as bytes and split three ways."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, get_args

import torch
from pydantic import BaseModel
from torch import Tensor

from cnnviz.datasets.coding import Coding
from cnnviz.datasets.originals import Originals
from cnnviz.inputs.depth import Levels
from cnnviz.inputs.preparation import at_input_size
from cnnviz.network import InputSpec
from cnnviz.network.input_spec import Preparation

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = get_args(Split)
TRAIN, VALIDATION, TEST = range(3)
Scaling = tuple[tuple[float, ...], tuple[float, ...]]


@dataclass(frozen=True, eq=False)
class Examples:
    """N×C×H×W pictures, as bytes or from 0 to 1, and their N class numbers or other targets."""

    images: Tensor
    labels: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Tensor | slice) -> "Examples":
        return Examples(self.images[rows], self.labels[rows])

    @classmethod
    def join(cls, parts: Iterable["Examples"]) -> "Examples":
        images, labels = zip(*((part.images, part.labels) for part in parts), strict=True)
        return cls(torch.cat(images), torch.cat(labels))

    def sample(self, count: int) -> "Examples":
        """Up to `count` of them, always the same ones, with the classes in their usual proportions."""
        if count >= len(self):
            return self
        shuffled = torch.randperm(len(self), generator=torch.Generator().manual_seed(0))
        by_class = shuffled[self.labels[shuffled].argsort(stable=True)]
        return self[by_class[torch.arange(count) * len(self) // count]]

    def copies_in(self, others: "Examples") -> int:
        """How many of these pictures have an exact copy among the others."""
        theirs = {hash(image.tobytes()) for image in others.images.cpu().numpy()}
        return sum(hash(image.tobytes()) in theirs for image in self.images.cpu().numpy())


def to_bytes(pixels: Tensor) -> Tensor:
    """From values between 0 and 1."""
    return (255 * pixels).round().clamp(0, 255).byte()


def as_pixels(images: Tensor, spec: InputSpec) -> Tensor:
    """A batch from 0 to 1, with the channels and size of the input's picture."""
    return at_input_size(images if images.is_floating_point() else images / 255, spec)


def as_input(images: Tensor, spec: InputSpec) -> Tensor:
    return spec.from_pixels(as_pixels(images, spec))


class Description(BaseModel, frozen=True):
    """What a run's record says of its data."""

    title: str
    classes: tuple[str, ...]
    preparation: Preparation
    shape: tuple[int, int, int]
    sizes: tuple[int, int, int]  # of the splits
    name: str | None = None  # a public data set's

    def splits_in_order(self) -> Tensor:
        """Each example's split, where the training ones come first and the test ones last."""
        return torch.arange(len(SPLITS)).repeat_interleave(torch.tensor(self.sizes))


class Summary(Description, frozen=True):
    """What can be said of a data set without reading its pictures."""

    stretched: bool = False  # its photos were squeezed to their shape, and not cropped
    levels: Levels | None = None  # black and white in its 16-bit or float files
    elongated: bool = False  # its photos were far wider than tall, or the reverse
    on_black: bool = False  # its photos are of things on black
    scaling: Scaling | None = None  # the mean and std that its pictures came normalized by
    recorded: bool = False  # some of its examples are frames of a camera's recordings

    @property
    def spec(self) -> InputSpec:
        """How a picture becomes one of its examples."""
        return InputSpec(
            self.shape, self.preparation, stretched=self.stretched, levels=self.levels, on_black=self.on_black
        )

    def prepares_like(self, spec: InputSpec) -> bool:
        """Whether a picture first becomes one of its examples on its way to that input."""
        steps = ("preparation", "crop", "enlarged", "stretched", "levels", "on_black", "as_is")
        is_alike = all(getattr(spec, step) == getattr(self.spec, step) for step in steps)
        is_alike &= bool(spec.kept_at) or spec.resampling == self.spec.resampling  # or it is for what follows
        return is_alike and not spec.unknown and (spec.kept_at or spec.picture_shape) == self.shape

    def passed_through(self, spec: InputSpec) -> InputSpec:
        """The input, made to resize a picture in the same two steps as one of the examples.

        If those came normalized, it takes them as they came.
        """
        if self.scaling:
            mean, std = (each[: spec.shape[0]] for each in self.scaling)
            spec = replace(spec, mean=mean, std=std)
        return replace(spec, kept_at=None if spec.picture_shape == self.shape else self.shape)


class Origin(BaseModel, frozen=True):
    """How an uploaded data set came, so that it is scored just as its files would be."""

    given: tuple[int, ...]  # the splits that it had, before any were held out
    coding: Coding | None = None  # if it came as arrays
    numbered: bool = False  # see `Labelled`


@dataclass(frozen=True, eq=False)
class Dataset:
    title: str
    classes: tuple[str, ...]
    preparation: Preparation
    examples: Examples
    splits: Tensor  # TRAIN, VALIDATION or TEST, for each example
    name: str | None = None
    stretched: bool = False
    levels: Levels | None = None
    elongated: bool = False
    recordings: Tensor | None = None  # the frames of one recording share a number. A picture by itself has 0
    on_black: bool = False
    scaling: Scaling | None = None
    origin: Origin | None = None
    originals: Originals | None = None  # only until it is written

    def __getitem__(self, split: Split) -> Examples:
        return self.examples[self.splits == SPLITS.index(split)]

    @property
    def summary(self) -> Summary:
        return Summary.model_validate(
            vars(self)
            | {"shape": self.examples.images.shape[1:], "sizes": self.splits.bincount(minlength=3).tolist()}
            | {"recorded": self.recordings is not None and bool(self.recordings.any())}
        )


def hold_out(labels: Tensor, splits: Tensor | None = None) -> Tensor:
    """Take each split that is missing from the training examples, at even steps through each class."""
    splits = torch.full_like(labels, TRAIN) if splits is None else splits.clone()
    missing = [split for split in (VALIDATION, TEST) if not (splits == split).any()]
    every = 7 if len(labels) < 10_000 else 20
    for label in labels.unique():
        rows = ((labels == label) & (splits == TRAIN)).nonzero().flatten()
        for first, split in enumerate(missing, 1):
            splits[rows[first::every]] = split
    return splits


def next_split(splits: Tensor) -> int:
    """For one more example of a class that has these: the smallest split that is short of its share."""
    counts = splits.bincount(minlength=3).tolist()
    shares = hold_out(torch.zeros(len(splits) + 1, dtype=torch.long)).bincount(minlength=3).tolist()
    return min((split for split in range(3) if counts[split] < shares[split]), key=counts.__getitem__)
