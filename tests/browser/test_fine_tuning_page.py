"""The Train page offers a pretrained network for a small set of photos, and then a second step."""

import pytest
from playwright.sync_api import expect

from cnnviz.network import Network
from cnnviz.zoo import FAMOUS
from tests.browser.test_workshop import has_status, press, type_in
from tests.datasets.pictures import two_classes, zipped
from tests.harness import Server
from tests.server.test_runs import ask


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("teaching")


@pytest.fixture(scope="module")
def offline(home):
    """Its mirror is an empty folder."""
    (mirror := home / "mirror").mkdir()
    with Server(home, env={"CNNVIZ_MIRROR": mirror.as_uri()}) as running:
        yield running
        assert "Traceback" not in running.output, running.output


@pytest.fixture
def page(new_page, offline):
    page = new_page()
    page.goto(f"{offline.url}/train")
    expect(page.locator(".form")).to_contain_text("weights, on")
    press(page, "Use your own")
    photos = {
        "name": "pets.zip",
        "mimeType": "application/zip",
        "buffer": zipped(two_classes(count=7)),
    }
    page.locator('input[type="file"]:not([webkitdirectory])').first.set_input_files(photos)
    expect(page.get_by_label("Network", exact=True)).to_have_value("model:mobilenetv3-small")
    expect(page.locator(".form")).to_contain_text(
        "Only a new last layer is trained: 2,050 weights, on 3×128×128"
    )
    return page


def test_it_says_what_it_would_download_and_without_that_trains_from_scratch(page, offline):
    expect(page.locator(".launch")).to_contain_text("first downloads MobileNetV3-Small's weights, 10 MB")
    press(page, "Train")
    press(page, "Download 10 MB")
    expect(page.get_by_role("alert").filter(has_text="CNNVIZ_MIRROR")).to_be_visible()
    type_in(page, "Epochs", "2")
    press(page, "Or start from scratch")
    has_status(page, "finished")
    assert [run["heading"]["plan"]["start"] for run in ask(offline, "runs")] == [None]


def test_a_new_last_layer_and_then_the_second_step(page, offline, home):
    (home / "downloads").mkdir(exist_ok=True)
    Network.untrained(FAMOUS["mobilenetv3-small"].architecture).save(
        home / "downloads" / "mobilenetv3-small.safetensors"
    )
    page.reload()
    expect(page.locator(".launch")).to_contain_text("200 steps of gradient descent")
    press(page, "Train")
    expect(page.get_by_test_id("second-step")).to_contain_text("for roughly", timeout=90_000)
    expect(page.locator(".heading")).to_contain_text("MobileNetV3-Small, new last layer")
    press(page, "Unfreeze more layers")
    expect(page.get_by_test_id("second-step")).to_contain_text("With its last layer alone", timeout=90_000)
    second, first = ask(offline, "runs")[:2]
    assert second["heading"]["plan"]["start"] == first["key"]
    assert second["heading"]["plan"]["freeze"] == "blocks.4.1.add"
