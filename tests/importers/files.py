"""Files as exporters write them, and a way to read one as the server's child does."""

import io
import tempfile
import warnings
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from onnx import TensorProto, helper, numpy_helper

from cnnviz.importers import limits, reading
from cnnviz.importers.weights.matching import match
from cnnviz.network import Network


def saved(content, **options):
    torch.save(content, file := io.BytesIO(), **options)
    return file.getvalue()


def exported(model, shape, **options):
    """By PyTorch's older exporter, which is quick."""
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model.eval(), (torch.rand(shape),), file := io.BytesIO(), dynamo=False, **options)
    return file.getvalue()


def exported_by_dynamo(model, shape, **options):
    """By PyTorch's default exporter, which takes a second or two."""
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(model.eval(), (torch.rand(shape),), verbose=False, **options)
    return program.model_proto.SerializeToString()


def onnx_model(shape, nodes, opset=13, **constants):
    """Each node is (operator, inputs, outputs, attributes). The input is x, and - is one left out."""

    def names(text):
        return [name.strip("-") for name in text.split()]

    graph = helper.make_graph(
        [helper.make_node(kind, names(into), names(out), **more) for kind, into, out, more in nodes],
        "test",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(nodes[-1][2].split()[0], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def read(content, side=None, size="", architecture=None, within=limits.VISITOR):
    """A network, if there is enough to make one, and otherwise the reader's answer."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / reading.UPLOAD).write_bytes(content)
        if side is not None:
            (folder / reading.SIDE_FILE).write_bytes(side)
        answer = reading.read_staged(folder, within, size)
        if answer["kind"] == "network":
            return Network.read(folder / reading.FOUND)
        if architecture is None:
            return answer
        tensors = safetensors.torch.load((folder / reading.FOUND).read_bytes())
    shapes = {key: tuple(shape) for key, shape in answer["sets"][0]["shapes"].items()}
    found = match(shapes, answer["ordered"], architecture)
    return Network(found.architecture, {ours: tensors[f"0/{key}"] for ours, key in found.keys.items()})


def mutated(content, rng, within=None):
    """Cut short, or with a few bytes changed, dropped or repeated."""
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 5])):
        at = rng.randrange(min(len(data), within or len(data)) or 1)
        data[at : at + rng.choice([1, 1, 1, 1, 1, 0, 4, len(data)])] = rng.choice(
            [rng.randbytes(1), rng.randbytes(1), bytes([rng.randrange(8)]), b"\xff", b"", data[at : at + 8]]
        )
    return bytes(data)
