"""Landmarks: the network's output is the x and y of each named point, as shares of the picture."""

from pathlib import Path

import torch
from torch import Tensor

from cnnviz.datasets import cartoon_faces, stick_figures
from cnnviz.datasets.dataset import SPLITS, Examples, Split
from cnnviz.datasets.painting import SIDE
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.recipes.layers import to_a_vector
from cnnviz.training import Settings, fit, outputs
from cnnviz.work import Work, between, gather

INPUT = InputSpec((3, SIDE, SIDE), "photo", mean=(1.0,), std=(0.5,))  # so that white paper is 0
POSE = Architecture(INPUT, to_a_vector(2 * len(stick_figures.JOINTS)), stick_figures.JOINTS, "points")
FACE = Architecture(INPUT, to_a_vector(2 * len(cartoon_faces.LANDMARKS)), cartoon_faces.LANDMARKS, "points")
SETTINGS = Settings(optimizer="muon", rate=0.005, epochs=3, batch_size=96, weight_decay=0.03, warm_up=0.05)
POSE_EPOCHS = 8  # limbs that cross are harder than faces
PICTURES, AT_ONCE = 120_000, 100


def points_of(vector: Tensor) -> Tensor:
    return vector.reshape(*vector.shape[:-1], -1, 2)


def error(points: Tensor, true: Tensor) -> Tensor:
    """The mean distance between the two, as a share of the picture's width."""
    return torch.linalg.vector_norm(points - true, dim=-1).mean(-1)  # type: ignore[no-any-return]


def eyes(points: Tensor) -> tuple[Tensor, Tensor]:
    """For both eyes of a face: the gap between the lids, and the width. Their quotient is the opening."""
    left, upper, right, lower = points[..., :8, :].reshape(*points.shape[:-2], 2, 4, 2).unbind(-2)
    return (upper - lower).norm(dim=-1), (left - right).norm(dim=-1)


def openings(points: Tensor) -> Tensor:
    return torch.div(*eyes(points))


def pose_loss(scores: Tensor, true: Tensor) -> Tensor:
    return error(points_of(scores.sigmoid()), true)


def face_loss(scores: Tensor, true: Tensor) -> Tensor:
    """Half a pixel between the lids decides whether an eye is closed, so that gap counts again."""
    gap, true_gap = (points[:, [3, 7]] - points[:, [1, 5]] for points in (points_of(scores.sigmoid()), true))
    return pose_loss(scores, true) + error(gap, true_gap)


def is_face(network: Network) -> bool:
    return network.classes == cartoon_faces.LANDMARKS


def examples(split: Split, faces: bool, count: int) -> Work[Examples]:
    generator = torch.Generator().manual_seed(SPLITS.index(split))

    def some() -> Examples:
        if faces:
            made = cartoon_faces.random_faces(AT_ONCE, generator)
            pictures, points = cartoon_faces.pictures_of(made), cartoon_faces.landmarks_of(made)
        else:
            points = stick_figures.random_poses(AT_ONCE, generator)
            pictures = stick_figures.pictures_of(points)
        return Examples((255 * pictures).round().byte(), points)

    return Examples.join((yield from gather(count // AT_ONCE, some)))


def build(start: Network, data: Path | None) -> Work[Network]:
    training = yield from between(0, 0.1, examples("train", is_face(start), PICTURES))
    settings = SETTINGS if is_face(start) else SETTINGS.model_copy(update={"epochs": POSE_EPOCHS})
    loss = face_loss if is_face(start) else pose_loss
    return (yield from between(0.1, 1, fit(start, training, settings, loss)))


def score(network: Network, data: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    unseen = yield from examples(split, is_face(network), 5000)
    points = points_of(outputs(network, unseen.images))
    found = {"mean_error": float(error(points, unseen.labels).mean())}
    if is_face(network):
        said, true = (openings(x) < cartoon_faces.CLOSED_BELOW for x in (points, unseen.labels))
        found["eye_accuracy"] = float((said == true).double().mean())
    return found
