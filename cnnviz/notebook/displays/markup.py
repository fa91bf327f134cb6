"""Building HTML. A plain string always becomes text, so a name can never be markup."""

import html
from collections.abc import Iterable, Sequence

MOST_LETTERS = 60  # of a name in a table


class Html(str):
    """Markup that was built here."""


def tag(name: str, *children: str, **attributes: object) -> Html:
    written = "".join(f' {key.rstrip("_")}="{html.escape(str(x))}"' for key, x in attributes.items() if x)
    if name in ("img", "br"):
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{joined(children)}</{name}>")


def joined(children: Iterable[str]) -> Html:
    return Html("".join(child if isinstance(child, Html) else html.escape(child) for child in children))


def output(content: Html, name: str = "") -> Html:
    """The classes keep a name with dollar signs from being typeset as maths."""
    classes = f"tex2jax_ignore mathjax_ignore {name}".strip()
    return tag("div", content, class_=classes, style="max-width: 100%; overflow-x: auto")


def short(name: str, letters: int = MOST_LETTERS) -> str:
    return name if len(name) <= letters else f"{name[: letters - 1]}…"


def heading(title: str, rest: str = "") -> Html:
    return tag("p", tag("b", title), rest, style="margin: 8px 0 4px")


def note(*words: str) -> Html:
    return tag("p", *words, style="margin: 4px 0; font-size: 13px")


def table(heads: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> Html:
    """The first columns are text and the rest are numbers."""

    def row(cells: Sequence[str], kind: str) -> Html:
        sides = ["left" if at < text_columns else "right" for at in range(len(cells))]
        styles = [f"text-align: {side}; padding: 2px 8px; white-space: nowrap" for side in sides]
        return tag("tr", *(tag(kind, x, style=style) for x, style in zip(cells, styles, strict=True)))

    body = tag("tbody", *(row(cells, "td") for cells in rows))
    return tag("table", tag("thead", row(heads, "th")), body, style="margin: 0 0 8px; font-size: 13px")


def side_by_side(*parts: str) -> Html:
    """They wrap where there is no room."""
    style = "display: inline-block; vertical-align: top; margin-right: 24px"
    return tag("div", *(tag("div", part, style=style) for part in parts if part))
