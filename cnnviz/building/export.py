"""A design, written out as a PyTorch module that needs nothing from cnnviz."""

import keyword
import re
from collections.abc import Sequence
from textwrap import dedent, indent

from torch import nn

from cnnviz.network import INPUT, Architecture, InputSpec
from cnnviz.network.architecture import shape_text
from cnnviz.network.layers import Layer

RENAMING = '''
    def load_state_dict(self, weights, *args, **kwargs):
        """Also takes the weights under the names that the model's file has for them."""
        renamed = {}
        for key, tensor in weights.items():
            layer, _, part = key.rpartition(".")
            renamed[f"{NAMES.get(layer, layer)}.{part}"] = tensor
        return super().load_state_dict(renamed, *args, **kwargs)
    '''


def _python_names(architecture: Architecture) -> dict[str, str]:
    """A model from elsewhere has layers named "features.0" or "/fc/Gemm", which no attribute can be."""
    names, reserved = {INPUT: INPUT}, {*keyword.kwlist, *dir(nn.Module())}
    for layer in architecture.layers:
        name = "_".join(re.findall(r"[A-Za-z0-9]+", layer.name))
        name = name if name[:1].isalpha() else f"layer{name}"
        while (
            name in reserved or name in names.values() or (name != layer.name and name in architecture.shapes)
        ):
            name += "_"
        names[layer.name] = name
    return names


def _docstring(spec: InputSpec) -> str:
    lines = [f"From a batch of {shape_text(spec.shape)} pictures to scores, before the softmax."]
    steps = {
        "Take 1 - x.": spec.inverted,
        "Swap the rows and the columns.": spec.transposed,
        "Put blue first.": spec.bgr,
        f"Subtract {list(spec.mean)}, and divide by {list(spec.std)}.": any(spec.mean)
        or set(spec.std) != {1},
    }
    if needed := [step for step, applies in steps.items() if applies]:
        lines += ["", "Prepare pixels from 0 to 1 like this:", *needed, ""]
    return '"""' + "\n".join(lines) + '"""'


def _helpers(layers: Sequence[Layer], parts: list[str]) -> list[str]:
    """The classes that the layers bring with them, if the network uses them."""
    classes = [source for layer in layers for source in dedent(layer.helper).strip().split("\n\n\n")]
    used = {f"class {name}(" for part in parts for name in re.findall(r"= (\w+)\(", part)}
    return [source for source in dict.fromkeys(classes) if source.startswith(tuple(used))]


def pytorch_module(architecture: Architecture) -> str:
    """For the architecture of a design. The module loads the weights of a model file with these layers."""
    names = _python_names(architecture)
    with_weights = dict.fromkeys(key.rpartition(".")[0] for key in architecture.weight_shapes)
    renamed = [f"    {name!r}: {names[name]!r}," for name in with_weights if names[name] != name]
    layers = architecture.layers[:-1]  # PyTorch's loss takes scores, and does the softmax itself
    before = dict(zip((layer.name for layer in layers), architecture.shapes, strict=False))
    skipped_from = {source for layer in layers for source in layer.inputs if source != before[layer.name]}

    parts, steps = [], ["input_out = x"] if INPUT in skipped_from else []
    for layer in layers:
        name, shapes = names[layer.name], architecture.shapes_into(layer)
        if module := layer.module(shapes):
            parts.append(f"self.{name} = {module}")
        inputs = ["x" if source == before[layer.name] else f"{names[source]}_out" for source in layer.inputs]
        kept = f"x = {name}_out" if layer.name in skipped_from else "x"
        call = layer.call(f"self.{name}", inputs, shapes)
        steps.append(f"{kept} = {call}  # {shape_text(architecture.shapes[layer.name])}")
    helpers = _helpers(layers, parts)
    network = [
        "class Net(nn.Module):",
        indent(_docstring(architecture.input), "    "),
        "",
        "    def __init__(self):",
        *(f"        {line}" for line in ("super().__init__()", *parts)),
        "",
        "    def forward(self, x):",
        *(f"        {line}" for line in (*steps, "return x")),
    ]
    if renamed:
        network += ["", indent(dedent(RENAMING).strip(), "    "), "", "", "NAMES = {", *renamed, "}"]
    needs = {"torch.": "import torch", "F.": "import torch.nn.functional as F"}
    imports = [line for use, line in needs.items() if any(use in code for code in (*helpers, *steps))]
    return "\n\n\n".join(["\n".join([*imports, "from torch import nn"]), *helpers, "\n".join(network)]) + "\n"
