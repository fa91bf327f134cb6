"""What each colour means, in both themes. The page's canvases and the charts both read this."""

from typing import Literal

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
