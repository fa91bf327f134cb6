"""The data map's requests, and its part of each frame."""

import math
from collections.abc import Hashable
from typing import Literal, NamedTuple, TypedDict

from PIL import Image
from pydantic import NonNegativeInt

from cnnviz.caching import Cache
from cnnviz.datasets import public
from cnnviz.datasets.kept import Kept
from cnnviz.errors import CnnvizError
from cnnviz.figures.thumbnails import as_image, data_url
from cnnviz.interpret.data import affordable, labels_of, sample, seconds_for
from cnnviz.interpret.data_map import MAX_VALUES, DataMap, cluster_of, make_map, mapped_layers, stages_of
from cnnviz.interpret.edits import Edit, conv_with_filter, edited
from cnnviz.interpret.probes import Probe, Probes, fit_probes, read_out, seconds_to_fit
from cnnviz.network import INPUT, Trace
from cnnviz.server import labelled_pictures, model_data, models
from cnnviz.server.access.rules import is_classroom
from cnnviz.server.api.explore import job
from cnnviz.server.handlers import Handler, json_handler
from cnnviz.server.labelled_pictures import LabelledPicture
from cnnviz.server.messages import FrameRequest, Name, Subject
from cnnviz.server.model_data import ModelData, PicturesShown
from cnnviz.server.models import Model
from cnnviz.server.shared_work import once
from cnnviz.storage.workspace import Workspace
from cnnviz.work import Work, between

MULTIPLICATIONS = 6e11  # for one map. A slow network gets fewer points
MIN_POINTS, MAX_POINTS = 10, 1500
TILE = 48  # a thumbnail's longer side, at most
NEAREST = 8
SECONDS_A_POINT = 0.002  # about, for t-SNE

# A key holds all that its result depends on. Only its owner can come by the version of own data.
_maps: Cache[DataMap] = Cache(400 * 10**6, idle=3600)
_probes: Cache[Probes] = Cache(200 * 10**6, idle=3600)
_versions: Cache[str] = Cache(
    10_000, idle=3600
)  # of each person's data for a model, so a frame reads no files


class OneLayer(Subject):
    layer: Name


class OnePoint(Subject):
    version: Name
    point: NonNegativeInt


class MapPlan(PicturesShown):
    version: str
    classes: list[str]  # the data's, which may be only some of the model's
    labels: list[int]  # each point's place among them
    layers: list[str]
    stages: list[str]  # of those, the ones to show first
    maxValues: int  # a larger layer is averaged down


class NoMap(TypedDict):
    whyNot: str
    download: str | None  # the data set that would mend it


class ContactSheet(TypedDict):
    url: str
    tile: tuple[int, int]


class LayerMap(TypedDict):
    version: str
    points: list[tuple[float, float]]
    clusters: list[tuple[float, float] | None]  # where each class's name goes


class ProbeScores(TypedDict):
    accuracies: dict[str, float]
    tested: int


class Place(TypedDict):
    point: tuple[float, float]
    nearest: list[int]
    distances: list[float]
    furtherThan: float


class ProbeAnswer(TypedDict):
    best: int  # among the plan's classes
    probability: float


class OnMap(TypedDict):
    version: str | None  # None if the server no longer has all of the maps asked for
    places: dict[str, Place]
    probes: dict[str, ProbeAnswer]
    # If the probes learnt from this very picture: whether others that did not answer for them, or none do.
    learnt: Literal["others answer", "no answer"] | None


class Shown(NamedTuple):
    data: ModelData
    points: Kept  # a picture for each


def _shown(model: Model, workspace: Workspace) -> Shown:
    if model.network.architecture.task != "classes":
        raise CnnvizError("A data map needs a model that sorts pictures into classes.")
    data = model_data.get(model.name, workspace)
    if len(data.shown.rows) < MIN_POINTS:
        raise CnnvizError(f"“{data.title}” has too few pictures for a map. Add some on the Train page.")
    _versions.put((workspace, model.key), data.version, 1)
    return Shown(data, sample(data.shown, affordable(model.network, MULTIPLICATIONS, MAX_POINTS)))


def plan(asked: Subject, workspace: Workspace) -> MapPlan | NoMap:
    model = models.get(asked, workspace)
    network = model.network
    if network.architecture.task == "classes" and model_data.find(model.name, workspace) is None:
        download, why = (
            model_data.download_for(model.name, workspace),
            model_data.why_none(model.name, workspace),
        )
        return {
            "whyNot": f"A map needs real pictures. {why}",
            "download": download["data"] if download else None,
        }
    data, points = _shown(model, workspace)
    names = labelled_pictures.class_names(points, network.architecture)
    return {
        **data.about_shown,
        "version": data.version,
        "classes": [names[i] for i in labelled_pictures.class_numbers(points, network.architecture)],
        "labels": labels_of(points).tolist(),
        "layers": mapped_layers(network),
        "stages": stages_of(network),
        "maxValues": MAX_VALUES,
    }


def sheet(asked: Subject, workspace: Workspace) -> ContactSheet:
    """Every point's thumbnail, row by row in one image."""
    points = _shown(models.get(asked, workspace), workspace).points
    rows, summary = points.rows.tolist(), points.summary
    scale, across = min(TILE / max(summary.shape[1:]), 1), math.ceil(math.sqrt(len(rows)))
    height, width = (max(round(scale * side), 1) for side in summary.shape[1:])
    size = (across * width, math.ceil(len(rows) / across) * height)
    image = Image.new("L" if summary.shape[0] == 1 else "RGB", size)
    for i, row in enumerate(rows):
        tile = as_image(points.store.prepared([row])[0], summary.preparation).resize((width, height))
        image.paste(tile, (i % across * width, i // across * height))
    return {
        "url": data_url(image, "jpeg" if summary.preparation == "photo" else "png"),
        "tile": (width, height),
    }


def picture(asked: OnePoint, workspace: Workspace) -> LabelledPicture:
    model = models.get(asked, workspace)
    data, points = _shown(model, workspace)
    if asked.version != data.version or asked.point >= len(points.rows):
        raise CnnvizError("The data set has no such picture now.")
    return labelled_pictures.describe(
        data.key, points, int(points.rows[asked.point]), model.network.architecture
    )


def _reaching(model: Model, edits: list[Edit], layer: str) -> list[Edit]:
    """An edit changes no map before its own layer's."""
    if not edits:
        return edits
    order = {name: i for i, name in enumerate(model.network.architecture.shapes)}
    return [edit for edit in edits if order[edit.layer] <= order.get(layer, 0)]


def _key(model: Model, version: str | None, edits: list[Edit], layer: str = "") -> Hashable:
    return model.key, version, repr(edits), layer


def _map(model: Model, shown: Shown, edits: list[Edit], layer: str) -> Work[DataMap]:
    def make() -> Work[DataMap]:
        # An edited layer starts from its own plain map, and any other from the last stage before it.
        names, start = mapped_layers(model.network), None
        earlier = [name for name in stages_of(model.network) if names.index(name) < names.index(layer)]
        if layer != INPUT:
            before = yield from between(0, 0, _map(model, shown, [], layer if edits else earlier[-1]))
            start = before.points
        return (yield from make_map(edited(model.quickest, edits), shown.points, layer, start))

    seconds = seconds_for(model.network, len(shown.points.rows)) + SECONDS_A_POINT * len(shown.points.rows)
    key = _key(model, shown.data.version, edits, layer)
    return once(_maps, key, make, lambda made: made.neighbours.size, seconds)


def layer_map(asked: OneLayer, model: Model, workspace: Workspace) -> Work[LayerMap]:
    shown = _shown(model, workspace)
    if asked.layer not in mapped_layers(model.network):
        raise CnnvizError(f"There is no data map for a layer named “{asked.layer}”.")
    for edit in asked.edits:
        conv_with_filter(model.network.architecture, edit.layer, edit.filter)
    made = yield from _map(model, shown, _reaching(model, asked.edits, asked.layer), asked.layer)
    labels = labels_of(shown.points).numpy()
    return {
        "version": shown.data.version,
        "points": [(round(x, 4), round(y, 4)) for x, y in made.points.tolist()],
        "clusters": [cluster_of(made.points, labels == label) for label in range(len(shown.points.classes))],
    }


def probes(asked: Subject, model: Model, workspace: Workspace) -> Work[ProbeScores]:
    data = _shown(model, workspace).data

    def fit() -> Work[Probes]:
        # Halves take more work, and only own data's training pictures are likely to come on the pad.
        network, in_halves = edited(model.quickest, asked.edits), data.key not in public.SOURCES
        two_cores = not is_classroom()  # in a class, the second is for everyone's pens
        return (yield from fit_probes(network, data.whole, mapped_layers(network), in_halves, two_cores))

    key, seconds = _key(model, data.version, asked.edits), seconds_to_fit(model.network, data.whole)
    fitted = yield from once(_probes, key, fit, lambda made: made.size, seconds)
    accuracies = {name: probe.accuracy for name, probe in fitted.whole.items()}
    return {"accuracies": accuracies, "tested": fitted.whole[INPUT].tested}


def on_map(request: FrameRequest, model: Model, trace: Trace, workspace: Workspace) -> OnMap:
    """Only from what is in memory, since for a small network this runs on the event loop."""
    version, edits = _versions.get((workspace, model.key)), request.scene.edits
    layers = dict.fromkeys(request.map_layers or [])
    answer: OnMap = {"version": version, "places": {}, "probes": {}, "learnt": None}
    if trace.architecture.input.shape != model.network.input_shape:  # a lesson's input, at its own size
        return answer
    for layer in layers:
        if (made := _maps.get(_key(model, version, _reaching(model, edits, layer), layer))) is None:
            answer["version"] = None
            continue
        point, nearest, distances, further_than = made.locate(trace[layer])
        answer["places"][layer] = {
            "point": (round(point[0], 4), round(point[1], 4)),
            "nearest": nearest[:NEAREST],
            "distances": [float(f"{distance:.4g}") for distance in distances[:NEAREST]],
            "furtherThan": round(further_than, 4),
        }
    if (fitted := _probes.get(_key(model, version, edits))) is None:
        return answer
    fair: dict[str, Probe] | None = fitted.whole
    if picture := request.scene.picture:
        fair = fitted.fair_for(
            trace[INPUT], labelled_pictures.row_in(str(version).partition("/")[0], picture)
        )
    if fair is not fitted.whole:
        answer["learnt"] = "others answer" if fair else "no answer"
    asked = {name: probe for name, probe in (fair or {}).items() if name in layers}
    for layer, chances in read_out(asked, trace).items():
        best = int(chances.numpy().argmax())
        answer["probes"][layer] = {"best": best, "probability": round(float(chances.numpy()[best]), 5)}
    return answer


HANDLERS: dict[str, Handler] = {
    "map-plan": json_handler(Subject, plan),
    "map-sheet": json_handler(Subject, sheet),
    "map-picture": json_handler(OnePoint, picture),
    "layer-map": job(OneLayer, layer_map),
    "probes": job(Subject, probes),
}
