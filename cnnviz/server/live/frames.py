"""A frame: the length of a JSON header, the header, and then the maps at one byte a cell, all deflated."""

import struct
from collections.abc import Mapping, Sequence
from typing import Literal, Required, TypedDict, cast

import numpy as np
import pydantic_core
import torch
from isal import isal_zlib
from numpy.typing import NDArray
from torch.nn.functional import adaptive_avg_pool2d
from torch.utils.weak import WeakIdKeyDictionary

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import TOP_CLASSES, Heat, heat, numbers, shown_of
from cnnviz.figures.forms import CellExplanation, Located
from cnnviz.figures.overlay import Overlay
from cnnviz.figures.ranking import worth_showing
from cnnviz.figures.segments import Segments
from cnnviz.interpret.edits import edited
from cnnviz.interpret.relevance import relevance
from cnnviz.network import INPUT, Trace
from cnnviz.network.explanation import Shape
from cnnviz.recipes.reading import boxes_in, says_boxes
from cnnviz.server.api.data_map import OnMap
from cnnviz.server.live.batches import TraceResult, coloured
from cnnviz.server.live.camera import OverVideo
from cnnviz.server.messages import FrameRequest, LayerView
from cnnviz.server.models import Model

MAX_CELLS = 4_000_000

_relevances = WeakIdKeyDictionary()


class Prediction(TypedDict):
    best: int
    classes: list[int]  # that the next two lists are about
    scores: list[float]
    probabilities: list[float]


class Findings(Overlay, total=False):
    picture: Heat


class ViewNote(TypedDict, total=False):
    """How the answer to a view differs from the whole layer."""

    channels: list[int]
    size: tuple[int, int]


class FrameHeader(TypedDict, total=False):
    views: Required[list[ViewNote]]
    prediction: Prediction
    several: bool  # there are several digits, so the prediction is no answer
    found: Findings | None
    segments: Segments  # each pixel's class follows the maps
    listed: dict[str, list[float]]  # the values of the short outputs beside the main one
    crowded: bool
    hurried: bool  # the server is busy, and leaves the explanation until the pen lifts
    explanation: CellExplanation
    hover: Located
    onMap: OnMap
    overVideo: OverVideo
    changes: dict[str, float]


class Blank(TypedDict):
    blank: Literal[True]


class Resized(TypedDict):
    """A detector's input has grown, or is back to its own size."""

    shapes: Mapping[str, Shape]


Header = FrameHeader | Blank | Resized


def pack(header: Mapping[str, object], cells: bytes = b"") -> bytes:
    text = pydantic_core.to_json(header, inf_nan_mode="null")
    # ISA-L writes zlib's format several times sooner, and deflating was a fifth of a frame's cost.
    return isal_zlib.compress(struct.pack("<I", len(text)) + text + cells, 1)


def prediction(trace: Trace) -> Prediction:
    """Every class in order or, if there are many, the most probable first."""
    probabilities, scores = trace.output, trace[trace.architecture.scores]
    best, shown = int(scores.numpy().argmax()), list(range(min(len(scores), TOP_CLASSES)))
    if len(scores) > TOP_CLASSES:
        scores, top = scores.topk(shown_of(len(scores)))
        probabilities, shown = probabilities[top], top.tolist()
    return {
        "best": best,
        "classes": shown,
        "scores": numbers(scores),
        "probabilities": numbers(probabilities),
    }


def found(trace: Trace) -> Findings | None:
    """The answer of a network that does not classify. Places are shares of the input."""
    architecture, output = trace.architecture, trace.output
    if says_boxes(architecture):
        boxes, scores, labels = boxes_in(trace)
        _, height, width = architecture.input.shape
        places = (boxes / torch.tensor([width, height] * 2)).tolist()
        each = zip(places, labels.tolist(), scores.tolist(), strict=True)
        return {
            "boxes": [
                {"box": box, "text": architecture.classes[label], "score": score}
                for box, label, score in each
            ]
        }
    if architecture.task == "points" and output.shape == (2 * len(architecture.classes),):
        return {"points": output.view(-1, 2).tolist()}
    if architecture.input.enlarged > 1 and output.shape == trace[INPUT].shape:
        return {"picture": heat(architecture.input.denormalize(output).clamp(0, 1), limit=1)}
    return None


def including(ranked: list[int], wanted: Sequence[int]) -> list[int]:
    """Each wanted map that is missing takes the place of the lowest that is not wanted. The rest stay put."""
    missing = [channel for channel in dict.fromkeys(wanted) if channel not in ranked]
    return [missing.pop(0) if missing and each not in wanted else each for each in reversed(ranked)][::-1]


def keeping(ranked: list[int], shown: Sequence[int]) -> list[int]:
    """Each map on screen that is no longer among the ranked gives its place to the best that is missing."""
    missing = (channel for channel in ranked if channel not in shown)
    return [channel if channel in ranked else next(missing) for channel in shown]


def _relevance(trace: Trace, request: FrameRequest, model: Model) -> dict[str, torch.Tensor]:
    """It takes a backward pass, so it is kept for as long as the trace is."""
    assert request.maps_for is not None
    by_class = _relevances.setdefault(trace, {})
    if request.maps_for not in by_class:
        network = edited(model.network, request.scene.edits)
        by_class.clear()
        by_class[request.maps_for] = relevance(network, trace[INPUT].clone(), request.maps_for)
    return cast(dict[str, torch.Tensor], by_class[request.maps_for])


class Maps:
    """Chooses the maps of one frame, and colours them."""

    def __init__(self, result: TraceResult, request: FrameRequest, model: Model) -> None:
        self.trace, self.row, self.request, self.model = result.trace, result.row, request, model
        self.rankings: dict[tuple[str, int], list[int]] = {}  # several layers may share one

    def ranked(self, layer: str, count: int) -> list[int]:
        if (layer, count) not in self.rankings:
            trace, request, model = self.trace, self.request, self.model
            if request.maps_for is not None and layer in (matters := _relevance(trace, request, model)):
                self.rankings[layer, count] = matters[layer].topk(count).indices.tolist()
            else:
                self.rankings[layer, count] = worth_showing(trace, layer, count, model.limits)
        return self.rankings[layer, count]

    def channels_of(self, view: LayerView, total: int) -> list[int] | None:
        if max([0, *(view.channels or ()), *view.including]) >= total:
            raise CnnvizError(f"Layer “{view.layer}” has only {total} maps.")
        if view.channels or view.count >= total:
            return view.channels
        ranker = self.model.rankers[view.layer]
        if len(set(view.keeping)) == len(view.keeping) == view.count:
            chosen = keeping(
                [*self.ranked(ranker, min(2 * view.count, total)), *view.including], view.keeping
            )
        else:
            chosen = self.ranked(ranker, view.count)
        return including(chosen, view.including)

    def note_for(self, view: LayerView) -> ViewNote:
        if (shape := self.trace.architecture.shapes.get(view.layer)) is None:
            raise CnnvizError(f"There is no layer named “{view.layer}”.")
        note: ViewNote = {}
        if len(shape) == 3:
            total, height, width = shape
            if channels := self.channels_of(view, total):
                note["channels"] = channels
            if height > view.side or width > view.side:
                note["size"] = min(height, view.side), min(width, view.side)
        return note

    def levels_of(self, layer: str, note: ViewNote) -> NDArray[np.int8]:
        channels, size = note.get("channels"), note.get("size")
        if self.row is not None and not size:
            return self.row.levels(layer).take(channels, 0) if channels else self.row.levels(layer)
        if self.row is not None and size:
            values = self.row.averaged(layer, size)[channels or ...]
        else:
            values = self.trace[layer][channels or ...]
            values = adaptive_avg_pool2d(values, size) if size else values
        return coloured(self.trace.architecture, layer, values, self.model.limits[layer])


def maps(result: TraceResult, request: FrameRequest, model: Model) -> tuple[list[ViewNote], bytes]:
    """For each view, how it differs from the whole layer. Then all the views' cells, end to end."""
    shown, notes, cells = Maps(result, request, model), list[ViewNote](), bytearray()
    for view in request.views:
        notes.append(note := shown.note_for(view))
        coloured = shown.levels_of(view.layer, note)
        if len(cells) + coloured.size > MAX_CELLS:
            raise CnnvizError(f"That is more than {MAX_CELLS:,} cells at once.")
        cells += coloured.tobytes()
    return notes, bytes(cells)
