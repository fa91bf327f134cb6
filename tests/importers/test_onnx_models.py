"""Modern networks' ONNX exports, against the modules that they came from."""

from collections import Counter

import pytest
import torch
import torch.nn.functional as F
from onnx.reference import ReferenceEvaluator
from torch import nn
from torch.testing import assert_close

from tests.importers.files import exported, exported_by_dynamo, onnx_model, read
from tests.importers.onnx_steps import STEPS
from tests.importers.published import settled, timm, torchvision
from tests.importers.students import Written, assert_same_answers
from tests.importers.unets import UNETS

pytestmark = pytest.mark.filterwarnings("ignore")
OPEN_BATCH = {"input_names": ["x"], "dynamic_axes": {"x": [0]}}
SIZE = (3, 45, 50)  # odd, so that a U-Net's maps do not come back to the same size


def kinds_in(network):
    return Counter(layer.kind for layer in network.layers)


def with_random_norms(model):
    for module in model.modules():
        if isinstance(module, nn.GroupNorm | nn.LayerNorm | nn.InstanceNorm2d):
            for parameter in module.parameters():
                parameter.data.uniform_(0.5, 1.5)
    return model


def exports_of(model, shape, dynamo):
    yield exported(model, (2, *shape), opset_version=11)
    yield exported(model, (2, *shape), opset_version=20, **OPEN_BATCH)
    if dynamo is not None:
        yield exported_by_dynamo(model, (2, *shape), **dynamo)


@pytest.mark.parametrize(
    ("name", "kinds", "dynamo"),
    [
        ("transposed", {"transposed_conv": 1, "pad": 1}, {"dynamic_shapes": ({0: "batch"},)}),
        ("the paper's", {"transposed_conv": 1, "slice": 2}, None),
        ("bilinear", {"upsample": 1, "pad": 1, "group_norm": 6}, {"opset_version": 21}),
        ("nearest", {"upsample": 1, "pad": 1, "instance_norm": 6}, None),
        ("resized", {"upsample": 1, "instance_norm": 6}, None),
    ],
)
def test_a_unet_is_a_segmentation(name, kinds, dynamo):
    torch.manual_seed(0)
    model, x = settled(with_random_norms(UNETS[name]()), torch.randn(4, *SIZE)), torch.randn(SIZE)
    for content in exports_of(model, SIZE, dynamo):
        network = read(content)
        assert (network.architecture.task, network.classes) == ("segmentation", ("0", "1"))
        assert kinds_in(network) == {"conv": 7, "relu": 6, "max_pool": 1, "concat": 1, "softmax": 1} | kinds
        assert_close(network.trace(x)["head"], model(x[None])[0], atol=1e-4, rtol=1e-4)
        assert network.layers[0].name == "down.0"


def mobilenet():
    config, _ = torchvision.models.mobilenetv3._mobilenet_v3_conf("mobilenet_v3_small", width_mult=0.25)
    return torchvision.models.MobileNetV3([config[i] for i in (0, 1, 2, 3, 4)], 16, num_classes=5)


@pytest.mark.parametrize(
    ("make", "kinds", "dynamo"),
    [
        (mobilenet, {"hard_swish": 7, "hard_sigmoid": 3, "multiply": 3}, {}),
        (lambda: timm.create_model("test_efficientnet", num_classes=5), {"silu": 11, "multiply": 2}, None),
        (
            lambda: timm.models.ConvNeXt(depths=(1, 1, 1, 1), dims=(8, 16, 24, 32), num_classes=5),
            {"layer_norm": 9, "pixel_dense": 8, "gelu": 4, "rescale": 4},
            {},
        ),
        (
            lambda: torchvision.models.ShuffleNetV2([2, 1, 1], [8, 16, 32, 48, 64], 5),
            {"channel_shuffle": 4, "slice": 2},
            None,
        ),
    ],
    ids=["MobileNetV3", "EfficientNet", "ConvNeXt", "ShuffleNet"],
)
def test_a_modern_classifier_has_arithmetic_to_show_in_every_layer(make, kinds, dynamo):
    torch.manual_seed(0)
    model = settled(with_random_norms(make()), torch.randn(8, 3, 64, 64))
    for content in exports_of(model, (3, 64, 64), dynamo):
        assert_same_answers(network := read(content), model, (3, 64, 64))
        assert kinds.items() <= kinds_in(network).items() and "operation" not in kinds_in(network)


def by_hand_layer_norm(x):
    centred = x - x.mean(1, keepdim=True)
    return centred / torch.sqrt((centred * centred).mean(1, keepdim=True) + 1e-6)


def about_another_mean(x):
    centred = x - x.mean(1, keepdim=True)
    return centred / torch.sqrt(centred.pow(2).mean(2, keepdim=True) + 1e-6)


@pytest.mark.parametrize("opset", [11, 18])
@pytest.mark.parametrize(
    ("part", "kinds"),
    [
        (lambda: nn.PReLU(4), ["prelu"]),
        (nn.Mish, ["mish"]),
        (nn.Hardswish, ["hard_swish"]),
        (nn.ReLU6, ["relu6"]),
        (lambda: nn.ReflectionPad2d((1, 2, 0, 1)), ["pad"]),
        (lambda: nn.ReplicationPad2d(1), ["pad"]),
        (lambda: nn.ZeroPad2d((-1, 0, 1, 1)), ["slice", "pad"]),
        (lambda: nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, groups=2), ["transposed_conv"]),
        (lambda: nn.GroupNorm(1, 4), ["group_norm"]),
        (lambda: nn.LayerNorm([4, 6, 6]), ["layer_norm"]),
        (lambda: Written(lambda _, x: by_hand_layer_norm(x)), ["layer_norm"]),
        (lambda: Written(lambda _, x: about_another_mean(x)), None),
        (lambda: nn.PixelShuffle(2), ["operation"]),
        (lambda: nn.Upsample(9, mode="bicubic"), ["operation"]),
        (
            lambda: Written(lambda _, x: x * x.amax(1, keepdim=True).sigmoid()),
            ["operation", "sigmoid", "multiply"],
        ),
        (lambda: Written(lambda _, x: (x.flatten(2) @ x.flatten(2).transpose(1, 2))[:, None]), None),
    ],
)
def test_one_part(part, kinds, opset):
    torch.manual_seed(0)
    model, x = with_random_norms(nn.Sequential(nn.Conv2d(1, 4, 3), part(), nn.Tanh())), torch.randn(1, 8, 8)
    network = read(exported(model, (2, 1, 8, 8), opset_version=opset))
    assert_close(network.trace(x).output, model(x[None])[0], atol=1e-5, rtol=1e-4)
    assert kinds is None or kinds_in(network) == Counter(["conv", *kinds, "tanh"])


@pytest.mark.parametrize("name", STEPS)
def test_a_step_gives_what_onnxs_own_reference_does(name):
    model, network = STEPS[name], read(STEPS[name].SerializeToString())
    x = torch.randn(network.input_shape, generator=torch.Generator().manual_seed(1))
    shape = [axis.dim_value for axis in model.graph.input[0].type.tensor_type.shape.dim]
    is_last = "channels last" in name
    given = (x.permute(1, 2, 0) if is_last else x).reshape(shape)
    theirs = torch.tensor(ReferenceEvaluator(model).run(None, {"x": given.numpy()})[0])[0]
    theirs = theirs.permute(2, 0, 1) if is_last else theirs
    assert_close(network.trace(x).output.flatten(), theirs.flatten(), atol=1e-5, rtol=1e-4)


def test_an_old_softmax_is_over_all_the_axes_from_its_own():
    nodes = [("Softmax", "x", "a", {"axis": 2}), ("Neg", "a", "y", {})]
    network, x = read(onnx_model([1, 2, 5, 6], nodes, opset=11).SerializeToString()), torch.randn(2, 5, 6)
    assert_close(network.trace(x).output, -x.flatten(1).softmax(1).view(2, 5, 6))


def test_several_outputs_keep_their_names():
    def forward(m, x):
        maps = m.conv(x).relu()
        return m.fc(maps.mean((2, 3))), F.interpolate(maps, scale_factor=2).sigmoid(), maps

    model, x = Written(forward, conv=nn.Conv2d(1, 3, 3), fc=nn.Linear(3, 5)), torch.randn(1, 8, 8)
    network = read(exported(model, (1, 1, 8, 8), output_names=["scores", "mask", "features"]))
    assert network.architecture.outputs == ["softmax", "mask"]
    for name, theirs in zip(["fc", "mask", "features"], model(x[None]), strict=True):
        assert_close(network.trace(x)[name], theirs[0])
