"""What each colour means, in both themes. The page's canvases and the charts both read this."""

from typing import Literal, NamedTuple

Theme = Literal["light", "dark"]
Ramp = Literal["activation", "weight", "ink"]

# A ramp runs from its most negative value, through zero in the middle, to its most positive.
RAMPS = {
    "light": {
        "activation": ["#c2410c", "#f2a36b", "#f3f5f8", "#6ea6e0", "#0b4fa8"],
        "weight": ["#7c4a0a", "#d3ac68", "#f3f5f8", "#63bdb2", "#04675f"],
        "ink": ["#f3f5f8", "#1a2130"],
    },
    "dark": {
        "activation": ["#ffb066", "#b65a1c", "#1b212d", "#2a6fc4", "#9ccfff"],
        "weight": ["#ecc887", "#8f672b", "#1b212d", "#1c8379", "#86ecdd"],
        "ink": ["#1b212d", "#f1f4f9"],
    },
}


class ChartColours(NamedTuple):
    page: str
    text: str
    muted: str
    line: str
    activation: str
    weight: str
    others: tuple[str, ...]

    @property
    def series(self) -> tuple[str, ...]:
        """For lines that are to be told apart."""
        return (self.activation, *self.others, self.weight, self.muted)


# Plotly cannot read the style sheets' variables, so these repeat them.
CHART_COLOURS: dict[Theme, ChartColours] = {
    "light": ChartColours(
        page="#ffffff",
        text="#1a2130",
        muted="#586377",
        line="#dbe0e8",
        activation="#0b4fa8",
        weight="#0a8a7c",
        others=("#c2410c", "#c02d8a", "#8a7500"),
    ),
    "dark": ChartColours(
        page="#0f131b",
        text="#e9edf4",
        muted="#9da8ba",
        line="#303949",
        activation="#7db8f7",
        weight="#5fd9c8",
        others=("#ffa85c", "#f58fcd", "#e3d060"),
    ),
}
