"""A design, written out as a PyTorch module that needs nothing from cnnviz."""

import keyword
import re
from dataclasses import replace
from textwrap import dedent, indent

from torch import nn

from cnnviz.network import INPUT, Architecture, InputSpec
from cnnviz.network import layers as kinds
from cnnviz.network.architecture import shape_text
from cnnviz.network.explanation import Shape
from cnnviz.network.layers import Layer
from cnnviz.network.layers.window import Window

PLAIN = {
    "relu": "ReLU",
    "relu6": "ReLU6",
    "silu": "SiLU",
    "sigmoid": "Sigmoid",
    "tanh": "Tanh",
    "flatten": "Flatten",
}

# What torch.nn does not have.
HELPERS = {
    "threshold": """
        class Step(nn.Module):
            def __init__(self, level):
                super().__init__()
                self.level = level

            def forward(self, x):
                return (x - self.level).relu().sign()
        """,
    "rescale": """
        class Rescale(nn.Module):
            def __init__(self, factor, shift):
                super().__init__()
                self.factor, self.shift = factor, shift

            def forward(self, x):
                by_map = [-1] + [1] * (x.ndim - 2)
                return x * x.new_tensor(self.factor).view(by_map) + x.new_tensor(self.shift).view(by_map)
        """,
    "rescale_by_cell": """
        class RescaleByCell(nn.Module):
            def __init__(self, *shape):
                super().__init__()
                self.register_buffer("factors", torch.ones(shape))
                self.register_buffer("shifts", torch.zeros(shape))

            def forward(self, x):
                return x * self.factors + self.shifts
        """,
    "median_pool": """
        class MedianPool2d(nn.Module):
            def __init__(self, size, stride, padding):
                super().__init__()
                self.size, self.stride, self.padding = size, stride, padding

            def forward(self, x):
                x = F.pad(x, [self.padding[1]] * 2 + [self.padding[0]] * 2)
                windows = x.unfold(2, self.size[0], self.stride[0]).unfold(3, self.size[1], self.stride[1])
                return windows.flatten(4).quantile(0.5, dim=4)
        """,
    "local_contrast_norm": """
        class LocalContrastNorm(nn.Module):
            def __init__(self, size, eps):
                super().__init__()
                self.mean = nn.AvgPool2d(size, 1, size // 2, count_include_pad=False)
                self.eps = eps

            def forward(self, x):
                variance = (self.mean(x * x) - self.mean(x) ** 2).clamp(min=0)
                return (x - self.mean(x)) / (variance + self.eps).sqrt()
        """,
}

RENAMING = '''
    def load_state_dict(self, weights, *args, **kwargs):
        """Also takes the weights under the names that the model's file has for them."""
        renamed = {}
        for key, tensor in weights.items():
            layer, _, part = key.rpartition(".")
            renamed[f"{NAMES.get(layer, layer)}.{part}"] = tensor
        return super().load_state_dict(renamed, *args, **kwargs)
    '''


def _call(name: str, *arguments: object, **changed: tuple[object, object]) -> str:
    """A keyword is given as its value and PyTorch's default, and is left out if they are the same."""
    keywords = [f"{key}={value}" for key, (value, default) in changed.items() if value != default]
    return f"{name}({', '.join([*map(str, arguments), *keywords])})"


def _sides(window: Window) -> tuple[int, ...]:
    return (window.padding[1], window.after[1], window.padding[0], window.after[0])


def _step(layer: Layer, shape: Shape) -> str:
    """The layer's line of `forward`."""
    if isinstance(layer, kinds.Concat):
        return f"torch.cat([{layer.inputs[0]}_out, x], dim=1)"
    if layer.joins:
        return f"x + {layer.inputs[1]}_out"
    module = f"self.{layer.name}"
    if not (isinstance(layer, kinds.Conv | kinds.MaxPool | kinds.AvgPool) and layer.window.lopsided):
        return f"{module}(x)"

    # PyTorch's layers pad both sides alike, so this one's input is padded by hand.
    sides = _sides(layer.window)
    value = ", value=-torch.inf" if isinstance(layer, kinds.MaxPool) else ""
    step = f"{module}(F.pad(x, {sides}{value}))"
    if isinstance(layer, kinds.AvgPool) and not layer.count_padding:
        step = f"({step} / {module}(F.pad(torch.ones_like(x), {sides})))"
    return f"{step}[:, :, :{shape[1]}, :{shape[2]}]" if layer.window.ceil else step


def _module(layer: Layer, into: Shape) -> str:
    match layer:
        case kinds.Conv():
            return _call(
                "nn.Conv2d",
                into[0],
                layer.filters,
                kernel_size=(layer.size, None),
                stride=(layer.stride, 1),
                padding=(0 if layer.window.lopsided else layer.padding, 0),
                dilation=(layer.dilation, 1),
                groups=(layer.groups, 1),
                bias=(layer.bias, True),
            )
        case kinds.Dense():
            return _call("nn.Linear", into[0], layer.units, bias=(layer.bias, True))
        case kinds.MaxPool() | kinds.AvgPool():
            name = "nn.MaxPool2d" if layer.rule == "max" else "nn.AvgPool2d"
            return _call(
                name,
                layer.size,
                stride=(layer.stride, None),
                padding=(0 if layer.window.lopsided else layer.padding, 0),
                ceil_mode=(layer.ceil, False),
                count_include_pad=(getattr(layer, "count_padding", True), True),
            )
        case kinds.AdaptivePool():
            return _call(f"nn.Adaptive{'Max' if layer.rule == 'max' else 'Avg'}Pool2d", layer.output)
        case kinds.LeakyReLU():
            return _call("nn.LeakyReLU", layer.slope)
        case kinds.ELU():
            return _call("nn.ELU", layer.alpha)
        case kinds.GELU():
            return _call("nn.GELU", approximate=(repr(layer.approximate), "'none'"))
        case kinds.Rescale(by_cell=True):
            return _call("RescaleByCell", *into)
        case kinds.Rescale():
            return _call("Rescale", layer.factor, layer.shift)
        case kinds.Pad():
            return _call("nn.ZeroPad2d", _sides(layer.window))
        case kinds.MedianPool():
            return _call("MedianPool2d", *layer.window[:3])
        case kinds.GlobalPool():
            return "nn.AdaptiveMaxPool2d(1)" if layer.rule == "max" else "nn.AdaptiveAvgPool2d(1)"
        case kinds.BatchNorm():
            name = "nn.BatchNorm2d" if len(into) == 3 else "nn.BatchNorm1d"
            return _call(name, into[0], eps=(layer.eps, 1e-5), momentum=(layer.momentum, 0.1))
        case kinds.LocalContrastNorm():
            return _call("LocalContrastNorm", layer.size, layer.eps)
        case kinds.LocalResponseNorm():
            return _call("nn.LocalResponseNorm", layer.size, layer.alpha, layer.beta, layer.k)
        case kinds.Dropout():
            return _call("nn.Dropout", layer.rate)
        case kinds.Threshold():
            return _call("Step", layer.level)
        case kinds.Softmax():
            return "nn.Softmax(dim=1)"
    return f"nn.{PLAIN[layer.kind]}()"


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


def pytorch_module(architecture: Architecture) -> str:
    """For the architecture of a design. The module loads the weights of a model file with these layers."""
    names = _python_names(architecture)
    with_weights = dict.fromkeys(key.rpartition(".")[0] for key in architecture.weight_shapes)
    renamed = [f"    {name!r}: {names[name]!r}," for name in with_weights if names[name] != name]
    architecture = Architecture(
        architecture.input,
        [
            replace(x, name=names[x.name], inputs=tuple(names[y] for y in x.inputs))
            for x in architecture.layers
        ],
        architecture.classes,
        architecture.task,
    )
    layers = architecture.layers[:-1]  # PyTorch's loss takes scores, and does the softmax itself
    skipped_from = {
        layer.inputs[0 if isinstance(layer, kinds.Concat) else 1] for layer in layers if layer.joins
    }
    used = {f"{x.kind}_by_cell" if getattr(x, "by_cell", False) else x.kind for x in layers}
    helpers = [dedent(HELPERS[kind]).strip() for kind in HELPERS if kind in used]

    def kept(name: str) -> str:
        return f"x = {name}_out" if name in skipped_from else "x"

    parts, steps = [], ["input_out = x"] if INPUT in skipped_from else []
    for layer in layers:
        shape = architecture.shapes[layer.name]
        if not layer.joins:
            parts.append(f"self.{layer.name} = {_module(layer, architecture.shape_into(layer))}")
        steps.append(f"{kept(layer.name)} = {_step(layer, shape)}  # {shape_text(shape)}")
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
