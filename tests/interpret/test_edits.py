import pytest
import torch
import torch.nn.functional as F

import cnnviz
from cnnviz.errors import CnnvizError
from cnnviz.interpret.edits import Edit, edited
from tests.models import build
from tests.sketches import SEVEN, trace_of


@pytest.fixture(scope="module")
def digits():
    return cnnviz.load("digits", "cpu")


def test_an_edit_changes_one_filter_of_a_copy(digits):
    kernel = torch.arange(25.0).view(1, 1, 5, 5) / 25
    copy = edited(
        digits, [Edit("conv1", 2, {0: kernel.flatten().tolist()}, bias=0.5), Edit("conv1", 4, off=True)]
    )
    before, after = trace_of(SEVEN, digits), trace_of(SEVEN, copy)
    expected = before["conv1"].clone()
    expected[2], expected[4] = F.conv2d(before["input"], kernel)[0] + 0.5, 0
    torch.testing.assert_close(after["conv1"], expected)
    assert not torch.equal(after["scores"], before["scores"])
    stored = cnnviz.load("digits", "cpu").weights
    assert all(torch.equal(tensor, stored[key]) for key, tensor in digits.weights.items())


@pytest.mark.parametrize(
    "edit",
    [
        Edit("relu", 0),
        Edit("conv", 6),
        Edit("conv", 0, {3: [0] * 15}),
        Edit("conv", 0, {0: [0] * 9}),
        Edit("grouped", 0, bias=1),
    ],
)
def test_an_edit_that_does_not_fit_is_refused(edit):
    with pytest.raises(CnnvizError, match=edit.layer):
        edited(build("every-kind"), [edit])
