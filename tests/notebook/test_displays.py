"""What a network, a trace, an explanation and an evaluation leave in a saved notebook."""

import base64
import io
import os
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import nbformat
import numpy as np
import pytest
import torch
from PIL import Image

import cnnviz
from cnnviz import zoo
from cnnviz.datasets import mnist
from cnnviz.evaluation import Evaluation
from cnnviz.importers.source import with_input
from tests.browser.explore import colours_of, number
from tests.harness import ROOT
from tests.sketches import SEVEN, trace_of

PLAIN_TAGS = {"div", "p", "b", "u", "br", "span", "img", "table", "thead", "tbody", "tr", "th", "td"}
HOSTILE = '<script>alert("x")</script>'


class Shown(HTMLParser):
    """An object's display: its words, its tables as rows of text, and its pictures by their descriptions."""

    def __init__(self, thing):
        super().__init__()
        self.tables, self.pictures, self.words, self.cell = [], {}, "", None
        self.html = thing._repr_html_()
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        assert tag in PLAIN_TAGS and not any(name.startswith("on") for name in attributes)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("td", "th"):
            self.cell = self.tables[-1][-1]
            self.cell.append("")
        elif tag == "img":
            content = base64.b64decode(attributes["src"].removeprefix("data:image/png;base64,"))
            self.pictures[attributes["alt"]] = Image.open(io.BytesIO(content))

    def handle_endtag(self, tag):
        self.cell = None if tag in ("td", "th") else self.cell

    def handle_data(self, text):
        self.words += text
        if self.cell:
            self.cell[-1] += text

    def numbers(self, table):
        return np.array([[number(x) for x in row] for row in self.tables[table]])


def test_a_network_lists_each_layers_weights():
    network = cnnviz.load("digits", "cpu")
    rows = {row[0]: row for row in Shown(network).tables[0]}
    assert rows["conv2"][1:4] == ["Conv", "24×8×8", f"{24 * 8 * 5 * 5 + 24:,}"]
    assert list(rows)[2:] == [layer.name for layer in network.layers]


def test_a_trace_shows_its_maps_in_the_apps_colours():
    trace = trace_of(SEVEN)
    shown = Shown(trace)
    assert shown.tables[1][1][0] == "7"
    limit = next(float(row[2][1:]) for row in shown.tables[2] if row[0].startswith("conv1"))
    sheet = np.array(shown.pictures["Maps 0, 1, 2, 3, 4, 5, 6, 7 of conv1"].convert("RGB"))
    middles = ((np.arange(24) + 0.5) * 56 / 24).astype(int)
    for channel, values in enumerate(trace["conv1"]):
        painted = sheet[np.ix_(middles, 60 * channel + middles)].reshape(-1, 3)
        assert np.abs(painted - colours_of(values / limit, "activation")).max() <= 2


def test_an_explanation_shows_the_window_the_weights_and_their_sum():
    network, trace = cnnviz.load("digits", "cpu"), trace_of(SEVEN)
    shown = Shown(trace.explain("conv1", (3, 4, 9)))
    window, weights = trace["input"][0, 4:9, 9:14], network.weights["conv1.weight"][3, 0]
    assert window.max() > 0.5
    for table, expected in enumerate([window, weights, window * weights]):
        assert np.abs(shown.numbers(table) - expected.numpy()).max() <= 0.0051
    total = float((window * weights).sum() + network.weights["conv1.bias"][3])
    assert shown.words.endswith(f"≈ {total:.4g}".replace("-", "−")) and "-" not in shown.words
    assert shown.words.startswith("conv1[3, 4, 9] is") and "map 4, row 5, column 10" in shown.words


@pytest.mark.parametrize("index", [7, (7,), [7], np.int64(7), torch.tensor(7), torch.tensor([7])])
def test_a_bare_number_is_a_flat_layers_index(index):
    trace = trace_of(SEVEN)
    assert trace.explain("scores", index).value == float(trace["scores"][7])
    with pytest.raises(cnnviz.CnnvizError, match="has no cell"):
        trace.explain("conv1", index)


def test_a_modules_mistakes_are_drawn_as_its_trace_is():
    images, labels = (x[:64] for x in mnist.load("test"))
    images = (images[:, None] / 255 - 0.1307) / 0.3081
    module = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 10))
    traced = Shown(cnnviz.from_torch(module, images).trace(images[0])).pictures["The input"]
    mistakes = Shown(cnnviz.evaluate(module, (images, labels))).pictures.values()
    assert {picture.getpixel((0, 0)) for picture in mistakes} == {traced.getpixel((0, 0))} == {255}


def test_an_evaluation_shows_its_confusion_and_its_worst_mistakes():
    probabilities = torch.tensor([[0.9, 0.1], [0.2, 0.8], [0.4, 0.6], [0.3, 0.7], [0.1, 0.9]])
    evaluation = Evaluation.of(("cat", HOSTILE), probabilities, torch.tensor([0, 0, 0, 1, 1]))
    shown = Shown(replace(evaluation, pictures={1: Image.new("L", (8, 8))}, notes=("They were cropped.",)))
    assert "They were cropped." in shown.words
    classes, confusion, mistakes = shown.tables
    assert "60.00%" in shown.words and classes[1] == ["cat", "3", "100.0%", "33.3%"]
    assert confusion[1:] == [["cat", "1", "2"], [HOSTILE, "0", "2"]]
    assert [row[1:] for row in mistakes[1:]] == [["cat", HOSTILE, "80.0%"], ["cat", HOSTILE, "60.0%"]]
    assert len(shown.pictures) == 1


def test_names_stay_text():
    network = cnnviz.load("digits", "cpu")
    network = with_input(network, network.architecture.input, tuple(f"{HOSTILE}{i}" for i in range(10)))
    network = replace(network, title=HOSTILE)
    assert Shown(network).words.startswith(HOSTILE)
    assert f"{HOSTILE}7" in Shown(trace_of(SEVEN, network)).words


def test_a_large_network_stays_small():
    network = cnnviz.Network.untrained(zoo.FAMOUS["resnet18"].architecture)
    trace = network.trace(torch.rand(network.input_shape, generator=torch.Generator().manual_seed(0)))
    evaluation = Evaluation.of(network.classes, torch.eye(1000).roll(1, 0), torch.arange(1000))
    assert sum(int(row[3].replace(",", "") or 0) for row in Shown(network).tables[0][1:]) == 11_689_512
    for thing in (network, trace, trace.explain("layer4.0.conv2", (0, 3, 3)), evaluation):
        shown = Shown(thing)
        assert len(shown.html) < 300_000 and max(map(len, shown.tables)) <= 21


@pytest.mark.parametrize("name", zoo.BUNDLED)
def test_every_layer_of_every_bundled_model_can_be_shown(name):
    network = cnnviz.load(name, "cpu")
    trace = network.trace(torch.rand(network.input_shape, generator=torch.Generator().manual_seed(0)))
    assert len(Shown(trace).pictures) > 2
    for layer in network.layers:
        explanation = trace.explain(layer.name, (0,) * trace[layer.name].ndim)
        value = f"{explanation.value + 0:.4g}".replace("-", "−")
        assert Shown(explanation).words.startswith(f"{layer.name}{[0] * trace[layer.name].ndim} is {value}")


def test_the_app_needs_no_extra_and_the_widget_says_what_to_install():
    program = """
import sys
sys.modules["anywidget"] = sys.modules["ipywidgets"] = sys.modules["IPython"] = None
import cnnviz, cnnviz.notebook.serving
assert "streamlit" not in sys.modules and "<table" in cnnviz.load("digits", "cpu")._repr_html_()
cnnviz.widget("digits")
"""
    ended = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert "pip install anywidget" in ended.stderr.splitlines()[-1]


def test_the_example_notebook_runs_and_keeps_its_pictures(tmp_path):
    source, saved = ROOT / "examples" / "look-inside.ipynb", tmp_path / "ran.ipynb"
    own = dict.fromkeys(["CNNVIZ_HOME", "IPYTHONDIR", "JUPYTER_DATA_DIR"], str(tmp_path))
    env = os.environ | own | {"CNNVIZ_DEVICE": "cpu", "OMP_NUM_THREADS": "1", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", "from nbclient.cli import main; main()", source, f"--output={saved}"]
    subprocess.run([*command, "--startup_timeout=300"], env=env, check=True)
    cells = [cell for cell in nbformat.read(saved, 4).cells if cell.cell_type == "code"]
    network, evaluation, trace, explanation, widget = (x.outputs[-1].data["text/html"] for x in cells)
    assert all("<table" in x for x in (network, explanation)) and "Your network" in network
    assert [x for cell in cells for x in cell.outputs if x.output_type == "stream"] == []  # so none is red
    training, accuracy = (
        x.data["text/plain"] for x in cells[0].outputs[:-1] if x.data["text/plain"]
    )  # and no bar
    assert "stop button" in training and accuracy.startswith("Test accuracy")
    assert all("data:image/png" in x for x in (evaluation, trace, widget))
    assert float(evaluation.partition("Accuracy ")[2].partition("%")[0]) > 80
    assert "application/vnd.jupyter.widget-view+json" in cells[-1].outputs[-2].data
    assert saved.stat().st_size < 400_000  # with the widget's state, which this way of running it saves
