"""A deep network on one screen, and the way down from its blocks to a cell."""

from contextlib import ExitStack
from urllib.parse import urlsplit
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect

from cnnviz.figures.ranking import most_varied
from cnnviz.interpret.relevance import relevance
from cnnviz.network import Network
from cnnviz.zoo import FAMOUS
from tests.browser.explore import Explore, colours_of, eventually
from tests.browser.test_exports import choose_view, equals_the_screen, exported
from tests.browser.test_layout import BOXES, SMALLEST_TEXT, overlap
from tests.models import saved, two_heads, unet
from tests.sketches import SEVEN, trace_of

CHANNELS = "tiles => tiles.map(tile => Number(tile.dataset.channel))"
SCROLLS = "all => all.some(x => x.scrollWidth > x.clientWidth)"


@pytest.fixture(scope="module")
def networks(home):
    famous = {"res": "resnet18", "mobile": "mobilenetv3-small"}
    made = {name: Network.untrained(FAMOUS[key].architecture) for name, key in famous.items()} | {
        "u": unet(),
        "two": two_heads(),
    }
    with ExitStack() as stack:
        yield {name: stack.enter_context(saved(network, home, name)) for name, network in made.items()}


def settled(page):
    expect(page.locator(".network .painted").first).to_be_attached()
    expect(page.locator(".network")).to_have_attribute("aria-busy", "false")


def heading(page, name):
    return page.locator(f'.heading[data-opens="{name}"]')


def opened(page, name):
    expect(page.get_by_test_id("inside")).to_have_attribute("data-inside", name)


@pytest.mark.parametrize(("model", "count"), [("res", 10), ("mobile", 8), ("u", 10)])
def test_every_block_is_on_one_screen(explore, networks, model, count):
    page = explore.page
    explore.choose_model(model)
    expect(page.get_by_test_id("block")).to_have_count(count)
    settled(page)
    tiles = page.locator(".block .tiles .tile").evaluate_all(BOXES)
    assert len(tiles) > 8 * (count - 2) and all(min(box["width"], box["height"]) >= 39.9 for box in tiles)
    boxes = tiles + page.locator(".network :is(.heading, .legend, .more, .classes > div)").evaluate_all(BOXES)
    assert all(box["right"] <= 1440 and box["bottom"] <= 900 for box in boxes)
    assert [(a, b) for i, a in enumerate(boxes) for b in boxes[:i] if overlap(a, b)] == []
    assert not page.locator(".network, .network .heading > *").evaluate_all(SCROLLS)
    assert page.locator(".network").evaluate(SMALLEST_TEXT) >= 12
    expect(page.locator(".wires .skip")).to_have_count(4 if model == "u" else 0)


def test_a_block_shows_the_maps_that_vary_most_or_matter_most(explore, networks):
    page, network, layer = explore.page, networks["res"], "layer3.1.relu2"
    explore.draw(SEVEN)
    trace = trace_of(explore.strokes, network)
    explore.choose_model("res")
    limit, tiles = explore.limits("res")[layer]["limit"], explore.tiles(layer)

    def shows(ranked):
        channels = tiles.evaluate_all(CHANNELS)
        assert len(channels) >= 12 and channels == ranked(len(channels))
        painted, expected = (
            explore.maps(tiles, (0, 14, 14)),
            colours_of(trace[layer][channels] / limit, "activation"),
        )
        assert painted.shape == expected.shape and np.abs(painted - expected).max() <= 2

    eventually(lambda: shows(lambda count: most_varied(trace[layer], count, limit)))
    page.get_by_label("Which maps").select_option("207")
    matters = relevance(network, trace["input"], 207)[layer]
    eventually(lambda: shows(lambda count: matters.topk(count).indices.tolist()))


def test_a_block_opens_to_its_branches_then_a_layer_then_a_cell(explore, networks):
    page = explore.page
    explore.choose_model("res")
    heading(page, "layer2.0").dblclick()
    opened(page, "layer2.0")
    for is_open in ("false", "true"):
        heading(page, "layer2.0").press("Enter")
        expect(heading(page, "layer2.0")).to_have_attribute("aria-expanded", is_open)
        expect(heading(page, "layer2.0")).to_be_focused()
    settled(page)
    main, skip, add = (
        page.locator(f'.inside [data-column="layer2.0.{name}"]').bounding_box()
        for name in ("conv1", "downsample.0", "add")
    )
    assert skip["x"] == main["x"] and skip["y"] > main["y"] + main["height"] and add["y"] == main["y"]
    assert not page.locator(".network, .inside .scroll").evaluate_all(SCROLLS)
    page.get_by_role("button", name="Open the maps of layer2.0 · Conv 3").click()
    page.locator('dialog [data-channel="5"]').click()
    expect(explore.inspected).to_contain_text("layer2.0 · Conv 3 · filter 6")
    expect(page.locator('.inside [data-layer="layer2.0.downsample.0"] .mark.own')).to_be_visible()
    equals_the_screen(page, "The network")
    explore.press("Close")
    expect(page.get_by_test_id("inside")).to_have_count(0)


def test_the_walk_goes_by_what_is_on_screen(explore, networks):
    page = explore.page
    explore.choose_model("mobile")
    settled(page)

    def step(key, words):
        page.keyboard.press(key)
        expect(explore.inspected).to_contain_text(words)

    explore.press("Present")
    step("PageDown", "1 of 9 · Input")
    step("PageDown", "2 of 9 · Stem · Hard swish")
    step("PageDown", "3 of 9 · blocks.0 · Batch norm 2")
    expect(page.get_by_test_id("inside")).to_have_count(0)
    heading(page, "blocks.2").click()
    expect(page.get_by_test_id("part")).to_have_count(3)
    explore.press("Step through the network")
    expect(explore.inspected).to_contain_text("blocks.2 · Batch norm 3")
    step("PageDown", "blocks.2 · Add 1")
    heading(page, "blocks.2/blocks.2.0").click()
    explore.press("Step through the network")
    expect(explore.inspected).to_contain_text("33 of 158 · blocks.2 · Conv 1")
    step("PageUp", "32 of 158 · blocks.1 · Add")
    opened(page, "blocks.1/blocks.1.1")
    expect(page.locator(".inside .mark.own")).to_be_in_viewport()


def test_the_keyboard_goes_into_a_part_and_out_and_down_the_likely_classes(explore, networks):
    page = explore.page
    explore.choose_model("mobile")
    heading(page, "blocks.2").press("Enter")
    heading(page, "blocks.2/blocks.2.1").press("Enter")
    opened(page, "blocks.2/blocks.2.1")
    expect(page.locator(".inside .close")).to_be_focused()
    page.locator(".inside [data-column]").first.press("Escape")
    expect(heading(page, "blocks.2")).to_be_focused()
    expect(page.get_by_test_id("inside")).to_have_count(0)
    settled(page)
    for row in explore.tiles("softmax").all()[:3]:
        page.get_by_label("Which maps").press("ArrowDown")
        expect(page.get_by_label("Which maps")).to_have_value(row.get_attribute("data-index"))


def test_links_reach_each_level(new_page, server, networks):
    page = new_page()
    page.goto(f"{server.url}/?model=mobile&layer=blocks.4.1.se.gate")
    opened(page, "blocks.4/blocks.4.1")
    expect(page.locator('[data-layer="blocks.4.1.se.gate"] .mark.own')).to_be_in_viewport()
    page.goto(f"{server.url}/?model=mobile&block=blocks.3/gone&maps=1000")
    opened(page, "blocks.3")
    expect(page.get_by_label("Which maps")).to_have_value("")

    def by_its_link():
        page.get_by_role("button", name="Copy link").click()
        query = urlsplit(page.get_by_role("textbox", name="Link").input_value()).query
        page.goto(f"{server.url}/?model=digits")
        expect(page.locator(".network")).to_have_attribute("data-model", "digits")
        page.goto(f"{server.url}/?{query}")

    page.goto(f"{server.url}/?model=objects")
    heading(page, "Block 2").click()
    page.get_by_label("Which maps").select_option("0")
    by_its_link()
    opened(page, "Block 2")
    expect(page.get_by_label("Which maps")).to_have_value("0")
    page.get_by_role("button", name="Every layer").click()
    by_its_link()
    expect(page.get_by_test_id("minimap")).to_be_visible()


def test_narrow_blocks_have_their_words_whole(new_page, server, networks):
    page = new_page(1010, 900)
    page.goto(f"{server.url}/?model=res")
    expect(page.get_by_test_id("block")).to_have_count(10)
    settled(page)
    assert not page.locator(".network, .network .heading > *").evaluate_all(SCROLLS)


def test_a_second_output_is_announced_and_has_a_lane_of_its_own(new_page, server, networks):
    page = new_page(1100, 900)
    page.goto(f"{server.url}/?model=two&block=Head")
    expect(heading(page, "Head")).to_contain_text("Outputs 1, 2")
    settled(page)
    mask, answer = (page.locator(f'.inside [data-column="{x}"]').bounding_box() for x in ("mask", "softmax"))
    assert mask["y"] > answer["y"] and not page.locator(".inside .scroll").evaluate_all(SCROLLS)


def test_moving_the_input_shows_a_bar_for_each_block(explore, networks):
    explore.choose_model("u")
    explore.press("Move the input")
    expect(explore.page.get_by_test_id("changes").locator(".bar")).to_have_count(11)


def test_an_export_of_the_blocks_has_only_their_words(explore, networks):
    explore.choose_model("u")
    settled(explore.page)
    choose_view(explore.page, "The network")
    words = "".join(ElementTree.parse(exported(explore.page, "SVG")).getroot().itertext()).split("}")[-1]
    assert '"' not in words and "down3" in words


def test_the_wires_are_back_after_an_export_that_was_made_while_they_were_hidden(explore):
    wires = explore.page.locator(".network svg.wires path")
    expect(wires).to_have_count(64)
    for name in ("Why?", "Enlarge", "Export", "Done", "Show the network"):
        explore.press(name)
    expect(wires).to_have_count(64)


def test_another_model_answers_while_the_network_is_hidden(explore, networks):
    for name in ("Why?", "Enlarge"):
        explore.press(name)
    explore.page.get_by_label("Model", exact=True).select_option("objects")
    explore.reads("cat")
    explore.page.get_by_label("Model", exact=True).select_option("res")
    expect(explore.prediction).to_contain_text("%")
    explore.press("Show the network")
    expect(explore.page.get_by_test_id("block")).to_have_count(10)
    settled(explore.page)
    expect(explore.notice).to_be_hidden()


def test_on_a_phone_a_block_opens_under_its_row(new_page, server, networks):
    explore = Explore(new_page(390, 844), server.url)
    page = explore.page
    explore.choose_model("u")
    heading(page, "up2").click()
    opened(page, "up2")
    settled(page)
    above, inside, below = page.locator('[data-block="up2"], .inside, [data-block="up3"]').evaluate_all(BOXES)
    assert above["bottom"] <= inside["top"] < inside["bottom"] <= below["top"]
    assert all(box["right"] <= 390 for box in page.locator(".network .tile").evaluate_all(BOXES))
    page.goto(f"{server.url}/?model=u&block=up4")
    expect(heading(page, "up4")).to_be_in_viewport()
