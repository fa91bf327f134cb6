import numpy as np
import pytest
from playwright.sync_api import expect

import cnnviz
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Tanh
from tests.browser.explore import Explore, colours_of, eventually
from tests.models import MARKUP, build, saved
from tests.sketches import SEVEN, trace_of

BOXES = "elements => elements.map(element => element.getBoundingClientRect().toJSON())"
SMALLEST_TEXT = """root => Math.min(...[...root.querySelectorAll("*")]
    .filter(element => [...element.childNodes].some(node => node instanceof Text && node.data.trim()))
    .map(element => parseFloat(getComputedStyle(element).fontSize)))"""


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 0.5 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 0.5


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (1280, 720), (1024, 768), (390, 844)])
def test_the_whole_network_fits_and_nothing_overlaps(new_page, server, width, height):
    explore = Explore(new_page(width, height), server.url)
    explore.shows(trace_of(explore.strokes))
    parts = ".network :is(.tile, .classes > div, .heading > *, .legend), .surface, .tools, .seen"
    boxes = explore.page.locator(parts).evaluate_all(BOXES)
    assert all(box["left"] >= 0 and box["right"] <= width for box in boxes)
    assert width < 400 or all(box["bottom"] <= height for box in boxes)
    assert not any(overlap(a, b) for i, a in enumerate(boxes) for b in boxes[:i])
    assert explore.page.locator(".cnnviz").evaluate(SMALLEST_TEXT) >= 12
    expect(explore.page.get_by_text("PyTorch on CPU")).to_be_visible(visible=width > 1200)
    expect(explore.page.get_by_text("Deploy")).to_have_count(0)


def test_a_small_window_has_the_accuracy_beside_the_weights(new_page, server):
    explore = Explore(new_page(1024, 768), server.url)
    explore.press("Edit filters")
    explore.press("Switch this map off")
    for name in ("accuracy-before", "accuracy-after"):
        expect(explore.page.get_by_test_id(name)).to_contain_text("%", timeout=60_000)
        expect(explore.page.get_by_test_id(name)).to_be_in_viewport(ratio=1)


def test_filters_are_the_weights_and_deeper_ones_open_on_a_click(explore):
    weights, layers = cnnviz.load("digits", "cpu").weights, explore.limits()
    explore.page.get_by_role("button", name="Open the filters of Conv 2").click()
    for name in ("conv1", "conv2"):
        canvases = explore.page.locator(f'[data-filters="{name}"] canvas')
        expect(canvases).to_have_count(weights[f"{name}.weight"][:, :, 0, 0].numel())
        expected = colours_of(weights[f"{name}.weight"] / layers[name]["weightLimit"], "weight")
        assert np.abs(explore.pixels(canvases) - expected).max() <= 2
    explore.page.keyboard.press("Escape")
    expect(explore.page.get_by_role("dialog")).to_be_hidden()


def test_a_network_of_every_kind_is_drawn_and_its_class_names_stay_text(explore):
    explore.draw(SEVEN)
    explore.choose_model("every-kind")
    explore.press("Every layer")
    explore.shows(trace_of(explore.strokes, build("every-kind")), model="every-kind")
    expect(explore.tiles("softmax").last).to_contain_text(MARKUP)
    expect(explore.page.locator(".network img")).to_have_count(0)
    expect(explore.page.locator(".wires .skip")).to_have_count(1)


def test_a_wide_layer_says_how_many_maps_are_hidden_and_opens_into_a_sheet(explore):
    explore.draw(SEVEN)
    explore.choose_model("wide")
    hidden = 200 - explore.tiles("conv2").count()
    expect(explore.page.get_by_role("button", name="Open the maps of Conv 2")).to_contain_text(
        f"+{hidden} more"
    )
    explore.page.get_by_role("button", name="Open the maps of Conv 2").click()
    for _ in range(3):
        explore.press("Next")
    maps = trace_of(explore.strokes, build("wide"))["conv2"][192:] / explore.limits("wide")["conv2"]["limit"]

    def check():
        painted, expected = (
            explore.maps(explore.page.locator(".sheet .tile"), maps.shape),
            colours_of(maps, "activation"),
        )
        assert painted.shape == expected.shape and np.abs(painted - expected).max() <= 2

    eventually(check)


def test_a_network_with_no_classes_makes_no_prediction(explore):
    explore.choose_model("no-classes")
    expect(explore.tiles("relu")).to_have_count(2)
    explore.reads("")


def test_a_damaged_model_says_so_and_the_last_one_stays(explore):
    explore.page.get_by_label("Model", exact=True).select_option("damaged")
    expect(explore.notice).to_contain_text("cut short")
    expect(explore.page.get_by_label("Model", exact=True)).to_have_value("digits")
    explore.reads("3")


@pytest.mark.parametrize("width", [1440, 1280])
def test_class_names_are_shown_whole(new_page, server, width):
    explore = Explore(new_page(width, 720), server.url)
    explore.choose_model("objects")
    names = explore.page.locator(".probabilities .name")
    expect(names.nth(1)).to_have_text("automobile")
    assert names.evaluate_all("names => names.every(name => name.scrollWidth <= name.clientWidth)")


def test_a_very_deep_network_holds_only_the_maps_near_the_screen(explore, home, server):
    page = explore.page
    layers = [Tanh(f"tanh{number}") for number in range(1200)]  # more than one request may name
    architecture = Architecture(InputSpec((1, 8, 8), "handwriting"), layers, task="image")
    with saved(Network.untrained(architecture), home, "deep"):
        page.goto(f"{server.url}/?model=deep&layers=all&layer=tanh1100")
        expect(explore.tiles("tanh1100").locator(".mark.own")).to_be_in_viewport()
        expect(page.locator(".network")).to_have_attribute("aria-busy", "false")
        assert 10 < page.locator(".network .painted .tile").count() < 100
        expect(explore.tiles("tanh0")).to_have_count(0)
