from dataclasses import replace

import pytest
import torch

from cnnviz.datasets import mnist
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import BatchNorm, Conv, Dense, Dropout, Flatten, MaxPool, ReLU, Softmax
from cnnviz.training import Examples, Settings, calibrate, evaluate, fold_batch_norm, train
from cnnviz.training.augmentation import Warp, vary_ink
from cnnviz.training.muon import orthogonalize

SMALL = Architecture(
    InputSpec((1, 28, 28)),
    [
        Conv("conv", 6, 5, stride=2, bias=False),
        BatchNorm("norm1"),
        ReLU("relu1"),
        MaxPool("pool"),
        Flatten("flatten"),
        Dense("dense", 32),
        BatchNorm("norm2"),
        ReLU("relu2"),
        Dropout("dropout"),
        Dense("scores", 10),
        Softmax("softmax"),
    ],
    classes=tuple("0123456789"),
)
SETTINGS = Settings(epochs=3, batch_size=64, learning_rate=0.01, label_smoothing=0.1)


@pytest.fixture(scope="module")
def parts():
    images, labels = mnist.load("test")
    inputs = images[:, None] / 255
    return Examples(inputs[:2000], labels[:2000]), Examples(inputs[2000:3000], labels[2000:3000])


@pytest.fixture(scope="module")
def trained(parts):
    return list(train(Network.untrained(SMALL), parts[0], SETTINGS, Warp()))[-1].network


def same_weights(a: Network, b: Network) -> bool:
    return all(torch.equal(a.weights[key], b.weights[key]) for key in a.weights)


def test_training_learns_digits_it_has_not_seen(trained, parts):
    assert evaluate(trained, parts[1]).accuracy > 0.8


def test_a_seed_fixes_the_result(trained, parts):
    for seed in (0, 1):
        *_, last = train(Network.untrained(SMALL), parts[0], replace(SETTINGS, seed=seed), Warp())
        assert same_weights(last.network, trained) == (seed == SETTINGS.seed)


def test_progress_holds_copies_and_the_start_is_untouched(parts):
    start = Network.untrained(SMALL)
    reports = list(train(start, parts[0], Settings(epochs=2, batch_size=200, report_every=4)))
    assert [report.step for report in reports] == [4, 8, 10, 14, 18, 20]
    assert (reports[-1].steps, reports[-1].epoch) == (20, 2)
    assert reports[-1].loss < reports[0].loss
    assert not same_weights(reports[0].network, reports[1].network)
    assert same_weights(start, Network.untrained(SMALL))


def test_fewer_examples_than_a_batch(parts):
    few = Examples(parts[0].inputs[:5], parts[0].labels[:5])
    assert [report.step for report in train(Network.untrained(SMALL), few, Settings(epochs=1))] == [1]


def test_folding_removes_layers_and_keeps_the_scores(trained, parts):
    folded = fold_batch_norm(trained)
    assert not {layer.kind for layer in folded.layers} & {"batch_norm", "dropout"}
    before, after = (network.forward(parts[1].inputs)["scores"] for network in (trained, folded))
    torch.testing.assert_close(after, before, atol=1e-4, rtol=1e-4)


def test_batch_norm_after_an_activation_cannot_be_folded():
    layers = [Flatten("flatten"), Dense("dense", 2), ReLU("relu"), BatchNorm("norm"), Softmax("softmax")]
    with pytest.raises(CnnvizError, match="norm"):
        fold_batch_norm(Network.untrained(Architecture(InputSpec((1, 2, 2)), layers, ("a", "b"))))


def test_calibration_undoes_label_smoothing_and_changes_no_answer(trained, parts):
    before, after = evaluate(trained, parts[1]), evaluate(calibrate(trained, parts[1]), parts[1])
    assert after.accuracy == before.accuracy
    assert after.calibration_error < before.calibration_error / 3


def test_a_report_worked_by_hand():
    """Always 80% sure of the first class, and right three times in four."""
    network = Network.untrained(Architecture(InputSpec((2, 1, 1)), [Flatten("f"), Softmax("s")], ("a", "b")))
    inputs = torch.tensor([0.8, 0.2]).log().view(1, 2, 1, 1).expand(4, 2, 1, 1)
    report = evaluate(network, Examples(inputs, torch.tensor([0, 0, 0, 1])))
    assert (report.accuracy, report.confidence_when_right) == pytest.approx((0.75, 0.8))
    assert report.calibration_error == pytest.approx(0.05, abs=1e-6)


def test_a_warp_of_zero_changes_nothing_and_a_real_one_moves_each_picture_its_own_way(parts):
    batch, generator = parts[0].inputs[:1, :, :, 2:26].expand(2, 1, 28, 24), torch.Generator().manual_seed(0)
    torch.testing.assert_close(Warp(0, 0, 0, 0)(batch, generator), batch, atol=1e-4, rtol=0)
    first, second = Warp()(batch, generator)
    assert (first - second).abs().max() > 0.5
    assert float(first.sum()) == pytest.approx(float(batch[0].sum()), rel=0.35)


def test_varying_the_ink_fattens_some_digits_and_thins_others(parts):
    batch = parts[0].inputs[:100]
    varied = vary_ink(batch, torch.Generator().manual_seed(0))
    ratios = varied.sum(dim=(1, 2, 3)) / batch.sum(dim=(1, 2, 3))
    assert ratios.min() < 0.9 and ratios.max() > 1.1
    assert varied[batch == 0].max() == 0 and varied.max() == 1


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_muon_evens_out_the_singular_values(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * torch.logspace(0, 1, shape[1])
    update = orthogonalize(matrix)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    torch.testing.assert_close(left.T @ update @ right.T, torch.eye(8), atol=0.35, rtol=0)


def test_muon_learns_too(trained, parts):
    *_, last = train(Network.untrained(SMALL), parts[0], replace(SETTINGS, muon=True), Warp())
    assert evaluate(last.network, parts[1]).accuracy > 0.8
    assert not same_weights(last.network, trained)
