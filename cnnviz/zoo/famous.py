"""The networks that every course ends with, as layers alone. Making one takes no memory for weights."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cnnviz.datasets.public import SOURCES
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import (
    GELU,
    Add,
    AvgPool,
    BatchNorm,
    Conv,
    Dense,
    Dropout,
    Flatten,
    GlobalPool,
    Hardsigmoid,
    Hardswish,
    Layer,
    LayerNorm,
    LayerScale,
    LocalResponseNorm,
    MaxPool,
    Multiply,
    PixelDense,
    ReLU,
    Softmax,
    Tanh,
)

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's red, green and blue


class Famous(NamedTuple):
    title: str
    origin: str
    story: str
    architecture: Architecture
    timm_name: str | None = None


@cache
def imagenet_classes() -> list[str]:
    return Path(__file__).with_name("imagenet_classes.txt").read_text("utf-8").splitlines()


def _ending(classes: int) -> list[Layer]:
    return [Dense("scores", classes), Softmax("softmax")]


def _dense_pair(first: int) -> list[Layer]:
    """AlexNet's two hidden dense layers, which VGG kept."""
    return [
        x for n in (first, first + 1) for x in (Dense(f"fc{n}", 4096), ReLU(f"relu{n}"), Dropout(f"drop{n}"))
    ]


def lenet5() -> Architecture:
    layers = [
        *(Conv("conv1", 6, 5), Tanh("tanh1"), AvgPool("pool1")),
        *(Conv("conv2", 16, 5), Tanh("tanh2"), AvgPool("pool2")),
        *(Flatten("flatten"), Dense("dense1", 120), Tanh("tanh3"), Dense("dense2", 84), Tanh("tanh4")),
    ]
    return Architecture(InputSpec((1, 32, 32)), [*layers, *_ending(10)], tuple("0123456789"))


def tiny_cifar() -> Architecture:
    layers: list[Layer] = []
    for n in range(1, 7):
        layers += [Conv(f"conv{n}", 10, 3, padding=1), ReLU(f"relu{n}")]
        layers += [MaxPool(f"pool{n // 2}")] if n % 2 == 0 else []
    spec = InputSpec((3, 32, 32), "photo", (0.5,), (0.25,))
    return Architecture(spec, [*layers, Flatten("flatten"), *_ending(10)], SOURCES["cifar10"].summary.classes)


def alexnet(as_published: bool) -> Architecture:
    """The paper's was split over two GPUs, hence its groups. torchvision's is narrower, and in one piece."""
    widths, groups = ((96, 256, 384, 384, 256), 2) if as_published else ((64, 192, 384, 256, 256), 1)
    convs = [
        Conv("conv1", widths[0], 11, stride=4, padding=0 if as_published else 2),
        Conv("conv2", widths[1], 5, padding=2, groups=groups),
        Conv("conv3", widths[2], 3, padding=1),
        Conv("conv4", widths[3], 3, padding=1, groups=groups),
        Conv("conv5", widths[4], 3, padding=1, groups=groups),
    ]
    layers: list[Layer] = []
    for n, conv in enumerate(convs, 1):
        layers += [conv, ReLU(f"relu{n}")]
        # The paper's α of 0.0001 multiplies a sum of five squares, where PyTorch's multiplies their mean.
        layers += [LocalResponseNorm(f"norm{n}", 5, 5e-4, 0.75, 2)] if as_published and n <= 2 else []
        layers += [MaxPool(f"pool{n}", 3, stride=2)] if n in (1, 2, 5) else []
    dense = _dense_pair(6)
    if not as_published:  # it drops out before each hidden dense layer, not after
        dense = [dense[i] for i in (2, 0, 1, 5, 3, 4)]
    side = 227 if as_published else 224
    spec = InputSpec((3, side, side), "photo", MEAN, STD, crop=side / 256)
    return Architecture(spec, [*layers, Flatten("flatten"), *dense, *_ending(1000)], imagenet_classes())


def vgg16() -> Architecture:
    layers: list[Layer] = []
    for block, (filters, depth) in enumerate([(64, 2), (128, 2), (256, 3), (512, 3), (512, 3)], 1):
        for n in range(1, depth + 1):
            layers += [Conv(f"conv{block}_{n}", filters, 3, padding=1), ReLU(f"relu{block}_{n}")]
        layers.append(MaxPool(f"pool{block}"))
    spec = InputSpec((3, 224, 224), "photo", MEAN, STD, crop=0.875)
    layers += [Flatten("flatten"), *_dense_pair(6), *_ending(1000)]
    return Architecture(spec, layers, imagenet_classes())


def _residual_block(name: str, source: str, filters: int, stride: int) -> list[Layer]:
    layers = [
        Conv(f"{name}.conv1", filters, 3, stride, 1, bias=False),
        BatchNorm(f"{name}.bn1"),
        ReLU(f"{name}.relu1"),
        Conv(f"{name}.conv2", filters, 3, 1, 1, bias=False),
        BatchNorm(f"{name}.bn2"),
    ]
    if stride > 1:  # the skip connection has to change shape too
        layers += [
            Conv(f"{name}.downsample.0", filters, 1, stride, bias=False, inputs=(source,)),
            BatchNorm(source := f"{name}.downsample.1"),
        ]
    return [*layers, Add(f"{name}.add", inputs=(f"{name}.bn2", source)), ReLU(f"{name}.relu2")]


def resnet18() -> Architecture:
    layers = [
        Conv("conv1", 64, 7, 2, 3, bias=False),
        BatchNorm("bn1"),
        ReLU("relu1"),
        MaxPool("pool1", 3, 2, 1),
    ]
    for stage, filters in enumerate((64, 128, 256, 512), 1):
        for block in (0, 1):
            stride = 2 if stage > 1 and block == 0 else 1
            layers += _residual_block(f"layer{stage}.{block}", layers[-1].name, filters, stride)
    spec = InputSpec((3, 224, 224), "photo", MEAN, STD, crop=0.95, resampling="bicubic")
    layers += [GlobalPool("pool2"), Flatten("flatten"), *_ending(1000)]
    return Architecture(spec, layers, imagenet_classes())


class MobileBlock(NamedTuple):
    """A row of the paper's table."""

    name: str
    size: int
    stride: int
    expanded: int  # maps inside the block
    squeezed: int  # values in its squeeze-and-excite, or 0 for none
    filters: int
    activation: Callable[[str], Layer]


_MOBILE_BLOCKS = [
    MobileBlock("blocks.0.0", 3, 2, 16, 8, 16, ReLU),
    MobileBlock("blocks.1.0", 3, 2, 72, 0, 24, ReLU),
    MobileBlock("blocks.1.1", 3, 1, 88, 0, 24, ReLU),
    MobileBlock("blocks.2.0", 5, 2, 96, 24, 40, Hardswish),
    MobileBlock("blocks.2.1", 5, 1, 240, 64, 40, Hardswish),
    MobileBlock("blocks.2.2", 5, 1, 240, 64, 40, Hardswish),
    MobileBlock("blocks.3.0", 5, 1, 120, 32, 48, Hardswish),
    MobileBlock("blocks.3.1", 5, 1, 144, 40, 48, Hardswish),
    MobileBlock("blocks.4.0", 5, 2, 288, 72, 96, Hardswish),
    MobileBlock("blocks.4.1", 5, 1, 576, 144, 96, Hardswish),
    MobileBlock("blocks.4.2", 5, 1, 576, 144, 96, Hardswish),
]


def _squeeze_and_excite(name: str, source: str, maps: int, squeezed: int) -> list[Layer]:
    return [
        GlobalPool(f"{name}.pool"),
        Conv(f"{name}.conv_reduce", squeezed, 1),
        ReLU(f"{name}.act1"),
        Conv(f"{name}.conv_expand", maps, 1),
        Hardsigmoid(f"{name}.gate"),
        Multiply(f"{name}.multiply", inputs=(source, f"{name}.gate")),
    ]


def _mobile_block(block: MobileBlock, source: str, channels: int) -> list[Layer]:
    name, size, stride, expanded, squeezed, filters, activation = block
    expands = expanded != channels  # all but the first block do
    layers: list[Layer] = []
    if expands:
        layers += [Conv(f"{name}.conv_pw", expanded, 1, bias=False), BatchNorm(f"{name}.bn1")]
        layers.append(activation(f"{name}.act1"))
    n = 2 if expands else 1
    layers.append(Conv(f"{name}.conv_dw", expanded, size, stride, size // 2, groups=expanded, bias=False))
    layers += [BatchNorm(f"{name}.bn{n}"), activation(f"{name}.act{n}")]
    if squeezed:
        layers += _squeeze_and_excite(f"{name}.se", layers[-1].name, expanded, squeezed)
    layers.append(Conv(f"{name}.conv_pwl" if expands else f"{name}.conv_pw", filters, 1, bias=False))
    layers.append(BatchNorm(f"{name}.bn{n + 1}"))
    if stride == 1 and filters == channels:
        layers.append(Add(f"{name}.add", inputs=(layers[-1].name, source)))
    return layers


def mobilenetv3_small() -> Architecture:
    channels = 16
    layers = [Conv("conv_stem", channels, 3, 2, 1, bias=False), BatchNorm("bn1"), Hardswish("act1")]
    for block in _MOBILE_BLOCKS:
        layers += _mobile_block(block, layers[-1].name, channels)
        channels = block.filters
    layers += [
        *(Conv("blocks.5.0.conv", 576, 1, bias=False), BatchNorm("blocks.5.0.bn1")),
        *(Hardswish("blocks.5.0.act1"), GlobalPool("global_pool")),
        *(Conv("conv_head", 1024, 1), Hardswish("act2"), Flatten("flatten"), *_ending(1000)),
    ]
    spec = InputSpec((3, 224, 224), "photo", MEAN, STD, crop=0.875, resampling="bicubic")
    return Architecture(spec, layers, imagenet_classes())


def _convnext_block(name: str, source: str, maps: int) -> list[Layer]:
    return [
        Conv(f"{name}.conv_dw", maps, 7, padding=3, groups=maps),
        LayerNorm(f"{name}.norm", eps=1e-6),
        PixelDense(f"{name}.mlp.fc1", 4 * maps),
        GELU(f"{name}.mlp.act"),
        PixelDense(f"{name}.mlp.fc2", maps),
        LayerScale(f"{name}.gamma"),
        Add(f"{name}.add", inputs=(f"{name}.gamma", source)),
    ]


def convnext_tiny() -> Architecture:
    layers: list[Layer] = [Conv("stem.0", 96, 4, stride=4), LayerNorm("stem.1", eps=1e-6)]
    for stage, (maps, depth) in enumerate([(96, 3), (192, 3), (384, 9), (768, 3)]):
        if stage:
            layers.append(LayerNorm(f"stages.{stage}.downsample.0", eps=1e-6))
            layers.append(Conv(f"stages.{stage}.downsample.1", maps, 2, stride=2))
        for block in range(depth):
            layers += _convnext_block(f"stages.{stage}.blocks.{block}", layers[-1].name, maps)
    layers += [GlobalPool("head.global_pool"), LayerNorm("head.norm", eps=1e-6), Flatten("flatten")]
    spec = InputSpec((3, 224, 224), "photo", MEAN, STD, crop=0.875, resampling="bicubic")
    return Architecture(spec, [*layers, *_ending(1000)], imagenet_classes())


FAMOUS = {
    "lenet5": Famous(
        "LeNet-5",
        "LeCun, Bottou, Bengio and Haffner, 1998",
        "Made to read the digits on cheques. Convolve, pool, repeat, and finish with dense layers: every "
        "later network keeps the pattern. This is the simplified form that courses teach.",
        lenet5(),
    ),
    "tiny-cifar": Famous(
        "Tiny CIFAR",
        "A lecture example",
        "Three rounds of two convolutions and a pool, each with only ten filters. It is small enough to "
        "count by hand.",
        tiny_cifar(),
    ),
    "alexnet": Famous(
        "AlexNet",
        "Krizhevsky, Sutskever and Hinton, 2012",
        "LeNet's plan with a thousand times the weights, and with ReLU and dropout. It won ImageNet by a "
        "wide margin. It was split over two GPUs, which is why three convolutions are in two groups.",
        alexnet(as_published=True),
    ),
    "alexnet-torchvision": Famous(
        "AlexNet (torchvision)",
        "After Krizhevsky, 2014",
        "The narrower AlexNet that has published weights. It has no groups and no response normalization.",
        alexnet(as_published=False),
    ),
    "vgg16": Famous(
        "VGG-16",
        "Simonyan and Zisserman, 2014",
        "Only 3×3 filters, in thirteen convolutions. Two of them see as much as one 5×5, with fewer weights. "
        "After each pool the sides halve, and the maps double until there are 512.",
        vgg16(),
        "vgg16",
    ),
    "resnet18": Famous(
        "ResNet-18",
        "He, Zhang, Ren and Sun, 2015",
        "Each pair of convolutions adds its result to its own input, so gradients have a short way back "
        "however deep it is. A global pool takes the place of the large dense layers.",
        resnet18(),
        "resnet18",
    ),
    "mobilenetv3-small": Famous(
        "MobileNetV3-Small",
        "Howard, Sandler, Chu and others, 2019",
        "Made for phones. Each block filters every map by itself, and leaves the mixing of maps to cheap "
        "1×1 convolutions. In most, a side branch looks at the whole picture and turns maps up or down.",
        mobilenetv3_small(),
        "mobilenetv3_small_100",
    ),
    "convnext-tiny": Famous(
        "ConvNeXt-Tiny",
        "Liu, Mao, Wu and others, 2022",
        "A ResNet rebuilt with ideas from vision transformers. It cuts the picture into 4×4 patches. Each "
        "block then has a 7×7 filter for each map, a layer norm, and two dense layers at every pixel.",
        convnext_tiny(),
        "convnext_tiny",
    ),
}
