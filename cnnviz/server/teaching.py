"""Teaching with the camera. A frame's features are made while the button is still held, and are kept.

So on release only the last layer is left to fit, which takes a fraction of a second.
"""

import hashlib
from collections.abc import Sequence
from typing import TypedDict

import torch
from torch import Tensor

from cnnviz import zoo
from cnnviz.caching import Cache
from cnnviz.datasets import library, recordings
from cnnviz.datasets.dataset import SPLITS, TRAIN, Dataset, Examples, Split, Summary
from cnnviz.datasets.own import as_bytes
from cnnviz.errors import CnnvizError
from cnnviz.network import Network
from cnnviz.server import model_data, models
from cnnviz.server.messages import Shot, Subject
from cnnviz.storage.workspace import Workspace
from cnnviz.training import last_layer
from cnnviz.training.refitting import refitted_network
from cnnviz.work import Work, between
from cnnviz.zoo import taught

STARTS = ("mobilenetv3-small", "resnet18", "objects")  # the first is the usual one
RECORD_SECONDS, TEACH_SECONDS = 0.2, 1.0  # about, for a request's frames and for a fit
TAKES_EACH = 2  # recordings that one person may have under way
OUT_OF_REACH = 20  # a score that is this far below another has a probability under one in 400 million

_features: Cache[Tensor] = Cache(200 * 10**6)
_takes: Cache[list[Tensor]] = Cache(400 * 10**6, idle=120)  # the frames of recordings that are under way


class RecordingScore(TypedDict):
    name: str  # its class's
    recording: int
    split: Split
    right: int
    count: int


class Taught(TypedDict):
    model: str
    stamp: str
    dataVersion: str  # as the model's description has it, so a page can tell if it is behind
    frames: int  # that it learnt from
    scores: list[RecordingScore]  # of the recordings that it did not


def check_start(start: str) -> None:
    if start not in STARTS:
        raise CnnvizError(f"Teaching cannot start from “{start}”.")
    if zoo.is_to_download(start):
        raise CnnvizError(f"{zoo.FAMOUS[start].title} has to be downloaded first.")


def _refitted(start: str, data: Summary, workspace: Workspace) -> Network:
    check_start(start)
    return refitted_network(models.get(Subject(model=start), workspace).network, data)


def _features_of(images: Tensor, network: Network, start: str, workspace: Workspace) -> Work[Tensor]:
    """Only frames that have not been seen lately go through the network."""
    keys = [(workspace, start, hash(image.numpy().tobytes())) for image in images]
    known = {row: found for row, key in enumerate(keys) if (found := _features.get(key)) is not None}
    if missing := [row for row in range(len(keys)) if row not in known]:
        made = yield from last_layer.features(network, images[missing])
        for row, own in zip(missing, made, strict=True):
            known[row] = own.clone()
            _features.put(keys[row], known[row], own.nbytes)
    return torch.stack([known[row] for row in range(len(keys))])


def record(
    shots: Sequence[Shot], first: int, recording: int, data: Summary, start: str, workspace: Workspace
) -> Work[None]:
    """Hold some more frames of a recording, from its frame number `first` on."""
    frames = (_takes.get((workspace, recording)) or [])[:first]
    if len(frames) < first:
        raise CnnvizError("The server lost the start of that recording.")
    if first + len(shots) > recordings.MAX_FRAMES_A_TAKE:
        raise CnnvizError(f"A recording can have up to {recordings.MAX_FRAMES_A_TAKE} frames.")
    for shot in shots:
        frames.append(as_bytes(shot.picture, data.spec))
        yield 0
    others = [key for key in _takes.listed() if isinstance(key, tuple) and key[0] == workspace]
    for key in others[: -TAKES_EACH + 1] if first == 0 else ():
        _takes.drop(key)
    _takes.put((workspace, recording), frames, sum(frame.nbytes for frame in frames))
    yield from _features_of(torch.stack(frames[first:]), _refitted(start, data, workspace), start, workspace)


def keep_recording(data: str, name: str, split: Split, recording: int, workspace: Workspace) -> Dataset:
    def change(dataset: Dataset) -> Dataset:
        if (frames := _takes.get((workspace, recording))) is None:
            raise CnnvizError("The server lost that recording.")
        label = library.label_of(dataset, name)
        return recordings.with_recording(dataset, torch.stack(frames), label, split, recording)

    dataset = library.edit(data, workspace, change)
    _takes.drop((workspace, recording))
    return dataset


def _balanced(examples: Examples) -> Examples:
    """A class with fewer frames has them repeated, so that holding one button longer favours nothing."""
    rows = [(examples.labels == label).nonzero().flatten() for label in examples.labels.unique()]
    most = max(map(len, rows))
    return examples[torch.cat([own[torch.arange(most) % len(own)] for own in rows])]


def _fitted(network: Network, data: Summary, training: Examples) -> Network:
    """A class with no training frames takes no part in the fitting.

    It still has a score, so that the data fits its model, but one that is always far below the others' mean.
    """
    learnt, labels = training.labels.unique(return_inverse=True)
    fewer = data.model_copy(update={"classes": tuple(data.classes[label] for label in learnt)})
    balanced = _balanced(Examples(training.images, labels))
    fitted = last_layer.fit_last_layer(refitted_network(network, fewer), balanced)
    changes = {}
    for kind, drop in (("weight", 0), ("bias", OUT_OF_REACH)):
        own = fitted.weights[key := f"{fitted.architecture.scores}.{kind}"]
        changes[key] = torch.stack([own.mean(0) - drop] * len(data.classes))
        changes[key][learnt] = own
    return network.with_weights(changes)


def _digest(dataset: Dataset, start: str) -> str:
    """Of all that the model is made from. A recording that is held out changes no weight."""
    rows = (dataset.splits == TRAIN).nonzero().flatten().tolist()
    prints = [library.fingerprint(dataset.examples.images[row]) for row in rows]
    facts = (start, dataset.classes, dataset.examples.labels[rows].tolist(), prints)
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _scores(network: Network, dataset: Dataset, features: Tensor) -> list[RecordingScore]:
    last = last_layer.last_layer_of(network.architecture)
    scores = last.forward([features.flatten(1).to(network.device)], network.weights_of(last), False)
    right = scores.argmax(1).cpu() == dataset.examples.labels
    return [
        {
            "name": dataset.classes[label],
            "recording": number,
            "split": SPLITS[split],
            "right": int(right[rows].sum()),
            "count": len(rows),
        }
        for (label, number, split), rows in recordings.rows_of_each(dataset).items()
        if split != TRAIN
    ]


def teach(data: str, start: str, workspace: Workspace) -> Work[Taught | None]:
    """Bring the model up to date with the data. With fewer than two classes to learn from, there is none."""
    dataset = library.load(data, workspace)
    labels, is_training = dataset.examples.labels, dataset.splits == TRAIN
    teaching = taught.read(data, workspace)
    if teaching and zoo.is_to_download(start):
        start = teaching.start  # until the new one is here, the model follows its frames from the old one
    learnt = _digest(dataset, start)
    if start in STARTS and zoo.is_to_download(start):
        if teaching and teaching.learnt != learnt:
            taught.delete(data, workspace)
        return None
    network = _refitted(start, dataset.summary, workspace)
    if len(labels[is_training].unique()) < 2:
        taught.delete(data, workspace)  # it was made from frames that have gone
        taught.write(data, taught.Teaching(start=start), workspace)
        return None
    images = dataset.examples.images
    features = yield from between(0, 0.9, _features_of(images, network, start, workspace))

    if (teaching := taught.read(data, workspace)) is None or teaching.learnt != learnt:
        network = _fitted(network, dataset.summary, Examples(features, labels)[is_training])
        yield 0.95
        library.summary(data, workspace)  # raises, if the data has been deleted meanwhile
        teaching = taught.keep(network, data, taught.Teaching(start=start, learnt=learnt), workspace)
    return {
        "model": teaching.model,
        "stamp": teaching.stamp,
        "dataVersion": found.version if (found := model_data.find(teaching.model, workspace)) else "",
        "frames": int(is_training.sum()),
        "scores": _scores(models.get(Subject(model=teaching.model), workspace).network, dataset, features),
    }
