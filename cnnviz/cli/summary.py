"""`cnnviz summary`."""

import argparse
import json
from typing import Any

from cnnviz import zoo
from cnnviz.network.architecture import shape_text
from cnnviz.terminal import printable


def summary(args: argparse.Namespace) -> int:
    architecture = zoo.architecture_of(args.model)
    layers: list[dict[str, Any]] = [
        {
            "name": layer.name,
            "kind": layer.kind,
            "shape": architecture.shapes[layer.name],
            "parameters": architecture.parameters_in(layer),
        }
        for layer in architecture.layers
    ]
    if args.json:
        print(json.dumps({"parameters": architecture.parameters, "layers": layers}))
        return 0
    rows = [
        ("layer", "kind", "shape", "parameters"),
        ("input", "", shape_text(architecture.input.shape), ""),
        *((printable(x["name"]), x["kind"], shape_text(x["shape"]), f"{x['parameters']:,}") for x in layers),
        ("total", "", "", f"{architecture.parameters:,}"),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "{:{}}  {:{}}  {:{}}  {:>{}}".format(*(x for pair in zip(row, widths, strict=True) for x in pair))
        )
    return 0
