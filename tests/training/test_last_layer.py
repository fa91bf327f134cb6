"""A new last layer on cached features, against the whole network and against SciPy's logistic regression."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from cnnviz.datasets.dataset import Examples, Summary, as_input
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import BatchNorm, Conv, Dense, Dropout, Flatten, GlobalPool, ReLU, Softmax
from cnnviz.training import defaults
from cnnviz.training.last_layer import LENGTH, features, fit_last_layer
from cnnviz.training.refitting import refitted, refitted_network
from cnnviz.work import finish
from cnnviz.zoo import FAMOUS

COLOURS = ("red", "green", "blue")


def photos(side: int = 16, classes: tuple[str, ...] = COLOURS, count: int = 66) -> Summary:
    return Summary(
        title="Photos", classes=classes, preparation="photo", shape=(3, side, side), sizes=(count, 12, 12)
    )


def pretrained(bias: bool = True) -> Network:
    layers = [Conv("conv", 12, 3), BatchNorm("norm"), ReLU("relu"), GlobalPool("pool"), Flatten("flatten")]
    layers += [Dropout("drop"), Dense("scores", 5, bias=bias), Softmax("softmax")]
    return Network.untrained(Architecture(InputSpec((3, 16, 16), "photo", (0.5,), (0.25,)), layers, "abcde"))


def tinted(count: int, seed: int = 0, tint: float = 0.15) -> Examples:
    """Noise in a random colour that leans to the class's, so that the classes overlap."""
    generator, labels = torch.Generator().manual_seed(seed), torch.arange(count) % 3
    colours = 0.2 * torch.rand(count, 3, generator=generator) + tint * torch.eye(3)[labels]
    pixels = colours[:, :, None, None] + 0.5 * torch.rand(count, 3, 16, 16, generator=generator)
    return Examples((255 * pixels).byte(), labels)


@pytest.mark.parametrize(("bias", "old_classes"), [(True, 5), (False, 5), (True, 100)])
def test_the_whole_network_gives_the_probabilities_of_logistic_regression(bias, old_classes):
    base, training, new = refitted_network(pretrained(bias), photos()), tinted(66), tinted(60, seed=1)
    old = torch.randn(old_classes, 12, generator=torch.Generator().manual_seed(0)) * torch.arange(12) ** 2
    taught = fit_last_layer(base, Examples(finish(features(base, training.images)), training.labels), old)

    def layer(network: Network, examples: Examples, name: str) -> np.ndarray:
        return network.forward(as_input(examples.images, base.architecture.input))[name].double().numpy()

    seen, unseen = layer(base, training, "flatten"), layer(base, new, "flatten")
    if old_classes == 100:  # their scores are features too, and vary as much as the others together
        mixtures = (old - old.mean(0)).double().numpy().T
        mixtures *= np.sqrt(seen.var(0).sum() / (seen @ mixtures).var(0).sum())
        seen, unseen = (np.hstack([x, x @ mixtures]) for x in (seen, unseen))
    mean = seen.mean(0) * bias
    scale = LENGTH / np.sqrt(((seen - mean) ** 2).sum(1).mean())
    decay = defaults.last_layer_settings(66, {}, calibrated=False).weight_decay

    def scores(weights: np.ndarray, x: np.ndarray) -> np.ndarray:
        return np.asarray(scale * (x - mean) @ weights[3:].reshape(-1, 3) + weights[:3] * bias)

    def loss(weights: np.ndarray) -> float:
        right = log_softmax(scores(weights, seen), axis=1)[range(66), training.labels]
        return float(decay / 2 * (weights[3:] ** 2).sum() - right.mean())

    expected = softmax(scores(minimize(loss, np.zeros(3 + 3 * seen.shape[1])).x, unseen), axis=1)
    assert (expected.argmax(1) == new.labels.numpy()).mean() > 0.7
    assert np.abs(layer(taught, new, "softmax") - expected).max() < 0.05
    assert taught.classes == COLOURS
    assert all(
        torch.equal(x, taught.weights[k]) for k, x in pretrained().weights.items() if "scores" not in k
    )


def test_identical_pictures_teach_it_nothing() -> None:
    base, images = refitted_network(pretrained(), photos()), tinted(1).images.expand(6, -1, -1, -1)
    taught = fit_last_layer(base, Examples(finish(features(base, images)), torch.arange(6) % 3))
    answer = taught.trace(as_input(images, base.architecture.input)[0]).output
    assert answer.tolist() == pytest.approx([1 / 3] * 3, abs=0.02)


@pytest.mark.parametrize(
    ("name", "side", "expected"),
    [("resnet18", 32, 128), ("resnet18", 150, 160), ("convnext-tiny", 224, 224), ("vgg16", 32, 224)],
)
def test_the_input_suits_the_pictures_if_the_layers_allow(name: str, side: int, expected: int) -> None:
    assert refitted(FAMOUS[name].architecture, photos(side)).input.shape == (3, expected, expected)


def test_a_network_of_one_size_keeps_it() -> None:
    start = FAMOUS["resnet18"].architecture
    fixed = Architecture(replace(start.input, one_size=True), start.layers, start.classes)
    assert refitted(fixed, photos()).input.shape == (3, 224, 224)
