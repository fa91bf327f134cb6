"""Small ONNX files, mostly of one step, with settings that PyTorch's exporters seldom write."""

import numpy as np

from tests.importers.files import onnx_model

MAPS, CHANNELS_LAST = [1, 4, 5, 6], [1, 5, 6, 3]
_RNG = np.random.default_rng(0)


def normal(*shape):
    return _RNG.standard_normal(shape, np.float32)


def floats(*numbers):
    return np.array(numbers, np.float32)


def step(kind, *constants, opset=19, shape=MAPS, **settings):
    """None is an input that is left out."""
    stored = {f"c{i}": x for i, x in enumerate(constants) if x is not None}
    names = ["-" if x is None else f"c{i}" for i, x in enumerate(constants)]
    nodes = [(kind, " ".join(["x", *names]), "a", settings), ("Neg", "a", "y", {})]
    return onnx_model(shape, nodes, opset, **stored)


def resize(size, mode, places, **settings):
    return step(
        "Resize", None, None, [1, 4, *size], mode=mode, coordinate_transformation_mode=places, **settings
    )


def split(*constants, **settings):
    stored = {"sizes": constants[0]} if constants else {}
    nodes = [
        ("Split", " ".join(["x", *stored]), "a b", settings),
        ("Concat", "b a", "y", {"axis": settings["axis"]}),
    ]
    return onnx_model(MAPS, nodes, 18, **stored)


def like_keras_upsampling():
    nodes = [
        *(("Unsqueeze", "x two", "a", {}), ("Tile", "a rows", "b", {}), ("Reshape", "b tall", "c", {})),
        *(("Unsqueeze", "c three", "d", {}), ("Tile", "d columns", "e", {}), ("Reshape", "e large", "y", {})),
    ]
    repeats = {"rows": [1, 1, 2, 1, 1], "columns": [1, 1, 1, 2, 1]}
    return onnx_model(
        CHANNELS_LAST, nodes, two=[2], three=[3], tall=[1, 10, 6, 3], large=[1, 10, 12, 3], **repeats
    )


STEPS = {
    "tiles of channels last": like_keras_upsampling(),
    "transposed conv": step(
        "ConvTranspose",
        normal(4, 2, 3, 2),
        normal(2),
        strides=[2, 3],
        pads=[1, 0, 1, 0],
        output_padding=[1, 2],
    ),
    "dilated transposed conv": step("ConvTranspose", normal(4, 2, 2, 2), dilations=[2, 3]),
    "lopsided transposed conv": step("ConvTranspose", normal(4, 2, 3, 3), strides=[2, 2], pads=[0, 2, 1, 0]),
    "same transposed conv": step("ConvTranspose", normal(4, 2, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER"),
    "sized transposed conv": step(
        "ConvTranspose", normal(4, 2, 4, 4), strides=[2, 2], auto_pad="SAME_LOWER", output_shape=[11, 12]
    ),
    "conv along a row": step(
        "Conv", normal(2, 1, 3), shape=[1, 1, 8], kernel_shape=[3], pads=[1, 0], strides=[2]
    ),
    "same pool": step("MaxPool", kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_UPPER"),
    "nearest": resize((7, 4), "nearest", "asymmetric", nearest_mode="floor"),
    "nearest centre, doubled": resize((10, 12), "nearest", "half_pixel"),
    "nearest centre": resize((7, 13), "nearest", "half_pixel", nearest_mode="round_prefer_ceil"),
    "bilinear": resize((3, 11), "linear", "half_pixel"),
    "bilinear to the corners": resize((9, 8), "linear", "align_corners"),
    "bicubic": resize((8, 12), "cubic", "pytorch_half_pixel"),
    "resize of some axes": step("Resize", None, floats(2, 1.5), axes=[2, 3], mode="linear"),
    "resize of channels last": step("Resize", None, floats(1, 2, 2, 1), shape=CHANNELS_LAST),
    "upsample": step("Upsample", floats(1, 1, 2, 3), opset=9),
    "reflect": step("Pad", [0, 0, 1, 2, 0, 0, 3, 0], mode="reflect"),
    "edge of channels last": step("Pad", [0, 1, 2, 0, 0, 1, 0, 0], shape=CHANNELS_LAST, mode="edge"),
    "pad with a value": step("Pad", [1, 2], np.float32(0.5), [1]),
    "slice": step("Slice", [1, -4], [2**63 - 1, -1], [1, 3], [2, 1]),
    "slice backwards": step("Slice", [-1], [-(2**63)], [2], [-2]),
    "old slice": step("Slice", opset=9, starts=[1], ends=[3], axes=[2]),
    "split": split([1, 3], axis=1),
    "uneven split": split(axis=2, num_outputs=2),
    "gather": step("Gather", [3, -4, 3], axis=1),
    "tile": step("Tile", [1, 2, 1, 3]),
    "expand": step("Expand", [1, 3, 1, 1], shape=[1, 1, 5, 6]),
    "depth to space": step("DepthToSpace", shape=[1, 8, 5, 6], blocksize=2),
    "pixel shuffle": step("DepthToSpace", shape=[1, 8, 5, 6], blocksize=2, mode="CRD"),
    "space to depth": step("SpaceToDepth", shape=[1, 2, 6, 8], blocksize=2),
    "layer norm of everything": step("LayerNormalization", normal(4, 5, 6), normal(4, 5, 6), axis=1),
    "layer norm of each map": step("LayerNormalization", normal(5, 6), axis=-2),
    "instance norm": step("InstanceNormalization", normal(4), normal(4), epsilon=0.1),
    "prelu": step("PRelu", normal(4, 1, 1)),
    "shared prelu": step("PRelu", normal(1)),
    "prelu for each cell": step("PRelu", normal(4, 5, 6)),
    "keras's hard sigmoid": step("HardSigmoid"),
    "clip": step("Clip", np.float32(-0.5), np.float32(0.3)),
    "clip above": step("Clip", None, np.float32(0.3)),
    "largest of three": step("Max", normal(4, 1, 1), normal(6)),
    "product with a stack of matrices": step("MatMul", normal(4, 6, 2)),
    **{kind: step(kind) for kind in ("Selu", "Softsign", "Softplus", "Abs", "Sin", "Sign", "Erf")},
    **{kind: step(kind, [1]) for kind in ("ReduceSum", "ReduceMin", "ReduceMax", "ReduceMean", "ReduceL2")},
}
