"""What the original model called a layer, as far as its exporter kept that."""

import re

import onnx

from cnnviz.importers.weights.reparametrized import LAYER_SCALE

WEIGHTED = ("Conv", "ConvTranspose", "Gemm", "MatMul")


def is_layer_scale(name: str) -> bool:
    return bool(LAYER_SCALE.search(name))


def name_of(node: onnx.NodeProto) -> str | None:
    # Norms that have not been trained have equal weights, which an exporter stores once, under one name.
    if str(node.op_type).endswith("Normalization") and (module := _module_of(node)):
        return module
    for stored in map(str, node.input[:2]):
        if stored.endswith(".weight") or is_layer_scale(stored):
            return stored.removesuffix(".weight")
    # A weight loses its name when it is transposed, or has a batch norm folded into it.
    return _module_of(node) if node.op_type in WEIGHTED else None


def _module_of(node: onnx.NodeProto) -> str | None:
    """The newer exporter lists the modules' paths. The older calls a step "/layer1/layer1.0/conv1/Conv"."""
    for entry in node.metadata_props:
        if entry.key == "pkg.torch.onnx.name_scopes":
            *paths, _ = re.findall("'([^']*)'", str(entry.value)[-2000:]) or [""]
            return paths[-1] if paths else None
    name, path = str(node.name)[:2000], list[str]()
    for scope in name.split("/")[1:-1] if name.startswith("/") else ():
        if path and scope.startswith(f"{path[-1]}."):  # a Sequential's parts repeat its name
            path.pop()
        path.append(scope)
    return ".".join(path) or None
