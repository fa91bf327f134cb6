"""A lesson's explanation shows what was typed, adds up as shown, and agrees with the rest of its page."""

from fractions import Fraction

import pytest
from playwright.sync_api import expect

from tests.browser.test_lessons import Course

LONG = "convolution?image=123.45,1,2;3,4,5;6,7,8&filter=678.9,1/16;1/3,-0.125"
DENSE = "map1=1/3,0;2,0.1&map2=0,0;0,0&biases=1/3,0,0&weights=" + ";".join(["1/16,0,1/16,123.45,0,0,0,0"] * 3)
# A link, its output's block, the explanation's numbers, and its result. All were worked out by hand.
CASES = [
    (
        LONG,
        "output",
        {
            "inputs": "123.45 1 3 4",
            "weights": "678.9 0.0625 1/3 −0.125",
            "products": "83810.205 0.0625 1 −0.5",
        },
        "83810.7675",
    ),
    (
        "convolution?image=1,2,3;4,5,6;7,8,9&filter=1/16,1/3;0.1,-0.125",
        "output",
        {"products": "0.0625 0.667 0.4 −0.625"},
        "0.504",
    ),
    (
        "stride-and-padding?image=1/7,2;0.0625,0.0625&filter=1/3,-1/3;1/16,123.4&stride=1",
        "output",
        {"inputs": "1/7 2 0.0625 0.0625", "products": "0.048 −0.667 0.00390625 7.7125"},
        "7.097",
    ),
    (
        "pooling?image=1/3,2/3;1000,-999.9375&rule=average",
        "average_pooled",
        {"inputs": "1/3 2/3 1000 −999.9375"},
        "0.265625",
    ),
    ("pooling?image=1/3,1/16;0,5&rule=median", "median_pooled", {"sorted": "0 0.0625 1/3 5"}, "0.198"),
    (
        f"dense?{DENSE}",
        "output",
        {"terms": "1/3 0 2 0.1 0 0 0 0 0.0625 0 0.0625 123.45 0 0 0 0 0.021 0 0.125 12.345 0 0 0 0"},
        "12.824",
    ),
    ("softmax?scores=1/3,2.0625,3.5", None, {"classes": "1/3 2.0625 3.5"}, "0.033"),
]


def exactly(text):
    return Fraction(text.replace("−", "-"))


@pytest.fixture
def phone(new_page, server):
    return Course(new_page(390, 844), server.url)


def test_every_explanation_keeps_its_digits_on_a_phone(phone):
    page, explanation = phone.page, phone.page.locator(".instrument .explanation")
    for link, output, grids, result in CASES:
        phone.open(link)
        shown = {
            name: explanation.locator(f'[data-numbers="{name}"] .number').all_inner_texts() for name in grids
        }
        for name, numbers in grids.items():
            assert shown[name][: len(numbers.split())] == numbers.split(), link
        expect(explanation.locator(".result, .total .amount").last).to_have_text(result)
        expect(
            phone.block(output).locator(".cell").first if output else phone.block("probabilities")
        ).to_contain_text(result)
        if amounts := list(map(exactly, explanation.locator(".ledger .amount").all_inner_texts())):
            assert sum(amounts[:-1]) == amounts[-1], link
        if "products" in shown:
            assert sum(map(exactly, shown["products"])) == amounts[0], link
        overruns = "all => all.filter(cell => cell.scrollWidth > cell.clientWidth).length"
        assert explanation.locator(".number, .part").evaluate_all(overruns) == 0, link
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_size_formula_keeps_its_last_term_beside_its_fraction(phone):
    phone.open("stride-and-padding")
    is_beside = """(formula, width) => {
        formula.style.width = `${width}px`;
        const last = document.createRange();
        last.selectNode(formula.lastChild);
        const [text, fraction] = [last, formula.firstChild].map(x => x.getBoundingClientRect());
        return text.left >= fraction.right - 1 && text.bottom <= fraction.bottom;
    }"""
    formula = phone.page.locator(".formula", has_text="padding − window").first
    assert [width for width in range(180, 340, 5) if not formula.evaluate(is_beside, width)] == []
