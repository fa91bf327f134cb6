"""The confusion matrix: a row for each true class, and a column for each predicted one."""

from collections import Counter
from typing import NamedTuple

import plotly.graph_objects as go
from plotly.colors import make_colorscale, sample_colorscale

from cnnviz.evaluation import Evaluation
from cnnviz.figures import words
from cnnviz.figures.colours import CHART_COLOURS, RAMPS, Theme
from cnnviz.figures.names import short_names
from cnnviz.figures.style import LETTER_WIDTH, label, text_colour_on

SMALLEST_CELL, LARGEST_CELL = 22, 130
WIDEST = 1.5  # times its height
HEIGHT, LOW_HEIGHT = 430, 310  # of all the rows, unless they are very many
LOW_WIDTH = 620  # a screen that leaves less than this, such as a projector's, is low too
MOST_ROWS = 26
FEW_COLUMNS = 10  # further ones, for classes that have no pictures, would only shrink the cells
ROOMY = 500  # a width with room for long names
TITLE_ROOM = 36
DIGIT_WIDTH = 7.2
SHARE_ROOM = 45  # for "99.9%"
RECALL_ROOM = SHARE_ROOM + 12

Ticks = list[tuple[float, str]]


class Grid(NamedTuple):
    """Which classes the matrix has room for."""

    rows: list[int]
    columns: list[int]  # the rows' classes, and then some that are predicted but have no row
    has_others: bool  # a last column holds the predictions that have none, so that each row adds up


def _letters(width: float) -> int:
    return 18 if width > ROOMY else 7


def _names_room(classes: list[str]) -> float:
    return TITLE_ROOM + 0.86 * LETTER_WIDTH * max(map(len, classes))


def grid_for(evaluation: Evaluation, width: float) -> Grid:
    """Every class that occurs or, if there are too many, those of the commonest mistakes."""
    pairs, names = evaluation.pairs, short_names(evaluation.classes, _letters(width))
    room = min(max(int((width - _names_room(names)) / SMALLEST_CELL), 3), MOST_ROWS)
    present = {true for true, _ in pairs}
    rows = sorted(present)
    if len(present) > room:
        confused = [each for pair, _ in pairs.most_common() if pair[0] != pair[1] for each in pair]
        ranked = [each for each in dict.fromkeys(confused + rows) if each in present]
        rows = sorted(ranked[: room - 1])
    answers = Counter[int]()
    for (true, predicted), count in pairs.items():
        if true in rows and predicted not in rows:
            answers[predicted] += count
    spare = min(room - len(rows), max(FEW_COLUMNS - len(rows), 3))
    further = [each for each, _ in answers.most_common(spare if len(answers) <= spare else max(spare - 1, 0))]
    return Grid(rows, rows + further, len(further) < len(answers))


def _count_text(count: int, width: float, height: float) -> str:
    """To fit a cell of this size. The exact number is in the cell's tip."""
    if min(width, height) >= 70:
        return f'<span style="font-size: 140%">{count:,}</span>'
    forms = (f"{count:,}", str(count), f"{count / 1000:.1f}k", f"{count / 1000:.0f}k")
    return next((form for form in forms if DIGIT_WIDTH * len(form) <= width), forms[-1])


def confusion_matrix(evaluation: Evaluation, grid: Grid, width: float, theme: Theme) -> go.Figure:
    """Each cell is a bar, which unlike a heat map's cell stays crisp. Its `customdata` is its two classes."""
    colours, classes, pairs = CHART_COLOURS[theme], evaluation.classes, evaluation.pairs
    totals = evaluation.by_class(evaluation.labels).tolist()
    columns: list[int | None] = [*grid.columns, *[None] * grid.has_others]
    cells = [(true, predicted) for true in grid.rows for predicted in columns]
    others = {true: totals[true] - sum(pairs[true, x] for x in grid.columns) for true in grid.rows}
    counts = [others[true] if predicted is None else pairs[true, predicted] for true, predicted in cells]
    worst = max((count for count, (a, b) in zip(counts, cells, strict=True) if a != b), default=1)

    def level(true: int, predicted: int | None, count: int) -> float:
        """Its place on the ramp, where 0 is deep orange, 0.5 is empty and 1 is deep blue."""
        if not count:
            return 0.5
        return 0.62 + 0.38 * count / totals[true] if true == predicted else 0.44 - 0.4 * count / worst

    def tip(true: int, predicted: int | None, count: int) -> str:
        answer = "another class" if predicted is None else f"<b>{label(classes[predicted][:60])}</b>"
        share = f"{count:,} of {totals[true]:,} ({words.share(count / totals[true])})"
        return f"<b>{label(classes[true][:60])}</b> read as {answer}<br>{share}"

    short = short_names(classes, _letters(width))
    row_names = [short[true] for true in grid.rows]
    column_names = ["others" if predicted is None else short[predicted] for predicted in columns]
    left = _names_room([*row_names, "precision"] if width > ROOMY else row_names)
    height = HEIGHT if width >= LOW_WIDTH else LOW_HEIGHT
    tall = min(max(height / len(grid.rows), SMALLEST_CELL), LARGEST_CELL)
    has_shares = (width - left - RECALL_ROOM) / len(columns) >= 1.3 * SMALLEST_CELL
    cell = min((width - left - RECALL_ROOM * has_shares) / len(columns), WIDEST * tall)  # its width
    tall = min(tall, WIDEST * cell)
    has_precision = width > ROOMY and cell >= SHARE_ROOM
    is_upright = LETTER_WIDTH * max(map(len, column_names)) <= cell
    top = TITLE_ROOM + 8 if is_upright else _names_room(column_names)

    levels = [level(*pair, count) for pair, count in zip(cells, counts, strict=True)]
    fills = sample_colorscale(make_colorscale(RAMPS[theme]["activation"]), levels)
    side = 1 - 3 / tall
    figure = go.Figure()
    figure.add_bar(
        x=[place % len(columns) for place in range(len(cells))],
        base=[place // len(columns) - side / 2 for place in range(len(cells))],
        y=[side] * len(cells),
        width=1 - 3 / cell,
        marker={"color": fills, "line": {"width": 0}},
        customdata=cells,
        hovertext=[tip(*pair, count) for pair, count in zip(cells, counts, strict=True)],
        hoverinfo="text",
    )
    filled = [place for place, count in enumerate(counts) if count]
    figure.add_scatter(
        x=[place % len(columns) for place in filled],
        y=[place // len(columns) for place in filled],
        text=[_count_text(counts[place], cell, tall) for place in filled],
        textfont={"color": [text_colour_on(fills[place]) for place in filled]},
        mode="text",
        hoverinfo="skip",
    )

    right, bottom = len(columns) - 0.5, len(grid.rows) - 0.5
    across: Ticks = [*enumerate(column_names)]
    down: Ticks = [*enumerate(row_names)]
    margin = {"mode": "text", "hoverinfo": "skip", "textfont": {"color": colours.muted}, "cliponaxis": False}
    if has_shares:
        at, recall = right + (SHARE_ROOM / 2 + 8) / cell, evaluation.recall[grid.rows].tolist()
        figure.add_scatter(x=[at] * len(recall), y=[*range(len(recall))], text=_shares(recall), **margin)
        across.append((at, "recall"))
        right += RECALL_ROOM / cell
    if has_precision:
        # A class with no pictures could never be the right answer, so its 0% would say nothing.
        at, precision = (
            bottom + 14 / tall,
            [float(evaluation.precision[x]) if totals[x] else -1 for x in grid.columns],
        )
        figure.add_scatter(
            x=[*range(len(precision))], y=[at] * len(precision), text=_shares(precision), **margin
        )
        down.append((at, "precision"))
        bottom += 28 / tall

    def axis(title: str, ticks: Ticks, start: float, end: float) -> dict[str, object]:
        return {
            "title": {"text": f"<b>{title}</b>", "standoff": 8},
            "tickvals": [at for at, _ in ticks],
            "ticktext": [label(name) for _, name in ticks],
            "ticklabelstandoff": 4,
            "range": [start, end],
            "fixedrange": True,
            "showgrid": False,
        }

    spare = max(width - left - cell * (right + 0.5), 0) / 2
    return figure.update_layout(
        xaxis=axis("Predicted", across, -0.5, right) | {"side": "top", "tickangle": 0 if is_upright else -90},
        yaxis=axis("True class", down, bottom, -0.5),
        height=top + tall * (bottom + 0.5),
        margin={"t": top, "l": left + spare, "r": spare},
        barmode="overlay",
        hovermode="closest",
        showlegend=False,
    )


def _shares(shares: list[float]) -> list[str]:
    return [label(words.share(share).replace("100.0", "100")) if share >= 0 else "–" for share in shares]
