"""Draw a digit and watch every layer. All of it follows the pointer, so it lives in the browser."""

from cnnviz.ui.page import instrument

instrument("explore")
