"""A file can ask for any operation with any arguments. It either runs as described, or is refused at once."""

import json
import random
import re
from pathlib import Path

import pytest
import torch
from safetensors.torch import save_file

from cnnviz.errors import CnnvizError
from cnnviz.importers.limits import VISITOR
from cnnviz.network import Network, model_file
from cnnviz.network.layers.operation import result_shape
from cnnviz.network.layers.operations import OPERATIONS

pytestmark = pytest.mark.filterwarnings("ignore:(var|std)")  # of a single value

# These names are in users' files. More may be added, but none may go.
RELEASED = """
    absolute square_root exponential logarithm softplus error_function sine cosine sign round round_down
    power add subtract multiply divide maximum minimum greater choose sum mean largest smallest variance
    length softmax running_sum join pad resize rearrange pick matrix_product convolve
    place_of_largest unpool sample deviation log_softmax
"""
ARGUMENTS = {
    "power": {"exponent": 2.0},
    **{name: {"axes": (1, 2)} for name in ("sum", "mean", "largest", "smallest", "length")},
    **{name: {"axes": (1,), "correction": 1} for name in ("variance", "deviation")},
    **{name: {"axis": 1} for name in ("softmax", "log_softmax", "running_sum", "join")},
    "pad": {"before": (1, 0, 2), "after": (0, 0, 1), "value": 0.5},
    "convolve": {"stride": (1, 2), "padding": (1, 0), "dilation": (1, 1), "groups": 1},
    "place_of_largest": {"size": (2, 3), "stride": (2, 1), "padding": (1, 0), "ceil": True},
    "unpool": {"size": (3, 7)},
    "sample": {"outside": "reflection", "corners": True},
    "resize": {"size": (3, 5), "mode": "bicubic", "corners": False},
    "rearrange": {"start": 1, "sizes": (4, 2), "strides": (1, 16)},
}
SHAPES = [(1, 2, 4, 4), (2, 4, 4), (32,), (8, 4), (4, 8), (2, 1, 4, 4), (1, 4, 4, 2), (2, 2, 2, 2, 2)]
ODD = [
    0,
    1,
    2,
    3,
    -1,
    7,
    2**31,
    10**30,
    0.5,
    -1e39,
    True,
    "out",
    "nearest-exact",
    None,
    [],
    [0, 0],
    [1, 2**31],
    [[1]],
]


def file_with(folder, layer, weights=None, shape=(2, 4, 4)):
    header = {"version": 3, "title": "x", "dataset": None, "task": "image", "classes": []}
    header |= {"input": {"shape": shape}, "layers": [{"kind": "operation", "name": "step", **layer}]}
    save_file(weights or {}, path := folder / "model.safetensors", {"cnnviz": json.dumps(header)})
    return path


def random_layer(name, rng):
    operands = [
        {"shape": rng.choice(SHAPES), "constant": bool(i) and rng.random() < 0.5}
        for i in range(rng.randint(1, 3))
    ]
    arguments = dict(ARGUMENTS.get(name, {}))
    for key in [*arguments, "out"]:
        if rng.random() < 0.15:
            arguments[key] = rng.choice(ODD)
    try:  # mostly the true size, so that the layer gets as far as running
        given = {key: tuple(x) if isinstance(x, list) else x for key, x in arguments.items()}
        output = [torch.Size(result_shape(name, [x["shape"] for x in operands], given)).numel()]
    except CnnvizError:
        output = [32]
    inputs = ["input" for x in operands if not x["constant"]]
    layer = {
        "operation": name,
        "operands": operands,
        "output": output,
        "arguments": arguments,
        "inputs": inputs,
    }
    if rng.random() < 0.15:
        layer[rng.choice(list(layer))] = rng.choice(ODD)
    weights = {
        f"step.constant{i}": 50 * torch.randn(x["shape"]) for i, x in enumerate(operands) if x["constant"]
    }
    return layer, weights


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_random_operation_is_refused_or_runs_with_its_stated_shape_and_a_gradient(name, tmp_path):
    rng, ran = random.Random(name), 0
    torch.manual_seed(0)
    for attempt in range(2000):
        if attempt >= 40 and ran:
            return
        try:
            network = Network.read(file_with(tmp_path, *random_layer(name, rng)))
            VISITOR.check(network.architecture)
        except CnnvizError:
            continue
        batch = torch.rand(3, 2, 4, 4, requires_grad=True)
        outputs = network.forward(batch)["step"]
        assert outputs.shape[1:] == network.architecture.shapes["step"]
        torch.testing.assert_close(network.trace(batch[2]).output, outputs[2], equal_nan=True)
        assert torch.autograd.grad(outputs.sum(), batch)[0].shape == batch.shape
        ran += 1
    pytest.fail("None of them ran.")


@pytest.mark.parametrize("name", ["load", "from_file", "__class__", "torch.save", "cat"])
def test_any_other_name_is_refused_by_that_name(name, tmp_path):
    layer = {"operation": name, "operands": [{"shape": [32]}], "output": [32]}
    with pytest.raises(CnnvizError, match=re.escape(f'no operation named "{name}"')):
        Network.read(file_with(tmp_path, layer))


@pytest.mark.parametrize(
    ("operation", "operands", "output", "arguments", "said"),
    [
        ("rearrange", [[32]], [2], {"start": 31, "sizes": [2], "strides": [1]}, "cannot take"),
        (
            "rearrange",
            [[32]],
            [1, 2**20, 2**20],
            {"start": 0, "sizes": [2**20] * 2, "strides": [0, 0]},
            "limit",
        ),
        (
            "rearrange",
            [[32]],
            [4],
            {"start": 0, "sizes": [2**20] * 2, "strides": [0, 0]},
            "do not make the shape",
        ),
        ("pad", [[32]], [2**31], {"before": [2**31 - 32], "after": [0], "value": 0}, "limit"),
        ("matrix_product", [[8, 4], [4, 2**31]], [8, 1, 2**31], {}, "limit"),
        ("sine", [[32]], [32], {"out": "input"}, "cannot take these arguments"),
    ],
)
def test_sizes_are_checked_from_the_header_alone(operation, operands, output, arguments, said, tmp_path):
    operands = [{"shape": shape, "constant": i > 0} for i, shape in enumerate(operands)]
    layer = {"operation": operation, "operands": operands, "output": output, "arguments": arguments}
    with pytest.raises(CnnvizError, match=said):
        model_file.read_header(file_with(tmp_path, layer))


def test_a_small_product_of_large_matrices_counts_against_a_visitors_limits(tmp_path):
    operands = [{"shape": [3000, 3000]}] * 2
    layer = {
        "operation": "matrix_product",
        "operands": operands,
        "output": [9_000_000],
        "inputs": ["input"] * 2,
    }
    architecture = model_file.read_header(file_with(tmp_path, layer, shape=(1, 3000, 3000))).architecture
    assert architecture.multiply_adds == 3000**3
    with pytest.raises(CnnvizError, match="multiplications"):
        VISITOR.check(architecture)


def test_released_names_stay_and_every_name_is_in_the_docs():
    assert set(RELEASED.split()) <= OPERATIONS.keys()
    docs = Path(__file__).parents[2].joinpath("docs/model-file.md").read_text("utf-8")
    assert [name for name in OPERATIONS if f"`{name}`" not in docs] == []
