"""A frame: the length of a JSON header, the header, and then the maps at one byte a cell, all deflated."""

import struct
import zlib
from collections.abc import Sequence
from typing import Any

import pydantic_core
import torch
from torch.nn.functional import adaptive_avg_pool2d

from cnnviz.errors import CnnvizError
from cnnviz.figures.encoding import TOP_CLASSES, levels, numbers
from cnnviz.figures.scales import scale_owners
from cnnviz.network import INPUT, Trace
from cnnviz.server.messages import View

MAX_CELLS = 4_000_000


def pack(header: dict[str, Any], cells: bytes = b"") -> bytes:
    text = pydantic_core.to_json(header, inf_nan_mode="null")
    # Maps are full of runs, of zeros and of background. Looking only for those is several times quicker.
    deflate = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    header_block = deflate.compress(struct.pack("<I", len(text)) + text) + deflate.flush(zlib.Z_BLOCK)
    return header_block + deflate.compress(cells) + deflate.flush()


def prediction(trace: Trace) -> dict[str, Any]:
    """Every class in order or, if there are many, the most probable first."""
    probabilities = trace.output
    scores = trace[trace.architecture.scores]
    few = len(probabilities) <= TOP_CLASSES
    shown = torch.arange(len(probabilities)) if few else probabilities.topk(TOP_CLASSES).indices
    return {
        "best": int(probabilities.argmax()),
        "classes": shown.tolist(),
        "scores": numbers(scores[shown]),
        "probabilities": numbers(probabilities[shown]),
    }


def maps(trace: Trace, views: Sequence[View], limits: dict[str, float]) -> tuple[list[dict[str, Any]], bytes]:
    """For each view, how it differs from the whole layer. Then all the views' cells, end to end."""
    notes, cells = [], bytearray()
    for view in views:
        if view.layer not in trace:
            raise CnnvizError(f"There is no layer named “{view.layer}”.")
        values, limit = trace[view.layer], limits[view.layer]
        if view.layer == INPUT:  # shown as a picture
            values, limit = trace.architecture.input.denormalize(values), 1
        note: dict[str, Any] = {}
        if values.ndim == 3:
            if channels := _channels(trace, view):
                note["channels"], values = channels, values[channels]
            if max(values.shape[1:]) > view.side:
                note["size"] = [min(length, view.side) for length in values.shape[1:]]
                values = adaptive_avg_pool2d(values, note["size"])
        if len(cells) + values.numel() > MAX_CELLS:
            raise CnnvizError(f"That is more than {MAX_CELLS:,} cells at once.")
        cells += levels(values, limit).tobytes()
        notes.append(note)
    return notes, bytes(cells)


def _channels(trace: Trace, view: View) -> list[int] | None:
    total = len(trace[view.layer])
    if view.channels and max(view.channels) >= total:
        raise CnnvizError(f"Layer “{view.layer}” has only {total} maps.")
    if view.channels or view.count >= total:
        return view.channels
    # Ranked where the scale starts, so that a convolution, its ReLU and its pool show the same maps.
    activity = trace[scale_owners(trace.architecture)[view.layer]].relu().mean((1, 2))
    return sorted(activity.topk(view.count).indices.tolist())
