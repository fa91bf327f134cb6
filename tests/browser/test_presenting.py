"""In front of the room: presenter mode, exports, the keyboard, and screen readers."""

import csv
import io
import xml.etree.ElementTree as ET

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cnnviz.figures.exports import as_text
from cnnviz.lessons import COURSE
from tests.browser.explore import Explore
from tests.browser.native import CONTENT, settled
from tests.harness import ROOT
from tests.models import MARKUP, build
from tests.sketches import SEVEN, trace_of

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = """async part => (await axe.run(part ?? ".cnnviz", {resultTypes: ["violations"]})).violations
    .filter(({impact}) => ["serious", "critical"].includes(impact))
    .flatMap(({id, nodes}) => nodes.slice(0, 3).map(({html}) => `${location.pathname} ${id}: ${html}`))"""
GO = """path => { history.pushState({}, "", path); dispatchEvent(new PopStateEvent("popstate")); }"""


def exported(page, name):
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("dialog")).to_contain_text("Saved")
    return io.BytesIO(download.value.path().read_bytes())


def test_a_clicker_walks_through_the_network_in_large_type(new_page, server):
    explore = Explore(new_page(1920, 1080), server.url)
    small = explore.inspected.bounding_box()["height"]
    explore.press("Present")
    for count in (1, 2, 3):
        explore.page.keyboard.press("PageDown")
        expect(explore.inspected).to_contain_text(f"{count} of 12")
    explore.page.keyboard.press("PageUp")
    expect(explore.inspected).to_contain_text("2 of 12")
    assert explore.inspected.bounding_box()["height"] > 1.4 * small
    explore.pin("conv1", (2, 20, 5), (8, 24, 24))
    expect(explore.inspected).to_contain_text("filter 3 · row 21, column 6")


def test_exports_hold_what_is_shown_and_names_stay_text(explore):
    explore.draw(SEVEN)
    explore.choose_model("every-kind")
    trace, page = trace_of(explore.strokes, build("every-kind")), explore.page
    explore.reads(trace.label)
    explore.press("Export")
    drawing = ET.parse(exported(page, "SVG")).getroot()
    assert {node.tag.partition("}")[2] for node in drawing.iter()}.isdisjoint(
        {"img", "script", "foreignObject"}
    )
    assert MARKUP in " ".join(drawing.itertext())

    page.get_by_label("Layer to export").select_option("softmax")
    rows = list(csv.DictReader(io.TextIOWrapper(exported(page, "CSV"), "utf-8-sig")))
    assert [row["name"] for row in rows] == ["cat", "dog", MARKUP]
    assert [float(row["value"]) for row in rows] == pytest.approx(trace.output.tolist(), abs=1e-6)
    assert np.load(exported(page, "NPZ"))["names"].tolist() == ["cat", "dog", MARKUP]
    page.get_by_label("Layer to export").select_option("conv")
    assert np.load(exported(page, "NPZ"))["values"] == pytest.approx(trace["conv"].numpy(), abs=1e-5)
    table = np.loadtxt(exported(page, "CSV"), delimiter=",", skiprows=1, encoding="utf-8-sig")
    assert table[:, 2:] == pytest.approx(trace["conv"].flatten(0, 1).numpy(), abs=1e-5)


@pytest.mark.parametrize("name", ["=1+1", "+x", "-x", "@x", "\t=x", " =x"])
def test_a_spreadsheet_takes_no_name_for_a_formula(name):
    assert as_text(name) == f"'{name}" and as_text(f"a{name}") == f"a{name}"


def test_a_png_looks_like_the_screen(explore):
    explore.shows(trace_of(explore.strokes))
    explore.page.mouse.move(0, 0)
    screen = Image.open(io.BytesIO(explore.page.locator(".network").screenshot())).convert("RGB")
    explore.press("Export")
    explore.page.get_by_label("View").select_option("The network")
    picture = Image.open(exported(explore.page, "PNG")).convert("RGB")
    picture = picture.crop((24, 24, 24 + 2 * screen.width, 24 + 2 * screen.height))
    ours, theirs = (np.asarray(x.resize((140, 70), Image.Resampling.BOX), float) for x in (picture, screen))
    assert np.abs(ours - theirs).mean() < 0.15 * np.abs(255 - theirs).mean()


def test_a_gif_has_a_frame_for_each_step(new_page, server):
    page = new_page(1280, 720)
    page.goto(f"{server.url}/pooling")
    expect(page.locator(".instrument").first).to_be_visible()
    page.get_by_role("button", name="Export").click()
    assert Image.open(exported(page, "GIF of the steps")).n_frames == 4


def test_a_digit_can_be_drawn_by_keyboard_and_is_announced(explore):
    explore.pad.focus()
    for key in ["Space", *["ArrowDown"] * 12, "Space"]:
        explore.page.keyboard.press(key)
    expect(explore.page.get_by_role("status").filter(has_text="%")).to_have_attribute("data-label", "1")
    expect(explore.prediction).to_have_attribute("aria-busy", "false")


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_axe_finds_nothing_serious_and_nothing_moves_unasked(new_page, server, theme, width):
    explore = Explore(new_page(width, color_scheme=theme, reduced_motion="reduce"), server.url)
    page, found = explore.page, []
    page.evaluate(AXE.read_text("utf-8"))
    for tab in ("Edit filters", "Move the input", "Why?", "Arithmetic", "Export"):
        explore.press(tab)
        page.wait_for_timeout(400)
        found += page.evaluate(SERIOUS)
    explore.press("Done")
    titles = {
        "build": "Build",
        "train": "",
        "lessons": "How a",
    }
    for path, title in (titles | {path: lesson.title for path, lesson in COURSE.items()}).items():
        page.evaluate(GO, path)
        expect(page.locator(".cnnviz h1" if title else ".train h1").first).to_contain_text(title)
        found += page.evaluate(SERIOUS)
        assert page.locator(".cnnviz").evaluate("root => root.getAnimations({subtree: true}).length") == 0
        assert page.locator(".cnnviz").evaluate("root => root.scrollWidth") <= width, path
    for path, (title, charts) in {"models": ("Models", 0), "architectures": ("Famous", 2)}.items():
        page.evaluate(GO, path)
        expect(page.locator("h1")).to_contain_text(title)
        settled(page, charts)
        found += page.evaluate(SERIOUS, CONTENT)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= width, path
    assert found == []
