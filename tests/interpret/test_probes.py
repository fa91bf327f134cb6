from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

import cnnviz
from cnnviz.datasets import mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from cnnviz.datasets.kept import open_kept
from cnnviz.evaluation.scoring import in_fastest_layout
from cnnviz.interpret.probes import Probe, fit_probes, read_out
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from tests.kept import kept
from tests.sketches import SEVEN, trace_of


@pytest.fixture(scope="module")
def digits():
    return cnnviz.load("digits", "cpu")


def test_probes_report_their_true_accuracy_and_improve_with_depth(digits):
    probes = finish(fit_probes(digits, open_kept("mnist", OWNER, "all"))).whole
    images, labels = mnist.load("test")
    answers = probes["input"].scores(images[:, None] / 255).argmax(1)
    assert probes["input"].accuracy == pytest.approx(float((answers == labels).double().mean()), abs=2e-4)
    # A convolution alone is linear, so it cannot do much better than the pixels. Its ReLU can.
    assert 0.89 < probes["conv1"].accuracy < 0.935 < probes["relu1"].accuracy < probes["relu3"].accuracy
    assert read_out(probes, trace_of(SEVEN))["relu3"].argmax() == 7


def test_a_probes_scores_and_gradients_are_those_of_the_plain_formula():
    random = torch.Generator().manual_seed(0)
    x, weight, bias = (torch.rand(shape, generator=random).double() for shape in ((9, 20), (3, 20), (3,)))
    labels, own = torch.arange(9) % 3, torch.arange(9) < 4
    probe = replace(Probe.starting_from(x, 3), weight=weight.requires_grad_(), bias=bias.requires_grad_())
    scores = F.linear((x - x.mean(0)) / (x - x.mean(0)).std(correction=0), weight, bias)
    assert_close(probe.scores(x), scores)
    expected = torch.autograd.grad(F.cross_entropy(scores[own], labels[own]), (weight, bias))
    assert_close(probe.gradients(x, labels, own / 4), expected)


@pytest.fixture
def few(digits, empty_home):
    images, labels = mnist.load("test")
    examples = Examples(images[:, None], labels).sample(300)
    return kept(Dataset("Few", digits.classes, "handwriting", examples, hold_out(examples.labels)))


def test_two_cores_and_channels_last_fit_the_same_probes(digits, few):
    plain = finish(fit_probes(digits, few, ["pool2"])).whole["pool2"]
    quick = finish(fit_probes(in_fastest_layout(digits), few, ["pool2"], two_cores=True)).whole["pool2"]
    output = trace_of(SEVEN)["pool2"][None]
    assert_close(quick.scores(output), plain.scores(output), atol=0.05, rtol=0)
    assert (quick.accuracy, quick.tested) == (plain.accuracy, plain.tested)


def test_the_probe_of_a_constant_layer_is_sure_of_nothing(digits, few):
    flat = digits.with_weights({"conv1.weight": 0 * digits.weights["conv1.weight"]})
    probes = finish(fit_probes(flat, few, ["conv1"])).whole
    assert read_out(probes, trace_of(SEVEN, flat))["conv1"].max() < 0.2


def test_a_small_data_set_that_is_sorted_by_class_is_enough(digits, few):
    (probe,) = finish(fit_probes(digits, few, ["relu3"])).whole.values()
    assert probe.tested == len(few.dataset["test"]) and probe.accuracy > 0.9


def test_no_probe_answers_for_a_picture_that_it_learnt_by_heart(digits, empty_home):
    """The labels have nothing to do with the pictures, so only memory can beat chance."""
    images = torch.randint(256, (200, 1, 28, 28), generator=torch.Generator().manual_seed(0)).byte()
    labels = torch.arange(200) % 2
    data = kept(Dataset("Noise", ("0", "1"), "handwriting", Examples(images, labels), hold_out(labels)))
    probes = finish(fit_probes(digits, data, ["input"], in_halves=True))
    inputs = [data.input_of(row, digits.architecture.input) for row in range(200)]

    def accuracy(probes_for):
        rows = probes.rows.tolist()
        right = [probes_for(row)["input"].scores(inputs[row][None]).argmax() == labels[row] for row in rows]
        return sum(right) / len(right)

    assert accuracy(lambda row: probes.whole) > 0.95
    assert accuracy(lambda row: probes.fair_for(inputs[row])) < 0.65  # as an upload of the same file
    learnt, tested = int(probes.rows[0]), int((data.splits == 2).nonzero()[0])
    assert probes.fair_for(inputs[learnt].roll(5, 2), learnt) is probes.fair_for(inputs[learnt])  # distorted
    assert probes.fair_for(inputs[tested], tested) is probes.whole
    assert finish(fit_probes(digits, data, ["input"])).fair_for(inputs[learnt]) is None
