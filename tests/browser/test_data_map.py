import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets import library, mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from cnnviz.network import Architecture, Network
from cnnviz.storage.workspace import Workspace
from cnnviz.zoo import attached
from tests.browser.explore import Explore, eventually, number
from tests.browser.test_exports import choose_view, exported
from tests.models import saved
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
    expect(last.locator(".verdict")).to_contain_text(re.compile("(All|99% of) points have a closer match"))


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

    explore.draw(SCRIBBLE)
    expect(explore.page.locator(".headings span")).to_have_text(["Probe says", "Confidence", "Test accuracy"])
    expect(card.locator(".probe")).to_contain_text("confidence", **SLOW)

    def the_strip_agrees():
        answer, chance, accuracy = explore.page.locator(
            '.map-step[data-map="dense1"] .says > *'
        ).all_inner_texts()
        words = f"Probe says {answer} with {chance} confidence Right for {accuracy} of tests"
        assert card.locator(".probe").inner_text().split() == words.split()

    eventually(the_strip_agrees)


def test_a_link_keeps_the_maps_layer_and_an_export_has_every_note(new_page, server):
    explore = Explore(new_page(), f"{server.url}/?tab=probes&layer=conv2")
    page = explore.page
    page.set_viewport_size({"width": 1280, "height": 720})
    card_of(explore, "conv2").get_by_label("Layer of this map").select_option("relu1")
    explore.press("Copy link")
    expect(page.get_by_role("textbox", name="Link")).to_have_value(re.compile("layer=relu1&tab=probes"))
    explore.press("Done")
    explore.press("Enlarge")
    expect(page.locator(".whole .map-card")).to_have_attribute("data-map", "relu1")
    choose_view(page, "The inspector")
    picture = ElementTree.parse(exported(page, "SVG")).getroot()
    _, top, _, height = map(float, picture.attrib["viewBox"].split())
    rows = {text.text: float(text.attrib["y"]) for text in picture.findall(".//{*}text") if text.text}
    foot = next(y for words, y in rows.items() if "test pictures of" in words)
    assert rows["A probe is not part of the network."] < foot < top + height


def test_word_classes_have_a_key_whole_numbers_and_names_that_keep_off_the_dot(
    new_page, server, home, monkeypatch
):
    monkeypatch.setenv("CNNVIZ_HOME", str(home))
    digits, (images, labels) = cnnviz.load("digits", "cpu"), mnist.load("test")
    classes = tuple(f"the digit {i} by hand" for i in range(10))
    examples, owner = Examples(images[labels < 3][:45, None], labels[labels < 3][:45]), Workspace()
    network = Network(Architecture(digits.architecture.input, digits.layers, classes), digits.weights)
    key = library.keep(Dataset("Words", classes, "handwriting", examples, hold_out(examples.labels)), owner)
    try:
        with saved(network, home, "words"):
            attached.attach("words", key, owner)
            explore = Explore(new_page(), server.url)
            page = explore.page
            explore.choose_model("words")
            explore.press("Data map")
            card = card_of(explore, "relu3")
            expect(page.locator(".map-foot .class-key")).to_contain_text(f"Your input{classes[0]}")
            expect(card.locator(".neighbour .class-mark")).to_have_count(4)
            chance = card.locator(".says .muted")
            expect(chance).to_contain_text("%", **SLOW)
            inner, outer = chance.bounding_box(), card.locator(".probe").bounding_box()
            assert inner["x"] + inner["width"] <= outer["x"] + outer["width"] + 0.5
            explore.press("Enlarge")
            card = card_of(explore, "relu3")

            def the_dot_is_clear():
                x, y = middle(card.locator(".dot"))
                boxes = [name.bounding_box() for name in card.locator(".cluster").all()]
                assert len(boxes) == 3
                assert not any(0 < x - b["x"] < b["width"] and 0 < y - b["y"] < b["height"] for b in boxes)

            eventually(the_dot_is_clear)
            page.mouse.dblclick(*middle(card.locator(".cluster").first))
            assert page.evaluate("String(getSelection())") == ""
            page.goto("about:blank")
    finally:
        library.delete(key, owner)


def test_a_model_without_its_data_says_what_to_do(explore):
    explore.press("Data map")
    explore.choose_model("wide")
    expect(explore.page.get_by_test_id("no-map")).to_contain_text("no data set attached")
    explore.choose_model("objects")
    expect(explore.page.get_by_test_id("no-map")).to_contain_text("CIFAR-10")
    expect(explore.page.get_by_role("button", name="Download it")).to_be_visible()


@pytest.mark.parametrize("size", [(1280, 590), (390, 664)])
def test_the_map_and_the_whole_pad_are_in_view_on_a_small_screen(new_page, server, size):
    explore = Explore(new_page(*size), f"{server.url}/?tab=probes")
    plot = explore.page.locator(".map-card .map-plot").first
    expect(plot).to_be_in_viewport(ratio=0.9, **SLOW)

    def check():
        pad, panel = explore.pad.bounding_box(), explore.page.locator(".panel").bounding_box()
        assert pad["y"] >= 40
        assert pad["x"] + pad["width"] <= panel["x"] or pad["y"] + 0.9 * pad["height"] <= panel["y"]

    eventually(check)
