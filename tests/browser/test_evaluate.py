"""The Evaluate page. Its numbers are checked against plain PyTorch and scikit-learn."""

import csv
import io
import os
import re
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
import torch
from PIL import Image
from playwright.sync_api import expect
from sklearn import metrics
from torch import nn

import cnnviz
from cnnviz.datasets import data_file, library, mnist
from cnnviz.datasets.dataset import Dataset, Examples, hold_out
from cnnviz.network import Architecture, InputSpec, Network
from cnnviz.network.layers import Conv, Dense, Flatten, Softmax
from cnnviz.storage.workspace import OWNER
from cnnviz.work import finish
from tests.browser.explore import eventually
from tests.browser.native import CONTENT, LOOK_AGAIN, card, settled
from tests.browser.test_exports import equals_the_screen
from tests.file_server import serving
from tests.harness import Server
from tests.kept import keep_data
from tests.server.test_runs import SHORT, ask, until

NAMES = ("![x](http://a.test/)", "<b>b</b> $x$", "=1 -> :red[2]")
DATA = "uploaded-000000000001"
RANDOM = torch.Generator().manual_seed(0)
LABELS = torch.arange(120) % 3
# Noise, with a little more of one colour for each class.
IMAGES = (200 * torch.rand(120, 3, 6, 8, generator=RANDOM) + 14 * torch.eye(3)[LABELS, :, None, None]).byte()


def colour_reader(order, rows):
    """It answers with the strongest colour in the top rows. Its classes are in that order."""
    module = nn.Sequential(nn.Conv2d(3, 3, 1, bias=False), nn.Flatten(), nn.Linear(144, 3, bias=False))
    weights = torch.eye(3)[order, :, None, None] * (torch.arange(6) < rows)[:, None].expand(6, 8)
    module.load_state_dict({"0.weight": torch.eye(3)[..., None, None], "2.weight": weights.flatten(1) / 2})
    return module.eval().requires_grad_(False)


ORDERS = {"whole": [0, 1, 2], "top": [2, 0, 1]}
MODULES = {"whole": colour_reader(ORDERS["whole"], 6), "top": colour_reader(ORDERS["top"], 2)}


def answers(model):
    """Confidences, and classes as the data numbers them."""
    confidences, numbers = MODULES[model](IMAGES / 255).softmax(1).max(1)
    return confidences, torch.tensor(ORDERS[model])[numbers]


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("evaluate")
    for name, module in MODULES.items():
        classes = [NAMES[number] for number in ORDERS[name]]
        network = cnnviz.from_torch(
            module, IMAGES[:2] / 255, classes=classes, mean=0, std=1, preparation="photo"
        )
        network.save(home / "models" / f"{name}.safetensors")
    dataset = Dataset("Colours *1*", NAMES, "photo", Examples(IMAGES, LABELS), hold_out(LABELS))
    data_file.write(home / "data" / f"{DATA}.safetensors", dataset)
    return home


@pytest.fixture(scope="module")
def server(own_home):
    with serving({}) as mirror, Server(own_home, env={"CNNVIZ_MIRROR": mirror.url}) as running:
        yield running
        assert "Traceback" not in running.output, running.output


def visit(new_page, server, query="", height=1500):
    page = new_page(1440, height)
    page.goto(f"{server.url}/evaluate?{query}")
    return page


def pick(page, menu, option):
    page.get_by_role("combobox", name=menu, exact=True).click()
    page.get_by_role("option", name=option).first.click()


def verdict(page):
    return page.locator(".st-key-verdict")


def shows_rows(page, rows):
    """The gallery's links are to just these pictures, in this order."""

    def check():
        links = card(page, "Pictures").get_by_role("link").evaluate_all("links => links.map(a => a.href)")
        assert [int(parse_qs(urlsplit(link).query)["row"][0]) for link in links] == rows

    eventually(check, seconds=30)


def most_confident(chosen, confidences):
    return sorted(chosen.nonzero().flatten().tolist(), key=lambda row: -confidences[row])


def test_it_opens_on_the_digits_and_a_mistake_opens_in_explore(new_page, server):
    images, labels = mnist.load("test")
    network = cnnviz.load("digits")
    with torch.no_grad():
        x = network.architecture.input.normalize(images[:, None] / 255)
        outputs = torch.cat([network.forward(batch)[network.layers[-1].name] for batch in x.split(500)])
    confidences, predictions = outputs.max(1)
    page = visit(new_page, server)
    expect(verdict(page)).to_contain_text(f"{(predictions == labels).sum():,} of 10,000 test", timeout=90_000)
    expect(verdict(page)).to_contain_text("kept out of its training")
    settled(page, charts=2)
    worst = most_confident(predictions != labels, confidences)[0]
    first = card(page, "Pictures").get_by_role("link").first
    expect(first).to_contain_text(re.compile(rf"true {labels[worst]}\s*said {predictions[worst]}"))
    first.click()
    expect(page.get_by_test_id("prediction")).to_have_attribute("data-label", str(int(predictions[worst])))


def test_the_numbers_the_cells_and_the_files(new_page, server):
    confidences, predictions = answers("whole")
    page = visit(new_page, server, f"model=whole&data={DATA}&part=all")
    settled(page, charts=2)
    expect(verdict(page)).to_contain_text(f"{metrics.accuracy_score(LABELS, predictions):.2%}")
    expect(verdict(page)).to_contain_text("of 120 pictures in “Colours *1*”")
    precision, recall, *_ = metrics.precision_recall_fscore_support(LABELS, predictions)
    for number, name in enumerate(NAMES):
        cells = card(page, "Each class").get_by_role("row").nth(number + 1).locator("td")
        expect(cells).to_contain_text([name, "40", f"{precision[number]:.1%}", f"{recall[number]:.1%}"])
    matrix, counts = card(page, "Confusion matrix"), metrics.confusion_matrix(LABELS, predictions)
    expect(matrix.locator(".scatterlayer .trace").first.locator("text")).to_have_text(
        [str(count) for count in counts[counts > 0]]
    )
    expect(matrix.locator(".ytick")).to_contain_text([NAMES[1], NAMES[2]])
    mistakes = most_confident(predictions != LABELS, confidences)
    assert len(mistakes) > 15 and counts[1, 2]
    shows_rows(page, mistakes[:15])
    equals_the_screen(page, "The whole page", CONTENT)
    card(page, "Pictures").get_by_role("button", name="Page 2").click()
    shows_rows(page, mistakes[15:30])

    matrix.locator(".bars .point").nth(5).click(force=True)
    shows_rows(page, most_confident((LABELS == 1) & (predictions == 2), confidences))
    page.keyboard.press("ArrowLeft")
    diagonal = most_confident((LABELS == 1) & (predictions == 1), confidences)[:15]
    shows_rows(page, diagonal)
    expect(page).to_have_url(re.compile("true=1&predicted=1"))
    page.reload()
    settled(page, charts=2)
    shows_rows(page, diagonal)
    expect(matrix.locator(".shapelayer path")).to_have_count(1)
    page.get_by_role("button", name="All mistakes").click()
    shows_rows(page, mistakes[:15])
    expect(matrix.locator(".shapelayer path")).to_have_count(0)

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the answers").click()
    lines = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [line["predicted"].removeprefix("'") for line in lines] == [NAMES[x] for x in predictions]


def test_two_models_with_their_classes_in_different_orders(new_page, server):
    (ours, a), (theirs, b) = answers("whole"), answers("top")
    page = visit(new_page, server, f"model=whole&versus=top&data={DATA}&part=all", height=2200)
    settled(page, charts=2)
    only_a, only_b = ((a == LABELS) & (b != LABELS)).sum(), ((b == LABELS) & (a != LABELS)).sum()
    expect(verdict(page)).to_contain_text(f"A alone gets {only_a} right, and B alone {only_b}.")
    expect(page.get_by_role("radio", name=f"They disagree · {(a != b).sum()}")).to_be_checked()
    row = most_confident(a != b, torch.minimum(ours, theirs))[2]
    card(page, "Where they disagree").get_by_role("button", name=re.compile(rf"Picture {row}\b")).click()
    expect(page).to_have_url(re.compile(f"row={row}"))
    for letter, confidence, number in [("A", ours[row], a[row]), ("B", theirs[row], b[row])]:
        reading = page.locator(f".st-key-reading-{letter}")
        top = re.compile(rf"{re.escape(NAMES[number])}( \(true\))? {confidence:.1%}")
        expect(reading.locator(".stProgress:visible").first).to_have_text(top)
        expect(reading.get_by_role("img", name="Grad-CAM at Conv")).to_be_visible()
    settled(page, charts=2)
    equals_the_screen(page, "Both on one picture", '.stCard:has-text("Both on one picture")')


def test_uploaded_data_is_matched_attached_and_then_deleted(new_page, server, own_home):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("7/broken.png", b"not a picture")
        images, labels = mnist.load("test")
        for row in ((labels == 1) | (labels == 7)).nonzero().flatten()[:20].tolist():
            with archive.open(f"{labels[row]}/{row}.png", "w") as picture:
                Image.fromarray(255 - images[row].numpy()).save(picture, "png")
    page = visit(new_page, server, "model=whole")
    settled(page, charts=2)
    upload(page, {"name": "mine.zip", "mimeType": "application/zip", "buffer": file.getvalue()})
    expect(page.get_by_role("alert")).to_contain_text(re.compile("“whole” cannot be scored.*label 7"))
    settled(page)
    page.get_by_role("button", name="lenet5", exact=True).click()
    expect(verdict(page)).to_contain_text("of 20 pictures in “mine”")
    settled(page, charts=2)
    page.get_by_text("1 could not be used").click()
    expect(page.get_by_text("broken.png")).to_be_visible()

    page.get_by_role("button", name="Attach this data").click()
    expect(page.get_by_role("button", name="Detach this data")).to_be_visible()
    key = parse_qs(urlsplit(page.url).query)["data"][0]
    settled(page, charts=2)
    pick(page, "Model", "top")
    expect(verdict(page)).to_contain_text("Colours")
    settled(page, charts=2)
    pick(page, "Model", "lenet5")
    expect(verdict(page)).to_contain_text("of 20 pictures in “mine”")

    ask(server, "delete-data", data=key)
    page.evaluate(LOOK_AGAIN)
    expect(page.get_by_text("The data in this link is not here")).to_be_visible()


def colours_zip(names=("red", "green", "blue")):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for row, (image, label) in enumerate(zip(IMAGES, LABELS, strict=True)):
            with archive.open(f"{names[label]}/{row}.png", "w") as picture:
                Image.fromarray(image.permute(1, 2, 0).numpy()).save(picture, "png")
    return {"name": "rgb.zip", "mimeType": "application/zip", "buffer": file.getvalue()}


def save_reader(path, order, **more):
    settings = {"mean": 0, "std": 1, "preparation": "photo"} | more
    cnnviz.from_torch(colour_reader(order, 6), IMAGES[:2] / 255, **settings).save(path)


def upload(page, file):
    page.get_by_role("button", name="Upload data").click()
    page.get_by_role("dialog").locator("input[type=file]").first.set_input_files(file)


def test_a_model_without_names_takes_them_by_evidence_and_is_followed_when_renamed(
    new_page, server, own_home
):
    path = own_home / "models" / "bare.safetensors"
    save_reader(path, [1, 2, 0])
    right = int((answers("whole")[1] == LABELS).sum())
    page = visit(new_page, server, "model=bare")
    settled(page)
    upload(page, colours_zip())
    expect(page.get_by_text(f"makes {right} of 120 pictures")).to_be_visible()
    settled(page)
    page.get_by_role("button", name="Read them as green, blue, red").click()
    expect(verdict(page)).to_contain_text(f"{right} of 120 pictures")
    expect(page.get_by_role("button", name="Detach this data")).to_be_visible()
    expect(verdict(page)).to_contain_text("6×8, with pixels from 0 to 1")
    settled(page, charts=2)

    path.rename(path.with_stem("named"))
    page.evaluate(LOOK_AGAIN)
    expect(page).to_have_url(re.compile("model=named"))
    settled(page, charts=2)
    page.get_by_role("button", name="Change that").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("button", name="Change how it takes its pictures").click()
    dialog.get_by_label("Crop", exact=True).select_option("0.875")
    dialog.get_by_role("button", name="Save").click()
    expect(verdict(page)).to_contain_text("the middle 87.5%")
    expect(page.get_by_role("button", name="Detach this data")).to_be_visible()


def test_an_upload_is_attached_to_a_model_that_has_no_data(new_page, server, own_home):
    save_reader(own_home / "models" / "lone.safetensors", [2, 1, 0], classes=list("BGR"))
    page = visit(new_page, server, "model=lone")
    settled(page)
    upload(page, colours_zip("rgb"))
    expect(page.get_by_text("This data is now attached to “lone”")).to_be_visible()
    expect(page.get_by_role("button", name="Detach this data")).to_be_visible()


def test_an_imports_trial_pictures_become_its_data(new_page, server, own_home, tmp_path):
    save_reader(file := tmp_path / "brought.safetensors", [0, 2, 1])
    before = set((own_home / "data").iterdir())
    page = new_page(1440, 1500)
    page.goto(f"{server.url}/models")
    for ending in ("Cancel", "Import"):
        assert set((own_home / "data").iterdir()) == before
        settled(page)
        page.locator("input[type=file]").set_input_files(file)
        dialog = page.get_by_role("dialog")
        dialog.locator(".trial input[multiple]:not([webkitdirectory])").set_input_files(colours_zip())
        expect(dialog.locator("textarea")).to_have_attribute(
            "placeholder", "red, blue, green", timeout=90_000
        )
        dialog.get_by_role("button", name=ending).click()
        expect(dialog).to_have_count(0, timeout=90_000)
    expect(card(page, "brought")).to_contain_text("Data: rgb")
    settled(page)
    page.locator(".st-key-Name-its-classes-brought button").click()
    page.get_by_role("textbox", name="Class names").fill("Red, Blue, Green")
    page.get_by_role("button", name="Save").click()
    expect(card(page, "brought")).to_contain_text(re.compile("Red, Blue, Green.*Data: rgb", re.DOTALL))


def test_nothing_is_inferred_from_training_pictures_and_a_row_of_mistakes_stays_one(
    new_page, server, own_home
):
    network = Network.read(own_home / "models" / "whole.safetensors")
    replace(network, dataset=DATA).save(own_home / "models" / "learner.safetensors")
    page = visit(new_page, server, f"model=top&versus=learner&data={DATA}&part=train&true=2")
    settled(page, charts=2)
    expect(verdict(page)).to_contain_text("Only pictures that are new to both")
    expect(verdict(page).get_by_text("its accuracy is likely")).to_have_count(1)
    query = parse_qs(urlsplit(card(page, "Pictures").get_by_role("link").first.get_attribute("href")).query)
    assert query["true"] == ["2"] and "predicted" not in query


def test_it_opens_on_explores_model_and_infers_nothing_from_recordings(new_page, server, own_home):
    names = ("one", "two", "three")
    frames = Dataset(
        "Frames", names, "photo", Examples(IMAGES, LABELS), hold_out(LABELS), recordings=LABELS + 1
    )
    data_file.write(own_home / "data" / "uploaded-000000000002.safetensors", frames)
    save_reader(own_home / "models" / "filmed.safetensors", [1, 0, 2], classes=["two", "one", "three"])
    page = new_page(1440, 1500)
    page.goto(f"{server.url}/?model=filmed")
    expect(page.get_by_label("Model", exact=True)).to_have_value("filmed", timeout=90_000)
    page.get_by_role("link", name="Evaluate", exact=True).first.click()
    expect(verdict(page)).to_contain_text(re.compile("filmed gets .* in “Frames”"), timeout=90_000)
    settled(page, charts=2)
    expect(verdict(page)).to_contain_text("right or wrong together")
    expect(page.get_by_text("95% interval")).to_have_count(0)


def test_it_claims_no_scaling_for_pictures_that_came_normalized(new_page, server, own_home, monkeypatch):
    monkeypatch.setenv("CNNVIZ_HOME", str(own_home))
    key, _ = finish(keep_data((IMAGES / 127.5 - 1, [NAMES[label] for label in LABELS]), OWNER))
    page = new_page(1440, 1500)
    page.goto(f"{server.url}/evaluate?model={next(iter(MODULES))}&data={key}")
    expect(verdict(page)).to_contain_text("These pictures came normalized", timeout=90_000)
    expect(verdict(page)).not_to_contain_text("It gets each picture")
    library.delete(key, OWNER)


def test_a_run_has_the_same_accuracy_here_as_in_train(new_page, server):
    run = until(server, ask(server, "train", **SHORT)["run"], "finished")
    page = new_page(1440, 1500)
    page.goto(f"{server.url}/train")
    page.locator(".verdict").get_by_role("link", name="Evaluate").click()
    right = round(10_000 * run["result"]["test"]["accuracy"])
    expect(verdict(page)).to_contain_text(f"{right:,} of 10,000 test", timeout=90_000)
    settled(page, charts=2)
    pick(page, "Pictures", "Validation")
    expect(verdict(page)).to_contain_text(f"{run['result']['validation']['accuracy']:.2%}", timeout=90_000)
    expect(verdict(page)).to_contain_text("they guided its training")
    settled(page, charts=2)
    pick(page, "Checkpoint", "Step 0")
    expect(page).to_have_url(re.compile(f"{run['key'][4:]}%3A0"))
    expect(card(page, "Calibration")).to_contain_text("has not been calibrated", timeout=90_000)


def test_a_download_is_offered_with_its_size_and_its_failure_is_said(new_page, server):
    page = visit(new_page, server, "model=objects&data=cifar10")
    settled(page)
    page.get_by_role("button", name="Download 144 MB").click()
    expect(page.get_by_role("alert")).to_contain_text("404")
    expect(page.get_by_role("button", name="Download 144 MB")).to_be_enabled()


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="it reads the server's time from /proc")
def test_scoring_stops_when_the_visitor_chooses_something_else(new_page, server, own_home):
    layers = [Conv("a", 256, 3), Conv("b", 256, 5), Flatten("flat"), Dense("scores", 10), Softmax("softmax")]
    slow = Architecture(
        InputSpec((1, 28, 28)), layers, tuple("0123456789")
    )  # 70,000 digits take many minutes
    Network.untrained(slow).save(own_home / "models" / "slow.safetensors")

    def seconds_used():
        fields = Path(f"/proc/{server.process.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    def is_idle():
        before = seconds_used()
        time.sleep(0.5)
        assert seconds_used() - before < 0.03

    page = visit(new_page, server, "model=slow&data=mnist&part=all")
    expect(page.get_by_text("Scoring slow on 70,000 pictures")).to_be_visible(timeout=90_000)
    pick(page, "Model", "whole")
    expect(verdict(page)).to_contain_text("Colours", timeout=90_000)
    eventually(is_idle, seconds=60)
    page.go_back()
    expect(page.get_by_text("Scoring slow on 70,000 pictures")).to_be_visible(timeout=90_000)
    page.goto("about:blank")
    eventually(is_idle, seconds=60)
