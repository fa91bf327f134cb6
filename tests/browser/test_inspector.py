import re
from urllib.parse import urljoin

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from playwright.sync_api import expect

import cnnviz
from cnnviz.network.labels import labels_of
from cnnviz.network.layers import KINDS
from tests.browser.explore import Explore, eventually, number
from tests.models import of_all_kinds, saved
from tests.sketches import SEVEN, trace_of

PLACES = (
    """marks => marks.map(({style}) => [style.top, style.left, style.height, style.width].map(parseFloat))"""
)


def within_rounding(text, value):
    digits = len(text.partition(".")[2])
    return abs(number(text) - value) <= 0.51 * 10**-digits


def output_is(explore, value):
    def check():
        (text,) = (
            explore.explanation.locator(".result").all_inner_texts()
            or explore.explanation.locator(".total .amount").all_inner_texts()
        )
        assert within_rounding(text, float(value))

    eventually(check)


def ledgers_add_up(explore):
    """Exactly, in the digits on screen."""
    for ledger in explore.explanation.locator(".ledger").all():
        *terms, total = map(number, ledger.locator(".amount").all_inner_texts())
        assert sum(terms) == pytest.approx(total, abs=1e-9)
        assert all(abs(number(text)) < 0.2 for text in ledger.locator(".rounding .amount").all_inner_texts())


def marks(explore, layer, kind):
    """Each box's top, left, height and width, in percent of its map."""
    return np.array(explore.tiles(layer).locator(f".mark.{kind}").evaluate_all(PLACES))


def test_hovering_shows_the_value_the_cells_read_and_the_receptive_field(explore):
    trace = trace_of(explore.strokes)
    explore.point_at("conv2", (4, 2, 5), trace["conv2"].shape)
    expect(explore.inspected).to_have_text("Conv 2 · filter 5 · row 3, column 6")
    tip = explore.page.get_by_test_id("tip").locator("b")
    assert number(tip.inner_text()) == pytest.approx(float(trace["conv2"][4, 2, 5]), abs=1e-5)
    assert marks(explore, "pool1", "reads") * 0.12 == pytest.approx(np.tile([2, 5, 5, 5], (8, 1)), abs=0.01)
    assert marks(explore, "input", "field")[0] * 0.28 == pytest.approx([4, 10, 14, 14], abs=0.01)


def test_each_channels_window_kernel_and_partial_sum_are_pytorchs(explore):
    trace, weights = trace_of(explore.strokes), cnnviz.load("digits", "cpu").weights
    explore.pin("conv2", (4, 2, 5), trace["conv2"].shape)
    output_is(explore, trace["conv2"][4, 2, 5])
    windows, kernels = trace["pool1"][:, 2:7, 5:10], weights["conv2.weight"][4]
    partial = [number(text) for text in explore.explanation.locator(".channel .amount").all_inner_texts()]
    assert partial == pytest.approx((windows * kernels).sum((1, 2)).tolist(), abs=0.0051)
    assert number(explore.explanation.locator(".ledger .amount").first.inner_text()) == pytest.approx(
        sum(partial)
    )
    ledgers_add_up(explore)
    for channel in (0, 6):
        explore.press(f"Input map {channel + 1}")
        window, kernel = windows[channel].flatten(), kernels[channel].flatten()
        assert explore.numbers("inputs") == pytest.approx(window.tolist(), abs=0.0051)
        assert explore.numbers("weights") == pytest.approx(kernel.tolist(), abs=0.0051)
        assert explore.numbers("products") == pytest.approx((window * kernel).tolist(), abs=0.0051)


def test_a_pinned_cell_stays_put_and_follows_the_pen(explore):
    explore.pin("conv1", (2, 5, 12), (8, 24, 24))
    explore.point_at("relu2", (0, 1, 1), (24, 8, 8))
    expect(explore.page.get_by_test_id("tip")).to_contain_text("ReLU 2 · map 1 · row 2, column 2")
    explore.draw(SEVEN, lift=False)
    trace = trace_of(explore.strokes)
    expect(explore.inspected).to_have_text("Conv 1 · filter 3 · row 6, column 13")
    output_is(explore, trace["conv1"][2, 5, 12])
    assert explore.numbers("inputs") == pytest.approx(
        trace["input"][0, 5:10, 12:17].flatten().tolist(), abs=0.0051
    )
    shown = number(explore.explanation.locator(".ledger .amount").first.inner_text())
    assert shown == pytest.approx(sum(explore.numbers("products")))
    ledgers_add_up(explore)


def test_every_kind_of_layer_shows_its_explanation(explore, home):
    explore.draw(SEVEN)
    with saved(of_all_kinds(seed=5), home, "all-kinds") as network:
        explore.page.goto(urljoin(explore.page.url, "/?model=all-kinds&layers=all"))
        expect(explore.page.locator(".network")).to_have_attribute("data-model", "all-kinds")
        trace = trace_of(explore.strokes, network)
        labels = labels_of(network.architecture)
        for kind in KINDS:
            shape = trace[kind].shape
            for index in [(0,) * len(shape), (0, *(size // 2 for size in shape[1:]))]:
                explore.point_at(kind, index, shape)
                place = f"row {index[1] + 1}, column {index[2] + 1}$" if len(index) == 3 else ""
                expect(explore.inspected).to_have_text(re.compile(f"^{re.escape(labels[kind])} · .*{place}"))
                first = explore.tiles(kind).first.get_attribute("data-channel") or 0  # the first map shown
                output_is(explore, trace[kind][int(first), *index[1:]])
                ledgers_add_up(explore)
                assert not re.search("NaN|undefined|null", explore.explanation.inner_text())


def test_padding_is_visibly_padding(explore):
    explore.draw(SEVEN)
    explore.choose_model("every-kind")
    explore.press("Every layer")
    explore.point_at("conv", (0, 0, 0), (6, 20, 24))
    expect(explore.explanation.locator(".padding")).to_have_count(15 - 2 * 3)
    explore.point_at("max", (0, 0, 0), (6, 10, 12))
    expect(explore.explanation.locator(".padding")).to_have_text(["pad"] * 5)


def test_terms_lead_from_a_probability_back_to_a_pixel(explore):
    trace = trace_of(explore.strokes)
    explore.pin("softmax", (3,), (10,))
    explore.page.get_by_label("True class").select_option("5")
    loss = F.cross_entropy(trace["scores"], torch.tensor(5))
    assert within_rounding(explore.explanation.locator("[data-loss]").inner_text(), float(loss))
    assert explore.numbers("classes")[-10:] == F.one_hot(torch.tensor(5), 10).tolist()

    for label in [*[layer["label"] for layer in explore.limits().values()][-2::-1], "Input"]:
        term = explore.explanation.locator("button.number").last
        value = float(term.get_attribute("title").partition(". Go to")[0])
        term.click()
        expect(explore.inspected).to_have_text(re.compile(f"^{label} · "))
        output_is(explore, value)
    explore.press("Return")
    expect(explore.inspected).to_contain_text("Conv 1")


def test_stepping_and_playing_slide_the_window_and_fill_the_map(explore):
    keys = explore.page.keyboard
    explore.pin("pool2", (1, 0, 2), (24, 4, 4))
    for act, place in [
        (lambda: explore.press("Step"), "map 2 · row 1, column 4"),
        (lambda: keys.press("ArrowRight"), "map 2 · row 2, column 1"),
        (lambda: keys.press("ArrowDown"), "map 2 · row 3, column 1"),
        (lambda: keys.press("Shift+ArrowDown"), "map 3 · row 3, column 1"),
        (lambda: keys.press("ArrowLeft"), "map 3 · row 2, column 4"),
        (lambda: explore.press("Back"), "map 3 · row 2, column 3"),
    ]:
        act()
        expect(explore.inspected).to_have_text(f"Max pool 2 · {place}")
    expect(explore.tiles("pool2").nth(2).locator(".unfilled")).to_have_attribute(
        "style", re.compile(r"75% 25%")
    )
    keys.press("Space")
    expect(explore.inspected).to_have_text("Max pool 2 · map 3 · row 4, column 4")
    expect(explore.page.locator(".play")).to_have_text("Play")
    explore.page.get_by_label("Speed").select_option("Slow")
    explore.press("Play")
    explore.press("Pause")
    expect(explore.inspected).to_contain_text("row 1")


def test_stepping_by_operation_reveals_the_explanation_in_order(explore):
    explore.pin("conv1", (0, 9, 9), (8, 24, 24))
    expect(explore.inspected).to_contain_text("row 10, column 10")
    explore.page.get_by_label("What a step is").select_option("part")
    for hidden in (3, 2, 1, 0):
        expect(explore.explanation.locator(".later")).to_have_count(hidden)
        explore.press("Step")
    expect(explore.inspected).to_contain_text("row 10, column 11")
    expect(explore.explanation.locator(".later")).to_have_count(3)


def test_the_walk_goes_from_pixels_to_the_answer(explore):
    explore.press("Step through the network")
    expect(explore.inspected).to_contain_text("1 of 12 · Input")
    for count, layer in enumerate(explore.limits().values(), 2):
        explore.page.keyboard.press("ArrowRight")
        expect(explore.inspected).to_contain_text(f"{count} of 12 · {layer['label']}")
        expect(explore.page.locator(".sentence")).to_contain_text(layer["sentence"])
    expect(explore.inspected).to_contain_text("class 3")


def test_the_walk_plays_on_space_and_dims_nothing_in_other_tabs(explore):
    explore.press("Step through the network")
    expect(explore.page.locator(".ahead")).not_to_have_count(0)
    explore.page.keyboard.press("Space")
    expect(explore.inspected).to_contain_text("2 of 12")
    explore.press("Edit filters")
    expect(explore.page.locator(".ahead")).to_have_count(0)


def test_a_click_pins_the_very_cell_that_was_hovered(explore):
    for column in range(8, 14):
        explore.pin("conv1", (1, column, column), (8, 24, 24))
        explore.point_at("conv2", (0, 0, 0), (24, 8, 8))
        expect(explore.page.get_by_test_id("tip")).to_contain_text("Conv 2")
        expect(explore.inspected).to_contain_text(f"row {column + 1}, column {column + 1}")


@pytest.mark.parametrize(("width", "height"), [(1440, 900), (1280, 720)])
def test_nothing_in_the_panel_is_clipped(new_page, server, width, height):
    explore = Explore(new_page(width, height), server.url)
    spare = "box => Math.max(box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight)"
    explore.press("Step through the network")
    for count in range(1, 13):
        expect(explore.inspected).to_contain_text(f"{count} of 12")
        assert explore.page.locator(".scroll:visible").evaluate(spare) <= 0, count
        explore.press("Step")
    for tab in ("Edit filters", "Move the input", "Why?"):
        explore.press(tab)
        explore.page.wait_for_timeout(500)
        assert explore.page.locator(".scroll:visible").evaluate(spare) <= 0, tab
    assert explore.page.get_by_test_id("stMain").evaluate(spare) <= 0
