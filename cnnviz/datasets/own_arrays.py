"""Making a data set of someone's own arrays. They are prepared already, so they stay as they are."""

import math
import statistics
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from cnnviz.datasets import own
from cnnviz.datasets.coding import Coding
from cnnviz.datasets.dataset import TRAIN, Dataset, Examples, to_bytes
from cnnviz.datasets.layout import natural_order
from cnnviz.datasets.originals import Originals, packed
from cnnviz.datasets.streams import Chunk, Stream, check_class_count
from cnnviz.datasets.titles import distinct, fitted
from cnnviz.errors import CnnvizError
from cnnviz.inputs import Picture
from cnnviz.inputs.preparation import PLAIN, edges_of, resized
from cnnviz.network.input_spec import Preparation
from cnnviz.work import Work

Shape = tuple[int, int, int]


def from_streams(streams: Sequence[Stream], title: str, wanted: own.Wanted) -> Work[own.Imported]:
    if wanted.for_training and all(stream.split != TRAIN for stream in streams):
        raise CnnvizError(own.only_held_out(streams[0].name_of(0)))
    surveys = [stream.surveyed() for stream in streams]
    coding, samples = surveys[0].coding, surveys[0].samples
    if len({survey.coding.white for survey in surveys}) > 1:
        raise CnnvizError("Its training and test pictures are not scaled alike. Scale them all in one way.")
    if surveys[0].are_like_files:
        return (yield from own.from_pictures(streams[0], surveys[0].chunks, title, wanted))
    shape = _shape(samples, sum(survey.total for survey in surveys))
    preparation = wanted.preparation or _preparation(samples, coding)
    shape = (1, *shape[1:]) if preparation == "handwriting" and coding.white else shape

    parts, bounds, names, splits = list[Tensor](), list[Tensor](), list[str](), list[int]()
    for number, (stream, survey) in enumerate(zip(streams, surveys, strict=True)):
        for chunk in survey.chunks:
            coding.check(chunk.images)
            pixels = resized(coding.pixels(chunk.images), shape)
            parts.append(
                to_bytes(1 - pixels if coding.is_kept_inverted(preparation) else pixels)
                if coding.white
                else pixels.half()
            )
            if not coding.white:
                bounds += [pixels.amin((0, 2, 3)), pixels.amax((0, 2, 3))]
            names += chunk.labels
            splits += [stream.split] * len(chunk.labels)
            own.check_count(len(names), math.prod(shape))
            if wanted.originals:
                _keep(
                    wanted.originals,
                    stream,
                    chunk,
                    coding.restored(parts[-1], preparation) if coding.white else None,
                )
            yield (number + chunk.done) / len(streams)

    scaling = None if coding.white else _scaling(torch.stack(bounds))
    if scaling:
        mean, std = (torch.tensor(each).view(-1, 1, 1) for each in scaling)
        parts = [to_bytes(part * std + mean) for part in parts]
    classes = _classes(streams[0], names, wanted)
    places = {name: place for place, name in enumerate(classes)}
    examples = Examples(torch.cat(parts), torch.tensor([places[name] for name in names]))
    dataset = Dataset(
        fitted(title) or "Pictures",
        tuple(distinct(map(fitted, classes))),
        preparation,
        examples,
        torch.tensor(splits),
        stretched=preparation == "photo",
        on_black=preparation == "photo" and coding.ground < PLAIN,
        scaling=scaling,
    )
    if wanted.for_training:
        own.check_classes([x for x, split in zip(names, splits, strict=True) if split == TRAIN])
    skipped = [each for stream in streams for each in stream.skipped]
    return own.completed(dataset, wanted, coding, streams[0].numbered), skipped


def _keep(originals: Originals, stream: Stream, chunk: Chunk, restored: Tensor | None) -> None:
    """Most arrays can be had back exactly from their prepared pictures, and need no second copy."""
    is_exact = restored is not None and torch.equal(restored.float(), chunk.images.float())
    for image, row in zip(chunk.images, chunk.rows, strict=True):
        originals.add(stream.name_of(row), b"" if is_exact else packed(image))


def _shape(samples: Sequence[Tensor], count: int) -> Shape:
    """Their own, unless they differ, or are too large or too many."""
    if odd := [x.shape[1] for x in samples if x.shape[1] not in (1, 3, 4)]:
        raise CnnvizError(f"Its pictures have {odd[0]} channels. Only grey and colour pictures can be kept.")
    channels = 3 if any(x.shape[1] > 1 for x in samples) else 1
    most = min(own.LARGEST_SIDE, math.isqrt(own.MAX_STORED_BYTES // (channels * count * 11 // 10 + 1)))
    (height, width), *others = {x.shape[2:] for x in samples}
    if not others and max(height, width) <= max(most, 28):
        return channels, height, width
    side = max(28, min(statistics.median_low(math.isqrt(x[0, 0].numel()) for x in samples), most))
    return channels, side, side


def _preparation(samples: Sequence[Tensor], coding: Coding) -> Preparation:
    """Handwriting has no colour, and normalized values are judged from their lowest to their highest."""
    some = [image for x in samples for image in x[:: max(1, sum(map(len, samples)) // own.SURVEYED)]]
    pictures = [coding.pixels(image[None])[0] for image in some[: 2 * own.SURVEYED]]
    if not coding.white:
        low, high = min(x.min() for x in pictures), max(x.max() for x in pictures)
        pictures = [(x - low) / (high - low + 1e-9) for x in pictures]
    ground = statistics.median(float(edges_of(x).median()) for x in pictures)
    is_plain = ground < PLAIN or (ground > 1 - PLAIN and coding.white)
    if not is_plain or any((x.amax(0) - x.amin(0)).max() > 0.03 for x in pictures):
        return "photo"
    drawn = [own.is_drawn(Picture.from_array(to_bytes(x[0]).numpy())) for x in pictures]
    return "handwriting" if sum(drawn) >= 0.75 * len(drawn) else "photo"


def _scaling(bounds: Tensor) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The mean and std that normalized them, if each channel has both black and white somewhere."""
    low, high = bounds.double().aminmax(dim=0)
    std = 1 / (high - low).clamp(min=1e-6)
    return tuple((-low * std).tolist()), tuple(std.tolist())


def _classes(stream: Stream, names: Iterable[str], wanted: own.Wanted) -> list[str]:
    """In their owner's order, if there is one. A network cannot learn a class that has no pictures."""
    found = set(names)
    check_class_count(len(found))
    known = [x for x in stream.classes if x in found or not wanted.for_training] if stream.numbered else []
    return known + sorted(found - set(known), key=natural_order)
