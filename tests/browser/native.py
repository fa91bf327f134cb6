"""Finding things on the pages that are written in Python."""

from playwright.sync_api import expect

CONTENT = '[data-testid="stMainBlockContainer"] > *'
LOOK_AGAIN = "document.dispatchEvent(new Event('visibilitychange'))"  # as on coming back to the tab


def card(page, title):
    return page.get_by_role("group", name=title, exact=True)


def press_on(page, title, label, role="button"):
    """While cards shift along, each still holds stale parts of the one that was in its place."""
    card(page, title).locator('[data-stale="false"]').get_by_role(role, name=label, exact=True).click()


def answer(page, label):
    page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()


def rename(page, model, name):
    press_on(page, model, "Rename")
    page.get_by_label("New name").fill(name)
    page.keyboard.press("Enter")


def settled(page, charts=0):
    """The page has been drawn for this screen, and so have its charts."""
    expect(page.locator(".cnnviz.native")).to_have_attribute("aria-busy", "false", timeout=60_000)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
    expect(page.locator(".js-plotly-plot:has(.trace)")).to_have_count(charts)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
