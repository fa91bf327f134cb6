"""A stranger's ONNX file reads no path, takes no memory beyond the limits, and fails with a clear error."""

import copy
import math
import random
import tracemalloc
from contextlib import suppress

import numpy as np
import onnx
import pytest
import torch
import torch.nn.functional as F

from cnnviz import CnnvizError
from cnnviz.importers import limits
from cnnviz.importers.onnx import convert, tensors
from tests.importers.files import exported, mutated, onnx_model, read
from tests.importers.onnx_steps import STEPS
from tests.importers.students import with_middle
from tests.importers.test_onnx import keras_weights, like_keras

pytestmark = pytest.mark.filterwarnings("ignore")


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
SMALL = limits.Limits(10**6, 10**5, 10**5, 10**7, 1)


def one_step(kind, inputs, shape=(1, 1, 8, 8), settings=None, **constants):
    return onnx_model(shape, [(kind, inputs, "y", settings or {})], **constants)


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
        one_step("Expand", "x s", s=[1, HUGE, 8, 8, 8]),
        one_step("Tile", "x s", s=[1, 1, HUGE, HUGE]),
        one_step("Gather", "x s", [1, 1, 1000, 1000], {"axis": 1}, s=np.zeros(10**5, "i1")),
        one_step("Resize", "x - - s", [1, 64, 8, 8], s=[1, 64, 4096, 4096]),
        one_step("Resize", "x - - s", settings={"mode": "cubic"}, s=[1, 1, HUGE, HUGE]),
        one_step("ConvTranspose", "x w", settings={"strides": [4096, 4096]}, w=torch.ones(1, 1, 1, 1)),
        one_step("ConvTranspose", "x w", [1, 1, 300, 300], w=torch.ones(1, 1, 300, 300)),
        one_step("Pad", "x p", p=[0, 10**9, 0, 0, 0, 0, 0, 0]),
        one_step("Concat", "x " * 5000, [1, 1, 500, 500], {"axis": 1}),
        one_step("Sum", "x " * 5000, [1, 1, 500, 500]),
        one_step("Mul", "x c", [1, 1, 1000, 1000], c=torch.ones(10**4, 1, 1)),
        one_step("PRelu", "x c", [1, 1, 1000, 1000], c=torch.ones(10**4, 1, 1)),
        one_step("MatMul", "x c", [1, 1, 1000, 1], c=torch.ones(1000, 1, 1000)),
        one_step("Tile", "one s", one=[1], s=[10**12]),
        one_step("Range", "zero many one", zero=0, many=10**12, one=1),
        one_step("ReduceProd", "c", settings={"axes": [0]}, c=np.ones((0, HUGE, HUGE), "i1")),
        onnx_model([1, 1, 2000, 2000], [("Split", "x", " ".join(map(str, range(2000))), {"axis": 2})]),
    ],
)
def test_a_small_file_cannot_claim_a_lot_of_memory(model):
    with pytest.raises(CnnvizError, match="too large"):
        read(model.SerializeToString())


@pytest.mark.parametrize(
    "model",
    [
        one_step("Expand", "one s", one=[1], s=[1] * 20 + [HUGE, HUGE]),
        one_step("Conv", "x w", settings={"kernel_shape": [HUGE, HUGE]}, w=torch.ones(1, 1, 1, 1)),
        one_step("Conv", "x w", settings={"auto_pad": "SAME", "pads": [HUGE] * 4}, w=torch.ones(1, 1, 1, 1)),
    ],
)
def test_sizes_cannot_hide_where_only_the_reference_would_read_them(model):
    with pytest.raises(CnnvizError, match="cannot show"):
        read(model.SerializeToString())


def test_a_pool_with_a_long_stride_lays_out_only_its_own_windows():
    window = {"kernel_shape": [500, 1], "strides": [1, 1000]}
    tracemalloc.start()
    convert.from_onnx(one_step("MaxPool", "x", [1, 1, 1000, 1000], window), None, limits.VISITOR)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # all the windows down the rows would take 1 GB


def test_too_many_weights_are_refused_by_that_limit():
    model = one_step("MatMul", "x w", [1, 1, 20, 20], w=torch.ones(20, 20_000))
    with pytest.raises(CnnvizError, match=r"limit of 100,000 weights\."):
        convert.from_onnx(model, None, SMALL)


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
        *(model.SerializeToString() for model in random.Random(0).sample(list(STEPS.values()), 20)),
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


ODD = [-(2**63), -9, -1, 0, 0, 1, 1, 2, 2, 3, 5, 4096, 2**31, 2**40, 2**63 - 1]


def test_odd_numbers_in_any_step_take_no_memory_beyond_the_limits():
    rng, opened = random.Random(0), 0
    for model in STEPS.values():  # whatever they import or keep is not counted below
        convert.from_onnx(model, None, SMALL)
    tracemalloc.start()  # it sees NumPy, in which the file's own steps are run
    for original in list(STEPS.values()) * 6:
        model = copy.deepcopy(original)
        lists = [x.ints for node in model.graph.node for x in node.attribute if x.ints]
        single = [x for node in model.graph.node for x in node.attribute if x.type == x.INT]
        stored = [x for x in model.graph.initializer if math.prod(x.dims) in range(1, 9)]
        match rng.choice([*lists, *single, *stored, rng.choice(model.graph.node)]):
            case onnx.NodeProto() as node:
                node.op_type = rng.choice(sorted(convert.KNOWN))
            case onnx.AttributeProto() as attribute:
                attribute.i = rng.choice(ODD)
            case onnx.TensorProto() as tensor:
                numbers = onnx.numpy_helper.to_array(tensor).copy()
                numbers.flat[rng.randrange(numbers.size)] = rng.choice(ODD)
                tensor.CopyFrom(onnx.numpy_helper.from_array(numbers, tensor.name))
            case numbers:
                numbers[rng.randrange(len(numbers))] = rng.choice(ODD)
        tracemalloc.reset_peak()
        with suppress(CnnvizError):
            convert.from_onnx(model, None, SMALL).encoded()
            opened += 1
        held, peak = tracemalloc.get_traced_memory()
        assert peak - held < 20e6, model.graph.node
    tracemalloc.stop()
    assert 30 < opened < 5 * len(STEPS)
