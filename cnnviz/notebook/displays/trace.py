"""A trace: the input, a few maps of each layer or block, and the answer."""

from cnnviz.figures.ranking import most_varied, rankers
from cnnviz.figures.scales import limit_of, scale_owners
from cnnviz.figures.words import probability
from cnnviz.importers.shown_example import Example
from cnnviz.network import INPUT, Trace
from cnnviz.network.architecture import shape_text
from cnnviz.network.printing import number
from cnnviz.notebook.displays.markup import Html, heading, joined, note, short, side_by_side, table, tag
from cnnviz.notebook.displays.network import bar, stages_of
from cnnviz.notebook.displays.pictures import fitted, heat_maps, image_tag, legend, strip

MOST_LAYERS, MAPS, CLASSES = 20, 8, 5


def _layer_rows(trace: Trace) -> list[list[str]]:
    architecture = trace.architecture
    owners, ranked_by, rows = scale_owners(architecture), rankers(architecture), []
    for _, _, name in stages_of(architecture, MOST_LAYERS):
        x, limit = trace[name], limit_of(trace[owners[name]])
        if architecture.task in ("classes", "segmentation") and x is trace.output:
            limit = 1  # these are probabilities
        if x.ndim == 3 and x[0].numel() > 1:
            chosen = list(range(len(x)))
            if len(x) > MAPS:
                judged = trace[ranked_by[name]].nan_to_num()
                chosen = sorted(most_varied(judged, MAPS, limit_of(judged)))
            picture = heat_maps(
                x[chosen], limit, "activation", f"Maps {', '.join(map(str, chosen))} of {name}"
            )
        else:
            picture = strip(x, limit, "activation", f"The values of {name}")
        rows.append([joined([short(name), tag("br"), shape_text(x.shape)]), picture, f"±{number(limit)}"])
    return rows


def _answer(trace: Trace) -> Html:
    scores, classes = trace[trace.architecture.scores], trace.architecture.classes
    best = scores.argsort(descending=True, stable=True)[:CLASSES].tolist()
    shares = trace.output.nan_to_num()[best].tolist()
    rows = [
        [short(classes[at]), bar(share, "#3f82d0"), probability(float(trace.output[at]))]
        for at, share in zip(best, shares, strict=True)
    ]
    return table(["class", "", "probability"], rows, text_columns=2)


def trace_html(trace: Trace) -> Html:
    architecture, rows = trace.architecture, _layer_rows(trace)
    answers = architecture.task == "classes" and bool(trace.output.isfinite().all())
    picture = image_tag(
        fitted(Example(trace[INPUT].nan_to_num(), architecture.input).image, 112), "The input"
    )
    given = table([f"{INPUT}, {shape_text(trace[INPUT].shape)}"], [[picture]], text_columns=1)
    said = f": “{short(trace.label)}”, {probability(float(trace.output.max()))}" if answers else ""
    folded = " Each row is a block's output." if len(rows) < len(architecture.layers) else ""
    return joined(
        [
            heading(f"Trace of {len(architecture.layers):,} layers", said),
            side_by_side(given, _answer(trace) if answers else ""),
            table(["layer", "values", "scale"], rows, text_columns=2),
            note("below zero ", legend("activation"), " above zero"),
            note(f"A wide layer shows the {MAPS} maps that vary most.{folded}"),
        ]
    )
