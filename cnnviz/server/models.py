"""The models that a visitor may open, each loaded once for everyone."""

import threading
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from cnnviz import zoo
from cnnviz.errors import CnnvizError
from cnnviz.figures.description import describe_layers
from cnnviz.figures.encoding import shown_of
from cnnviz.figures.scales import activation_limits, limit_of, rankers
from cnnviz.inputs.preparation import pixels_of
from cnnviz.inputs.scene import pen_for
from cnnviz.interpret.data import has_data
from cnnviz.network import Architecture, Network, model_file
from cnnviz.network.devices import describe_device, fastest_layout
from cnnviz.network.layers.weighted import Weighted
from cnnviz.recipes.reading import output_names
from cnnviz.server import samples
from cnnviz.server.access.limits import size_limits
from cnnviz.server.memory import Cache
from cnnviz.server.messages import Stale, Subject
from cnnviz.server.placement import PLACEMENT
from cnnviz.storage import files
from cnnviz.storage.workspace import Workspace
from cnnviz.training import snapshot

# Multiplications in a pass. Up to QUICK, it takes less time than handing it to a thread would.
QUICK, HEAVY = 80_000_000, 600_000_000
LARGE = 2_000_000  # weights and values
KEPT_BYTES = 1200 * 10**6


def _work(architecture: Architecture) -> int:
    return architecture.multiply_adds + 100 * architecture.values  # writing a value out costs far more


def _is_large(architecture: Architecture) -> bool:
    """Too slow for the executor of ordinary frames, or too large for each socket to hold."""
    return _work(architecture) > HEAVY or architecture.parameters + architecture.values > LARGE


@dataclass(frozen=True, eq=False)
class Model:
    key: tuple[str, Path, str]
    name: str
    stamp: str  # which saving of its file this is
    network: Network
    limits: dict[str, float]  # where each layer's colours saturate
    weight_limits: dict[str, float]
    rankers: dict[str, str]
    work: int

    @cached_property
    def is_large(self) -> bool:
        return _is_large(self.network.architecture)

    @cached_property
    def quickest(self) -> Network:
        return snapshot(self.network, fastest_layout(self.network.device))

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
    """A bundled model's is the same on every replica, though each has its own copy of the file."""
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
        with _loading[size > 10**7]:  # a class that asks at once gets one copy; a small one need not wait
            model = _in_use[key] = _in_use.get(key) or _load(*key)
            LOADED.put(key, model, size)
    return model


def _load(name: str, path: Path, stamp: str) -> Model:
    network = zoo.read(name, path)
    architecture, work = network.architecture, _work(network.architecture)
    if _is_large(architecture):
        network = network.to(PLACEMENT.large_networks)
    typical = list(samples.sources_for(network).values())[: 2 if work > HEAVY else 10]
    pixels = (pixels_of(each, architecture.input) for each in typical)
    limits = activation_limits(network, [architecture.input.from_pixels(x) for x in pixels if x is not None])
    weighted = (layer for layer in network.layers if isinstance(layer, Weighted))
    weight_limits = {layer.name: limit_of(network.weights_of(layer)["weight"]) for layer in weighted}
    return Model(
        (name, path, stamp), name, stamp, network, limits, weight_limits, rankers(architecture), work
    )


@lru_cache(maxsize=1024)
def _listed(name: str, path: Path, stamp: str) -> dict[str, Any]:
    header = model_file.read_header(path)
    title = "Untrained" if name == zoo.UNTRAINED else header.title if name in zoo.RESERVED else name
    return {
        "title": title,
        "detail": f"{header.architecture.parameters:,} weights",
        "task": header.architecture.task,
    }


def _entry(name: str, path: Path | None, workspace: Workspace) -> dict[str, Any]:
    """Without a file, it is published weights that have not been downloaded."""
    facts: dict[str, Any]
    if path is None or zoo.is_to_download(name):
        size, verb = zoo.PUBLISHED[name].megabytes, "damaged, download again" if path else "download"
        facts = {"title": zoo.FAMOUS[name].title, "detail": f"{verb} {size} MB", "download": size}
    else:
        try:
            facts = dict(_listed(name, path, files.stamp(path)))
        except CnnvizError:
            facts = {"title": name, "detail": "damaged"}
    whose = " (built in)" * bool(zoo.namesake(name, workspace))
    caption = f"{facts.pop('title')}{whose} · {facts.pop('detail')}"
    return {"name": name, "group": group_of(name), "caption": caption, **facts}


def menu(workspace: Workspace) -> list[dict[str, Any]]:
    """Names and captions. A damaged file is listed too, and says what is wrong when it is chosen."""
    here = zoo.available_and_shown(workspace)
    return [_entry(name, here.get(name), workspace) for name in here | zoo.PUBLISHED]


def group_of(name: str) -> str:
    if name in zoo.BUNDLED:
        return "Beyond classification" if name in zoo.OF_LESSONS else "Classifiers"
    return "ImageNet" if name in zoo.PUBLISHED else "For the class" if zoo.is_public(name) else "Yours"


def describe(model: Model, workspace: Workspace) -> dict[str, Any]:
    """All that the browser needs to lay a network out."""
    network, architecture = model.network, model.network.architecture
    classes = architecture.classes if architecture.task == "classes" else []
    return {
        "model": model.name,
        "caption": f"{zoo.caption(model.name, workspace)} · {architecture.parameters:,} weights",
        "group": group_of(model.name),
        "bundled": model.name in zoo.BUNDLED,
        "public": zoo.is_public(model.name),
        "stamp": model.stamp,
        "task": architecture.task,
        "input": vars(architecture.input) | {"pen": pen_for(architecture.input)},
        "layers": describe_layers(architecture, model.limits, model.weight_limits),
        "classes": classes,
        "classesShown": shown_of(len(classes)),
        "outputs": output_names(architecture),
        "hasData": has_data(network),
        "heavy": model.work > HEAVY,
        "device": describe_device(network.device),
        **samples.gallery(network),
    }
