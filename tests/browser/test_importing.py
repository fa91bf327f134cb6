"""Bringing your own model, from the Models page and from Python."""

import os
import re
import signal
import subprocess
import sys

import onnx
import pytest
import torch
from playwright.sync_api import expect

import cnnviz
from cnnviz.datasets.sample_drawings import DIGITS
from tests.browser.explore import draw_on, eventually, number
from tests.browser.native import card, press_on
from tests.harness import ROOT
from tests.importers.files import exported, saved
from tests.importers.owners import plain_reader
from tests.importers.students import Everything, assert_same_answers, unsettled
from tests.importers.unets import UNETS


def test_maps_become_a_segmentation_when_their_classes_are_named(new_page, server, home, tmp_path):
    (tmp_path / "roads.onnx").write_bytes(exported(UNETS["bilinear"](classes=3), (1, 3, 32, 32)))
    page = new_page()
    page.goto(f"{server.url}/models")
    page.get_by_label("Upload a model").set_input_files(tmp_path / "roads.onnx")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("It gives maps of 32×32 pixels.")
    expect(dialog.get_by_label("Try it on labelled pictures")).to_be_hidden()
    dialog.get_by_label("If it is a segmentation, its 3 classes").fill("field, road, house")
    dialog.get_by_role("button", name="Import").click()
    expect(card(page, "roads")).to_contain_text("field, road, house")
    assert cnnviz.load(home / "models/roads.safetensors", "cpu").architecture.task == "segmentation"


def test_an_onnx_file_with_its_side_file_is_asked_about_and_explored(new_page, server, home, tmp_path):
    torch.manual_seed(0)
    model = unsettled(Everything(for_onnx=True))
    parsed = onnx.load_from_string(exported(model, (1, 3, 21, 25)))
    onnx.save(
        parsed,
        tmp_path / "pets.onnx",
        save_as_external_data=True,
        location="pets.onnx.data",
        size_threshold=200,
    )
    page = new_page()
    page.goto(f"{server.url}/models")
    page.get_by_label("Upload a model").set_input_files(sorted(tmp_path.glob("pets.*"), reverse=True))
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Pixels in training")).to_have_value("")  # nothing is chosen for the user
    dialog.get_by_label("It looks at").select_option("photo")
    dialog.get_by_label("Crop", exact=True).select_option("none")
    dialog.get_by_label("Names of its 4 classes").fill("cat, dog")
    dialog.get_by_label("Pixels in training").select_option("Another mean and std…")
    dialog.get_by_role("textbox", name="Std").fill("[0.2, 0.3, 0.4]")
    dialog.get_by_role("button", name="Import").click()
    expect(dialog.get_by_role("alert")).to_contain_text("4 classes")
    dialog.get_by_label("Names of its 4 classes").fill("['cat', 'dog', '<b>owl</b>', 'eel']")
    dialog.get_by_role("button", name="Import").click()
    expect(card(page, "pets")).to_contain_text("cat, dog, <b>owl</b>, eel")
    network = cnnviz.load(home / "models/pets.safetensors", "cpu")
    assert network.architecture.input.std == (0.2, 0.3, 0.4)
    assert_same_answers(network, model, (3, 21, 25))

    press_on(page, "pets", "Explore", "link")
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", re.compile(".+"))
    page.get_by_role("button", name="Every layer").click()
    page.get_by_role("button", name="Step through the network").click()
    explanation = page.get_by_test_id("explanation")
    for position in range(1, len(network.layers) + 2):
        expect(page.get_by_test_id("inspected")).to_contain_text(f"{position} of ")
        if network.layers[position - 2].kind == "concat":  # it copies a cell from one of its two inputs
            expect(explanation.locator(".from")).to_have_text(re.compile("(SiLU|ELU), map"))
            read, copied = (number(explanation.locator(x).inner_text()) for x in (".number", ".result"))
            assert read == pytest.approx(copied, abs=0.006)
        page.keyboard.press("ArrowRight")
    (home / "models/pets.safetensors").unlink()


def test_a_state_dict_is_tried_corrected_and_kept_unless_that_is_cancelled(new_page, server, home):
    page, held, before = new_page(), [], set(home.glob("importing/*"))
    file = {"name": "reader.pth", "mimeType": "", "buffer": saved(plain_reader().state_dict())}
    page.goto(f"{server.url}/models")
    dialog = page.get_by_role("dialog")

    def nothing_is_left():
        assert set(home.glob("importing/*")) <= before

    def cancel_at(route, press=None):
        """While that request is on its way."""
        page.route(f"**/cnnviz/{route}*", lambda request: held.append(request), times=1)
        with page.expect_request(f"**/cnnviz/{route}*") as asked:
            press.click() if press else page.get_by_label("Upload a model").set_input_files(file)
        with page.expect_event("requestfailed", lambda request: request == asked.value):
            dialog.get_by_role("button", name="Cancel").click()
        eventually(nothing_is_left)
        assert not (home / "models/reader.safetensors").exists()

    cancel_at("import-file")
    page.get_by_label("Upload a model").set_input_files(file)
    expect(dialog.get_by_test_id("tried")).to_contain_text(re.compile(r"reads 9\d\.\d%"), timeout=90_000)
    expect(dialog.locator("figure")).to_have_count(8)
    expect(dialog.locator("optgroup").first.locator("option")).to_have_text([re.compile("plain chain")])
    expect(dialog.get_by_label("Padding, stride and pool of each convolution", exact=True)).to_have_value(
        "pad 0, pool 2"
    )
    dialog.get_by_label("Pooling").select_option("average")
    expect(dialog.locator(".summary")).to_contain_text("Avg pool", timeout=90_000)
    cancel_at("import-finish", dialog.get_by_role("button", name="Import"))


def test_explore_asks_before_the_first_drawing(new_page, server, home):
    model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 3))
    cnnviz.from_torch(model, torch.rand(1, 1, 28, 28)).save(path := home / "models/unsure.safetensors")
    page = new_page()
    page.goto(f"{server.url}?model=unsure")
    expect(page.locator(".asking")).to_be_visible()
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", "")
    page.locator(".asking").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("It looks at").select_option("handwriting")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Pixels in training")
    dialog.get_by_label("Pixels in training").select_option("plus-minus-1")
    dialog.get_by_role("button", name="Save").dblclick()
    expect(page.locator(".asking")).to_be_hidden()
    draw_on(page, DIGITS["7"].in_pad_units()[:1])
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", re.compile("[012]"))
    assert cnnviz.load(path, "cpu").architecture.input.mean == (0.5,)
    path.unlink()


def test_sigmoids_are_not_said_to_sum_to_one(new_page, server, home):
    model = torch.nn.Sequential(plain_reader(), torch.nn.Sigmoid())
    cnnviz.from_torch(model, torch.rand(1, 1, 28, 28)).save(path := home / "models/sigmoids.safetensors")
    page = new_page()
    page.goto(f"{server.url}?model=sigmoids")
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", "3")
    expect(page.locator(".network .heading").last).to_have_text("Sigmoideach from 0 to 1")
    path.unlink()


SCRIPT = """
import signal, sys, torch, cnnviz
from cnnviz.datasets import mnist
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores Ctrl+C
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(784, 10))
example = (mnist.load("test")[0][:2, None] / 255 - 0.1307) / 0.3081
print(model(example)[0].softmax(0).max().item(), model(example)[0].argmax().item())
sys.ps1 = ">>>"  # as at a prompt or in a notebook, where it returns
cnnviz.show(model, example, browser=False)
del sys.ps1
cnnviz.show(model, example, browser=False)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="it sends Ctrl+C as a signal")
def test_show_opens_on_the_example_and_leaves_nothing_behind(new_page, tmp_path):
    env = os.environ | {"CNNVIZ_HOME": str(tmp_path), "TMPDIR": str(tmp_path), "CNNVIZ_DEVICE": "cpu"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SCRIPT], cwd=ROOT, env=env, **pipes) as script:
        try:
            share, label = script.stdout.readline().split()
            link = script.stdout.readline().split()[-1]
            assert link.startswith("http://127.0.0.1:") and script.stdout.readline().split()[-1] == link
            page = new_page()
            page.goto(link + "&layer=softmax")
            expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", label)
            expect(page.get_by_test_id("explanation").locator(".result")).to_have_text(f"{float(share):.3}")
            page.close()
            assert script.poll() is None and any(tmp_path.glob("cnnviz-*"))
            script.send_signal(signal.SIGINT)
            assert script.wait(30) == 0
        finally:
            script.kill()
    assert not any(tmp_path.glob("cnnviz-*")) and not any(tmp_path.glob("models/*"))
