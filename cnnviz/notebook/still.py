"""What a saved notebook shows in a widget's place."""

from torch import Tensor

from cnnviz.importers.given import Given
from cnnviz.inputs import prepare
from cnnviz.notebook.displays.markup import joined, note, output
from cnnviz.notebook.displays.network import network_html
from cnnviz.notebook.displays.trace import trace_html
from cnnviz.server.samples import sources_for

WORDS = "This is a still picture. With a running kernel, this cell is cnnviz's Explore."


def _opening_input(given: Given) -> Tensor | None:
    spec = given.network.architecture.input
    if given.example is not None or spec.unknown:
        return given.example
    return prepare(next(iter(sources_for(given.network).values())), spec)


def still_of(given: Given, name: str) -> dict[str, str]:
    """By its MIME types. `name` is a class, by which the live widget hides it."""
    x = _opening_input(given)
    picture = network_html(given.network) if x is None else trace_html(given.network.trace(x))
    return {"text/html": output(joined([note(WORDS), picture]), name), "text/plain": repr(given.network)}
