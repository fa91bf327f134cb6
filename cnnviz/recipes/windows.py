"""Sliding windows: ask a classifier about every part of a scene. OverFeat (Sermanet and others, 2014)
showed that its dense layers can become convolutions, which answer for all the windows in one pass.
"""

from dataclasses import replace
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from cnnviz.datasets.dataset import Examples, Split
from cnnviz.datasets.digit_scenes import Composer
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Dense, Flatten, Layer, MaxPool, ReLU, Softmax
from cnnviz.recipes import yolo
from cnnviz.recipes.boxes import Found, best_of, mean_average_precision, to_middle
from cnnviz.training import Settings, calibrate, fit, scores
from cnnviz.work import Work, between, finish, gather

SIDE = 32
STRIDE = 4  # two pools halve the maps twice, so one step on the last map is four on the picture
BACKGROUND = 10
SIZES = (24, 32, 44, 60)  # of windows on the scene, which is resized so that they are all SIDE
THRESHOLD = 0.8
ARCHITECTURE = Architecture(
    InputSpec((1, SIDE, SIDE)),
    [
        *(Conv("conv1", 12, 5), ReLU("relu1"), MaxPool("pool1")),
        *(Conv("conv2", 24, 5), ReLU("relu2"), MaxPool("pool2")),
        *(Flatten("flatten"), Dense("dense1", 96), ReLU("relu3"), Dense("scores", 11), Softmax("softmax")),
    ],
    (*"0123456789", "background"),
)
SETTINGS = Settings(optimizer="muon", rate=0.005, epochs=2, batch_size=192, weight_decay=0.03, warm_up=0.05)
SCENES = 30_000


def cut(scene: Tensor) -> Tensor:
    """Every window of a 1×H×W scene, as rows × columns × 1 × SIDE × SIDE."""
    return scene.unfold(1, SIDE, STRIDE).unfold(2, SIDE, STRIDE).permute(1, 2, 0, 3, 4)


def one_by_one(network: Network, scene: Tensor) -> Tensor:
    """Each window's scores, from a pass of its own, as classes × rows × columns."""
    windows = cut(scene)
    return scores(network, windows.flatten(0, 1)).T.reshape(-1, *windows.shape[:2])


def as_convolutions(network: Network) -> Network:
    """A dense layer is a convolution whose filters cover its whole input. No weight changes."""
    architecture, layers = network.architecture, list[Layer]()
    for layer in network.layers[:-1]:  # without the softmax
        into = architecture.shape_into(layer)
        if isinstance(layer, Flatten):
            covered = (into[1], into[2])
        elif isinstance(layer, Dense):
            layers.append(Conv(layer.name, layer.units, covered))
            covered = (1, 1)
        else:
            layers.append(replace(layer, inputs=()))
    converted = Architecture(architecture.input, layers, task="image")
    weights = {key: network.weights[key].reshape(shape) for key, shape in converted.weight_shapes.items()}
    return replace(network, architecture=converted, weights=weights)


def resized(scene: Tensor, size: int) -> Tensor:
    """So that a window of `size` pixels becomes one of SIDE."""
    shape = [round(length * SIDE / size) for length in scene.shape[1:]]
    return F.interpolate(scene[None], shape, mode="bilinear", antialias=True)[0]


def candidates(probabilities: Tensor, size: int) -> Found:
    """One for each window. Its box is the window itself, which is all that a classifier can say."""
    confidence, labels = probabilities[:BACKGROUND].flatten(1).max(0)
    rows, columns = (torch.arange(length) * STRIDE for length in probabilities.shape[1:])
    corners = torch.cartesian_prod(rows, columns).flip(1)
    return Found(torch.cat([corners, corners + SIDE], 1) * size / SIDE, confidence, labels)


def pyramid(scene: Tensor) -> list[Tensor]:
    """The scene for each size of window, with a margin so that windows can sit on digits at its edge."""
    return [F.pad(resized(scene, size), [SIDE // 4] * 4) for size in SIZES]


def search(convolutional: Network, scene: Tensor) -> Found:
    found = []
    for size, level in zip(SIZES, pyramid(scene), strict=True):
        own = candidates(convolutional.trace(level).output.softmax(0), size)
        found.append(own._replace(boxes=own.boxes - size / 4))
    return Found(*(torch.cat(parts) for parts in zip(*found, strict=True)))


def examples(split: Split, pen_file: Path | None, count: int) -> Work[Examples]:
    """A window is a digit's if one of about the right size is in its middle. Near misses are left out."""
    composer = Composer(split, pen_file)
    random = composer.random

    def from_a_scene() -> Examples:
        image, boxes, labels = composer.scene(yolo.HEIGHT, yolo.WIDTH, most=7)
        x, y, heights, _ = to_middle(boxes)
        middles, page = torch.stack([x, y], 1), F.pad(image, [SIDE] * 4)
        near = [
            middles + torch.tensor(random.uniform(-reach, reach, middles.shape)) for reach in (2.5, 2.5, 14)
        ]
        anywhere = torch.tensor(random.uniform(0, 1, (2, 2)) * (yolo.WIDTH, yolo.HEIGHT))
        windows, answers = [], []
        for place in torch.cat([*near, anywhere]).round().long():
            off = (middles - place).abs().amax(1)
            held = (off <= 3) & (heights >= 17) & (heights <= 29)
            if held.any() or not ((off < 6) & (heights <= 36)).any():
                left, top = (place + SIDE // 2).tolist()
                windows.append(page[:, top : top + SIDE, left : left + SIDE])
                answers.append(int(labels[held][0]) if held.any() else BACKGROUND)
        blank = torch.zeros(1, SIDE, SIDE, dtype=torch.uint8)
        return Examples(torch.stack(windows or [blank]), torch.tensor(answers or [BACKGROUND]))

    return Examples.join((yield from gather(count, from_a_scene)))


def build(start: Network, pen_file: Path | None) -> Work[Network]:
    training = yield from between(0, 0.3, examples("train", pen_file, SCENES))
    network = yield from between(0.3, 1, fit(start, training, SETTINGS))
    held_out = finish(examples("validation", pen_file, 500))
    return calibrate(network, scores(network, held_out.images), held_out.labels)[0]


def score(network: Network, pen_file: Path | None, split: Split = "test") -> Work[dict[str, float]]:
    unseen = yield from between(0, 0.2, examples(split, pen_file, 1000))
    right = (scores(network, unseen.images).argmax(1) == unseen.labels).double()
    composer, convolutional = Composer(split, pen_file), as_convolutions(network)
    scenes = yield from between(0.2, 1, gather(500, lambda: composer.scene(yolo.HEIGHT, yolo.WIDTH, most=7)))
    found = [best_of(search(convolutional, x.image / 255), THRESHOLD, yolo.OVERLAP) for x in scenes]
    return {
        "digit_accuracy": float(right[unseen.labels != BACKGROUND].mean()),
        "background_accuracy": float(right[unseen.labels == BACKGROUND].mean()),
        "map_as_shown": mean_average_precision(found, scenes),
        "map_at_iou_0.2": mean_average_precision(found, scenes, 0.2),  # a square fits few digits better
    }
