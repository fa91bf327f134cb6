"""The app: its pages, and the server routes that they talk to. Start it with `cnnviz`."""

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse
from starlette.routing import Route

from cnnviz.lessons import COURSE
from cnnviz.server.access.guard import Guard
from cnnviz.server.access.page_socket import PageSocket
from cnnviz.server.access.rules import access, base_path
from cnnviz.server.launch import lifespan
from cnnviz.server.routes import mount
from cnnviz.ui.assets import Assets
from cnnviz.ui.embedded import Embedded, style_routes
from cnnviz.ui.kit import errors_shown
from cnnviz.ui.old_browsers import OldBrowsers
from cnnviz.ui.page import WEB, frame


def main() -> None:
    """Streamlit runs this for every visit and every rerun. It draws the menu, then the chosen page."""
    frame()
    pages = [
        st.Page("pages/explore.py", title="Explore", default=True),
        st.Page("pages/lessons.py", title="Lessons"),
        st.Page("pages/build.py", title="Build"),
        st.Page("pages/train.py", title="Train"),
        st.Page("pages/compare.py", title="Compare runs", visibility="hidden"),  # Train links to it
        st.Page("pages/evaluate.py", title="Evaluate"),
        st.Page("pages/models.py", title="Models"),
        st.Page("pages/architectures.py", title="Famous networks"),
    ]
    if access().classroom:
        pages.append(st.Page("pages/class.py", title="Class"))

    # One script serves every lesson. The browser reads which one from the address.
    # They are listed on the Lessons page, since Streamlit would put a menu of them after every other page.
    pages += [
        st.Page("pages/lessons.py", title=f"{number} · {lesson.title}", url_path=path, visibility="hidden")
        for number, (path, lesson) in enumerate(COURSE.items(), 1)
    ]
    with errors_shown():
        st.navigation(pages, position="top").run()


async def to_the_tour(request: Request) -> RedirectResponse:
    return RedirectResponse(f"{base_path()}/?tab=tour")


# st.App is given a function and not this file's path. With a path, a link straight to a page could
# run that page's script without running main() first.
app = st.App(
    main,
    routes=[
        *style_routes(),  # for an embedded page
        mount(WEB),  # /cnnviz/…: the pages' requests, the live sockets and the JavaScript
        Route(f"{base_path()}/guide", to_the_tour),
        Route(f"{base_path()}/guide/", to_the_tour),
    ],
    middleware=[
        Middleware(Guard),  # checks every request, and chooses the visitor's workspace
        Middleware(Assets),  # answers for scripts and styles, compressed
        Middleware(Embedded),  # answers ?embed=true, and other sites' frames, without Streamlit
        Middleware(PageSocket),  # passes that choice on to the pages' scripts, and limits their rate
        Middleware(OldBrowsers),  # adds polyfills and the connection banner to Streamlit's HTML
    ],
    lifespan=lifespan,  # runs once, as the server starts and stops
)
