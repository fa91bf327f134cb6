"""Explore's Teach it tab."""

import itertools
import re
import shutil
from dataclasses import replace

import pytest
import torch
from playwright.sync_api import expect

from cnnviz.datasets import data_file, photos, recordings
from cnnviz.datasets.dataset import SPLITS
from cnnviz.figures.thumbnails import data_url
from tests.browser.test_camera import CAMERA, IS_OFF
from tests.browser.test_exports import choose_view, exported, written_in
from tests.file_server import serving
from tests.harness import Server

SOME_FRAMES = re.compile(r"^([3-9]|\d\d) frames")
# Notes every notice, however briefly it shows.
NOTICES = """window.notices = new Set();
new MutationObserver(() => notices.add(document.querySelector('[data-testid="notice"]')?.textContent))
    .observe(document, {subtree: true, childList: true});"""


@pytest.fixture(scope="module")
def own_home(tmp_path_factory):
    return tmp_path_factory.mktemp("teaching")


@pytest.fixture(scope="module")
def own_server(own_home):
    """Its mirror has no files, so no weights can be downloaded."""
    with serving({}) as mirror, Server(own_home, env={"CNNVIZ_MIRROR": mirror.url}) as running:
        yield running
        assert "Traceback" not in running.output, running.output


@pytest.fixture(autouse=True)
def nothing_recorded(own_home):
    for folder in ("data", "models"):
        shutil.rmtree(own_home / folder, ignore_errors=True)


class Teaching:
    def __init__(self, page, url):
        self.page, self.tab, self.cards = page, page.get_by_test_id("teach"), page.get_by_test_id("class")
        page.add_init_script(CAMERA + NOTICES)
        page.goto(f"{url}/?teach")
        expect(page.get_by_label("Starting network")).to_be_visible(timeout=60_000)
        self.settles()

    def settles(self):
        expect(self.tab).to_have_attribute("aria-busy", "false", timeout=60_000)

    def start(self):
        self.page.get_by_label("Starting network").select_option("objects")
        self.settles()

    def delete(self, recording):
        recording.get_by_role("button").click()
        self.page.get_by_role("dialog").get_by_role("button", name="Delete").click()

    def show(self, photo):
        """Hold it up, and wait until the video has it."""
        picture = photos.picture(photo).preview()
        self.page.evaluate("src => hold(src)", data_url(picture, "jpeg"))
        self.page.evaluate("""async () => {
            const video = document.querySelector(".viewfinder video");
            for (let i = 0; i < 4 && video.srcObject; i++)
                await new Promise(arrived => video.requestVideoFrameCallback(arrived));
        }""")

    def record(self, place, photo, key=None):
        self.show(photo)
        button = self.cards.nth(place).get_by_test_id("record")
        if key:
            button.focus()
            self.page.keyboard.down(key)
        else:
            button.hover()
            self.page.mouse.down()
        expect(self.cards.nth(place).locator(".unsaved .tally")).to_have_text(SOME_FRAMES, timeout=60_000)
        self.page.keyboard.up(key) if key else self.page.mouse.up()
        self.settles()

    def reads(self, label):
        expect(self.page.get_by_test_id("prediction")).to_have_attribute("data-label", label, timeout=60_000)


def test_two_recordings_teach_the_live_view_and_it_all_outlasts_a_reload(new_page, own_server, own_home):
    teaching = Teaching(page := new_page(), own_server.url)
    assert page.evaluate("tracks.length") == 0  # a link does not switch the camera on
    expect(page.get_by_test_id("record").first).to_be_disabled()
    page.get_by_role("button", name="Download 10 MB and start").click()
    page.get_by_role("button", name="Use the bundled network, which is weaker").click(timeout=60_000)
    page.get_by_role("button", name="Start the camera").click()
    expect(page.get_by_test_id("freeze")).to_have_attribute("aria-disabled", "false", timeout=60_000)
    for place, name in enumerate(["<b>Tom</b>", "Cup"]):
        teaching.cards.nth(place).get_by_role("textbox").fill(name)
    assert not (own_home / "data").exists()

    teaching.record(0, "cat")
    expect(teaching.tab).to_contain_text("Now show it “Cup”")
    teaching.record(1, "coffee", key="Space")
    teaching.reads("Cup")
    expect(page.get_by_test_id("camera-caption")).to_contain_text("“Cup”")
    expect(teaching.tab).to_contain_text("For a fair score")
    teaching.show("cat")
    teaching.reads("<b>Tom</b>")

    page.get_by_label("Add a class").click()
    expect(teaching.cards.nth(2).get_by_role("textbox")).to_be_focused(timeout=60_000)
    teaching.settles()
    expect(teaching.tab).to_contain_text("“Class 3” is never the answer until")
    teaching.record(2, "horse")
    teaching.reads("Class 3")
    teaching.cards.nth(2).get_by_role("textbox").fill("Horse")
    page.keyboard.press("Enter")
    teaching.reads("Horse")
    teaching.settles()

    teaching.tab.get_by_role("button", name="Test", exact=True).click()
    teaching.record(0, "coffee")  # a mistake, which is never learnt
    expect(teaching.cards.nth(0).locator(".recording.test")).to_contain_text(
        re.compile(r"Test0 of \d+ right")
    )
    (file,) = (own_home / "data").glob("*.safetensors")
    data = data_file.read(file)
    assert len(set(zip(data.recordings.tolist(), data.splits.tolist(), strict=True))) == 4
    expect(teaching.tab).to_contain_text(f"Test: 0 of {len(data['test'])} new frames right.")
    teaching.delete(teaching.cards.nth(0).locator(".recording.test"))
    expect(teaching.cards.nth(0).locator(".recording")).to_have_count(1)
    teaching.settles()
    assert page.evaluate("tracks.length") == 1 and not page.evaluate(IS_OFF)  # the camera never stopped
    assert set(page.evaluate("[...notices]")) <= {None, "×"}
    assert [path.stem for path in (own_home / "models").iterdir()] == ["My classes"]

    choose_view(page, "The inspector")
    assert "<b>Tom</b>" in written_in(exported(page, "SVG"))

    page.reload()
    page.get_by_role("button", name="Teach it").click()
    expect(teaching.cards.nth(2)).to_have_attribute("data-name", "Horse")
    page.get_by_role("button", name="Start the camera").click()
    teaching.show("horse")
    teaching.reads("Horse")
    page.get_by_role("button", name="Delete all").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(teaching.cards).to_have_count(2)
    teaching.settles()
    expect(page.get_by_label("Model", exact=True)).to_have_value("objects")
    assert [*(own_home / "data").iterdir(), *(own_home / "models").iterdir()] == []


def test_a_recording_that_could_not_be_sent_is_not_lost(new_page, own_server):
    teaching = Teaching(page := new_page(), own_server.url)
    teaching.start()
    page.get_by_test_id("record").first.dispatch_event("click")
    expect(teaching.tab).to_contain_text("The camera was not ready")
    expect(page.get_by_test_id("freeze")).to_have_attribute("aria-disabled", "false", timeout=60_000)
    page.wait_for_function("document.querySelector('.viewfinder video').currentTime > 0.5")
    page.route("**/cnnviz/keep-recording", lambda route: route.abort())
    page.get_by_test_id("record").first.dispatch_event("click")  # as a screen reader does
    expect(teaching.tab).to_contain_text("did not answer")
    teaching.settles()
    page.unroute("**/cnnviz/keep-recording")
    page.get_by_role("button", name="Save again").click()
    expect(teaching.cards.first).to_have_attribute("data-frames", "1")
    expect(teaching.tab).to_contain_text("Hold the button down")


def test_no_recording_is_lost_to_a_new_name_or_begins_in_the_dark(new_page, own_server, own_home):
    teaching = Teaching(page := new_page(), own_server.url)
    teaching.start()
    teaching.cards.first.get_by_role("textbox").fill("Tom")  # with no Enter, no data set and no camera yet
    teaching.record(0, "cat")
    expect(teaching.cards.first.locator(".recording.train")).to_have_count(1)
    (file,) = (own_home / "data").glob("*.safetensors")
    data = data_file.read(file)
    assert data.classes[0] == "Tom" and data.examples.images.float().mean((1, 2, 3)).min() > 50

    data_file.write(file, replace(data, classes=("Felix", "Cup")))  # as another tab would
    teaching.record(0, "cat")
    expect(teaching.tab).to_contain_text("Choose a class for that recording")
    teaching.cards.first.get_by_role("button", name="Save here").click()
    expect(teaching.cards.first.locator(".recording.train")).to_have_count(2, timeout=60_000)
    teaching.settles()
    teaching.cards.first.get_by_role("textbox").press("Tab")
    expect(page.get_by_test_id("record").first).to_be_focused()

    teaching.record(1, "coffee")
    page.get_by_label("Starting network").select_option("resnet18")  # which is not here
    teaching.settles()
    teaching.delete(teaching.cards.nth(1).locator(".recording"))
    expect(page.get_by_label("Model", exact=True)).to_have_value("objects", timeout=60_000)
    assert not list((own_home / "models").iterdir())


def test_the_train_page_counts_recordings_and_leads_back_to_the_camera(new_page, own_server, own_home):
    data, frames = recordings.empty("Things", ["a", "b"]), torch.zeros(4, 3, 224, 224, dtype=torch.uint8)
    key, page = f"collected-{12 * '0'}", new_page()
    for number, (split, label) in enumerate(itertools.product(SPLITS, (0, 1)), 1):
        data = recordings.with_recording(data, frames + 40 * number, label, split, number)
        data_file.write(own_home / "data" / f"{key}.safetensors", data)
        if number == 2:
            page.goto(f"{own_server.url}/train?data={key}")
            link = page.get_by_role("link", name="Record them in Teach it")
            expect(link).to_have_attribute(
                "href", re.compile(f"teach={key}&record=validation"), timeout=60_000
            )
            expect(page.get_by_text("chosen to suit the data")).to_be_visible()
    page.goto(f"{own_server.url}/train?data={key}")
    page.get_by_label("Network", exact=True).select_option("model:objects", timeout=60_000)
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator(".verdict")).to_contain_text("the frames of 2 recordings", timeout=120_000)
    expect(page.locator(".verdict")).not_to_contain_text("is worth")

    page.get_by_role("button", name="Add more").click()
    expect(page.get_by_role("button", name="Take the shot")).to_be_visible(timeout=60_000)
    expect(page.locator(".lens > *")).to_have_count(1)


def test_over_plain_http_it_says_why_there_is_no_camera(new_page, own_server):
    page = new_page()
    page.add_init_script("delete Navigator.prototype.mediaDevices")
    page.goto(f"{own_server.url}/?teach")
    expect(page.get_by_test_id("teach")).to_contain_text("Live video needs HTTPS or localhost.")
    expect(page.get_by_test_id("record").first).to_be_disabled()


def test_shots_in_quick_succession_on_the_train_page_share_a_split(new_page, own_server, own_home):
    page = new_page()
    page.goto(f"{own_server.url}/train")
    for name in ("Use your own", "Photograph them"):
        page.get_by_role("button", name=name).click(timeout=60_000)
    for count, seconds in enumerate([0, 2, 4, 10, 11], 1):
        page.evaluate(f"() => {{ Date.now = () => {1000 * seconds}; }}")
        page.get_by_role("button", name="Take the shot").click()
        expect(page.locator(".class-row img")).to_have_count(count)
    (file,) = (own_home / "data").glob("*.safetensors")
    assert data_file.read(file).splits.tolist() == [0, 0, 0, 1, 1]
