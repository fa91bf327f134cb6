import numpy as np
import pytest
import torch
from playwright.sync_api import expect

import cnnviz
from cnnviz.figures.scales import limit_of
from cnnviz.interpret.data import accuracy_on_test_set
from cnnviz.interpret.gradcam import grad_cam
from cnnviz.interpret.occlusion import occlusion
from cnnviz.interpret.saliency import saliency
from cnnviz.interpret.top_patches import top_patches
from cnnviz.work import finish
from tests.browser.explore import Explore, colours_of, eventually, number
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
        accuracy = finish(accuracy_on_test_set(network))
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


def test_evidence_is_for_the_class_and_layer_chosen(explore, digits):
    x = trace_of(explore.strokes)["input"]
    explore.press("Why?")
    expect(explore.page.locator('[data-method="gradcam"] h2')).to_have_text("Grad-CAM for 3")
    explore.page.get_by_label("Grad-CAM at").select_option("pool1")
    explore.tiles("softmax").nth(8).click()
    maps = {
        "gradcam": grad_cam(digits, x, 8, "pool1"),
        "saliency": saliency(digits, x, 8),
        "occlusion": finish(occlusion(digits, x, 8)),
    }

    def check():
        for method, values in maps.items():
            painted = explore.pixels(explore.page.locator(f'[data-method="{method}"] .evidence'))
            expected = colours_of(values / limit_of(values), "activation")
            assert painted.shape == expected.shape and np.abs(painted - expected).max() <= 2

    expect(explore.page.locator(".evidence")).to_have_count(3)
    eventually(check)


def test_probes_show_progress_and_then_follow_the_pen(explore):
    explore.press("Probes")
    explore.page.wait_for_function("[...document.querySelectorAll('progress')].some(bar => bar.value > 0)")
    explore.draw(SEVEN, lift=False)
    explore.reads("7")
    last = explore.page.locator(".probe", has_text="ReLU 3")
    expect(last).to_have_attribute("data-answer", "7", timeout=60_000)
    assert 98 < number(last.locator(".note").inner_text().split()[-1]) < 100


def test_a_filter_shows_its_nine_patches_and_its_ideal_input(explore, digits):
    explore.press("What excites it")
    explore.tiles("conv2").nth(2).click()
    expected = [f"{patch.value:.2f}".replace("-", "−") for patch in finish(top_patches(digits, "conv2", 2))]
    expect(explore.page.get_by_test_id("patches").locator("span")).to_have_text(expected)
    expect(explore.page.get_by_test_id("ideal").locator("canvas")).to_have_attribute("width", "14")


def test_without_a_data_set_the_rest_still_works(explore):
    explore.choose_model("every-kind")
    expect(explore.page.get_by_role("button", name="Probes")).to_be_hidden()
    explore.press("Why?")
    expect(explore.page.locator(".evidence")).to_have_count(3)
    explore.press("What excites it")
    expect(explore.page.get_by_test_id("ideal").locator("canvas")).to_be_visible()
    expect(explore.page.get_by_test_id("patches")).to_be_hidden()
    explore.press("Edit filters")
    expect(explore.page.get_by_text("Accuracy on the test set")).to_be_hidden()


def test_the_editor_opens_on_the_filter_of_a_cell_that_a_link_pins(explore, server):
    page = explore.page
    page.goto(f"{server.url}/?layer=relu2&cell=3,4,5&tab=edit")
    expect(page.get_by_label("Layer", exact=True).first).to_have_value("conv2")
    expect(page.get_by_label("Filter", exact=True).first).to_have_value("3")
    explore.press("Switch this map off")
    expect(page.locator('[data-layer="conv2"][data-channel="3"] .badge')).to_have_text("off")
