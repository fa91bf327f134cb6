"""The first minute: the welcome, the tour, and a phone's first screen."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from cnnviz.figures import words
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


def go_to(page, stop):
    """From the first stop, counting from 1."""
    for number in range(1, stop + 1):
        expect(page.get_by_test_id("tour")).to_contain_text(f"{number} of 10")
        if number < stop:
            page.keyboard.press("ArrowRight")


@pytest.mark.parametrize("size", [(1440, 900), (1280, 590), (390, 664), (360, 640)])
def test_the_first_screen_says_what_this_is_and_the_tour_keeps_its_subject_in_view(new_page, server, size):
    explore = Explore(new_page(*size, newcomer=True), server.url)
    page, tour = explore.page, explore.page.get_by_test_id("tour")
    for text in (
        "This is a neural network",
        "numbers from the picture",
        "numbers it learns",
        "Take the tour",
    ):
        expect(page.get_by_test_id("opening").get_by_text(text)).to_be_in_viewport(ratio=0.99)

    def pad_is_clear():
        expect(explore.pad).to_be_in_viewport(ratio=0.99)
        assert explore.pad.bounding_box()["y"] >= 45  # the header's foot

    line, pad = page.get_by_test_id("opening").bounding_box(), explore.pad.bounding_box()
    assert line["y"] + line["height"] < pad["y"]
    pad_is_clear()
    explore.press("Take the tour")
    expect(tour).to_contain_text("1 of 10")
    expect(tour.locator(".lead")).to_be_in_viewport(ratio=0.99)
    pad_is_clear()
    go_to(page, 9)
    best = tour.locator(".probabilities .best")
    expect(best.locator(".name")).to_have_text("3")
    expect(best.locator(".bar")).to_be_in_viewport(ratio=0.99)
    expect(tour.locator(".scores > :visible")).to_have_count(5)


def test_nothing_moves_under_a_pen_that_is_down(new_page, server):
    explore = Explore(new_page(1280, 590, newcomer=True), f"{server.url}/guide")
    go_to(explore.page, 2)
    explore.draw(SEVEN, lift=False)
    before = explore.pad.bounding_box()
    for key in ("ArrowLeft", "Escape"):
        explore.page.keyboard.press(key)
        explore.reads("7")
        assert explore.pad.bounding_box() == before


def test_the_tour_reads_as_the_page_does(new_page, server):
    page = new_page(newcomer=True)
    with page.expect_request("**/explore/main.js") as main:
        page.goto(f"{server.url}/guide")
    changed = page.get_by_test_id("changed")
    go_to(page, 8)
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", "3")
    for layer in ("scores", "softmax"):
        expect(page.locator(f'.toured [data-column="{layer}"]')).to_be_visible()
        said = re.findall(r"“(\d)” with (\S+)[,.](?: |$)", changed.inner_text())
        assert len(said) == 2
        for name, value in said:
            for place in (".network", ".tour"):
                row = page.locator(f'{place} [data-layer="{layer}"][data-index="{name}"]')
                expect(row.locator("span").last).to_have_text(value)
        page.keyboard.press("ArrowRight")

    # The same rows, given numbers on each side of every rounding.
    chances = [0, 1e-9, 0.00049, 0.0005, 0.0125, 0.2345, 0.9991, 0.99949, 0.9995, 1]
    scores = [0, -0.04, 0.25, -1.005, 99.96, 100.5, -9999.4, 25000, -96000, 3.2e12]
    for limit in (0.5, 5):
        written = page.evaluate(
            """async ([probabilities, scores, limit, main]) => {
                const { state, update } = await import(new URL("state.js", main));
                const { classPreview } = await import(new URL("welcome/preview.js", main));
                const prediction = { ...state.frame.prediction, probabilities, scores };
                update({ frame: { ...state.frame, prediction } });
                const [scored, last] = state.network.layers.slice(-2);
                return [{ ...scored, limit }, last].map((layer) => {
                    const { element, paint } = classPreview(layer);
                    paint();
                    return [...element.children].map((row) => row.lastChild.textContent);
                });
            }""",
            [chances, scores, limit, main.value.url],
        )
        assert written == [[words.score(x, limit) for x in scores], [words.probability(x) for x in chances]]


def test_the_tour_marks_the_map_that_it_names_and_resumes_after_a_click(new_page, server):
    explore = Explore(new_page(newcomer=True), f"{server.url}/guide")
    page, tour = explore.page, explore.page.get_by_test_id("tour")
    go_to(page, 2)
    strongest = int(trace_of(explore.strokes)["conv1"].amax((1, 2)).argmax())
    expect(tour).to_contain_text(f"Filter {strongest + 1} (outlined)")
    expect(tour.locator(".strongest")).to_have_attribute("data-number", str(strongest + 1))
    expect(page.locator(".network .strongest")).to_have_attribute("data-channel", str(strongest))
    expect(page.locator("svg.wires")).to_have_css("opacity", "0.25")

    for way_back in ("Resume the tour", "Start here"):
        explore.pin("conv1", (2, 5, 5), (8, 24, 24))
        expect(explore.inspected).to_have_text("Conv 1 · filter 3 · row 6, column 6")
        expect(page.locator(".toured, .network .strongest")).to_have_count(0)
        page.get_by_text(way_back, exact=True).click()
        expect(tour).to_contain_text("2 of 10")
    explore.press("Start again")
    expect(tour).to_contain_text("1 of 10")


def test_it_starts_where_storage_is_switched_off(new_page, server):
    page = new_page(newcomer=True)
    page.add_init_script(
        """Object.defineProperty(window, "sessionStorage", {
            get() { throw new DOMException("Access is denied", "SecurityError"); },
        })"""
    )
    explore = Explore(page, server.url)
    expect(page.get_by_test_id("welcome")).to_be_visible()
    explore.pin("conv1", (2, 5, 5), (8, 24, 24))
    expect(explore.inspected).to_contain_text("Conv 1")


def test_build_puts_a_layers_name_with_its_label(new_page, server):
    page = new_page()
    page.goto(f"{server.url}/build")
    row = page.locator('tr[data-name="conv1"]')
    expect(row.get_by_role("rowheader")).to_contain_text("conv1")
    expect(row.locator("fieldset")).not_to_contain_text("conv1")


def test_a_link_goes_straight_to_its_subject(new_page, server):
    explore = Explore(new_page(newcomer=True), f"{server.url}/?layer=conv2&cell=3,4,5")
    expect(explore.inspected).to_have_text("Conv 2 · filter 4 · row 5, column 6")
    expect(explore.page.get_by_test_id("welcome")).to_be_hidden()


@pytest.mark.parametrize("size", [(390, 664), (360, 640)])
def test_a_phone_shows_every_layer_while_the_pen_is_down(new_page, server, size):
    explore = Explore(new_page(*size, newcomer=True, has_touch=True, is_mobile=True), server.url)
    page, layers = explore.page, explore.limits()
    explore.draw(SEVEN, lift=False)
    explore.reads("7")
    for part in (page.get_by_test_id("opening"), explore.pad, page.get_by_test_id("strip")):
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
        assert page.locator(".layer-strip b").bounding_box()["width"] > 90  # room for a long word
        for i, block in enumerate(blocks):
            if number := re.search(r"[\d.]+$", block["label"]):
                expect(parts.nth(i).locator(".label > :last-child")).to_have_text(number[0])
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
