"""Networks unlike the bundled one, to show that nothing is made for one model."""

from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import (
    Add,
    AvgPool,
    BatchNorm,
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
)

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


def save_all(folder):
    folder.mkdir()
    for name in MODELS:
        build(name).save(folder / f"{name}.safetensors")
    (folder / "damaged.safetensors").write_bytes(b"not a model")
