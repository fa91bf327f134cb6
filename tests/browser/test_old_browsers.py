"""The oldest browsers that cnnviz names, as far as Chromium can stand in for them, and older ones."""

import re
import subprocess
from pathlib import Path

import pytest
import requests
import streamlit
from playwright.sync_api import expect

from cnnviz.ui.page import WEB
from tests.browser.explore import Explore
from tests.browser.test_presenting import GO, exported
from tests.harness import ROOT
from tests.sketches import SEVEN, trace_of

MATCHES = """([patterns, text]) => patterns.map(call => [...text.matchAll(
    (pattern => new RegExp(pattern, pattern.flags.replace(/g|y/g, "") + "g"))(eval(call))
)].map(match => [match.index, ...match]).join())"""


@pytest.fixture(scope="module")
def downgrade():
    return subprocess.check_output(["node", ROOT / "tests/compat/downgrade.js"], text=True)


@pytest.fixture
def old_page(new_page, downgrade):
    page = new_page()
    page.add_init_script(downgrade)
    return page


def test_explore_works_without_the_newer_apis(old_page, server):
    explore = Explore(old_page, server.url)
    gone = "[document.body.checkVisibility, document.body.togglePopover, window.Iterator, [].keys().map]"
    assert old_page.evaluate(gone) == [None] * 4
    explore.draw(SEVEN)
    trace = trace_of(explore.strokes)
    explore.shows(trace)
    explore.pin("conv2", (4, 2, 5), trace["conv2"].shape)
    expect(old_page.get_by_test_id("tip")).to_be_visible()
    old_page.keyboard.press("ArrowRight")
    expect(explore.inspected).to_have_text("Conv 2 · filter 5 · row 3, column 7")
    with old_page.expect_request("**/cnnviz/menu"):
        old_page.get_by_label("Model", exact=True).focus()
    explore.press("Export")
    assert exported(old_page, "PNG").read(4) == b"\x89PNG"


def test_the_other_pages_work_without_the_newer_apis(old_page, server):
    old_page.goto(f"{server.url}/pooling?stride=1")
    old_page.get_by_role("button", name="Main menu").click()
    expect(old_page.get_by_role("menuitemradio", name="Dark")).to_be_visible()
    old_page.keyboard.press("Escape")
    old_page.get_by_role("button", name="Present").click()
    expect(old_page.locator(".instrument").first).to_be_visible()
    old_page.keyboard.press("ArrowRight")
    old_page.keyboard.press("PageDown")
    expect(old_page).to_have_url(re.compile(r"stride=1.*step=\d"))
    pages = {"build": ".build td", "train": ".train .tile", "models": ".stCard img"}
    for path, part in (pages | {"architectures": ".stCard .barlayer", "lessons": ".cover"}).items():
        old_page.evaluate(GO, path)
        expect(old_page.locator(part).first).to_be_visible()


def test_streamlits_patterns_match_the_same_without_the_v_flag(new_page, downgrade):
    (bundle,) = Path(streamlit.__file__).parent.glob("static/static/js/index.*.js")
    calls = re.findall(r"RegExp\(`(?:(?!\$\{)[^`])+`,`\w*v\w*`\)", bundle.read_text("utf-8"))
    assert any("--" in call for call in calls)
    text = "".join(map(chr, range(32, 0x2100))) + " it’s a[12] %2f &&"
    page = new_page()
    native = page.evaluate(MATCHES, [calls, text])
    page.add_script_tag(content=downgrade)
    page.add_script_tag(path=WEB / "browsers/polyfills.js")
    assert page.evaluate("RegExp('a', 'v').flags") == "u"
    assert page.evaluate(MATCHES, [calls, text]) == native


@pytest.mark.parametrize(
    "lack",
    [
        "delete window.DecompressionStream; delete window.CSS",
        "CSS.supports = (property) => property !== 'zoom'",
        "Object.defineProperty(HTMLStyleElement.prototype, 'textContent', {set() {}})",
    ],
    ids=["streams", "zoom", "nested rules"],
)
def test_an_older_browser_is_told_the_versions_that_the_manual_names(browser, server, lack):
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(lack)
        page.route("**/static/js/*", lambda route: route.fulfill(body="?!", content_type="text/javascript"))
        page.goto(f"{server.url}/pooling")
        told = re.fullmatch(r"This browser is too old .* at least (.+)\.", page.inner_text("body"))
    assert "iOS 16.5" in told[1] and told[1] in (ROOT / "docs/browsers.md").read_text("utf-8")


def test_a_page_that_was_cached_without_the_scripts_is_replaced(server):
    plain = requests.get(server.url)
    again = requests.get(server.url, headers={"Accept": "text/html", "If-None-Match": plain.headers["ETag"]})
    assert "too-old.js" in again.text


def test_an_iphone_gets_its_number_pad_only_for_a_count(new_page, server):
    page = new_page(390, 844)
    page.goto(f"{server.url}/train")
    expect(page.get_by_label("Epochs")).to_have_attribute("inputmode", "numeric")
    assert page.get_by_label("Learning rate").get_attribute("inputmode") is None
    page.evaluate(GO, "build")
    page.get_by_role("button", name="More", exact=True).click()
    page.get_by_role("button", name="Activations").click()
    page.get_by_role("button", name="Threshold").click()
    level = page.get_by_label(re.compile(" level$"))
    level.fill("-1/4")
    level.press("Enter")
    expect(level).to_have_value("-0.25")
    assert level.get_attribute("inputmode") is None


def test_the_tip_shows_above_an_open_sheet(explore):
    page, tip = explore.page, explore.page.get_by_test_id("tip")
    page.locator(".network button", has_text="Conv 2").click()
    page.locator(".sheet .painted .tile").first.hover()
    expect(tip).to_contain_text("Conv 2")
    on_top = """tip => {
        const {x, y} = tip.getBoundingClientRect();
        tip.style.pointerEvents = "auto";
        return tip.contains(document.elementFromPoint(x + 9, y + 9));
    }"""
    assert tip.evaluate(on_top)
    explore.press("Close")
    explore.point_at("conv1", (0, 3, 3), (8, 24, 24))
    expect(tip).to_contain_text("Conv 1")
    assert tip.evaluate(on_top)
