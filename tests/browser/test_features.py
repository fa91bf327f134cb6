import re

import pytest
import torch
from playwright.sync_api import expect

import cnnviz
from cnnviz.interpret.top_patches import find_peaks, from_data
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Dense, Flatten, MaxPool, Softmax
from cnnviz.work import finish
from tests.browser.explore import Explore, eventually, number
from tests.browser.test_exports import equals_the_screen
from tests.kept import mnist_test
from tests.models import MARKUP, saved


@pytest.fixture
def digits():
    return cnnviz.load("digits", "cpu")


def finished(page):
    expect(page.locator(".excite .frame").first).to_be_visible()
    expect(page.locator('.excite [aria-busy="true"]')).to_have_count(0, timeout=60_000)


def test_a_click_on_a_map_shows_its_nine_patches_and_its_ideal_input(explore, digits):
    explore.press("What excites it")
    explore.tiles("conv2").nth(2).click()
    expected = finish(find_peaks(digits, "conv2", from_data(digits, mnist_test()))).values[:, 2].tolist()
    patches, ideal = (explore.page.get_by_test_id(name) for name in ("patches", "ideal"))

    def shows_them():
        shown = [number(text) for text in patches.locator(".value").all_inner_texts()]
        assert shown == pytest.approx(expected, abs=0.006)

    eventually(shows_them)
    finished(explore.page)
    expect(ideal.locator("canvas")).to_have_attribute("width", "14")
    assert number(ideal.locator(".value").inner_text()) > expected[0]
    expect(explore.page.locator(".excite .about")).to_contain_text("one cell of “Conv 2”")


def test_the_gallery_goes_from_the_first_layer_to_the_classes(explore):
    page = explore.page
    explore.press("What excites it")
    expect(page.locator(".stage-name")).to_have_text(["Conv 1", "Conv 2", "Classes"])
    names = page.get_by_test_id("feature").locator(".name")
    for layer, first in [("conv1", "Filter 1"), ("conv2", "Filter 1"), ("scores", "0")]:
        explore.press("Deeper layer")
        expect(page.get_by_label("Gallery of")).to_have_value(layer)
        expect(names.first).to_have_text(first)
    explore.press("Earlier layer")
    expect(names.first).to_have_text("Filter 1")
    explore.press("Next channels")
    expect(names.first).not_to_have_text("Filter 1")
    explore.press("Enlarge")
    expect(names.last).to_have_text("Filter 24")
    finished(page)
    expect(page.get_by_test_id("feature").last.locator("canvas")).to_have_count(4)
    expect(page.get_by_test_id("patch-source")).to_contain_text("10,000 test pictures of “MNIST")

    page.get_by_test_id("feature").last.press("Enter")
    expect(page.get_by_label("Channel to open")).to_have_value("23")
    page.keyboard.press("Enter")  # the focus has gone to the way back
    expect(page.get_by_test_id("feature").last).to_be_focused()


def test_a_link_opens_a_layers_gallery_or_one_filter(new_page, server):
    page = Explore(new_page(), f"{server.url}/?layer=relu2&tab=excite").page
    expect(page.get_by_label("Gallery of")).to_have_value("conv2")
    expect(page.get_by_test_id("feature").first).to_be_visible()
    page.set_viewport_size({"width": 1100, "height": 900})  # so that the layer's block opens too
    page.goto(f"{server.url}/?model=objects&layer=conv3&tab=excite")
    expect(page.get_by_label("Gallery of")).to_have_value("conv3")
    expect(page.get_by_test_id("feature").first).to_be_visible()
    page.goto(f"{server.url}/?layer=conv1&cell=6,3,3&tab=excite")
    expect(page.get_by_label("Channel to open")).to_have_value("6")
    expect(page.get_by_test_id("ideal").locator("canvas")).to_have_attribute("width", "5")


def test_the_gallery_follows_edits_blocks_and_models(explore):
    page = explore.page
    explore.press("Edit filters")
    page.get_by_label("Filter", exact=True).select_option("2")
    explore.press("Switch this map off")
    explore.press("What excites it")
    expect(page.locator(".excite .about")).to_contain_text("switched off")
    expect(page.get_by_test_id("patches")).to_have_text("None: it gives the same value whatever the picture.")
    expect(page.get_by_test_id("ideal").locator(".value")).to_have_text("0.00")
    explore.press("Reset")
    expect(page.get_by_test_id("ideal").locator(".value")).to_have_text(re.compile("^[1-9]"))

    explore.choose_model("objects")
    expect(page.get_by_label("Gallery of")).to_have_value("")
    page.set_viewport_size({"width": 1100, "height": 900})  # too narrow for every layer
    page.get_by_test_id("block").nth(2).get_by_role("button").first.click()
    expect(page.get_by_label("Gallery of")).to_have_value("conv3")
    finished(page)
    expect(page.get_by_test_id("feature").last.locator("img")).to_have_count(4)
    expect(page.get_by_role("button", name="Download it")).to_be_visible()
    expect(page.get_by_role("progressbar")).to_have_count(0)
    equals_the_screen(page, "The inspector")
    page.route("**/download-data", lambda route: route.fulfill(json={"result": None}))
    with page.expect_request("**/patches"):  # it searches again
        page.get_by_role("button", name="Download it").click()


def test_without_a_data_set_the_patches_come_from_the_pictures_at_hand(explore):
    page = explore.page
    explore.choose_model("every-kind")
    explore.press("What excites it")
    page.get_by_label("Gallery of").select_option("scores")
    page.get_by_label("Channel to open").select_option("2")
    expect(page.get_by_label("Channel to open").locator("option:checked")).to_have_text(MARKUP)
    expect(page.get_by_test_id("patch-source")).to_contain_text("no data set here")
    explore.draw([[200, 200, 800, 800]])
    expect(page.get_by_test_id("patch-source")).to_contain_text("samples and your picture")
    expect(page.get_by_test_id("patches")).to_contain_text("yours")


def test_a_model_with_no_filters_says_why(new_page, server, home):
    pooling = Architecture(InputSpec((1, 8, 8)), [MaxPool("pool", 2)], task="image")
    with saved(Network.untrained(pooling), home, "pooling"):
        page = new_page()
        page.goto(f"{server.url}/?model=pooling&tab=excite")
        expect(page.get_by_test_id("why-not")).to_contain_text("has neither")
        page.goto("about:blank")


def test_of_many_classes_the_overview_starts_with_the_likeliest(new_page, server, home):
    layers = [Flatten("flat"), Dense("scores", 1000), Softmax("softmax")]
    classes = tuple(f"class {i}" for i in range(1000))
    network = Network.untrained(Architecture(InputSpec((1, 8, 8)), layers, classes))
    bias = torch.zeros(1000).index_put((torch.tensor([700, 40]),), torch.tensor([60.0, 50]))
    with saved(network.with_weights({"scores.bias": bias}), home, "many"):
        page = new_page()
        page.goto(f"{server.url}/?model=many&tab=excite")
        names = page.get_by_test_id("feature").locator(".name")
        expect(names.first).to_have_text("class 700")
        expect(names.nth(1)).to_have_text("class 40")
        names.first.click()
        expect(page.locator(".excite .about")).to_contain_text("need not look like the class", timeout=60_000)
        page.goto("about:blank")
