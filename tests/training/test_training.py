import pytest
import torch

from cnnviz.datasets import mnist
from cnnviz.datasets.dataset import Examples
from cnnviz.errors import CnnvizError
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import BatchNorm, Conv, Dense, Dropout, Flatten, MaxPool, ReLU, Softmax
from cnnviz.training import Settings, calibrate, fold_batch_norm, report_on, scores, snapshot, train
from cnnviz.training.augmentation import Warp, flip, shift, vary_ink
from cnnviz.training.optimizers import orthogonalize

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
SETTINGS = Settings(epochs=3, batch_size=64, rate=0.01, smoothing=0.1, augmentation="warp", replay=0.1)


@pytest.fixture(scope="module")
def parts():
    images, labels = mnist.load("test")
    inputs = images[:, None] / 255
    return Examples(inputs[:2000], labels[:2000]), Examples(inputs[2000:3000], labels[2000:3000])


def fit(examples, **changes):
    *_, last = train(Network.untrained(SMALL), examples, SETTINGS.model_copy(update=changes))
    return snapshot(last.network)


@pytest.fixture(scope="module")
def trained(parts):
    return fit(parts[0])


def same_weights(a: Network, b: Network) -> bool:
    return all(torch.equal(a.weights[key], b.weights[key]) for key in a.weights)


def test_training_learns_digits_it_has_not_seen(trained, parts):
    assert report_on(trained, parts[1]).accuracy > 0.8


def test_a_seed_fixes_the_result(trained, parts):
    for seed in (0, 1):
        assert same_weights(fit(parts[0], seed=seed), trained) == (seed == SETTINGS.seed)


def test_fewer_examples_than_a_batch(parts):
    few = Examples(parts[0].images[:5], parts[0].labels[:5])
    assert [step.number for step in train(Network.untrained(SMALL), few, Settings(epochs=1))] == [1]


def test_folding_removes_layers_and_keeps_the_scores(trained, parts):
    folded = fold_batch_norm(trained)
    assert not {layer.kind for layer in folded.layers} & {"batch_norm", "dropout"}
    before, after = (network.forward(parts[1].images)["scores"] for network in (trained, folded))
    torch.testing.assert_close(after, before, atol=1e-4, rtol=1e-4)


def test_batch_norm_after_an_activation_cannot_be_folded():
    layers = [Flatten("flatten"), Dense("dense", 2), ReLU("relu"), BatchNorm("norm"), Softmax("softmax")]
    with pytest.raises(CnnvizError, match="norm"):
        fold_batch_norm(Network.untrained(Architecture(InputSpec((1, 2, 2)), layers, ("a", "b"))))


def test_calibration_undoes_label_smoothing_and_changes_no_answer(trained, parts):
    calibrated, _ = calibrate(trained, scores(trained, parts[1].images), parts[1].labels)
    before, after = report_on(trained, parts[1]), report_on(calibrated, parts[1])
    assert after.accuracy == before.accuracy
    assert after.calibration_error < before.calibration_error / 3


def test_a_report_worked_by_hand():
    """Always 80% sure of the first class, and right three times in four."""
    network = Network.untrained(Architecture(InputSpec((2, 1, 1)), [Flatten("f"), Softmax("s")], ("a", "b")))
    inputs = torch.tensor([0.8, 0.2]).log().view(1, 2, 1, 1).expand(4, 2, 1, 1)
    report = report_on(network, Examples(inputs, torch.tensor([0, 0, 0, 1])))
    assert (report.accuracy, report.confidence_when_right) == pytest.approx((0.75, 0.8))
    assert report.calibration_error == pytest.approx(0.05, abs=1e-6)


def test_a_warp_of_zero_changes_nothing_and_a_real_one_moves_each_picture_its_own_way(parts):
    batch, generator = parts[0].images[:1, :, :, 2:26].expand(2, 1, 28, 24), torch.Generator().manual_seed(0)
    torch.testing.assert_close(Warp(0, 0, 0, 0)(batch, generator), batch, atol=1e-4, rtol=0)
    first, second = Warp()(batch, generator)
    assert (first - second).abs().max() > 0.5
    assert float(first.sum()) == pytest.approx(float(batch[0].sum()), rel=0.35)


def test_varying_the_ink_fattens_some_digits_and_thins_others(parts):
    batch = parts[0].images[:100]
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
    network = fit(parts[0], optimizer="muon")
    assert report_on(network, parts[1]).accuracy > 0.8 and not same_weights(network, trained)


def test_a_few_right_answers_do_not_calibrate_to_certainty(trained):
    logits, labels = 2 * torch.eye(10)[:6], torch.arange(6)
    _, factor = calibrate(trained, logits, labels)
    assert float((factor * logits).softmax(1).max()) == pytest.approx(1 - 0.9 / 8, abs=0.01)


def test_shifts_and_flips_move_whole_pixels():
    batch, generator = torch.zeros(200, 3, 20, 30), torch.Generator().manual_seed(0)
    batch[:, :, 8, 10] = torch.tensor([1.0, 2, 3])
    moved = shift(batch, generator)
    places = (moved[:, 2] == 3).nonzero()[:, 1:]
    assert places.amin(0).tolist() == [6, 7] and places.amax(0).tolist() == [10, 13]
    assert torch.equal(moved.sum((2, 3)), batch.sum((2, 3))) and torch.equal(3 * moved[:, 0], moved[:, 2])
    assert set((flip(batch, generator)[:, 0] == 1).nonzero()[:, 2].tolist()) == {10, 19}
