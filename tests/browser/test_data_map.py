from playwright.sync_api import expect

from tests.browser.explore import number
from tests.sketches import SEVEN


def test_probes_show_progress_and_then_follow_the_pen(explore):
    explore.press("Data map")
    explore.page.wait_for_function("[...document.querySelectorAll('progress')].some(bar => bar.value > 0)")
    explore.draw(SEVEN, lift=False)
    explore.reads("7")
    last = explore.page.locator(".probe", has_text="ReLU 3")
    expect(last).to_have_attribute("data-answer", "7", timeout=60_000)
    assert 98 < number(last.locator(".note").inner_text().split()[-1]) < 100
