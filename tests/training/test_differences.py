import torch
from torch import nn

import cnnviz
from cnnviz.network import Architecture, InputSpec
from cnnviz.network.layers import Add, Conv, Dense, Flatten, MaxPool, ReLU, Softmax
from cnnviz.training.differences import layers_side_by_side


def network(*layers):
    return Architecture(InputSpec((1, 12, 12)), layers, task="image")


def test_an_added_layer_and_a_changed_setting_each_take_one_row():
    rows = layers_side_by_side(
        [
            network(Conv("a", 4, 3), MaxPool("b")),
            network(Conv("x", 4, (3, 3)), ReLU("y"), MaxPool("z", (2, 2), (2, 2))),
            network(Conv("a", 8, 3, bias=False), ReLU("b")),
        ]
    )
    assert rows == [
        ["Input: 1×12×12"] * 3,
        ["Conv: filters 4, size 3", "Conv: filters 4, size 3", "Conv: bias off, filters 8, size 3"],
        [None, "ReLU", "ReLU"],
        ["Max pool", "Max pool", None],
    ]


def test_an_output_layer_lines_up_with_the_other_output_and_not_with_a_hidden_layer():
    def classifier(*hidden):
        return Architecture(
            InputSpec((1, 12, 12)), [Flatten("a"), *hidden, Dense("scores", 2), Softmax("p")], ["x", "y"]
        )

    rows = layers_side_by_side([classifier(), classifier(Dense("b", 32), ReLU("c"))])
    assert [row[0] is None for row in rows] == [False, False, True, True, False, False]
    assert rows[4][0] == rows[4][1]


def test_wiring_is_a_difference():
    short, long = (network(ReLU("a"), ReLU("b"), Add("c", inputs=("b", x))) for x in ("a", "input"))
    assert layers_side_by_side([short, long])[-1] == ["Add: from 1 and 2 back", "Add: from 1 and 3 back"]


def test_an_operation_and_a_resize_read_plainly():
    model = nn.Sequential(nn.Conv2d(1, 4, 1), nn.PixelShuffle(2), nn.Upsample(30), nn.Conv2d(1, 1, 1))
    imported = cnnviz.from_torch(model, torch.rand(1, 1, 12, 12)).architecture
    assert [row[0] for row in layers_side_by_side([imported])][2:4] == [
        "Rearrange: start 0, sizes 12×2×12×2, strides 12×288×1×144, output 1×24×24",
        "Upsample: output 30",
    ]
