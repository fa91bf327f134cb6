"""The Explore page, as a person uses it."""

import json
import time
from urllib.parse import urljoin

import numpy as np
from playwright.sync_api import expect

from cnnviz.figures.colours import RAMPS

# Explore then opens on the Arithmetic tab, as it does for someone who has been there, and not on the welcome.
ASK_FOR_ARITHMETIC = "location.protocol === 'http:' && sessionStorage.setItem('cnnviz-arithmetic', 'asked')"

PIXELS = """canvases => canvases.map(canvas =>
    [...canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data])"""

UNDER_TILES = """(tiles, [rows, columns]) => tiles.flatMap(tile => {
    const canvas = tile.parentElement.querySelector("canvas");
    if (!canvas?.width) return []; // it gets its size a frame after it is put in the page
    const [own, whole] = [tile.getBoundingClientRect(), canvas.getBoundingClientRect()];
    const image = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return Array.from({length: rows * columns}, (_, i) => {
        const x = Math.round(own.left - whole.left) + (own.width * (i % columns + 0.5)) / columns;
        const y = Math.round(own.top - whole.top) + (own.height * (Math.floor(i / columns) + 0.5)) / rows;
        const at = 4 * (Math.floor(y) * canvas.width + Math.floor(x));
        return [...image.data.subarray(at, at + 4)];
    });
})"""


def number(text):
    return float(text.replace("−", "-").strip("+>% "))


def colours_of(shares, ramp, theme="light"):
    """The colours for values from −1 to 1 (0 to 1 for ink), worked out apart from the page."""
    stops = np.array([list(bytes.fromhex(stop[1:])) for stop in RAMPS[theme][ramp]])
    positions = np.linspace(0 if ramp == "ink" else -1, 1, len(stops))
    return np.stack([np.interp(np.ravel(shares), positions, channel) for channel in stops.T], axis=1)


def eventually(check, seconds=20):
    """Repeat an assertion until it holds, since the page is a frame behind the pointer."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return check()
        except (AssertionError, TypeError):  # an element has no bounding box while it is being replaced
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)


def on_pad(page, stroke):
    box = page.get_by_test_id("pad").bounding_box()
    return (np.reshape(stroke, (-1, 2)) / 1000 * box["width"] + (box["x"], box["y"])).tolist()


def draw_on(page, strokes, lift=True):
    page.get_by_test_id("pad").scroll_into_view_if_needed()
    for stroke in strokes:
        first, *rest = on_pad(page, stroke)
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point, steps=4)
        if lift:
            page.mouse.up()


class Explore:
    def __init__(self, page, url):
        self.page, self.requests = page, []
        self.pad, self.prediction = page.get_by_test_id("pad"), page.get_by_test_id("prediction")
        self.notice = page.get_by_test_id("notice")
        self.explanation, self.inspected = (
            page.get_by_test_id("explanation"),
            page.get_by_test_id("inspected"),
        )
        page.on("websocket", self._listen)
        page.goto(url)
        self.reads("3")

    def _listen(self, socket):
        if socket.url.endswith("/live"):
            socket.on("framesent", lambda text: self.requests.append(json.loads(text)))

    @property
    def strokes(self):
        """The drawing, as it was last sent."""
        self.page.wait_for_timeout(150)
        return self.requests[-1]["scene"]["strokes"]

    def reads(self, label):
        expect(self.prediction).to_have_attribute("data-label", label)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def on_pad(self, stroke):
        return on_pad(self.page, stroke)

    def draw(self, strokes, lift=True):
        draw_on(self.page, strokes, lift)

    def upload(self, data, name="picture.png"):
        self.page.get_by_test_id("upload").set_input_files({"name": name, "mimeType": "", "buffer": data})

    def choose_model(self, name):
        self.page.get_by_label("Model", exact=True).select_option(name)
        expect(self.page.locator(".network")).to_have_attribute("data-model", name)

    def tiles(self, layer):
        return self.page.locator(f':is(.network, .seen) [data-layer="{layer}"]')

    def point_at(self, layer, index, shape):
        """Move the mouse to the middle of a cell."""
        tiles = self.tiles(layer)
        if not tiles.count():  # a deep network fills in only what is near the screen
            self.page.locator(f'[data-column="{layer}"]').first.scroll_into_view_if_needed()
            tiles.first.wait_for()
        if len(index) == 3:
            tile, (row, column), (rows, columns) = tiles.nth(index[0] % tiles.count()), index[1:], shape[1:]
        elif across := int(tiles.first.get_attribute("data-across") or 0):
            tile, (row, column), (rows, columns) = (
                tiles,
                divmod(index[0], across),
                (-(-shape[0] // across), across),
            )
        else:
            tile, (row, column), (rows, columns) = tiles.nth(index[0]), (0, 0), (1, 1)
        # In the middle, it is clear of the answer's column, which stays in view.
        tile.evaluate("tile => tile.scrollIntoView({block: 'nearest', inline: 'center'})")
        box = tile.bounding_box()
        x, y = (
            box["x"] + box["width"] * (column + 0.5) / columns,
            box["y"] + box["height"] * (row + 0.5) / rows,
        )
        self.page.mouse.move(x, y)
        return x, y

    def pin(self, layer, index, shape):
        self.page.mouse.click(*self.point_at(layer, index, shape))

    def numbers(self, name):
        return [
            number(text)
            for text in self.explanation.locator(f'[data-numbers="{name}"] .number').all_inner_texts()
        ]

    def pixels(self, canvases):
        return np.concatenate(canvases.evaluate_all(PIXELS)).reshape(-1, 4)[:, :3]

    def maps(self, tiles, shape):
        """The colour on screen at the middle of each cell of these tiles."""
        return np.reshape(tiles.evaluate_all(UNDER_TILES, list(shape[1:])), (-1, 4))[:, :3]

    def limits(self, model="digits"):
        url = urljoin(self.page.url, "/cnnviz/describe")
        return {
            layer["name"]: layer
            for layer in self.page.request.post(url, data={"model": model}).json()["layers"]
        }

    def shows(self, trace, theme="light", model="digits"):
        """Every heat map, score and probability on screen is this trace's."""
        limits = {name: layer["limit"] for name, layer in self.limits(model).items()}
        *hidden, scores, softmax = limits

        def check():
            for name in hidden:
                expected = colours_of(trace[name] / limits[name], "activation", theme)
                if trace[name].ndim == 3:
                    painted = self.maps(self.tiles(name), trace[name].shape)
                else:
                    painted = self.pixels(self.tiles(name).locator("canvas"))[: len(expected)]
                assert painted.shape == expected.shape and np.abs(painted - expected).max() <= 2, name
            if trace.architecture.input.preparation == "handwriting":
                painted = self.pixels(self.tiles("input").locator("canvas"))
                assert np.abs(painted - colours_of(trace["input"], "ink", theme)).max() <= 2
            shown = [number(text) for text in self.tiles(scores).all_inner_texts()]
            assert np.abs(shown - trace[scores].numpy()).max() <= 0.051
            shown = [number(text) for text in self.tiles(softmax).locator(".value").all_inner_texts()]
            assert np.abs(shown - 100 * trace[softmax].numpy()).max() <= 0.101

        self.reads(trace.label)
        eventually(check)
