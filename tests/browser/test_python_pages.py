"""Famous networks and the comparison of runs, and what all the pages in Python share."""

import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import cnnviz
from cnnviz.building.presets import PRESETS
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Dense, Flatten, Softmax
from tests.browser.native import CONTENT, LOOK_AGAIN, card, press_on, settled
from tests.browser.test_exports import equals_the_screen
from tests.server.test_runs import SHORT, ask, until

# Each of these would become something else in Streamlit's Markdown, even after a backslash.
NAMES = [
    "a -> b -- c",
    ":streamlit: :material/home:",
    "www.example.org me@example.org",
    "$x$ *y* `z` &lt; \\",
]
RANGE = "plot => plot.layout.yaxis.range"
CUT_OFF = """element => {
  const own = element.getBoundingClientRect();
  for (let box = element.parentElement; !box.matches(".stMain"); box = box.parentElement) {
    const { top, bottom, right } = box.getBoundingClientRect();
    const overflows = own.top < top - 1 || own.bottom > bottom + 1 || own.right > right + 1;
    if (overflows && getComputedStyle(box).overflow !== "visible") return box.outerHTML.slice(0, 200);
  }
  return null;
}"""


def test_two_famous_networks_side_by_side_and_a_small_one_in_the_editor(new_page, server):
    page = new_page()
    page.goto(f"{server.url}/architectures?network=vgg16&against=tiny-cifar")
    settled(page, charts=4)
    expect(card(page, "What VGG-16 costs")).to_contain_text("138,357,544")
    expect(page.get_by_role("row", name="Dense 1 fc6")).to_contain_text("102,764,544 = 4,096 × 25088 + 4,096")
    card(page, "VGG-16").locator(".trace").last.locator(".point").nth(1).hover(force=True)
    expect(card(page, "VGG-16").locator(".hovertext")).to_contain_text(
        re.compile("conv1_1.*1,792 parameters")
    )
    card(page, "VGG-16").locator(".trace").last.locator(".point").nth(1).click(force=True)
    expect(card(page, "VGG-16").get_by_role("row").last).to_contain_text(re.compile("conv1_1.*1,792 = 64"))
    expect(card(page, "VGG-16").get_by_role("row").last).to_be_in_viewport()
    assert page.get_by_role("link", name="Edit its layers").evaluate(CUT_OFF) is None

    page.get_by_role("radio", name="ResNet-18").click()
    expect(page).to_have_url(re.compile("network=resnet18&against=tiny-cifar"))
    expect(card(page, "What ResNet-18 costs")).to_contain_text("11,689,512")
    page.go_back()
    expect(page.get_by_role("radio", name="VGG-16")).to_be_checked()
    card(page, "Tiny CIFAR").get_by_role("link", name="Edit its layers").click()
    expect(page.get_by_test_id("total")).to_have_text("6,440 weights")


def test_exports_equal_the_screen_and_charts_grow_for_the_room(new_page, server):
    page = new_page(1920, 1700, color_scheme="dark")
    page.goto(f"{server.url}/architectures?network=nonsense")
    settled(page, charts=2)
    equals_the_screen(page, "The whole page", CONTENT)

    page.set_viewport_size({"width": 1920, "height": 1080})
    heading = page.locator(".annotation-text").first
    expect(heading).to_have_css("fill", "rgb(233, 237, 244)")
    page.get_by_role("button", name="Present").click()
    expect(heading).to_have_css("font-size", re.compile(r"^19\."))
    page.keyboard.press("PageDown")
    page.wait_for_function("""document.querySelector('[data-testid="stMain"]').scrollTop > 0""")


def test_names_stay_text_on_a_card(new_page, server, home):
    layers = [Flatten("flatten"), Dense("scores", len(NAMES)), Softmax("softmax")]
    file = home / "models" / "1. _a_ -- [b](c) $d$.safetensors"
    Network.untrained(Architecture(InputSpec((1, 8, 8)), layers, NAMES)).save(file)
    try:
        page = new_page(1440, 2000)
        page.goto(f"{server.url}/models")
        settled(page)
        expect(card(page, file.stem)).to_contain_text(", ".join(NAMES))
        dashes = card(page, file.stem).get_by_test_id("stCaptionContainer").get_by_text("-", exact=True)
        widths = [dash.bounding_box()["width"] for dash in dashes.all()]
        assert len(widths) >= 3 and max(widths) - min(widths) < 1  # the first is not part of an arrow
        equals_the_screen(page, file.stem, '.stCard:has-text("1. _a_")')
    finally:
        file.unlink()


@pytest.fixture
def runs(server, home):
    """Two designs that differ in one layer, and a run that diverges."""
    design = PRESETS["classic"].design.model_dump()
    wider = design | {"layers": [design["layers"][0] | {"filters": 12}, *design["layers"][1:]]}
    plans = [{"design": design}, {"design": wider}, {"design": design, "settings": {"rate": 500}}]
    keys = []
    for plan, status in zip(plans, ["finished", "finished", "diverged"], strict=True):
        until(server, key := ask(server, "train", **SHORT | plan)["run"], status)
        keys.append(key.removeprefix("run:"))
    yield keys
    for key in keys:
        shutil.rmtree(home / "runs" / key, ignore_errors=True)


def test_runs_compare(new_page, server, home, runs):
    page = new_page(1440, 1600)
    page.goto(f"{server.url}/compare?{'&'.join(f'runs={key}' for key in runs)}")
    settled(page, charts=2)
    expect(card(page, "What differs")).to_contain_text(re.compile("Finished.*Finished.*Diverged at step"))
    expect(card(page, "Their layers").locator("strong")).to_have_text(
        [f"Conv 1: filters {filters}, size 5" for filters in (8, 12, 8)]
    )
    # For a moment, Streamlit keeps a chart beside the one that replaces it.
    loss = card(page, "Validation loss").locator('[data-stale="false"] .js-plotly-plot')
    expect(loss).to_contain_text("(diverged")
    low, high = loss.evaluate(RANGE)
    assert low == 0 and 2 < high < 2.6  # guessing among ten digits loses 2.3
    equals_the_screen(page, "The whole page", CONTENT)

    expect(card(page, "Validation accuracy")).to_contain_text("sample of the validation pictures")

    box = loss.bounding_box()
    page.mouse.dblclick(box["x"] + 300, box["y"] + 150)
    page.wait_for_timeout(500)  # or Plotly would take the drag for a third click
    assert loss.evaluate(RANGE) == [low, high]
    page.mouse.move(box["x"] + 200, box["y"] + 120)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 220, steps=5)
    page.mouse.up()
    page.wait_for_function(f"plot => ({RANGE})(plot)[0] > 0", arg=loss.element_handle())
    zoomed = loss.evaluate(RANGE)
    page.evaluate(LOOK_AGAIN)
    settled(page, charts=2)
    page.get_by_role("button", name="Present").click()
    expect(loss.locator(".xtitle")).not_to_have_css("font-size", "12.5px")
    page.wait_for_function(f"plot => ({RANGE})(plot)[0] === {zoomed[0]}", arg=loss.element_handle())
    loss.locator(".nsewdrag").dblclick(force=True)
    page.wait_for_function(f"plot => ({RANGE})(plot)[1] === {high}", arg=loss.element_handle())

    phone = new_page(320, 800)
    phone.goto(page.url)
    settled(phone, charts=2)
    headings = phone.get_by_role("columnheader").filter(has_text="Run")
    assert [column.evaluate(CUT_OFF) for column in headings.all()] == [None] * 6

    shutil.rmtree(home / "runs" / runs[1])
    page.evaluate(LOOK_AGAIN)
    expect(page.get_by_text("A run in this link is not here")).to_be_visible()
    expect(card(page, "Their layers")).to_contain_text("They have the same layers.")


def test_a_card_leads_to_the_import_dialog_and_to_train(new_page, server, home):
    network = cnnviz.load("digits", "cpu")
    old = network.architecture
    unsure = Architecture(replace(old.input, unknown=("scaling",)), old.layers, old.classes)
    replace(network, architecture=unsure).save(file := home / "models" / "unsure & co.safetensors")
    try:
        page = new_page()
        page.goto(f"{server.url}/models")
        press_on(page, "unsure & co", "Settle that")
        dialog = page.get_by_role("dialog", name="How does unsure & co take its pictures?")
        dialog.get_by_role("button", name="Cancel").click()
        press_on(page, "unsure & co", "Rename")
        expect(page.get_by_label("New name")).to_be_focused()
        page.reload()  # which must not give the last order again
        press_on(page, "unsure & co", "Fine-tune", "link")
        expect(page.get_by_label("Network", exact=True)).to_have_value("model:unsure & co")
    finally:
        file.unlink()
