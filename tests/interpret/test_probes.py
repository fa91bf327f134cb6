import pytest
import torch

import cnnviz
from cnnviz.datasets import mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from cnnviz.datasets.kept import open_kept
from cnnviz.interpret.probes import fit_probes, read_out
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


def test_a_small_data_set_that_is_sorted_by_class_is_enough(digits, empty_home):
    images, labels = mnist.load("test")
    examples = Examples(images[:, None], labels).sample(300)
    data = Dataset("Few", digits.classes, "handwriting", examples, hold_out(examples.labels))
    (probe,) = finish(fit_probes(digits, kept(data), ["relu3"])).whole.values()
    assert probe.tested == len(data["test"]) and probe.accuracy > 0.9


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
