import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

from cnnviz import CnnvizError
from cnnviz.importers.onnx.steps import Operators
from tests.importers.files import exported, onnx_model, read
from tests.importers.onnx_steps import like_keras_upsampling
from tests.importers.students import (
    Everything,
    Tutorial,
    Written,
    assert_same_answers,
    unsettled,
    with_middle,
)

pytestmark = pytest.mark.filterwarnings("ignore")
SHAPE = (3, 21, 25)


def test_the_default_exporter_with_its_side_file(tmp_path):
    model = unsettled(Everything(for_onnx=True)).eval()
    torch.onnx.export(model, (torch.rand(2, *SHAPE),), tmp_path / "m.onnx", verbose=False)
    content, side = ((tmp_path / name).read_bytes() for name in ("m.onnx", "m.onnx.data"))
    assert read(content) == {"kind": "side-file", "name": "m.onnx.data"}
    assert_same_answers(network := read(content, side), model, SHAPE)
    assert {"silu", "gelu", "relu6", "concat"} <= {layer.kind for layer in network.layers}
    for wrong in (side[:-4], side + side):
        with pytest.raises(CnnvizError, match="side file"):
            read(content, wrong)


@pytest.mark.parametrize(
    "options",
    [
        {"opset_version": 11},
        {"opset_version": 17, "input_names": ["x"], "dynamic_axes": {"x": [0]}, "do_constant_folding": False},
        {"opset_version": 20},
    ],
)
def test_the_older_exporter(options):
    for model, shape in ((unsettled(Everything(for_onnx=True)), SHAPE), (Tutorial(), (1, 28, 28))):
        assert_same_answers(network := read(exported(model, (4, *shape), **options)), model, shape)
    assert network.layers[0].name == "conv1"


def test_a_size_left_open_is_asked_for():
    model = with_middle(lambda x: F.adaptive_avg_pool2d(x, 1)[:, :, 0, 0])
    content = exported(model, (1, 1, 8, 8), input_names=["x"], dynamic_axes={"x": [0, 2, 3]})
    assert "size" in read(content).architecture.input.unknown
    assert_same_answers(read(content, size="11×9"), model, (1, 11, 9))
    strided = [
        ("Conv", "x w", "y", {"strides": [2, 2], "auto_pad": "SAME_UPPER"})
    ]  # its padding depends on it
    assert read(onnx_model([1, 1, "h", "w"], strided, w=torch.ones(2, 1, 3, 3)).SerializeToString()) == {
        "kind": "size"
    }


def test_a_slice_that_depends_on_an_open_size_is_not_kept_for_other_sizes():
    model = Written(lambda _, x: x[:, :, : x.size(2) // 2].relu())
    content = exported(model, (1, 1, 8, 8), input_names=["x"], dynamic_axes={"x": [2, 3]})
    assert read(content) == {"kind": "size"}


def like_keras(channels, kernel, gains, matrix, bias):
    """The steps that tf2onnx writes: channels last, 'same' padding, and a dense layer in two parts."""
    nodes = [
        ("Mul", "x scale", "a", {}),
        ("Reshape", "a first", "b", {}) if channels == 1 else ("Transpose", "a", "b", {"perm": [0, 3, 1, 2]}),
        ("Conv", "b kernel", "c", {"strides": [2, 2], "auto_pad": "SAME_UPPER"}),
        ("MaxPool", "c", "d", {"kernel_shape": [2, 2], "strides": [2, 2], "pads": [0, 0, 1, 1]}),
        ("Transpose", "d", "e", {"perm": [0, 2, 3, 1]}),
        ("Mul", "e gains", "f", {}),
        ("Relu", "f", "g", {}),
        ("Concat", "e g", "h", {"axis": 3}),
        ("Reshape", "h flat", "i", {}),
        ("MatMul", "i matrix", "j", {}),
        ("Add", "j bias", "k", {}),
        ("Softmax", "k", "y", {}),
    ]
    weights = {"kernel": kernel, "gains": gains, "matrix": matrix, "bias": bias, "scale": np.float32(1 / 255)}
    return onnx_model(["n", 10, 6, channels], nodes, first=[-1, 1, 10, 6], flat=[-1, 48], **weights)


def keras_weights(channels):
    return torch.randn(4, channels, 3, 3), torch.randn(4), torch.randn(48, 5) / 9, torch.randn(5)


@pytest.mark.parametrize("channels", [1, 3])
def test_channels_last(channels):
    kernel, gains, matrix, bias = weights = keras_weights(channels)
    network, x = read(like_keras(channels, *weights).SerializeToString()), 255 * torch.rand(channels, 10, 6)
    maps = F.conv2d(F.pad(x / 255, (0, 1, 0, 1)), kernel, stride=2)
    last = F.max_pool2d(maps, 2, ceil_mode=True).permute(1, 2, 0)
    scores = torch.cat([last, (last * gains).relu()], 2).flatten() @ matrix + bias
    trace = network.trace(x)
    assert_close(trace["conv1"], maps)
    assert_close(trace["dense1"], scores)
    assert trace.explain("dense1", (2,)).bias == bias[2]


def test_kerass_gelu_with_a_transpose_in_the_middle():
    last = {"perm": [0, 2, 3, 1]}
    nodes = [
        ("Mul", "x half", "a", {}),
        ("Transpose", "a", "b", last),
        ("Neg", "x", "c", {}),
        ("Mul", "c root", "d", {}),
        ("Transpose", "d", "e", last),
        ("Erfc", "e", "f", {}),
        ("Mul", "b f", "y", {}),
    ]
    model = onnx_model([1, 3, 5, 6], nodes, half=np.float32(0.5), root=np.float32(0.5**0.5))
    assert [layer.kind for layer in read(model.SerializeToString()).layers] == ["gelu"]


def test_kerass_upsampling_is_one_layer():
    model, x = like_keras_upsampling(), torch.randn(3, 5, 6)
    network = read(model.SerializeToString())
    assert [layer.kind for layer in network.layers] == ["upsample"]
    assert_close(network.trace(x).output, x.repeat_interleave(2, 1).repeat_interleave(2, 2))


def test_a_mean_that_is_only_rounding_is_no_difference():
    """Keras's norms take the mean of what they have already centred."""

    def forward(_, x):
        centred = 100 * x - (100 * x).mean((2, 3), keepdim=True)
        return centred - centred.mean((1, 2), keepdim=True).mean(3, keepdim=True)

    x = torch.randn(3, 20, 20)
    network = read(exported(Written(forward), (1, 3, 20, 20)))
    assert_close(network.trace(x).output, forward(None, x[None])[0], atol=1e-3, rtol=0)


def test_a_mistake_in_the_importer_is_caught(monkeypatch):
    monkeypatch.setattr(Operators, "MaxPool", Operators.AveragePool)
    with pytest.raises(CnnvizError, match="differs from the original at “pool1”"):
        read(exported(Tutorial(), (1, 1, 28, 28)))


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (nn.Upsample(scale_factor=1.3), "Resize .* does not give a whole size"),
        (Written(lambda _, x: x.tan()), "Tan"),
        (Written(lambda _, x: x.argmax(1)), "ArgMax"),
        (Written(lambda _, x: F.conv2d(x, x[:, :, :2, :2])), "Conv .* only its first input"),
        (nn.MaxPool2d(2, dilation=2), "MaxPool .* with dilation"),
    ],
)
def test_an_unsupported_operator_is_named(part, named):
    with pytest.raises(CnnvizError, match=named):
        read(exported(nn.Sequential(part), (1, 1, 8, 8)))


def test_a_mismatched_shape_is_named():
    model = onnx_model([1, 1, 8, 8], [("Conv", "x w", "y", {})], w=torch.ones(2, 3, 3, 3))
    with pytest.raises(CnnvizError, match="2×3×3×3, where its input needs 2×1×3×3"):
        read(model.SerializeToString())
