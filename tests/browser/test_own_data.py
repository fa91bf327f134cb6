"""Collecting and correcting drawings on the Train page, when things go wrong."""

import pytest
import torch
from playwright.sync_api import expect

from cnnviz.datasets import data_file, public
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from tests.browser.explore import draw_on
from tests.browser.test_presenting import AXE, SERIOUS
from tests.browser.test_workshop import has_status, press, train
from tests.datasets.forms import NAMES, kaggle, table
from tests.datasets.pictures import in_folder, sketch

LEAVES = [f"A leaf of the common tomato plant, kind {number}" for number in range(47)]


def open_train_with_leaves(page, server, home):
    key, labels = "uploaded-00000000002f", torch.arange(3 * 47) // 3
    examples = Examples(public.load("mnist").examples.images[: len(labels)], labels)
    leaves = Dataset("Leaves", tuple(LEAVES), "handwriting", examples, hold_out(labels))
    data_file.write(home / f"data/{key}.safetensors", leaves)
    page.goto(f"{server.url}/train?data={key}")
    expect(page.locator(".form")).to_contain_text("47 to train on")


def test_correcting_one_of_47_classes_over_a_link_that_drops(new_page, server, home):
    open_train_with_leaves(page := new_page(), server, home)
    train(page, Epochs="1")
    has_status(page, "finished")
    pad, captions = page.get_by_test_id("pad"), page.locator(".labels button").all_inner_texts()
    assert pad.bounding_box()["height"] == pytest.approx(pad.bounding_box()["width"], abs=1)
    assert [caption.split()[-1].split("…")[-1] for caption in captions] == list(map(str, range(47)))
    assert max(map(len, captions)) <= 18
    expect(page.get_by_text("With so many classes, it lists only")).to_be_visible()
    page.evaluate(AXE.read_text("utf-8"))
    assert page.evaluate(SERIOUS) == []

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    draw_on(page, sketch("triangle", 0))
    strokes = pad.get_attribute("strokes")
    page.route("**/cnnviz/correct", lose_the_answer, times=1)
    press(page, f"It is {captions[46]}")
    expect(page.get_by_test_id("notice")).to_contain_text("Your drawing is still on the pad")
    expect(pad).to_have_attribute("strokes", strokes)
    press(page, f"It is {captions[46]}")
    expect(pad).to_have_attribute("strokes", "[]")
    with page.expect_request("**/cnnviz/train") as request:
        press(page, "Fine-tune on this drawing")
    expect(page.locator(".verdict")).to_contain_text("before and", timeout=90_000)

    # Once the corrections are deleted, nothing offers to train on them.
    page.get_by_label("Data", exact=True).select_option(request.value.post_data_json["extra"])
    press(page, "Add more")
    press(page, "+ Another class")
    expect(page.get_by_role("dialog")).to_contain_text("only while the classes are their own")
    page.keyboard.press("Escape")
    press(page, "Delete this data")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("button", name="Fine-tune on them")).to_be_disabled()


def test_a_collection_is_made_once_loses_no_drawing_and_can_be_deleted_when_damaged(new_page, server, home):
    (page := new_page()).goto(f"{server.url}/train")
    press(page, "Use your own")
    menu = page.get_by_label("Data", exact=True)
    page.get_by_label("Classes, with commas between").fill("moon, star")
    page.get_by_role("button", name="Draw them").dblclick()
    press(page, "star")
    held = []
    page.route("**/add-example", lambda route: held.append(route), times=1)
    draw_on(page, sketch("ring", 0))
    press(page, "Add it")
    draw_on(page, sketch("ring", 1))
    held[0].abort()
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    page.reload()  # the class and both drawings outlast it
    press(page, "Try again")
    press(page, "Add it")
    expect(page.locator(".class-row").nth(1).locator("img")).to_have_count(2)
    expect(menu.locator("option", has_text="moon, star")).to_have_count(1)

    # Another tab renames the class. The drawing must not go into the first one instead.
    draw_on(page, sketch("ring", 2))
    page.request.post(
        f"{server.url}/cnnviz/rename-class", data={"data": menu.input_value(), "name": "star", "to": "sun"}
    )
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(".source h2")).to_contain_text("“star” has been renamed or deleted")
    expect(page.get_by_role("button", name="Add it")).to_be_disabled()
    press(page, "sun")
    press(page, "Add it")
    expect(page.locator(".class-row").nth(1).locator("img")).to_have_count(3)

    file = home / f"data/{menu.input_value()}.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    page.reload()
    expect(menu.locator(":checked")).to_have_text("moon, star (damaged)")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_disabled()
    press(page, "Delete it")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(menu).to_have_value("mnist")
    assert not file.exists()


def test_kaggles_tables_are_chosen_together(new_page, server, tmp_path):
    files = {"train.csv": table(kaggle()), "test.csv": table(row[1:] for row in kaggle())}
    (page := new_page()).goto(f"{server.url}/train")
    press(page, "Use your own")
    chooser = page.get_by_label("Choose a zip or files")
    chooser.set_input_files(in_folder(tmp_path, files) / "test.csv")
    expect(page.get_by_test_id("notice")).to_contain_text("It has pixels but no labels")
    chooser.set_input_files([tmp_path / name for name in files])
    expect(page.get_by_test_id("skipped")).to_contain_text("test.csv It has pixels but no labels")
    expect(page.locator(".class-row b")).to_have_text(sorted(set(NAMES)))
