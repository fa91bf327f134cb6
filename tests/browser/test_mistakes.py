"""A mistake in Explore, and attaching data to a model."""

import pytest
import torch
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets import data_file, mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from tests.browser.explore import draw_on, eventually, number
from tests.browser.test_presenting import AXE, SERIOUS
from tests.harness import Server
from tests.sketches import SEVEN

KEY, OTHER = "uploaded-00000000000a", "uploaded-00000000000b"
NUMBERS = torch.tensor([9, 4, 7])


def upside_down():
    images, labels = mnist.load("test")
    rows = torch.isin(labels, NUMBERS).nonzero().flatten()[:60]
    return Examples(images[rows, None].flip(2), (labels[rows, None] == NUMBERS).long().argmax(1))


EXAMPLES = upside_down()
LABELS = NUMBERS[EXAMPLES.labels]
CHANCES = cnnviz.load("digits", "cpu").forward(EXAMPLES.images / 255)["softmax"]
ANSWERS = CHANCES.argmax(1)
WRONG = [row for row in CHANCES.amax(1).argsort(descending=True).tolist() if ANSWERS[row] != LABELS[row]]


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    home = tmp_path_factory.mktemp("mistakes")
    for key, title, classes in (
        (KEY, "<b>Flipped</b>", ("9", "4", "7")),
        (OTHER, "Pets", ("cat", "dog", "7")),
    ):
        data = Dataset(title, classes, "handwriting", EXAMPLES, hold_out(EXAMPLES.labels))
        data_file.write(home / f"data/{key}.safetensors", data)
    with Server(home) as running:
        yield running
        assert "Traceback" not in running.output, running.output


def shows(page, row, place):
    by_id, truth, answer = page.get_by_test_id, int(LABELS[row]), int(ANSWERS[row])
    expect(by_id("mistake-place")).to_have_text(place)
    expect(by_id("true-label")).to_have_text(f"True: {truth}")
    expect(by_id("prediction")).to_have_attribute("data-label", str(answer))
    expect(by_id("verdict")).to_have_text(f"“{truth}” read as “{answer}”")

    def check():
        shown = [number(by_id(side).locator(".chance").inner_text()) for side in ("truth", "rival")]
        assert shown == pytest.approx((100 * CHANCES[row, [truth, answer]]).tolist(), abs=0.101)

    eventually(check)


def test_going_through_the_mistakes(new_page, own_server):
    page, count = new_page(1280, 720, newcomer=True), len(WRONG)
    page.goto(f"{own_server.url}/?model=digits&data={KEY}&part=all&row={WRONG[2]}")
    shows(page, WRONG[2], f"Mistake 3 of {count}")
    for part in ("truth", "rival", "next-mistake"):
        expect(page.get_by_test_id(part)).to_be_in_viewport(ratio=1)
    expect(page.locator(".scope")).to_have_text("In “<b>Flipped</b>”")
    expect(page.get_by_role("link", name="Back to Evaluate")).to_have_attribute(
        "href", f"{own_server.url}/evaluate?model=digits&data={KEY}&part=all"
    )
    page.evaluate(AXE.read_text("utf-8"))
    eventually(lambda: _is_empty(page.evaluate(SERIOUS)))

    for _ in range(4):  # none is lost, however quickly they come
        page.keyboard.press("ArrowRight")
    page.get_by_test_id("previous-mistake").click()
    shows(page, WRONG[5], f"Mistake 6 of {count}")
    page.reload()
    shows(page, WRONG[5], f"Mistake 6 of {count}")

    expect(page.locator(".network .true-class")).to_have_attribute("data-index", str(int(LABELS[WRONG[5]])))
    page.get_by_role("button", name="Arithmetic").click()
    assert page.locator(".panel .toolbar").bounding_box()["height"] < 40  # the tabs still fit on one line
    page.get_by_role("button", name="True label").click()

    draw_on(page, SEVEN)
    expect(page.get_by_test_id("true-label")).to_be_hidden()
    expect(page.get_by_role("button", name="True label")).to_be_hidden()
    expect(page.get_by_test_id("explanation")).to_be_visible()


def _is_empty(problems):
    assert problems == []


def test_a_cell_a_right_answer_and_a_bad_link(new_page, own_server):
    page, link = new_page(), f"{own_server.url}/?model=digits&data={KEY}"
    cell = [row for row in WRONG if (LABELS[row], ANSWERS[row]) == (LABELS[WRONG[0]], ANSWERS[WRONG[0]])]
    page.goto(f"{link}&row={cell[-1]}&true={LABELS[cell[0]]}&predicted={ANSWERS[cell[0]]}")
    shows(page, cell[-1], f"Mistake {len(cell)} of {len(cell)}")
    expect(page.get_by_test_id("next-mistake")).to_have_attribute("aria-disabled", "true")

    right = int((ANSWERS == LABELS).nonzero()[0])
    page.goto(f"{link}&row={right}")
    expect(page.get_by_test_id("verdict")).to_have_text(f"Read rightly as “{LABELS[right]}”")
    expect(page.get_by_test_id("rival")).to_contain_text("Runner-up")
    expect(page.get_by_test_id("mistake-place")).to_have_text(f"{len(WRONG)} mistakes")
    page.get_by_test_id("next-mistake").click()
    shows(page, WRONG[0], f"Mistake 1 of {len(WRONG)}")

    page.goto(f"{link}&row=60")
    expect(page.get_by_test_id("notice")).to_contain_text("no such picture")
    expect(page.get_by_test_id("explanation")).to_be_visible()


def test_an_open_page_follows_what_the_models_page_attaches(new_page, own_server):
    explore, models = new_page(), new_page()
    explore.goto(f"{own_server.url}/?model=lenet5&tab=edit")
    expect(explore.get_by_test_id("accuracy-scored")).to_have_text("On 10,000 pictures of “MNIST digits”")
    models.goto(f"{own_server.url}/models")

    def choose(title):
        dialog = models.get_by_role("dialog")
        dialog.get_by_role("combobox").click()
        expect(models.get_by_role("option", name=title)).to_be_visible()
        expect(models.get_by_role("option", name="Pets")).to_have_count(0)  # it does not fit
        models.get_by_role("option", name=title).click()
        dialog.get_by_role("button", name="Save").click()

    models.locator(".st-key-Change-data-lenet5 button").click()
    choose("No data set")
    expect(models.locator(".st-key-Attach-data-lenet5")).to_be_visible()

    explore.get_by_label("Model", exact=True).focus()  # which asks at once, in place of in ten seconds
    expect(explore.get_by_test_id("notice")).to_contain_text("no data set attached")
    explore.locator(".accuracy").get_by_label("Attach a data set").select_option(KEY)
    expect(explore.get_by_test_id("accuracy-scored")).to_have_text("On 60 pictures of “<b>Flipped</b>”")
    explore.get_by_role("button", name="Samples").click()
    explore.get_by_role("button", name="Sample: 4").first.click()
    expect(explore.get_by_test_id("true-label")).to_have_text("True: 4")
