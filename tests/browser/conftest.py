import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.explore import ASK_FOR_ARITHMETIC, Explore
from tests.harness import launch_chromium

expect.set_options(timeout=20_000)
# A request to any other host fails, and failures are far cheaper to listen for than every request.
HOSTS = "MAP classroom.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(
            playwright,
            "--use-fake-device-for-media-stream",
            "--use-fake-ui-for-media-stream",
            f"--host-resolver-rules={HOSTS}",
        )


@pytest.fixture(scope="session")
def warm(browser):
    """With the scripts in its cache, a page loads in half the time."""
    return browser.new_context()


@pytest.fixture
def new_page(browser, warm):
    """Opens pages, and fails the test if a script on one threw or asked another host for anything."""
    contexts, problems = [], []

    def own(url):
        return url.split("/")[2].split(":")[0] in ("localhost", "127.0.0.1", "classroom.test")

    def opened(width=1440, height=900, newcomer=False, **options):
        if options or warm.pages:
            contexts.append(browser.new_context(**options))
        page = (contexts[-1] if options or warm.pages else warm).new_page()
        page.set_viewport_size({"width": width, "height": height})
        if not newcomer:
            page.add_init_script(ASK_FOR_ARITHMETIC)
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        page.on(
            "requestfailed", lambda r: r.url.startswith("http") and not own(r.url) and problems.append(r.url)
        )
        return page

    yield opened
    for page in warm.pages:
        page.evaluate("location.protocol === 'http:' && localStorage.clear()")
        page.close()
    warm.clear_cookies()
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def explore(new_page, server):
    return Explore(new_page(), server.url)
