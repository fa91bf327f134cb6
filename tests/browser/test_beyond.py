"""The lessons beyond classification, their models in Explore, and the famous networks."""

import io
import re

import numpy as np
import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets.sample_drawings import DIGITS, NUMBERS
from cnnviz.inputs import read_picture
from cnnviz.network import Network
from cnnviz.recipes.reading import page_input
from cnnviz.server.pictures import KEPT_EACH
from cnnviz.zoo import FAMOUS
from tests.browser.explore import Explore, draw_on, eventually, number
from tests.browser.test_lessons import Course
from tests.inputs import numbers
from tests.inputs.kinds import encode
from tests.recipes.test_detecting import PAGES, predicted, written
from tests.server.client import post
from tests.sketches import SEVEN, trace_of


@pytest.fixture
def course(new_page, server):
    return Course(new_page(1280, 720), server.url)


def drag(page, label, right, down):
    handle = page.get_by_role("button", name=label)
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down, steps=3)
    page.wait_for_timeout(300)
    page.mouse.up()


def labels(page, within=".pad"):
    return page.locator(f"{within} .box span").evaluate_all(
        "all => all.sort((a, b) => a.getBoundingClientRect().x - b.getBoundingClientRect().x).map(x => "
        "x.firstChild.data).join('')"
    )


def finds(page, text, within=".pad"):
    def check():
        assert labels(page, within) == text

    eventually(check)


def readout(course, name):
    return number(course.block(name).locator("output").inner_text())


def test_localization(course):
    course.open("localization")
    draw_on(course.page, [[x // 2 + 400 for x in SEVEN[0]]])
    expect(course.block("verdict")).to_contain_text("a 7")
    course.press("Fit the ink")
    eventually(lambda: np.testing.assert_array_less(0.7, readout(course, "iou")))
    drag(course.page, "The whole box", -150, -150)
    course.shows("iou", 0)
    course.press("Clear")
    expect(course.block("verdict")).to_contain_text("nothing here")


def test_landmarks(course):
    course.open("landmarks")
    hand = course.block("points").locator(".cell").nth(9)  # the left hand's y
    before = number(hand.inner_text())
    drag(course.page, "Left hand", 0, -70)
    eventually(lambda: np.testing.assert_array_less(number(hand.inner_text()), before - 0.15))
    assert readout(course, "percent") < 3
    expect(course.block("left_eye")).to_contain_text("open")
    drag(course.page, "The left eyelid", 0, 30)
    expect(course.block("left_eye")).to_contain_text("closed")
    for _ in range(3):
        course.page.get_by_role("button", name="The right eyelid").press("ArrowUp")
        course.page.wait_for_timeout(200)
    expect(course.block("right_eye")).to_contain_text("open")


def test_explore_opens_on_the_figure_that_was_posed(course):
    course.open("landmarks")
    drag(course.page, "Left hand", 0, -70)
    places = "points => points.map(({style}) => [style.left, style.top].map(parseFloat))"
    posed = course.block("figure").locator(".point").evaluate_all(places)
    course.page.get_by_role("link", name="computes a joint").click()
    found = course.page.get_by_test_id("found").locator(".point")
    expect(found).to_have_count(len(posed))
    eventually(lambda: np.testing.assert_allclose(found.evaluate_all(places), posed, atol=1.5))


def test_explore_says_when_a_page_has_too_many_digits_for_an_input_that_cannot_grow(explore):
    explore.choose_model("digit-localizer")
    explore.upload(encode(written(*PAGES["a long strip"])[0]))
    expect(explore.notice).to_contain_text("too small to read well")


def test_explore_yolo_and_predict_read_a_crowded_tilted_page_alike(new_page, server, tmp_path, capsys):
    rows = ["3141592653589793", "2384626433832795", "2884197269399375"]
    digits = [[DIGITS[name] for name in row] for row in rows]
    numbers.rows_of(digits, -8, np.random.default_rng(3)).save(file := tmp_path / "page.png")
    text = " ".join("".join(rows))
    assert " ".join(x["label"] for x in predicted(file, capsys)) == text

    explore = Explore(new_page(), server.url)
    explore.choose_model("digit-detector")
    explore.upload(file.read_bytes())
    explore.reads(text)
    detector = cnnviz.load("digit-detector", "cpu")
    trace = detector.trace(page_input(read_picture(io.BytesIO(file.read_bytes())), detector.architecture)[0])
    shape = trace.output.shape
    assert shape[2] > 40
    expect(explore.page.locator(".network")).to_contain_text("×".join(map(str, shape)))
    explore.page.locator('[data-opens="Head"]').click()
    explore.pin("output", (0, shape[1] - 3, shape[2] - 3), shape)

    def check():
        found = re.findall(r"(?:map|row|column) (\d+)", explore.inspected.inner_text())
        assert len(found) == 3
        channel, row, column = map(int, found)  # only some of its maps are shown, the most varied first
        assert row > 8 and column > 20  # beyond the grid that the pad has
        shown = number(explore.page.get_by_test_id("tip").locator("b").inner_text())
        assert shown == pytest.approx(float(trace.output[channel - 1, row - 1, column - 1]), rel=1e-3)

    eventually(check)
    explore.draw(NUMBERS["2027"].in_pad_units()[-2:])
    explore.reads("7")
    expect(explore.page.locator(".network")).to_contain_text("15×8×20")
    expect(explore.notice).to_be_hidden()

    explore.page.goto(f"{server.url}/yolo")
    explore.page.get_by_test_id("upload").set_input_files(file)
    expect(explore.page.get_by_text("In reading order")).to_contain_text(text)


def test_a_lesson_turns_an_upload_and_keeps_it_when_the_server_forgets(course, server):
    course.open("yolo")
    page, turn = course.page, course.page.get_by_role("button", name="Turn", exact=True)
    expect(turn).to_have_count(0)
    upright = written(*PAGES["wide"])[0]

    def upload(image):
        file = {"name": "page.png", "mimeType": "", "buffer": encode(image)}
        page.get_by_test_id("upload").set_input_files(file)

    upload(written(*PAGES["two lines"])[0].rotate(90, expand=True))
    turn.click()
    expect(page.get_by_text("In reading order")).to_contain_text("3 1 4 1 5 9")
    for _ in range(KEPT_EACH):
        post(server, "picture", encode(upright))
    with page.expect_response("**/picture"):
        course.press("Answer")
    expect(turn).to_be_visible()
    expect(page.get_by_text("In reading order")).to_contain_text("3 1 4 1 5 9")
    upload(upright)  # a new picture starts upright
    expect(page.get_by_text("In reading order")).to_contain_text("2 0 2 7")


def test_sliding_windows(course):
    course.open("sliding-windows")
    course.shows("done", 4 * 22)
    finds(course.page, "2027", '[data-name="scene"]')
    course.press("Step")
    course.press("Step")
    course.shows("done", 2)


def test_yolo_finds_digits_as_they_are_written_and_in_an_upload(course):
    course.open("yolo?sample=rows")
    strokes, page = NUMBERS["2027"].in_pad_units(), course.page
    draw_on(page, [np.reshape(x, (-1, 2))[::3].ravel().tolist() for x in strokes[:-1]])
    draw_on(page, strokes[-1:], lift=False)
    finds(page, "2027")
    page.mouse.up()
    course.press("Raw boxes")
    expect(page.locator(".pad .box")).to_have_count(160)
    course.press("Answer")

    file = io.BytesIO()
    ImageOps.invert(written(*PAGES["mixed sizes"])[0]).save(file, "PNG")
    page.get_by_test_id("upload").set_input_files(
        {"name": "page.png", "mimeType": "", "buffer": file.getvalue()}
    )
    finds(page, "583", ".lesson-section:first-child")
    course.press("Back to the pad")

    page.locator(".into-explore").click()
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", "2 0 2 7")
    expect(page.get_by_test_id("inspected")).to_contain_text("Sigmoid")
    finds(page, "2027", ".surface")


def test_super_resolution_crops_a_large_upload_to_the_region_that_is_picked(course):
    course.open("super-resolution")
    assert readout(course, "gain") > 1
    picture, file = Image.new("RGB", (3000, 2000), "white"), io.BytesIO()
    picture.paste(Image.effect_mandelbrot((1500, 2000), (-0.8, 0.05, -0.7, 0.2), 200), (1500, 0))
    picture.save(file, "PNG")
    course.page.get_by_test_id("upload").set_input_files(
        {"name": "large.png", "mimeType": "", "buffer": file.getvalue()}
    )
    expect(course.page.get_by_text("bicubic is exact")).to_be_visible()
    drag(course.page, "The region", 70, 40)
    eventually(lambda: np.testing.assert_array_less(readout(course, "bicubic_psnr"), 60))


@pytest.mark.parametrize(
    ("model", "meaning", "marks"),
    [
        ("digit-localizer", "pc", ".box"),
        ("pose", "hip x", ".point"),
        ("face-landmarks", "left corner x", ".point"),
    ],
)
def test_a_lessons_model_opens_in_explore_with_the_inspector_on_its_output(
    new_page, server, model, meaning, marks
):
    page = new_page()
    page.goto(f"{server.url}/?model={model}&layer=output&cell=0")
    expect(page.get_by_test_id("inspected")).to_contain_text(meaning)
    expect(page.get_by_test_id("found").locator(marks).first).to_be_visible()


def test_a_download_states_its_size_first_and_can_be_declined(explore):
    explore.page.get_by_label("Model", exact=True).select_option("vgg16")
    expect(explore.page.get_by_role("dialog")).to_contain_text("553 MB")
    explore.press("Cancel")
    expect(explore.page.get_by_label("Model", exact=True)).to_have_value("digits")
    explore.reads("3")


def test_every_layer_of_a_deep_network_scrolls_under_a_minimap(new_page, server, home):
    network = Network.untrained(FAMOUS["resnet18"].architecture)
    network.save(home / "models" / "deep.safetensors")
    page, frames = new_page(device_scale_factor=2), []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(len(frame))))
    explore = Explore(page, server.url)
    explore.draw(SEVEN)
    page.reload()
    explore.choose_model("deep")
    explore.press("Every layer")
    trace = trace_of(explore.strokes, network)
    explore.reads(trace.label)
    expect(explore.tiles("softmax")).to_have_count(5)
    expect(page.locator(".wires .skip")).to_have_count(11)
    page.get_by_label("Go to a layer").fill("65")
    tiles = explore.tiles("layer4.1.relu2")
    expect(tiles.first).to_be_in_viewport()

    expect(page.locator('[data-column="layer4.1.relu2"]')).to_contain_class("painted")
    assert max(frames) < 10**6
    (home / "models" / "deep.safetensors").unlink()
