"""The models that a visitor may open, each loaded once for everyone."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NotRequired, TypedDict
from weakref import WeakValueDictionary

from cnnviz import zoo
from cnnviz.caching import Cache
from cnnviz.errors import CnnvizError
from cnnviz.evaluation.scoring import in_fastest_layout
from cnnviz.figures.blocks import BlockInfo, describe_blocks
from cnnviz.figures.description import LayerInfo, class_names, describe_input, describe_layers
from cnnviz.figures.encoding import shown_of
from cnnviz.figures.ranking import rankers
from cnnviz.figures.scales import limit_of
from cnnviz.figures.segments import place_on_input
from cnnviz.inputs.preparation import pixels_of
from cnnviz.inputs.scene import pen_for
from cnnviz.interpret.edits import Edit, edited
from cnnviz.interpret.gradcam import cam_layers, usual_layer
from cnnviz.network import Architecture, InputSpec, Network, model_file
from cnnviz.network.architecture import Task
from cnnviz.network.devices import describe_device
from cnnviz.network.layers import Softmax
from cnnviz.network.layers.base import Weights
from cnnviz.recipes.reading import output_names
from cnnviz.server import model_data, samples, trunks
from cnnviz.server.access.limits import size_limits
from cnnviz.server.messages import Stale, Subject
from cnnviz.server.placement import PLACEMENT
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo.finding import header_of

# Multiplications in a pass. Up to QUICK, it takes less time than handing it to a thread would.
QUICK, HEAVY = 80_000_000, 600_000_000
LARGE = 2_000_000  # weights and values
KEPT_BYTES = 1200 * 10**6


class MenuEntry(TypedDict):
    name: str
    group: str
    caption: str
    task: NotRequired[Task]  # if its file can be read
    download: NotRequired[int]  # megabytes, if it is not here yet


class NetworkInfo(samples.SampleGallery):
    """All that the browser needs to lay a network out."""

    model: str
    caption: str
    note: str | None  # which model was meant, if two share the name
    group: str  # its heading in the menu
    bundled: bool  # it comes with cnnviz, and so never changes
    public: bool  # everyone on this server has it
    stamp: str
    task: Task
    input: InputSpec
    inputLayer: LayerInfo
    pen: float  # the line's width, as a share of the pad's
    layers: list[LayerInfo]
    blocks: list[BlockInfo]  # none, unless it is deep
    classes: Sequence[str]  # empty unless it is a classifier or a segmentation
    classesShown: int
    sumsToOne: bool  # the classes' probabilities do
    outputNames: Sequence[str]  # of the last layer's cells or maps, if it gives boxes or points
    segmented: tuple[float, float, float, float] | None  # where a segmentation's output lies on the input
    camLayers: list[str]  # where Grad-CAM can be taken
    camLayer: str | None  # and where it is at first
    data: samples.DataInfo | None
    heavy: bool  # a pass takes long enough to notice
    device: str


def _is_large(architecture: Architecture) -> bool:
    """Too slow to share threads with ordinary frames, or too large for an idle socket to keep in memory."""
    return architecture.cost > HEAVY or architecture.parameters + architecture.values > LARGE


@dataclass(frozen=True, eq=False)
class Model:
    key: tuple[str, Path, str]
    name: str
    stamp: str  # changes whenever its file does
    network: Network
    limits: dict[str, float]  # where each layer's colours saturate
    weight_limits: dict[str, float]
    rankers: dict[str, str]
    work: int
    unedited: "Model | None" = None  # the one that everyone shares, if this has a visitor's edits
    edited_layers: tuple[str, ...] = ()

    @cached_property
    def is_large(self) -> bool:
        return _is_large(self.network.architecture)

    @cached_property
    def design(self) -> str:
        """Models that have the same design can share a batch."""
        architecture = self.network.architecture
        return self.unedited.design if self.unedited else repr((architecture.input, architecture.layers))

    @cached_property
    def quickest(self) -> Network:
        return in_fastest_layout(self.network)

    @cached_property
    def quickest_weights(self) -> dict[str, Weights]:
        """By layer. Where there are no edits, they are the very same as everyone else's."""
        own = {layer.name: self.quickest.weights_of(layer) for layer in self.network.layers}
        shared = self.unedited.quickest_weights if self.unedited else own
        return {name: (own if name in self.edited_layers else shared)[name] for name in own}

    def with_edits(self, edits: Sequence[Edit]) -> "Model":
        layers = tuple(sorted({edit.layer for edit in edits}))
        return replace(self, network=edited(self.network, edits), unedited=self, edited_layers=layers)

    def is_meant_by(self, subject: Subject) -> bool:
        return subject.model == self.name and subject.stamp in (None, self.stamp)

    @property
    def is_current(self) -> bool:
        """Cheap enough to ask for every frame."""
        return self.name in zoo.BUNDLED or files.stamp(self.key[1]) == self.stamp


LOADED: Cache[Model] = Cache(KEPT_BYTES)
_in_use: WeakValueDictionary[tuple[str, Path, str], Model] = WeakValueDictionary()  # by some open page
_loading: dict[bool, threading.Lock] = {False: threading.Lock(), True: threading.Lock()}


def stamp_of(name: str, path: Path) -> str:
    """A bundled model's stamp leaves out the file's identity, so that it is the same on every replica."""
    return str(path.stat().st_mtime_ns) if name in zoo.BUNDLED else files.stamp(path)


def get(subject: Subject, workspace: Workspace) -> Model:
    try:
        path = zoo.locate(subject.model, workspace)
    except CnnvizError as error:
        if subject.stamp is None:
            raise
        raise Stale("model", str(error)) from error
    key = (subject.model, path, stamp_of(subject.model, path))
    if subject.stamp not in (None, key[2]):
        raise Stale("model", "The model's file has changed.")
    if (model := LOADED.get(key)) is None:
        architecture, size = model_file.read_header(path).architecture, path.stat().st_size
        if workspace.visitor and not zoo.is_public(subject.model):
            size_limits(workspace).check(architecture)
        # The lock makes simultaneous requests share one copy. Small files have a lock of their own,
        # so that they do not wait for a large one.
        with _loading[size > 10**7]:
            model = _in_use[key] = _in_use.get(key) or _load(*key)
            LOADED.put(key, model, size)
    return model


def _load(name: str, path: Path, stamp: str) -> Model:
    network = zoo.read(name, path)
    architecture, work = network.architecture, network.architecture.cost
    if _is_large(architecture):
        network = network.to(PLACEMENT.large_networks)
    typical = list(samples.sources_for(network).values())[: 2 if work > HEAVY else 10]
    pixels = (pixels_of(each, architecture.input) for each in typical)
    limits = trunks.limits_of(network, [architecture.input.from_pixels(x) for x in pixels if x is not None])
    weighted = (layer for layer in network.layers if layer.unit)
    weight_limits = {layer.name: limit_of(network.weights_of(layer)["weight"]) for layer in weighted}
    return Model(
        (name, path, stamp), name, stamp, network, limits, weight_limits, rankers(architecture), work
    )


def _entry(name: str, path: Path | None, workspace: Workspace) -> MenuEntry:
    """Without a file, it is published weights that have not been downloaded."""

    def entry(title: str, detail: str) -> MenuEntry:
        whose = " (built in)" if zoo.namesake(name, workspace) else ""
        return {"name": name, "group": group_of(name), "caption": f"{title}{whose} · {detail}"}

    if path is None or zoo.is_to_download(name):
        size, verb = zoo.PUBLISHED[name].megabytes, "damaged, download again" if path else "download"
        return entry(zoo.FAMOUS[name].title, f"{verb} {size} MB") | {"download": size}
    try:
        architecture, title, _ = header_of(path)
    except CnnvizError:
        return entry(name, "damaged")
    title = "Untrained" if name == zoo.UNTRAINED else title if name in zoo.RESERVED else name
    return entry(title, f"{architecture.parameters:,} weights") | {"task": architecture.task}


def menu(workspace: Workspace) -> list[MenuEntry]:
    """Names and captions. A damaged file is listed too, and says what is wrong when it is chosen."""
    here = zoo.available_and_shown(workspace)
    return [_entry(name, here.get(name), workspace) for name in here | zoo.PUBLISHED]


def group_of(name: str) -> str:
    if name in zoo.BUNDLED:
        return "Beyond classification" if name in zoo.OF_LESSONS else "Classifiers"
    return "ImageNet" if name in zoo.PUBLISHED else "For the class" if zoo.is_public(name) else "Yours"


def describe(model: Model, workspace: Workspace, note: str | None = None) -> NetworkInfo:
    network, architecture = model.network, model.network.architecture
    classes, data = class_names(architecture), model_data.find(model.name, workspace)
    return {
        "model": model.name,
        "caption": f"{zoo.caption(model.name, workspace)} · {architecture.parameters:,} weights",
        "note": note,
        "group": group_of(model.name),
        "bundled": model.name in zoo.BUNDLED,
        "public": zoo.is_public(model.name),
        "stamp": model.stamp,
        "task": architecture.task,
        "input": architecture.input,
        "inputLayer": describe_input(architecture),
        "pen": pen_for(architecture.input),
        "layers": describe_layers(architecture, model.limits, model.weight_limits),
        "blocks": describe_blocks(architecture),
        "classes": classes,
        "classesShown": shown_of(len(classes)),
        "sumsToOne": isinstance(network.layers[-1], Softmax),
        "outputNames": output_names(architecture),
        "segmented": place_on_input(architecture) if architecture.task == "segmentation" else None,
        "camLayers": cam_layers(architecture),
        "camLayer": usual_layer(architecture),
        "data": samples.describe_data(data, network) if data else None,
        "heavy": model.work > HEAVY,
        "device": describe_device(network.device),
        **samples.gallery(network),
    }
