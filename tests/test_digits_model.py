"""The bundled model, and the recipe that makes it."""

import gzip
import io
import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch

from cnnviz.datasets import mnist
from cnnviz.datasets.dataset import Examples
from cnnviz.inputs import Drawing, Picture, Steps, prepare, read_picture
from cnnviz.network import Network
from cnnviz.recipes import digits
from cnnviz.training import fold_batch_norm, report_on
from tests.inputs.digits import DIGITS, SPEC
from tests.inputs.kinds import KINDS


@pytest.fixture(scope="module")
def network():
    return Network.read(digits.WEIGHTS)


@pytest.fixture(scope="module")
def mnist_test():
    images, labels = mnist.load("test")
    return Examples(images[:, None] / 255, labels)


def read(network: Network, source: Drawing | Picture, **steps: bool) -> int:
    return int(network.trace(prepare(source, SPEC, Steps(**steps)))["softmax"].argmax())


def test_the_file_holds_the_taught_architecture(network):
    assert network.layers == digits.ARCHITECTURE.layers
    assert (network.title, network.dataset) == ("Digits", "mnist")
    assert sum(map(math.prod, network.architecture.shapes.values())) <= 15_300  # One frame, at a byte a cell.


def test_it_is_accurate_and_calibrated_on_mnist(network, mnist_test):
    report = report_on(network, mnist_test)
    assert report.accuracy >= 0.994
    assert report.calibration_error < 0.005
    assert report.confidence_when_right > 0.99


def test_no_channel_or_neuron_is_dead(network, mnist_test):
    outputs = network.forward(mnist_test.images[:500])
    for name in ("relu1", "relu2", "relu3"):
        assert (outputs[name].transpose(0, 1).flatten(1).std(dim=1) > 0.01).all(), name


def test_it_reads_the_pad(network):
    assert [read(network, digit) for digit in DIGITS] == list(range(10))


def test_an_off_centre_digit_needs_centring(network):
    moved = [Drawing([(stroke - 0.5) / 2 + 0.22 for stroke in digit.strokes]) for digit in DIGITS]
    assert [read(network, digit) for digit in moved] == list(range(10))
    assert sum(read(network, digit, centre=False) == label for label, digit in enumerate(moved)) <= 5


@pytest.mark.parametrize("kind", ["dark on white", "tightly cropped", "16×16 scan", "ruled paper"])
def test_it_reads_files(network, kind):
    random = np.random.default_rng(1)
    pictures = [read_picture(io.BytesIO(KINDS[kind](digit, random))) for digit in DIGITS]
    assert [read(network, picture) for picture in pictures] == list(range(10))


def test_the_network_trained_computes_what_the_network_taught_does(mnist_test):
    trained = Network.untrained(digits.training_architecture())
    trained.forward(mnist_test.images[:100], training=["norm2", "norm3"])  # Gives batch norm some statistics.
    taught = replace(fold_batch_norm(trained), architecture=digits.ARCHITECTURE)
    torch.testing.assert_close(
        *(each.forward(mnist_test.images[:20])["scores"] for each in (trained, taught))
    )


def test_the_recipe_runs_from_start_to_end(tmp_path, monkeypatch, mnist_test):
    images, labels = mnist.load("test")
    monkeypatch.setattr(mnist, "load", lambda split: (images[:600], labels[:600]))
    monkeypatch.setattr(
        digits, "SETTINGS", digits.SETTINGS.model_copy(update={"epochs": 6, "batch_size": 32})
    )
    monkeypatch.setattr(digits, "SCANS_PER_SOURCE", 20)
    records = [
        {"label": label, "writer": writer, "strokes": [(500 * stroke).tolist() for stroke in digit.strokes]}
        for label, digit in enumerate(DIGITS)
        for writer in (1, 3)
    ]
    path = tmp_path / "pen.jsonl.gz"
    path.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))

    built = digits.build(path, torch.device("cpu"))
    assert built.layers == digits.ARCHITECTURE.layers
    assert report_on(built, Examples(mnist_test.images[-500:], mnist_test.labels[-500:])).accuracy > 0.8
