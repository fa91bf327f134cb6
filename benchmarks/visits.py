"""What a real browser asks for in one visit, recorded so that it can be replayed many times over."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import requests
from playwright.sync_api import Browser, Request, WebSocket

from tests.browser.explore import draw_on
from tests.harness import Server
from tests.server.client import live
from tests.sketches import SEVEN

PHONE, LAPTOP = (390, 844), (1440, 900)


class Visit(NamedTuple):
    requests: list[tuple[str, str, bytes | None]]
    size: int  # of the answers, as they travel
    greeting: bytes  # to Streamlit, which starts a session
    request: dict[str, Any]  # on the live socket, under a moving pen


def record_visit(browser: Browser, server: Server, screen: tuple[int, int], model: str = "digits") -> Visit:
    page = browser.new_page(viewport={"width": screen[0], "height": screen[1]})
    asked: list[Request] = []
    sent: dict[str, list[Any]] = {"live": [], "stream": []}

    def listen(socket: WebSocket) -> None:
        socket.on("framesent", lambda message: sent[socket.url.rpartition("/")[2]].append(message))

    page.on("requestfinished", lambda request: asked.append(request))
    page.on("websocket", listen)
    page.goto(server.local_link)
    page.wait_for_selector('[data-testid="prediction"][data-label="3"]')
    if model != "digits":
        page.get_by_label("Model", exact=True).select_option(model)
        page.wait_for_selector(f'.network[data-model="{model}"]')
    draw_on(page, SEVEN, lift=False)
    over_http = [x for x in asked if x.url.startswith("http")]
    visit = Visit(
        [(x.method, x.url, x.post_data_buffer) for x in over_http],
        sum(x.sizes()["responseBodySize"] for x in over_http),
        sent["stream"][0],
        json.loads(sent["live"][-1]),
    )
    page.close()
    return visit


def load_pages(server: Server, visit: Visit, count: int) -> float:
    """Seconds for this many new visitors at once."""

    def one(_: int) -> None:
        with requests.Session() as browser:
            for method, url, body in visit.requests:
                browser.request(method, url, data=body, timeout=120, allow_redirects=False).raise_for_status()
            cookies = {"Cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}
        with (
            live(server, "/_stcore/stream", additional_headers=cookies) as session,
            live(server, additional_headers=cookies) as socket,
        ):
            session.send(visit.greeting)
            while b"common/controls/pen" not in session.recv(120):  # the page's script has run
                pass
            socket.send(json.dumps(visit.request))
            socket.recv(120)

    began = time.perf_counter()
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(one, range(count)))
    return time.perf_counter() - began
