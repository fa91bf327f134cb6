import numpy as np
import pytest
import torch
from playwright.sync_api import expect

import cnnviz
from cnnviz.evaluation import score
from cnnviz.work import finish
from tests.browser.explore import Explore, colours_of, number
from tests.kept import mnist_test
from tests.sketches import SEVEN, trace_of


@pytest.fixture
def digits():
    return cnnviz.load("digits", "cpu")


def test_edits_reach_every_later_layer_and_nobody_else(explore, new_page, server, digits):
    page, strokes = explore.page, explore.strokes
    neighbour = Explore(new_page(), server.url)
    explore.press("Edit filters")
    explore.press("Sobel")
    page.get_by_label("Weight at row 1, column 1").fill("−1/4")
    page.keyboard.press("Enter")
    explore.tiles("relu1").nth(5).click()
    expect(page.get_by_label("Filter", exact=True).first).to_have_value("5")
    explore.press("Switch this map off")

    weight, bias = digits.weights["conv1.weight"].clone(), digits.weights["conv1.bias"].clone()
    weight[0] = weight[5] = bias[5] = 0
    weight[0, 0, 1:4, 1:4] = torch.tensor([[1, 0, -1], [2, 0, -2], [1, 0, -1]])
    weight[0, 0, 0, 0] = -0.25
    changed = digits.with_weights({"conv1.weight": weight, "conv1.bias": bias})
    explore.shows(trace_of(strokes, changed))
    expected = colours_of(weight / explore.limits()["conv1"]["weightLimit"], "weight")
    assert np.abs(explore.pixels(page.locator('[data-filters="conv1"] canvas')) - expected).max() <= 2
    for name, network in [("before", digits), ("after", changed)]:
        accuracy = finish(score(network, mnist_test())).accuracy
        expect(page.get_by_test_id(f"accuracy-{name}")).to_have_text(f"{accuracy:.2%}")

    neighbour.draw(SEVEN)
    neighbour.shows(trace_of(neighbour.strokes))
    page.get_by_test_id("reset").click()
    explore.shows(trace_of(strokes))


def test_a_weight_that_is_not_a_number_is_refused_and_the_old_one_stays(explore):
    explore.press("Edit filters")
    box = explore.page.get_by_label("Weight at row 2, column 2")
    for typed, shown in [(" 0,5 ", "0.50"), ("-.25", "−0.25"), ("1e-1", "0.10")]:
        box.fill(typed)
        box.press("Enter")
        expect(box).to_have_value(shown)
    for typed, cause in [
        ("abc", "not a number"),
        ("", "missing"),
        ("1,000", "could mean"),
        ("1/0", "zero"),
        ("1e9", "range"),
    ]:
        box.fill(typed)
        box.press("Enter")
        expect(explore.notice).to_contain_text(cause)
        expect(box).to_have_value("0.10")


def test_shifting_the_input_shifts_the_maps_and_changes_the_scores_less(explore, digits):
    x = trace_of(explore.strokes)["input"]
    explore.press("Move the input")
    explore.page.get_by_label("Shift right").fill("2")
    explore.shows(digits.trace(x.roll(2, 2)))
    changes = [
        number(text) for text in explore.page.get_by_test_id("changes").locator(".bar").all_inner_texts()
    ]
    assert changes[0] == pytest.approx(float((x - x.roll(2, 2)).norm() / (2 * x.norm())), abs=0.0051)
    assert changes[-2] < changes[0]


def test_without_a_data_set_the_rest_still_works(explore):
    explore.choose_model("every-kind")
    explore.press("Data map")
    expect(explore.page.get_by_test_id("no-map")).to_contain_text("data set")
    explore.press("Edit filters")
    expect(explore.page.get_by_text("Accuracy on the test set")).to_be_hidden()


def test_the_editor_opens_on_the_filter_of_a_cell_that_a_link_pins(explore, server):
    page = explore.page
    page.goto(f"{server.url}/?layer=relu2&cell=3,4,5&tab=edit")
    expect(page.get_by_label("Layer", exact=True).first).to_have_value("conv2")
    expect(page.get_by_label("Filter", exact=True).first).to_have_value("3")
    explore.press("Switch this map off")
    expect(page.locator('[data-layer="conv2"][data-channel="3"] .badge')).to_have_text("off")


def test_a_tab_that_is_pressed_while_a_links_model_loads_stays_open(new_page, server):
    page, held = new_page(), []
    page.route("**/describe", lambda route: held.append(route))
    with page.expect_request("**/describe"):
        page.goto(f"{server.url}/?model=lenet5&tab=edit")
    (why := page.get_by_role("button", name="Why?", exact=True)).click()
    held[0].continue_()
    page.unroute("**/describe")
    expect(page.locator(".network")).to_have_attribute("data-model", "lenet5")
    expect(why).to_have_attribute("aria-pressed", "true")
