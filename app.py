"""The app: its pages, and the server routes that they talk to. Start it with `cnnviz`."""

import streamlit as st
from starlette.middleware import Middleware

from cnnviz.lessons import COURSE
from cnnviz.server.access.guard import Guard
from cnnviz.server.access.page_socket import PageSocket
from cnnviz.server.access.rules import access
from cnnviz.server.launch import lifespan
from cnnviz.server.routes import mount
from cnnviz.ui.kit import errors_shown
from cnnviz.ui.old_browsers import OldBrowsers
from cnnviz.ui.page import WEB, frame


def main() -> None:
    """Streamlit runs this for every visit and every rerun. It draws the menu, then the chosen page."""
    frame()
    pages = [
        st.Page("pages/explore.py", title="Explore", default=True),
        st.Page("pages/build.py", title="Build"),
        st.Page("pages/train.py", title="Train"),
        st.Page("pages/compare.py", title="Compare runs", visibility="hidden"),  # Train links to it
        st.Page("pages/models.py", title="Models"),
        st.Page("pages/architectures.py", title="Famous networks"),
        st.Page("pages/guide.py", title="Guide"),
    ]
    if access().classroom:
        pages.append(st.Page("pages/class.py", title="Class"))

    # One script serves every lesson. The browser reads which one from the address.
    overview = st.Page("pages/lessons.py", title="All lessons")
    lessons = [
        st.Page("pages/lessons.py", title=f"{number} · {lesson.title}", url_path=path)
        for number, (path, lesson) in enumerate(COURSE.items(), 1)
    ]
    with errors_shown():
        st.navigation({"": pages, "Lessons": [overview, *lessons]}, position="top").run()


# st.App is given a function and not this file's path. With a path, a link straight to a page could
# run that page's script without running main() first.
app = st.App(
    main,
    routes=[mount(WEB)],  # /cnnviz/…: the pages' requests, the live sockets and the JavaScript
    middleware=[
        Middleware(Guard),  # checks every request, and chooses the visitor's workspace
        Middleware(PageSocket),  # passes that choice on to the pages' scripts, and limits their rate
        Middleware(OldBrowsers),  # adds polyfills and the connection banner to Streamlit's HTML
    ],
    lifespan=lifespan,  # runs once, as the server starts and stops
)
