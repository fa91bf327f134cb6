"""An export equals the screen."""

import io
import re
import xml.etree.ElementTree as ET

import numpy as np
from PIL import Image, ImageSequence
from playwright.sync_api import expect

from cnnviz.lessons import COURSE
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Tanh
from tests.browser.explore import Explore
from tests.browser.test_presenting import GO
from tests.browser.test_workshop import has_status, train
from tests.harness import Server

MARGIN = 12
# As the page is while it is measured, and with nothing floating over it.
AS_EXPORTED = """on => {
    document.querySelector(".cnnviz").classList.toggle("exporting", on);
    document.querySelector('[data-testid="stHeader"]').style.visibility = on ? "hidden" : "";
    document.activeElement.blur();
}"""
WORDS = """view => {
    const [walker, words] = [document.createTreeWalker(view, NodeFilter.SHOW_TEXT), []];
    while (walker.nextNode()) {
        const {parentElement: parent, data} = walker.currentNode;
        const shown = parent.checkVisibility({visibilityProperty: true, opacityProperty: true});
        if (shown && getComputedStyle(parent).color !== "rgba(0, 0, 0, 0)") words.push(data);
    }
    for (const box of view.querySelectorAll("input[type=text]"))
        if (box.checkVisibility({visibilityProperty: true})) words.push(box.value);
    return words;
}"""


def exported(page, name):
    dialog = page.get_by_role("dialog", name="Export")
    with page.expect_download(timeout=90_000) as download:
        dialog.get_by_role("button", name=name, exact=True).click()
    expect(dialog).to_contain_text("Saved")
    return io.BytesIO(download.value.path().read_bytes())


def choose_view(page, name):
    page.get_by_role("button", name="Export", exact=True).last.click()
    page.get_by_label("View", exact=True).select_option(name)


def written_in(file):
    """The SVG's words without spaces, since a sentence may have been broken into lines."""
    texts = ET.parse(file).getroot().iterfind(".//{*}text")
    return re.sub(r"\s", "", "".join(text.findtext("{*}title") or "".join(text.itertext()) for text in texts))


def looks_like(picture, screen):
    """No block of 8×8 pixels is far from the screen's, though letters are smoothed differently."""
    width, height = screen.size
    picture = picture.crop((2 * MARGIN, 2 * MARGIN, 2 * (MARGIN + width), 2 * (MARGIN + height)))
    ours, theirs = (
        np.asarray(x.convert("RGB").resize((width // 8, height // 8), Image.Resampling.BICUBIC), float)
        for x in (picture, screen)
    )
    distance = np.abs(ours - theirs).max(axis=2)[1:-1, 1:-1]  # a sheet's corners show what is behind
    assert distance.mean() < 3 and distance.max() < 45


def equals_the_screen(page, name, selector=None):
    """Every word on show is in the SVG whole, and no part of the PNG is far from a screenshot."""
    view = page.locator(selector or f'[data-view="{name}"]').first
    choose_view(page, name)
    written, picture = written_in(exported(page, "SVG")), Image.open(exported(page, "PNG"))
    page.get_by_role("button", name="Done").click()
    page.mouse.move(0, 0)
    page.evaluate(AS_EXPORTED, True)
    words, screen = view.evaluate(WORDS), Image.open(io.BytesIO(view.screenshot(animations="disabled")))
    page.evaluate(AS_EXPORTED, False)

    assert words and [word for word in words if re.sub(r"\s", "", word) not in written] == []
    looks_like(picture, screen)


def test_explore_its_sheets_and_a_large_filter(new_page, server):
    explore = Explore(new_page(), server.url)
    page = explore.page
    explore.pin("conv2", (4, 2, 5), (24, 8, 8))
    explore.press("Step")
    expect(explore.inspected).to_contain_text("column 7")
    expect(explore.explanation.locator(".step-number")).to_have_text(["1", "2", "3", "4", "5"])
    equals_the_screen(page, "The whole page", ".cnnviz")

    for kind, last in [("maps", ".map-name"), ("filters", ".card")]:
        page.get_by_role("button", name=f"Open the {kind} of Conv 1").click()
        expect(page.locator(f".sheet {last}")).to_have_count(8)
        equals_the_screen(page, f"The {kind} of Conv 1")
        explore.press("Close")

    explore.choose_model("wide")
    explore.pin("conv1", (0, 0, 30), (32, 64, 64))
    expect(explore.explanation.locator('[data-numbers="weights"] .number')).to_have_count(49)
    equals_the_screen(page, "The inspector")


def test_presenting_in_the_dark(new_page, server):
    explore = Explore(new_page(1920, 1080, color_scheme="dark"), server.url)
    explore.press("Present")
    explore.pin("conv1", (2, 9, 9), (8, 24, 24))
    expect(explore.inspected).to_contain_text("row 10, column 10")
    equals_the_screen(explore.page, "The whole page", ".cnnviz")


def test_on_a_phone_every_map_is_there_and_the_inspector_lies_below_them(new_page, server, home):
    layers = [layer for i in range(16) for layer in (Conv(f"conv{i}", 8, 3, padding=1), Tanh(f"tanh{i}"))]
    Network.untrained(Architecture(InputSpec((1, 12, 12)), layers, task="image"), seed=1).save(
        file := home / "models" / "long.safetensors"
    )
    try:
        explore = Explore(new_page(390, 800), server.url)
        page = explore.page
        explore.choose_model("long")
        explore.press("Every layer")
        expect(page.locator(".painted").first).to_be_attached()
        explore.pin("conv0", (2, 6, 6), (8, 12, 12))
        expect(explore.inspected).to_contain_text("row 7, column 7")
        choose_view(page, "The whole page")
        picture = Image.open(exported(page, "PNG"))
        explore.press("Done")
        # On a screen this tall, nothing has to float or scroll.
        page.set_viewport_size({"width": 390, "height": picture.height // 2 + 200})
        expect(page.locator(".painted")).to_have_count(32)
        page.mouse.move(0, 0)
        page.evaluate(AS_EXPORTED, True)
        looks_like(picture, Image.open(io.BytesIO(page.locator(".cnnviz").screenshot())))
    finally:
        file.unlink()


def test_lessons(new_page, server):
    page = new_page(1280, 1800)
    page.goto(f"{server.url}/pooling")
    for path in ("stride-and-padding", "dropout", "super-resolution"):
        page.evaluate(GO, path)
        expect(page.locator("h1")).to_contain_text(COURSE[path].title)
        equals_the_screen(page, "The whole page", ".cnnviz")


def test_a_finished_run(new_page, tmp_path):
    # With other tests' runs the list would scroll, and an export unrolls it.
    with Server(tmp_path) as server:
        page = new_page(1440, 2400)
        page.goto(f"{server.url}/train")
        train(page, Pictures_used="640", Epochs="1")
        has_status(page, "finished")
        expect(page.locator(".confusion")).to_be_visible()
        equals_the_screen(page, "The whole page", ".cnnviz")


def test_a_gif_holds_still_and_leaves_the_page_as_it_was(new_page, server):
    explore = Explore(new_page(1280, 720, color_scheme="dark"), server.url)
    page = explore.page
    explore.pin("pool2", (1, 3, 0), (24, 4, 4))
    expect(explore.inspected).to_contain_text("map 2 · row 4, column 1")
    choose_view(page, "The inspector")
    frames = [
        frame.convert("RGB")
        for frame in ImageSequence.Iterator(Image.open(exported(page, "GIF of the steps")))
    ]
    colour = page.locator(".stApp").evaluate("app => getComputedStyle(app).backgroundColor")
    assert [f"rgb{frame.getpixel((2, 2))}" for frame in frames] == [colour] * 4
    expect(explore.inspected).to_contain_text("map 2 · row 4, column 1")
    expect(page.locator(".unfilled")).to_have_count(0)
    explore.press("Done")

    page.evaluate(GO, "pooling?step=1")
    expect(page.locator("h1")).to_contain_text("Pooling")
    before = page.locator(".instrument").first.inner_text()
    explore.press("Export")
    exported(page, "GIF of the steps")
    assert page.locator(".instrument").first.inner_text() == before
    expect(page).to_have_url(f"{server.url}/pooling?step=1")
