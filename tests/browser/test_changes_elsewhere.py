"""An open page, while its model or its server changes under it."""

import json
import shutil

import pytest
from playwright.sync_api import expect

import cnnviz
from cnnviz.inputs import Drawing, prepare
from cnnviz.zoo import BUNDLED
from tests.browser.explore import Explore
from tests.harness import CLASSROOM, Server
from tests.server.client import post
from tests.sketches import SEVEN

LOOK_AGAIN = "document.dispatchEvent(new Event('visibilitychange'))"  # as on coming back to the tab


def trace_of(strokes, model):
    network = cnnviz.load(model, "cpu")
    return network.trace(prepare(Drawing.from_pad_units(strokes), network.architecture.input))


@pytest.fixture
def models(home):
    before = set((home / "models").iterdir())
    yield home / "models"
    for path in set((home / "models").iterdir()) - before:
        path.unlink()


def test_explore_follows_its_model_and_keeps_the_drawing(new_page, server, models):
    shutil.copy(BUNDLED["digits"], models / "mine.safetensors")
    explore = Explore(new_page(), f"{server.url}/?model=mine&layer=conv1&cell=2,5,5")
    page, menu = explore.page, explore.page.get_by_label("Model", exact=True)
    explore.draw(SEVEN)
    explore.reads("7")
    strokes, pinned = explore.strokes, explore.requests[-1]["cell"]

    cnnviz.load("digits-untrained", "cpu").save(models / "mine.safetensors")
    expect(explore.notice).to_contain_text("“mine” has been replaced")  # with nobody touching the page
    explore.shows(trace_of(strokes, "digits-untrained"), model="mine")
    assert explore.requests[-1]["cell"] == pinned

    post(server, "rename-model", {"model": "mine", "name": "better"})
    page.reload()
    expect(explore.notice).to_contain_text("“mine” has been renamed “better”")
    expect(menu).to_have_value("better")
    explore.shows(trace_of(strokes, "digits-untrained"), model="better")

    (models / "better.safetensors").unlink()
    page.evaluate(LOOK_AGAIN)
    expect(explore.notice).to_contain_text("“better” has been deleted")
    explore.shows(trace_of(strokes, "digits"))
    expect(menu).to_have_value("digits")
    expect(menu).not_to_contain_text("better")
    assert explore.strokes == strokes


def test_a_link_says_which_of_two_namesakes_it_opened(new_page, server, models):
    for name in ("lenet5", "alexnet"):
        shutil.copy(BUNDLED["digits"], models / f"{name}.safetensors")
    explore = Explore(new_page(), f"{server.url}/?model=lenet5")
    expect(explore.notice).to_contain_text("Your saved model of that name is “lenet5.safetensors”")
    explore.page.goto(f"{server.url}/?model=alexnet")
    expect(explore.notice).to_contain_text("means your saved model")
    expect(explore.page.get_by_label("Model", exact=True)).to_have_value("alexnet.safetensors")


def test_the_models_page_shows_the_model_in_the_way_and_deletes_a_damaged_one(new_page, server, models):
    shutil.copy(BUNDLED["digits"], models / "first.safetensors")
    (models / "link.safetensors").symlink_to(models / "nowhere")
    page = new_page()
    page.goto(f"{server.url}/models")
    link = page.locator('[data-model="link"]')
    expect(link).to_contain_text("Damaged")
    link.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(link).to_have_count(0)

    page.locator('[data-model="first"]').get_by_role("button", name="Rename").click()
    shutil.copy(BUNDLED["lenet5"], models / "second.safetensors")
    page.get_by_role("dialog").get_by_role("textbox").fill("second")
    page.keyboard.press("Enter")
    page.get_by_role("dialog", name="Replace it?").get_by_role("button", name="Cancel").click()
    expect(page.locator('[data-model="second"]')).to_contain_text("61,706 weights", timeout=5000)


def test_a_drawing_is_stored_at_once_and_regains_its_size_after_the_detector(explore):
    explore.draw(SEVEN)
    strokes = explore.strokes
    assert (
        json.loads(explore.page.evaluate("sessionStorage['cnnviz-explore']"))["source"]["strokes"] == strokes
    )
    explore.choose_model("digit-detector")
    explore.reads("7")
    assert explore.strokes != strokes
    explore.page.reload()
    explore.reads("7")
    explore.choose_model("digits")
    explore.shows(trace_of(strokes, "digits"))
    assert explore.strokes == strokes


@pytest.mark.parametrize("sample", ["3", "MNIST 3"])
def test_a_copied_link_keeps_the_tab_the_sample_and_the_switches(explore, new_page, sample):
    page = explore.page
    explore.press("Samples")
    explore.press(f"Sample: {sample}")
    expect(page.get_by_role("button", name="Draw", exact=True)).to_have_attribute("aria-pressed", "true")
    page.get_by_label("Even pen width", exact=True).uncheck()
    explore.press("Why?")
    explore.press("Copy link")
    link = page.get_by_role("textbox", name="Link").input_value()
    expect(page.get_by_role("dialog")).not_to_contain_text("leaves out")
    assert "ink=" not in link

    other = Explore(new_page(), link)
    expect(other.page.get_by_role("button", name="Why?")).to_have_attribute("aria-pressed", "true")
    expect(other.page.get_by_label("Even pen width", exact=True)).not_to_be_checked()
    expect(other.prediction).to_have_text(explore.prediction.text_content())
    assert ("picture" in other.requests[-1]["scene"]) == (sample == "MNIST 3")


def test_every_page_says_that_the_server_is_away_and_takes_a_new_code(new_page, tmp_path):
    with Server(tmp_path, CLASSROOM) as server:
        explore = Explore(new_page(), server.local_link)
        guide, models = explore.page.context.new_page(), explore.page.context.new_page()
        guide.goto(f"{server.url}/guide")
        expect(guide.get_by_text("Things to try")).to_be_visible()
        models.goto(f"{server.url}/models")
        expect(models.locator('[data-model="digits"]')).to_be_visible()
    pages = (explore.page, guide, models)
    explore.draw(SEVEN)
    for page in pages:
        expect(page.get_by_text("Reconnecting to the server")).to_be_visible()

    with Server(tmp_path, [*CLASSROOM, "--new-code"], port=server.port):
        for page in pages:
            expect(page.get_by_text("The join code has changed")).to_be_visible()
            expect(page.get_by_text("Connection error")).to_have_count(0)
        box = explore.page.get_by_label("Join code")
        box.fill("wrong")
        box.press("Enter")
        expect(explore.page.get_by_text("That is not the code.")).to_be_visible()
        box.fill((tmp_path / "join-code").read_text().upper())
        box.press("Enter")
        explore.reads("7")
        for page in pages:
            expect(page.locator(".connection")).to_have_count(0)


def test_a_page_that_could_not_load_catches_up_when_the_server_is_back(new_page, server):
    page = new_page()
    page.route("**/cnnviz/{models,ping}", lambda route: route.abort())
    page.goto(f"{server.url}/models")
    expect(page.get_by_test_id("notice")).to_contain_text("The server cannot be reached")
    page.unroute_all()
    expect(page.locator('[data-model="digits"]')).to_be_visible()
    expect(page.get_by_test_id("notice")).to_be_hidden()
