"""From a graph's output to a network, which is then checked against the original's own numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from cnnviz.building.design import short_name
from cnnviz.errors import CnnvizError
from cnnviz.importers.arithmetic import Pending
from cnnviz.importers.endings import as_classifier
from cnnviz.importers.graph import Graph, Node, Value
from cnnviz.importers.labels import numbers_as_names
from cnnviz.network import INPUT, Architecture, InputSpec, Network
from cnnviz.network import layers as kinds

TOLERANCE = 1e-3  # of a layer's largest value. The order of a sum alone changes the sixth digit


def ancestry(last: Node) -> list[Node]:
    """The node and all that it reads, in the order that they ran."""
    found, waiting = {last}, [last]
    while waiting:
        fresh = set(waiting.pop().inputs) - found
        found |= fresh
        waiting += fresh
    return sorted(found, key=lambda node: node.order)


def final(outputs: Sequence[Value | Pending]) -> Value:
    """Of several outputs, as in `return scores, features`, the one that the others lead to."""
    values = [x for x in outputs if isinstance(x, Value)]
    for x in outputs:
        if isinstance(x, Pending):
            raise CnnvizError(x.refusal)
    if not values:
        raise CnnvizError("The model gives no tensor that depends on its input.")
    last = max(values, key=lambda x: x.node.order)
    if not {x.node for x in values} <= set(ancestry(last.node)):
        raise CnnvizError(f"The model has {len(values)} separate outputs, and cnnviz shows one.")
    if last.node.layer is None:
        raise CnnvizError("The model has no layers: its output is its input.")
    return last


def _gives_scores(output: Value) -> bool:
    """A number for each class, or a single one. Maps are not."""
    return output.cells.numel() in (1, *output.cells.shape)


def _ending(graph: Graph, output: Value) -> Node:
    """Bare scores get a softmax."""
    node, graph.name = output.node, None
    if not _gives_scores(output):
        return node
    if not output.in_order:
        raise CnnvizError("The model rearranges its scores at the end, and cnnviz cannot show that.")
    if output.cells.numel() == 1 or isinstance(node.layer, kinds.Softmax | kinds.Sigmoid):
        return node
    return graph.softmax(graph.reshape(output, (1, -1)), 1).node


def _named(nodes: Sequence[Node]) -> dict[Node, str]:
    """By the original's names where there are any, and otherwise by kind: relu1, relu2."""
    names, taken = {nodes[0]: INPUT}, {INPUT}
    counts: Counter[str] = Counter()
    for node in sorted(nodes[1:], key=lambda node: not node.name):
        assert node.layer
        stem = node.name[-150:] if node.name else short_name(node.layer.kind)
        name = stem if node.name or stem in ("flatten", "softmax") else INPUT
        while name in taken:
            counts[stem] += 1
            name = f"{stem}_{counts[stem] + 1}" if node.name else f"{stem}{counts[stem]}"
        names[node] = name
        taken.add(name)
    return names


@dataclass(frozen=True)
class Assembled:
    copy: Network  # step for step, with numbers for class names
    names: dict[Node, str]
    has_sigmoid_scores: bool

    @property
    def network(self) -> Network:
        return as_classifier(self.copy) if self.has_sigmoid_scores else self.copy

    def check(self, x: Tensor, observed: Iterable[tuple[Value, Tensor]]) -> None:
        """`observed` is what the original computed for the picture `x`."""
        trace = self.copy.trace(x)
        for value, theirs in observed:
            if (name := self.names.get(value.node)) is None:
                continue
            ours, theirs = trace[name].flatten()[value.cells.flatten()], theirs.flatten().float()
            theirs = theirs.exp() if value.logged else theirs
            if not theirs.isfinite().all():
                raise CnnvizError(f"The model's own numbers are not all finite at “{name}”.")
            allowed = TOLERANCE * theirs.abs().max() + 1e-7
            if ours.shape != theirs.shape or not (ours - theirs).abs().max() <= allowed:
                raise CnnvizError(
                    f"cnnviz's copy differs from the original at “{name}”, so it is not shown. The model "
                    "does something there that cnnviz cannot follow."
                )


def assemble(graph: Graph, output: Value) -> Assembled:
    nodes = ancestry(_ending(graph, output))
    names, (channels, height, width) = _named(nodes), nodes[0].shape
    layers = [
        replace(node.layer, name=names[node], inputs=tuple(names[x] for x in node.inputs))
        for node in nodes
        if node.layer
    ]
    spec = InputSpec((channels, height, width), "photo", unknown=("preparation", "scaling", "crop"))
    if isinstance(layers[-1], kinds.Softmax):
        architecture = Architecture(spec, layers, numbers_as_names(nodes[-1].shape[0]))
    else:
        architecture = Architecture(spec, layers, task="image")
    graph.limits.check(architecture)
    weights = {
        f"{names[node]}.{key}": x.detach().to(torch.float32, copy=True, memory_format=torch.contiguous_format)
        for node in nodes
        for key, x in node.weights.items()
    }
    sigmoids = isinstance(layers[-1], kinds.Sigmoid) and _gives_scores(output)
    return Assembled(Network(architecture, weights), names, sigmoids)
