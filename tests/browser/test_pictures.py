import io
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cnnviz.inputs import MAX_FILE_BYTES
from cnnviz.server.pictures import KEPT_EACH
from tests.browser.explore import Explore
from tests.harness import CNNVIZ, Server
from tests.inputs.kinds import encode
from tests.models import MARKUP
from tests.recipes.test_detecting import PAGES, written
from tests.server.client import post
from tests.sketches import FOUR, SEVEN, png

HAND_OVER = """([type, bytes]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([new Uint8Array(bytes)], "digit.png"));
    const options = {bubbles: true, cancelable: true, clipboardData: transfer, dataTransfer: transfer};
    document.body.dispatchEvent(new (type === "paste" ? ClipboardEvent : DragEvent)(type, options));
}"""


def test_a_picture_can_be_chosen_dropped_or_pasted(explore):
    explore.press("Upload")
    with explore.page.expect_file_chooser() as chooser:
        explore.press("Choose a picture")
    chooser.value.set_files({"name": "4.png", "mimeType": "image/png", "buffer": png(FOUR)})
    explore.reads("4")
    expect(explore.page.locator(".picture")).to_be_visible()
    for event, strokes, label in [("drop", SEVEN, "7"), ("paste", FOUR, "4")]:
        explore.page.evaluate(HAND_OVER, [event, list(png(strokes))])
        explore.reads(label)


def test_a_bad_file_gets_a_message_and_changes_nothing(explore, tmp_path):
    for name, data in {"empty.png": b"", "cut.png": png(FOUR)[:200], MARKUP: b"words"}.items():
        explore.upload(data, name)
        expect(explore.notice).to_contain_text(name)
        explore.reads("3")
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    explore.page.get_by_test_id("upload").set_input_files(tmp_path / "huge.jpg")
    expect(explore.notice).to_contain_text("64 MB")
    explore.reads("3")


def test_a_blank_page_gives_no_prediction_and_says_why(explore):
    explore.upload(png([]))
    explore.reads("")
    expect(explore.notice).to_contain_text("No ink")


def test_turn_sets_a_sideways_upload_upright_and_outlasts_the_servers_memory(explore, server):
    turn, preview = explore.page.get_by_test_id("turn"), explore.page.locator(".picture")
    expect(turn).to_be_hidden()
    explore.upload(encode(Image.open(io.BytesIO(png(SEVEN))).rotate(90, expand=True)))
    turn.click()
    explore.reads("7")
    expect(preview).to_have_css("rotate", "90deg")
    turn.click()
    expect(explore.prediction).not_to_have_attribute("data-label", "7")
    for _ in range(KEPT_EACH):
        post(server, "picture", png(FOUR))
    with explore.page.expect_response("**/picture"):
        explore.press("Undo")
    explore.reads("7")
    explore.press("Undo")
    expect(preview).to_have_css("rotate", "none")
    turn.click()
    explore.reads("7")
    expect(explore.notice).to_be_hidden()


def test_several_digits_get_no_class_and_one_button_opens_them_in_the_detector(explore):
    offer = explore.page.get_by_role("button", name="Open in the detector")
    explore.upload(encode(written(*PAGES["two lines"])[0]))
    expect(explore.prediction).to_have_text("Several digits")
    explore.reads("")
    expect(explore.page.locator(".network .best")).to_have_count(0)
    softmax = explore.page.locator(".probabilities-column .heading")
    expect(softmax).to_contain_text("not an answer")
    explore.page.set_viewport_size({"width": 1280, "height": 720})
    parts = explore.prediction, explore.page.locator("img.picture"), explore.page.get_by_test_id("several")
    for upper, lower in pairwise(part.bounding_box() for part in parts):
        assert upper["y"] + upper["height"] <= lower["y"]
    offer.click()
    explore.reads("3 1 4 1 5 9")
    expect(offer).to_be_hidden()

    explore.choose_model("digits")
    four, seven = (
        [(np.array(x) * 0.4 + np.tile([left, 300], len(x) // 2)).tolist() for x in strokes]
        for strokes, left in ((FOUR, 100), (SEVEN, 450))
    )
    explore.draw(four)
    explore.reads("4")
    expect(offer).to_be_hidden()
    expect(softmax).to_contain_text("sums to 1")
    explore.draw(seven)
    offer.click()
    explore.reads("4 7")


def test_every_digit_in_the_gallery_is_read(explore):
    for digit in "0123456789":
        for name in (digit, f"MNIST {digit}"):
            explore.press("Clear")
            explore.press("Samples")
            explore.press(f"Sample: {name}")
            explore.reads(digit)


@pytest.fixture
def classroom(home):
    """A server that listens widely, under a sub-path."""
    command = [*CNNVIZ, "--host=0.0.0.0", "--port={port}", "--no-browser"]
    with Server(home, command, env={"STREAMLIT_SERVER_BASE_URL_PATH": "cnn"}) as server:
        yield server.link.replace("localhost", "classroom.test")


def test_over_plain_http_the_pad_works_and_the_camera_app_is_offered(new_page, classroom):
    explore = Explore(new_page(), classroom)
    assert not explore.page.evaluate("isSecureContext")
    explore.draw(SEVEN)
    explore.reads("7")
    explore.press("Camera")
    photo = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": png(FOUR)}
    explore.page.locator("input[capture]").set_input_files(photo)
    explore.reads("4")
