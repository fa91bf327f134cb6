import pytest
import torch
from scipy import ndimage
from torch.testing import assert_close

from cnnviz.interpret.distortion import Distortion, changes, distorted
from cnnviz.network import InputSpec
from tests.sketches import FOUR, SEVEN, trace_of


def picture(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0)), InputSpec(shape)


def test_a_whole_shift_moves_pixels_exactly():
    x, spec = picture(1, 9, 14)
    expected = torch.zeros_like(x)
    expected[:, :-2, 3:] = x[:, 2:, :-3]
    assert_close(distorted(x, spec, Distortion(right=3, down=-2)), expected, atol=1e-8, rtol=0)


@pytest.mark.parametrize("turn", [30, -100, 90])
def test_a_turn_is_clockwise_and_true_on_a_wide_picture(turn):
    x, spec = picture(1, 9, 14)
    expected = ndimage.rotate(x[0], -turn, reshape=False, order=1, mode="grid-constant")
    assert_close(distorted(x, spec, Distortion(turn=turn))[0], torch.from_numpy(expected))


def test_halving_averages_blocks_into_the_middle():
    x, spec = picture(1, 8, 8)
    assert_close(distorted(x, spec, Distortion(scale=0.5))[:, 2:6, 2:6], torch.nn.functional.avg_pool2d(x, 2))


def test_noise_is_measured_in_pixels_and_holds_still():
    spec = InputSpec((3, 40, 40), "photo", (0.5,), (0.25,))
    first, second = (distorted(torch.zeros(spec.shape), spec, Distortion(noise=0.1)) for _ in range(2))
    assert torch.equal(first, second)
    assert float(first.std()) == pytest.approx(0.4, abs=0.02)


def test_changes_run_from_0_to_1():
    seven = trace_of(SEVEN)
    assert set(changes(seven, seven).values()) == {0}
    assert changes(seven, trace_of(FOUR))["softmax"] == pytest.approx(2**-0.5, abs=0.02)
