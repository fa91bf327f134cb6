"""A module that comes with labelled pictures, which show how it takes them and name its classes."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, default_collate

from cnnviz.datasets.coding import Coding
from cnnviz.datasets.in_python import stream_of
from cnnviz.datasets.items import picture_and_label
from cnnviz.datasets.randomness import with_own_randomness
from cnnviz.datasets.streams import Chunk, Stream
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.matching import is_unnamed, match
from cnnviz.importers.endings import gives_one_number
from cnnviz.importers.pytorch.convert import EXAMPLES_MEASURED, FAILS, as_batch, from_torch
from cnnviz.importers.questions import stated
from cnnviz.importers.scaling import USUAL, Scaling, scaling_from, usual_scalings
from cnnviz.importers.source import with_input
from cnnviz.network import Network
from cnnviz.terminal import say

SAMPLED = 128  # pictures
CLEARLY = 0.02  # more accurate than the simplest scaling


def from_torch_and_data(module: nn.Module, data: Any, **about: Any) -> tuple[Network, Tensor, bool]:
    """With a batch of its first pictures, and whether the data is already just as the module takes it."""
    _check_it_can_be_read_again(data)
    given = _as_given(data)
    try:
        stream = stream_of(data, SAMPLED)
        chunks = list(stream.chunks())
        coding = Coding.of([chunk.images for chunk in chunks]) if chunks else None
    except CnnvizError:  # its labels may be masks or boxes
        if given is None:
            raise
        return from_torch(module, given, **about), given, True
    if coding is None:
        raise CnnvizError("The data has no pictures.")
    if chunks[0].are_like_files:
        raise CnnvizError(
            "Its pictures are PIL images. Give the data set the transform that the model needs."
        )

    def converted(pictures: Tensor, **more: str) -> tuple[Network, Tensor]:
        network, batch = _in_the_form_it_takes(module, pictures, given, about | more)
        if len(stream.classes) == 2 and gives_one_number(network.architecture) and "classes" not in about:
            network = from_torch(module, batch, **about, **more, classes=_low_and_high(stream))
        return _with_names(network, stream), batch

    first = next(stream_of(data).chunks()).images[:1]
    chunks = [chunk for chunk in chunks if chunk.images.shape[1:] == first.shape[1:]]
    pictures = torch.cat([first, *(chunk.images for chunk in chunks)])[:EXAMPLES_MEASURED]
    said = stated({key: about[key] for key in ("mean", "std", "scaling") if key in about}).get("scaling")
    if coding.white is None:
        return *converted(pictures), True
    if said:  # and the pictures are plain pixels, so that has yet to be done
        return *converted(scaling_from(said).applied(pictures / coding.white)), False
    if coding.is_float:
        return *converted(pictures, scaling="0to1" if coding.white == 1 else "0to255"), True
    tried = _best_scaling(converted(pictures / coding.white, scaling="0to1")[0], chunks, stream, coding.white)
    return *converted(scaling_from(tried).applied(pictures / coding.white), scaling=tried), False


def _check_it_can_be_read_again(data: Any) -> None:
    inner = data.dataset if isinstance(data, DataLoader) else data
    if isinstance(inner, IterableDataset) and next(with_own_randomness(iter(x) is iter(x) for x in [inner])):
        raise CnnvizError("This data can be read only once. Make a list of it first.")


def _as_given(data: Any) -> Tensor | None:
    """A batch in the data's own layout, which its owner's module most likely takes."""
    with suppress(CnnvizError, StopIteration, TypeError):
        if not isinstance(data, Dataset | DataLoader):
            return as_batch(data[0][:SAMPLED])
        items: Any = data
        item = next(with_own_randomness(x for each in [items] for x in each))
        picture = picture_and_label(item)[0] if isinstance(item, tuple | list | dict) else item
        return as_batch(picture if isinstance(data, DataLoader) else default_collate([picture]))
    return None


def _in_the_form_it_takes(
    module: nn.Module, pictures: Tensor, given: Tensor | None, about: dict[str, Any]
) -> tuple[Network, Tensor]:
    forms = [pictures, pictures.movedim(1, -1), pictures.flatten(1), pictures.squeeze(1)]
    forms.sort(key=lambda form: given is None or form.shape[1:] != given.shape[1:])
    errors: dict[torch.Size, CnnvizError] = {}
    for form in (form.contiguous() for form in forms if form.shape not in errors):
        try:
            return from_torch(module, form, **about), form
        except CnnvizError as error:
            errors[form.shape] = error
    # That it fails on some form says less than why it was refused on one that it takes.
    raise min(errors.values(), key=lambda error: str(error).startswith(FAILS))


def _low_and_high(stream: Stream) -> list[str]:
    """The classes of a model with one logit, in the order of their owner's numbers."""
    try:
        return list(stream.classes) if stream.numbered else sorted(stream.classes, key=float)
    except ValueError:
        raise CnnvizError(
            "The model gives one number, and the labels do not show which class a high one means. "
            "Give classes=[low, high]."
        ) from None


def _with_names(network: Network, stream: Stream) -> Network:
    """The data's, if the network's are only numbers, and the data says which name each number has."""
    count = len(network.classes)
    if not (stream.numbered and len(stream.classes) == count and is_unnamed(network.classes)):
        return network
    with suppress(CnnvizError):  # torchvision's MNIST has "7 - seven", and "7" is the better name
        if match(stream.classes, network.classes) == list(range(count)):
            return network
    return replace(with_input(network, network.architecture.input, stream.classes), dataset=None)


@torch.no_grad()
def _best_scaling(network: Network, chunks: list[Chunk], stream: Stream, white: int) -> str:
    """Bytes do not show how a model scales them, so it is tried on each of the usual ways."""
    if network.architecture.task != "classes":
        raise CnnvizError("The pictures are bytes. Give the mean= and std= that the model scales them by.")
    names = list(dict.fromkeys([*stream.classes, *(name for chunk in chunks for name in chunk.labels)]))
    numbers = dict(zip(names, match(names, network.classes, stream.numbered), strict=True))
    labels = torch.tensor([numbers[name] for chunk in chunks for name in chunk.labels])

    def accuracy(scaling: Scaling) -> float:
        batches = (scaling.applied(x / white) for chunk in chunks for x in chunk.images.split(16))
        scores = torch.cat([network.forward(x)[network.architecture.scores] for x in batches])
        return float((scores.argmax(1) == labels).double().mean())

    found = {name: accuracy(x) for name, x in usual_scalings(network.input_shape[0]).items()}
    best = max(found, key=lambda name: found[name] + CLEARLY * (name == "0to1"))
    say(
        f"The pictures are bytes, so the usual scalings were tried on {len(labels):,} of them. Using "
        f"“{USUAL[best][0]}”, which gets {found[best]:.0%} right. If yours is another, give mean= and std=."
    )
    return best
