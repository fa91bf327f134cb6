"""A network: a row for each layer or, if it is deep, for each block."""

from cnnviz.network import INPUT, Architecture, Network
from cnnviz.network.architecture import shape_text
from cnnviz.network.blocks import blocks_of
from cnnviz.network.printing import MOST_ROWS
from cnnviz.notebook.displays.markup import Html, heading, joined, note, short, table, tag

LISTED_CLASSES = 12
BAR = 120  # pixels


def stages_of(architecture: Architecture, most: int) -> list[tuple[str, range, str]]:
    """Each one's label, its layers, and the name of its output. They are blocks if the layers are many."""
    layers = architecture.layers
    if len(layers) > most and (blocks := blocks_of(architecture)):
        return [(block.label, block.span, layers[block.output].name) for block in blocks]
    return [(layer.own_title, range(at, at + 1), layer.name) for at, layer in enumerate(layers)]


def bar(share: float, colour: str) -> Html:
    style = f"display: inline-block; height: 10px; width: {round(share * BAR)}px; background-color: {colour}"
    return tag("span", style=style)


def network_html(network: Network) -> Html:
    architecture, layers = network.architecture, network.layers
    stages = stages_of(architecture, MOST_ROWS)
    is_folded = len(stages) < len(layers)
    counts = [sum(architecture.parameters_in(layers[at]) for at in span) for _, span, _ in stages]
    rows = [[INPUT, "", shape_text(network.input_shape), "", ""]]
    for (label, span, name), count in zip(stages, counts, strict=True):
        names = [label, f"{len(span)} layer{'s' * (len(span) > 1)}"] if is_folded else [name, label]
        weights = [f"{count:,}", tag("div", bar(count / max(counts), "#2a9d90"), style="text-align: left")]
        rows.append(
            [*map(short, names), shape_text(architecture.shapes[name]), *(weights if count else ["", ""])]
        )
    classes = ", ".join(map(short, network.classes[:LISTED_CLASSES]))
    if (spare := len(network.classes) - LISTED_CLASSES) > 0:
        classes += f" and {spare:,} more"
    heads = ["block", "holds"] if is_folded else ["layer", "kind"]
    return joined(
        [
            heading(network.title, f": {len(layers):,} layers, {architecture.parameters:,} weights"),
            table([*heads, "output", "weights", ""], rows, text_columns=2),
            note(f"Classes: {classes}") if classes else "",
            note("network.layers has every layer.") if is_folded else "",
        ]
    )
