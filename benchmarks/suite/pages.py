"""How soon each page opens from the menu, and how soon the pages in Python answer a click."""

import statistics
from collections.abc import Iterator

from playwright.sync_api import Locator, Page, sync_playwright

from benchmarks.suite.kit import Figure, Version
from tests.browser.native import card, settled
from tests.harness import launch_chromium

ROUNDS = 5
# From the next release of the mouse to the frame after `isDone` first holds, in milliseconds.
TIMER = """() => { window.timed = new Promise((done) => addEventListener("pointerup", ({timeStamp}) => {
    const isDone = () => %s;
    const look = () => requestAnimationFrame(isDone() ? () => done(performance.now() - timeStamp) : look);
    look();
}, {once: true, capture: true})); }"""
TWO_CHARTS = """document.querySelectorAll('[data-stale="false"] .js-plotly-plot:has(.trace)').length === 2"""


def shows(selector: str) -> str:
    return f"document.querySelector('{selector}')"


def titled(title: str) -> str:
    return f'{shows("h1")}?.textContent.startsWith("{title}")'


PAGES = {
    "Lessons": shows(".cnnviz.lessons canvas"),
    "Build": shows(".cnnviz.build .layers"),
    "Train": shows(".cnnviz.train [data-testid=snapshot]"),
    "Evaluate": f"{titled('Evaluate')} && {TWO_CHARTS} && {shows('.st-key-gallery-pictures img')}",
    "Models": f"{titled('Models')} && {shows('[data-test-script-state=notRunning]')}",
    "Famous networks": f"{titled('Famous')} && {TWO_CHARTS}",
    "Explore": shows("[data-testid=prediction][data-label]"),
}


def timed_click(page: Page, target: Locator, is_done: str) -> float:
    page.evaluate(TIMER % is_done)
    target.click(force=True)
    milliseconds = float(page.evaluate("window.timed"))
    page.wait_for_timeout(500)  # or Plotly would take the next click for a double one
    return milliseconds


def open_page(page: Page, title: str) -> float:
    return timed_click(page, page.get_by_role("link", name=title, exact=True).first, PAGES[title])


def click_cell(page: Page, digit: int) -> float:
    """On the diagonal, each of which fills a page with pictures that have not been shown before."""
    shown = shows(f'.st-key-gallery-pictures a[href*="true={digit}&"]')
    return timed_click(page, card(page, "Confusion matrix").locator(".bars .point").nth(11 * digit), shown)


def click_layer(page: Page, place: int) -> float:
    row = shows('[class*="st-key-clicked-"]') + "?.textContent"
    page.evaluate(f"window.before = {row}")
    point = page.locator(".js-plotly-plot").first.locator(".trace").last.locator(".point").nth(place + 1)
    return timed_click(page, point, f"{row} && {row} !== window.before")


def pages(version: Version) -> Iterator[Figure]:
    if version.is_earlier:
        return
    with version.server() as server, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
        page.goto(server.url)
        page.wait_for_function(PAGES["Explore"])
        first, *later = ({title: open_page(page, title) for title in PAGES} for _ in range(1 + ROUNDS))
        for title in PAGES:
            again = statistics.median(times[title] for times in later)
            yield Figure(f"Opening {title} for the first time", "page", first[title], "ms", ("Again", again))
        for title, click, what in (
            ("Evaluate", click_cell, "A cell of the confusion matrix, to its pictures"),
            ("Famous networks", click_layer, "A famous network's layer, to its arithmetic"),
        ):
            open_page(page, title)
            settled(page, charts=2)
            yield Figure(what, "page", statistics.median(click(page, i) for i in range(ROUNDS)), "ms")


CASES = [pages]
