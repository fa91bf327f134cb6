import random
from contextlib import suppress

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

from cnnviz import CnnvizError
from cnnviz.importers import limits
from cnnviz.importers.onnx import convert, tensors
from cnnviz.importers.onnx.steps import Operators
from tests.importers.files import exported, mutated, onnx_model, read
from tests.importers.students import Everything, Tutorial, assert_same_answers, unsettled, with_middle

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


def test_a_mistake_in_the_importer_is_caught(monkeypatch):
    monkeypatch.setattr(Operators, "MaxPool", Operators.AveragePool)
    with pytest.raises(CnnvizError, match="differs from the original at “pool1”"):
        read(exported(Tutorial(), (1, 1, 28, 28)))


@pytest.mark.parametrize(
    ("part", "named"),
    [
        (nn.Upsample(scale_factor=2), "Resize"),
        (nn.ConvTranspose2d(1, 1, 2), "ConvTranspose"),
        (nn.ReflectionPad2d(1), "Pad .* in reflect mode"),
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


@pytest.mark.parametrize("where", ["initializer", "attribute"])
def test_a_path_in_the_file_is_never_opened(where, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private").write_bytes(np.float32(7).tobytes())
    outside = onnx.TensorProto(name="w", data_type=1, dims=[1, 1, 1, 1], data_location=1)
    outside.external_data.add(key="location", value="private")
    constant = [("Constant", "", "w", {"value": outside})] if where == "attribute" else []
    model = onnx_model([1, 1, 8, 8], [*constant, ("Conv", "x w", "y", {})])
    model.graph.initializer.extend([] if constant else [outside])
    assert read(model.SerializeToString()) == {"kind": "side-file", "name": "private"}
    assert read(model.SerializeToString(), np.float32(2).tobytes()).weights["conv1.weight"] == 2


HUGE = 10**6


@pytest.mark.parametrize(
    "model",
    [
        onnx_model([1, 3, HUGE, HUGE], [("Relu", "x", "y", {})]),
        onnx_model([1, 1, 8, 8], [("ConstantOfShape", "s", "y", {})], s=[HUGE, HUGE]),
        onnx_model([1, 1, 8, 8], [("Expand", "one s", "y", {})], one=[1], s=[HUGE, HUGE]),
        onnx_model(
            [1, 1, 8, 8], [("Add", "a b", "y", {})], a=np.ones((10**5, 1), "i1"), b=np.ones(10**5, "i1")
        ),
        onnx_model(
            [1, 1, 600, 600], [("Conv", "x w", "y", {"dilations": [300, 300]})], w=torch.ones(1, 1, 2, 2)
        ),
        onnx_model([1, 3, 8, 8], [("Pad", "x p", "y", {})], p=[0, 0, 4000, 4000] * 2),
        onnx_model([1, 1, 2000, 2000], [("MaxPool", "x", "y", {"kernel_shape": [1000, 1000]})]),
    ],
)
def test_a_small_file_cannot_claim_a_lot_of_memory(model):
    with pytest.raises(CnnvizError, match="too large"):
        read(model.SerializeToString())


def test_a_file_of_countless_parts_is_not_parsed(monkeypatch):
    monkeypatch.setattr(tensors, "MOST_FIELDS", 1000)
    with pytest.raises(CnnvizError, match="1,000 parts"):
        read(onnx_model([1, 1, 8, 8], [("Relu", "x", "y", {})] * 300).SerializeToString())


def test_damaged_files_give_a_network_or_a_clear_error():
    rng, opened = random.Random(0), 0
    model = with_middle(lambda x: F.gelu(F.avg_pool2d(F.pad(x, (1, 1)), 6)).view(x.size(0), -1))
    contents = [
        exported(model, (1, 1, 8, 8), opset_version=13, input_names=["x"], dynamic_axes={"x": [0]}),
        like_keras(1, *keras_weights(1)).SerializeToString(),
    ]
    for _ in range(700):
        with suppress(CnnvizError):
            parsed = tensors.parse(mutated(rng.choice(contents), rng))
            tensors.side_file_name(parsed)
            convert.from_onnx(parsed, None, limits.VISITOR).encoded()
            opened += 1
    assert 10 < opened < 600


def test_odd_settings_give_a_network_or_a_clear_error():
    rng, opened = random.Random(0), 0
    for _ in range(200):
        model = like_keras(3, *keras_weights(3))
        node = rng.choice(model.graph.node)
        if rng.random() < 0.4:
            node.op_type = rng.choice(sorted(convert.KNOWN))
        elif rng.random() < 0.4:
            node.input[rng.randrange(len(node.input))] = rng.choice(["", "x", "a", "e", "flat", "kernel"])
        else:
            numbers = [rng.choice([-1, 0, 1, 2, 3, 2**40]) for _ in range(rng.choice([1, 2, 4]))]
            name = rng.choice(["pads", "strides", "dilations", "kernel_shape", "perm", "axis", "group"])
            node.attribute.append(onnx.helper.make_attribute(name, rng.choice([numbers, numbers[0]])))
        with suppress(CnnvizError):
            convert.from_onnx(model, None, limits.VISITOR)
            opened += 1
    assert 0 < opened < 200
