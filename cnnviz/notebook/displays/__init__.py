"""How cnnviz's objects look in a notebook.

Plain tables and PNGs, with no script and no style sheet, so that they are still there with no kernel, in a
notebook that is not trusted, and on GitHub.
"""

from cnnviz.evaluation import Evaluation
from cnnviz.network import Network, Trace
from cnnviz.network.explanation import Explanation
from cnnviz.notebook.displays.evaluation import evaluation_html
from cnnviz.notebook.displays.explanation import explanation_html
from cnnviz.notebook.displays.markup import output
from cnnviz.notebook.displays.network import network_html
from cnnviz.notebook.displays.trace import trace_html


def html_of(thing: object) -> str:
    if isinstance(thing, Network):
        return output(network_html(thing))
    if isinstance(thing, Trace):
        return output(trace_html(thing))
    if isinstance(thing, Explanation):
        return output(explanation_html(thing))
    assert isinstance(thing, Evaluation)
    return output(evaluation_html(thing))
