import pytest
from playwright.sync_api import expect

import cnnviz
from cnnviz.interpret.top_patches import top_patches
from cnnviz.work import finish


@pytest.fixture
def digits():
    return cnnviz.load("digits", "cpu")


def test_a_filter_shows_its_nine_patches_and_its_ideal_input(explore, digits):
    explore.press("What excites it")
    explore.tiles("conv2").nth(2).click()
    expected = [f"{patch.value:.2f}".replace("-", "−") for patch in finish(top_patches(digits, "conv2", 2))]
    expect(explore.page.get_by_test_id("patches").locator("span")).to_have_text(expected)
    expect(explore.page.get_by_test_id("ideal").locator("canvas")).to_have_attribute("width", "14")
