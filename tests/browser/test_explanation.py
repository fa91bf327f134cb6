"""The digits and the terms that a cell's arithmetic shows."""

import re
from decimal import ROUND_HALF_UP, Context, Decimal

import pytest
from playwright.sync_api import expect

from tests.browser.explore import Explore, number
from tests.browser.test_inspector import ledgers_add_up
from tests.browser.test_workshop import type_in
from tests.models import build
from tests.sketches import SEVEN, trace_of

FORMATTED = """async values => {
    const {fixed, significant} = await import("/cnnviz/web/common/text/format.js");
    return values.map(value => [fixed(value, 0), fixed(value, 2), significant(value, 2)]);
}"""


def test_halves_round_as_at_school_and_zero_has_no_sign(explore):
    values = [thousandths / 1000 for thousandths in range(-3000, 3000)] + [1.25e-9, -83810.205]
    for value, texts in zip(values, explore.page.evaluate(FORMATTED, values), strict=True):
        exact = Decimal(str(value))
        by_hand = [exact.quantize(Decimal(unit), ROUND_HALF_UP) for unit in ("1", "0.01")]
        assert [Decimal(text.replace("−", "-")) for text in texts] == [
            *by_hand,
            Context(2, ROUND_HALF_UP).plus(exact),
        ]
        assert not any(re.fullmatch("−[0.]+", text) for text in texts)


def test_the_kernel_that_is_clicked_is_edited_and_typed_weights_stay_whole(explore):
    page = explore.page
    page.get_by_role("button", name="Open the filters of Conv 2").click()
    page.locator(".sheet .card").nth(4).locator(".kernel").nth(5).click()
    expect(page.get_by_label("Kernel on map", exact=True).locator(":checked")).to_have_text("6")
    whole = {"1/16": "0.0625", "-0.12345": "−0.12345", "1/9": "0.1111"}
    for column, (typed, shown) in enumerate(whole.items(), 1):
        type_in(page, f"Weight at row 1, column {column}", typed)
        expect(page.get_by_label(f"Weight at row 1, column {column}")).to_have_value(shown)
    type_in(page, "Bias", "1/32")

    explore.press("Arithmetic")
    explore.pin("conv2", (4, 2, 5), (24, 8, 8))
    explore.press("Input map 6")
    weights = explore.explanation.locator('[data-numbers="weights"] .number')
    expect(weights.first).to_have_text("0.0625")
    assert weights.all_inner_texts()[:3] == list(whole.values())
    assert {len(text.partition(".")[2]) for text in weights.all_inner_texts()[3:]} == {3}
    expect(explore.explanation.locator(".ledger")).to_contain_text("0.03125")
    ledgers_add_up(explore)
    explore.press("Input map 1")
    expect(weights.first).not_to_have_text("0.0625")


def test_many_input_maps_open_on_the_largest_and_all_can_be_reached(explore):
    explore.draw(SEVEN)
    explore.choose_model("wide")
    network = build("wide")
    trace = trace_of(explore.strokes, network)
    row, column = divmod(int(trace["conv2"].abs().sum(0).argmax()), 31)
    window = trace["relu1"][:, 2 * row : 2 * row + 3, 2 * column : 2 * column + 3]
    listed = explore.explanation.locator(".channel")

    explore.pin("conv2", (0, row, column), (200, 31, 31))
    expect(explore.inspected).to_contain_text(f"row {row + 1}, column {column + 1}")
    own = int(re.search(r"filter (\d+)", explore.inspected.inner_text())[1]) - 1
    sums = (window * network.weights["conv2.weight"][own]).sum((1, 2))
    ranked = sums.abs().argsort(descending=True, stable=True)
    expect(explore.explanation).to_contain_text("The 8 largest of 32 partial sums")
    expect(explore.explanation).to_contain_text(f"Window on map {ranked[0] + 1}")
    for maps in ranked.split(8):
        expect(listed.locator(".muted")).to_have_text([str(i + 1) for i in maps.tolist()])
        amounts = [number(text) for text in listed.locator(".amount").all_inner_texts()]
        assert amounts == pytest.approx(sums[maps].tolist(), abs=0.0051)
        others = number(explore.explanation.locator(".ledger .amount").nth(1).inner_text())
        assert others == pytest.approx(float(sums.sum() - sums[maps].sum()), abs=0.0051)
        ledgers_add_up(explore)
        explore.press("Smaller partial sums")
    expect(explore.explanation).to_contain_text("The 8 largest")
    explore.press("Larger partial sums")
    expect(explore.explanation).to_contain_text("25 to 32 of 32")

    explore.pin("conv2", (0, 5, 5), (200, 31, 31))
    expect(explore.explanation).to_contain_text("The 8 largest")
    opened = listed.first.locator(".muted").inner_text()
    explore.press("Edit filters")
    expect(explore.page.get_by_label("Kernel on map", exact=True).locator(":checked")).to_have_text(opened)


def test_the_answer_hides_the_layers_behind_it_during_the_walk(new_page, server):
    explore = Explore(new_page(1280, 720), server.url)
    explore.choose_model("objects")
    explore.press("Every layer")
    expect(explore.page.locator(".network.deep")).to_be_visible()
    explore.press("Step through the network")
    answer = explore.page.locator(".probabilities-column.ahead")
    expect(answer).to_have_css("opacity", "1")
    expect(answer).to_have_css("background-color", "rgb(255, 255, 255)")
