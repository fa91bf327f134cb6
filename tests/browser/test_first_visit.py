"""The first minute: the welcome, the tour, and a phone's first screen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from cnnviz.network import Network
from cnnviz.zoo.famous import mobilenetv3_small
from tests.browser.explore import Explore, colours_of, eventually
from tests.models import saved
from tests.sketches import SEVEN, trace_of


def test_the_arithmetic_waits_until_it_is_asked_for(new_page, server):
    explore = Explore(new_page(newcomer=True), f"{server.url}/?model=digits")
    page = explore.page
    expect(page.get_by_role("heading", name="This is a neural network")).to_be_visible()
    expect(page.get_by_test_id("stTopNav").get_by_role("link").nth(1)).to_have_text("Lessons")
    explore.draw(SEVEN)
    explore.reads("7")
    explore.point_at("conv1", (2, 5, 5), (8, 24, 24))
    expect(page.get_by_test_id("tip")).to_be_visible()
    expect(page.get_by_test_id("welcome")).to_be_visible()
    assert not any(request["cell"] for request in explore.requests)

    explore.pin("conv1", (2, 5, 5), (8, 24, 24))
    expect(explore.inspected).to_have_text("Conv 1 · filter 3 · row 6, column 6")
    page.reload()
    expect(explore.inspected).to_contain_text("Conv 1")


def test_the_tour_follows_the_drawing_and_ends_at_the_lessons(new_page, server):
    explore = Explore(new_page(newcomer=True), f"{server.url}/guide")
    page, tour = explore.page, explore.page.get_by_test_id("tour")
    expect(tour).to_contain_text("1 of 10")
    explore.press("Next")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".toured [data-column]")).to_have_attribute("data-column", "relu1")
    explore.draw(SEVEN)

    def says_what_changed():
        below_zero = int((trace_of(explore.strokes)["conv1"] < 0).sum())
        assert f"{below_zero:,} were below zero" in page.get_by_test_id("changed").inner_text()

    eventually(says_what_changed)
    page.keyboard.press("Escape")
    expect(page.locator(".toured")).to_have_count(0)
    explore.press("Take the tour")
    for number in range(1, 11):
        expect(tour).to_contain_text(f"{number} of 10")
        page.keyboard.press("Enter")
    expect(page).to_have_url(f"{server.url}/lessons")


def test_a_link_goes_straight_to_its_subject(new_page, server):
    explore = Explore(new_page(newcomer=True), f"{server.url}/?layer=conv2&cell=3,4,5")
    expect(explore.inspected).to_have_text("Conv 2 · filter 4 · row 5, column 6")
    expect(explore.page.get_by_test_id("welcome")).to_be_hidden()


@pytest.mark.parametrize("size", [(390, 844), (360, 640)])
def test_a_phone_shows_every_layer_while_the_pen_is_down(new_page, server, size):
    explore = Explore(new_page(*size, newcomer=True, has_touch=True, is_mobile=True), server.url)
    page, layers = explore.page, explore.limits()
    explore.draw(SEVEN, lift=False)
    explore.reads("7")
    for part in (page.get_by_text("This is a neural network"), explore.pad, page.get_by_test_id("strip")):
        expect(part).to_be_in_viewport(ratio=0.99)

    def each_shows_one_of_its_maps():
        trace = trace_of(explore.strokes)
        for name, layer in layers.items():
            painted = explore.pixels(page.locator(f'[data-part="{name}"] canvas'))
            maps = trace[name] if trace[name].ndim == 3 else trace[name][None]
            expected = [colours_of(each / layer["limit"], "activation") for each in maps]
            assert len(painted) >= len(expected[0])
            assert min(np.abs(painted[: len(each)] - each).max() for each in expected) <= 2, name

    eventually(each_shows_one_of_its_maps)


def test_a_deep_network_is_toured_by_block(new_page, server, home):
    with saved(Network.untrained(mobilenetv3_small()), home, "toured"):
        page = new_page(390, 844, newcomer=True)
        page.goto(f"{server.url}/?model=toured&tab=tour")
        expect(page.get_by_test_id("changed")).to_contain_text("150,528 numbers")
        blocks = page.request.post(f"{server.url}/cnnviz/describe", data={"model": "toured"}).json()["blocks"]
        parts = page.get_by_test_id("strip").get_by_role("button")
        expect(parts).to_have_count(len(blocks))
        for i, block in enumerate(blocks):
            page.get_by_role("button", name="Next").click()
            expect(page.get_by_test_id("tour").get_by_role("heading")).to_have_text(block["label"])
            expect(parts.nth(i)).to_have_class(re.compile("toured"))


@pytest.mark.parametrize(
    ("path", "late"),
    [("", "**/static/js/index.*.js"), ("lessons", "**/cnnviz/course"), ("build", "**/cnnviz/check-design")],
)
def test_a_page_says_that_it_is_loading_until_it_has_something_to_show(new_page, server, path, late):
    page, held = new_page(), []
    page.route(late, lambda route: held.append(route))
    with page.expect_request(late):
        page.goto(f"{server.url}/{path}", wait_until="commit")
    if path:
        expect(page.get_by_role("button", name="Export")).to_be_visible()  # so its module is mounted
    expect(page.get_by_test_id("loading")).to_be_visible()
    page.unroute(late)  # which lets the held request go
    expect(page.get_by_test_id("loading")).to_be_hidden()
    expect(page.locator(".cnnviz").get_by_role("heading").first).to_be_visible()
