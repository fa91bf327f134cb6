"""An evaluation: its accuracy, each class's figures, what is taken for what, and the worst mistakes."""

from cnnviz.evaluation import Evaluation
from cnnviz.figures.words import probability
from cnnviz.notebook.displays.markup import Html, heading, joined, note, short, side_by_side, table, tag
from cnnviz.notebook.displays.pictures import fitted, image_tag, tinted

MOST_CLASSES, PAIRS, MISTAKES = 20, 10, 8
NAME_LETTERS = 10  # over a column of the matrix


def _classes(evaluation: Evaluation) -> Html:
    rows, title = evaluation.class_rows, "Each class"
    if len(rows) > MOST_CLASSES:
        recalls = evaluation.recall[evaluation.by_class(evaluation.labels) > 0]
        title = f"The {MOST_CLASSES} of {len(rows):,} classes with the lowest recall"
        rows = [rows[at] for at in recalls.argsort(stable=True)[:MOST_CLASSES].tolist()]
    rows = [[short(name), *figures] for name, *figures in rows]
    return joined([heading(title), table(["class", "pictures", "precision", "recall"], rows, text_columns=1)])


def _confusion(evaluation: Evaluation) -> Html:
    """Of the classes that occur. If those are many, it is the pairs that are mixed up most."""
    names, wrong = evaluation.classes, ~evaluation.right
    used = sorted({*evaluation.labels.tolist(), *evaluation.predictions.tolist()})
    pairs = evaluation.pairs
    if len(used) > MOST_CLASSES:
        mixed = [(pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]][:PAIRS]
        rows = [[short(names[i]), short(names[j]), f"{count:,}"] for (i, j), count in mixed]
        listed = [heading("Mixed up most"), table(["true", "predicted", "pictures"], rows, text_columns=2)]
        return joined(listed if wrong.any() else [])
    totals, padding = evaluation.by_class(evaluation.labels).tolist(), "padding: 2px 6px; white-space: nowrap"

    def cell(i: int, j: int) -> Html:
        # By the root of the row's share, so that a few mistakes show beside many right answers.
        share = (pairs[i, j] / max(totals[i], 1)) ** 0.5 * (1 if i == j else -1)
        colour = tinted(share, 1, "activation") if pairs[i, j] else ""
        return tag("td", f"{pairs[i, j]:,}", style=f"text-align: right; {padding}; {colour}")

    heads = (tag("th", short(names[j], NAME_LETTERS), title=names[j], style=padding) for j in used)
    lines = (tag("tr", tag("th", short(names[i]), style=padding), *(cell(i, j) for j in used)) for i in used)
    matrix = tag("thead", tag("tr", tag("th"), *heads)), tag("tbody", *lines)
    return joined(
        [
            heading("Confusion", ": rows are true classes, and columns predicted ones"),
            tag("table", *matrix, style="margin: 0 0 8px; font-size: 13px"),
        ]
    )


def _mistakes(evaluation: Evaluation) -> Html:
    rows = []
    for mistake in evaluation.mistakes[:MISTAKES]:
        image = evaluation.pictures.get(mistake.row)
        picture = joined([image_tag(fitted(image), mistake.name), " "] if image else [])
        names = map(short, (mistake.label, mistake.predicted))
        rows.append([joined([picture, short(mistake.name)]), *names, probability(mistake.confidence)])
    listed = table(["picture", "true", "predicted", "confidence"], rows, text_columns=3)
    return joined([heading("The most confident mistakes"), listed] if rows else [])


def evaluation_html(evaluation: Evaluation) -> Html:
    skipped = len(evaluation.skipped)
    return joined(
        [
            heading(evaluation.headline, f" in “{evaluation.title}”" if evaluation.title else ""),
            note(f"{skipped:,} could not be used. .skipped says why.") if skipped else "",
            *map(note, evaluation.notes),
            side_by_side(_classes(evaluation), _confusion(evaluation), _mistakes(evaluation)),
        ]
    )
