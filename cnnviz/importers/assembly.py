"""From a graph's output to a network, which is then checked against the original's own numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from cnnviz.building.design import short_name
from cnnviz.errors import CnnvizError
from cnnviz.importers.endings import as_classifier, as_segmentation, looks_like_segmentation
from cnnviz.importers.graph import LOWEST, Graph
from cnnviz.importers.labels import numbers_as_names
from cnnviz.importers.nodes import Node, Unsupported, Value, value_of
from cnnviz.network import INPUT, Architecture, InputSpec, Network
from cnnviz.network import layers as kinds

TOLERANCE = 1e-3  # of a layer's largest value. The order of a sum alone changes the sixth digit
ROUNDING = 1e-5  # of a mean's largest input. A mean of centred values is nothing but rounding


def ancestry(*ends: Node) -> list[Node]:
    """These nodes and all that they read, in the order that they ran."""
    found, waiting = set(ends), list(ends)
    while waiting:
        fresh = set(waiting.pop().inputs) - found
        found |= fresh
        waiting += fresh
    return sorted(found, key=lambda node: node.order)


def _ends(outputs: Iterable[Value]) -> list[Value]:
    """Without those that lead to others, as in `return scores, features`. They are layers like any other."""
    by_node = {x.node: x for x in outputs}
    if not by_node:
        raise CnnvizError("The model gives no tensor that depends on its input.")
    read = {source for node in ancestry(*by_node) for source in node.inputs}
    ends = [x for node, x in by_node.items() if node not in read]
    if ends[0].node.layer is None and ends[0].in_order:
        raise CnnvizError("The model has no layers: its output is its input.")
    return ends


def _gives_scores(output: Value) -> bool:
    """A number for each class, or a single one. Maps are not."""
    return output.cells.numel() in (1, *output.cells.shape)


def _in_order(graph: Graph, x: Value) -> Value:
    """The output as the original has it, except that channels come first."""
    x = graph.plain(x)
    if _gives_scores(x):
        return value_of(graph.ordered(x))
    if x.cells.ndim == 4 and len(x.cells) == 1:
        is_channels_last = not x.in_order and graph.are_maps(graph.permute(x, (0, 3, 1, 2)))
        return value_of(x.node if is_channels_last else graph.as_maps(x))
    return value_of(graph.ordered(x))


def _ending(graph: Graph, output: Value) -> Node:
    """Bare scores get a softmax."""
    x = _in_order(graph, replace(output, logged=False))
    if (
        not _gives_scores(output)
        or x.cells.numel() == 1
        or isinstance(x.node.layer, kinds.Softmax | kinds.Sigmoid)
    ):
        return x.node
    return graph.softmax(graph.reshape(x, (1, -1)), 1).node


def _is_a_mean(node: Node) -> bool:
    layer = node.layer
    return isinstance(layer, kinds.GlobalPool) or (
        isinstance(layer, kinds.Operation) and layer.operation == "mean"
    )


def _named(nodes: Sequence[Node], labels: Mapping[Node, str | None]) -> dict[Node, str]:
    """By the original's names where there are any, and otherwise by kind: relu1, relu2."""
    names, taken = {nodes[0]: INPUT}, {INPUT}
    counts: Counter[str] = Counter()
    given = {node: node.name or labels.get(node) for node in nodes[1:]}
    for node in sorted(given, key=lambda node: not given[node]):
        assert node.layer
        kind = node.layer.operation if isinstance(node.layer, kinds.Operation) else node.layer.kind
        stem = (given[node] or short_name(kind))[-150:]
        name = stem if given[node] or stem in ("flatten", "softmax") else INPUT
        while name in taken:
            counts[stem] += 1
            name = f"{stem}_{counts[stem] + 1}" if given[node] else f"{stem}{counts[stem]}"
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
        if self.has_sigmoid_scores:
            return as_classifier(self.copy)
        return as_segmentation(self.copy) if looks_like_segmentation(self.copy.architecture) else self.copy

    def check(self, x: Tensor, observed: Iterable[tuple[Value, Tensor]]) -> None:
        """`observed` is what the original computed for the picture `x`."""
        trace = self.copy.trace(x)
        for value, theirs in observed:
            if (name := self.names.get(value.node)) is None:
                continue
            ours, theirs = trace[name].flatten()[value.cells.flatten()], theirs.flatten().float()
            theirs = theirs.exp() if value.logged else theirs.clamp(min=LOWEST)
            if not theirs.isfinite().all():
                raise CnnvizError(f"The model's own numbers are not all finite at “{name}”.")
            allowed = TOLERANCE * theirs.masked_fill(theirs == LOWEST, 0).abs().max() + 1e-7
            if _is_a_mean(value.node):
                allowed += ROUNDING * trace[self.names[value.node.inputs[0]]].abs().max()
            if ours.shape != theirs.shape or not (ours - theirs).abs().max() <= allowed:
                raise CnnvizError(
                    f"cnnviz's copy differs from the original at “{name}”, so it is not shown. The model "
                    "does something there that cnnviz cannot follow."
                )


def assemble(graph: Graph, outputs: Mapping[Value, str | None]) -> Assembled:
    """`outputs` have the original's names, if any. The first is the main one, so it runs last."""
    graph.name = None
    output, *others = _ends(outputs)
    try:
        last, ends = _ending(graph, output), {_in_order(graph, x).node: outputs[x] for x in others}
    except Unsupported as error:
        raise CnnvizError(f"cnnviz cannot show the model's output {error}.") from None
    nodes = sorted(ancestry(last, *ends), key=lambda node: node is last)
    labels = {x.node: label for x, label in outputs.items()} | ends
    names, (channels, height, width) = _named(nodes, labels), nodes[0].shape
    layers = [
        replace(node.layer, name=names[node], inputs=tuple(names[x] for x in node.inputs))
        for node in nodes
        if node.layer
    ]
    spec = InputSpec((channels, height, width), "photo", unknown=("preparation", "scaling", "crop"))
    if isinstance(layers[-1], kinds.Softmax) and len(last.shape) == 1:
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


def at_one_size(network: Network) -> Network:
    """Marked so that it refuses any other size of input."""
    old = network.architecture
    architecture = Architecture(replace(old.input, one_size=True), old.layers, old.classes, old.task)
    return replace(network, architecture=architecture)
