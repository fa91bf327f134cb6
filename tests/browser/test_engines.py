"""Drawing, pinning and exporting in WebKit, which is Safari's engine, and in Firefox."""

import io
import xml.etree.ElementTree as ET
from itertools import pairwise

import numpy as np
import pytest
import requests
from PIL import Image

import cnnviz
from tests.browser import webdriver
from tests.browser.explore import ASK_FOR_ARITHMETIC, UNDER_TILES, colours_of, eventually, number
from tests.sketches import SEVEN, trace_of

LISTEN = """() => {
    window.errors = [];
    addEventListener("error", ({error}) => error && errors.push(String(error)));
    addEventListener("unhandledrejection", ({reason}) => errors.push(String(reason)));
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        if (this.url.endsWith("/live")) window.sent = JSON.parse(message);
        send.call(this, message);
    };
}"""

ON_SCREEN = """element => {
    const {x, y, width, height} = element.getBoundingClientRect();
    const hits = share => element.contains(document.elementFromPoint(x + share * width, y + share * height));
    return hits(0.1) && hits(0.9) && [x, y, width, height];
}"""


class Explore:
    """The Explore page, as a person uses it."""

    def __init__(self, browser, url):
        self.browser = browser
        browser.visit(url)
        eventually(lambda: self.reads("3"), webdriver.PATIENCE)
        browser.evaluate(LISTEN)

    def each(self, selector, function):
        return self.browser.evaluate(f"css => [...document.querySelectorAll(css)].map({function})", selector)

    def texts(self, selector):
        return self.each(selector, "element => element.textContent")

    def numbers(self, selector):
        return [number(text) for text in self.texts(selector)]

    def reads(self, label):
        assert self.each(".answer", "answer => answer.dataset.label") == [label]

    def box(self, selector, nth=0):
        def found():
            boxes = self.each(selector, ON_SCREEN)
            assert nth < len(boxes) and boxes[nth], selector
            return np.reshape(boxes[nth], (2, 2))

        return eventually(found)

    def click(self, selector, nth=0, at=(0.5, 0.5)):
        corner, size = self.box(selector, nth)
        self.browser.mouse(corner + size * at, "down", "up")

    def press(self, name):
        def position():
            names = self.texts(".cnnviz button")
            assert name in names
            return names.index(name)

        self.click(".cnnviz button", eventually(position))

    def draw_a_seven(self):
        """Returns PyTorch's own trace of the stroke that the page sent."""
        corner, size = self.box('[data-testid="pad"]')
        points = np.reshape(SEVEN, (-1, 2))
        first, *rest = corner + size * points / 1000
        self.browser.mouse(first, "down", *rest, "up")

        def sent():
            self.reads("7")
            (stroke,) = self.browser.evaluate("() => sent.scene.strokes")
            assert stroke[:2] + stroke[-2:] == pytest.approx([*points[0], *points[-1]], abs=6)
            return trace_of([stroke])

        return eventually(sent)

    def pin(self):
        self.click('.network [data-layer="conv1"]', 2, at=(14.5 / 24, 6.5 / 24))

        def pinned():
            assert self.texts('[data-testid="inspected"]') == ["Conv 1 · filter 3 · row 7, column 15"]
            assert "Pin" in "".join(self.texts('.panel [aria-pressed="true"]'))

        self.browser.mouse((5, 5))
        eventually(pinned)

    def export(self, kind):
        # Not by the pointer: WebKit's bar for the last download may yet move the dialog.
        self.each(".exports button", f"button => button.textContent === '{kind}' && button.click()")

        def saved():
            assert self.texts('.exports [role="status"]') == ["Saved."]
            files = [file for file in self.browser.downloads.glob(f"*.{kind.lower()}") if file.stat().st_size]
            assert files and not any(self.browser.downloads.glob("*.part"))
            return files[0]

        file = eventually(saved, webdriver.PATIENCE)
        content = file.read_bytes()
        file.unlink()
        return io.BytesIO(content)


@pytest.fixture(scope="module", params=[webdriver.webkit, webdriver.firefox])
def engine(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as browser:
        browser.resize(1440, 1100)
        yield browser


@pytest.fixture
def explore(engine, server):
    url = f"http://127.0.0.1:{server.port}"
    engine.visit(f"{url}/_stcore/health")  # the page keeps its drawing as it is left
    engine.evaluate("() => { sessionStorage.clear(); localStorage.clear(); }")
    engine.evaluate(f"() => {ASK_FOR_ARITHMETIC}")
    yield Explore(engine, url)
    assert engine.evaluate("() => errors") == []


@pytest.fixture(scope="module")
def limits(server):
    layers = requests.post(f"{server.url}/cnnviz/describe", json={"model": "digits"}).json()["layers"]
    return {layer["name"]: layer["limit"] for layer in layers}


def test_a_drawing_is_answered_and_painted_and_a_pinned_cell_adds_up(explore, limits):
    trace = explore.draw_a_seven()

    def painted():
        for name in ("conv1", "relu1", "pool1", "conv2", "relu2", "pool2"):
            colours = explore.browser.evaluate(
                f"(css, shape) => ({UNDER_TILES})([...document.querySelectorAll(css)], shape)",
                f'.network [data-layer="{name}"]',
                trace[name].shape[1:],
            )
            expected = colours_of(trace[name] / limits[name], "activation")
            assert np.abs(np.array(colours)[:, :3] - expected).max() <= 2, name
        scores = explore.numbers('.network [data-layer="scores"]')
        assert scores == pytest.approx(trace["scores"].tolist(), abs=0.051)
        assert explore.each(".answer", "answer => getComputedStyle(answer).opacity") == ["1"]

    eventually(painted)
    explore.pin()
    window = trace["input"][0, 6:11, 14:19].flatten()
    kernel = cnnviz.load("digits", "cpu").weights["conv1.weight"][2, 0].flatten()

    def worked_out():
        for name, values in {"inputs": window, "weights": kernel, "products": window * kernel}.items():
            shown = explore.numbers(f'.explanation [data-numbers="{name}"] .number')
            assert shown == pytest.approx(values.tolist(), abs=0.0051)
        total = explore.numbers(".explanation .total .amount")
        assert total == pytest.approx([float(trace["conv1"][2, 6, 14])], abs=0.0051)

    assert window.max() > 0.5
    eventually(worked_out)


def test_exports_hold_the_maps_and_their_numbers(explore, limits):
    trace = explore.draw_a_seven()
    explore.pin()
    origin = explore.each(".cnnviz", "root => root.getBoundingClientRect().toJSON()")[0]
    corner, size = explore.box('.network [data-layer="conv1"]')
    explore.press("Export")
    explore.box(".exports")

    picture = np.asarray(Image.open(explore.export("PNG")).convert("RGB"))
    start = corner - (origin["x"], origin["y"]) + 12  # the picture has a margin, and is twice the size
    x, y = (2 * (start + np.outer(np.arange(24) + 0.5, size / 24))).astype(int).T
    expected = colours_of(trace["conv1"][0] / limits["conv1"], "activation")
    assert (
        np.abs(picture[np.ix_(y, x)].reshape(-1, 3) - expected).mean() < 0.2 * np.abs(255 - expected).mean()
    )

    drawing = ET.parse(explore.export("SVG")).getroot()
    assert "Conv 1 · filter 3 · row 7, column 15" in " ".join(drawing.itertext())
    table = np.loadtxt(explore.export("CSV"), delimiter=",", skiprows=1, encoding="utf-8-sig")
    assert table[:, 2:] == pytest.approx(trace["conv1"].flatten(0, 1).numpy(), abs=1e-5)


def test_ink_and_pins_land_under_the_pointer_while_presenting(explore):
    usual = explore.box('.network [data-layer="conv2"]')[1][0]
    explore.press("Present")

    def fills_the_window():
        assert explore.box('.network [data-layer="conv2"]')[1][0] > usual
        (gap,) = explore.each(".panel", "panel => innerHeight - panel.getBoundingClientRect().bottom")
        assert 0 <= gap < 20
        edges = explore.each(".network .heading", "heading => heading.getBoundingClientRect().toJSON()")
        assert all(left["right"] <= right["left"] + 9 for left, right in pairwise(edges))  # their padding

    eventually(fills_the_window)
    explore.draw_a_seven()
    explore.pin()


def test_a_handle_follows_the_pointer_while_presenting(explore, server):
    explore.press("Present")
    explore.browser.visit(f"http://127.0.0.1:{server.port}/landmarks")
    explore.browser.evaluate(LISTEN)

    def middle():
        boxes = explore.each(".current-slide .handle", "handle => handle.getBoundingClientRect().toJSON()")
        assert boxes
        return np.array([boxes[0]["x"] + boxes[0]["width"] / 2, boxes[0]["y"] + boxes[0]["height"] / 2])

    start, by = eventually(middle, webdriver.PATIENCE), np.array([40, 20])
    explore.browser.mouse(start, "down", start + by / 2, start + by, "up")

    def arrived():
        assert middle() == pytest.approx(start + by, abs=6)

    eventually(arrived)
