"""How objects show themselves: as plain-text tables, and in a notebook."""

from collections.abc import Sequence

MOST_ROWS = 40


class Displayed:
    """In a notebook it shows as pictures and tables."""

    def _repr_html_(self) -> str:
        from cnnviz.notebook.displays import html_of  # only now, since they are built on nearly everything

        return html_of(self)


def table(heads: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """The first columns are text and the rest are numbers. The middle of a long table is left out."""
    spare = len(rows) - MOST_ROWS
    shown = [heads, *(rows if spare <= 1 else [*rows[: MOST_ROWS // 2], *rows[-MOST_ROWS // 2 :]])]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = [
        "  ".join(
            text.ljust(width) if at < text_columns else text.rjust(width)
            for at, (text, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in shown
    ]
    if spare > 1:
        lines.insert(1 + MOST_ROWS // 2, f"… {spare:,} more")
    return "\n".join(lines)


def number(value: float) -> str:
    return f"{value + 0:.4g}"  # adding 0 turns −0 into 0
