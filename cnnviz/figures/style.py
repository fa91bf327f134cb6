"""The look that all Plotly charts share."""

import html

import plotly.graph_objects as go
from plotly.colors import unlabel_rgb

from cnnviz.figures.colours import CHART_COLOURS, Theme

FONT_SIZE = 12.5
LETTER_WIDTH = 7.6  # of that font, on average and a little over


def label(text: str) -> str:
    """Plotly reads some HTML in its labels, so any name that a user chose must go through this."""
    return html.escape(text, quote=False)


def text_colour_on(fill: str) -> str:
    """White or black, whichever stands out more on a colour such as "rgb(11, 79, 168)"."""
    red, green, blue = (((value / 255 + 0.055) / 1.055) ** 2.4 for value in unlabel_rgb(fill))
    return "#fff" if 0.2126 * red + 0.7152 * green + 0.0722 * blue < 0.179 else "#000"


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red}, {green}, {blue}, {opacity})"


def styled(figure: go.Figure, theme: Theme, scale: float = 1) -> go.Figure:
    """Give it the app's colours, and multiply its type and its height by `scale`."""
    colours, clear = CHART_COLOURS[theme], "rgba(0, 0, 0, 0)"
    font = {"family": "Inter, sans-serif", "size": FONT_SIZE * scale, "color": colours.text}
    axis = {"gridcolor": colours.line, "zeroline": False, "automargin": True, "title": {"font": font}}
    template = {
        "xaxis": axis,
        "yaxis": axis,
        "hoverlabel": {"font": font, "bgcolor": colours.page, "bordercolor": colours.line, "align": "left"},
        "modebar": {"bgcolor": colours.page, "color": colours.muted, "activecolor": colours.text},
    }
    margin = {side: (figure.layout.margin[side] or 0) * scale for side in "lrtb"}
    return figure.update_layout(
        template=go.layout.Template(layout=template),
        font=font,
        height=figure.layout.height * scale,
        margin=margin,
        paper_bgcolor=clear,
        plot_bgcolor=clear,
    )
