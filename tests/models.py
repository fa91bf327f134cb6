"""Networks unlike the bundled one, to show that nothing is made for one model."""

from contextlib import contextmanager
from dataclasses import replace

from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import (
    KINDS,
    AdaptivePool,
    Add,
    AvgPool,
    BatchNorm,
    Concat,
    Conv,
    Dense,
    Dropout,
    Flatten,
    GlobalPool,
    LocalContrastNorm,
    LocalResponseNorm,
    MaxPool,
    MedianPool,
    ReLU,
    Sigmoid,
    Softmax,
    Tanh,
    Threshold,
    TransposedConv,
)
from tests.network.cases import random_case

MARKUP = '<img src="http://localhost:9/x" onerror="document.title=1">![](http://localhost:9/y)'

MODELS = {
    "every-kind": Architecture(
        InputSpec((3, 20, 24), "photo", (0.5, 0.4, 0.3), (0.25,)),
        [
            Conv("conv", 6, (3, 5), padding=(1, 2)),
            BatchNorm("batch"),
            ReLU("relu"),
            MaxPool("max", 3, stride=2, padding=1),
            Conv("grouped", 6, 3, padding=2, dilation=2, groups=2, bias=False),
            Add("add", inputs=("max", "grouped")),
            LocalContrastNorm("contrast", 3),
            Tanh("tanh"),
            LocalResponseNorm("response", 3, alpha=1),
            MedianPool("median"),
            Threshold("threshold", 0.1),
            AvgPool("average", 2, stride=1),
            GlobalPool("global"),
            Flatten("flatten"),
            Dense("hidden", 12),
            Sigmoid("sigmoid"),
            Dropout("dropout"),
            Dense("scores", 3),
            Softmax("softmax"),
        ],
        ["cat", "dog", MARKUP],
    ),
    "wide": Architecture(
        InputSpec((3, 128, 128), "photo"),
        [
            Conv("conv1", 32, 7, stride=2, padding=3),
            ReLU("relu1"),
            Conv("conv2", 200, 3, stride=2),
            ReLU("relu2"),
            GlobalPool("pool"),
            Flatten("flatten"),
            Dense("scores", 100),
            Softmax("softmax"),
        ],
        [f"class {number}" for number in range(100)],
    ),
    "no-classes": Architecture(InputSpec((1, 16, 16)), [Conv("conv", 2, 3), ReLU("relu")], task="image"),
}


def build(name):
    return Network.untrained(MODELS[name], seed=1)


def of_all_kinds(seed):
    """A classifier with a side branch for every kind, which ends in a random layer named after the kind."""
    layers, weights = [], {}
    for kind in KINDS:
        case, _, _ = random_case(kind, seed)
        channels, *size = case.input_shape
        names = {name: f"{kind} {name}" for name in case.architecture.shapes} | {"tested": kind}
        layers += [
            AdaptivePool(f"{kind} size", tuple(size), inputs=("input",)),
            Conv(names["input"], channels, 1),
            *(replace(x, name=names[x.name], inputs=tuple(map(names.get, x.inputs))) for x in case.layers),
        ]
        weights |= {key.replace("tested", kind): tensor for key, tensor in case.weights.items()}
    layers += [Flatten("vector", inputs=("input",)), Dense("scores", 3), Softmax("probabilities")]
    architecture = Architecture(InputSpec((3, 20, 24), "photo"), layers, ["cat", "dog", "neither"])
    return Network.untrained(architecture).with_weights(weights)


def segmentation():
    """A small U-Net without padding at the end, so that its output covers only the middle of the input."""
    layers = [
        Conv("down", 4, 3, padding=1),
        MaxPool("pool", 2),
        Conv("auxiliary", 3, 1),
        TransposedConv("up", 4, 2, stride=2, inputs=("pool",)),
        Concat("joined", inputs=("down", "up")),
        Conv("scores", 3, 5, bias=False),
        Softmax("softmax"),
    ]
    spec = InputSpec((1, 28, 28), "handwriting", (0.2,), (0.3,))
    return Network.untrained(Architecture(spec, layers, ["background", "ink", MARKUP], "segmentation"))


def unet():
    """Four levels, with modules named as they usually are."""

    def convs(name, width):
        return [
            x for n in (1, 2) for x in (Conv(f"{name}.conv{n}", width, 3, padding=1), ReLU(f"{name}.relu{n}"))
        ]

    downs = ["inc", "down1", "down2", "down3", "down4"]
    layers = convs("inc", 4)
    for name in downs[1:]:
        layers += [MaxPool(f"{name}.pool", 2), *convs(name, 24)]
    for n, skip in enumerate(reversed(downs[:-1]), 1):
        joined = Concat(f"concat{n}", inputs=(f"{skip}.relu2", f"up{n}.up"))
        layers += [TransposedConv(f"up{n}.up", 8, 2, stride=2), joined, *convs(f"up{n}", 8)]
    layers += [Conv("outc", 3, 1), Softmax("softmax")]
    spec = InputSpec((3, 64, 64), "photo")
    return Network.untrained(Architecture(spec, layers, ["background", "cat", MARKUP], "segmentation"))


def two_heads(side_first=False):
    """A classifier whose backbone also feeds a mask."""
    backbone = [x for n in range(5) for x in (Conv(f"conv{n}", 8, 3, padding=1), ReLU(f"relu{n}"))]
    side = [Conv("mask.0", 4, 1, inputs=("relu4",)), ReLU("mask.1"), Conv("mask", 1, 1)]
    main = [GlobalPool("pool", inputs=("relu4",)), Flatten("flatten"), Dense("scores", 3)]
    heads = [*side, *main] if side_first else [*main, *side]
    layers = [*backbone, *heads, Softmax("softmax", inputs=("scores",))]
    return Network.untrained(Architecture(InputSpec((3, 16, 16), "photo"), layers, ["a", "b", "c"]))


@contextmanager
def saved(network, home, name):
    """For one test only, since the others count the saved models."""
    path = home / "models" / f"{name}.safetensors"
    network.save(path)
    try:
        yield network
    finally:
        path.unlink()


def save_all(folder):
    folder.mkdir()
    for name in MODELS:
        build(name).save(folder / f"{name}.safetensors")
    (folder / "damaged.safetensors").write_bytes(b"not a model")
