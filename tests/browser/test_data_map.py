import base64
import io

import numpy as np
import torch
from PIL import Image
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets import mnist
from tests.browser.explore import eventually, number
from tests.sketches import SEVEN

SLOW = {"timeout": 180_000}  # maps and probes wait their turn behind other tests' jobs
SCRIBBLE = [[100, 100, 900, 200, 150, 400, 850, 600, 100, 800, 500, 100, 600, 900, 900, 300]]


def card_of(explore, layer):
    card = explore.page.locator(f'.map-card[data-map="{layer}"]')
    expect(card.locator(".dot")).to_be_visible(**SLOW)
    return card


def middle(locator):
    box = locator.bounding_box()
    assert box
    return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])


def is_at(card, name):
    """The dot is nearer to this class's name than to any other."""

    def check():
        names = card.locator(".cluster").all()
        assert len(names) == 10
        dot = middle(card.locator(".dot"))
        assert min(names, key=lambda each: np.hypot(*(middle(each) - dot))).inner_text() == name

    eventually(check)


def test_the_dot_and_the_probes_follow_the_pen_and_a_scribble_is_near_nothing(explore):
    explore.press("Data map")
    last = card_of(explore, "relu3")
    is_at(last, "3")
    expect(last.locator(".verdict b")).to_have_text("Near real pictures")
    explore.draw(SEVEN, lift=False)
    is_at(last, "7")
    expect(last.locator(".neighbour .name")).to_have_text(["7"] * 4)
    expect(last.locator(".probe")).to_have_attribute("data-answer", "7", **SLOW)
    assert 98 < number(last.locator(".note").inner_text().split()[2]) < 100
    explore.page.mouse.up()

    explore.press("Clear")
    expect(last.locator(".dot")).to_be_hidden()
    explore.draw(SCRIBBLE)
    expect(last.locator(".verdict b")).to_have_text("Near nothing")
    expect(last.locator(".dot")).to_have_attribute("data-far", "alone")


def picture_on_pad(explore):
    """The test digit whose pixels the pad shows."""
    url = explore.page.locator(".surface .picture").get_attribute("src")
    pixels = 255 - torch.tensor(np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))))
    assert (mnist.load("test")[0] == pixels).flatten(1).all(1).any()
    return pixels[None] / 255


def test_a_point_opens_its_test_picture_by_pointer_or_keys_and_one_undo_goes_back(explore):
    page, digits = explore.page, cnnviz.load("digits", "cpu")
    explore.draw(SEVEN)
    explore.reads("7")
    explore.press("Data map")
    card = card_of(explore, "relu3")
    is_at(card, "7")
    zeros = middle(card.locator(".cluster", has_text="0")) + np.array([0, 12])
    page.mouse.move(*zeros)
    expect(card.locator(".peek")).to_have_text("0")
    page.mouse.click(*zeros)
    explore.reads("0")
    explore.shows(digits.trace(clicked := picture_on_pad(explore)))

    page.mouse.move(0, 0)
    before = page.locator(".surface .picture").get_attribute("src")
    for key in ("ArrowLeft", "Shift+ArrowLeft", "Enter"):
        card.locator(".map-plot").press(key)
    expect(page.locator(".surface .picture")).not_to_have_attribute("src", before)
    typed = picture_on_pad(explore)
    assert not torch.equal(typed, clicked)
    explore.shows(digits.trace(typed))
    explore.press("Undo")
    explore.reads("7")
    expect(page.locator(".surface .picture")).to_be_hidden()


def test_enlarged_it_goes_to_any_layer(explore):
    explore.press("Data map")
    explore.press("Enlarge")
    explore.page.locator(".map-step", has_text="Dense 1").click(**SLOW)
    card = card_of(explore, "dense1")
    is_at(card, "3")
    distances = [number(text) for text in card.locator(".distance").all_inner_texts()]
    assert len(distances) == 8 and distances == sorted(distances)
    expect(card).to_contain_text("The map distorts")


def test_a_model_without_its_data_says_what_to_do(explore):
    explore.press("Data map")
    explore.choose_model("wide")
    expect(explore.page.get_by_test_id("no-map")).to_contain_text("On the Train page")
    explore.choose_model("objects")
    expect(explore.page.get_by_test_id("no-map")).to_contain_text("CIFAR-10")
    expect(explore.page.get_by_role("button", name="Download it")).to_be_visible()
