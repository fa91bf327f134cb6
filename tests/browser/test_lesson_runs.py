"""A lesson's own training run: started twice, cut off by a signal, and killed."""

import os
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.explore import eventually
from tests.browser.test_lessons import Course
from tests.harness import Server
from tests.server.test_runs import ENDLESS, ask, children, until


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    """Its worker is going to be ended."""
    with Server(tmp_path_factory.mktemp("lessons")) as running:
        yield running


def test_a_double_click_trains_once_and_the_run_is_described_however_it_ends(new_page, own_server):
    course = Course(new_page(), own_server.url)
    course.open("dropout")
    bar = course.page.get_by_test_id("retrain")

    def end_with(number):
        expect(bar).to_have_attribute("data-busy", "true")
        eventually(has_a_result, seconds=90)
        os.kill(*children(own_server), number)
        expect(bar).to_have_attribute("data-busy", "false")
        expect(bar).to_contain_text("Your run, stopped early: 200 digits")

    def has_a_result():
        assert list(Path(own_server.env["CNNVIZ_HOME"]).rglob("dropout/result.json"))

    bar.get_by_role("button").first.dblclick(delay=100)
    assert ask(own_server, "retrain", lesson="dropout") is None  # the same order again changes nothing
    assert "still training" in ask(own_server, "retrain", lesson="dropout", settings={"seed": "5"})["error"]
    end_with(signal.SIGTERM)
    expect(bar).not_to_contain_text("crashed")
    expect(course.notice).to_be_hidden()

    ask(own_server, "retrain", lesson="dropout", settings={"exercise": "1"})  # as from another tab
    course.press("Train it again")
    expect(course.notice).to_contain_text("still training")
    end_with(signal.SIGKILL)
    expect(bar).to_contain_text("memory ran out")
    expect(course.notice).to_be_hidden()


def test_a_run_on_the_train_page_whose_process_is_told_to_end_is_interrupted(own_server):
    until(own_server, run := ask(own_server, "train", **ENDLESS)["run"], "running")
    os.kill(*children(own_server), signal.SIGTERM)
    assert "server stopped" in until(own_server, run, "interrupted")["message"]
