"""Requests about what excites a channel. Each is for a page of channels, and sends them as they are ready."""

import hashlib
import math
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any, NotRequired, TypedDict, TypeVar, cast

import torch
from PIL import Image
from pydantic import Field, NonNegativeInt
from torch import Tensor

from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import Heat, levels
from cnnviz.figures.thumbnails import data_url
from cnnviz.inputs.preparation import pixels_of
from cnnviz.interpret import top_patches as search
from cnnviz.interpret.channels import Patch, before_activation
from cnnviz.interpret.data import seconds_for
from cnnviz.interpret.edits import edited
from cnnviz.interpret.ideal_input import STEPS, ideal_input
from cnnviz.network import InputSpec, Network
from cnnviz.server import model_data, samples, scenes
from cnnviz.server.api.explore import job
from cnnviz.server.handlers import Handler
from cnnviz.server.messages import Message, Name, Scene, Subject
from cnnviz.server.model_data import Download, PicturesShown
from cnnviz.server.models import Model
from cnnviz.server.shared_work import once
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Ahead, Early, Work, between

MAX_CHANNELS = 64  # in one request
KEPT_BYTES, KEPT_SECONDS = 64 * 10**6, 6 * 3600
PREVIEW_SECONDS = 0.1  # between two looks at a growing picture
SMALL_PICTURE = 64 * 64  # pixels. A larger one travels as a JPEG, unless it must be exact
THUMBNAIL = 96
SECONDS_A_STEP, SECONDS_A_CHANNEL = 0.002, 0.005  # about, apart from the network's passes

T = TypeVar("T")
Shown = str | Heat  # a photo's data URL, or ink, which the browser paints in its theme's colours


class Channel(Message):
    """Of any layer: a filter's map, a neuron, or a class's score."""

    layer: Name
    index: NonNegativeInt


Channels = Annotated[list[Channel], Field(min_length=1, max_length=MAX_CHANNELS)]


class IdealRequest(Subject):
    channels: Channels


class PatchRequest(Scene):
    channels: Channels
    count: Annotated[int, Field(ge=1, le=search.COUNT)] = search.COUNT  # for each channel


class Ideal(TypedDict):
    layer: str
    index: int
    measuredAt: str  # the layer that `value` is of
    picture: Shown
    size: tuple[int, int]
    value: float | None  # of the map's strongest cell on this picture. None while the picture grows


class RealPatch(TypedDict):
    value: float  # of one cell, on the whole picture that the patch is cut from
    name: str  # that picture's
    picture: Shown
    size: tuple[int, int]
    # If the cell reads more than the patch: the whole picture, and the patch's top, left, height and width.
    whole: NotRequired[tuple[Shown, tuple[int, int, int, int]]]


class RealPatches(TypedDict):
    layer: str
    index: int
    patches: list[RealPatch]
    searched: int  # pictures of the data set, or samples, apart from the visitor's own
    withOwn: bool
    data: PicturesShown | None
    download: Download | None  # the model's data set, if it has yet to be fetched


# Nothing made from the picture on a visitor's pad is kept, and a key holds all that its result depends on.
# Only its owner can come by the version of own data.
_kept: Cache[Any] = Cache(KEPT_BYTES, idle=KEPT_SECONDS)


def _network(asked: IdealRequest | PatchRequest, model: Model) -> tuple[Network, Hashable]:
    """With the visitor's edits, and a key for it."""
    architecture = model.network.architecture
    for channel in asked.channels:
        if channel.index >= architecture.shapes[architecture.layer(channel.layer).name][0]:
            raise CnnvizError(f"Layer “{channel.layer}” has no such channel.")
    edits = hashlib.sha256(repr(asked.edits).encode()).digest()
    return edited(model.quickest, asked.edits), (model.key, edits)


def _one_by_one(works: list[Callable[[], Work[T]]]) -> Work[T]:
    """Every result but the last is sent early."""
    for done, work in enumerate(works[:-1]):
        result = yield from between(done / len(works), (done + 1) / len(works), work())
        yield Early((done + 1) / len(works), result)
    return (yield from between(1 - 1 / len(works), 1, works[-1]()))


def _finite(value: float) -> float:
    if not math.isfinite(value):
        raise CnnvizError("This layer gives infinity or NaN, so there is no telling what excites it most.")
    return value


def _shown(spec: InputSpec, x: Tensor, exact: bool = False, side: int | None = None) -> Shown:
    pixels = spec.denormalize(x).clamp(0, 1)
    if spec.preparation != "photo":
        return {"cells": levels(pixels[:1].flatten(1), 1).tolist(), "width": x.shape[2], "limit": 1}
    colours = pixels.flip(0) if spec.bgr else pixels
    colours = colours if len(colours) == 3 else colours[:1].expand(3, -1, -1)
    image = Image.fromarray((255 * colours).round().byte().permute(1, 2, 0).numpy())
    if side:
        image.thumbnail((side, side))
    return data_url(image, "png" if exact or image.width * image.height <= SMALL_PICTURE else "jpeg")


def _bytes(picture: Shown) -> int:
    return len(picture) if isinstance(picture, str) else 8 * len(picture["cells"][0])


def ideal(asked: IdealRequest, model: Model, workspace: Workspace) -> Work[Ideal]:
    network, key = _network(asked, model)
    spec = network.architecture.input
    new = tuple(channel for channel in asked.channels if _kept.get((key, channel)) is None)
    yield Ahead(len(new) * STEPS * (SECONDS_A_STEP + seconds_for(network, 1)), (key, new))

    def grown(channel: Channel) -> Work[Ideal]:
        layer = before_activation(network.architecture, channel.layer)

        def reply(patch: Patch, finished: bool) -> Ideal:
            return {
                "layer": channel.layer,
                "index": channel.index,
                "measuredAt": layer,
                "picture": _shown(spec, patch.crop, exact=finished),
                "size": (len(patch.rows), len(patch.columns)),
                "value": _finite(patch.value) if finished else None,
            }

        def optimise() -> Work[Ideal]:
            return reply((yield from ideal_input(network, layer, channel.index)), finished=True)

        work, due = once(_kept, (key, channel), optimise, lambda made: 1000 + _bytes(made["picture"])), 0.0
        try:
            while True:
                progress = next(work)
                if isinstance(progress, Early) and time.monotonic() > due:
                    due = time.monotonic() + PREVIEW_SECONDS
                    yield Early(progress, reply(progress.result, finished=False))
                else:
                    yield float(progress)
        except StopIteration as stop:
            return cast(Ideal, stop.value)

    return (yield from _one_by_one([partial(grown, channel) for channel in asked.channels]))


def _samples(model: Model) -> list[tuple[str, Tensor]]:
    spec = model.network.architecture.input
    if spec.unknown:  # it is not known how to prepare them
        return []
    sources = samples.sources_for(model.network).items()
    prepared = ((name.split(":")[-1], pixels_of(source, spec)) for name, source in sources)
    return [(name, spec.from_pixels(pixels)) for name, pixels in prepared if pixels is not None]


def _own(
    asked: Scene, model: Model, workspace: Workspace, others: list[tuple[str, Tensor]]
) -> list[tuple[str, Tensor]]:
    """The picture on the visitor's pad, if it can be read and is not one of the others."""
    if not (asked.picture or asked.strokes):
        return []
    with suppress(CnnvizError):
        x = scenes.input_of(asked, model.network.architecture, workspace)
        if x is not None and x.shape == model.network.input_shape:
            return [] if any(torch.allclose(x, other, atol=0.02) for _, other in others) else [("yours", x)]
    return []


def _real_patch(spec: InputSpec, name: str, patch: Patch, side: int) -> RealPatch:
    rows, columns = patch.rows, patch.columns
    reply: RealPatch = {
        "value": _finite(patch.value),
        "name": name,
        "picture": _shown(spec, patch.crop, side=side),
        "size": (len(rows), len(columns)),
    }
    if not patch.complete:
        reply["whole"] = _shown(spec, patch.x, side=72), (rows.start, columns.start, len(rows), len(columns))
    return reply


def patches(asked: PatchRequest, model: Model, workspace: Workspace) -> Work[RealPatches]:
    network, key = _network(asked, model)
    architecture = network.architecture
    data, download = model_data.find(model.name, workspace), model_data.download_for(model.name, workspace)
    if data and len(data.shown.rows):
        pictures, own = search.from_data(network, data.shown), search.listed([])
    else:
        data, at_hand = None, _samples(model)
        pictures, own = search.listed(at_hand), search.listed(_own(asked, model, workspace, at_hand))
    own_peaks: dict[str, search.Peaks] = {}
    version = data and data.version
    layers = frozenset(before_activation(architecture, channel.layer) for channel in asked.channels)
    new = frozenset(layer for layer in layers if _kept.get((key, layer, version)) is None)
    seconds = seconds_for(network, len(new) * pictures.total + len(layers) * own.total)
    yield Ahead(seconds + SECONDS_A_CHANNEL * len(asked.channels), (key, new, version) if new else None)

    def searched(layer: str) -> Work[tuple[search.Peaks, int]]:
        peaks = yield from between(0, 0.9, search.find_peaks(network, layer, pictures))
        return peaks, (yield from between(0.9, 1, search.side_to_show(network, layer)))

    def found(channel: Channel) -> Work[RealPatches]:
        layer = before_activation(architecture, channel.layer)
        peaks, side = yield from once(
            _kept,
            (key, layer, version),
            partial(searched, layer),
            lambda kept: sum(x.nbytes for x in kept[0]),
        )
        if layer not in own_peaks:
            own_peaks[layer] = yield from between(1, 1, search.find_peaks(network, layer, own))
        searches = [(pictures, peaks), (own, own_peaks[layer])]
        best = search.top_patches(architecture, layer, channel.index, searches, side, asked.count)
        sharpest = 2 * THUMBNAIL if len(asked.channels) == 1 else THUMBNAIL
        return {
            "layer": channel.layer,
            "index": channel.index,
            "patches": [_real_patch(architecture.input, name, patch, sharpest) for name, patch in best],
            "searched": pictures.total,
            "withOwn": own.total > 0,
            "data": data.about_shown if data else None,
            "download": download,
        }

    return (yield from _one_by_one([partial(found, channel) for channel in asked.channels]))


HANDLERS: dict[str, Handler] = {"patches": job(PatchRequest, patches), "ideal": job(IdealRequest, ideal)}
