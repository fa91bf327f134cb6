import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets import photos
from cnnviz.figures.ranking import most_varied
from cnnviz.figures.thumbnails import data_url
from cnnviz.inputs import prepare, read_picture
from cnnviz.interpret.gradcam import grad_cam, usual_layer
from cnnviz.network.geometry import footprint
from tests.browser.explore import Explore, eventually
from tests.browser.spotlight import lights
from tests.browser.test_exports import choose_view, exported, written_in
from tests.clips import on_paper
from tests.models import build
from tests.sketches import FOUR, SEVEN

# A camera that films whatever `hold` is given. The light flickers, so that no two frames are alike.
CAMERA = """
const film = Object.assign(document.createElement("canvas"), {width: 640, height: 480});
const held = new Image();
window.tracks = [];
window.hold = (src) => Object.assign(held, {src}).decode();
setInterval(() => {
    const context = film.getContext("2d");
    context.drawImage(held, 0, -80, 640, 640);
    context.fillStyle = `rgb(0 0 0 / ${3 * Math.random()}%)`;
    context.fillRect(0, 0, 640, 480);
}, 100);
if (navigator.mediaDevices) navigator.mediaDevices.getUserMedia = async () => {
    if (window.refusal) throw new DOMException("", refusal);
    const stream = film.captureStream();
    tracks.push(...stream.getTracks());
    return stream;
};
"""
IS_OFF = "tracks.every(track => track.readyState === 'ended')"
HIDE = """hidden => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


@pytest.fixture
def filming(new_page, server):
    page = new_page()
    page.add_init_script(CAMERA)
    return Explore(page, server.url)


def hold(explore, picture):
    explore.page.evaluate("src => hold(src)", data_url(picture))


def start(explore, picture):
    hold(explore, picture)
    explore.page.get_by_test_id("camera").click()
    expect(explore.page.get_by_test_id("freeze")).to_have_attribute("aria-disabled", "false")


def shots(explore):
    explore.page.evaluate("0")  # lets the page's messages in
    return [request for request in explore.requests if "shot" in request["scene"]]


def freeze(explore):
    """The frozen frame's file."""
    explore.press("Freeze")
    expect(explore.page.locator("img.picture")).to_have_attribute("src", re.compile("^data:image/jpeg"))
    return base64.b64decode(explore.page.locator("img.picture").get_attribute("src").split(",")[1])


def test_the_answer_follows_the_video_and_only_a_frozen_frame_is_kept(filming):
    page = filming.page
    start(filming, on_paper(SEVEN))
    filming.reads("7")
    hold(filming, on_paper())
    expect(page.get_by_test_id("camera-caption")).to_contain_text("No writing is in view.")
    filming.reads("")
    hold(filming, on_paper(FOUR))
    filming.reads("4")
    expect(filming.notice).to_be_hidden()
    assert "image/jpeg" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")

    file = freeze(filming)
    page.wait_for_function(IS_OFF)
    assert file in [base64.b64decode(request["scene"]["shot"]["jpeg"]) for request in shots(filming)[-2:]]
    digits = cnnviz.load("digits", "cpu")
    filming.shows(digits.trace(prepare(read_picture(io.BytesIO(file)), digits.architecture.input)))
    filming.pin("conv2", (3, 4, 5), (24, 8, 8))
    expect(filming.inspected).to_contain_text("row 5, column 6")

    hold(filming, on_paper(SEVEN))
    filming.press("Resume")
    filming.reads("7")
    filming.press("Draw")
    page.wait_for_function(IS_OFF)
    filming.reads("4")
    filming.press("Undo")
    filming.reads("3")


def test_grad_cam_lies_over_the_video_and_is_the_frozen_frames(filming):
    filming.choose_model("objects")
    filming.press("Why?")
    start(filming, photos.picture("horse").preview())
    filming.reads("horse")
    expect(filming.page.get_by_test_id("camera-caption")).to_contain_text("evidence for “horse”")
    expect(filming.page.locator('[data-method="gradcam"] h2')).to_have_text("Grad-CAM for horse")
    expect(filming.page.locator('[data-method="saliency"]')).to_contain_text("Freeze the video")
    network, picture = cnnviz.load("objects", "cpu"), read_picture(io.BytesIO(freeze(filming)))
    layer = usual_layer(network.architecture)
    cam = grad_cam(
        network, prepare(picture, network.architecture.input), network.classes.index("horse"), layer
    )
    assert footprint(network.architecture, layer) == (0, 0, 32, 32)
    for part in (".viewfinder", '[data-method="gradcam"]'):
        eventually(lambda part=part: lights(filming.page.locator(part), cam))
    filming.page.get_by_label("Grad-CAM", exact=True).uncheck()
    expect(filming.page.locator(".viewfinder .spotlight")).to_be_hidden()
    filming.page.get_by_label("Grad-CAM", exact=True).check()
    expect(filming.page.locator(".viewfinder .spotlight")).to_be_visible()
    choose_view(filming.page, "The camera's picture")
    assert "evidencefor“horse”" in written_in(exported(filming.page, "SVG"))


def test_a_wide_layers_maps_keep_their_places_in_the_video_and_follow_a_new_scene(filming):
    filming.choose_model("wide")
    start(filming, Image.new("RGB", (8, 8)))  # many cameras start in the dark
    hold(filming, photos.picture("toad").preview())
    network, limit = build("wide"), filming.limits("wide")["relu2"]["limit"]

    def shows_what_varies_most():
        shown = filming.tiles("relu2").evaluate_all("all => all.map(tile => Number(tile.dataset.channel))")
        frame = read_picture(io.BytesIO(base64.b64decode(shots(filming)[-1]["scene"]["shot"]["jpeg"])))
        maps = network.trace(prepare(frame, network.architecture.input))["relu2"]
        assert frame.pixels.std() > 20 and 0 < len(shown) < 100
        assert set(shown) <= set(most_varied(maps, 2 * len(shown), limit))

    eventually(shows_what_varies_most)
    asked = [view for request in shots(filming)[1:] for view in request["views"] if view["layer"] == "relu2"]
    assert all("channels" in view or "keeping" in view for view in asked)


def test_a_detectors_boxes_go_round_the_digits_in_the_video(filming):
    start(filming, on_paper(SEVEN, FOUR))
    filming.press("Open in the detector")
    filming.reads("7 4")
    frame, seven = (filming.page.locator(f".viewfinder {x}").first for x in (".frame", ".box"))

    def check():
        whole, box = frame.bounding_box(), seven.bounding_box()
        assert box
        edges = (np.array([box["x"], box["x"] + box["width"]]) - whole["x"]) / whole["width"]
        assert np.abs(800 * edges - [281, 369]).max() < 16  # where on_paper put it

    eventually(check)


def test_the_camera_is_off_whenever_it_is_out_of_view(filming):
    page = filming.page
    start(filming, on_paper(SEVEN))
    filming.reads("7")
    page.evaluate(HIDE, True)
    page.wait_for_function(IS_OFF)
    filming.reads("7")
    hold(filming, on_paper(FOUR))
    page.evaluate(HIDE, False)
    filming.reads("4")

    page.evaluate("document.querySelector('.cnnviz.explore').style.paddingBottom = '300vh'")
    page.locator(".cnnviz.explore").evaluate("root => root.scrollIntoView({block: 'end'})")
    page.wait_for_function(IS_OFF)
    page.get_by_test_id("camera").scroll_into_view_if_needed()
    page.wait_for_function(f"!{IS_OFF}")

    page.get_by_role("link", name="Build").click()
    expect(page.get_by_role("heading", name="Build a network")).to_be_visible()
    expect(page).to_have_url(re.compile("/build$"))
    page.wait_for_function(IS_OFF)
    page.go_back()
    filming.reads("3")
    assert page.evaluate(IS_OFF)


def test_a_camera_that_is_refused_missing_or_unplugged_says_so(filming):
    page, face = filming.page, filming.page.locator(".face.camera")
    for refusal, words in {"NotAllowedError": "not allowed", "NotFoundError": "No camera was found"}.items():
        page.evaluate("name => { window.refusal = name; }", refusal)
        page.get_by_test_id("camera").click()
        expect(face).to_contain_text(words)
    hold(filming, on_paper(SEVEN))
    page.evaluate("window.refusal = null")
    filming.press("Try again")
    filming.reads("7")
    page.evaluate("tracks.at(-1).dispatchEvent(new Event('ended'))")
    expect(face).to_contain_text("unplugged")
    filming.reads("3")


def test_the_whole_page_exports_while_the_video_runs(filming):
    start(filming, on_paper(SEVEN))
    expect(filming.prediction).to_have_attribute("aria-busy", "true")
    choose_view(filming.page, "The whole page")
    assert Image.open(exported(filming.page, "PNG")).width > 1000
